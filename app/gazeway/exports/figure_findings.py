"""The figures of a study's findings, for the window, the report and files alike."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gazeway.analysis.study.contrasts import levels_of, margin
from gazeway.analysis.study.findings import Findings
from gazeway.analysis.study.selection import EVERYONE
from gazeway.analysis.tables.choices import CASCADE_BIN_MS
from gazeway.exports.contrast_text import Contrast, contrasts_of, tests_made
from gazeway.exports.figure_comparisons import Means, cascade_chart, means_chart, means_panels, share_bars
from gazeway.exports.figure_sheet import Body, Figure, sentence

MOST_BARS = 24
_MEANS = "Dots are participants; bars are means with 95 % intervals"


def _figure(title: str, subtitle: str, simulated: bool, body: Body | None, why_empty: str) -> Figure:
    return Figure(title, subtitle, simulated, body or sentence(why_empty), empty=body is None)


def _means(findings: Findings, factor: str, measure: str) -> tuple[Means, Contrast | None]:
    """With the contrast, if the factor has two levels."""
    quantity, levels = findings.measures[measure], findings.levels(factor)
    people = findings.means_of(factor, measure) * quantity.scale
    if len(levels) == 2 and (found := contrasts_of(findings, factor, measure)):
        # The means that were compared, which leave out whoever lacks half of a pair.
        columns = [[f"mean_{n}", f"low_{n}", f"high_{n}"] for n in (1, 2)] + [["difference", "low", "high"]]
        told = np.array([[found[0].row[name] for name in own] for own in columns]) * quantity.scale
        if quantity.unit == "%" and measure != "detour":
            told[:2] = told[:2].clip(0, 100)
        return Means(quantity.label, people, told[:2], told[2], " − ".join(levels)), found[0]
    mean, half = people.mean().to_numpy(), margin(people.std().to_numpy(), people.count().to_numpy())
    return Means(quantity.label, people, np.column_stack([mean, mean - half, mean + half])), None


def contrast_figure(findings: Findings, factor: str, measure: str, *, simulated: bool) -> Figure:
    means, contrast = _means(findings, factor, measure)
    if contrast:
        interval = f", 95 % interval {contrast.interval()}, {contrast.effect}" * contrast.is_tested
        captions = [
            f"Difference {contrast.value('difference')}{interval} ({contrast.design})",
            contrast.test + f" over {tests_made(findings)}" * contrast.is_tested,
        ]
        means = replace(means, captions=captions)
    body = means_chart(means) if len(means.people) else None
    title = f"{findings.measures[measure].title} by {factor}" + f", in the task “{findings.task}”" * bool(
        findings.task
    )
    return _figure(title, _MEANS, simulated, body, "No trial with this factor has this measure.")


def overview_figure(findings: Findings, factor: str, measures: Sequence[str], *, simulated: bool) -> Figure:
    panels = []
    for means, contrast in (_means(findings, factor, measure) for measure in measures):
        captions = []
        if contrast:
            captions = [f"Difference {contrast.value('difference')}", contrast.test]
            if contrast.is_tested:
                captions[0] += f" ({contrast.interval()})"
                captions[1] = contrast.p_values
        panels.append(replace(means, captions=captions))
    levels = findings.levels(factor)
    title = f"{factor}: {' against '.join(levels) if len(levels) == 2 else ', '.join(levels)}"
    return _figure(
        title, _MEANS, simulated, means_panels(panels) if panels else None, "Nothing was measured."
    )


def _by(factor: str) -> str:
    return f", by {factor}" * (factor != EVERYONE)


def by_title(by: str) -> str:
    """What the values of `study_choices` are, given its column `by`."""
    return "alternative" if by == "chosen" else by


def shares_figure(findings: Findings, by: str, factor: str = EVERYONE, *, simulated: bool) -> Figure:
    rows, body, facts = findings.choice_shares, None, "Of the trials in which it was on offer"
    if len(rows) and len(rows := rows[(rows["factor"] == factor) & (rows["by"] == by)]):
        totals = rows.groupby("value")["choices"].sum().reindex(levels_of(rows["value"]))
        most = totals.sort_values(ascending=False, kind="stable").index[:MOST_BARS]
        shown = most if by == "chosen" else totals.index[totals.index.isin(most)]
        levels = levels_of(rows["factor_level"])
        shares, chance = (
            rows.pivot_table(name, "value", "factor_level").reindex(index=shown, columns=levels)
            for name in ("share", "chance")
        )
        body = share_bars(shares, chance, "Chosen (%)")
        facts += f" · the {MOST_BARS} most chosen of {len(totals)}" * (len(totals) > MOST_BARS)
    return _figure(
        f"Choices by {by_title(by)}" + f" and {factor}" * (factor != EVERYONE),
        facts,
        simulated,
        body,
        "No choice was made.",
    )


def cascade_figure(findings: Findings, factor: str = EVERYONE, *, simulated: bool) -> Figure:
    rows, curves, trials = findings.cascade, dict[str, pd.DataFrame](), list[int]()
    for level in findings.levels(factor) if len(rows) else ():
        if len(own := rows[(rows["factor"] == factor) & (rows["factor_level"] == level)]):
            t_s = -(own["before_choice_ms"] + CASCADE_BIN_MS / 2) / 1000
            name = f"{level} (n = {own['participants'].max()})"
            curves[name] = (100 * own[["mean_share", "low", "high", "chance"]]).assign(t_s=t_s)
            trials += own["trials"].tolist()
    facts = f"Mean over participants with its 95 % interval · steps of {CASCADE_BIN_MS:g} ms"
    if trials:
        facts += f", each of {f'{min(trials):,} to ' * (min(trials) < max(trials))}{max(trials):,} trials"
    body = cascade_chart(curves) if curves else None
    return _figure(f"Gaze cascade{_by(factor)}", facts, simulated, body, "No choice has gaze before it.")
