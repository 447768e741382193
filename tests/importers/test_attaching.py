import errno
import json

import numpy as np
import pytest
from PySide6.QtGui import QImage

from gazeway import analyze, table
from gazeway.cli import main
from gazeway.sessions.reader import read_session
from gazeway.sessions.recovering import joining
from tests.support.importing import SCREEN_OPTIONS

EXPERIMENT = """
title = "Two kinds"
[maps.town]
layers = { path = "roads.geojson", id_field = "id" }
route = { features = ["main"] }
[pictures.poster]
path = "poster.png"
"""


def run(*arguments):
    main_arguments = [str(each) for each in arguments]
    with pytest.raises(SystemExit) as stopped:
        main(main_arguments)
    return stopped.value.code or ""


@pytest.fixture
def folder(tmp_path):
    """An experiment, and in `raw` two people who look at the screen's centre in three trials."""
    lines = {"main": [[8.5, 47], [8.52, 47]], "north": [[8.5, 47.004], [8.52, 47.004]]}
    lines["south"] = [[8.5, 46.996], [8.52, 46.996]]
    features = [
        {
            "type": "Feature",
            "properties": {"id": name},
            "geometry": {"type": "LineString", "coordinates": line},
        }
        for name, line in lines.items()
    ]
    (tmp_path / "roads.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    poster = QImage(40, 40, QImage.Format.Format_RGB32)
    poster.fill(0x0000FF)
    poster.save(str(tmp_path / "poster.png"))
    (tmp_path / "study.toml").write_text(EXPERIMENT)
    rows = (
        f"{name},{t},{800 + t % 3},450\n" for name in ("r1", "Poster.PNG", "r2") for t in range(0, 400, 4)
    )
    text = "trial,t_ms,x,y\n" + "".join(rows)
    for person in ("A", "B"):
        (tmp_path / "raw" / person).mkdir(parents=True)
        (tmp_path / "raw" / person / "gaze.csv").write_text(text)
    return tmp_path


def import_all(folder, *options):
    return run("import", folder / "raw", "--out", folder / "out", *SCREEN_OPTIONS, *options)


def attach(folder, *rules):
    options = [part for rule in rules for part in ("--trial", rule)]
    return run("attach", folder / "out", "--experiment", folder / "study.toml", *options)


def shown(path):
    return [(trial.stimulus, trial.phases[0].task) for trial in read_session(path).trials]


def test_one_bad_file_does_not_stop_a_folder_and_nothing_is_overwritten(folder, capsys):
    (folder / "raw" / "0.csv").write_text("t_ms,x,y\n0,a,b\n")
    (folder / "raw" / "people.csv").write_text("name,age\nA,30\n")
    assert "0.csv, line 2" in import_all(folder)
    assert "Passed over: people.csv" in capsys.readouterr().out
    before = {path.name: path.read_bytes() for path in (folder / "out").glob("*.h5")}
    assert sorted(before) == ["A-gaze.h5", "B-gaze.h5"]
    assert "exists already" in import_all(folder)
    assert before == {path.name: path.read_bytes() for path in (folder / "out").glob("*.h5")}


def test_a_folder_is_attached_at_once_and_again_with_its_samples_untouched(folder):
    assert import_all(folder) == ""
    path = folder / "out" / "B-gaze.h5"
    before = read_session(path)
    assert attach(folder, "r?=town") == ""
    assert shown(path) == [("town", "follow"), ("poster", "view"), ("town", "follow")]
    assert attach(folder, "r1=Town:search", "r2=") == ""
    assert shown(path) == [("town", "search"), ("poster", "view"), ("r2 (not attached)", "view")]

    for name in ("roads.geojson", "poster.png", "study.toml"):
        (folder / name).unlink()
    after = read_session(path)
    assert after.samples.rows.tobytes() == before.samples.rows.tobytes()
    assert (after.started_utc, after.clock_jumps) == (before.started_utc, before.clock_jumps)
    assert table(analyze(after), "matches")["feature_id"].dropna().tolist() == ["main"]
    screen = QImage.fromData(after.stimuli["poster"].picture_png)
    blue = [screen.pixelColor(x, 450).name() == "#0000ff" for x in (349, 350, 1249, 1250)]
    assert blue == [False, True, True, False]


@pytest.mark.parametrize(
    ("rule", "words"),
    [("r1=twon", 'Did you mean "town"'), ("r3=town", 'named "r3"'), ("r1=poster:follow", "no task")],
)
def test_a_slip_in_a_rule_changes_nothing(rule, words, folder):
    import_all(folder)
    before = (folder / "out" / "A-gaze.h5").read_bytes()
    assert words in attach(folder, rule)
    assert (folder / "out" / "A-gaze.h5").read_bytes() == before


def test_a_copy_that_fails_its_check_replaces_nothing(folder, monkeypatch):
    import_all(folder)
    before = (folder / "out" / "A-gaze.h5").read_bytes()

    def unreadable(*_):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(joining, "_reads_back", unreadable)
    assert "left as it is" in attach(folder)
    assert (folder / "out" / "A-gaze.h5").read_bytes() == before


def test_an_export_of_samples_comes_back_with_the_same_results(folder):
    # Validations tell route the tracker's accuracy, and a table of samples has none.
    with (folder / "study.toml").open("a") as study:
        study.write("\n[validation]\nbefore = false\nafter = false\n")
    assert run("simulate", folder / "study.toml", "--out", folder / "out", *SCREEN_OPTIONS) == ""
    (recorded,) = (folder / "out").glob("*.h5")
    before = recorded.read_bytes()
    assert "recorded by Gazeway" in run("attach", recorded, "--experiment", folder / "study.toml")
    assert recorded.read_bytes() == before

    assert run("export", recorded, "samples", "--out", folder / "samples.csv") == ""
    options = "--out", folder / "again.h5", "--experiment", folder / "study.toml", *SCREEN_OPTIONS
    assert run("import", folder / "samples.csv", *options) == ""
    first, again = (table(analyze(path), "matches") for path in (recorded, folder / "again.h5"))
    same = ["participant", "simulated", "trial_name", "stimulus", "phase", "method", "feature_id"]
    assert again[same].equals(first[same])
    assert set(first["stimulus"]) == {"town", "poster"}
    assert np.allclose(again[["start_ms", "x_px"]], first[["start_ms", "x_px"]], atol=1e-3)
