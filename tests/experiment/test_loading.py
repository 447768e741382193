import re
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.experiment.definition import ExperimentConfig
from gazeway.experiment.fields import StimulusConfig, Table
from gazeway.experiment.loading import load_experiment, prepare_stimuli
from gazeway.experiment.ordering import plan_session
from gazeway.fixations.methods import DETECTORS
from tests.support.catalogs import write_products
from tests.support.studies import write_experiment, write_study

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = "".join(
    (DOCS / f"{page}.md").read_text("utf-8") for page in ("experiments", "aois", "product-tables")
)
EXAMPLES = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)
MAP = '[maps.town]\nlayers = "grid.gpkg"\n'


def refusal(folder, text):
    (path := folder / "study.toml").write_text(text, encoding="utf-8")
    with pytest.raises(GazewayError) as raised:
        load_experiment(path)
    return str(raised.value).replace(str(path), "FILE")


def test_the_manuals_examples_run(tmp_path):
    shown = []
    write_products(tmp_path)
    for example in EXAMPLES:
        experiment = load_experiment(write_experiment(tmp_path, example))
        stimuli = prepare_stimuli(experiment, Screen())
        shown.append([stimuli[trial.stimulus].name for trial in plan_session(experiment, 2).trials])
    assert shown == [["town", "dark"], ["town"], ["gifts"]]


def test_the_manual_names_every_key():
    keys = {
        key
        for table in [*Table.__subclasses__(), *StimulusConfig.__subclasses__()]
        for key in table.model_fields
    }
    pages = "".join(page.read_text("utf-8") for page in DOCS.glob("*.md"))
    assert {key for key in keys if f"`{key}`" not in pages} == set()


def test_every_detector_can_be_chosen():
    assert set(get_args(ExperimentConfig.model_fields["fixations"].annotation)) == set(DETECTORS)


def test_a_file_from_notepad_reads_like_any_other(tmp_path):
    plain = load_experiment(path := write_study(tmp_path))
    path.write_text(plain.text, encoding="utf-8-sig", newline="\r\n")
    assert load_experiment(path) == plain
    path.write_text(plain.text, encoding="utf-16")
    with pytest.raises(GazewayError, match="encoding UTF-8"):
        load_experiment(path)


@pytest.mark.parametrize(
    "written", [r'"data\new\roads.shp"', r"'data\new\roads.shp'", r'"data\\new\\roads.shp"']
)
def test_backslashes_part_a_path(tmp_path, written):
    (path := tmp_path / "a.toml").write_text(f"[maps.town]\nlayers = {written}")
    assert load_experiment(path).keys.maps["town"].layers[0].path == "data/new/roads.shp"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('titel = "x"\n' + MAP, 'line 1, titel: There is no key "titel". Did you mean "title"?'),
        (
            MAP + "centre = [1, 2]",
            'line 3, map "town", centre: There is no key "centre". Did you mean "center"',
        ),
        (MAP + 'trials = ["town"]', 'line 3, map "town", trials: "trials" does not belong here. Move it'),
        (
            '\ntrials = [\n"town",\n"twon",\n]\n' + MAP,
            'line 4, trial 2, stimulus: There is no map "twon". Did',
        ),
        ('order = "shuffle"\n' + MAP, 'Did you mean "shuffled"?'),
        ('phases = [{ duration_s = "5 s" }]\n' + MAP, 'phase 1, duration_s: "5 s" is not possible. Write a'),
        ("phases = [{ duration_s = 5000 }]\n" + MAP, "less than or equal to 3600"),
        ('phases = [{ until = "time" }]\n' + MAP, "would never end"),
        ('phases = [{ task = "follow" }]\n' + MAP, "has no route to follow"),
        ("phases = [{}, {}]\n" + MAP, "same name"),
        (MAP + "bounds = [1, 2, 3]", "Give 4 numbers"),
        (MAP + "bounds = [3, 2, 1, 4]", "enclose nothing"),
        (MAP + "center = [nan, 1]\nscale = 5", "finite"),
        (MAP + "center = [1, 2]", 'needs a "scale"'),
        (MAP + "scale = 25,000", "no comma"),
        (MAP + "route = {}", "exactly one way"),
        (MAP + 'route = { path = "a", color = "red" }', "#rrggbb"),
        (MAP + r'raster = "C:\Users\a.tif"', "Write paths with /"),
        ("title = “x”\n" + MAP, "straight quotes"),
        (MAP + MAP, "each [heading] once"),
        (MAP + '[[blocks]]\ntrials = "town"\nbreak_s = 9', "line 5, block 1, break_s: A break comes before"),
        (MAP + '[[blocks]]\ntrials = "town"\nconditions = "a"', 'There is no condition "a"'),
        (
            'conditions = ["a", "b"]\ntrials = { stimulus = "town", conditions = "a" }\n' + MAP,
            '"b" has no trial',
        ),
        ('trials = [{ stimulus = "town", name = "x" }, { stimulus = "town", name = "x" }]\n' + MAP, "Rename"),
        ("", "There is nothing to show"),
        pytest.param("#" * 600_000, "larger than an experiment file can be", id="too large"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="too deep"),
    ],
)
def test_a_mistake_is_named_with_its_place_and_remedy(tmp_path, text, message):
    said = refusal(tmp_path, text)
    assert said.startswith("FILE")
    assert message in said


def test_each_mistake_is_listed_once_with_its_line(tmp_path):
    text = MAP + '\n[[blocks]]\ntrials = ["town"]\n\n[maps.b]\nlayer = "x"\n\n[[blocks]]\n# why\ntrials = 3\n'
    assert refusal(tmp_path, text).splitlines() == [
        'FILE, line 8, map "b", layer: There is no key "layer". Did you mean "layers"?',
        "FILE, line 12, block 2, trials: 3 is not possible. Write a list in [square brackets].",
    ]


@given(st.data())
def test_a_damaged_file_loads_or_is_explained(tmp_path_factory, data):
    text = EXAMPLES[1]
    start, end = data.draw(st.sampled_from([found.span() for found in re.finditer(r'"[^"]*"|\w+|\S', text)]))
    damage = data.draw(st.sampled_from(["", "[]", "{}", "-1", '""', "true", "1999-01-01", "maps", "[[1]]"]))
    path = tmp_path_factory.mktemp("damaged") / "a.toml"
    path.write_text(text[:start] + damage + text[end:], encoding="utf-8")
    try:
        assert plan_session(load_experiment(path), 1).trials
    except GazewayError as error:
        assert str(error).startswith(str(path))
