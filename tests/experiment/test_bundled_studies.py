"""The map study and the price study, from their files to their answers."""

from collections import Counter

import pytest

import gazeway
from gazeway.core.bundled import BUNDLED_STUDIES, bundled_experiment
from gazeway.experiment.loading import load_experiment
from gazeway.experiment.ordering import plan_session
from gazeway.recording.simulate import simulate_sessions


def test_every_bundled_study_is_offered():
    assert {path.stem for path in bundled_experiment("").parent.glob("*.toml")} == set(BUNDLED_STUDIES)


def test_a_round_of_the_map_study_has_each_design_once_in_each_trial_position_and_scheme():
    study, met = load_experiment(bundled_experiment("map-study")), Counter()
    for number in range(1, 5):
        trials = [(trial.name, dict(trial.factors)) for trial in plan_session(study, number).trials]
        (scheme,) = (factors["scheme"] for _, factors in trials if "scheme" in factors)
        designs = [(place, name, factors["design"]) for place, (name, factors) in enumerate(trials[:6])]
        assert Counter(design for *_, design in designs) == {"A": 3, "B": 3}
        met.update((scheme, *each) for each in designs)
    assert len(met) == 2 * 6 * 2


@pytest.mark.parametrize(
    ("name", "trials", "factor", "filled"),
    [
        ("map-study", 8, "design", ["scheme", "correct", "richest", "dwell_legend_ms"]),
        (
            "price-study",
            2,
            "condition",
            ["chosen_price", "rating", "age", "dwell_price_ms", "dwell_brand_ms"],
        ),
    ],
)
def test_two_simulated_participants_give_a_summary_and_contrasts(name, trials, factor, filled, tmp_path):
    list(simulate_sessions(bundled_experiment(name), tmp_path, participants=2, seed=1))
    study = gazeway.analyze_study(tmp_path, workers=1)
    summary, contrasts = study.table("trial_summary"), study.table("contrasts")
    assert summary.groupby("participant").size().tolist() == [trials, trials]
    assert summary.groupby("participant")[filled].count().to_numpy().all()
    assert contrasts[contrasts.factor == factor].set_index("measure").difference.notna()["response_time_ms"]
