"""What a study's participants chose, and how their looks bear on it."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pandas as pd

from gazeway.analysis.aoi.choices import LOOKS
from gazeway.analysis.aoi.model import LEVELS, MOST_LISTED, label_of
from gazeway.analysis.study.contrasts import levels_of, margin

# Gives rows of trials once for everyone and once for each factor, with the columns AT.
Split = Callable[[pd.DataFrame], Iterator[pd.DataFrame]]
AT = ["factor", "factor_level"]
_TITLES = {"aoi": "chosen", "parent": "category"}


def _interval(by_participant: "pd.Series[float]", keys: list[str]) -> pd.DataFrame:
    """The mean over participants with its 95 % interval, which ends where shares do."""
    found = by_participant.dropna().groupby(keys, sort=False).agg(["count", "mean", "std"])
    half = margin(found["std"].where(found["std"] > 1e-12), found["count"])
    ends = {"low": (found["mean"] - half).clip(lower=0), "high": (found["mean"] + half).clip(upper=1)}
    return pd.DataFrame({"participants": found["count"], "mean_share": found["mean"], **ends})


def choice_shares(alternatives: Iterable[pd.DataFrame], attributes: list[str], split: Split) -> pd.DataFrame:
    """How often each product, position and value of an attribute was chosen when it was on offer."""
    sums = []
    for rows in alternatives:
        rows = rows[rows["response_included"]]
        chance = 1 / rows.groupby(["session", "trial"])["aoi"].transform("size")
        for name in (each for each in ("aoi", "position", "parent", *attributes) if each in rows):
            value = rows[name].dropna().astype(object)
            value = value.map({each: label_of(each) for each in value.unique()})
            own = rows[["session", "trial", "level"]].assign(
                value=value, choices=rows["chosen"], chance=chance
            )
            own = (
                own[own["value"].fillna("") != ""]
                .groupby(["session", "trial", "level", "value"], as_index=False)
                .sum()
            )
            for part in split(own.assign(offered=1, by=_TITLES.get(name, name))):
                sums.append(
                    part.groupby([*AT, "by", "level", "value"], sort=False)[
                        ["offered", "choices", "chance"]
                    ].sum()
                )
    if not sums:
        return pd.DataFrame()
    found = pd.concat(sums).reset_index()
    level, is_place = found.pop("level"), found["by"] == "position"
    if level[is_place].nunique() > 1:
        # The third product of a catalog and the third AOI of a picture are not in one place.
        found["by"] = found["by"].mask(is_place, "position (" + level.map(LEVELS) + ")")
    found = found.groupby([*AT, "by", "value"], sort=False).sum().reset_index()
    parts = []
    for by, own in found.groupby("by", sort=False):
        if by == "chosen" or own["value"].nunique() <= MOST_LISTED:
            order = {value: at for at, value in enumerate(levels_of(own["value"]))}
            parts.append(own.sort_values("value", key=lambda each: each.map(order), kind="stable"))
    found = pd.concat(parts, ignore_index=True).astype({"choices": int})
    chance = found.pop("chance") / found["offered"]
    return found.assign(share=found["choices"] / found["offered"], chance=chance)


def look_shares(summary: pd.DataFrame, split: Split) -> pd.DataFrame:
    """How often the first, the last and the longest look was at what was chosen."""
    parts, keys = list[pd.DataFrame](), [*AT, "look"]
    for look in LOOKS:
        rows = summary[summary[f"{look}_is_chosen"].notna()]
        chance = 1 / rows["offered"].astype(float) if "offered" in rows else np.nan
        same = rows[f"{look}_is_chosen"].astype(float)
        parts += split(rows[["participant", "session", "trial"]].assign(look=look, same=same, chance=chance))
    if (rows := pd.concat(parts)).empty:
        return pd.DataFrame()
    groups = rows.groupby(keys, sort=False)
    found = groups["same"].agg(trials="size", choices="sum", share="mean").astype({"choices": int})
    found["chance"] = groups["chance"].mean(skipna=False) if rows["chance"].notna().any() else np.nan
    return found.join(_interval(rows.groupby([*keys, "participant"])["same"].mean(), keys)).reset_index()


def cascade(trials: Iterable[pd.DataFrame], split: Split) -> pd.DataFrame:
    """The gaze cascade (Shimojo et al. 2003): the share of gaze on the later choice, up to that choice."""
    keys = [*AT, "before_choice_ms"]
    sums = [
        part.groupby([*keys, "participant"])[["share", "chance"]].agg(["sum", "count"])
        for rows in trials
        for part in split(
            rows.loc[rows["share"].notna(), ["participant", "session", "trial", *keys[2:], "share", "chance"]]
        )
    ]
    if not sum(map(len, sums)):
        return pd.DataFrame()
    total = pd.concat(sums).groupby(level=[*keys, "participant"]).sum()
    share, chance = (total[name, "sum"] / total[name, "count"] for name in ("share", "chance"))
    found = _interval(share, keys).assign(
        trials=total["share", "count"].groupby(keys).sum(), chance=chance.groupby(keys).mean()
    )
    return found.reset_index().sort_values(keys, ascending=[True, True, False], ignore_index=True)
