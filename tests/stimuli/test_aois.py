import io

import numpy as np
import pytest
from PIL import Image

from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.core.tables import write_csv
from gazeway.stimuli.aoi_tables import aoi_table, read_aois
from gazeway.stimuli.aois import DrawnAOI, area_at, areas_px, distances_to
from gazeway.stimuli.pictures import PictureStimulus

SCREEN = Screen()
BLANK = PictureStimulus("page", (0, 0, 1280, 1024))


def names_at(aois, points, stimulus=BLANK, margin_px=0):
    areas = areas_px(aois, stimulus, SCREEN)
    rows = area_at(areas, distances_to(areas, np.array(points, float)), margin_px)
    return [aois[row].name if row >= 0 else None for row in rows]


def test_a_point_belongs_to_the_smallest_aoi_that_holds_it_or_to_the_nearest_within_the_margin():
    aois = [
        DrawnAOI("page", "rectangle", ((0, 0), (400, 400))),
        DrawnAOI("logo", "ellipse", ((100, 100), (200, 200))),
        DrawnAOI("arrow", "polygon", ((430, 0), (500, 0), (430, 70))),
    ]
    points = [(150, 150), (105, 105), (440, 10), (490, 60), (410, 20), (420, 20), (np.nan, 0)]
    assert names_at(aois, points) == ["logo", "page", "arrow", None, None, None, None]
    assert names_at(aois, points, margin_px=25) == ["logo", "page", "arrow", None, "page", "arrow", None]


def test_an_aoi_follows_a_picture_that_is_shown_scaled():
    file = io.BytesIO()
    Image.new("RGB", (640, 320)).save(file, "PNG")
    picture = PictureStimulus("p", (0, 0, 1280, 1024), file.getvalue())
    (area,) = areas_px([DrawnAOI("a", "rectangle", ((10, 20), (30, 40)), frame="picture")], picture, SCREEN)
    assert area.bounds == (20, 232, 60, 272)


@pytest.mark.parametrize(
    ("root", "size_px"),
    [('width="200" height="100"', (200, 100)), ('width="100%" viewBox="0 0 30 60"', (30, 60))],
)
def test_a_drawing_has_a_size_too(root, size_px):
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {root}/>'.encode()
    assert PictureStimulus("p", (0, 0, 9, 9), svg).size_px == size_px


def test_an_aoi_on_the_screen_keeps_its_share_of_another_screen():
    half = DrawnAOI("left", "rectangle", ((0, 0), (960, 1080)), screen_px=(1920, 1080))
    assert areas_px([half], BLANK, SCREEN)[0].bounds == (0, 0, 640, 1024)


def test_an_aoi_in_a_picture_s_pixels_is_refused_where_its_size_is_not_known():
    with pytest.raises(GazewayError, match="Fix it to the screen"):
        areas_px([DrawnAOI("a", "rectangle", ((10, 20), (30, 40)), frame="picture")], BLANK, SCREEN)


def test_aois_come_back_from_their_table(tmp_path):
    aois = (
        DrawnAOI(
            "Löwe", "ellipse", ((1.5, 2), (30, 40)), "animals", "picture", {"price": 2.5, "code": "007"}
        ),
        DrawnAOI(
            "park", "polygon", ((2600000, 1200000), (2600090, 1200000), (2600040, 1200070)), frame="ground"
        ),
        DrawnAOI("bank", "rectangle", ((2600000, 1200000), (2600090, 1200050)), frame="ground"),
        DrawnAOI("top", "rectangle", ((0, 0), (1920, 100)), screen_px=(1920, 1080)),
    )
    write_csv(aoi_table(aois), tmp_path / "aois.csv")
    assert read_aois(tmp_path / "aois.csv") == aois


def test_one_table_can_serve_several_stimuli(tmp_path):
    path = tmp_path / "aois.csv"
    path.write_text("Stimulus;Name;Left;Top;Right;Bottom\nA;one;0;0;1,5;2\nB;two;0;0;3;4\n;all;0;0;5;6\n")
    assert [(aoi.name, aoi.points[1]) for aoi in read_aois(path, "picture", "a")] == [
        ("one", (1.5, 2)),
        ("all", (5, 6)),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,left_px,top_px,right_px\na,1,2,3\n", 'no column "bottom_px"'),
        ("name,left_px,top_px,right_px,bottom_px\na,1,2,1,4\n", "line 2.*encloses nothing"),
        ("name,left_px,top_px,right_px,bottom_px\n,1,2,3,4\n", "line 2.*no name"),
        ("name,left_px,top_px,right_px,bottom_px\na,1,2,,4\n", "line 2.*lacks a coordinate"),
        ("name,left,top,right,bottom\na,0.1,0,0.5,1\n", "look like shares"),
        ("name,left,top,right,bottom\na,400,0,300,200\n", "line 2: right is less than left"),
        (
            "stimulus,name,left,top,right,bottom\ns,a,1,2,3,4\n,b,1,2,3,4\nt,c,1,2,3,4\n",
            "line 3 names no stim",
        ),
        ("name,points\na,1 2 3\n", "line 2.*POLYGON"),
    ],
)
def test_a_faulty_table_names_the_cause(tmp_path, text, message):
    (tmp_path / "aois.csv").write_text(text)
    with pytest.raises(GazewayError, match=message):
        read_aois(tmp_path / "aois.csv")


def test_a_table_may_name_each_rows_stimulus_by_its_image_file(tmp_path):
    (tmp_path / "aois.csv").write_text("Image,name,left,top,right,bottom\nA.png,a,1,2,3,4\nb.png,b,1,2,3,4\n")
    assert [(aoi.name, aoi.attributes) for aoi in read_aois(tmp_path / "aois.csv", stimulus="a")] == [
        ("a", {})
    ]


@pytest.mark.parametrize("name", ["-20 %", "sale;=half", "'quoted'"])
def test_a_name_that_a_spreadsheet_would_run_is_read_back_as_it_was(tmp_path, name):
    write_csv(aoi_table([DrawnAOI(name, "rectangle", ((0, 0), (9, 9)))]), tmp_path / "aois.csv")
    assert [aoi.name for aoi in read_aois(tmp_path / "aois.csv")] == [name]
