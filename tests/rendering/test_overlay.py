from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtGui import QImage, QPainter

from gazeway.core.gaze import Fixations, Gaze
from gazeway.rendering.map_overlay import MapOverlay
from gazeway.rendering.overlay import ALWAYS, Layers, Placement, thinned
from gazeway.rendering.overlay_marks import MatchGrade
from gazeway.rendering.replay import paint_moment, paint_under

pytestmark = pytest.mark.usefixtures("qapp")
SIDE = 200


def one_fixation(verdict=MatchGrade.RIGHT, gaze_px=((10, 10), (90, 10))):
    line_px = np.array([[0.0, 70], [100, 70]])
    return MapOverlay(
        Gaze(np.arange(len(gaze_px), dtype=float), np.array(gaze_px, float)),
        Fixations(np.array([0.0]), np.array([500.0]), np.array([[50.0, 50]])),
        phase_index=np.array([0]),
        verdict=np.array([verdict]),
        segment=np.array([0]),
        runner_up=np.array([-1]),
        point_px=np.array([[50.0, 70]]),
        confidence=np.array([0.95]),
        rival=np.array([False]),
        disputed=np.array([True]),
        measured_px=np.array([[20.0, 50]]),
        offset_deg=np.array([0.6]),
        way_px=[None],
        segments_px={0: [line_px]},
        names={},
        route_px=[line_px],
    )


def inked(overlay, layers, zoom=1.0):
    """Which pixels are painted, by row and column, with the fixation in the middle."""
    image = QImage(SIDE, SIDE, QImage.Format.Format_RGBA8888)
    image.fill(0)
    with QPainter(image) as painter:
        place = Placement((SIDE, SIDE), (SIDE / 2 - 50 * zoom,) * 2, zoom)
        paint_under(painter, overlay, place, place, layers, ALWAYS, image.rect())
        paint_moment(painter, overlay, place, layers, ALWAYS)
    return np.array(image.constBits()).reshape(SIDE, SIDE, 4)[..., 3] > 0


def test_a_mark_keeps_its_size_at_any_zoom():
    near, far = (inked(one_fixation(), Layers.FIXATIONS, zoom) for zoom in (20, 0.5))
    assert near.any() and (near == far).all()


def test_verdicts_differ_in_shape_and_not_only_in_colour():
    assert len({inked(one_fixation(verdict), Layers.FIXATIONS).tobytes() for verdict in MatchGrade}) == len(
        MatchGrade
    )


def test_each_layer_paints_something_of_its_own():
    pictures = [inked(one_fixation(), layer) for layer in ~(Layers.DWELL | Layers.AOIS | Layers.RESPONSES)]
    assert all(picture.any() for picture in pictures)
    assert len({picture.tobytes() for picture in pictures}) == 7
    assert not inked(one_fixation(), Layers(0)).any()


def test_the_offset_leads_back_to_where_the_fixation_was_measured():
    assert inked(one_fixation(), Layers.OFFSET)[100, [60, 70, 85, 110]].tolist() == [False, True, True, False]


def test_the_path_stands_in_for_the_whole_of_a_right_road():
    followed = replace(one_fixation(), way_px=[np.array([[20.0, 70], [50, 70]])])
    assert inked(one_fixation(), Layers.MATCHES)[120, [80, 140]].tolist() == [True, True]
    assert inked(followed, Layers.MATCHES)[120, [80, 140]].tolist() == [True, False]


@pytest.mark.parametrize("repeats", [1, 30_000])
def test_lost_gaze_is_not_bridged(repeats):
    gaze_px = np.repeat([(0, 10), (20, 10), (np.nan, np.nan), (80, 10), (100, 10)], repeats, axis=0)
    columns = inked(one_fixation(gaze_px=gaze_px), Layers.GAZE).any(axis=0)
    assert columns[[60, 100, 140]].tolist() == [True, False, True]


@given(st.integers(0, 2**32), st.integers(1, 3000), st.integers(8, 200))
def test_thinning_keeps_the_extremes(seed, count, most):
    xy = np.random.default_rng(seed).standard_cauchy((count, 2))
    kept = thinned(xy, most)
    assert len(kept) <= most + 4
    assert (kept.min(axis=0) == xy.min(axis=0)).all() and (kept.max(axis=0) == xy.max(axis=0)).all()
