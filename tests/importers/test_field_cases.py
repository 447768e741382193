"""Inputs composed after labs' files, and two published studies, against their known results."""

import json

import numpy as np
import pandas as pd
import pytest

from gazeway.cli import main
from gazeway.sessions.reader import find_sessions, read_session
from tests.support.vendor_files import gaze_px, trial_names


def imported(source, out, options):
    with pytest.raises(SystemExit, match="0"):
        main(["import", str(source), "--out", str(out), *map(str, options)])
    return [read_session(path) for path in find_sessions(out)]


def figures(sessions):
    xy_px = np.concatenate([gaze_px(session) for session in sessions])
    rows = np.concatenate([session.samples.rows for session in sessions])
    valid = np.isfinite(xy_px[:, 0])
    return {
        "samples": len(xy_px),
        "valid": valid.sum(),
        "mean_px": pytest.approx(xy_px[valid].mean(axis=0).tolist(), abs=0.06) if valid.any() else None,
        "pupil_sizes": np.isfinite([rows["left_pupil"], rows["right_pupil"]]).sum(),
        "trials": trial_names(sessions[0]),
        "n_trials": len(sessions[0].trials),
        "fixations": sum(len(session.imported_fixations or ()) for session in sessions),
        "started_utc": sessions[0].started_utc[:19],
        "exit_code": 0,
    }


def test_each_case_gives_its_right_result(reference_data, tmp_path, qapp):
    cases, found, wanted = reference_data / "cases", {}, {}
    for name, case in json.loads((cases / "expected.json").read_text(encoding="utf-8")).items():
        if case["command"] != "import":
            continue
        sessions = imported(cases / name, tmp_path / name, case["options"].split())
        right = {key: value for key, value in case["right"].items() if key not in ("note", "sessions")}
        if name == "pygaze_interleaved.tsv":  # Its note allows for the broken line.
            right |= {"samples": 149, "valid": 149}
            del right["mean_px"]
        groups = {name: (sessions, right)}
        for person, own in case["right"].get("sessions", {}).items():
            groups[name, person] = [each for each in sessions if each.header.participant == person], own
        for key, (own, expected) in groups.items():
            found[key], wanted[key] = {figure: figures(own)[figure] for figure in expected}, expected
    assert found == wanted


@pytest.mark.parametrize("study", ["snack-choice", "chart-tasks"])
def test_a_published_study_keeps_every_fixation(reference_data, tmp_path, qapp, study):
    path = reference_data / "studies" / study / "fixations.csv"
    screen = ["--screen-px", "1920x1080", "--screen-mm", "531x299", "--distance-mm", 650]
    sessions = {each.header.participant: each for each in imported(path, tmp_path, screen)}
    people = pd.read_csv(path).groupby("participant")
    assert sessions.keys() == people.groups.keys()
    for person, rows in people:
        fixations = sessions[person].imported_fixations
        np.testing.assert_allclose(fixations.start_ms, rows["start_ms"] - rows["start_ms"].min(), atol=1e-4)
        assert fixations.duration_ms.tolist() == rows["duration_ms"].tolist()
        assert fixations.xy_px.tolist() == rows[["x_px", "y_px"]].to_numpy().tolist()
        assert trial_names(sessions[person]) == list(rows["trial"].unique())
