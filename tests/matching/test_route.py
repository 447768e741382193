import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.matching.route import trial
from gazeway.matching.route.live import LiveMatcher
from gazeway.matching.route.matcher import match_route
from gazeway.matching.route.parameters import RouteParameters
from gazeway.matching.scene import Scene
from gazeway.matching.viewing import Viewing
from gazeway.stimuli.network import build_network
from tests.support.networks import FLIPPED, fixations_at, road_layer, scene_of

# A degree is 50 px. Beside each leg of the route runs a street that leads nowhere.
ROUTE = {
    "a": [(100, 200), (500, 200)],
    "b": [(500, 200), (500, 600)],
    "c": [(500, 600), (900, 600)],
    "d": [(900, 600), (900, 300)],
}
TOWN = ROUTE | {
    "beside a": [(100, 245), (440, 245)],
    "beside b": [(545, 150), (545, 540)],
    "beside c": [(450, 645), (1000, 645)],
    "beside d": [(945, 250), (945, 600)],
}
PARALLEL = {"upper": [(100, 300), (1200, 300)], "lower": [(100, 360), (1200, 360)]}
BETWEEN = np.column_stack([np.arange(200, 1100, 45), np.full(20, 330)])
WAY = shapely.LineString(np.concatenate(list(ROUTE.values())))
ALONG_PX = np.arange(25, WAY.length, 50)
AIMS = shapely.get_coordinates(shapely.line_interpolate_point(WAY, ALONG_PX))
TRUTH = [list(ROUTE)[int(along // 400)] for along in ALONG_PX]
GAZE = AIMS + np.random.default_rng(1).normal(35, 4, AIMS.shape)


def match(scene, xy_px, viewing=None):
    matches = match_route(fixations_at(xy_px), scene, RouteParameters(), viewing)
    return list(matches.pick(scene.network.feature_ids)), matches


def live(scene, xy_px, views=None, **options):
    matcher = LiveMatcher(scene, **options)
    updates = [matcher.add(xy, view=views and views[n]) for n, xy in enumerate(xy_px)]
    return [one for update in updates for one in update.settled] + matcher.flush(), updates


def names(scene, estimates):
    return [scene.network.feature_ids[one.segment] if one.segment >= 0 else "" for one in estimates]


def test_an_offset_towards_the_next_street_is_found_and_removed():
    ids, matches = match(scene_of(TOWN), GAZE)
    assert ids == TRUTH
    assert np.hypot(*(matches.corrected_px - AIMS).T).mean() < 10
    assert np.median(matches.confidence) > 0.9
    assert not matches.rival.any()


def test_the_way_goes_round_the_corners():
    ways = match(scene_of(TOWN), GAZE)[1].way_px
    assert ways[0] is None
    assert WAY.buffer(0.5).contains(shapely.union_all(ways[1:]))
    assert shapely.length(ways[1:]).sum() == pytest.approx(ALONG_PX[-1] - ALONG_PX[0], abs=40)


def test_a_slip_in_mid_trial_is_followed():
    gaze = GAZE - (35, 35)
    gaze[12:] += (32, 32)
    assert np.mean(np.equal(match(scene_of(TOWN), gaze)[0], TRUTH)) > 0.9


def test_a_glance_away_gets_the_place_there_or_nothing():
    lines = {name: np.multiply(line, (1, -1)) for name, line in TOWN.items()}
    lake = road_layer({"lake": shapely.box(100, -900, 200, -800)}, "water")
    scene = Scene(build_network([road_layer(lines), lake]), FLIPPED, Screen())
    ids, matches = match(scene, np.insert(GAZE, [10, 20], [(185, 885), (1200, 60)], axis=0))
    assert ids == [*TRUTH[:10], "lake", *TRUTH[10:20], "", *TRUTH[20:]]
    assert matches.way_px[10] is None
    assert matches.way_px[11].length == pytest.approx(50, abs=20)


def test_gaze_midway_between_parallel_streets_is_flagged_as_a_toss_up():
    scene = scene_of(PARALLEL)
    matches = match(scene, BETWEEN)[1]
    assert matches.rival.all()
    np.testing.assert_allclose(matches.confidence, 0.5, atol=0.1)
    np.testing.assert_array_equal(matches.runner_up, 1 - matches.segment)


@pytest.mark.parametrize(("offset_px", "street"), [((0, 30), "upper"), ((0, -30), "lower")])
def test_a_validation_settles_the_toss_up(offset_px, street):
    viewing = replace(Viewing.still(len(BETWEEN)), accuracy_deg=0.6, offset_px=np.array(offset_px, float))
    ids, matches = match(scene_of(PARALLEL), BETWEEN, viewing)
    assert set(ids) == {street}
    assert matches.confidence.min() > 0.75


def test_the_error_stays_on_the_screen_while_the_map_pans_and_zooms():
    scene = scene_of(TOWN)
    views = [
        View.centred((x + 90, 60 - y), 1 / zoom, FLIPPED.viewport_px)
        for (x, y), zoom in zip(
            AIMS[::5].repeat(5, axis=0), np.repeat([1, 1, 1.3, 2, 2, 0.9], 5), strict=True
        )
    ]
    viewing = Viewing.through(FLIPPED, views)
    gaze = viewing.screen_from_scene(AIMS) + GAZE - AIMS
    ids, matches = match(scene, gaze, viewing)
    assert ids == TRUTH
    assert np.hypot(*(matches.corrected_px - viewing.screen_from_scene(AIMS)).T).mean() < 12
    assert names(scene, live(scene, gaze, views)[0])[8:] == TRUTH[8:]


def test_a_street_just_panned_out_of_sight_is_never_matched():
    viewing = Viewing(np.ones(20), np.tile([0.0, -310.0], (20, 1)))
    assert set(match(scene_of(PARALLEL), BETWEEN * (1, 0), viewing)[0]) == {"lower"}


def test_times_are_not_needed():
    scene, unknown = scene_of(TOWN), np.full(len(GAZE), np.nan)
    fixations = replace(fixations_at(GAZE), start_ms=unknown, duration_ms=unknown)
    assert list(match_route(fixations, scene, RouteParameters()).pick(scene.network.feature_ids)) == TRUTH


def test_a_long_trial_is_settled_in_blocks(monkeypatch):
    monkeypatch.setattr(trial, "_BLOCK", 7)
    monkeypatch.setattr(trial, "_MARGIN", 12)
    assert match(scene_of(TOWN), GAZE)[0] == TRUTH


@pytest.mark.parametrize("lag", [0, 5])
def test_live_settles_each_fixation_once_after_the_lag(lag):
    gaze = np.insert(GAZE.repeat(2, axis=0), 40, np.full((8, 2), np.nan), axis=0)
    settled, updates = live(scene_of(TOWN), gaze, lag=lag)
    assert [one.index for one in settled] == [update.newest.index for update in updates] == list(range(68))
    assert [len(update.settled) for update in updates] == [0] * lag + [1] * (68 - lag)
    expected = np.insert(np.repeat(TRUTH, 2), 40, [""] * 8)
    assert names(scene_of(TOWN), settled[24:]) == list(expected[24:])


def test_live_refuses_a_negative_lag():
    with pytest.raises(GazewayError, match="lag"):
        LiveMatcher(scene_of(TOWN), lag=-1)


@settings(max_examples=15, deadline=None)
@given(seed=st.integers(0, 2**32))
def test_any_gaze_through_any_views_gets_a_sound_answer(seed):
    rng = np.random.default_rng(seed)
    junctions = rng.uniform(-200, 1400, (8, 2))
    ends = junctions[rng.integers(8, size=(rng.integers(1, 20), 2))]
    scene = scene_of({str(n): [a, a + rng.normal(0, 50, 2), b] for n, (a, b) in enumerate(ends)})
    viewing = Viewing(rng.lognormal(0, 1.5, 3).repeat(4), rng.normal(0, 600, (3, 2)).repeat(4, axis=0))
    matches = match(scene, 600 + rng.normal(0, rng.choice([3, 40, 300]), (12, 2)).cumsum(axis=0), viewing)[1]
    found = matches.matched
    assert ((matches.confidence[found] > 0) & (matches.confidence[found] <= 1)).all()
    assert np.isfinite(matches.corrected_px[found]).all()
    assert (matches.runner_up[found] != matches.segment[found]).all()
    shown = shapely.box(*viewing.visible_px(FLIPPED.viewport_px)[found].T)
    assert shapely.intersects(shown, scene.segments_px[matches.segment[found]]).all()


def test_listing_the_matchers_loads_no_compiler():
    code = "import sys, gazeway.matching.methods; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
