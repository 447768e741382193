"""Crosses, pages, consent, typed answers, targets and ways, from the experiment file to the tables."""

import json
from dataclasses import replace

import h5py
import numpy as np
import pytest

import gazeway
from gazeway.analysis.summary import summarize
from gazeway.core.screen import Screen
from gazeway.recording.preparation import prepare_study
from gazeway.recording.simulate import simulate_sessions
from gazeway.sessions.anonymous import copy_anonymously
from gazeway.sessions.naming import next_participant_number
from gazeway.sessions.reader import read_session
from gazeway.sessions.recovering.recovery import find_incomplete, find_interrupted, recover
from gazeway.stimuli.clicks import hits_at
from tests.support.procedures import DETOUR, HOTEL, INN, PROCEDURE, Visitor, write_procedure
from tests.support.sessions import abandon
from tests.support.studies import corner

SCREEN = Screen(640, 512)
ANSWERS = {"consent": "Ich stimme zu", "age": "41.5", "town": "京都", "effort": "6"}
LATE_CONSENT = PROCEDURE.replace('text = "Fast fertig."', 'text = "Behalten?"\nconsent = true')


@pytest.fixture(scope="module")
def study(qapp, tmp_path_factory):
    return prepare_study(write_procedure(tmp_path_factory.mktemp("study")), SCREEN)


@pytest.fixture
def visitor(study, tmp_path):
    return Visitor(study, tmp_path)


@pytest.fixture(scope="module")
def whole(study, tmp_path_factory):
    return Visitor(study, tmp_path_factory.mktemp("whole")).go_to("closing").finish()


def assert_whole(session):
    assert session.complete
    assert {each.question: each.answer for each in session.answers} == ANSWERS
    find, walk = (trial for trial in session.trials if trial.outcome == "completed")
    assert (find.responses[0].hit, find.answers[0].answer, find.correct) == ("Hotel Kämp", "Ost", True)
    # A metre of UTM is 0.9996 m of ground on its central meridian.
    lengths_m = walk.ways[-1].length_m, walk.ways[-1].shortest_m
    assert lengths_m == pytest.approx((1400 / 0.9996, 1000 / 0.9996), abs=0.1)
    # With no time limit, reaching B is no verdict.
    assert walk.ways[-1].reached and walk.correct is None


def test_a_session_with_a_planned_way_is_described_as_json(whole):
    assert len(json.loads(json.dumps(summarize(whole)))["trials"]) == len(whole.trials)


def test_the_tables_hold_all_that_was_done(whole):
    assert_whole(whole)
    results = gazeway.analyze(whole.path)
    trials, answers = gazeway.table(results, "trials"), gazeway.table(results, "answers")
    assert trials[["task", "design"]].to_numpy().tolist() == [["search", "A"], ["plan", "B"]]
    assert trials["correct"].tolist() == gazeway.table(results, "trial_summary")["correct"].tolist()
    assert trials.loc[0, ["response_x_map", "response_y_map"]].tolist() == pytest.approx(HOTEL)
    assert trials.loc[0, "hit_id"] == "h" and trials.loc[1, "way_wkt"].startswith(
        "LINESTRING (500000 5200000"
    )
    assert gazeway.table(results, "trial_summary").loc[1, "detour"] == pytest.approx(0.4, abs=1e-3)
    assert answers["question"].tolist() == ["consent", "age", "town", "side", "effort"]
    assert answers["trial"].notna().tolist() == answers["correct"].notna().tolist() == [0, 0, 0, 1, 0]


def test_an_anonymous_copy_has_no_typed_answer(whole, tmp_path):
    copy_anonymously(whole.path, tmp_path / "copy.h5")
    copy = read_session(tmp_path / "copy.h5")
    assert {each.question: each.answer for each in copy.answers} == ANSWERS | {"age": "", "town": ""}
    assert [(trial.factors, trial.correct) for trial in copy.trials] == [
        ({"design": "A"}, True),
        ({"design": "B"}, None),
    ]
    with h5py.File(tmp_path / "copy.h5") as file:
        assert b"\\u4eac" not in file["raw/1/events_jsonl"][()].tobytes()


@pytest.mark.parametrize(
    "place", ["consent", "age", "town", "cross", "search", "side", "page", "waiting cross", "plan", "effort"]
)
def test_a_session_killed_in_any_step_resumes_there_with_its_answers(visitor, place):
    visitor.go_to(place)
    if place == "plan":
        visitor.click_map(DETOUR[0])
    abandon(visitor.recording.writer)
    assert len(find_interrupted(visitor.path.parent)) == 1
    visitor.resume()
    if visitor.place == "ready":
        visitor.act()
    assert visitor.place == {"search": "cross", "plan": "waiting cross"}.get(place, place)
    session = visitor.go_to("closing").finish()
    assert_whole(session)
    with h5py.File(session.path) as file:
        assert len(file["answers"]) == len(ANSWERS) + 1


def test_a_session_stopped_on_its_last_page_is_not_complete(visitor):
    assert not visitor.go_to("effort").finish().complete
    (unfinished,) = find_incomplete(visitor.path.parent)
    assert not unfinished.left and not unfinished.is_through


def test_no_gaze_is_written_before_consent(visitor):
    visitor.wait(1)
    abandon(visitor.recording.writer)
    (interrupted,) = find_interrupted(visitor.path.parent)
    assert not len(read_session(recover(interrupted)).samples.t_ms)


def assert_nothing_kept(folder):
    assert [file.name for file in folder.iterdir() if not file.name.startswith(".")] == ["P.h5"]
    session = read_session(folder / "P.h5")
    assert session.declined and not (len(session.samples.t_ms) or session.trials or session.answers)
    assert not find_incomplete(folder) and next_participant_number(folder, session.header.plan.title) == 1


def test_declined_consent_ends_the_session(visitor):
    visitor.wait(0.5)
    assert not visitor.respond("key", "1")
    visitor.click_choice(1)
    assert visitor.place == "closing" and visitor.runner.step.display.text.startswith(
        "Die Studie endet hier."
    )
    visitor.finish()
    assert_nothing_kept(visitor.path.parent)


@pytest.mark.parametrize("killed", [False, True])
def test_consent_declined_at_the_end_deletes_every_part(qapp, tmp_path, killed):
    visitor = Visitor(
        prepare_study(write_procedure(tmp_path / "study", LATE_CONSENT), SCREEN), tmp_path / "out"
    )
    for place in ("side", "plan"):
        assert len(visitor.go_to(place).finish().samples.t_ms)
        visitor.resume()
    visitor.go_to("consent").click_choice(1)
    assert visitor.place == "consent" and "gelöscht" in visitor.runner.changed.complaint
    visitor.click_choice(1)
    if killed:
        abandon(visitor.recording.writer)
        assert not find_interrupted(tmp_path / "out")
    else:
        visitor.finish()
    assert_nothing_kept(tmp_path / "out")


def test_a_typed_answer_that_will_not_do_is_explained(visitor):
    visitor.go_to("age")
    for typed in ("", "zwanzig", "17", "nan", "1e999"):
        visitor.respond("typed", typed)
        assert visitor.runner.changed.complaint == "Bitte geben Sie eine Zahl ein. (18 … 99)"
    visitor.respond("typed", " ４２ ")
    assert visitor.finish().answers[-1].answer == "42"


def test_a_cross_waits_for_the_gaze_but_not_for_ever(visitor):
    visitor.go_to("page").gaze_px = 20, 20
    visitor.go_to("waiting cross").wait(9)
    assert visitor.place == "waiting cross"
    visitor.wait(2)
    assert visitor.place == "plan" and "cross before trial 2" in visitor.finish().notes[0].text


def test_a_click_keeps_its_place_on_a_map_that_was_moved(visitor):
    first = visitor.go_to("search").runner.view
    limits = visitor.runner.step.display.pan_zoom
    visitor.runner.move(limits.moved(first, first, np.array([150.0, 120.0]), 1.3))
    assert first.apart_px(visitor.runner.view) > 100
    visitor.click_map(INN)
    (trial,) = visitor.go_to("page").finish().trials
    (click,) = trial.responses
    assert click.xy_map == pytest.approx(INN) and (click.hit, click.correct, trial.correct) == (
        "Gasthof",
        False,
        False,
    )


def test_a_click_hits_the_place_before_the_streets_and_nothing_in_a_block(study):
    town = study.stimuli["town"].stimulus

    def names(xy_map):
        return [hit.name for hit in hits_at(town, town.view.screen_from_map(xy_map), SCREEN)]

    assert names(HOTEL)[0] == "Hotel Kämp" and set(names(HOTEL)[1:]) == {"Street 2", "Avenue 3"}
    # Its name stands above it, and reaches further than its mark does.
    assert names(np.add(HOTEL, (45, 25))) == ["Hotel Kämp"]
    assert names(np.add(corner(1, 1), (100, 4))) == ["Street 1"] and names(np.add(corner(1, 1), 100)) == []


def test_a_way_cannot_jump_to_b_and_a_click_can_be_taken_back(visitor):
    visitor.go_to("plan").click_map(HOTEL)
    assert visitor.place == "plan" and "näher" in visitor.runner.changed.way.hint
    visitor.click_map(corner(0, 1))
    visitor.respond("key", "backspace")
    assert not visitor.respond("key", "space")
    assert_whole(visitor.go_to("closing").finish())


def test_simulated_people_do_every_step_and_are_sometimes_wrong(study, tmp_path):
    paths = simulate_sessions(study.experiment.path, tmp_path, participants=5, seed=3, screen=SCREEN)
    sessions = list(map(read_session, paths))
    assert all(each.complete and 18 <= float(each.answers[1].answer) <= 99 for each in sessions)
    assert {each.trials[0].correct for each in sessions} == {True, False}
    ways = [each.trials[1].ways[-1] for each in sessions]
    detours = [way.length_m / way.shortest_m for way in ways]
    assert all(way.reached for way in ways) and min(detours) == pytest.approx(1)
    assert not any(each.notes for each in sessions)


def test_a_search_that_ended_with_no_click_is_wrong_in_its_phases_row_too(whole):
    missed = replace(whole, trials=(replace(whole.trials[0], responses=(), correct=False),))
    assert gazeway.analyze(missed).table("trials")["correct"].tolist() == [False]


def test_reaching_b_is_right_under_a_time_limit(qapp, tmp_path):
    limited = PROCEDURE.replace("\nway = {", '\nphases = [{ task = "plan", duration_s = 600 }]\nway = {')
    study = prepare_study(write_procedure(tmp_path, limited), SCREEN)
    session = Visitor(study, tmp_path / "out").go_to("closing").finish()
    assert session.trials[1].correct is True
    assert gazeway.analyze(session.path).table("trials")["correct"].tolist() == [True, True]
