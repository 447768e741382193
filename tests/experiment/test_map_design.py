import re
from pathlib import Path

import numpy as np
import pytest
import shapely

from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen, symbol_scale
from gazeway.experiment import arranging
from gazeway.experiment.draft import Draft
from gazeway.experiment.loading import load_experiment, prepare_stimuli
from gazeway.experiment.restyling import in_effect, stated_over
from gazeway.rendering.displays import render_stimulus
from gazeway.stimuli.furniture import fittings_of
from tests.support.pictures import is_color, pixels
from tests.support.studies import corner, write_experiment
from tests.support.themed_town import SCREEN, built, layers, write_page, write_town

MANUAL = (Path(__file__).parents[2] / "docs" / "maps.md").read_text(encoding="utf-8")


def legend_texts(stimulus):
    return [
        text.replace("\N{NARROW NO-BREAK SPACE}", " ") for text, *_ in fittings_of(stimulus, 1).legend.texts
    ]


def test_the_manuals_examples_run(tmp_path):
    write_town(tmp_path)
    write_page(tmp_path)
    text = "".join(re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL))
    assert list(prepare_stimuli(load_experiment(write_experiment(tmp_path, text)), SCREEN)) == [
        "plain",
        "dark",
        "sheet",
    ]


@pytest.mark.parametrize("screen", [Screen(1366, 768), Screen(3840, 2160)])
def test_each_district_has_the_colour_of_its_row_in_the_legend_which_covers_none(tmp_path, screen):
    town = built(tmp_path, layers(districts='color_by = "income"') + 'title = "Income"', screen)
    ranges = ["< 30 000", "30 000 – 39 999", "40 000 – 49 999", "50 000 – 59 999", "≥ 60 000"]
    rgb, fittings = pixels(render_stimulus(town, screen)), fittings_of(town, symbol_scale(screen))
    assert legend_texts(town) == ["income", *ranges, "No data"]
    middles_px = [
        np.reshape(box, (2, 2)).mean(axis=0) + fittings.boxes_px["legend"][:2]
        for _, box in fittings.legend.swatches
    ]
    swatches = [rgb[int(y), int(x)].tolist() for x, y in middles_px]
    districts_px = shapely.transform(town.layers[0].geometries, town.view.screen_from_map)
    fills = [rgb[int(y), int(x)].tolist() for x, y in shapely.get_coordinates(shapely.centroid(districts_px))]
    assert [swatches.index(fill) for fill in fills] == [0, 0, 0, 1, 1, 1, 2, 2, 3, 3, 4, 5]
    assert not any(
        shapely.intersects(shapely.box(*box), districts_px).any() for box in fittings.boxes_px.values()
    )


def test_widths_and_sizes_are_those_stated(tmp_path):
    town = built(
        tmp_path,
        layers(
            roads='color = "#0000ff", width_by = { field = "lanes", breaks = [3], range_px = [4, 14] }',
            hotels='color = "#00c000", labels = false, size_by = { field = "beds", range_px = [10, 40] }',
        ),
    )
    rgb = pixels(render_stimulus(town, SCREEN))

    def across(place, color):
        x, y = town.view.screen_from_map(np.array(corner(*place))).astype(int)
        return is_color(rgb[y - 25 : y + 25, x], color, 40).sum()

    assert [across((1.5, row), "#0000ff") for row in (1, 2)] == pytest.approx([4, 14], abs=1.1)
    marks = [across(place, "#00c000") for place in ((0.3, 0.3), (2.7, 1.2), (3.5, 2.8))]
    assert marks == pytest.approx([9, 24, 39], abs=1.1)
    assert legend_texts(town) == ["beds", "20", "80", "300", "lanes", "< 3", "≥ 3"]


def test_filters_choose_what_is_there_and_what_is_labelled(tmp_path):
    keys = (
        'filter = [{ field = "Class", without = "FOOTWAY" }, { field = "lanes", min = 4 }], attributes = []'
    )
    town = built(tmp_path, layers(roads=keys + ', labels = { filter = { field = "lanes", max = 5 } }'))
    assert town.layers[0].names.tolist() == ["Street 3", "Avenue 0", "Avenue 1", "Avenue 2", "Avenue 3"]
    assert set(town.labels.texts) == {"Street 3", "Avenue 0"}


def test_the_north_arrow_points_along_the_meridian(tmp_path):
    # Six degrees east of this zone's meridian, at 47° north, the grid is turned by 6 sin 47°.
    town = built(tmp_path, layers(roads="") + 'north_arrow = true\ncrs = "EPSG:32631"')
    assert fittings_of(town, 1).north_deg == pytest.approx(-4.39, abs=0.05)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        (layers(roads='color_by = "lane"'), 'layer 1, color_by: No feature has a value for "lane"'),
        (
            layers(roads='filter = { field = "class", without = "footpath" }'),
            'has the class "footpath". Choose',
        ),
        (layers(roads='filter = { field = "lanes", min = 99 }'), "No feature passes"),
        (layers(roads='color_by = { field = "class", classes = 3 }'), 'holds texts such as "residential"'),
        (layers(roads='color_by = { field = "class", colors = ["#000000"] }'), "There are 3 classes"),
        (layers(roads="labels = { size = 3 }"), 'Did you mean "size_px"'),
        (layers(roads="") + 'restyle = { layer = "road", labels = true }', 'Did you mean "roads"'),
        ('like = "m"', "goes back to itself"),
        ('like = "n"', 'There is no map "n"'),
        ('title = "Empty"', "This map shows nothing"),
        (
            layers(roads="")
            + f'title = "T"\nbounds = {[*corner(0, 0.5), *corner(4, 3.1)]}\nroute.features = ["Street 3"]',
            "The title covers part of the route",
        ),
    ],
)
def test_mistakes_are_named(tmp_path, keys, said):
    with pytest.raises(GazewayError, match=re.escape(said)):
        built(tmp_path, keys)


RESTYLED = f"""like = "base"
restyle = {{ layer = "roads", color_by = false, color = "#123456" }}
route = false
[maps.base]
{layers(roads='color_by = "class", labels = true')}
route.features = ["Street 1"]
theme = "grey"
"""


def test_a_restyled_map_keeps_all_else_and_outlives_the_first(tmp_path):
    town = built(tmp_path, RESTYLED)
    (roads,) = town.layers
    assert (roads.color, roads.classifications, town.route, town.theme) == ("#123456", (), None, "grey")
    draft = Draft.open(tmp_path / "study.toml")
    arranging.rename(draft, ("maps", "base"), "first")
    alone = arranging.one_trial(draft, ("maps", "m"))
    arranging.remove(draft, ("maps", "first"))
    for each in (alone, draft):
        assert render_stimulus(each.stimulus("m", SCREEN), SCREEN) == render_stimulus(town, SCREEN)


@pytest.mark.parametrize(
    "wanted",
    [
        {"layers": ["a"], "scale": 500},
        {"layers": ["a"], "center": [1, 2], "scale": 900, "restyle": [{"layer": "a"}, {"layer": "b"}]},
        {"layers": ["b"], "bounds": [0, 0, 1, 1], "route": "r"},
        {"layers": ["a"], "restyle": [{"layer": "c"}]},
    ],
)
def test_what_is_stated_over_another_map_gives_what_was_wanted(wanted):
    base = {"layers": ["a"], "center": [1, 2], "scale": 500, "route": "r", "restyle": [{"layer": "a"}]}
    assert in_effect({"base": base, "own": stated_over(base, wanted, "base")}, "own") == wanted
