import shutil

import numpy as np
import pytest
from PIL import Image

from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.experiment.aois import aoi_entries
from gazeway.experiment.draft import Draft
from gazeway.experiment.loading import load_experiment, prepare_stimuli
from gazeway.experiment.packing import pack_study
from gazeway.stimuli.aois import DrawnAOI, areas_px
from gazeway.stimuli.projections import project_points
from tests.support.catalogs import write_products
from tests.support.studies import GRID_CRS, corner, write_experiment

SCREEN = Screen(1920, 1080)
POSTER = '[pictures.poster]\npath = "poster.png"\n'
TOWN = '[maps.town]\nlayers = "grid.gpkg"\n'


@pytest.fixture
def folder(tmp_path):
    (home := tmp_path / "home").mkdir()
    Image.new("RGB", (400, 540), "white").save(home / "poster.png")
    (home / "aois.csv").write_text("name,left_px,top_px,right_px,bottom_px\nlegend,10,20,110,70\n")
    return home


def stimuli_of(folder, text):
    return prepare_stimuli(load_experiment(write_experiment(folder, text)), SCREEN)


def bounds_px(stimulus):
    return [each.bounds for each in areas_px(stimulus.drawn, stimulus, SCREEN)]


def test_a_table_is_in_a_pictures_own_pixels_and_else_in_the_screens(folder):
    stimuli = stimuli_of(folder, f'{POSTER}aois = "aois.csv"\n{TOWN}aois = "aois.csv"\n')
    # Twice its size, and 560 px from the left.
    assert bounds_px(stimuli["poster"]) == [(580, 40, 780, 140)]
    assert bounds_px(stimuli["town"]) == [(10, 20, 110, 70)]


def test_an_aoi_in_degrees_lies_on_the_same_ground(folder):
    corners = np.array([corner(1, 1), corner(2, 1), corner(2, 2)])
    degrees = project_points(corners, GRID_CRS, "EPSG:4326").tolist()
    town = stimuli_of(folder, f'{TOWN}aois = [{{ name = "a", points = {degrees}, crs = "EPSG:4326" }}]')[
        "town"
    ]
    assert town.drawn[0].frame == "ground"
    assert town.drawn[0].outline == pytest.approx(corners, abs=1e-3)


def test_what_is_written_is_read_back(folder):
    draft = Draft.open(write_experiment(folder, POSTER + TOWN))
    odd = {"route": "north", "path": "gravel", "price": 4.0}
    drawn = {
        ("pictures", "poster"): (
            DrawnAOI("a", "ellipse", ((1, 2), (30.5, 40)), "g", "picture", odd),
            DrawnAOI('"b"', "polygon", ((0, 0), (9, 0), (4, 7)), screen_px=(800, 600)),
        ),
        ("maps", "town"): (DrawnAOI("c", "rectangle", (corner(0, 0), corner(1, 1)), frame="ground"),),
    }
    for place, aois in drawn.items():
        draft.set((*place, "aois"), aoi_entries(aois, draft.stimulus(place[1], SCREEN)))
    draft.save(folder.parent / "elsewhere.toml")
    stimuli = prepare_stimuli(load_experiment(draft.path), SCREEN)
    assert {place: stimuli[place[1]].drawn for place in drawn} == drawn


@pytest.mark.parametrize(
    ("aois", "said"),
    [
        ('"gone.csv"', r'line 3, picture "poster", aois: .*gone\.csv'),
        (
            '[{ name = "a", box = [500, 0, 600, 9] }]',
            'AOI 1: The AOI "a" lies off the picture, which has 400 ×',
        ),
        ('[{ name = "a", box = [5, 0, 5, 9] }]', "encloses nothing"),
        ('[{ name = "a", box = [0, 0, 9] }]', r"AOI 1, box: Give 4 numbers"),
        ('[{ name = "a" }]', 'either a "box"'),
        ('[{ name = "a", box = [0, 0, 9, 9], grup = "x" }]', '"group"'),
        ('[{ name = "a", box = [0, 0, 9, 9], crs = "EPSG:4326" }]', "fixed to the ground"),
        ('[{ name = "a", box = [0, 0, 9, 9], attributes = { b = [1] } }]', "a number, or text"),
    ],
)
def test_a_mistake_is_named_with_its_place(folder, aois, said):
    with pytest.raises(GazewayError, match=said):
        stimuli_of(folder, f"{POSTER}aois = {aois}\n")


def test_a_packed_study_takes_its_tables_along(folder, tmp_path):
    write_products(folder)
    kinds = POSTER, TOWN, '[catalogs.gifts]\nproducts = "products.csv"\n'
    study = write_experiment(folder, "".join(f'{kind}aois = "aois.csv"\n' for kind in kinds))
    packed = pack_study(Draft.open(study), tmp_path / "packed")
    shutil.rmtree(folder)
    stimuli = prepare_stimuli(load_experiment(packed), SCREEN)
    assert [each.drawn[0].name for each in stimuli.values()] == ["legend"] * 3
