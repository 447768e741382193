"""The part of the report that answers the study's question: its contrasts and its choices, as plain text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import pandas as pd

from gazeway.analysis.aoi.choices import LOOKS
from gazeway.analysis.aoi.model import level_title
from gazeway.analysis.study.dwell import dwell_contrasts
from gazeway.analysis.study.findings import Findings, Quantity
from gazeway.analysis.study.run import StudyResults
from gazeway.analysis.study.selection import EVERYONE
from gazeway.core.text import counted
from gazeway.exports.contrast_text import NONE, Contrast, contrasts_of, number, p_text, tests_made
from gazeway.exports.figure_findings import MOST_BARS
from gazeway.exports.report_tables import Cell, Table

# A factor's figure shows its first measures, whatever their results.
MOST_PANELS = 9
_MOST_TOLD, _MOST_ATTRIBUTES = 4, 4
_LEGEND = "dwell_legend_ms"


@dataclass(frozen=True)
class LevelPair:
    """Two levels of a factor."""

    title: str
    verdict: str
    # Those that are told in words.
    told: list[Contrast]
    table: Table


def contrast_table(contrasts: list[Contrast]) -> Table:
    """A row for each contrast. Where they are of several pairs of levels, each row names its own."""
    several = len({each.levels for each in contrasts}) > 1
    one, other = ("First", "Second") if several else contrasts[0].levels
    rows: list[list[str | Cell]] = [
        [
            Cell(
                each.quantity.label + f": {' − '.join(each.levels)}" * several, "best" * each.is_significant
            ),
            *(Cell(each.value(f"mean{n}"), hint=f"95 % interval {each.interval(n)}") for n in ("_1", "_2")),
            *(each.value("difference"), each.interval(), each.effect, each.people),
            Cell(p_text(each.row["p_value"]), hint=each.test),
            Cell(p_text(each.row["p_holm"]), "best" * each.is_significant),
        ]
        for each in contrasts
    ]
    head = ["Measure", one, other, "Difference", "95 % interval", "Effect size", "n", "p", "Holm’s p"]
    return Table(head, rows, range(1, len(head)), f"{one} minus {other}")


def _with_its_task(contrast: Contrast, trials: pd.DataFrame) -> Contrast:
    """Among measures that pool several tasks, one that a single task gave says so."""
    tasks = trials.loc[trials[contrast.row["measure"]].notna(), "trial_task"].dropna().unique()
    if len(tasks) != 1:
        return contrast
    title = f"{contrast.quantity.title}, in “{tasks[0]}”"
    return replace(contrast, quantity=replace(contrast.quantity, title=title))


def _leading(findings: Findings, measures: Iterable[str]) -> list[str]:
    """What is told where nothing differs: one of each kind, the choice and the answer before the rest."""
    firsts: dict[str, str] = {}
    for name in measures:
        kind = findings.role_of(name) or name
        if kind not in firsts or name == _LEGEND:
            firsts[kind] = name
    kinds = sorted(firsts, key=lambda kind: kind not in ("product", "answer"))
    return [firsts[kind] for kind in kinds[:_MOST_TOLD]]


def dwell_tables(results: StudyResults) -> Iterator[Table]:
    """Dwell on one kind of region against another: a table for each level of AOIs."""
    for level, rows in dwell_contrasts(results).groupby("factor", sort=False):
        yield replace(dwell_table(rows), caption=f"{level_title(str(level))}: first minus second")


def dwell_table(rows: pd.DataFrame) -> Table:
    """Rows of `dwell_contrasts`, for reading."""
    return contrast_table([Contrast(row, Quantity("Dwell", "s", 1e-3)) for row in rows.to_dict("records")])


def comparisons(findings: Findings, factor: str) -> Iterator[LevelPair]:
    rows = findings.summary[findings.factors[factor].notna()]
    tasks = rows["trial_task"].dropna().unique()
    pooled = f", over the tasks {', '.join(tasks)} together" * (len(tasks) > 1)
    for levels, group in groupby(contrasts_of(findings, factor), lambda each: each.levels):
        contrasts = [_with_its_task(each, rows) if pooled else each for each in group]
        tested = [each for each in contrasts if each.is_tested]
        differing = [each for each in tested if each.is_significant]
        if not tested:
            verdict = "Nothing could be tested: the participants are too few, or all alike."
        elif differing:
            among = counted(len(tested), "measure")
            verdict = f"They differ in {len(differing)} of {among} after Holm’s correction."
        else:
            verdict = (
                f"No difference holds after Holm’s correction, in {counted(len(tested), 'measure')}. "
                "The intervals say how large one could still be."
            )
        fullest = max(contrasts, key=lambda each: each.row["participants_1"] + each.row["participants_2"])
        leading = _leading(findings, [each.row["measure"] for each in tested])
        told = differing[:_MOST_TOLD] or [each for each in tested if each.row["measure"] in leading]
        title = f"{factor}: {' against '.join(levels)}"
        yield LevelPair(
            title, f"{fullest.design.capitalize()}{pooled}. {verdict}", told, contrast_table(contrasts)
        )


def main_measures(findings: Findings, factor: str) -> list[str]:
    """The first that vary at all. No one kind crowds out the others."""
    found = contrasts_of(findings, factor)
    varying = dict.fromkeys(each.row["measure"] for each in found if each.is_tested or each.row["difference"])
    dwells = [name for name in varying if name.startswith("dwell_")]
    # Of all a map's layers and furniture, the legend is what a design is asked about.
    surplus = [name for name in dwells if name != _LEGEND] if _LEGEND in findings.measures else dwells[4:]
    surplus += [name for name in varying if name.startswith("chosen_")][1:]
    return [name for name in varying if name not in surplus][:MOST_PANELS]


def task_tables(findings: Findings, factor: str) -> Iterator[tuple[str, Table]]:
    """Each task's own contrasts of a factor, with a title."""
    for task, own in findings.by_task.items():
        if contrasts := contrasts_of(own, factor):
            count = sum(each.is_significant for each in contrasts)
            differing = f"a difference in {counted(count, 'measure')}" if count else "no difference holds"
            title = f"Only the task “{task}”: {differing}, corrected over its {tests_made(own)}"
            yield title, contrast_table(contrasts)


def choice_factors(findings: Findings) -> list[str]:
    """Those with choices at more than one level, the groups first, or else EVERYONE."""
    chosen = findings.factors[
        findings.summary.reindex(columns=["offered", "last_is_chosen"]).notna().any(axis=1)
    ]
    names = map(str, chosen.columns[chosen.nunique() > 1])
    return sorted(names, key=lambda name: name != findings.grouping) or [EVERYONE]


def charted_attributes(findings: Findings) -> list[str]:
    """The values of `by` that get a figure: products, positions, and a few attributes with few values."""
    if (rows := findings.choice_shares).empty:
        return []
    counts = rows.groupby("by", sort=False)["value"].nunique()
    first = [by for by in counts.index if by == "chosen" or by.partition(" (")[0] == "position"]
    few = counts.drop(first).loc[lambda each: each.between(2, MOST_BARS // 2)]
    return [*first, *few.index[:_MOST_ATTRIBUTES]]


def choice_sentences(findings: Findings) -> Iterator[str]:
    if len(rows := findings.choice_shares):
        rows = rows[(rows["factor"] == EVERYONE) & (rows["by"] == "chosen")]
        most = rows[rows["choices"] == rows["choices"].max()]
        names = ", ".join(f"“{name}”" for name in most["value"][:3]) + " and others" * (len(most) > 3)
        yield (
            f"Of {counted(int(rows['choices'].sum()), 'choice')}, the most went to {names}: "
            f"{most['choices'].iloc[0]:,}{' each' * (len(most) > 1)}."
        )
    if len(rows := findings.look_shares):
        own = rows[rows["factor"] == EVERYONE].to_dict("records")
        first, *others = ((row["look"], number(100 * row["share"])) for row in own)
        shares = "The {} look was at the choice in {} % of trials".format(*first)
        shares += "".join(f", the {look} in {share} %" for look, share in others)
        chance = f" Chance is {number(100 * own[-1]['chance'])} %." * bool(pd.notna(own[-1]["chance"]))
        yield f"{shares}.{chance}"


def looks_table(findings: Findings, factors: Sequence[str]) -> Table:
    rows, found = [], findings.look_shares
    for factor in dict.fromkeys([EVERYONE, *factors]) if len(found) else ():
        for level in findings.levels(factor):
            own = found[(found["factor"] == factor) & (found["factor_level"] == level)].to_dict("records")
            for row in sorted(own, key=lambda row: LOOKS.index(row["look"])):
                mean, low, high = (number(100 * row[name]) for name in ("mean_share", "low", "high"))
                rows.append(
                    [
                        "Everyone" if factor == EVERYONE else f"{factor}: {level}",
                        row["look"].capitalize(),
                        f"{row['choices']:,} of {row['trials']:,}",
                        number(100 * row["share"]),
                        mean,
                        NONE if low == NONE else f"{low} to {high}",
                        number(100 * row["chance"]),
                    ]
                )
    head = ["Trials", "Look", "At the choice", "Of trials (%)", "Participants’ mean (%)", "95 % interval"]
    return Table([*head, "Chance (%)"], rows, range(2, 7), "How often a look was at the choice")
