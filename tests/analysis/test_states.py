import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gazeway
from gazeway.analysis import windows
from gazeway.analysis.tables.states import STATE_TABLES
from gazeway.cli import main
from gazeway.core.gaze import Gaze
from gazeway.exports.states import states_json
from tests.support.browsing import grid_catalog
from tests.support.catalog_sessions import browsing, browsing_session, catalog_session
from tests.support.sessions import build_session

QUICK = {"permutations": 19}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for number in (1, 2, 3):
        browsing_session(folder, number, with_map=True)
    return folder


@pytest.fixture
def folder(originals, tmp_path):
    return shutil.copytree(originals, tmp_path / "study")


def printed(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        main(["states", *map(str, arguments)])
    assert ended.value.code == 0
    return capsys.readouterr().out


def test_sessions_read_by_workers_give_the_same_states_and_faults(folder, monkeypatch):
    (folder / "broken.h5").write_text("no session")
    here = states_json(gazeway.analyze_states(folder, states=QUICK))
    monkeypatch.setattr(windows, "_SESSIONS_PER_WORKER", 2)
    assert states_json(gazeway.analyze_states(folder, states=QUICK)) == here and "broken.h5" in here


def test_the_command_and_python_give_the_same_documented_tables(folder, capsys):
    report = json.loads(printed(capsys, folder, "--json", "--out", folder / "tables"))
    assert list(report["accuracy"]) == ["triplets", "bigrams", "saccades", "attention"]
    assert report["accuracy"]["triplets"] > 0.7
    assert (report["simulated"], report["states"]) == (True, ["input", "decision", "free"])
    assert [len(each["confusion"]) for each in report["comparisons"]] == [3] * 4 + [2] * 12
    assert np.sum(report["comparisons"][0]["confusion"], axis=1).tolist() == [12, 6, 18]

    study = gazeway.analyze_states(folder)
    assert gazeway.table(study, "accuracy")["accuracy"][:4].tolist() == list(report["accuracy"].values())
    docs = Path(__file__).parents[2] / "docs"
    manual = "".join((docs / page).read_text("utf-8") for page in ("states.md", "exports.md"))
    for what in STATE_TABLES:
        written = pd.read_csv(folder / f"tables/states-{what}.csv")
        assert written.shape == gazeway.table(study, what).shape
        assert {what, *written, *report} <= set(re.findall(r"`(\w+)`", manual))


def test_simulated_gaze_and_short_phases_are_reported(folder, capsys):
    browsing_session(folder, 4, durations_s=(10, 3, 15))
    text = printed(capsys, folder)
    assert "The gaze is simulated" in text
    assert '2 of 8 "decision" phases' in text


def test_copies_of_a_session_change_nothing(folder):
    before = gazeway.table(gazeway.analyze_states(folder, states=QUICK), "accuracy")
    shutil.copy(folder / "P01.h5", folder / "P09 - Copy.h5")
    gazeway.export(gazeway.analyze(folder / "P02.h5"), "session", folder / "results.h5")
    (folder / "damaged.h5").write_text("no session")
    study = gazeway.analyze_states(folder, states=QUICK)
    pd.testing.assert_frame_equal(gazeway.table(study, "accuracy"), before)
    left_out = [note.split(".h5")[0] for note in study.notes if "left out" in note]
    assert left_out == ["damaged", "P09 - Copy", "results"]


def test_two_sessions_of_one_person_are_held_out_together(folder, tmp_path):
    browsing_session(tmp_path, 7, participant="p01").rename(folder / "P07.h5")
    study = gazeway.analyze_states(folder, states=QUICK)
    assert next(study.compare()).evaluation.confusions.sum(axis=(1, 2)).tolist() == [24, 12, 12]
    assert study.participants == ("P01", "P02", "P03")


def test_simulated_gaze_never_mixes_with_real(folder):
    browsing_session(folder, 4, simulated=False)
    study = gazeway.analyze_states(folder)
    assert (study.simulated, study.participants, len(study.notes)) == (False, ("P04",), 3)


def test_catalogs_of_other_sizes_join_in(folder):
    browsing_session(
        folder, 4, catalog=replace(grid_catalog([("Toys",)] * 4 + [("Home",)] * 4), name="small")
    )
    table = gazeway.table(gazeway.analyze_states(folder, states=QUICK), "accuracy")
    assert table["windows"][:3].tolist() == [48] * 3


def test_a_window_with_too_little_gaze_is_left_out(tmp_path):
    gaze = browsing(np.random.default_rng(0), 15, 8)
    gaze.xy_px[gaze.t_ms < 3000] = np.nan
    arrived = (gaze.t_ms < 6000) | (gaze.t_ms > 9000)
    study = gazeway.analyze_states(
        catalog_session(tmp_path, [[Gaze(gaze.t_ms[arrived], gaze.xy_px[arrived])]]),
        quality={"max_eye_loss_percent": 100},
    )
    np.testing.assert_allclose(study.phases[0].windows_ms, [[10_000, 15_000]])
    assert study.notes == ["Left out for too little gaze: 2 of 3 windows."]


def test_the_mixture_over_time_follows_the_browsing(folder):
    study = gazeway.analyze_states(folder)
    phases = study.mixtures(gazeway.analyze(folder / "P01.h5").trial(1))
    assert [len(t_ms) for t_ms, _ in phases] == [40, 24, 60]
    assert all(np.allclose(mixture.sum(axis=1), 1) for _, mixture in phases)
    on_items, _, ranging = (dict(study.learned_states[m.mean(axis=0).argmax()].activities) for _, m in phases)
    activity = "inspecting an item's picture and caption"
    assert on_items[activity] > 2 * ranging.get(activity, 0)


def test_one_participant_can_be_tested_only_on_their_own_phases(originals):
    with pytest.raises(gazeway.GazewayError, match=r"Only P01 has gaze.*hold_out"):
        gazeway.table(gazeway.analyze_states(originals / "P01.h5"), "accuracy")
    study = gazeway.analyze_states(originals / "P01.h5", states={"hold_out": "phase", **QUICK})
    first = json.loads(states_json(study))["comparisons"][0]
    assert (first["low"], first["accuracy"]) == (None, first["leave_one_out"])


@pytest.mark.parametrize(
    ("prepare", "options", "message"),
    [
        (lambda _: None, [], "There is no session"),
        (build_session, [], "These sessions have 1: follow"),
        (lambda folder: browsing_session(folder, 1, durations_s=[6]), [], "These sessions have 1: input"),
        (None, ["--set", "states.window_s=8"], 'window of "decision".*shorter window'),
        (None, ["--set", "states.window_s=500"], "shorter window"),
        (None, ["--set", "hmm.sigma_px=8"], "no effect on states"),
    ],
)
def test_a_study_that_cannot_be_evaluated_gets_a_plain_message(
    originals, tmp_path, prepare, options, message
):
    if prepare:
        prepare(tmp_path)
    with pytest.raises(SystemExit, match=message):
        main(["states", str(tmp_path if prepare else originals), *options])
