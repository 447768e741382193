"""From the simulated participant to the accuracy, with nothing constructed in between."""

from statistics import fmean

import pytest

import gazeway
from gazeway.recording.simulate import simulate_sessions
from tests.support.catalogs import write_products

EXPERIMENT = """
title = "Three states"
phases = [
    { name = "input", task = "view", duration_s = 30 },
    { name = "decision", task = "choose", until = "click" },
    { name = "free", task = "view", duration_s = 60 },
]
catalogs = { one.products = "products.csv", two.products = "products.csv" }
trials = [{ stimulus = "one" }, { stimulus = "two" }]
"""


@pytest.mark.parametrize("browsing", ["by-phase", "alike"])
def test_accuracy_comes_from_behaviour_and_never_from_the_phases_lengths(tmp_path, browsing):
    write_products(tmp_path)
    (experiment := tmp_path / "study.toml").write_text(EXPERIMENT)
    tracker = f"simulated?browsing={browsing}"
    list(simulate_sessions(experiment, tmp_path, participants=4, seed=1, tracker=tracker))
    study = gazeway.analyze_states(tmp_path)
    found = {each.method: each.evaluation for each in study.compare() if each.states == study.states}
    assert len(found) == 4
    for evaluation in found.values():
        assert evaluation.permuted.mean() == pytest.approx(1 / 3, abs=0.02)
    if browsing == "alike":
        # In a study this small, one method's accuracy has a standard deviation of 0.04.
        assert fmean(each.accuracy for each in found.values()) == pytest.approx(1 / 3, abs=0.07)
        assert min(each.p_value for each in found.values()) > 0.01
    else:
        assert found["triplets"].p_value < 0.05
