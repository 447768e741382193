import gzip
import json
import os
import shutil
import subprocess
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gazeway
from gazeway.cli import main
from gazeway.core.errors import GazewayError
from gazeway.core.samples import TrackerInfo
from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.importers.importing import import_path
from gazeway.sessions.writing.writer import start_session
from tests.support.sessions import (
    build_session,
    record_trial,
    samples_at,
    tiny_header,
    tiny_map,
    tiny_stimuli,
)
from tests.support.validations import corrected_session, glasses_session, steady

WIDE = Screen(1800, 900, 500.5, 250, 615)


def rich_session(folder, participant="Zoë/../1"):
    """Two eyes, loss, a repeated time stamp, a trial done twice and a name that looks like a formula."""
    tracker = TrackerInfo("two eyes", rate_hz=100.0, pupil_unit="mm", simulated=True)
    header = tiny_header(participant, screen=WIDE, tracker=tracker)
    trials = (replace(header.plan.trials[0], name='="Töölö"'), *header.plan.trials[1:])
    header = replace(header, plan=replace(header.plan, trials=trials))
    writer = start_session(folder, header, tiny_stimuli(screen=WIDE), separate_process=False)
    random = np.random.default_rng(1)
    rows = samples_at(500.123 + np.r_[0, np.arange(499)] / 100)
    for name in rows.dtype.names[3:]:
        rows[name] = random.uniform(0, 1 if name == "confidence" else 900, len(rows))
        rows[name][50:60] = np.nan
    writer.add_samples(rows)
    for start_s, index, outcome in ((500.2, 0, "repeated"), (501.7, 1, "completed"), (503.1, 0, "completed")):
        record_trial(writer, index, start_s, [], outcome=outcome)
    return writer.finish()


def as_bids(session, folder, **options):
    gazeway.export(gazeway.analyze(session, **options), "bids", folder)
    return folder


def imported(path, out):
    outcomes = [each for group in import_path(path, out) for each in group if not each.passed_over]
    assert [each.fault for each in outcomes if each.fault] == []
    return [gazeway.read_session(each.session) for each in outcomes]


def test_an_export_imports_again_unchanged(tmp_path):
    before = gazeway.read_session(rich_session(tmp_path))
    (after,) = imported(as_bids(before, tmp_path / "bids"), tmp_path / "again")
    for name in ("participant", "screen", "tracker"):
        assert getattr(after.header, name) == getattr(before.header, name)
    np.testing.assert_allclose(after.samples.t_ms, before.samples.t_ms, atol=1e-6)
    for name in before.samples.rows.dtype.names[3:]:
        np.testing.assert_array_equal(after.samples.rows[name], before.samples.rows[name])

    def trials(session):
        return [
            (
                trial.name,
                trial.attempt,
                trial.outcome,
                round(span.start_ms, 5),
                round(span.end_ms, 5),
                span.name,
            )
            for trial in session.trials
            for span in (trial, *trial.phases)
        ]

    assert trials(after) == trials(before)
    (events,) = (tmp_path / "bids").rglob("*events.tsv")
    assert pd.read_csv(events, sep="\t")["trial_type"][0] == '\'="Töölö"'


@pytest.mark.parametrize(("correction", "y_px"), [(True, 300), (False, 360)])
def test_gaze_is_corrected_as_in_the_replay(tmp_path, correction, y_px):
    folder = as_bids(corrected_session(tmp_path), tmp_path / "bids", correction=correction)
    (again,) = imported(folder, tmp_path / "again")
    np.testing.assert_allclose(gazeway.analyze(again).trial(1).fixations.xy_px, [(400, y_px)])


def test_an_import_tells_that_the_views_of_a_moving_map_are_gone(tmp_path):
    view = tiny_map().view
    views = [(0, view), (0.5, View.centred((385_000, 6_672_000), 2, view.viewport_px))]
    writer = start_session(tmp_path, tiny_header(), tiny_stimuli(), separate_process=False)
    record_trial(writer, 0, 0.0, steady((9, 9)), views=views)
    (path,) = as_bids(writer.finish(), tmp_path / "bids").rglob("*.gz")
    ((outcome,),) = import_path(path, tmp_path / "again")
    assert "panned or zoomed" in outcome.remarks[0]


def test_sessions_never_take_each_others_place(tmp_path):
    folder = tmp_path / "bids"
    for n, participant in enumerate(["P01", "P-01", "被験者", "P01"]):
        session = build_session(tmp_path / str(n), [steady((n, 9))], participant=participant)
        as_bids(session, as_bids(session, folder))
    found = {
        (each.header.participant, each.samples.rows["x_px"][0]) for each in imported(folder, tmp_path / "o")
    }
    assert found == {("P01", 0), ("P-01", 1), ("被験者", 2), ("P01", 3)}
    assert len(list(folder.rglob("*.gz"))) == 4
    assert len(pd.read_csv(folder / "participants.tsv", sep="\t")) == 3


def test_a_folder_with_other_files_or_a_wrong_list_of_people_is_refused(tmp_path):
    session = build_session(tmp_path)
    with pytest.raises(GazewayError, match="holds other files"):
        as_bids(session, tmp_path)
    folder = as_bids(session, tmp_path / "bids")
    (folder / "participants.tsv").write_text("participant_id\tparticipant\n../out\tP01\n")
    with pytest.raises(GazewayError, match="no BIDS name"):
        as_bids(session, folder)


def test_a_folder_of_sessions_passes_the_official_validator(tmp_path):
    if not (validator := find_spec("bids_validator_deno")):
        pytest.skip("The official validator is not installed: pip install bids-validator-deno")
    from deno import find_deno_bin

    rich_session(study := tmp_path / "study")
    glasses_session(study)
    (study / "A-damaged.h5").write_text("no session")
    with pytest.raises(SystemExit, match=r"A-damaged\.h5 is not a Gazeway session"):
        main(["export", str(study), "bids", "--out", str(tmp_path / "bids")])
    # Its own command would allow it the network.
    script = Path(validator.origin).with_name("bids-validator.js")
    allowed = "--allow-read", "--allow-env", "--allow-sys=osRelease", "--deny-net", "--no-prompt"
    done = subprocess.run(
        [find_deno_bin(), "run", *allowed, script, tmp_path / "bids", "--json", "--max-rows", "-1"],
        env=os.environ | {"DENO_NO_UPDATE_CHECK": "1", "DENO_DIR": str(tmp_path / "deno")},
        capture_output=True,
    )
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    assert [issue for issue in report["issues"]["issues"] if issue["severity"] == "error"] == []
    assert len(report["summary"]["subjects"]) == 2


def test_the_standards_own_example(reference_data, tmp_path):
    vendor = reference_data / "gaze" / "vendor"
    (session,) = imported(vendor / "bids", tmp_path)
    (path,) = (vendor / "bids").glob("*.gz")
    expected = json.loads((vendor / "expected.json").read_bytes())[f"bids/{path.name}"]
    xy_px = np.column_stack([session.samples.rows["x_px"], session.samples.rows["y_px"]])
    assert (len(xy_px), session.samples.t_ms[-1]) == (expected["samples"], expected["span_ms"])
    np.testing.assert_allclose(xy_px.mean(axis=0), expected["mean_valid_xy"], atol=1e-3)
    assert list(session.header.screen.size_px) == expected["screen"]


def foreign_data_set(folder, rows="5000\t10\t20\n5002\tn/a\tn/a\n5004\t0\t0\n5006\t30\t40\n", **changes):
    """Its sidecars are inherited from the root, and its time stamps have no stated unit."""
    physio = {"SamplingFrequency": 500, "StartTime": -0.002, "RecordedEye": "right"}
    physio |= {"Columns": ["timestamp", "x_coordinate", "y_coordinate"], "x_coordinate": {"Units": "pixel"}}
    screen = {"ScreenDistance": [0, 0.3, 0.4], "ScreenResolution": [800, 600], "ScreenSize": [0.4, 0.3]}
    screen |= {"ScreenOrigin": changes.pop("origin", ["bottom", "left"])}
    (func := folder / "sub-01" / "ses-1" / "func").mkdir(parents=True)
    (folder / "dataset_description.json").write_text("{}")
    (folder / "task-a_physio.json").write_text(json.dumps(physio | changes))
    (folder / "task-a_events.json").write_text(json.dumps({"StimulusPresentation": screen}))
    (func / "sub-01_ses-1_task-a_events.tsv").write_text("onset\tduration\tstim_file\n0\t0.005\tmap.png\n")
    path = func / "sub-01_ses-1_task-a_recording-eye1_physio.tsv.gz"
    path.write_bytes(gzip.compress(rows.encode()))
    return path


def test_another_tools_data_set(tmp_path):
    (session,) = imported(foreign_data_set(tmp_path), tmp_path / "out")
    np.testing.assert_allclose(session.samples.t_ms, [0, 2, 4, 6])
    np.testing.assert_array_equal(session.samples.rows["y_px"], [580, np.nan, np.nan, 560])
    assert (session.header.participant, session.header.screen.distance_mm) == ("01", 500)
    assert [(trial.name, round(trial.start_ms)) for trial in session.trials] == [("map.png", 2)]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"origin": ["center", "center"]}, "--origin"),
        ({"x_coordinate": {"Units": "a.u."}}, "--position-unit"),
        ({"SampleCoordinateSystem": "eye-in-head"}, "eye-in-head"),
        ({"Columns": ["cardiac"]}, "no gaze columns"),
        ({"rows": "1\t2\n"}, "not as BIDS describes"),
        ({"rows": ""}, "not as BIDS describes"),
        ({"rows": "1\tn/a\tn/a\n"}, "no valid sample"),
    ],
)
def test_what_a_data_set_lacks_is_named(tmp_path, changes, message):
    ((outcome,),) = import_path(foreign_data_set(tmp_path, **changes), tmp_path / "out")
    assert message in outcome.fault


def test_a_file_without_its_sidecar_says_so(tmp_path):
    alone = Path(shutil.copy(foreign_data_set(tmp_path / "set"), tmp_path))
    ((outcome,),) = import_path(alone, tmp_path / "out")
    assert "_physio.json" in outcome.fault
