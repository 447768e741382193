"""Pages, crosses, factors, targets and languages in an experiment file."""

import pytest

from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.core.wording import LANGUAGES, TEXTS
from gazeway.experiment.loading import load_experiment, prepare_stimuli
from gazeway.experiment.ordering import plan_session
from tests.support.studies import write_experiment

MAP = '\n[maps.town]\nlayers = "grid.gpkg"\n'
BLOCKS = """
conditions = ["red", "blue"]
order = "shuffled"
cross_s = 0.5
pages = [{ name = "first", text = "a" }, { name = "last", text = "a", when = "after" }]
[[blocks]]
factors = { design = "A", size = 2 }
pages = [{ name = "opening", text = "a", conditions = "red" }, { name = "end", text = "a", when = "after" }]
trials = [
    { name = "x", stimulus = "town", cross_s = 0, pages = { name = "before x", text = "a" } },
    { name = "y", stimulus = "town", conditions = "red", factors = { design = "B ", scheme = "reds" } },
    { name = "y", stimulus = "town", conditions = "blue", factors = { scheme = "blues" } },
]
"""


def test_crosses_pages_and_factors_stay_with_their_trials_under_shuffling(tmp_path):
    experiment, firsts = load_experiment(write_experiment(tmp_path, BLOCKS + MAP)), set()
    for number in range(1, 9):
        plan = plan_session(experiment, number)
        x, y = sorted(plan.trials, key=lambda trial: trial.name)
        own = {"design": "B", "scheme": "reds"} if number % 2 else {"design": "A", "scheme": "blues"}
        assert (x.cross_s, y.cross_s, y.factors, x.pages[-1].name) == (
            0,
            0.5,
            own | {"size": "2"},
            "before x",
        )
        assert ("opening" in [page.name for page in plan.trials[0].pages]) == (plan.condition == "red")
        assert [page.name for page in (*plan.first_pages, *plan.last_pages)] == ["first", "end", "last"]
        firsts.add(plan.trials[0].name)
    assert firsts == {"x", "y"}


def test_built_in_texts_come_in_the_language_unless_reworded(tmp_path):
    text = 'language = "JA"\ntexts = { ready = "Pronti?" }' + MAP
    plan = plan_session(load_experiment(write_experiment(tmp_path, text)), 1)
    assert plan.closing.startswith("以上") and (plan.wording["ready"], plan.wording["next"]) == (
        "Pronti?",
        "次へ",
    )
    assert all(len(set(each)) == len(LANGUAGES) for each in TEXTS.values())


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('language = "german"', '"de" \\(German\\)'),
        ('texts = { contine = "a" }', 'Did you mean "continue"'),
        ("pages = { consent = true }", "needs the"),
        ('pages = [{ name = "a", text = "a" }, { name = "a", text = "b" }]', "Another page"),
        ('questions = { text = "?", choices = ["Ost", "West"], right = "ost" }', "none of the choices"),
        ('questions = { text = "?", kind = "number", max = 5, right = 6 }', "Nobody could give"),
        ('questions = { text = "?", min = 1 }', '"kind" is "number"'),
        ('phases = { task = "plan" }', "lacks its ends"),
        ('trials = { stimulus = "town", target = "Stret 1" }', 'target: .* Did you mean "Street 1"'),
        ('trials = { stimulus = "town", way = { a = "h0-0", b = [0, 0] } }', "outside the map"),
        ('trials = { stimulus = "town", way = { a = "h0-0", b = "h0-0" } }', "one spot"),
        (
            'trials = { stimulus = "town", way = { a = "h0-0", b = [500000, 5200000] } }',
            "longitude, latitude",
        ),
    ],
)
def test_a_mistake_is_found_before_anyone_is_recorded(tmp_path, keys, words):
    with pytest.raises(GazewayError, match=words):
        prepare_stimuli(load_experiment(write_experiment(tmp_path, keys + MAP)), Screen())
