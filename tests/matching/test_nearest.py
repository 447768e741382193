from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import LineString, Point, box

from gazeway.core.screen import Screen
from gazeway.matching.blur import Outlines
from gazeway.matching.methods import MATCHERS
from gazeway.matching.nearest import NearestParameters, match_nearest
from gazeway.matching.places import places_at
from gazeway.matching.scene import Scene
from gazeway.matching.viewing import Viewing
from gazeway.stimuli.network import build_network
from tests.support.free_viewing import DRAWS, FreeViewing
from tests.support.networks import FLIPPED, fixations_at, road_layer


def layer_of(style, shapes_px, **changes):
    shapes = {name: shapely.transform(shape, lambda xy: xy * (1, -1)) for name, shape in shapes_px.items()}
    return replace(road_layer(shapes, style), style=style, followed=style == "roads", **changes)


def scene_with(*layers):
    return Scene(build_network(layers), FLIPPED, Screen())


TOWN = scene_with(
    layer_of("landuse", {"park": box(0, 0, 600, 500)}),
    layer_of("water", {"lake": box(700, 100, 1200, 600), "river": LineString([(300, 800), (300, 1000)])}),
    layer_of("buildings", {"museum": box(400, 320, 460, 380)}),
    layer_of(
        "roads", {"avenue": LineString([(0, 300), (600, 300)]), "lane": LineString([(0, 800), (300, 800)])}
    ),
    layer_of("places", {"buoy": Point(800, 200), "cafe": Point(900, 800)}, visible=False),
)


def looked_at(scene, *xy_px, viewing=None):
    matches = match_nearest(fixations_at(xy_px), scene, NearestParameters(), viewing)
    return list(matches.pick(scene.network.feature_ids))


@pytest.mark.parametrize(
    ("xy_px", "expected"),
    [
        ((1000, 450), "lake"),
        ((812, 210), "buoy"),
        ((200, 310), "avenue"),
        ((430, 304), "avenue"),
        ((430, 345), "museum"),
        ((200, 100), "park"),
        ((305, 920), "river"),
        ((920, 830), "cafe"),
        ((620, 900), ""),
    ],
)
def test_a_small_thing_beats_the_large_one_around_it(xy_px, expected):
    assert looked_at(TOWN, xy_px) == [expected]
    assert looked_at(TOWN, xy_px, (1000, 450), (100, 300), (900, 800), (200, 100))[0] == expected


def test_a_look_at_the_blank_page_beside_an_area_is_none_at_it():
    wards = scene_with(layer_of("plain", {str(x): box(x, 300, x + 150, 600) for x in (300, 450, 600)}))
    inside = [(350, 400), (500, 350), (700, 500), (520, 560)]
    # Half a degree beside the first is the tracker's error. A degree and a half is not.
    assert looked_at(wards, (275, 450), (225, 450), *inside)[:3] == ["300", "", "300"]


def test_a_river_is_no_part_of_the_road_graph():
    network = TOWN.network
    assert list(network.feature_ids[network.is_line]) == ["avenue", "lane"]
    for method in ("closest", "window", "hmm"):
        matcher = MATCHERS[method]
        assert not matcher.match(fixations_at([(300, 950)]), TOWN, matcher.parameters()).matched.any()
    river = replace(layer_of("water", {"river": LineString([(0, 0), (9, 9)])}), followed=True)
    both = build_network([river, layer_of("roads", {"ford": LineString([(9, 9), (20, 9)])})])
    assert both.is_line.all() and len(np.unique(both.nodes)) == 4


def test_a_glance_away_goes_to_a_place_and_never_to_a_road():
    rows = places_at(TOWN, np.array([(430, 350), (905, 800), (100, 800), (np.nan, 0)]))
    assert list(TOWN.network.feature_ids[rows[:2]]) == ["museum", "cafe"]
    assert list(rows[2:]) == [-1, -1]


@pytest.mark.parametrize(("visible", "expected"), [(True, "town"), (False, "road")])
def test_a_look_at_a_written_name_is_a_look_at_its_place(visible, expected):
    name = np.array(["Llanfairpwllgwyngyll Railway Station"], object)
    scene = scene_with(
        layer_of("roads", {"road": LineString([(0, 460), (1280, 460)])}),
        layer_of("places", {"town": Point(500, 500)}, names=name, visible=visible),
    )
    assert looked_at(scene, (610, 485)) == [expected]


def test_confidence_falls_with_a_worse_tracker_and_a_feature_is_not_its_own_runner_up():
    roads = {
        "A": [(0, 100), (500, 100), (999, 100)],
        "B": [(0, 150), (999, 150)],
        "C": [(500, 0), (500, 100)],
    }
    scene = scene_with(layer_of("roads", {name: LineString(line) for name, line in roads.items()}))
    good, poor = (
        match_nearest(
            fixations_at([(520, 112)]),
            scene,
            NearestParameters(),
            replace(Viewing.still(1), accuracy_deg=deg),
        )
        for deg in (0.3, 1.5)
    )
    assert good.confidence[0] > poor.confidence[0] + 0.1
    assert scene.network.feature_ids[good.segment[0]] == "A" != scene.network.feature_ids[good.runner_up[0]]
    assert good.runner_up[0] >= 0 and np.isnan(good.corrected_px).all()


def test_the_order_of_fixations_does_not_matter():
    xy_px = np.random.default_rng(0).uniform(0, 1000, (30, 2))
    assert looked_at(TOWN, *xy_px) == looked_at(TOWN, *xy_px[::-1])[::-1]


def test_broken_and_flat_outlines_across_the_edge_are_survived():
    bow = shapely.Polygon([(-100, 0), (300, 400), (300, 0), (-100, 400)])
    flat = shapely.Polygon([(-50, 900), (50, 900), (20, 900)])
    scene = scene_with(layer_of("buildings", {"bow": bow, "flat": flat}))
    assert looked_at(scene, (250, 200), (20, 200), (20, 900))[:2] == ["bow", "bow"]


@settings(max_examples=15)
@given(seed=st.integers(0, 2**32))
def test_blur_equals_a_sum_over_a_fine_grid(seed):
    rng = np.random.default_rng(seed)
    line = LineString(rng.uniform(-3, 3, (4, 2)))
    area = shapely.MultiPolygon([box(-2, -3, 2, 1) - box(-1, -1, 0, 0), box(2.5, 0, 30, 30).reverse()])
    centre, sigma = rng.integers(-3, 3, 2) * rng.choice([1, 0.77]), rng.uniform(0.5, 2)
    points = rng.uniform(-2, 2, (2, 2))

    def density(xy):
        return np.exp(-((xy - centre) ** 2).sum(axis=-1) / (2 * sigma**2)) / (2 * np.pi * sigma**2)

    grid = np.mgrid[-4:12:0.1, -4:12:0.1].reshape(2, -1).T + 0.05
    along = shapely.get_coordinates(line.interpolate(np.arange(0.0005, 1, 0.001), normalized=True))
    expected = [
        density(grid[shapely.contains_xy(area, *grid.T)]).sum() / 100,
        density(along).mean() * line.length,
        density(points).sum(),
    ]
    outlines = Outlines.of(np.array([area, line, shapely.MultiPoint(points)], object))
    np.testing.assert_allclose(
        outlines.under(np.arange(3), centre, np.array([sigma]))[:, 0], expected, atol=2e-3
    )


@pytest.fixture(scope="module")
def free_viewing():
    rng = np.random.default_rng(5)
    cells = [(x, y) for x in range(0, 1280, 160) for y in range(0, 1024, 128)]
    streets = [LineString([(x, y), end]) for x, y in cells for end in ((x + 160, y), (x, y + 128))]
    houses = [box(x + 12, y + 12, x + rng.uniform(50, 148), y + rng.uniform(50, 116)) for x, y in cells[:48]]
    sights = shapely.points(rng.uniform(0, 1000, (40, 2)))
    kinds = {"water": [box(980, 100, 1270, 900)], "buildings": houses, "roads": streets, "places": sights}
    return FreeViewing(
        scene_with(
            *(
                layer_of(style, {str(n): shape for n, shape in enumerate(shapes)}, visible=False)
                for style, shapes in kinds.items()
            )
        )
    )


@pytest.mark.parametrize("draw", DRAWS[:3])
def test_no_worse_than_the_geometrically_nearest_and_honest_about_it(free_viewing, draw):
    geometric, right, confidence = free_viewing.score(np.random.default_rng(1), draw, 0.3, trials=8)
    assert right.mean() >= geometric.mean()
    assert np.nanmean(confidence) == pytest.approx(right.mean(), abs=0.08)
