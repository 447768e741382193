"""What `route` learns from a participant's other trials and from known targets."""

from dataclasses import replace

import numpy as np
import pytest

from gazeway.core.screen import Screen
from gazeway.matching.route.evidence import Following, KnownLooks
from gazeway.matching.route.habits import STEP_EDGES_DEG
from gazeway.matching.route.live import LiveMatcher, Memory
from gazeway.matching.route.parameters import RouteParameters
from gazeway.matching.route.session import fit_session
from gazeway.matching.route.session_error import SessionError
from gazeway.matching.viewing import Viewing
from tests.matching.test_route import AIMS, BETWEEN, PARALLEL, ROUTE, names
from tests.support.networks import fixations_at, scene_of

# A degree is 50 px. BETWEEN lies midway between the two parallel streets.
SCREEN, LONE, TWINS = Screen(), scene_of(ROUTE), scene_of(PARALLEL)
TARGETS_PX = np.array([(x, y) for x in (130, 640, 1150) for y in (100, 512, 920)], float)


def fit(trials, known=(), resets_ms=()):
    """Of (scene, gaze), ten seconds apart."""
    followings = [
        Following(10_000.0 * index, fixations_at(xy_px), scene, Viewing.still(len(xy_px)))
        for index, (scene, xy_px) in enumerate(trials)
    ]
    return fit_session(followings, known, SCREEN, RouteParameters(), resets_ms)


def lone(down_px, count=3, scatter_px=5):
    rng = np.random.default_rng(down_px + 100)
    return [(LONE, AIMS + rng.normal((0, down_px), scatter_px, AIMS.shape)) for _ in range(count)]


def streets(matches):
    return set(matches.pick(TWINS.network.feature_ids))


@pytest.mark.parametrize(("down_px", "street"), [(30, "upper"), (-30, "lower")])
def test_later_trials_settle_an_earlier_toss_up(down_px, street):
    matches = fit([(TWINS, BETWEEN), *lone(down_px)]).matches[0]
    assert streets(matches) == {street}
    assert matches.confidence.min() > 0.9
    assert not matches.rival.any()


def test_each_side_of_a_slip_has_its_own_error():
    found = fit([(TWINS, BETWEEN), *lone(30), *lone(-30), (TWINS, BETWEEN)])
    assert (streets(found.matches[0]), streets(found.matches[-1])) == ({"upper"}, {"lower"})
    assert found.error.course.slips_ms == pytest.approx([38_000], abs=3000)


def test_nothing_is_carried_across_a_new_calibration():
    found = fit([*lone(30), (TWINS, BETWEEN)], resets_ms=[29_000])
    np.testing.assert_allclose(found.matches[-1].confidence, 0.5, atol=0.1)
    assert not len(found.error.course.slips_ms)


@pytest.mark.parametrize("t_ms", [-5000, 2000, 9000])
def test_known_targets_count_before_within_and_after_a_trial(t_ms):
    known = KnownLooks(t_ms, TARGETS_PX + np.array([0, 30]), TARGETS_PX)
    assert streets(fit([(TWINS, BETWEEN)], [known]).matches[0]) == {"upper"}


def test_a_target_that_was_not_looked_at_corrects_nothing():
    gaze_px = TARGETS_PX.copy()
    gaze_px[0], gaze_px[1] = (640, 512), np.nan
    error = SessionError.from_known([KnownLooks(0, gaze_px, TARGETS_PX)], SCREEN, RouteParameters())
    assert not error.correction_px(np.full(9, 5000.0), TARGETS_PX).any()


def test_the_scatter_and_the_stride_are_the_person_s_own():
    steady, loose = (fit(lone(0, 6, scatter_px)).habits for scatter_px in (5, 25))
    assert steady.scatter_deg < 0.15 and 0.3 < loose.scatter_deg < 0.6
    striding = fit([(scene, xy_px[::3]) for scene, xy_px in lone(0, 12)]).habits
    middles_deg = (STEP_EDGES_DEG[1:] + STEP_EDGES_DEG[:-1]) / 2
    strides_deg = [
        np.average(middles_deg, weights=each.steps[0] * np.diff(STEP_EDGES_DEG))
        for each in (steady, striding)
    ]
    assert strides_deg == pytest.approx((1, 3), rel=0.25)


def test_a_street_s_probability_is_the_sum_of_its_segments():
    # The lower street's two lines are each less likely than the upper street's one.
    scene = scene_of(PARALLEL | {"beside lower": [(100, 362), (1200, 362)]})
    scene.network.street[2] = scene.network.street[1]
    matches = fit([(scene, BETWEEN - (0, 2))]).matches[0]
    assert set(matches.candidates[:, 0]) == {0} and set(matches.street_segment) <= {1, 2}
    lower = np.where(matches.candidates > 0, matches.probabilities, 0).sum(axis=1)
    np.testing.assert_allclose(matches.street_confidence, lower)


def test_a_bold_line_is_likelier_than_a_faint_one():
    scene = scene_of(PARALLEL)
    scene.network = replace(scene.network, width_px=np.array([1.1, 11.5]))
    matches = fit([(scene, BETWEEN)]).matches[0]
    assert streets(matches) == {"lower"}
    assert matches.confidence.min() > 0.65


@pytest.mark.parametrize(("down_px", "street"), [(30, "upper"), (-30, "lower")])
def test_live_uses_what_earlier_trials_taught(down_px, street):
    memory = Memory()
    for scene, xy_px in lone(down_px, 2):
        matcher = LiveMatcher(scene, memory)
        for each in xy_px:
            matcher.add(each)
        matcher.flush()
    first = LiveMatcher(TWINS, memory).add(BETWEEN[0]).newest
    assert names(TWINS, [first]) == [street]
    assert first.confidence > 0.85
