import json
import locale
import zipfile

import fiona
import numpy as np
import pytest
import shapely
from pyproj import CRS
from shapely import LineString, Point, box

from gazeway.core.errors import GazewayError
from gazeway.stimuli import sources
from gazeway.stimuli.vectors import crop_layer, read_layers
from tests.support.studies import corner, write_grid, write_layer

LINES = [LineString([corner(0, 0), corner(1, 0)]), LineString([corner(1, 0), corner(1, 1)])]


def only_layer(path, **options):
    (layer,), _ = read_layers(path, **options)
    return layer


def write_osm(path, *, benches=0):
    corners = [(47.0, 8.0), (47.0, 8.001), (47.001, 8.001)]
    nodes = [f'<node id="{n}" lat="{lat}" lon="{lon}"/>' for n, (lat, lon) in enumerate(corners, 1)]
    nodes += [f'<node id="{9 + n}" lat="47" lon="8"><tag k="a" v="b"/></node>' for n in range(benches)]
    line, ring = '<nd ref="1"/><nd ref="2"/>', '<nd ref="1"/><nd ref="2"/><nd ref="3"/><nd ref="1"/>'
    ways = [
        (line, {"highway": "primary", "name": "Hauptstraße"}),
        (line, {"highway": "proposed"}),
        (line, {"waterway": "river"}),
        (line, {"railway": "rail"}),
        (line, {"barrier": "fence"}),
        (ring, {"building": "yes"}),
        (ring, {"natural": "water"}),
        (ring, {"landuse": "forest"}),
    ]
    for number, (refs, tags) in enumerate(ways, 101):
        tagged = "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
        nodes.append(f'<way id="{number}">{refs}{tagged}</way>')
    path.write_text(f'<?xml version="1.0"?><osm version="0.6">{"".join(nodes)}</osm>', encoding="utf-8")
    return path


def test_fields_are_guessed_in_any_letter_case(tmp_path):
    fields = {"OSM_ID": [7.0, 8.0], "NAME": ["Rue É", None], "KATEG": ["primary", "service"]}
    layer = only_layer(write_layer(tmp_path / "a.gpkg", LINES, **fields))
    assert (layer.style, layer.credit) == ("roads", "© OpenStreetMap contributors")
    assert [*layer.ids, *layer.names, *layer.classes] == ["7", "8", "Rue É", "", "primary", "service"]


def test_an_id_that_is_zero_throughout_gives_way_to_the_feature_number(tmp_path):
    assert list(only_layer(write_layer(tmp_path / "a.shp", LINES, Id=[0, 0])).ids) == ["0", "1"]


@pytest.mark.parametrize("field", ["name", "highway", "BEZEICHN"])
def test_a_guessed_id_never_merges_different_features(tmp_path, field):
    lines = [LineString([corner(0, row), corner(1, row)]) for row in range(6)]
    path = write_layer(tmp_path / "a.shp", lines, Id=[1, 1, 1, 2, 3, 3], **{field: list("ABACDD")})
    assert list(only_layer(path).ids) == ["1#1", "1#2", "1#1", "2", "3", "3"]
    assert list(only_layer(path, id_field="Id").ids) == ["1", "1", "1", "2", "3", "3"]


def test_a_scripts_word_for_nothing_names_no_street(tmp_path):
    path = write_layer(tmp_path / "a.gpkg", [*LINES, Point(corner(0, 0))], name=["nan", "None", "None"])
    assert list(only_layer(path).names) == ["", "", "None"]


@pytest.mark.parametrize(
    ("values", "kept"),
    [
        ([{"lanes": 2}, "none", "süd"], ["", "none", "süd"]),
        ([[], "", "x"], ["", "", "x"]),
        ([50, "none", None], ["50", "none", ""]),
        ([True, "yes", "no"], ["true", "yes", "no"]),
        ([50, "30", 2.5], [50, 30, 2.5]),
        (["a", ["b"], "c"], ["a", "b", "c"]),
    ],
)
def test_a_geojson_field_may_mix_its_types(tmp_path, values, kept):
    point = Point(8, 47).__geo_interface__
    features = [
        {"type": "Feature", "id": 40 + row, "geometry": point, "properties": {'a "&" b': value, "name": "Öl"}}
        for row, value in enumerate(values)
    ]
    path = tmp_path / "it's a & b.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    layer = only_layer(path)
    assert (list(layer.ids), list(layer.names)) == (["40", "41", "42"], ["Öl"] * 3)
    assert list(layer.attributes['a "&" b']) == kept


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8", ["Via della Libertà", "ulica Żółkiewskiego"]),
        ("cp1250", ["ulica Żółkiewskiego", "aleja Świętokrzyska"]),
        ("cp1251", ["Тверская улица", "Невский проспект"]),
        ("cp1252", ["Mühlenstraße", "Rue de l'Église"]),
    ],
)
def test_a_shapefile_that_names_no_encoding_has_the_right_letters(tmp_path, encoding, names):
    schema = {"geometry": "LineString", "properties": {"name": "str"}}
    with fiona.open(tmp_path / "a.shp", "w", schema=schema, crs="EPSG:32632", encoding=encoding) as file:
        for line, name in zip(LINES, names, strict=True):
            file.write({"geometry": line.__geo_interface__, "properties": {"name": name}})
    (tmp_path / "a.cpg").unlink()
    assert list(only_layer(tmp_path / "a.shp").names) == names


def test_openstreetmap_names_do_not_depend_on_the_systems_code_page(tmp_path, monkeypatch):
    monkeypatch.setattr(locale, "getpreferredencoding", lambda *_: "cp1252")
    assert list(only_layer(write_osm(tmp_path / "a.osm"), layer="roads").names) == ["Hauptstraße"]


def test_names_in_a_real_pbf_do_not_depend_on_the_systems_code_page(reference_data, monkeypatch):
    monkeypatch.setattr(locale, "getpreferredencoding", lambda *_: "cp1252")
    assert "Städtle" in only_layer(reference_data / "maps/as-found/vaduz.pbf", layer="roads").names


def test_a_missing_id_cannot_be_taken_for_another(tmp_path):
    path = write_layer(tmp_path / "a.gpkg", LINES, code=["2", None])
    assert list(only_layer(path, id_field="CODE").ids) == ["2", "#2"]


def test_ids_that_gdal_takes_as_feature_numbers_are_still_a_field(tmp_path):
    features = [{"type": "Feature", "id": 42, "geometry": Point(8, 47).__geo_interface__, "properties": {}}]
    (path := tmp_path / "a.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": features})
    )
    assert list(only_layer(path, id_field="id").ids) == ["42"]


def test_osmnx_lists_give_their_first_value(tmp_path):
    fields = {"highway": ["['service', 'path']", "path"], "name": ["[\"L'Orée\", 'B']", "[closed]"]}
    layer = only_layer(write_layer(tmp_path / "a.gpkg", LINES, **fields))
    assert [*layer.classes, *layer.names] == ["service", "path", "L'Orée", "[closed]"]


def test_layers_get_styles_come_bottom_first_and_only_roads_are_followed(tmp_path):
    path = tmp_path / "a.gpkg"
    area = [box(*corner(0, 0), *corner(1, 1))]
    contents = {"sights": [Point(corner(0, 0))], "links": LINES, "Rivers": LINES, "gis_buildings_a": area}
    for name, geometries in (contents | {"nothing": []}).items():
        write_layer(path, geometries, layer=name)
    assert [(layer.style, layer.followed) for layer in read_layers(path)[0]] == [
        ("water", False),
        ("buildings", False),
        ("roads", True),
        ("places", False),
    ]
    assert only_layer(path, layer="rivers").followed


def test_bounds_keep_touching_features_whole_in_the_target_crs(tmp_path):
    # The grid's west edge is the central meridian of UTM zone 32, 9 degrees east.
    layer = crop_layer(
        only_layer(write_grid(tmp_path), target_crs="EPSG:4326"), (8.999, 46.954, 9.001, 46.955)
    )
    assert list(layer.ids) == ["v0-0"]
    assert shapely.get_coordinates(layer.geometries) == pytest.approx(
        np.array([(9, 46.95353), (9, 46.95533)]), abs=1e-5
    )


def test_features_without_geometry_are_left_out_and_heights_dropped(tmp_path):
    path = write_layer(tmp_path / "a.gpkg", [None, shapely.force_3d(LINES[0], 5)], id=["a", "b"])
    layer = only_layer(path)
    assert (list(layer.ids), list(layer.geometries)) == (["b"], [LINES[0]])


def test_zipped_shapefiles_in_a_folder_with_odd_names(tmp_path):
    write_layer(tmp_path / "roads.shp", LINES, id=["a", "b"])
    files = list(tmp_path.iterdir())
    with zipfile.ZipFile(path := tmp_path / "Zürich #1 (new)!.ZIP", "w") as archive:
        for file in files:
            archive.write(file, f"data/{file.name}")
            archive.writestr(f"__MACOSX/data/._{file.name}", "x")
    assert list(only_layer(path).ids) == ["a", "b"]


def test_an_openstreetmap_file_is_split_by_theme(tmp_path):
    layers, crs = read_layers(write_osm(tmp_path / "a & b.osm"))
    assert CRS(crs).is_geographic
    assert [(layer.name, layer.style, list(layer.ids), list(layer.classes)) for layer in layers] == [
        ("landuse", "landuse", ["108"], ["forest"]),
        ("water", "water", ["107", "103"], ["water", "river"]),
        ("buildings", "buildings", ["106"], ["yes"]),
        ("railways", "railways", ["104"], ["rail"]),
        ("roads", "roads", ["101"], ["primary"]),
    ]
    assert list(only_layer(tmp_path / "a & b.osm", layer="roads").names) == ["Hauptstraße"]


def test_the_roads_behind_many_points_are_not_lost(tmp_path):
    path = write_osm(tmp_path / "a.osm", benches=125_000)
    assert "101" in only_layer(path, layer="lines").ids


@pytest.mark.parametrize("name", ["a.shp", "a.gpkg", "a.geojson", "a.osm"])
def test_a_file_that_breaks_off_is_refused(tmp_path, name):
    path = write_osm(tmp_path / name) if name == "a.osm" else write_layer(tmp_path / name, LINES * 20)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(GazewayError, match="cannot be read as a vector map"):
        read_layers(path)


@pytest.mark.parametrize("name", ["a.shp", "a.gpkg", "a.geojson"])
def test_a_map_without_crs_is_refused_until_one_is_named(tmp_path, name):
    path = write_layer(tmp_path / name, LINES, crs=None)
    with pytest.raises(GazewayError, match=r"coordinate reference system.*crs = "):
        read_layers(path)
    assert CRS(read_layers(path, source_crs="EPSG:32632")[1]).to_epsg() == 32632


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layer": "raods"}, 'no layer "raods". Did you mean "roads"'),
        ({"layer": "bare"}, '"bare" of .* is empty'),
        ({"id_field": "nmae"}, 'no field "nmae". Did you mean "name"'),
        ({"target_crs": "Swiss"}, "not a known coordinate system"),
    ],
)
def test_mistakes_name_their_remedy(tmp_path, options, message):
    path = write_layer(write_grid(tmp_path), [], layer="bare")
    with pytest.raises(GazewayError, match=message):
        read_layers(path, **options)


@pytest.mark.parametrize("limit", ["MAX_FEATURES", "MAX_BYTES"])
def test_too_large_a_file_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(sources, limit, 10)
    with pytest.raises(GazewayError, match="Cut out the area"):
        read_layers(write_grid(tmp_path))
