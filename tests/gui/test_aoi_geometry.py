"""The AOI editor's geometry and history, without a window."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtGui import QImage

from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.gui.aois.document import Document
from gazeway.gui.aois.panel import attributes_text, parse_attributes
from gazeway.gui.aois.surface import Surface
from gazeway.stimuli.aois import areas_px
from gazeway.stimuli.maps import MapStimulus
from gazeway.stimuli.pictures import PictureStimulus

SCREEN, VIEWPORT = Screen(1600, 900), (0, 0, 1600, 900)
pictures = st.tuples(st.integers(8, 9000), st.integers(8, 9000)).map(
    lambda size_px: PictureStimulus("s", VIEWPORT, size_px=size_px)
)
maps = st.floats(0.02, 3000).map(
    lambda m_per_px: MapStimulus("s", "EPSG:32632", View.centred((5e5, 5.2e6), m_per_px, VIEWPORT), ())
)
surfaces = (pictures | maps).map(lambda stimulus: Surface(stimulus, SCREEN, QImage))
pairs = st.tuples(st.floats(20, 700), st.floats(20, 400)).map(np.array)


def document_on(surface):
    document = Document()
    document.surfaces["s"] = surface
    document.show("s")
    return document


@given(surfaces, pairs, pairs, st.booleans())
def test_the_analysis_finds_a_shape_where_it_was_drawn_and_a_move_keeps_its_size(surface, low, size, own):
    aoi = surface.made("a", "rectangle", np.array([low + size, low]), surface.frames[0] if own else "screen")
    (area,) = areas_px([aoi], surface.stimulus, SCREEN)
    assert area.bounds == pytest.approx((*low, *(low + size)), abs=surface.step_px(aoi) / 2 + 1e-6)
    moved = surface.moved(aoi, np.full(2, surface.step_px(aoi)))
    assert (surface.box_px([moved]) > surface.box_px([aoi])).all()
    assert np.ptp(moved.points, axis=0) == pytest.approx(np.ptp(aoi.points, axis=0))


@given(maps, st.integers(1, 6), st.integers(1, 6))
def test_a_grid_covers_the_stimulus_with_no_gap_and_no_overlap(stimulus, rows, columns):
    cells, _ = document_on(Surface(stimulus, SCREEN, QImage)).as_grid(rows, columns, 0)
    areas = areas_px(cells, stimulus, SCREEN)
    assert len({cell.name for cell in cells}) == rows * columns
    assert shapely.area(areas).sum() == pytest.approx(1600 * 900, rel=1e-3)
    assert shapely.union_all(areas).area == pytest.approx(shapely.area(areas).sum())


def test_a_picture_of_unknown_size_takes_aois_that_follow_the_screen():
    surface = Surface(PictureStimulus("s", VIEWPORT, blank=True), SCREEN, QImage)
    aoi = surface.made("a", "rectangle", np.array([(0, 0), (800, 450)]), surface.frames[0])
    smaller = PictureStimulus("s", (0, 0, 800, 450), blank=True)
    assert areas_px([aoi], smaller, Screen(800, 450))[0].bounds == (0, 0, 400, 225)


def test_a_part_keeps_its_own_group_and_one_in_none_takes_the_aoi_s():
    document = document_on(surface := Surface(PictureStimulus("s", VIEWPORT), SCREEN, QImage))
    for name, group in (("a", "A"), ("b", "B"), ("c", "")):
        document.add([surface.made(name, "ellipse", np.array([(0, 0), (80, 40)]), "screen")])
        document.set_group(group)
        document.rename("a")
    assert [aoi.group for aoi in document.aois] == ["A", "B", "A"]
    document.set_group("C")
    assert [aoi.group for aoi in document.aois] == ["A", "B", "C"]


def test_attributes_are_read_as_they_are_shown():
    attributes = {"price": 4.99, "stock": -3.0, "code": "007", "brand": "A = B", "tiny": 1e-07}
    assert parse_attributes(attributes_text(attributes)) == attributes
    for unclear in ("price", "price = 1,299", "= 3"):
        with pytest.raises(GazewayError):
            parse_attributes(unclear)
