from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely

from gazeway.core.screen import Screen
from gazeway.rendering.displays import render_stimulus
from gazeway.stimuli.furniture import furniture_px
from gazeway.stimuli.labels import ALONG, POWERS, labels_shown, shown_outlines_px, wrapped
from gazeway.stimuli.strokes import strokes
from tests.support.pictures import pixels
from tests.support.themed_town import built, layers

STIMULI = (Path(__file__).parents[2] / "stimuli").as_posix()
SCREEN = Screen(1366, 768)
HELSINKI = f"""
layers = [
    {{ path = "{STIMULI}/road-inspection/helsinki.gpkg", layer = "roads", labels = true }},
    {{ path = "{STIMULI}/map-study/hotels.gpkg", legend = "Hotel" }},
]
route = {{ path = "{STIMULI}/road-inspection/helsinki.gpkg", layer = "route_08" }}
bounds = [385450, 6671655, 386420, 6672201]
title = "Helsinki"
pan_zoom = true
"""


@pytest.fixture(scope="module")
def helsinki(tmp_path_factory):
    return built(tmp_path_factory.mktemp("town"), HELSINKI, SCREEN)


def moved(stimulus, by_px=(0, 0), steps=0):
    return stimulus.pan_zoom.moved(stimulus.view, stimulus.view, np.array(by_px, float), 2 ** (steps / 3))


@pytest.mark.parametrize("steps", range(-1, 7))
def test_no_label_collides_is_upside_down_or_hides_the_route(helsinki, steps):
    view = moved(helsinki, steps=steps)
    index, shapes_px = shown_outlines_px(helsinki, view)
    assert len(index) >= 4
    one, other = shapely.STRtree(shapes_px).query(shapes_px, "intersects")
    assert (one == other).all()
    run, fall = np.diff(POWERS @ labels_shown(helsinki, view).curves_px, axis=1).reshape(-1, 2).T
    assert np.degrees(np.abs(np.arctan2(fall, run))).max() < 102
    route_px = shapely.transform(helsinki.route.lines[0], view.screen_from_map)
    assert not shapely.intersects(route_px, shapes_px).any()


def test_a_street_has_its_own_name_along_it(helsinki):
    labels, roads = helsinki.labels, helsinki.layers[0]
    shown = labels_shown(helsinki, helsinki.view)
    assert {"Mannerheimintie", "Aleksanterinkatu", "Hotel Kämp"} <= set(labels.texts[shown.index])
    for index, curve_px in zip(shown.index, shown.curves_px, strict=True):
        if labels.layer[index] == 0:
            street = shapely.union_all(roads.geometries[roads.names == labels.texts[index]])
            street_px = shapely.transform(street, helsinki.view.screen_from_map)
            assert shapely.distance(street_px, shapely.points(POWERS @ curve_px))[abs(ALONG) < 0.8].max() < 20
            assert roads.names[labels.row[index]] == labels.texts[index]


def test_the_first_view_cuts_and_covers_no_label(helsinki):
    shapes_px = shown_outlines_px(helsinki, helsinki.view)[1]
    covers = [shapely.box(*box) for _, box in furniture_px(helsinki, helsinki.view, SCREEN)]
    assert not shapely.intersects(
        shapely.union_all([*covers, shapely.box(0, 0, 1366, 768).boundary]), shapes_px
    ).any()


def test_panning_moves_the_labels_with_the_ground_and_no_more(helsinki):
    view = moved(helsinki, (0, 140))
    before, after = (
        pixels(render_stimulus(each, SCREEN))
        for each in (helsinki.bare(), replace(helsinki.bare(), view=view))
    )
    assert (np.abs(before[:-140] - after[140:]).max(axis=-1) > 60).mean() < 1e-4


def test_the_letters_stay_within_their_outlines(tmp_path):
    plain, named = (built(tmp_path, layers(roads=keys), SCREEN) for keys in ("", "labels = true"))
    changed = np.abs(pixels(render_stimulus(plain, SCREEN)) - pixels(render_stimulus(named, SCREEN))).max(
        axis=-1
    )
    y, x = np.nonzero(changed > 40)
    shapes_px = shown_outlines_px(named, named.view)[1]
    assert shapely.contains_xy(shapely.union_all(shapely.buffer(shapes_px, 2.5)), x + 0.5, y + 0.5).all()
    assert all(shapely.contains_xy(shape, x, y).sum() > 100 for shape in shapes_px)


def test_strokes_go_straight_on_at_a_fork():
    lines = np.array([[(0, 0), (10, 0)], [(10, 0), (18, 8)], [(20, 1), (10, 0)], [(10, 0), (0, 0)]], float)
    assert [each.tolist() for each in strokes(list(lines))] == [
        [[0, 0], [10, 0], [20, 1]],
        [[10, 0], [18, 8]],
    ]


def test_wrapping_evens_out_lines_and_loses_nothing():
    assert wrapped("Original Sokos Hotel Helsinki", 12) == "Original Sokos\nHotel Helsinki"
    assert wrapped("東京都の地区別の平均所得", 7) == "東京都の地区\n別の平均所得"
