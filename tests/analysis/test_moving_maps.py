"""From an experiment file, through a simulated participant who pans and zooms, to matches."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

import gazeway
from gazeway.matching.methods import MATCHERS
from tests.support.moving_maps import simulate_moving_session


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return gazeway.read_session(simulate_moving_session(tmp_path_factory.mktemp("moving")))


@pytest.fixture(scope="module")
def result(session):
    return gazeway.analyze(session).trial(1)


def test_the_route_is_followed_beyond_the_first_view(session, result):
    assert not shapely.box(*result.stimulus.view.bounds_map).intersects(shapely.Point(502_300, 5_001_600))
    last = gazeway.table(gazeway.analyze(session), "fixations").iloc[-1]
    assert (last.x_map, last.y_map) == pytest.approx((502_300, 5_001_600), abs=40)
    assert np.ptp(result.viewing.zoom) > 0.4
    assert result.score("auto") > max(0.75, result.score("closest"))


def test_each_phase_starts_from_the_first_view(result):
    follow = result.trial.phases[1]
    assert result.track.at(follow.start_ms - 1) != result.stimulus.view
    assert result.track.at(follow.start_ms) == result.stimulus.view


def test_each_move_of_the_map_lies_within_one_look(result):
    changes_ms = result.track.changes_ms
    changes_ms = changes_ms[changes_ms > result.trial.phases[1].start_ms]
    moves = np.split(changes_ms, np.flatnonzero(np.diff(changes_ms) > 100) + 1)
    fixations = result.fixations
    assert len(moves) > 4
    assert all(((fixations.start_ms < move[0]) & (fixations.end_ms > move[-1])).any() for move in moves)


@pytest.mark.parametrize("method", MATCHERS)
def test_only_what_was_on_screen_is_matched(result, method):
    matches, network = result.matches[method], result.map.scene.network
    shown = shapely.box(*np.transpose([view.bounds_map for view in result.views]))[matches.matched]
    assert len(shown) > 15
    assert shapely.intersects(shown, network.segments[matches.segment[matches.matched]]).all()


def test_each_phase_gets_its_tasks_matcher_and_no_other_runs(session, monkeypatch):
    calls = []
    for name, matcher in MATCHERS.items():

        def counted(*arguments, name=name, match=matcher.match):
            calls.append(name)
            return match(*arguments)

        monkeypatch.setitem(MATCHERS, name, replace(matcher, match=counted))
    result = gazeway.analyze(session).trial(1)
    assert not calls
    auto, following = result.matches["auto"], result.phase_index == 1
    # What `route` found comes from the fit of the whole session.
    assert calls == ["nearest"]
    assert list(result.methods()) == list(np.where(following, "route", "nearest"))
    assert (auto.segment[following] == result.matches["route"].segment[following]).all()


def test_matchers_hear_of_the_error_that_the_correction_leaves(session, result):
    correction = session.validations[0].correction
    assert result.viewing.accuracy_deg == correction.held_out_deg
    assert not result.viewing.offset_px.any()
    raw = gazeway.analyze(session, correction=False).trial(1).viewing
    assert raw.accuracy_deg > correction.held_out_deg
    centre_px = np.divide(session.header.screen.size_px, 2)
    assert raw.offset_px == pytest.approx(centre_px - correction.apply(centre_px), abs=3)
