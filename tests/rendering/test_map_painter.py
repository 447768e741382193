from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import numpy as np
import pyproj
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QRect, QSize
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator, QSvgRenderer
from shapely import LineString, Point, box

from gazeway.core.view import View
from gazeway.rendering.canvas import png_bytes
from gazeway.rendering.displays import render_stimulus
from gazeway.rendering.maps import paint_map
from gazeway.rendering.pages import PAPER
from gazeway.rendering.palette import STREET_MAP
from gazeway.stimuli.furniture import ground_metres_per_px
from gazeway.stimuli.maps import Raster, Style
from tests.support.pictures import SCREEN, VIEW, centre_px, drawn, is_color, layer, pixels, route, stimulus

pytestmark = pytest.mark.usefixtures("qapp")

LAND = STREET_MAP.land
ACROSS, DOWN = LineString([(-900, 250), (1900, 250)]), LineString([(400, 50), (400, 450)])


def ink(rgb):
    return np.abs(rgb - drawn()).sum(axis=-1)


@given(st.floats(80, 720), st.floats(80, 420), st.sampled_from(["roads", "plain", "buildings", "water"]))
def test_a_feature_lands_where_the_view_puts_it(x, y, style):
    square = box(x - 30, y - 20, x + 30, y + 20)
    shape = square.exterior if style in ("roads", "plain") else square
    assert centre_px(ink(drawn(layer(style, shape)))) == pytest.approx((x, y), abs=0.3)


def test_a_stretched_view_in_part_of_the_screen_places_and_clips():
    view = View(VIEW.bounds_map, (100, 50, 500, 450))
    rgb = drawn(layer("plain", ACROSS, LineString([(600, -99), (600, 999)]), color="#000000"), view=view)
    black = is_color(rgb, "#000000")
    assert np.flatnonzero(black[:, 200]).tolist() == [249, 250]
    assert np.flatnonzero(black[100]).tolist() == [399, 400]
    assert np.flatnonzero(black[250])[[0, -1]].tolist() == [100, 499]
    rgb[50:450, 100:500] = rgb[0, 0]
    assert is_color(rgb, PAPER, 0).all()


@pytest.mark.parametrize("cells_per_px", [0.25, 1, 3])
def test_a_raster_that_overhangs_the_screen_lands_on_its_bounds(cells_per_px):
    def cells(px):
        return round(px * cells_per_px)

    rgba = np.zeros((cells(600), cells(800), 4), np.uint8)
    rgba[cells(200) : cells(240), cells(500) : cells(560), 3] = 255
    (xmin, ymin), (xmax, ymax) = VIEW.map_from_screen(np.array([[-201, 503], [599, -97]]))
    rgb = drawn(raster=Raster(rgba, (xmin, ymin, xmax, ymax)))
    assert centre_px(ink(rgb)) == pytest.approx((329, 123), abs=0.3)
    assert is_color(rgb[400, 100], LAND)


def test_a_shrunken_raster_keeps_its_thin_lines():
    rgba = np.full((2000, 3200, 4), 255, np.uint8)
    rgba[:, 1600, :3] = 0
    assert drawn(raster=Raster(rgba, VIEW.bounds_map))[250].min() < 210


def test_a_raster_out_of_view_draws_nothing():
    assert is_color(drawn(raster=Raster(np.full((4, 4, 4), 255, np.uint8), (0, 0, 9, 9))), LAND).all()


@pytest.mark.parametrize("order", [1, -1])
def test_no_casing_cuts_a_junction_even_between_layers(order):
    rgb = drawn(*[layer("roads", ACROSS, kind="Primary"), layer("roads", DOWN, kind="residential")][::order])
    primary = STREET_MAP.roads["primary"].fill
    assert is_color(rgb[250], primary).all()
    assert rgb[60:440, 400, 0].min() >= 250
    assert rgb[60:440, 200, 0].min() < 210, "away from the junction there is a casing"


def test_roads_narrow_as_the_scale_shrinks_but_never_vanish():
    widths_px = []
    for metres_per_px in (1, 5, 200):
        view = View.centred((500_400, 5_000_250), metres_per_px, VIEW.viewport_px)
        widths_px.append(np.count_nonzero(ink(drawn(layer("roads", ACROSS), view=view))[:, 400] > 10))
    assert widths_px[0] > widths_px[1] > widths_px[2] > 0


def test_holes_stay_open_and_overlaps_stay_filled():
    lake = shapely.Polygon(box(100, 100, 400, 400).exterior, [box(200, 200, 300, 300).exterior])
    rgb = drawn(layer("water", lake, box(350, 100, 500, 400, ccw=False)))
    assert is_color(rgb[250, 250], LAND)
    assert is_color(rgb[250, 310:490], STREET_MAP.water).all()


def test_a_park_shows_inside_its_district_whatever_their_order():
    land_use = layer("landuse", box(300, 200, 400, 300), box(0, 0, 800, 500))
    land_use.classes[:] = "park", "residential"
    assert is_color(drawn(land_use)[250, 350], STREET_MAP.landuse["park"])


@pytest.mark.parametrize("style", get_args(Style))
def test_every_style_shows_every_kind_of_geometry(style):
    bow_tie = shapely.Polygon([(600, 100), (900, 200), (900, 100), (600, 200)])
    mixed = shapely.GeometryCollection([shapely.MultiPoint([(100, 100)]), DOWN, bow_tie])
    marked = ink(drawn(layer(style, mixed, LineString([(-40, 9), (-9, -900)]), Point(9999, 0)))) > 8
    assert marked[95:105, 95:105].any() and marked[200:300, 395:405].any() and marked[:, 590:].any()
    assert not ink(drawn(layer(style, mixed, visible=False), layer(style))).any()


def test_a_place_name_gives_way_to_one_already_there():
    one = ink(drawn(layer("places", Point(400, 250), name="Alexandria")))
    two = ink(drawn(layer("places", Point(400, 250), Point(420, 250), name="Alexandria")))
    assert one[:244].any()
    assert np.array_equal(one[:244], two[:244])


def test_a_route_has_a_start_dot_and_dashed_arrows_at_its_jumps():
    lines = LineString([(100, 100), (400.5, 100)]), LineString([(400.5, 400), (700, 400)])
    rgb = drawn(route=route(*lines))
    red = is_color(rgb, "#e60000")
    assert np.flatnonzero(red[:, 250]).tolist() == [99, 100]
    assert red[96:104, 96:104].all()
    assert 0.2 < is_color(rgb[120:380, 400], "#e60000", 60).mean() < 0.6
    assert red[388, 398:403].all()


def test_a_hidden_route_shows_only_its_dot():
    lines = LineString([(100, 120), (400, 100)]), DOWN
    assert centre_px(ink(drawn(route=route(*lines, visible=False)))) == pytest.approx((100, 120), abs=0.1)
    assert not ink(drawn(route=route(*lines, visible=False, start_dot=False))).any()


@pytest.mark.parametrize(
    ("crs", "lon_lat", "units_per_px", "bar_px"),
    [
        ("EPSG:32632", (9, 45), 1.5, 200 / 1.5),
        ("EPSG:3857", (25, 60), 3, 200 / 1.504),  # a unit is half a metre here
        ("EPSG:2263", (-74, 40.7), 2, 100 / 0.6096),  # feet
        ("EPSG:27572", (2.3, 46.8), 1.5, 200 / 1.5),  # its datum counts in grads
    ],
)
def test_the_scale_bar_is_true_on_the_ground(crs, lon_lat, units_per_px, bar_px):
    centre_map = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(*lon_lat)
    rgb = drawn(crs=crs, view=View.centred(centre_map, units_per_px, VIEW.viewport_px), scale_bar=True)
    assert np.argmin(rgb[474, 20:, 0] < 150) == pytest.approx(bar_px, abs=1)


def test_a_plan_that_lies_nowhere_is_measured_in_its_own_units():
    assert ground_metres_per_px('LOCAL_CS["site",UNIT["foot",0.3048]]', VIEW) == pytest.approx(0.3048)


def test_a_long_credit_keeps_to_the_bottom_right():
    rows, columns = np.nonzero(drawn(credit="© Many contributors " * 14)[..., 0] < 120)
    assert rows.min() > 380 and columns.min() > 300 and len(rows) > 500


def full_map():
    raster = Raster(np.full((5, 8, 4), 90, np.uint8), VIEW.bounds_map)
    layers = layer("water", box(50, 50, 200, 200)), layer("roads", ACROSS, DOWN), layer("railways", DOWN)
    view = View(VIEW.bounds_map, (40, 20, 760, 470))
    return stimulus(*layers, view=view, raster=raster, route=route(DOWN), credit="A & <B>", scale_bar=True)


def test_an_svg_shows_the_same_map(tmp_path):
    generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    generator.setFileName(str(tmp_path / "map.svg"))
    generator.setSize(QSize(*SCREEN.size_px))
    generator.setViewBox(QRect(0, 0, *SCREEN.size_px))
    with QPainter(generator) as painter:
        paint_map(painter, full_map(), SCREEN)
    image = QImage(*SCREEN.size_px, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        QSvgRenderer(str(tmp_path / "map.svg")).render(painter)
    difference = np.abs(pixels(image) - pixels(render_stimulus(full_map(), SCREEN)))[20:470, 40:760]
    assert (difference.max(axis=-1) > 20).mean() < 0.004
    text = (tmp_path / "map.svg").read_text("utf-8")
    assert "A &amp; &lt;B&gt;" in text and "clip-path" in text


def test_another_thread_draws_the_same_png():
    with ThreadPoolExecutor(1) as pool:
        png = pool.submit(lambda: png_bytes(render_stimulus(full_map(), SCREEN))).result()
    assert np.array_equal(pixels(QImage.fromData(png)), pixels(render_stimulus(full_map(), SCREEN)))


@pytest.mark.parametrize(("metres_per_px", "palest"), [(2, 170), (7, 130), (14, 170)])
def test_roads_without_a_class_stand_out_at_town_scale(metres_per_px, palest):
    view = View.centred(VIEW.map_from_screen(np.array([400.0, 250.0])), metres_per_px, VIEW.viewport_px)
    assert drawn(layer("roads", ACROSS), view=view)[:, 400].min() < palest
