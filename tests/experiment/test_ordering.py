from collections import Counter
from itertools import pairwise, permutations

import pytest

from gazeway.core.plan import Interlude, PlannedPhase
from gazeway.experiment.loading import load_experiment
from gazeway.experiment.ordering import latin_square_row, plan_session

MAPS = "".join(f'[maps.{name}]\nlayers = "x"\n' for name in "abcd")


def study(folder, text):
    (path := folder / "study.toml").write_text(text)
    return load_experiment(path)


def order(plan):
    return "".join(trial.name for trial in plan.trials)


@pytest.mark.parametrize("size", range(1, 10))
def test_the_latin_square_balances_positions_and_neighbours(size):
    repeats = 1 + size % 2
    rows = [latin_square_row(size, row) for row in range(size * repeats)]
    for line in rows:
        assert sorted(line) == list(range(size))
    for column in zip(*rows, strict=True):
        assert Counter(column) == dict.fromkeys(range(size), repeats)
    neighbours = Counter(pair for row in rows for pair in pairwise(row))
    assert neighbours == dict.fromkeys(permutations(range(size), 2), repeats)


def test_each_condition_gets_every_row(tmp_path):
    experiment = study(tmp_path, 'order = "latin-square"\nconditions = ["x", "y"]\n' + MAPS)
    plans = [plan_session(experiment, number) for number in range(1, 9)]
    assert [plan.condition for plan in plans] == ["x", "y"] * 4
    assert list(map(order, plans[::2])) == list(map(order, plans[1::2])) == ["abdc", "bcad", "cdba", "dacb"]


def test_a_shuffle_depends_on_seed_and_number_alone(tmp_path):
    experiment = study(tmp_path, 'order = "shuffled"\n' + MAPS)
    orders = [order(plan_session(experiment, number)) for number in range(1, 241)]
    # A study under way must keep its orders through an update.
    assert orders[:3] == ["abdc", "dbca", "bcad"]
    assert len(set(orders)) == 24
    reseeded = study(tmp_path, 'order = "shuffled"\nseed = 2\n' + MAPS)
    assert [order(plan_session(reseeded, number)) for number in (1, 2, 3)] != orders[:3]


def test_breaks_and_instructions_precede_whichever_trial_comes_first(tmp_path):
    blocks = """
        [[blocks]]
        practice = true
        conditions = ["x"]
        trials = ["a"]
        [[blocks]]
        break_s = 30
        instructions = "Now for real."
        order = "latin-square"
        trials = ["a", { stimulus = "b", instructions = "Find the church." }]
    """
    experiment = study(tmp_path, 'conditions = ["x", "y"]\n' + MAPS + blocks)
    trials = plan_session(experiment, 3).trials
    assert [(trial.name, trial.practice) for trial in trials] == [("a", True), ("b", False), ("a (2)", False)]
    assert [trial.before for trial in trials] == [
        (),
        (Interlude("Take a short break.", 30), Interlude("Now for real."), Interlude("Find the church.")),
        (),
    ]
    first = plan_session(experiment, 2).trials[0]
    assert (first.name, first.before) == ("a (2)", (Interlude("Now for real."),))


def test_default_phases_follow_the_map(tmp_path):
    plan = plan_session(study(tmp_path, MAPS + 'route = "r"'), 1)
    assert (plan.title, order(plan)) == ("study", "abcd")
    assert plan.trials[0].phases == (PlannedPhase("view", "view", None, "key"),)
    assert plan.trials[3].phases == (
        PlannedPhase("overview", "view", 5, "time"),
        PlannedPhase("follow", "follow", None, "key"),
    )
