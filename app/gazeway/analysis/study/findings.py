"""A study's answers: its factors and measures, their contrasts, and what was chosen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from gazeway.analysis.aoi.model import label_of
from gazeway.analysis.study import choices
from gazeway.analysis.study.contrasts import MOST_LEVELS, contrast_table, levels_of, participant_means
from gazeway.analysis.study.selection import EVERYONE
from gazeway.analysis.study.session_tables import SessionTables
from gazeway.analysis.tables.columns import USERS_OWN, Column, Role, typed
from gazeway.analysis.tables.summary import NAME, is_named
from gazeway.core.errors import suggest
from gazeway.core.text import counted


@dataclass(frozen=True)
class Quantity:
    """How a measure is shown to a reader."""

    title: str
    unit: str = ""
    # From the column's unit to that one.
    scale: float = 1.0

    @property
    def label(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


# The measures that are compared, in the order in which they are told. A role stands for all its numbers.
_MEASURES: dict[str, Quantity | None] = {
    "correct": Quantity("Correct", "%", 100),
    "response_time_ms": Quantity("Response time", "s", 1e-3),
    "answer_time_ms": Quantity("Time to answer", "s", 1e-3),
    "detour": Quantity("Detour", "%", 100),
    "target_first_look_ms": Quantity("First look at the target", "s", 1e-3),
    "product": None,
    "answer": None,
    "dwell": None,
    "target_dwell_ms": Quantity("Dwell on the target", "s", 1e-3),
    "fixations": Quantity("Fixations"),
    "mean_fixation_ms": Quantity("Fixation duration", "ms"),
    "mean_saccade_deg": Quantity("Saccade amplitude", "°"),
    "scan_path_deg": Quantity("Scan path length", "°"),
    "mean_pupil_mm": Quantity("Pupil size", "mm"),
    "mean_pupil_px": Quantity("Pupil size", "px"),
    "mean_pupil_arbitrary": Quantity("Pupil size", "tracker’s unit"),
    "first_is_chosen": Quantity("First look is the choice", "%", 100),
    "last_is_chosen": Quantity("Last look is the choice", "%", 100),
    "longest_is_chosen": Quantity("Longest look is the choice", "%", 100),
}


def _quantity(column: Column) -> Quantity:
    if column.role == "dwell":
        return Quantity(f"Dwell on {column.name[6:-3].replace('_', ' ')}", "s", 1e-3)
    if column.role == "product":
        return Quantity(f"Chosen {column.name.removeprefix('chosen_')}")
    return Quantity(f"Answer: {column.name}")


def _as_levels(values: pd.Series) -> pd.Series:
    return values.astype(object).map(label_of, na_action="ignore").astype("str").replace("", None)


class Findings:
    """All of it comes from the study's `trial_summary`, `alternatives` and `cascade`, when first asked for.

    `named` are the questions and imported columns that the user takes as factors. With a `task`, only the
    trials of that task are compared.
    """

    def __init__(self, tables: SessionTables, named: Sequence[str] = (), task: str = "") -> None:
        self._tables, self._named, self.task = tables, named, task
        self._columns = tables.columns(NAME)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The trials whose responses count. Those whose gaze does not count have no measures of it."""
        parts = [typed(part, self._columns) for part in self._tables.parts(NAME)]
        if not parts:
            return pd.DataFrame(columns=["participant", "session", "trial", "condition", "group", "chosen"])
        rows = pd.concat(parts, ignore_index=True)
        return rows[rows["response_included"]].reset_index(drop=True)

    @cached_property
    def by_task(self) -> dict[str, "Findings"]:
        """Each task by itself, with the factors that the whole study compares over several tasks."""
        found = {}
        tasks = self.summary["trial_task"] if len(self.factors.columns) else pd.Series()
        mixed = [name for name, levels in self.factors.items() if tasks[levels.notna()].nunique() > 1]
        for task in tasks.dropna().unique():
            own, rows = Findings(self._tables, self._named, task), (tasks == task).fillna(False)
            own.summary, own.factors = self.summary[rows], self.factors.loc[rows, mixed]
            if len(own.contrasts):
                found[task] = own
        return found

    def role_of(self, column: str) -> str:
        """Such as "answer" or "dwell" for a column of `summary` that has a user's name, and else empty."""
        return next(each.role or "" for each in self._columns if each.name == column)

    def _with_role(self, *roles: Role) -> list[str]:
        return [each.name for each in self._columns if each.role in roles]

    @cached_property
    def _candidates(self) -> pd.DataFrame:
        answers = (name for name in self._with_role("answer", "participant") if is_named(name, self._named))
        names = [*self._with_role("factor"), *answers, "condition", "group"]
        found = pd.DataFrame({name: _as_levels(self.summary[name]) for name in names})
        # A participant's group is their condition until the study says otherwise.
        return found.drop(columns="group") if found["group"].equals(found["condition"]) else found

    @property
    def grouping(self) -> str:
        """The name under which the study's groups are a factor."""
        return "group" if "group" in self._candidates else "condition"

    @cached_property
    def mirrored(self) -> list[str]:
        """The grouping, if it only serves to give each participant one level of a trials' factor."""
        for name in self._with_role("factor"):
            pairs = self._candidates[[name, self.grouping]].dropna().drop_duplicates()
            if pairs[name].nunique() > 1 and pairs[self.grouping].is_unique:
                return [self.grouping]
        return []

    @cached_property
    def factors(self) -> pd.DataFrame:
        """For each row of `summary`, its level of every factor that can be compared."""
        counts = self._candidates.nunique()
        wanted = counts.between(2, MOST_LEVELS)
        # Conditions that also counterbalance would add many tests, and each test weakens the others.
        if (
            self.mirrored == ["condition"]
            and counts["condition"] > 2
            and not is_named("condition", self._named)
        ):
            wanted["condition"] = False
        return self._candidates.loc[:, wanted]

    @cached_property
    def possible_factors(self) -> list[str]:
        """The answers that have few enough values to be named as factors."""
        names = self._with_role("answer", "participant")
        return [name for name in names if 2 <= self.summary[name].nunique() <= MOST_LEVELS]

    @cached_property
    def measures(self) -> dict[str, Quantity]:
        """The columns of `summary` that are compared."""
        numbers = [
            each
            for each in self._columns
            if each.kind != "text"
            and each.name not in self._candidates
            and self.summary[each.name].notna().any()
        ]
        return {
            each.name: quantity or _quantity(each)
            for key, quantity in _MEASURES.items()
            for each in numbers
            if (each.role == key if quantity is None else each.name == key and not each.role)
        }

    @cached_property
    def _values(self) -> pd.DataFrame:
        return self.summary[list(self.measures)].astype(float)

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        return contrast_table(self.summary["participant"], self.factors, self._values)

    @cached_property
    def means(self) -> pd.DataFrame:
        """A row for each factor, level, participant and measure that has a value."""
        parts = []
        for factor, levels in self.factors.items():
            means = participant_means(self.summary["participant"], levels, self._values)
            long = means.melt(var_name="measure", value_name="mean", ignore_index=False).dropna()
            parts.append(long.reset_index().assign(factor=factor))
        columns = ["factor", "factor_level", "participant", "measure", "mean"]
        return pd.concat(parts, ignore_index=True)[columns] if parts else pd.DataFrame(columns=columns)

    def means_of(self, factor: str, measure: str) -> pd.DataFrame:
        """Of `means`, a row for each participant and a column for each level."""
        rows = self.means[(self.means["factor"] == factor) & (self.means["measure"] == measure)]
        return rows.pivot_table("mean", "participant", "factor_level").reindex(columns=self.levels(factor))

    def levels(self, factor: str) -> list[str]:
        return levels_of(self.factors[factor]) if factor != EVERYONE else [EVERYONE]

    def _split(self, rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
        yield rows.assign(factor=EVERYONE, factor_level=EVERYONE)
        if len(self.factors.columns):
            own, every = (
                pd.MultiIndex.from_frame(each[["session", "trial"]].astype(object))
                for each in (rows, self.summary)
            )
            for factor, levels in self.factors.set_axis(every).reindex(own).items():
                yield rows.assign(factor=factor, factor_level=levels.array)[levels.notna().to_numpy()]

    @cached_property
    def choice_shares(self) -> pd.DataFrame:
        attributes = [each.name for each in self._tables.columns("alternatives") if each.meaning == USERS_OWN]
        return choices.choice_shares(self._tables.parts("alternatives"), attributes, self._split)

    @cached_property
    def look_shares(self) -> pd.DataFrame:
        return choices.look_shares(self.summary, self._split) if len(self.summary) else pd.DataFrame()

    @cached_property
    def cascade(self) -> pd.DataFrame:
        return choices.cascade(self._tables.parts("cascade"), self._split)

    @property
    def notes(self) -> Iterator[str]:
        """Whole sentences on what was not compared or counted."""
        known = [*self._with_role("factor", "answer", "participant"), "condition", "group"]
        for name in self._named:
            if not any(is_named(column, [name]) for column in known):
                yield f'No trial has "{name}", which is named as a factor. {suggest(name, known)}'
        for factor, count in self._candidates.nunique().items():
            if count > MOST_LEVELS and factor not in self.mirrored:
                yield (
                    f'"{factor}" has {count} levels, and up to {MOST_LEVELS} are compared. '
                    "Fit a model to trial_summary instead."
                )
        for each in self._columns:
            if each.role == "answer" and each.kind == "text" and each.name not in self._candidates:
                given = self.summary[each.name].dropna()
                if 0 < len(texts := given[pd.to_numeric(given, errors="coerce").isna()]) < len(given) / 2:
                    yield f'"{each.name}" is not compared, as it has "{texts.iloc[0]}" among its numbers.'
        rows = self.summary.reindex(columns=["chosen", "chosen_position", "chosen_layer"])
        if len(unknown := rows.loc[rows["chosen"].notna() & rows.iloc[:, 1:].isna().all(axis=1), "chosen"]):
            yield (
                f"Left out of the choice results: {counted(len(unknown), 'choice')}, such as "
                f'"{unknown.iloc[0]}", for which the stimulus has no single AOI of that name.'
            )
