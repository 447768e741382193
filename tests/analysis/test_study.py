import os
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event

import numpy as np
import pytest

import gazeway
from gazeway.analysis.learning import LearningStudy
from gazeway.analysis.settings import Settings
from gazeway.analysis.study.file import save_study
from gazeway.analysis.study.run import read_inclusion, run_study
from gazeway.analysis.study.selection import EVERYONE, Decision, Selection
from gazeway.analysis.study.workers import CancelledError, Fault, Workers
from gazeway.core.navigation import PanZoom
from gazeway.core.samples import TrackerInfo
from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.sessions.writing.writer import start_session
from tests.support.browsing import CATALOG
from tests.support.catalog_sessions import browsing_session
from tests.support.sessions import build_session, record_trial, tiny_header, tiny_map, tiny_stimuli
from tests.support.study_sessions import EXACT, LINK, NORTH, SOUTH, looks, street_map, write_small_study

analyze = partial(gazeway.analyze_study, workers=1, **EXACT)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return write_small_study(tmp_path_factory.mktemp("study"))


@pytest.fixture
def folder(small, tmp_path):
    return shutil.copytree(small, tmp_path / "study")


def of_group(results, level="features", group=EVERYONE):
    rows = results.table(level)
    return rows[rows["group"] == group].set_index("street" if level == "streets" else "feature_id")


def hottest_px(attention):
    left, top, right, bottom = attention.stimulus.heat_box_px
    rows, columns = attention.heat_ms.shape
    row, column = np.unravel_index(attention.heat_ms.argmax(), (rows, columns))
    return left + (column + 0.5) * (right - left) / columns, top + (row + 0.5) * (bottom - top) / rows


def test_sessions_with_different_detectors_are_pointed_out(tmp_path):
    for participant, method, xy_px in (("A", "box", NORTH), ("B", "adaptive", SOUTH)):
        build_session(tmp_path, [looks(xy_px)], participant=participant, fixation_method=method)
    (note,) = gazeway.analyze_study(tmp_path, workers=1, matcher="closest").notes
    assert "different fixation detectors (adaptive, box)" in note
    assert not analyze(tmp_path).notes


def test_features_and_streets_have_the_known_measures(small):
    results = analyze(small)
    measures = [
        "participants",
        "participants_looked",
        "dwell_ms",
        "fixations",
        "visits",
        "mean_first_look_ms",
    ]
    np.testing.assert_allclose(
        of_group(results).loc[["north", "link", "south"], measures].to_numpy(float),
        [[2, 2, 750, 5, 3, 300], [2, 1, 150, 1, 1, 600], [2, 0, 0, 0, 0, np.nan]],
    )
    assert of_group(results).loc["link", ["mean_dwell_ms", "mean_dwell_share"]].tolist() == pytest.approx(
        [75, 0.125]
    )
    # Going from one of a street's features to another is no new visit.
    assert of_group(results, "streets").loc["High Street", measures].tolist() == [2, 2, 900, 6, 2, 300]
    assert of_group(results, group="b")["dwell_ms"].to_dict() == {"north": 300, "south": 0, "link": 0}
    assert results.attention[0].heat_ms.sum() == pytest.approx(900)


def test_sequences_and_transitions_follow_the_streets(tmp_path):
    build_session(tmp_path, [looks(NORTH, LINK, SOUTH, NORTH)], stimulus=street_map())
    (attention,) = analyze(tmp_path).attention
    visits = [
        (each.label, round(each.start_ms), round(each.end_ms))
        for each in attention.order["street"].sequences[0].visits
    ]
    assert visits == [("High Street", 0, 450), ("=Low Street", 600, 750), ("High Street", 900, 1050)]
    assert attention.order["street"].transitions == {
        ("High Street", "=Low Street"): 1,
        ("=Low Street", "High Street"): 1,
    }


def test_a_person_who_saw_a_map_twice_counts_once(tmp_path):
    build_session(tmp_path, [looks(SOUTH, NORTH), looks(SOUTH, LINK, NORTH)])
    rows = of_group(analyze(tmp_path))[["participants_looked", "visits", "mean_first_look_ms"]]
    assert rows.loc[["north", "link"]].to_numpy().tolist() == [[1, 2, 300], [1, 1, 900]]


def test_decisions_by_hand_come_before_rules_and_a_trial_before_its_participant(small):
    assert read_inclusion(small, Settings()).grid["trial-1"].tolist() == [
        "included",
        "included",
        "eyes lost for 50%",
    ]
    decisions = (
        Decision("p1", "", False, "withdrew"),
        Decision("P2", "", False, "tired"),
        Decision("P2", "Trial-1", True, "still fresh"),
        Decision("P3", "trial-1", True, "enough for us"),
        Decision("P9", "", False, "a slip"),
    )
    results = run_study(small, Settings(selection=Selection(decisions, {"p3": "c"})), workers=1)
    assert results.inclusion.grid["trial-1"].tolist() == ["withdrew", "included", "included"]
    assert {each.group: each.participants for each in results.attention} == {EVERYONE: 2, "b": 1, "c": 1}
    assert [note for note in results.notes if "P9" in note]


def test_practice_and_abandoned_attempts_never_count(tmp_path):
    header = tiny_header()
    practice, *others = header.plan.trials
    header = replace(header, plan=replace(header.plan, trials=(replace(practice, practice=True), *others)))
    writer = start_session(tmp_path, header, tiny_stimuli(), separate_process=False)
    record_trial(writer, 0, 1000, looks(SOUTH, LINK))
    record_trial(writer, 1, 1002, looks(SOUTH, LINK), outcome="repeated")
    record_trial(writer, 1, 1004, looks(NORTH, LINK))
    writer.finish()
    save_study(tmp_path, Settings(selection=Selection((Decision("P01", "", True, "all of it"),))))
    results = analyze(tmp_path)
    assert of_group(results)["fixations"].to_dict() == {"north": 1, "south": 0, "link": 1}
    assert results.inclusion.grid.loc["P01"].to_dict() == {"trial-2": "included", "trial-3": "not run"}


def test_copies_and_bad_files_change_no_number(small, folder):
    shutil.copy(folder / "P1.h5", folder / "A copy.h5")
    build_session(folder, [], participant="left at once", trials=1)
    (folder / "P0.h5").write_bytes((folder / "P2.h5").read_bytes()[:3000])
    results = analyze(folder)
    assert results.table().equals(analyze(small).table())
    assert [each.path.name for each in results.inclusion.faults] == ["P0.h5"]
    assert "A copy.h5 is left out: it is a copy of P1.h5." in results.notes


def test_simulated_gaze_is_not_mixed_with_real(folder):
    build_session(
        folder, [looks(SOUTH, LINK)], participant="real", tracker=TrackerInfo("test", rate_hz=100.0)
    )
    results = analyze(folder)
    assert (results.simulated, list(results.inclusion.grid.index)) == (False, ["real"])


def test_heat_lands_on_the_same_place_from_another_screen_and_a_panned_view(tmp_path):
    first = tiny_map()
    xmin, ymin, xmax, ymax = first.view.bounds_map
    first = replace(first, pan_zoom=PanZoom((xmin - 500, ymin, xmax + 500, ymax), 1, 4))
    build_session(tmp_path, [looks((302, 302))], participant="P1", stimulus=first, condition="first")
    large = replace(first, view=View(first.view.bounds_map, (0, 0, 2560, 2048)))
    build_session(
        tmp_path,
        [looks((604, 604))],
        participant="P2",
        stimulus=large,
        screen=Screen(2560, 2048),
        condition="large",
    )
    writer = start_session(
        tmp_path, tiny_header("P3", condition="panned"), tiny_stimuli(first), separate_process=False
    )
    panned = View((xmin + 200, ymin, xmax + 200, ymax), first.view.viewport_px)
    record_trial(writer, 0, 1000, looks((102, 302), (102, 302)), views=[(0, panned)])
    writer.finish()
    (stimulus,) = analyze(tmp_path).stimuli
    assert len(stimulus.attention) == 4
    for attention in stimulus.attention.values():
        assert hottest_px(attention) == pytest.approx((302, 302), abs=2)


def test_another_map_of_the_same_name_is_kept_apart(folder):
    elsewhere = replace(tiny_map(), view=View((0, 0, 1280, 1024), (0, 0, 1280, 1024)))
    build_session(folder, [looks(SOUTH, LINK)], participant="P4", stimulus=elsewhere)
    assert [each.name for each in analyze(folder).stimuli] == ["tiny", "tiny (2)"]


def test_a_look_at_an_item_follows_it_to_another_layout():
    reordered = replace(CATALOG, items=CATALOG.items[::-1])
    middle_px = CATALOG.boxes_px[:1].reshape(2, 2).mean(axis=0)
    assert reordered.item_at(*reordered.carried_from(CATALOG, middle_px[None])) == CATALOG.item_at(middle_px)


def test_items_and_states_agree_with_the_other_commands(tmp_path):
    paths = [browsing_session(tmp_path, number, trials=1) for number in (1, 2, 3)]
    browsing_session(tmp_path, 3, trials=1, participant="anonymous")  # a copy must not bring P03 back
    settings = Settings.parse(None, {"states": {"window_s": 3, "permutations": 0}})
    save_study(tmp_path, replace(settings, selection=Selection((Decision("P03", "", False, "withdrew"),))))
    results, states = gazeway.analyze_study(tmp_path, workers=1), gazeway.analyze_states(tmp_path)
    assert states.participants == ("P01", "P02")
    assert gazeway.table(results.states, "accuracy").equals(gazeway.table(states, "accuracy"))
    one, two = (gazeway.table(gazeway.analyze(path), "items") for path in paths[:2])
    for measure in ("dwell_ms", "fixations", "visits"):
        np.testing.assert_allclose(results.table()[measure], one[measure] + two[measure])


def test_learning_leaves_out_who_is_excluded_and_their_copies(tmp_path):
    for who, x_px in (("P1", 200), ("P2", 300), ("P3", 400), ("copy", 400)):
        build_session(tmp_path, [looks((x_px, 305), (900, 305))], participant=who)
    settings = Settings(selection=Selection((Decision("P3", "", False, "withdrew"),)))
    assert list(LearningStudy(sorted(tmp_path.glob("*.h5")), settings).phases) == ["P1", "P2"]


def test_cancelling_stops_before_the_next_session(small):
    cancel, steps = Event(), []

    def progress(*step):
        steps.append(step)
        if step == ("Analysing", 1, 3):
            cancel.set()

    with pytest.raises(CancelledError):
        run_study(small, workers=1, progress=progress, cancel=cancel)
    assert steps[-1] == ("Analysing", 1, 3)


def test_a_job_that_fails_does_not_stop_the_others():
    with Workers(1, 2) as workers:
        failed, done = workers.run([(Path("a"), partial(int, "x")), (Path("b"), partial(int, "2"))])
    assert (type(failed), done) == (Fault, 2)


def test_a_worker_that_dies_costs_only_its_own_job():
    with Workers(2, 2) as workers:
        failed, done = workers.run([(Path("a"), partial(os._exit, 1)), (Path("b"), partial(int, "2"))])
    assert (type(failed), done) == (Fault, 2)
