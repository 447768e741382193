"""Gazeway replaces only its own unchanged output, and no export names a folder."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from PySide6.QtGui import QDesktopServices

from gazeway import analyze, export
from gazeway.analysis.parameter_file import save_parameters
from gazeway.analysis.settings import Settings
from gazeway.core.errors import GazewayError
from gazeway.exports.gis import fixation_points, scan_paths
from gazeway.exports.study import export_study
from gazeway.rendering.markers import save_marker_pdf
from gazeway.stimuli.projections import project_points
from tests.support.sessions import build_session, gaze_along_route

EXPORTS = [
    "fixations.csv",
    "trials.parquet",
    "fixations.gpkg",
    "scan_paths.geojson",
    "overlay.png",
    "session.h5",
]
REFUSAL = "not known as Gazeway's own|may hold a recording"


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home") / "Anna Meier" / "recordings"
    folder.mkdir(parents=True)
    build_session(folder, [gaze_along_route()])
    return folder


@pytest.fixture(scope="module")
def write(recordings):
    results = analyze(next(recordings.glob("*.h5")))

    def write(path):
        if path.suffix == ".toml":
            save_parameters(path, {"hmm": Settings().parameters("hmm")})
        elif path.suffix == ".pdf":
            save_marker_pdf(path, 40)
        else:
            export(results, path.stem, path)

    return write


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def edit(path):
    with path.open("ab") as file:
        file.write(b"\n")
    os.utime(path, (path.stat().st_mtime + 60,) * 2)


def refused(folder, work):
    before = contents(folder)
    with pytest.raises(GazewayError, match=REFUSAL):
        work()
    return contents(folder) == before


@pytest.mark.parametrize("name", [*EXPORTS, "hmm.toml", "markers.pdf"])
def test_only_unchanged_output_is_replaced_also_after_its_folder_moved(tmp_path, write, name):
    write(tmp_path / "first" / name)
    path = (tmp_path / "first").rename(tmp_path / "second") / name
    write(path)
    edit(path)
    assert refused(tmp_path, lambda: write(path))
    (tmp_path / name).write_text("[hmm]\nsigma_px = 33\n")
    assert refused(tmp_path, lambda: write(tmp_path / name))


@pytest.mark.parametrize("name", ["fixations.csv", "fixations.gpkg"])
def test_a_description_with_the_users_notes_keeps_its_table_too(tmp_path, write, name):
    write(tmp_path / name)
    edit(tmp_path / f"{name}.columns.txt")
    assert refused(tmp_path, lambda: write(tmp_path / name))


@pytest.mark.parametrize(
    "name", ["trials.csv", "study.gpkg", "streets.parquet", "report.html", "analysis.json"]
)
def test_a_study_is_not_written_over_the_users_files(tmp_path, recordings, name):
    (tmp_path / name).write_text("mine")
    assert refused(tmp_path, lambda: export_study(recordings, tmp_path, workers=1))


@pytest.mark.parametrize("with_ledger", [True, False])
def test_a_study_replaces_its_earlier_results_until_one_is_edited(tmp_path, recordings, write, with_ledger):
    for work, edited in (
        (lambda: export_study(recordings, tmp_path / "study", workers=1), "study/matches.csv"),
        (lambda: write(tmp_path / "trials.csv"), "trials.csv"),
    ):
        for _ in range(2):
            work()
            for ledger in [] if with_ledger else list(tmp_path.rglob(".gazeway-written")):
                ledger.unlink()
        edit(tmp_path / edited)
        assert refused(tmp_path, work)


def test_an_edited_bids_run_stays(tmp_path, recordings):
    results = analyze(next(recordings.glob("*.h5")))
    export(results, "bids", tmp_path)
    edit(next(tmp_path.rglob("*_physio.json")))
    assert refused(tmp_path, lambda: export(results, "bids", tmp_path))


@pytest.mark.parametrize("relative", [False, True])
def test_no_result_names_a_folder(tmp_path, recordings, monkeypatch, relative):
    folder = shutil.copytree(recordings, tmp_path / "Anna Meier" / "recordings")
    (folder / "broken.h5").write_text("not a session")
    monkeypatch.chdir(tmp_path)
    export_study(folder.relative_to(tmp_path) if relative else folder, tmp_path / "out", workers=1)
    written = contents(tmp_path / "out")
    assert b"broken.h5" in written[tmp_path / "out" / "analysis.json"]
    assert not [path for path, data in written.items() if b"Meier" in data or tmp_path.name.encode() in data]


@pytest.mark.parametrize("crs", ["EPSG:8857", "EPSG:3857", "ESRI:54030", "ESRI:54009", "EPSG:4087"])
def test_gaze_beside_the_earth_has_no_geometry(crs):
    places = project_points(np.array([(179.5, 0), (-179.5, -60), (10, 84)]), "EPSG:4326", crs)
    x_map, y_map = np.vstack([places, [(0, 2.2e7), (-2.2e7, 0), (2.1e7, -1e6)]]).T
    rows = pd.DataFrame({"x_map": x_map, "y_map": y_map, "crs": crs, "fixation": range(6)})
    rows = rows.assign(start_ms=0.0, duration_ms=1.0, x_px=0.0, y_px=0.0)
    assert fixation_points(rows)["geometry"].isna().tolist() == [False] * 3 + [True] * 3
    assert np.array(scan_paths(rows)["geometry"][0].coords) == pytest.approx(places)


@pytest.mark.parametrize(("exists", "cause"), [(True, "no web browser"), (False, "moved or deleted")])
def test_a_report_that_does_not_open_says_why(tmp_path, monkeypatch, exists, cause):
    from gazeway.gui import opening

    said = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda _: False)
    monkeypatch.setattr(opening, "show_error", lambda _, text: said.append(text))
    if exists:
        (tmp_path / "report.html").touch()
    opening.open_outside(None, tmp_path / "report.html")
    assert cause in said[0] and str(tmp_path / "report.html") in said[0]
