"""Compares a factor's levels on each measure, with participants as the unit, as docs/results.md says."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from gazeway.core.arrays import Floats
from gazeway.core.statistics import t_margin
from gazeway.sessions.filenames import natural_order

# Past this, pairs of levels are too many to read, and a model is the better tool.
MOST_LEVELS = 6
PAIRED, WELCH = "paired t", "Welch t"
COLUMNS = (
    *("factor", "measure", "level_1", "level_2", "test", "participants_1", "participants_2", "left_out"),
    *("mean_1", "low_1", "high_1", "mean_2", "low_2", "high_2", "difference", "low", "high"),
    *("effect_size", "effect_size_kind", "t", "df", "p_value", "p_holm", "tests"),
)
# Values that differ by less than this share of their size differ only by rounding.
_NOISE = 1e-10


def levels_of(values: pd.Series) -> list[str]:
    """The levels that occur, numbers by their size and others by name."""
    levels = sorted(values.dropna().unique(), key=natural_order)
    numbers = pd.to_numeric(pd.Series(levels, dtype=object), errors="coerce")
    return [levels[at] for at in np.argsort(numbers, kind="stable")] if numbers.notna().all() else levels


def margin(sd: Any, count: Any) -> Any:
    """Half the width of the 95 % interval of a mean. NaN for fewer than two values."""
    return t_margin(sd / np.sqrt(np.maximum(count, 1)), count - 1)


def _sd(values: Floats, size: float) -> float:
    sd = float(values.std(ddof=1)) if len(values) > 1 else math.nan
    return 0.0 if sd <= _NOISE * size else sd


def compare(first: Floats, second: Floats, *, paired: bool) -> dict[str, Any]:
    """Test `first` minus `second`, each a value for each participant. What cannot be known is left out."""
    from scipy import stats

    size = max(np.abs(first).max(), np.abs(second).max())
    found: dict[str, Any] = {"test": PAIRED if paired else WELCH, "difference": first.mean() - second.mean()}
    sds = _sd(first, size), _sd(second, size)
    for side, (own, sd) in enumerate(zip((first, second), sds, strict=True), 1):
        half = float(margin(sd or math.nan, len(own)))
        found |= {f"participants_{side}": len(own), f"mean_{side}": own.mean()}
        found |= {f"low_{side}": own.mean() - half, f"high_{side}": own.mean() + half}
    free = len(first) - 1, len(second) - 1
    spread = (
        _sd(first - second, size) if paired else math.sqrt(np.dot(free, np.square(sds)) / max(sum(free), 1))
    )
    if not spread > 0:
        return found
    if paired:
        df, error = float(free[0]), spread / math.sqrt(len(first))
        found |= {"effect_size": found["difference"] / spread, "effect_size_kind": "dz"}
    else:
        shares = np.square(sds) / (len(first), len(second))
        df, error = shares.sum() ** 2 / (shares**2 / free).sum(), math.sqrt(shares.sum())
        unbiased = 1 - 3 / (4 * sum(free) - 1)
        found |= {"effect_size": unbiased * found["difference"] / spread, "effect_size_kind": "g"}
    t, half = found["difference"] / error, float(t_margin(error, df))
    ends = {"low": found["difference"] - half, "high": found["difference"] + half}
    return found | ends | {"t": t, "df": df, "p_value": 2 * stats.t.sf(abs(t), df)}


def holm(p_values: Floats) -> Floats:
    """Holm's (1979) correction over those that are not NaN."""
    order = np.argsort(p_values)[: np.isfinite(p_values).sum()]
    corrected = np.full(len(p_values), np.nan)
    corrected[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return corrected


def participant_means(participants: pd.Series, levels: pd.Series, values: pd.DataFrame) -> pd.DataFrame:
    """Each measure's mean, indexed by level and participant. Trials that lack either are left out."""
    return values.groupby([levels.rename("factor_level"), participants.rename("participant")]).mean()


def _pairs(factor: str, means: pd.DataFrame, levels: Sequence[str]) -> Iterator[dict[str, Any]]:
    for one, other in combinations(levels, 2):
        sides = means.loc[one], means.loc[other]
        people = sides[0].index.union(sides[1].index)
        # By who met the levels, so that no missing value changes the test.
        met_both = people.isin(sides[0].index) & people.isin(sides[1].index)
        paired = 2 * met_both.sum() >= len(people)
        values = (side.reindex(people).to_numpy(float).T for side in sides)
        for measure, first, second in zip(means.columns, *values, strict=True):
            has_first, has_second = np.isfinite(first), np.isfinite(second)
            used = (
                (has_first & has_second,) * 2 if paired else (has_first & ~met_both, has_second & ~met_both)
            )
            if used[0].any() and used[1].any():
                which = {"factor": factor, "measure": measure, "level_1": one, "level_2": other}
                left_out = int(((has_first | has_second) & ~(used[0] | used[1])).sum())
                yield which | {"left_out": left_out} | compare(first[used[0]], second[used[1]], paired=paired)


def contrast_table(participants: pd.Series, factors: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """A row for each factor, pair of its levels and measure. The arguments have a row for each trial."""
    found: list[dict[str, Any]] = []
    for factor, own in factors.items():
        if len(levels := levels_of(own)) <= MOST_LEVELS:
            found += _pairs(str(factor), participant_means(participants, own, values), levels)
    return corrected(pd.DataFrame(found, columns=list(COLUMNS)))


def corrected(rows: pd.DataFrame) -> pd.DataFrame:
    """Contrasts with Holm's correction over all of them."""
    p_values = rows["p_value"].to_numpy(float)
    return rows.assign(p_holm=holm(p_values), tests=int(np.isfinite(p_values).sum()))
