"""The one list of a session's tables. Python, the command line, the menu, a study and the manual read it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import pandas as pd

from gazeway.analysis.results import Results
from gazeway.analysis.settings import check_matcher
from gazeway.analysis.tables import catalogs, choices, gaze, movements, summary, trials
from gazeway.analysis.tables.attention import AOIS, FEATURES, STREETS, attention_table, transitions_table
from gazeway.analysis.tables.columns import with_missing_values
from gazeway.analysis.tables.edits import edits_table
from gazeway.core.errors import GazewayError, suggest
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.maps import MapStimulus

Build = Callable[[Results, Sequence[str]], pd.DataFrame]


@dataclass(frozen=True)
class TableKind:
    title: str
    # It completes "A row for each".
    row: str
    # Takes the results, and the matchers to use in place of each task's own.
    build: Build
    # What it is made of, which says whose parameters bear on it.
    source: Literal["session", "fixations", "matches", "catalogs"]
    # The kind of stimulus without which it has no rows.
    needs: type | None = None
    # What a study takes of each session, if that is less.
    build_for_study: Build | None = None


_of_catalogs = partial(TableKind, source="catalogs", needs=CatalogStimulus)

TABLES = {
    "trial_summary": TableKind(
        "One row for each trial",
        "trial, with its [factors, response, answers and gaze](results.md#one-row-for-each-trial)",
        summary.summary_table,
        "matches",
        build_for_study=summary.summary_for_study,
    ),
    "samples": TableKind("Samples", "sample, between trials too", gaze.samples_table, "session"),
    "fixations": TableKind(
        "Fixations", "fixation made while a stimulus was on screen", gaze.fixations_table, "fixations"
    ),
    "saccades": TableKind(
        "Saccades", "step from one fixation to the next", movements.saccades_table, "fixations"
    ),
    "matches": TableKind("Matches", "fixation, with its feature or item", gaze.matches_table, "matches"),
    "aois": TableKind(
        "Dwell by AOI",
        "[AOI](aois.md) at every level, in each phase",
        partial(attention_table, about=AOIS, unseen="few"),
        "matches",
    ),
    "features": TableKind(
        "Dwell by feature",
        "feature or item in each phase",
        partial(attention_table, about=FEATURES, unseen="all"),
        "matches",
        build_for_study=partial(attention_table, about=FEATURES, unseen="items"),
    ),
    "streets": TableKind(
        "Dwell by street",
        "street in each phase",
        partial(attention_table, about=STREETS, unseen="all"),
        "matches",
        MapStimulus,
        build_for_study=partial(attention_table, about=STREETS, unseen="items"),
    ),
    "transitions": TableKind(
        "Transitions",
        "move between two AOIs that occurred in a phase, at every level",
        transitions_table,
        "matches",
    ),
    "edits": TableKind(
        "Edits by hand", "[edit by hand](mending.md), applied or not", edits_table, "fixations"
    ),
    "trials": TableKind(
        "Trials and responses", "phase of each trial, with its response", trials.trials_table, "session"
    ),
    "answers": TableKind("Answers to questions", "answer to a question", trials.answers_table, "session"),
    "alternatives": TableKind(
        "What was on offer",
        "product, drawn AOI or feature on offer in a [choice](results.md#choices)",
        choices.alternatives_table,
        "matches",
    ),
    "cascade": TableKind(
        "Gaze before the choice",
        "tenth of a second in the last three before a choice, with its share of gaze",
        choices.cascade_table,
        "matches",
    ),
    "views": TableKind(
        "Views of a moving map",
        "view of a map that pans or zooms",
        movements.views_table,
        "fixations",
        MapStimulus,
    ),
    "scores": TableKind(
        "Matcher scores",
        "completed trial with a route, practice aside: the 2012 paper's Table 2",
        trials.scores_table,
        "fixations",
        MapStimulus,
    ),
    "quality": TableKind(
        "Trial quality",
        "attempt at a trial: its loss, gaps and accuracy, and whether it is [usable](quality.md)",
        trials.quality_table,
        "session",
    ),
    "validations": TableKind("Validations", "target of each validation", trials.validations_table, "session"),
    "regions": _of_catalogs(
        "Dwell by part of an item",
        "region of a [catalog](catalogs.md) in each phase",
        partial(catalogs.dwell_table, level="region"),
    ),
    "items": _of_catalogs("Dwell by item", "item in each phase", partial(catalogs.dwell_table, level="item")),
    "categories": _of_catalogs(
        "Dwell by category", "widest category in each phase", partial(catalogs.dwell_table, level="category")
    ),
    "comparisons": _of_catalogs(
        "X-Y-X comparisons", "look from item X to item Y and back", catalogs.comparisons_table
    ),
    "choice_share": _of_catalogs(
        "Share on the chosen item",
        "half second of a trial with a choice, with the chosen item's share of gaze",
        catalogs.choice_share_table,
    ),
    "intervals": _of_catalogs("Intervals", "labelled interval at each scale", catalogs.intervals_table),
    "triplets": _of_catalogs("Triplets", "kind of triplet in each phase", catalogs.triplets_table),
}


def session_table(results: Results, name: str, methods: str | Sequence[str] = ()) -> pd.DataFrame:
    if name not in TABLES:
        raise GazewayError(f'There is no table "{name}". {suggest(name, TABLES)}')
    return with_missing_values(TABLES[name].build(results, matchers_named(methods)))


def matchers_named(methods: str | Sequence[str]) -> list[str]:
    """Check one matcher's name, or several."""
    return [check_matcher(each) for each in dict.fromkeys([methods] if isinstance(methods, str) else methods)]
