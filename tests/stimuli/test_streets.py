from dataclasses import replace

import numpy as np
import pytest
import shapely
from pyproj import CRS

from gazeway.rendering.palette import STREET_MAP
from gazeway.stimuli.maps import Layer
from gazeway.stimuli.network import build_network
from gazeway.stimuli.streets import StreetParameters
from gazeway.stimuli.vectors import project_layer, read_layers


def layer_of(roads):
    """From {id: (name, class, points in metres)}."""
    names, classes, points = zip(*roads.values(), strict=True)
    lines = [each if isinstance(each, shapely.Geometry) else shapely.LineString(each) for each in points]
    return Layer(
        "roads", "roads", *(np.array(column, object) for column in (lines, list(roads), names, classes))
    )


def names_by_id(network):
    return {id: set(network.street_names[network.feature_ids == id]) for id in network.feature_ids}


def groups(roads):
    network = build_network([layer_of(roads)])
    return {frozenset(network.feature_ids[network.street == street]) for street in network.street}


TOWN = {
    "high": ("High Street", "secondary", [(0, 0), (100, 0), (200, 0), (400, 0)]),
    "mill": ("Mill Lane", "residential", [(200, 0), (200, 9), (200, 300)]),
    "sidewalk": ("", "footway", [(0, 9), (100, 9), (200, 9), (400, 9)]),
    "cycle track": ("", "cycleway", [(400, -12), (0, -14)]),
    "crossing": ("", "footway", [(100, 0), (100, 9)]),
    "mill's sidewalk": ("", "footway", [(206, 30), (206, 300)]),
    "park path": ("", "footway", [(100, 9), (100, 200)]),
    "far path": ("", "footway", [(0, -35), (400, -35)]),
    "named path": ("Lovers' Walk", "footway", [(192, 30), (192, 300)]),
    "motorway": ("", "motorway", [(215, 30), (215, 300)]),
}
TOWN_STREETS = {
    **{id: {"High Street"} for id in ("high", "sidewalk", "cycle track", "crossing")},
    **{id: {"Mill Lane"} for id in ("mill", "mill's sidewalk")},
    **{id: {""} for id in ("park path", "far path", "motorway")},
    "named path": {"Lovers' Walk"},
}


def test_side_lines_belong_to_the_street_that_they_run_beside():
    assert names_by_id(build_network([layer_of(TOWN)])) == TOWN_STREETS


def test_with_no_reach_a_street_is_the_lines_of_its_name():
    network = build_network([layer_of(TOWN)], streets=StreetParameters(beside_m=0))
    assert list(network.street_names) == list(network.names)


@pytest.mark.parametrize("code", ["EPSG:3857", "EPSG:4326", "+proj=utm +zone=35 +datum=WGS84 +units=ft"])
def test_the_reach_is_on_the_ground_in_any_units(code):
    town = layer_of(TOWN)
    in_helsinki = replace(
        town, geometries=shapely.transform(town.geometries, lambda xy: np.add(xy, (385e3, 6671e3)))
    )
    layer = project_layer(in_helsinki, CRS("EPSG:32635"), CRS(code))
    assert names_by_id(build_network([layer], CRS(code).to_wkt())) == TOWN_STREETS


@pytest.mark.parametrize("seed", range(5))
def test_neither_order_nor_direction_nor_bearing_changes_a_street(seed):
    random = np.random.default_rng(seed)
    angle = random.uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    roads = {
        str(id): (*TOWN[id][:2], (np.array(TOWN[id][2]) @ turn)[:: random.choice([1, -1])])
        for id in random.permutation(list(TOWN))
    }
    assert names_by_id(build_network([layer_of(roads)])) == TOWN_STREETS


def test_a_source_without_classes_gives_a_nameless_line_to_the_named_one_beside_it():
    roads = {"a": ("High Street", "", [(0, 0), (300, 0)]), "b": ("", "", [(0, 10), (300, 10)])}
    assert list(build_network([layer_of(roads)]).street_names) == ["High Street"] * 2


def test_nameless_carriageways_and_their_slip_lane_are_one_street():
    assert groups(
        {
            "east": ("", "motorway", [(0, 0), (500, 0)]),
            "further east": ("", "motorway", [(500, 0), (900, 0)]),
            "west": ("", "motorway", [(900, 15), (0, 15)]),
            "slip": ("", "motorway_link", [(500, 0), (560, -10), (700, -14)]),
            "across": ("", "motorway", [(300, -400), (300, 400)]),
        }
    ) == {frozenset({"east", "further east", "west", "slip"}), frozenset({"across"})}


def test_nameless_streets_side_by_side_and_the_arms_of_a_fork_stay_apart():
    roads = {
        "a": ("", "residential", [(0, 0), (300, 0)]),
        "b": ("", "residential", [(0, 10), (300, 10)]),
        "stem": ("", "tertiary", [(-300, 500), (0, 500)]),
        "on": ("", "tertiary", [(0, 500), (300, 500)]),
        "off": ("", "tertiary", [(0, 500), (40, 510)]),
        "away": ("", "tertiary", [(40, 510), (300, 700)]),
    }
    assert groups(roads) == set(map(frozenset, [["a"], ["b"], ["stem", "on"], ["off", "away"]]))


def test_a_square_belongs_to_the_street_of_its_name_and_a_lake_to_none():
    roads = layer_of(TOWN | {"square": ("High Street", "pedestrian", shapely.box(0, 50, 40, 90))})
    water = replace(
        layer_of({"lake": ("Mill Lane", "", shapely.box(0, 500, 9, 509))}), name="w", style="water"
    )
    network = build_network([water, roads])
    street = dict(zip(network.feature_ids, network.street, strict=True))
    assert street["square"] == street["high"]
    assert list(network.street).count(street["lake"]) == 1
    assert names_by_id(network)["lake"] == {""}
    assert len(build_network([]).street_names) == 0


def test_a_segment_is_as_bold_as_the_painter_draws_it():
    town = layer_of(TOWN)
    network = build_network([town])
    symbols = STREET_MAP.roads
    assert list(network.width_px) == [symbols.get(name, symbols[""]).width_px for name in network.classes]
    assert list(town.ids[network.feature_rows]) == list(network.feature_ids)
    assert set(build_network([replace(town, width_px=3.0)]).width_px) == {3.0}


def test_the_sidewalks_of_a_real_street_are_given_to_it(reference_data):
    layers, wkt = read_layers(reference_data / "maps/networks/helsinki.gpkg", layer="roads")
    network = build_network(layers, wkt)
    street = shapely.union_all(network.segments[network.names == "Pohjoisesplanadi"])
    length_m = shapely.length(network.segments)
    footways = (network.classes == "footway") & (network.names == "")
    along = footways & (length_m > 30) & shapely.covers(street.buffer(15), network.segments)
    assert length_m[along].sum() > 500
    assert set(network.street_names[along]) == {"Pohjoisesplanadi"}
    far = shapely.distance(street, network.segments) > 40
    assert "Pohjoisesplanadi" not in network.street_names[far]
