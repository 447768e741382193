from collections import Counter

import pytest

from gazeway.core.errors import GazewayError
from gazeway.experiment import arranging
from gazeway.experiment.counterbalancing import counterbalance
from gazeway.experiment.draft import Draft
from gazeway.experiment.ordering import plan_session


def plans(draft, count):
    return [plan_session(draft.experiment(), number) for number in range(1, count + 1)]


def test_several_trials_vary_a_factor_within_participants_and_one_varies_it_between_them():
    draft = Draft.new()
    for name in ("light", "dark", "brown", "spectral"):
        arranging.add_stimulus(draft, "pictures", name, {"path": f"{name}.png"})
    counterbalance(draft, ("trials", 0), "dark", "design")
    counterbalance(draft, ("trials", 2), "spectral", "scheme")
    # Begun from the other design, and after the conditions were crossed.
    counterbalance(draft, arranging.add_trial(draft, "dark"), "light", "design")

    assert [[trial.stimulus for trial in plan.trials] for plan in plans(draft, 4)] == [
        ["light", "brown", "dark"],
        ["dark", "brown", "light"],
        ["light", "spectral", "dark"],
        ["dark", "spectral", "light"],
    ]
    levels = Counter((each.stimulus, *each.factors.items()) for p in plans(draft, 4) for each in p.trials)
    assert levels == {
        ("light", ("design", "A")): 4,
        ("dark", ("design", "B")): 4,
        ("brown", ("scheme", "A")): 2,
        ("spectral", ("scheme", "B")): 2,
    }
    assert arranging.add_trial(draft, "dark", ("trials", 0)) == ("trials", 2)
    with pytest.raises(GazewayError, match="has versions already"):
        counterbalance(draft, ("trials", 0), "brown", "design")


def test_a_study_keeps_what_its_own_conditions_show():
    draft = Draft.new("price-study")
    draft.set(("pages", 1, "conditions"), "discount")
    draft.set(("trials", 1, "conditions"), ["control"])
    before = draft.text
    counterbalance(draft, ("trials", 1), "Auswahl", "page")

    assert [(plan.condition, len(plan.first_pages), plan.trials[-1].factors) for plan in plans(draft, 4)] == [
        ("control+page-1", 1, {"page": "A"}),
        ("discount+page-1", 2, {}),
        ("control+page-2", 1, {"page": "B"}),
        ("discount+page-2", 2, {}),
    ]
    assert draft.experiment().keys.catalogs["Auswahl"].conditions == ["discount+page-1", "discount+page-2"]
    draft.undo()
    assert draft.text == before
