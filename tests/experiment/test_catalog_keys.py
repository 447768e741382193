"""Catalogs in experiment files."""

import pytest

from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.experiment.loading import load_experiment
from gazeway.experiment.ordering import plan_session
from gazeway.recording.preparation import prepare_study
from tests.support.catalogs import write_products
from tests.support.studies import write_experiment

GIFTS = '[catalogs.gifts]\nproducts = "products.csv"\n'
TOWN = '[maps.town]\nlayers = "grid.gpkg"\n'


def phases_of(folder, text):
    plan = plan_session(load_experiment(write_experiment(folder, text)), 1)
    return {t.name: [(p.name, p.task, p.duration_s, p.until) for p in t.phases] for t in plan.trials}


def test_each_kind_of_stimulus_gets_its_own_usual_phases(tmp_path):
    assert phases_of(tmp_path, TOWN + GIFTS) == {
        "town": [("view", "view", None, "key")],
        "gifts": [
            ("input", "view", 30, "time"),
            ("decision", "choose", None, "click"),
            ("free", "view", 60, "time"),
        ],
    }


def test_a_choice_with_a_time_limit_still_takes_the_click(tmp_path):
    text = 'phases = [{ task = "choose", duration_s = 9 }]\n' + GIFTS
    assert phases_of(tmp_path, text) == {"gifts": [("choose", "choose", 9, "click")]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('title = "x"', "nothing to show. Add a [maps.NAME] or a [catalogs.NAME]."),
        (GIFTS.replace("products =", "product ="), 'line 2, catalog "gifts", product: There is no key'),
        ("[catalogs.gifts]\n", 'line 1, catalog "gifts": "products" is missing'),
        (GIFTS.replace(".gifts", ""), "a heading such as [catalogs.first]"),
        (GIFTS.replace("catalogs", "catalogues"), 'Did you mean "catalogs"?'),
        (GIFTS + "phases = []", "Give them to a trial or a block"),
        ('trials = ["gift"]\n' + GIFTS, 'There is no catalog "gift". Did you mean "gifts"?'),
        ('phases = [{ task = "follow" }]\n' + GIFTS, '"gifts" is a catalog, so it has no route'),
        (TOWN.replace("town", "gifts") + GIFTS, 'line 3, catalog "gifts": A map is named "gifts" too'),
        (GIFTS.replace("products.", "product."), 'Did you mean "products.csv"?'),
        (GIFTS + 'pictures = "photos"', 'line 3, catalog "gifts", pictures: There is no folder'),
        (GIFTS + 'pictures = ".."', 'there is no picture "item-1.png"'),
        (GIFTS + f'title = "{"WWWW " * 40}"', "The title is too long"),
    ],
)
def test_a_mistake_is_named_with_its_place(qapp, tmp_path, text, expected):
    write_products(tmp_path / "study", (1, 1))
    (path := tmp_path / "study/study.toml").write_text(text, encoding="utf-8")
    with pytest.raises(GazewayError) as raised:
        prepare_study(path, Screen())
    assert str(raised.value).startswith(str(path))
    assert expected in str(raised.value)
