import json
from dataclasses import replace

import fiona
import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely
from shapely.geometry import shape

import gazeway
from gazeway.core.errors import GazewayError
from gazeway.core.navigation import PanZoom
from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.exports.gis import fixation_points, write_layers
from gazeway.sessions.writing.writer import start_session
from tests.support.catalog_sessions import browsing_session
from tests.support.sessions import (
    build_session,
    gaze_along_route,
    record_trial,
    tiny_header,
    tiny_map,
    tiny_stimuli,
)
from tests.support.validations import corrected_session, steady

ENDINGS = ".gpkg", ".geojson"
# The same numbers are a place in Finland and one in Argentina.
MAPS = {
    name: replace(tiny_map(name), crs_wkt=pyproj.CRS(crs).to_wkt())
    for name, crs in (("a", "EPSG:3067"), ("b", "EPSG:32720"))
}


def exported(session, what, ending):
    """Each feature's properties and its shape on its own map, with the file's system."""
    gazeway.export(gazeway.analyze(session), what, out := session.with_name(what + ending))
    with fiona.open(out) as layer:
        features = []
        for each in layer:
            to_map = pyproj.Transformer.from_crs(layer.crs.to_wkt(), each.properties["crs"], always_xy=True)
            on_map = shapely.transform(shape(each.geometry), to_map.transform, interleaved=False)
            features.append((dict(each.properties), on_map))
        return features, layer.crs.to_epsg()


@pytest.fixture(scope="module")
def two_maps(tmp_path_factory):
    header = tiny_header(trials=2)
    trials = tuple(
        replace(trial, stimulus=name) for trial, name in zip(header.plan.trials, MAPS, strict=True)
    )
    header = replace(header, plan=replace(header.plan, trials=trials))
    stimuli = tiny_stimuli(MAPS["a"]) | tiny_stimuli(MAPS["b"])
    writer = start_session(tmp_path_factory.mktemp("maps"), header, stimuli, separate_process=False)
    for index in range(2):
        record_trial(writer, index, 10.0 * index, gaze_along_route())
    return writer.finish()


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(("what", "count"), [("fixations", 16), ("matches", 16), ("scan_paths", 2)])
def test_gaze_lies_beside_the_source_road_on_maps_in_different_systems(two_maps, ending, what, count):
    features, epsg = exported(two_maps, what, ending)
    roads = [MAPS[values["stimulus"]].layers[0].geometries[0] for values, _ in features]
    assert [values["crs"] for values, _ in features[:: count // 2]] == ["EPSG:3067", "EPSG:32720"]
    assert (len(features), epsg) == (count, 4326)
    np.testing.assert_allclose(shapely.distance([each for _, each in features], roads), 5, atol=0.001)


@pytest.mark.parametrize("ending", ENDINGS)
def test_features_have_their_source_shapes_and_results(two_maps, ending):
    features, _ = exported(two_maps, "features", ending)
    assert len(features) == 6
    for values, on_map in features:
        layer = MAPS[values["stimulus"]].layers[0]
        assert on_map.equals_exact(layer.geometries[list(layer.ids).index(values["feature_id"])], 0.001)
        seen = values["feature_id"] == "north"
        assert (values["fixations"], values["first_look_ms"]) == ((8, 302) if seen else (0, None))


@pytest.mark.parametrize(("ending", "epsg"), [(".gpkg", 3067), (".geojson", 4326)])
def test_a_corner_of_a_wide_screen_is_that_corner_of_the_map(tmp_path, ending, epsg):
    wide = Screen(1800, 900, 500, 250)
    session = build_session(tmp_path, [steady((1750, 20))], screen=wide)
    ((_, point),), found = exported(session, "fixations", ending)
    assert found == epsg
    assert point.distance(shapely.Point(385_000 + 1750, 6_672_900 - 20)) < 0.001


def test_each_fixation_goes_through_its_own_view(tmp_path):
    still = tiny_map()
    xmin, ymin, xmax, ymax = still.view.bounds_map
    moving = replace(still, pan_zoom=PanZoom((xmin - 900, ymin - 900, xmax + 900, ymax + 900), 0.5, 4))
    closer = View.centred((385_900, ymax - 700), 0.5, still.view.viewport_px)
    writer = start_session(tmp_path, tiny_header(), tiny_stimuli(moving), separate_process=False)
    xy_px = np.concatenate([steady((200, 300)), steady((np.nan, np.nan)), steady((640, 512))])
    record_trial(writer, 0, 0.0, xy_px, views=[(0, still.view), (1.5, closer)])
    features, _ = exported(writer.finish(), "fixations", ".gpkg")
    assert [point.coords[0] for _, point in features] == [(385_200, ymax - 300), (385_900, ymax - 700)]


def test_a_correction_reaches_layers_and_tables(tmp_path):
    session = corrected_session(tmp_path)
    ((values, point),), _ = exported(session, "fixations", ".gpkg")
    assert (values["y_px"], point.y) == pytest.approx((300, 6_673_024 - 300), abs=0.01)
    gazeway.export(gazeway.analyze(session), "samples", tmp_path / "samples.parquet")
    np.testing.assert_allclose(pd.read_parquet(tmp_path / "samples.parquet").query("trial == 1")["y_px"], 300)


def test_text_is_kept_and_gaze_beside_the_earth_has_no_place(tmp_path):
    name = 'Töölö "x"\n\u2028</a>'
    rows = pd.DataFrame({"feature_name": name, "x_map": [0, 9e7], "y_map": 0.0, "crs": "ESRI:54009"})
    write_layers({"fixations": fixation_points(rows)}, tmp_path / "out.geojson")
    first, second = json.loads((tmp_path / "out.geojson").read_bytes())["features"]
    assert (first["properties"]["feature_name"], first["geometry"]["coordinates"]) == (name, [0, 0])
    assert second["geometry"] is None


@pytest.mark.parametrize(
    ("crs", "given", "expected"),
    [
        (
            "EPSG:3832",
            "LINESTRING (179 -17, -178 -17)",
            "MULTILINESTRING ((179 -17, 180 -17), (-180 -17, -178 -17))",
        ),
        (
            "EPSG:3832",
            "POLYGON ((179 0, -179 0, -179 1, 179 1, 179 0))",
            "MULTIPOLYGON(((179 0, 180 0, 180 1, 179 1, 179 0)), ((-180 0, -179 0, -179 1, -180 1, -180 0)))",
        ),
        ("EPSG:3857", "LINESTRING (175 0, -175 0)", "LINESTRING (175 0, -175 0)"),
        ("EPSG:3031", "POLYGON ((0 -80, 120 -80, -120 -80, 0 -80))", None),
    ],
)
def test_geojson_is_cut_where_a_shape_crosses_180_degrees_on_its_map(tmp_path, crs, given, expected):
    to_map = pyproj.Transformer.from_crs("EPSG:4326", crs, always_xy=True).transform
    on_map = shapely.transform(shapely.from_wkt(given), to_map, interleaved=False)
    write_layers({"features": pd.DataFrame({"crs": [crs], "geometry": [on_map]})}, tmp_path / "out.geojson")
    (feature,) = json.loads((tmp_path / "out.geojson").read_bytes())["features"]
    found, right = shape(feature["geometry"]), shapely.from_wkt(expected or given)
    assert shapely.hausdorff_distance(found, right, 0.1) < 1e-6 and found.area == pytest.approx(right.area)


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("what", ["fixations", "scan_paths"])
def test_a_map_with_no_fixation_gives_an_empty_layer(tmp_path, what, ending):
    assert exported(build_session(tmp_path, [steady((np.nan, np.nan))]), what, ending)[0] == []


def test_a_session_with_no_map_says_so(tmp_path):
    with pytest.raises(GazewayError, match="no trial with a map"):
        exported(browsing_session(tmp_path, 1, durations_s=(1, 1, 1), trials=1), "fixations", ".gpkg")
