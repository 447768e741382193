import numpy as np
import pytest
import rasterio
import shapely
from pyproj import CRS, Geod, Transformer
from shapely import LineString

from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.experiment.loading import load_experiment, prepare_stimuli
from gazeway.stimuli.network import build_network
from tests.support.studies import corner, write_experiment, write_grid, write_layer

GRID = 'layers = "grid.gpkg"\n'
LOW = "bounds = [499950, 5199910, 500300, 5200190]\n"
NEAR = "bounds = [499950, 5199950, 500250, 5200190]\n"


def build(folder, keys, screen=None):
    experiment = load_experiment(write_experiment(folder, f"[maps.town]\n{keys}"))
    return prepare_stimuli(experiment, screen or Screen())["town"]


def lon_lat(stimulus, xy_px):
    transformer = Transformer.from_crs(stimulus.crs_wkt, "EPSG:4326", always_xy=True)
    return transformer.transform(*stimulus.view.map_from_screen(xy_px).T)


@pytest.mark.parametrize(
    ("crs", "lon", "lat"),
    [
        ("EPSG:4326", 24.94, 60.17),
        ("EPSG:4326", -71.3, -29.95),
        ("EPSG:3857", 24.94, 60.17),
        ("EPSG:2263", -73.98, 40.75),  # feet
        ("EPSG:3035", 10.0, 52.0),  # north before east
        ("EPSG:2053", 29.0, -26.0),  # counts westward and southward
    ],
)
def test_the_scale_is_true_and_north_is_up_in_any_crs(tmp_path, crs, lon, lat):
    to_crs = Transformer.from_crs("EPSG:4326", crs, always_xy=True).transform
    write_layer(tmp_path / "a.gpkg", [LineString([to_crs(lon, lat), to_crs(lon + 0.01, lat)])], crs=crs)
    screen = Screen(1920, 1080, 480, 270)
    stimulus = build(tmp_path, f'layers = "a.gpkg"\ncenter = {list(to_crs(lon, lat))}\nscale = 25000', screen)
    assert CRS(stimulus.crs_wkt).is_projected
    start_px = stimulus.view.screen_from_map(stimulus.layers[0].geometries[0].coords[0])
    assert start_px == pytest.approx((960, 540), abs=0.01)
    # 400 px are 100 mm of this screen.
    for to_px, azimuth in (((1360, 540), 90), ((960, 140), 0)):
        heading, _, length_m = Geod(ellps="WGS84").inv(lon, lat, *lon_lat(stimulus, to_px))
        assert (heading, length_m) == (pytest.approx(azimuth, abs=3), pytest.approx(2500, rel=0.003))


def test_coordinates_in_degrees_on_a_projected_map(tmp_path):
    keys = 'crs = "EPSG:4326"\nbounds = [8.999, 46.953, 9.006, 46.956]\n'
    stimulus = build(tmp_path, GRID + keys + "route = { waypoints = [[9, 46.95353], [9, 46.95533]] }")
    assert lon_lat(stimulus, (640, 512)) == pytest.approx((9.0025, 46.9545), abs=1e-5)
    assert stimulus.route.lines[0].hausdorff_distance(LineString([corner(0, 0), corner(0, 1)])) < 1


def test_a_stimulus_keeps_only_what_touches_its_view(tmp_path):
    assert sorted(build(tmp_path, GRID + NEAR).layers[0].ids) == ["h0-0", "h1-0", "v0-0", "v1-0"]


def test_the_default_view_leaves_out_strays(tmp_path):
    town = [LineString([corner(n % 10, n // 10), corner(n % 10 + 1, n // 10)]) for n in range(100)]
    write_layer(tmp_path / "a.gpkg", [*town, LineString([corner(500, 0), corner(501, 0)])])
    stimulus = build(tmp_path, 'layers = "a.gpkg"')
    assert len(stimulus.layers[0]) == 100
    assert shapely.box(*stimulus.view.bounds_map).contains(shapely.multilinestrings(town))
    assert stimulus.view.bounds_map[2] - stimulus.view.bounds_map[0] < 2500


def test_a_route_in_the_maps_own_file_is_no_road(tmp_path):
    way = [corner(0, 0), corner(1, 0), corner(1, 1)]
    write_layer(write_grid(tmp_path), [LineString(way[:2]), LineString(way[:0:-1])], layer="way")
    write_layer(tmp_path / "grid.gpkg", [LineString(way[:2])], layer="twin")
    route = 'route = { path = "grid.gpkg", layer = "way", also_right_layer = "twin", reverse = true }'
    stimulus = build(tmp_path, GRID + route)
    assert [layer.name for layer in stimulus.layers] == ["roads"]
    assert list(stimulus.route.lines) == [LineString(way[::-1])]
    assert list(stimulus.route.also_right) == [LineString(way[:2])]
    with pytest.raises(GazewayError, match="Name the route's"):
        build(tmp_path, GRID + 'route = "grid.gpkg"')


@pytest.mark.parametrize(
    ("own", "more", "matched"),
    [("", "", False), (", matched = true", "", True), ("", 'raster = "a.tif"', True)],
)
def test_a_hidden_layer_is_matched_only_under_a_raster_or_on_request(tmp_path, own, more, matched):
    write_layer(tmp_path / "places.gpkg", [shapely.Point(corner(1, 1))], name=["Mill"])
    place = {"crs": "EPSG:32632", "transform": rasterio.Affine(900, 0, 500_000, 0, -900, 5_200_700)}
    rasterio.open(tmp_path / "a.tif", "w", width=1, height=1, count=1, dtype="uint8", **place).close()
    layers = f'layers = ["grid.gpkg", {{ path = "places.gpkg", visible = false{own} }}]\n'
    assert ("Mill" in build_network(build(tmp_path, layers + more).layers).names) == matched


def test_a_route_over_hidden_roads_asks_for_them_to_be_matched(tmp_path):
    keys = 'route = { features = ["h0-0"] }\nlayers = [{ path = "grid.gpkg", visible = false'
    with pytest.raises(GazewayError, match=r"hidden and no raster shows it.*matched = true"):
        build(tmp_path, keys + " }]")
    assert build(tmp_path, keys + ", matched = true }]").layers[0].followed


def test_a_layer_keeps_the_attributes_asked_for(tmp_path):
    (roads,) = build(tmp_path, GRID + NEAR).layers
    assert list(roads.attributes["highway"]) == list(roads.classes)
    assert not build(tmp_path, 'layers = [{ path = "grid.gpkg", attributes = [] }]').layers[0].attributes


def test_a_clipped_route_ends_at_the_screens_edge(tmp_path):
    stimulus = build(tmp_path, GRID + NEAR + 'route = { features = ["h0-0", "h1-0"], clip = true }')
    assert stimulus.route.lines[0].coords[-1] == pytest.approx((500250, 5200000), abs=0.01)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            NEAR + 'route = { features = ["h3-3"] }',
            'line 4, map "town", route: The route is outside the view',
        ),
        (NEAR + 'route = { features = ["h0-0", "h1-0"] }', "runs off the screen"),
        *(
            (
                f"{view}route = {{ waypoints = [[500000, 5200000], [500200, 5200215]] }}",
                "waypoint 2: .* this point is outside",
            )
            for view in (LOW, LOW + f"pan_zoom = {{ {LOW.strip()} }}\n")
        ),
        ("bounds = [8.9, 46.9, 9.1, 47]", r"bounds: None of .* lie in \[500000, 5200000, 500800, 5200600\]"),
        ('crs = "EPSG:4326"\ncenter = [46.95, 9]\nscale = 5000', "longitude before latitude"),
        ('crs = "EPSG:4326"\ncenter = [500000, 5200000]\nscale = 5000', "no place on the map"),
        ("route = { waypoints = [[500000, 5200000], [5200000, 500000]] }", "waypoint 2: This is far from"),
        ('crs = "EPSG:0"', "crs: .* not a known coordinate system"),
        ('raster = "far.tif"', "raster: The raster covers .* and misses the layers"),
        ('raster = "a.tif"\nroute = "b.gpx"', r"raster: There is no file .*\n.*route: There is no file"),
    ],
)
def test_mistakes_in_a_map(tmp_path, keys, message):
    shape = {"width": 1, "height": 1, "count": 1, "dtype": "uint8"}
    place = {"crs": "EPSG:2056", "transform": rasterio.Affine(9, 0, 2_600_000, 0, -9, 1_200_000)}
    rasterio.open(tmp_path / "far.tif", "w", **shape, **place).close()
    with pytest.raises(GazewayError, match=message):
        build(tmp_path, GRID + keys)


# A town centre or a landmark; for the KML and the GPX, a point from the file's own text.
@pytest.mark.parametrize(
    ("file", "lon", "lat"),
    [
        ("networks/bayreuth.gpkg", 11.56, 50.02),
        ("networks/bern.gpkg", 7.447, 46.948),
        ("networks/heidelberg.gpkg", 8.71, 49.41),
        ("networks/helsinki.gpkg", 24.941, 60.171),
        ("networks/lausanne.gpkg", 6.633, 46.52),
        ("networks/liechtenstein.gpkg", 9.521, 47.141),
        ("networks/liege.gpkg", 5.573, 50.645),
        ("networks/monaco.gpkg", 7.428, 43.739),
        ("networks/waedenswil.gpkg", 8.672, 47.229),
        ("as-found/bern_relations.geojson", 7.447, 46.948),
        ("as-found/bern_ways.geojson", 7.447, 46.948),
        ("as-found/print.kml", 8.6497, 46.8335),
        ("as-found/shp_geodanet_feet/streets.shp", -111.831, 33.415),
        ("as-found/shp_latin1/TN.CommonTransportElements.TransportLink.shp", 12.68, 53.43),
        ("as-found/shp_luneray_blank_field/roads.shp", 0.914, 49.828),
        ("as-found/shp_rouen_polylinez/roads.shp", 1.095, 49.44),
        ("as-found/soho/Soho_Network.shp", -0.1366, 51.5133),
        ("as-found/vaduz.pbf", 9.5244, 47.1395),
        ("as-found/zurich_test3.osm", 8.5441, 47.3701),
        ("as-found/external-gpx-file-multi-segment.gpx", 7.6758, 46.7285),
    ],
)
def test_real_maps_show_their_place(tmp_path, reference_data, file, lon, lat):
    stimulus = build(tmp_path, f"layers = '{reference_data / 'maps' / file}'")
    (west, east), (south, north) = lon_lat(stimulus, np.array([(0, 1024), (1280, 0)]))
    assert west < lon < east < west + 0.7
    assert south < lat < north


@pytest.mark.parametrize(
    ("roads", "raster", "lon", "lat", "light", "by_px"),
    [
        ("as-found/bern_ways.geojson", "rasters/bern_25k_paletted.tif", 7.447, 46.948, 245, 4),
        ("networks/lausanne.gpkg", "rasters/lausanne_25k.png", 6.633, 46.52, 245, 4),
        # These streets were traced from an old map, a few metres off. A missed datum shift would be 120 m.
        ("as-found/soho/Soho_Network.shp", "as-found/soho/osmgrey.tif", -0.1366, 51.5133, 222, 10),
    ],
)
def test_real_rasters_line_up_with_their_roads(
    tmp_path, reference_data, roads, raster, lon, lat, light, by_px
):
    """More of the roads lies on light pixels than after a shift in any direction."""
    maps = reference_data / "maps"
    keys = f"layers = '{maps / roads}'\nraster = '{maps / raster}'\n"
    stimulus = build(tmp_path, keys + f'crs = "EPSG:4326"\ncenter = [{lon}, {lat}]\nscale = 6000')
    lines = shapely.segmentize(stimulus.layers[-1].geometries, 5)
    height, width, _ = stimulus.raster.rgba.shape
    xmin, _, _, ymax = stimulus.raster.bounds_map
    xy = stimulus.view.screen_from_map(shapely.get_coordinates(lines)) - stimulus.view.screen_from_map(
        (xmin, ymax)
    )
    x, y = xy[((xy > 10) & (xy < (width - 10, height - 10))).all(axis=1)].astype(int).T
    shifts = [(dx, dy) for dx in (-by_px, 0, by_px) for dy in (-by_px, 0, by_px)]
    is_light = stimulus.raster.rgba[..., :3].min(axis=2) > light
    assert max(shifts, key=lambda by: is_light[y + by[1], x + by[0]].mean()) == (0, 0)


@pytest.mark.parametrize(
    ("raster", "lon", "lat", "scale"),
    [("aalborg_map.mbtiles", 9.9133, 57.0533, 500), ("pk100_BE_2056.tif", 7.04, 46.975, 2000)],
)
def test_real_rasters_show_their_place(tmp_path, reference_data, raster, lon, lat, scale):
    write_layer(tmp_path / "a.gpkg", [LineString([(lon, lat), (lon + 1e-4, lat)])], crs="EPSG:4326")
    keys = f"layers = 'a.gpkg'\nraster = '{reference_data / 'maps' / 'as-found' / raster}'\nscale = {scale}"
    assert (build(tmp_path, keys).raster.rgba[..., 3] == 255).mean() > 0.95
