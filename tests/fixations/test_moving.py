"""Made-up gaze on a map that stands for 600 ms, moves for 800 ms, and stands again."""

import numpy as np
import pytest

from gazeway.core.gaze import Gaze
from gazeway.core.navigation import PanZoom, ViewTrack
from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.fixations.live import LiveDetector
from gazeway.fixations.methods import DETECTORS
from gazeway.fixations.moving import detect_on_map

SCREEN = Screen()
FIRST = View((0, 0, 1280, 1024), (0, 0, 1280, 1024))
LIMITS = PanZoom((-1e5, -1e5, 1e5, 1e5), 0.1, 10)
T_MS = np.arange(0, 2200, 1000 / 120)
LANDMARK_PX = np.full((len(T_MS), 2), (900.0, 600.0))


def moving(by_px=(-500, -100), factor=1):
    last = LIMITS.moved(FIRST, FIRST, np.array(by_px), factor)
    shares = np.linspace(0, 1, 49)
    return [(600 + 800 * share, FIRST.towards(last, (1 - np.cos(np.pi * share)) / 2)) for share in shares]


def detect(gaze, name="adaptive"):
    return DETECTORS[name].detect(gaze, SCREEN, DETECTORS[name].parameters())


def found(xy_px, track, name="adaptive"):
    """The fixations, and their places in the first view."""
    gaze = Gaze(T_MS, xy_px + np.random.default_rng(1).normal(0, 3, xy_px.shape))
    fixations = detect_on_map(gaze, track, SCREEN, lambda part: detect(part, name))
    return fixations, track.to_first(fixations.middle_ms, fixations.xy_px)


@pytest.mark.parametrize("lag_ms", [0, 50, 120])
@pytest.mark.parametrize("changes", [moving(), moving((0, 0), 2), moving((200, 0), 0.5)])
def test_following_a_landmark_is_one_look_at_it(changes, lag_ms):
    track = ViewTrack(FIRST, changes)
    fixations, places_px = found(track.from_first(T_MS - lag_ms, LANDMARK_PX), track)
    assert places_px == pytest.approx(LANDMARK_PX[:1], abs=3)
    assert fixations.duration_ms[0] > 2100


def test_catching_up_with_a_map_that_jumped_is_one_look():
    track = ViewTrack(FIRST, [(1000, LIMITS.moved(FIRST, FIRST, np.array([100, 0])))])
    _, places_px = found(track.from_first(T_MS - 200, LANDMARK_PX), track)
    assert places_px == pytest.approx(LANDMARK_PX[:1], abs=3)


def test_the_box_detector_also_stays_on_the_landmark():
    track = ViewTrack(FIRST, moving())
    fixations, places_px = found(track.from_first(T_MS - 50, LANDMARK_PX), track, "box")
    assert fixations.duration_ms.sum() > 1800
    assert np.abs(places_px - LANDMARK_PX[0]).max() < 25


def test_still_eyes_look_at_one_place_before_a_pan_and_at_another_after_it():
    fixations, places_px = found(LANDMARK_PX, ViewTrack(FIRST, moving()))
    assert places_px == pytest.approx(np.array([[900, 600], [1400, 700]]), abs=3)
    # By then the map has slid a degree and a half.
    assert fixations.end_ms[0] < 800 and fixations.start_ms[1] > 1200


def test_a_change_of_landmark_during_a_pan_makes_two_looks():
    track = ViewTrack(FIRST, moving())
    wanted_px = LANDMARK_PX + np.outer(T_MS > 1000, (100, 0))
    _, places_px = found(track.from_first(T_MS, wanted_px), track)
    assert places_px == pytest.approx(wanted_px[[0, -1]], abs=3)


def test_small_saccades_are_still_found_after_panning_far():
    track = ViewTrack(FIRST, [(100, LIMITS.moved(FIRST, FIRST, np.array([-20_000, 0])))])
    fixations, _ = found(LANDMARK_PX + np.outer(T_MS // 550, (45, 0)), track)
    assert fixations.xy_px[1:, 0] == pytest.approx([900, 945, 990, 1035], abs=3)


@pytest.mark.parametrize("name", DETECTORS)
def test_live_detection_gives_each_fixation_once_and_early(name):
    t_ms = np.arange(0, 8000, 1000 / 120)
    look = np.searchsorted([300, 700, 4700, 4950, 5400, 6000, 7000], t_ms)
    gaze = Gaze(t_ms, 200 + np.outer(look, (100, 40)) + np.random.default_rng(2).normal(0, 4, (len(t_ms), 2)))
    detector, reports = LiveDetector(lambda part: detect(part, name)), []
    for now_ms in range(0, 8001, 50):
        new = detector.add(gaze.between(now_ms - 500, now_ms))
        reports += [(start_ms, now_ms - start_ms) for start_ms in new.start_ms]
    starts_ms, delays_ms = np.transpose(reports)
    assert starts_ms == pytest.approx(detect(gaze, name).start_ms, abs=25)
    assert delays_ms.max() < 230
