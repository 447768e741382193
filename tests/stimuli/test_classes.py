from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazeway.core.errors import GazewayError
from gazeway.stimuli.classes import class_breaks, range_labels, scheme_colors

VALUES = st.lists(st.integers(-5000, 90_000), min_size=2, max_size=80)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    VALUES,
    st.sampled_from([1, 0.001, 1e5]),
    st.integers(2, 9),
    st.sampled_from(["natural", "quantile", "equal"]),
)
def test_breaks_rise_within_the_data_and_their_labels_differ(whole, unit, count, method):
    values = np.multiply(whole, float(unit))
    breaks = class_breaks(values, count, method)
    assert len(breaks) < count and bool(breaks) == (np.ptp(values) > 0)
    assert all(low < high for low, high in pairwise([values.min(), *breaks]))
    if breaks:
        assert breaks[-1] <= values.max()
        assert len(set(range_labels(breaks, whole=unit >= 1))) == len(breaks) + 1


@pytest.mark.parametrize("seed", range(5))
def test_natural_breaks_are_the_best_of_all_partitions(seed):
    values = np.sort(np.random.default_rng(seed).lognormal(3, 1, 11))

    def deviation(cuts):
        return sum(((part - part.mean()) ** 2).sum() for part in np.split(values, cuts))

    found = np.searchsorted(values, class_breaks(values, 4, "natural"))
    assert tuple(found) == min(combinations(range(1, 11), 3), key=deviation)


def test_breaks_are_round_figures():
    assert class_breaks(np.array([21.3, 22.9, 31.2, 34.8, 52.2, 54.0]), 3, "natural") == [30, 50]
    assert class_breaks(np.array([3.0, 50, 97]), 5, "equal") == [20, 40, 60, 80]
    assert class_breaks(np.linspace(0.011, 0.993, 400), 4, "quantile") == [0.25, 0.5, 0.75]


def test_labels_leave_no_value_two_homes():
    assert range_labels([10, 20, 21], whole=True) == ["< 10", "10 – 19", "20", "≥ 21"]
    assert range_labels([-1, 2.5], whole=False, decimal_mark=",") == ["< −1,0", "−1,0 – < 2,5", "≥ 2,5"]
    assert range_labels([1950], whole=True) == ["< 1950", "≥ 1950"]


def test_schemes():
    assert scheme_colors("set2", 2) == ["#66c2a5", "#fc8d62"]
    with pytest.raises(GazewayError, match='Did you mean "viridis"'):
        scheme_colors("virdis", 3)
    with pytest.raises(GazewayError, match="has 8 colours"):
        scheme_colors("Set2", 9)
