import json
import re
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import gazeway
from gazeway.analysis.tables.registry import TABLES
from gazeway.cli import main
from gazeway.core.samples import TrackerInfo
from gazeway.matching.methods import MATCHERS
from gazeway.sessions.writing.writer import start_session
from tests.support.sessions import build_session, gaze_along_route, samples_at, tiny_header, tiny_stimuli

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def session(tmp_path):
    return build_session(tmp_path, [gaze_along_route(), np.full((30, 2), (900.0, 500.0))])


def exported(session, what, *options):
    out = session.with_name("out.csv")
    with pytest.raises(SystemExit) as ended:
        main(["export", str(session), what, "--out", str(out), *options])
    assert ended.value.code == 0
    return pd.read_csv(out)


def test_samples_keep_their_times_and_trials(session):
    samples = exported(session, "samples")
    assert samples.groupby("trial")["t_ms"].agg(["size", "min"]).to_numpy().tolist() == [[240, 0], [30, 3400]]
    assert samples["simulated"].all()
    assert "left_x_px" not in samples


def test_each_eye_and_pupil_is_exported_where_recorded_and_lost_gaze_is_empty(tmp_path):
    header = tiny_header(tracker=TrackerInfo("two eyes", pupil_unit="mm"))
    writer = start_session(tmp_path, header, tiny_stimuli(), separate_process=False)
    rows = samples_at([10.0, 10.0005], [(1.5, 2.5), (np.nan, np.nan)])
    rows["left_x_px"], rows["right_pupil"] = [1.25, np.nan], [3.5, np.nan]
    writer.add_samples(rows)
    samples = exported(writer.finish(), "samples")
    np.testing.assert_allclose(
        samples[["t_ms", "x_px", "left_x_px", "right_pupil_mm", "trial"]],
        [[0, 1.5, 1.25, 3.5, np.nan], [0.5, *[np.nan] * 4]],
    )


def test_fixations_have_map_coordinates(session):
    first = exported(session, "fixations").iloc[0]
    assert tuple(first[["x_px", "y_px", "x_map", "y_map"]]) == (150, 305, 385_150, 6_672_000 + 1024 - 305)
    assert first["crs"] == "EPSG:3067"


def test_matches_have_a_row_for_each_fixation_and_an_unmatched_one_is_empty(session):
    matches = exported(session, "matches")
    assert matches["feature_id"].fillna("").tolist() == ["north"] * 8 + [""]
    assert matches["on_route"].tolist() == [True] * 8 + [False]
    assert matches.loc[0, ["method", "feature_name"]].tolist() == ["route", "North Street"]
    assert exported(session, "matches", "--method", "hmm").loc[0, "distance_px"] == 5


def test_the_default_gives_its_confidence_and_correction_and_a_2012_matcher_none(session):
    options = "--method", "auto", "--method", "route", "--method", "hmm", "--set", "route.offset_deg=1"
    matches = exported(session, "matches", *options).query("trial == 1").set_index("method")
    route, hmm = matches.loc["route"], matches.loc["hmm"]
    assert len(route) == len(hmm) == 8
    assert route["confidence"].between(0.5, 1).all() and not route["trial_rival"].any()
    np.testing.assert_allclose(route["corrected_y_px"], 300, atol=2.5)
    np.testing.assert_allclose(route["corrected_y_map"], 6_672_000 + 1024 - route["corrected_y_px"])
    assert hmm[["confidence", "runner_up_id", "corrected_x_px", "corrected_x_map"]].isna().all(axis=None)


def test_options_choose_methods_and_parameters(session):
    matches = exported(
        session, "matches", "--method", "closest", "--method", "window", "--set", "closest.radius_px=4"
    )
    assert matches.groupby("method")["feature_id"].count().to_dict() == {"closest": 0, "window": 8}


@pytest.mark.parametrize("what", TABLES)
def test_a_session_with_no_trial_gives_tables_with_headers_alone(tmp_path, what):
    empty = start_session(tmp_path, tiny_header(), tiny_stimuli(), separate_process=False).finish()
    table = exported(empty, what)
    assert table.empty
    assert "participant" in table


def test_an_exported_session_holds_its_results_and_the_original_is_untouched(session):
    before, out = session.read_bytes(), session.with_name("copy.h5")
    gazeway.export(gazeway.analyze(session, hmm={"sigma_px": 41}), "session", out)
    assert session.read_bytes() == before
    assert len(gazeway.read_session(out).trials) == 2
    with h5py.File(out) as file:
        assert len(file["results/matches"]) == 9 * len(MATCHERS)
        assert (
            json.loads(file["results/parameters_json"][()].tobytes())["parameters"]["hmm"]["sigma_px"] == 41
        )


def test_an_export_never_replaces_a_recording(session):
    other = build_session(session.parent, participant="P02")
    for out in (session, other):
        before = out.read_bytes()
        with pytest.raises(gazeway.GazewayError):
            gazeway.export(gazeway.analyze(session), "session", out)
        assert out.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fixation", "--out", "a.csv"], 'Did you mean "fixations"'),
        (["samples", "--out", "a.h5"], "end the file's name in .csv"),
        (["overlay", "--out", "a.png", "--trial", "trial1"], 'Did you mean "trial-1"'),
        (["matches", "--out", "a.csv", "--method", "best"], 'no matcher "best"'),
    ],
)
def test_a_mistake_gets_a_plain_message(session, monkeypatch, arguments, message):
    monkeypatch.chdir(session.parent)
    with pytest.raises(SystemExit, match=message):
        main(["export", str(session), *arguments])


def test_the_documented_python_runs_with_no_qt(session):
    example = re.search(r"```python\n(.*?)```", (DOCS / "python.md").read_text(encoding="utf-8"), re.S)[1]
    example = example.replace("recordings/P01.h5", session.name)
    check = "import sys; assert not [name for name in sys.modules if name.startswith('PySide6')]"
    done = subprocess.run(
        [sys.executable, "-c", example + check], cwd=session.parent, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    assert "North Street" in done.stdout
