import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gazeway.analysis.study.contrasts import compare, contrast_table, holm, levels_of


def contrasts(*trials):
    """Each trial is a participant, a level and a value."""
    rows = pd.DataFrame(trials, columns=["participant", "design", "time"])
    return contrast_table(rows["participant"], rows[["design"]], rows[["time"]].astype(float))


@pytest.mark.parametrize("seed", range(5))
def test_both_tests_agree_with_scipy(seed):
    random = np.random.default_rng(seed)
    one, other, fewer = random.normal(5, 1, 9), random.normal(4, 3, 9), random.normal(4, 3, 4)
    for found, wanted in (
        (compare(one, other, paired=True), stats.ttest_rel(one, other)),
        (compare(one, fewer, paired=False), stats.ttest_ind(one, fewer, equal_var=False)),
    ):
        assert [found[name] for name in ("t", "df", "p_value", "low", "high")] == pytest.approx(
            [wanted.statistic, wanted.df, wanted.pvalue, *wanted.confidence_interval()]
        )
        assert (found["low_1"], found["high_1"]) == pytest.approx(
            stats.ttest_1samp(one, 0).confidence_interval()
        )


def test_effect_sizes_and_holm_are_the_textbook_values():
    one, other = np.array([4.0, 6, 8]), np.array([3.0, 4, 5])
    assert compare(one, other, paired=True)["effect_size"] == pytest.approx(2)
    assert compare(one, other, paired=False)["effect_size"] == pytest.approx(0.8 * 2 / 2.5**0.5)
    np.testing.assert_allclose(
        holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6])), [0.09, np.nan, 0.04, 0.09, 0.6]
    )


@pytest.mark.parametrize("within", [True, False])
def test_one_null_test_in_twenty_is_significant_however_many_trials_a_participant_has(within):
    random, tables = np.random.default_rng(7), 2000
    who = np.repeat(np.arange(12), random.integers(2, 9, 12) * 2)
    level = np.arange(len(who)) % 2 if within else (who < 5).astype(int)
    # People differ, and so does what a level does to each. On average it does nothing.
    values = random.normal(0, 3, (12, tables))[who] + random.normal(0, 1, (12, 2, tables))[who, level]
    values += random.normal(0, 1, values.shape)
    factors = pd.DataFrame({"design": np.array(["A", "B"])[level]})
    found = contrast_table(pd.Series(who), factors, pd.DataFrame(values))
    assert set(found["test"]) == {"paired t" if within else "Welch t"} and set(found["tests"]) == {tables}
    assert 0.035 < (found["p_value"] < 0.05).mean() < 0.065
    assert ((found["p_value"] < 0.05) == (found["low"] * found["high"] > 0)).all()


def test_half_a_pair_is_left_out_and_trials_without_the_factor_do_not_count():
    whole = [
        (who, level, value)
        for who, a, b in (("1", 5, 1), ("2", 6, 4), ("3", 9, 3))
        for level, value in (("A", a), ("B", b))
    ]
    row = contrasts(
        *whole, ("4", "A", 90), ("5", "A", 70), ("5", "B", None), ("1", None, 500), ("1", "A", 7)
    ).iloc[0]
    assert (row["test"], row["participants_1"], row["left_out"]) == ("paired t", 3, 2)
    assert (row["level_1"], row["mean_1"], row["difference"]) == ("A", 7, pytest.approx(13 / 3))


def test_someone_in_both_groups_does_not_make_a_design_paired():
    apart = [(str(n), "AB"[n % 2], n) for n in range(6)]
    row = contrasts(*apart, ("both", "A", 50), ("both", "B", 90)).iloc[0]
    assert (row["test"], row["left_out"], row["difference"]) == ("Welch t", 1, -1)


@pytest.mark.parametrize(
    "trials",
    [
        [("1", "A", 3), ("1", "B", 1)],
        [("1", "A", 3), ("2", "B", 0), ("3", "B", 2)],
        [
            ("1", "A", 2.1),
            ("1", "B", 0.1),
            ("2", "A", 2.3),
            ("2", "B", 0.3),
            ("3", "A", 9.7),
            ("3", "B", 7.7),
        ],
    ],
    ids=["one pair", "a group of one", "the same difference for all"],
)
def test_what_cannot_be_tested_has_a_difference_and_nothing_more(trials):
    row = contrasts(*trials).iloc[0]
    assert row["difference"] == pytest.approx(2) and row["tests"] == 0
    assert row[["low", "high", "p_value", "p_holm", "effect_size"]].isna().all()


def test_every_pair_of_levels_is_compared_in_their_order():
    assert levels_of(pd.Series(["0.5", "-1", "0.25", None])) == ["-1", "0.25", "0.5"]
    found = contrasts(
        *((who, level, int(who) ** len(level)) for who in "123" for level in ("z10", "z9", "a"))
    )
    assert list(found["level_1"] + found["level_2"]) == ["az9", "az10", "z9z10"]
