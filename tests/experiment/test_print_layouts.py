import re

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from PIL import Image
from rasterio.transform import Affine

from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.rendering.displays import render_stimulus
from gazeway.stimuli.projections import project_points
from tests.support.pictures import centre_px, is_color, pixels
from tests.support.studies import GRID_CRS, corner
from tests.support.themed_town import MAP_BOX, SCREEN, built, layers, write_page, write_world_file

SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="211.6667mm" height="132.2917mm" viewBox="0 0 800 500">'
    '<clipPath id="c"><rect x="196" y="296" width="8" height="8"/></clipPath>'
    '<rect width="800" height="500" fill="red" clip-path="url(#c)"/></svg>'
)


def write_geotiff(path, rgb, crs, linear):
    """With the red square on the town's corner (1, 1)."""
    ((x, y),) = project_points(np.array([corner(1, 1)]), GRID_CRS, crs)
    transform = Affine.translation(x, y) * linear * Affine.translation(-200, -300)
    with rasterio.open(path, "w", "GTiff", 800, 500, 3, crs, transform, "uint8") as file:
        file.write(rgb.transpose(2, 0, 1))


def write_as(folder, kind):
    rgb = write_page(folder)
    if kind == "svg":
        (folder / "page.svg").write_text(SVG)
        write_world_file(folder / "page.svg")
    elif kind == "pdf":
        write_geotiff(folder / "source.tif", rgb, GRID_CRS, Affine.scale(2, -2))
        rasterio.shutil.copy(folder / "source.tif", folder / "page.pdf", "PDF", DPI=96, MARGIN=30)
        return 'path = "page.pdf"'
    elif kind == "turned":
        write_geotiff(folder / "page.tif", rgb, GRID_CRS, Affine.rotation(25) * Affine.scale(2, -2))
    elif kind == "degrees":
        write_geotiff(folder / "page.tif", rgb, "EPSG:4326", Affine.scale(2e-5, -2e-5))
    name = {"png": "sheet.png", "svg": "page.svg"}.get(kind, "page.tif")
    return f'path = "{name}", {MAP_BOX}'


@pytest.mark.parametrize("kind", ["png", "svg", "pdf", "turned", "degrees"])
def test_features_lie_where_the_page_draws_them(tmp_path, kind):
    sheet = built(tmp_path, f"print_layout = {{ {write_as(tmp_path, kind)} }}\n" + layers(roads=""))
    rgb = pixels(render_stimulus(sheet, SCREEN))
    crossing_px = sheet.view.screen_from_map(
        project_points(np.array([corner(1, 1)]), GRID_CRS, sheet.crs_wkt)
    )[0]
    assert centre_px((rgb[..., 0] - rgb[..., 1]).clip(0)) == pytest.approx(crossing_px, abs=0.7)
    # All of the page shows, and nothing is drawn on it.
    assert is_color(rgb, "#ffffff").mean() > 0.83 and (rgb[..., 0] > 200).all()
    assert sheet.layers[0].matched


def test_a_turned_page_turns_the_streets_with_it(tmp_path):
    sheet = built(tmp_path, f"print_layout = {{ {write_as(tmp_path, 'turned')} }}\n" + layers(roads=""))
    start, end = np.array(sheet.layers[0].geometries[1].coords)
    assert np.degrees(np.arctan2(*(end - start)[::-1])) == pytest.approx(-25, abs=0.05)


def test_pixel_for_pixel_changes_no_pixel(tmp_path):
    rgb = np.random.default_rng(0).integers(0, 256, (301, 401, 3), np.uint8)
    Image.fromarray(rgb).save(tmp_path / "noise.png")
    sheet = built(tmp_path, 'print_layout = { path = "noise.png", fit = "pixels" }')
    assert (pixels(render_stimulus(sheet, SCREEN))[389:690, 759:1160] == rgb).all()


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('print_layout = "sheet.png"\n' + layers(roads=""), "Say where this page shows the map"),
        ('print_layout = "loose.png"\n' + layers(roads=""), "does not say where on Earth"),
        ('print_layout = "loose.png"\nnorth_arrow = true', "not georeferenced"),
        ('print_layout = { path = "sheet.png", fit = "pixels" }', "the screen has room for 640 × 480"),
        ('print_layout = { path = "sheet.png", legend_box = [900, 0, 990, 9] }', "lies off the page"),
        ('print_layout = "broken.pdf"', "cannot be read"),
        ('print_layout = "broken.svg"', "cannot be read"),
    ],
)
def test_mistakes_are_named(tmp_path, keys, said):
    Image.fromarray(write_page(tmp_path)).save(tmp_path / "loose.png")
    for name in ("broken.pdf", "broken.svg"):
        (tmp_path / name).write_text("<svg")
    with pytest.raises(GazewayError, match=re.escape(said)):
        built(tmp_path, keys, Screen(640, 480))


@pytest.mark.parametrize("name", ["bern_25k_paletted.tif", "lausanne_25k.png"])
def test_a_real_sheet_is_the_same_as_a_raster_alone_and_as_a_page(tmp_path, reference_data, name):
    path, screen = (reference_data / "maps" / "rasters" / name).as_posix(), Screen(800, 600)
    ground, page = (
        built(tmp_path, f'{key} = "{path}"\nscale_bar = false', screen) for key in ("raster", "print_layout")
    )
    assert ground.view.apart_px(page.view) < 1
    one, other = (
        pixels(render_stimulus(each, screen))[150:450, 250:550].mean(axis=-1) for each in (ground, page)
    )
    assert np.corrcoef(one.ravel(), other.ravel())[0, 1] > 0.85
