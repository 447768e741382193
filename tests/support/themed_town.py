"""A small town with districts and hotels, and a printed page of it."""

import numpy as np
import shapely
from PIL import Image
from pyproj import CRS

from gazeway.core.screen import Screen
from gazeway.experiment.loading import load_experiment, prepare_stimuli
from tests.support.studies import GRID_CRS, X0, Y0, corner, write_experiment, write_layer

SCREEN = Screen(1920, 1080)
INCOMES = [21_300, 22_900, 24_100, 31_200, 33_000, 34_800, 41_500, 43_900, 52_200, 54_000, 71_000, None]
# The page has 2 m to the pixel, and this pixel corner at the town's south-west corner.
PAGE_PX, ORIGIN_PX = (800, 500), (100, 400)
MAP_BOX = "map_box = [20, 20, 400, 480]"


def write_town(folder):
    path = folder / "town.gpkg"
    if path.exists():
        return
    blocks = [(column, row) for row in range(3) for column in range(4)]
    districts = [shapely.box(*corner(column, row), *corner(column + 1, row + 1)) for column, row in blocks]
    names = [f"Ward {number}" for number in range(12)]
    write_layer(path, districts, layer="districts", id=names, name=names, income=INCOMES)
    lines = [shapely.LineString([corner(0, row), corner(4, row)]) for row in range(4)]
    lines += [shapely.LineString([corner(column, 3), corner(column, 0)]) for column in range(5)]
    names = [f"Street {row}" for row in range(4)] + [f"Avenue {column}" for column in range(5)]
    kinds = ["residential"] * 4 + ["secondary"] * 4 + ["footway"]
    write_layer(path, lines, layer="roads", id=names, name=names, **{"class": kinds}, lanes=[*range(1, 10)])
    hotels = shapely.points([corner(0.3, 0.3), corner(2.7, 1.2), corner(3.5, 2.8)])
    write_layer(
        path,
        hotels,
        layer="hotels",
        id=["1", "2", "3"],
        name=["Astoria", "Bristol", "Crown"],
        beds=[20, 80, 300],
    )


def write_page(folder, name="sheet.png"):
    """White, with a red square of 8 px about the corner (1, 1) of the town."""
    rgb = np.full((PAGE_PX[1], PAGE_PX[0], 3), 255, np.uint8)
    rgb[296:304, 196:204] = 255, 0, 0
    Image.fromarray(rgb).save(folder / name)
    write_world_file(folder / name)
    return rgb


def write_world_file(page):
    first_pixel = X0 - 2 * ORIGIN_PX[0] + 1, Y0 + 2 * ORIGIN_PX[1] - 1
    page.with_suffix(".wld").write_text("\n".join(map(str, (2, 0, 0, -2, *first_pixel))))
    page.with_suffix(".prj").write_text(CRS(GRID_CRS).to_wkt("WKT1_ESRI"))


def built(folder, keys, screen=SCREEN, top=""):
    """The map "m" with these keys, which other maps may follow."""
    write_town(folder)
    return prepare_stimuli(
        load_experiment(write_experiment(folder, f"{top}\n[maps.m]\n{keys}")), screen, names=["m"]
    )["m"]


def layer_of(name, keys=""):
    return f'{{ path = "town.gpkg", layer = "{name}"{", " * bool(keys)}{keys} }}'


def layers(**keys):
    return f"layers = [{', '.join(layer_of(name, own) for name, own in keys.items())}]\n"
