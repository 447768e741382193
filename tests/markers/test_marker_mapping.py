from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazeway.markers.mapping import ScreenMapping, screen_outline
from gazeway.simulation.glasses import WIDE_CAMERA
from gazeway.simulation.scene import Filming
from tests.support.glasses import (
    DESKTOP,
    FISHEYE,
    LARGE_CAMERA,
    PRINTED,
    glasses_on,
    mapping_errors_deg,
    true_corners,
)

T_S = np.arange(60) / 30
CENTRE_PX = np.array([[960.0, 540.0]])


@pytest.fixture(scope="module")
def glasses():
    return glasses_on()


def map_centre(glasses, t_s, corners, at_s, **options):
    at_s = np.array([at_s])
    mapping = ScreenMapping(t_s, corners, glasses.camera, glasses.markers)
    (xy_px,), (count,) = mapping.to_screen(at_s, glasses.scene_from_screen(at_s, CENTRE_PX), **options)
    return xy_px, count


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.integers(0, 1000),
    st.sampled_from([WIDE_CAMERA, LARGE_CAMERA, FISHEYE]),
    st.sampled_from([None, PRINTED]),
    st.lists(st.integers(0, 3), max_size=2, unique=True),
)
def test_true_corners_give_the_true_point_between_frames(seed, camera, markers, missing):
    glasses = glasses_on(seed=seed, camera=camera, markers=markers)
    corners = true_corners(glasses, T_S)
    corners[:, missing] = np.nan
    assert mapping_errors_deg(glasses, T_S, corners).max() < 0.01
    assert map_centre(glasses, T_S, corners, 1.01)[1] == 4 - len(missing)


@pytest.mark.parametrize("found", [0, 1])
def test_fewer_than_two_markers_give_no_gaze(glasses, found):
    corners = true_corners(glasses, T_S)
    corners[:, found:] = np.nan
    xy_px, count = map_centre(glasses, T_S, corners, 1.01)
    assert np.isnan(xy_px).all()
    assert count == found
    assert screen_outline(corners[0], glasses.camera, glasses.markers, DESKTOP) is None


@pytest.mark.parametrize(("lost", "bridged"), [(2, True), (12, False)])
@pytest.mark.parametrize("frames_arrived", [True, False])
def test_only_a_short_hole_is_bridged(glasses, lost, bridged, frames_arrived):
    t_s, corners, hole = T_S, true_corners(glasses, T_S), np.arange(20, 20 + lost)
    corners[hole] = np.nan
    if not frames_arrived:
        t_s, corners = np.delete(t_s, hole), np.delete(corners, hole, axis=0)
    xy_px, count = map_centre(glasses, t_s, corners, T_S[hole].mean())
    assert count == (4 if bridged else 0)
    np.testing.assert_allclose(xy_px, CENTRE_PX[0] if bridged else np.nan, atol=1)


def test_a_hole_in_which_the_head_turned_is_not_bridged(glasses):
    t_s = np.array([0, 0.2])
    corners = true_corners(glasses, t_s)
    corners[1] = true_corners(glasses_on(filming=Filming(turn_deg=10)), t_s)[1]
    assert np.isnan(map_centre(glasses, t_s, corners, 0.1)[0]).all()


def test_the_last_frame_serves_only_as_long_as_asked(glasses):
    corners = true_corners(glasses, T_S)
    counts = [map_centre(glasses, T_S, corners, T_S[-1] + late_s)[1] for late_s in (0, 0.03, 0.2)]
    assert counts == [4, 4, 0]


def test_frames_may_be_absent_repeated_or_out_of_order(glasses):
    assert map_centre(glasses, np.empty(0), np.empty((0, 4, 4, 2)), 1)[1] == 0
    t_s = np.concatenate([T_S[::-1], T_S])
    xy_px, _ = map_centre(glasses, t_s, true_corners(glasses, t_s).astype(np.float32), 1.01)
    np.testing.assert_allclose(xy_px, CENTRE_PX[0], atol=0.2)


def test_lost_and_wild_gaze_stay_missing(glasses):
    camera = replace(WIDE_CAMERA, distortion=(-0.3, 0, 0, 0))
    glasses = glasses_on(camera=camera)
    mapping = ScreenMapping(T_S, true_corners(glasses, T_S), camera, glasses.markers)
    xy_px, counts = mapping.to_screen(np.ones(2), np.array([[np.nan, np.nan], [5000, 300]]))
    assert np.isnan(xy_px).all()
    assert counts.tolist() == [4, 4]


@pytest.mark.parametrize("false", [[0], [2], [1, 2], [0, 2]])
def test_markers_of_a_smaller_copy_are_left_out(glasses, false):
    corners = true_corners(glasses, T_S)
    corners[:, false] = corners[:, false] * 0.4 + (10, 300)
    assert map_centre(glasses, T_S, corners, 1.01)[1] == 4 - len(false)
    assert mapping_errors_deg(glasses, T_S, corners).max() < 0.01


@pytest.mark.parametrize(
    "spoil",
    [
        lambda corners: corners * (-1, 1) + (960, 0),
        lambda corners: corners[:, [2, 3, 0, 1]],
        np.zeros_like,
        lambda corners: np.random.default_rng(0).uniform(0, 700, corners.shape),
    ],
    ids=["mirrored", "swapped", "one point", "random"],
)
def test_a_plainly_wrong_fit_gives_no_gaze(glasses, spoil):
    assert np.isnan(mapping_errors_deg(glasses, T_S, spoil(true_corners(glasses, T_S)))).all()


def test_squares_shrunk_by_glare_do_not_shift_gaze(glasses):
    corners = true_corners(glasses, T_S)
    corners += 0.05 * (corners.mean(axis=2, keepdims=True) - corners)
    corners[:, 2:] = np.nan
    assert np.median(mapping_errors_deg(glasses, T_S, corners)) < 0.05


def test_the_outline_is_the_screens_bent_edge(glasses):
    outline_px = screen_outline(true_corners(glasses, T_S)[0], glasses.camera, glasses.markers, DESKTOP)
    true_px = glasses.scene_from_screen(np.zeros(3), np.array([(0, 0), (960, 0), (1920, 1080)]))
    np.testing.assert_allclose(
        outline_px[[0, len(outline_px) // 8, len(outline_px) // 2]], true_px, atol=0.01
    )


def test_a_printed_marker_that_slipped_is_left_out():
    glasses = glasses_on(markers=PRINTED)
    believed = replace(
        PRINTED, squares_px=np.add(PRINTED.squares_px, [[(0, 40)], [(0, 0)], [(0, 0)], [(0, 0)]])
    )
    errors_deg = mapping_errors_deg(glasses, T_S, true_corners(glasses, T_S), layout=believed)
    assert errors_deg.max() < 0.01


def test_a_lens_model_for_another_resolution_is_not_hidden_by_dropping_markers(glasses):
    camera = replace(WIDE_CAMERA, fx_px=426, fy_px=426, cx_px=316, cy_px=244)
    mapping = ScreenMapping(T_S, true_corners(glasses, T_S), camera, glasses.markers)
    assert (mapping.fit_error_px[mapping.marker_count != 2] > 1).sum() > 50
