import json
import shutil
from threading import Event

import fiona
import pandas as pd
import pytest

from gazeway.analysis.study.file import load_study
from gazeway.analysis.study.workers import CancelledError
from gazeway.cli import main
from gazeway.exports.study import export_study
from tests.support.catalog_sessions import browsing_session
from tests.support.study_sessions import write_small_study


def run(*words):
    with pytest.raises(SystemExit) as ended:
        main(list(map(str, words)))
    return ended.value.code


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("[!.]*.*")}


@pytest.fixture(scope="module")
def analysed(tmp_path_factory, qapp):
    root = tmp_path_factory.mktemp("analyze")
    folder = write_small_study(root / "study")
    for number in (4, 5):
        browsing_session(folder, number, trials=1)
    (folder / "broken.h5").write_text("no session")
    options = "--method closest --fixations box --set states.window_s=3 --set states.permutations=0"
    assert not run("analyze", folder, "--out", root / "out", "--workers", 1, "--save", *options.split())
    return folder, root / "out"


def test_every_table_comes_twice_with_its_columns_described(analysed):
    _, out = analysed
    names = {path.stem for path in out.glob("*.parquet")}
    assert {"features", "streets", "study_features", "study_streets", "quality", "states-accuracy"} <= names
    for name in names:
        text, binary = pd.read_csv(out / f"{name}.csv", dtype=str), pd.read_parquet(out / f"{name}.parquet")
        described = pd.read_csv(out / f"{name}.csv.columns.txt", sep="\t")["column"]
        assert (list(text), len(text)) == (list(binary), len(binary)) == (list(described), len(text))
    described = pd.read_csv(out / "quality_grid.csv.columns.txt", sep="\t")["column"]
    assert list(described) == list(pd.read_csv(out / "quality_grid.csv"))
    assert set(pd.read_csv(out / "fixations.csv")["participant"]) == {"P1", "P2", "P04", "P05"}
    assert pd.read_csv(out / "scores.csv")["closest"].tolist() == [0.75, 1]
    assert "'=Low Street" in set(pd.read_csv(out / "study_streets.csv")["street"])
    assert set(fiona.listlayers(out / "study.gpkg")) == {"fixations", "scan_paths", "study_features"}
    assert "broken.h5" in json.loads((out / "analysis.json").read_text("utf-8"))["notes"][0]
    assert "High Street" in (out / "report.html").read_text("utf-8")


def test_one_session_exports_the_numbers_of_its_study(analysed, tmp_path):
    folder, out = analysed
    assert load_study(folder).matcher == "closest"
    assert not run("export", folder / "P1.h5", "features", "--out", tmp_path / "own.csv")
    own = pd.read_csv(tmp_path / "own.csv").set_index("feature_id")
    study = pd.read_csv(out / "features.csv").query("participant == 'P1'").set_index("feature_id")
    columns = ["method", "dwell_ms", "fixations", "visits", "first_look_ms"]
    assert own.loc["north", columns].tolist() == ["closest", 450, 3, 2, 300]
    assert own.loc[study.index, columns].equals(study[columns])
    assert own["first_look_ms"].isna().to_dict() == {"north": False, "south": True, "link": False}


def test_the_parameters_of_a_study_serve_an_export_unless_the_detector_differs(analysed, tmp_path):
    folder, out = analysed
    command = "export", folder / "P1.h5", "matches", "--out", tmp_path / "own.csv"
    assert not run(*command, "--parameters", out / "parameters.toml")
    assert "no effect" in run(*command, "--parameters", out / "parameters.toml", "--set", "hmm.sigma_px=9")
    assert "--fixations box" in run(
        *command, "--parameters", out / "parameters.toml", "--fixations", "adaptive"
    )


def test_two_workers_write_what_one_does_and_no_earlier_result_stays(analysed, tmp_path):
    folder, out = analysed
    (tmp_path / "old.csv").write_text("")
    (tmp_path / "mine.csv").write_text("")
    (tmp_path / "analysis.json").write_text('{"software_version": "1", "files": ["old.csv"]}')
    assert not run("analyze", folder, "--out", tmp_path, "--workers", 2)
    one, two = contents(out), contents(tmp_path)
    assert two.keys() == {*one, "mine.csv"}
    # A GeoPackage and a workbook hold the time of their writing.
    assert {name for name in one if one[name] != two[name]} <= {"study.gpkg", "results.xlsx"}


def test_cancelling_leaves_the_earlier_results(analysed, tmp_path):
    folder, out = analysed
    before, cancel = contents(out := shutil.copytree(out, tmp_path / "out")), Event()

    def progress(step, done, _total):
        if step == "Analysing" and done:
            cancel.set()

    with pytest.raises(CancelledError):
        export_study(folder, out, workers=1, progress=progress, cancel=cancel)
    assert contents(out) == before


def test_a_study_with_every_trial_excluded_still_says_why(analysed, tmp_path):
    shutil.copy(analysed[0] / "P3.h5", tmp_path)
    assert not run(
        "analyze", tmp_path, "--out", out := tmp_path / "out", "--set", "quality.max_eye_loss_percent=60"
    )
    assert list(out.glob("figures/*.svg"))
    assert not run("analyze", tmp_path, "--out", out)
    assert not [*out.glob("figures/[!.]*"), *out.glob("fixations.*")]
    assert pd.read_csv(tmp_path / "out" / "quality.csv")["decision_reason"].tolist() == ["eyes lost for 50%"]


def test_an_empty_folder_is_refused_and_nothing_is_made(tmp_path):
    assert "There is no session" in run("analyze", tmp_path, "--out", tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_a_quality_limit_decides_what_an_exported_summary_includes(analysed, tmp_path):
    out = tmp_path / "summary.csv"
    command = "export", analysed[0] / "P3.h5", "trial_summary", "--out", out
    for limit, included in ((40, False), (60, True)):
        assert not run(*command, "--set", f"quality.max_eye_loss_percent={limit}")
        assert pd.read_csv(out)["included"].tolist() == [included]
