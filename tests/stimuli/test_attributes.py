import zipfile

import numpy as np
import pytest
from shapely import LineString

from gazeway.core.errors import GazewayError
from gazeway.stimuli import attributes
from gazeway.stimuli.vectors import crop_layer, read_layers
from tests.support.studies import corner, write_layer

LINES = [LineString([corner(0, row), corner(1, row)]) for row in range(3)]
FIELDS = {
    "id": ["a", "b", "c"],
    "name": ["A", "B", "C"],
    "income": [1200.5, None, 3e4],
    "lanes": [1, 2, 3],
    "postcode": ["01067", "8001", None],
    "empty": ["", None, None],
}


def attributes_of(path, **options):
    (layer,), _ = read_layers(path, **options)
    return {
        name: [None if value != value else value for value in values.tolist()]
        for name, values in layer.attributes.items()
    }


@pytest.mark.parametrize("ending", ["gpkg", "shp", "geojson", "gml"])
def test_numbers_stay_numbers_and_text_stays_text(tmp_path, ending):
    assert (
        attributes_of(write_layer(tmp_path / f"a.{ending}", LINES, **FIELDS)).items()
        >= {
            "income": [1200.5, None, 3e4],
            "lanes": [1, 2, 3],
            "postcode": ["01067", "8001", ""],
        }.items()
    )


def test_ids_names_prose_and_empty_columns_are_no_attributes(tmp_path):
    more = {"story": ["x" * 501, "", ""], "code": [2**53 + 1, 1, 2], "district": ["1", "2", "3"]}
    found = attributes_of(write_layer(tmp_path / "a.gpkg", LINES, **FIELDS, **more))
    assert list(found) == ["income", "lanes", "postcode", "code", "district"]
    assert (found["code"], found["district"]) == ([str(2**53 + 1), "1", "2"], ["1", "2", "3"])


def test_attributes_stay_with_their_features(tmp_path):
    path = write_layer(tmp_path / "a.gpkg", [None, *LINES[1:]], **FIELDS)
    (layer,), _ = read_layers(path)
    assert crop_layer(layer, LINES[2].buffer(1).bounds).attributes["lanes"].tolist() == [3]


def test_past_the_limit_the_fullest_are_kept_and_any_can_be_chosen(tmp_path, monkeypatch):
    monkeypatch.setattr(attributes, "MAX_ATTRIBUTES", 1)
    path = write_layer(tmp_path / "a.gpkg", LINES, **FIELDS)
    assert list(attributes_of(path)) == ["lanes"]
    assert list(attributes_of(path, attributes=("INCOME",))) == ["income"]
    assert attributes_of(path, attributes=()) == {}
    with pytest.raises(GazewayError, match=r'no field "incme". Did you mean "income"'):
        read_layers(path, attributes=("incme",))


def test_openstreetmaps_common_tags_are_attributes_and_rare_ones_on_request(tmp_path):
    ways = []
    for number in range(100):
        tags = {"highway": "residential", "name:fr": "Rue", "source": "survey"}
        tags |= {"lanes": "2", "surface": "&quot;sett&quot;, old"} if number < 2 else {}
        tags |= {"toll": "yes", "barrier": "kerb"} if number == 99 else {}
        tagged = "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
        ways.append(f'<way id="{number + 1}"><nd ref="1"/><nd ref="2"/>{tagged}</way>')
    nodes = '<node id="1" lat="47" lon="8"/><node id="2" lat="47" lon="8.1"/>'
    (path := tmp_path / "a.osm").write_text(f'<osm version="0.6">{nodes}{"".join(ways)}</osm>')
    assert {name: values[1:3] for name, values in attributes_of(path).items()} == {
        "class": ["residential"] * 2,
        "highway": ["residential"] * 2,
        "lanes": [2, None],
        "surface": ['"sett", old', ""],
    }
    asked = attributes_of(path, attributes=("toll", "barrier"))
    assert {name: values[-1] for name, values in asked.items()} == {"toll": "yes", "barrier": "kerb"}


@pytest.mark.parametrize("zipped", [False, True])
def test_a_placemarks_extended_data_are_attributes(tmp_path, zipped):
    def placemark(lon, data):
        point = f"<Point><coordinates> {lon},47.1,0</coordinates></Point>"
        return f"<Placemark><name>Café</name><ExtendedData>{data}</ExtendedData>{point}</Placemark>"

    text = (
        '<kml xmlns="http://www.opengis.net/kml/2.2"><Document>'
        + placemark(8.1, '<Data name="seats"><value>12</value></Data><Data name="id"><value>7</value></Data>')
        + placemark(8.2, "")
        + placemark(8.3, '<SchemaData><SimpleData name="seats">40</SimpleData></SchemaData>')
        + "</Document></kml>"
    )
    (path := tmp_path / "a.kml").write_text(text, encoding="utf-8")
    if zipped:
        with zipfile.ZipFile(path := tmp_path / "a.kmz", "w") as archive:
            archive.writestr("doc.kml", text)
    assert attributes_of(path) == {"seats": [12, None, 40], "id": [7, None, None]}


def test_a_real_extract_keeps_a_few_telling_tags(reference_data):
    (roads,), _ = read_layers(reference_data / "maps/as-found/zurich_test3.osm", layer="roads")
    assert {"highway", "surface", "maxspeed"} <= roads.attributes.keys()
    assert len(roads.attributes) < 60

    assert np.array_equal(roads.attributes["highway"], roads.classes)
