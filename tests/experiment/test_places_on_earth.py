import numpy as np
import pytest
import rasterio
import shapely
from pyproj import CRS, Geod, Transformer

from gazeway.core.screen import Screen
from gazeway.experiment.loading import load_experiment, prepare_stimuli
from tests.support.studies import write_experiment, write_layer

PLACES = [(180, -16.8), (-179.995, 66), (179.999, 0), (0, 90), (0, -90), (130, -89.995), (180, 86), (0, 51.5)]


def build(folder, keys=""):
    experiment = load_experiment(write_experiment(folder, f'[maps.town]\nlayers = "town.gpkg"\n{keys}'))
    return prepare_stimuli(experiment, Screen())["town"]


def write_town(folder, lon, lat, crs="EPSG:4326"):
    """Ten streets of 2 km, in a square about the place."""
    to_crs = Transformer.from_crs(f"+proj=aeqd +lon_0={lon} +lat_0={lat} +datum=WGS84", crs, always_xy=True)
    steps = np.linspace(-1000, 1000, 5) + 7
    lines = [shapely.LineString([(x, y) for x in steps]) for y in steps]
    lines += [shapely.LineString([(x, y) for y in steps]) for x in steps]
    write_layer(folder / "town.gpkg", shapely.transform(lines, to_crs.transform, interleaved=False), crs=crs)


def streets_px(stimulus):
    return shapely.transform(stimulus.layers[0].geometries, stimulus.view.screen_from_map)


@pytest.mark.parametrize(
    ("lon", "lat", "crs"),
    [*((*place, "EPSG:4326") for place in PLACES), (180, -16.8, "EPSG:3857"), (180, 52, "EPSG:8857")],
)
def test_a_town_anywhere_fills_the_screen_in_its_true_shape(tmp_path, lon, lat, crs):
    write_town(tmp_path, lon, lat, crs)
    lengths_px = shapely.length(streets_px(build(tmp_path)))
    assert len(lengths_px) == 10
    assert 650 < lengths_px.min() < lengths_px.max() < min(1.01 * lengths_px.min(), 1024)


@pytest.mark.parametrize(("lon", "lat"), PLACES)
def test_a_scale_is_true_anywhere(tmp_path, lon, lat):
    write_town(tmp_path, lon, lat)
    stimulus = build(tmp_path, f"center = [{lon}, {lat}]\nscale = 20000")
    assert shapely.length(streets_px(stimulus)) * Screen().mm_per_px == pytest.approx([100] * 10, rel=0.003)


@pytest.mark.parametrize(("lon", "lat", "crs"), [(180, -16.8, "EPSG:3460"), (0, -90, "EPSG:3031")])
def test_a_grid_made_for_the_place_is_kept(tmp_path, lon, lat, crs):
    write_town(tmp_path, lon, lat, crs)
    assert CRS(build(tmp_path).crs_wkt) == CRS(crs)


def test_bounds_and_a_route_cross_the_180th_meridian(tmp_path):
    write_town(tmp_path, 180, -16.8)
    keys = "bounds = [179.98, -16.82, 180.02, -16.78]\n"
    stimulus = build(tmp_path, keys + "route = { waypoints = [[179.993, -16.8], [-179.993, -16.8]] }")
    assert np.ptp(stimulus.view.bounds_map[1::2]) == pytest.approx(4430, rel=0.03)
    across_m = Geod(ellps="WGS84").inv(179.993, -16.8, -179.993, -16.8)[2]
    assert stimulus.route.lines[0].length == pytest.approx(across_m, rel=0.01)


@pytest.mark.parametrize("west", [179.9, -180.1])
def test_a_raster_shows_on_both_sides_of_the_180th_meridian(tmp_path, west):
    write_town(tmp_path, 180, -16.8)
    place = {"crs": "EPSG:4326", "transform": rasterio.Affine(0.001, 0, west, 0, -0.001, -16.7)}
    with rasterio.open(
        tmp_path / "a.tif", "w", width=200, height=200, count=1, dtype="uint8", **place
    ) as file:
        file.write(np.tile(np.repeat(np.uint8([50, 200]), 100), (200, 1)), 1)
    rgba = build(tmp_path, 'raster = "a.tif"').raster.rgba
    assert rgba.shape == (1024, 1280, 4) and (rgba[..., 3] == 255).all()
    assert list(rgba[512, [10, -10], 0]) == [50, 200]


@pytest.mark.parametrize(
    "lines",
    [
        [shapely.box(-180, -60, 180, 50)],
        [shapely.LineString([(-170, 10), (170, 10)])],
        [shapely.LineString([(lon, -50), (lon, 50)]) for lon in range(-150, 180, 30)],
    ],
)
def test_a_world_map_stays_one(tmp_path, lines):
    write_layer(tmp_path / "town.gpkg", lines, crs="EPSG:4326")
    assert CRS(build(tmp_path).crs_wkt).to_epsg() == 8857
