import numpy as np

from gazeway.core.artefacts import frozen, off_screen
from gazeway.core.screen import Screen

T_MS = np.arange(0, 20_000, 1000 / 60)


def noisy_px():
    return np.random.default_rng(1).normal(500, 8, (len(T_MS), 2)).round()


def test_gaze_is_off_the_screen_from_a_degree_beyond_its_edge():
    xy_px = np.array([(-40, 5), (-60, 5), (1320, 1060), (640, 1090), (np.nan, np.nan)])
    assert off_screen(xy_px, Screen()).tolist() == [False, True, False, True, False]


def test_a_noisy_tracker_is_frozen_where_it_repeats_itself_for_half_a_second():
    xy_px = noisy_px()
    xy_px[100:160], xy_px[300:320] = (3.5, 4.5), (5.5, 6.5)
    assert np.flatnonzero(frozen(T_MS, xy_px)).tolist() == list(range(100, 160))


def test_filtered_gaze_may_rest_for_seconds_but_not_for_ten():
    xy_px = noisy_px()[np.arange(len(T_MS)) // 120]
    assert not frozen(T_MS, xy_px).any()
    xy_px[600:] = 7.5
    assert np.flatnonzero(frozen(T_MS, xy_px)).tolist() == list(range(600, 1200))


def test_gaze_that_never_moves_is_frozen_and_lost_gaze_is_not():
    assert frozen(T_MS[:600], np.full((600, 2), 5.0)).all()
    assert frozen(T_MS[:90], np.full((90, 2), 5.0), longest_hold_ms=1000).all()
    assert not frozen(T_MS, np.full((len(T_MS), 2), np.nan)).any()
