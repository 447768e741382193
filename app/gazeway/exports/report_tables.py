"""The report's tables, as plain text in rows. The page escapes it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gazeway.analysis.aoi.maps import ROAD_CLASS
from gazeway.analysis.aoi.model import level_title
from gazeway.analysis.settings import AOIS, AUTO, PATTERNS, QUALITY, STATES, STREETS
from gazeway.analysis.study.aggregate import Attention, StimulusAttention
from gazeway.analysis.study.inclusion import Inclusion
from gazeway.analysis.study.run import StudyResults
from gazeway.exports.contrast_text import NONE, number
from gazeway.exports.figures import SIGMA_DEG
from gazeway.fixations.methods import DETECTORS
from gazeway.matching.methods import MATCHERS
from gazeway.sessions.filenames import natural_order

MOST_OWN, _MOST_DRAWN = 8, 40
# As many as fit a printed page.
_GRID_COLUMNS = 16
_TITLES = {
    **{name: f"Fixations: {each.title}" for name, each in DETECTORS.items()},
    **{name: f"Matcher: {each.title}" for name, each in MATCHERS.items()},
    PATTERNS: "Catalog patterns",
    STATES: "Catalog states",
    QUALITY: "Quality limits",
    AOIS: "Drawn AOIs",
    STREETS: "Streets",
}


@dataclass(frozen=True)
class Cell:
    text: str
    style: str = ""
    hint: str = ""


@dataclass(frozen=True)
class Table:
    head: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    # The columns that hold numbers.
    numbers: range = range(0)
    caption: str = ""
    foot: Sequence[str | Cell] = ()


def summary(results: StudyResults) -> list[tuple[str, str]]:
    """Pairs of a figure and what it is."""
    inclusion, rows = results.inclusion, results.inclusion.counting
    included, run = inclusion.trial_count
    figures = [
        (f"{rows['participant'].nunique()} of {len(inclusion.grid)}", "participants included"),
        (f"{included:,} of {run:,}", "trials included"),
        (f"{len(results.stimuli):,}", "stimulus" if len(results.stimuli) == 1 else "stimuli"),
    ]
    if included and rows["eye_loss"].notna().any():
        figures.append((f"{number(100 * rows['eye_loss'].mean())} %", "mean eye loss"))
    if len(errors_deg := validation_errors_deg(inclusion)):
        figures.append((f"{errors_deg.mean():.2f}°", "validation error"))
    return figures


def validation_errors_deg(inclusion: Inclusion) -> "pd.Series[float]":
    """The report's one figure for accuracy: each participant's mean `accuracy_deg` over included trials."""
    rows = inclusion.counting.reindex(columns=["participant", "accuracy_deg"])
    return rows.groupby("participant")["accuracy_deg"].mean().dropna()


def quality_grids(inclusion: Inclusion) -> Iterator[Table]:
    """Each cell has the eye loss in per cent, and a sign where the trial does not simply count."""
    cells = {(row["participant"], row["trial_name"]): row for row in inclusion.cells.to_dict("records")}

    def cell(participant: str, trial: str) -> Cell:
        if (row := cells.get((participant, trial))) is None:
            return Cell("·", "absent", "Not run")
        loss, why = number(100 * row["eye_loss"], 0), row["decision_reason"]
        if not row["included"]:
            return Cell(f"✕ {loss}", "out", f"Excluded: {why}")
        if not row["usable"]:
            return Cell(f"! {loss}", "kept", f"Kept despite {row['reason']}: {why}")
        return Cell(loss, "in")

    names = list(inclusion.grid.columns)
    for first in range(0, len(names), _GRID_COLUMNS):
        part = names[first : first + _GRID_COLUMNS]
        yield Table(
            ["Participant", *part],
            [[who, *(cell(who, name) for name in part)] for who in inclusion.grid.index],
        )


def exclusions(inclusion: Inclusion) -> Table:
    """List what was excluded, and what was kept by hand against the limits."""
    rows = []
    decided = inclusion.trials[~inclusion.trials["practice"] & (inclusion.trials["decided_by"] != "")]
    keys = ["participant", "included", "decided_by", "decision_reason"]
    for (who, included, by, reason), own in decided.groupby(keys, sort=False):
        verdict = {"hand": "Excluded by hand", "rule": "Excluded by the limits", "design": "Not counted"}[by]
        names = own["trial_name"] + (", attempt " + own["attempt"].astype(str) if by == "design" else "")
        trials = ("; " if by == "design" else ", ").join(dict.fromkeys(names))
        rows.append([who, trials, "Included by hand" if included else verdict, reason])
    return Table(["Participant", "Trials", "Decision", "Reason"], rows)


def groups(inclusion: Inclusion) -> Table:
    rows = []
    for group, own in sorted(inclusion.trials.groupby("group"), key=lambda pair: natural_order(pair[0])):
        counting = own[own["included"]]
        people = list(dict.fromkeys(counting["participant"]))
        rows.append([group or "In no group", f"{len(people)}", f"{len(counting)}", ", ".join(people)])
    has_groups = (inclusion.trials["group"] != "").any()
    return Table(["Group", "Participants", "Trials", "Included"], rows if has_groups else [], range(1, 3))


def reported_levels(stimulus: StimulusAttention) -> list[str]:
    told = "group", "attribute", ROAD_CLASS, "class", *stimulus.main_levels
    return [level for level in stimulus.levels if level in told]


def top_aois(attention: Attention, level: str, *, few: bool = False) -> Table:
    """The longest seen. What a user drew is listed even if nobody looked at it, unless `few` are wanted."""
    found = attention.measures([level])
    is_drawn = level in ("drawn", "group") and not few
    longest = np.argsort(-found["dwell_ms"], kind="stable")
    seen = longest[(found["fixations"][longest] > 0) | is_drawn][: _MOST_DRAWN if is_drawn else MOST_OWN]
    rows = [
        [
            attention.stimulus.aois["aoi"].iat[row["aoi"]],
            f"{row['participants_looked']} of {row['participants']}",
            number(row["mean_dwell_ms"] / 1000, 2),
            number(100 * row["mean_dwell_share"]),
            number(row["mean_fixations"]),
            number(row["mean_visits"]),
            number(row["mean_first_look_ms"] / 1000, 2),
        ]
        for row in ({name: own[at] for name, own in found.items()} for at in seen)
    ]
    measures = ["Looked", "Dwell (s)", "Share (%)", "Fixations", "Visits", "First look (s)"]
    return Table([level_title(level), *measures], rows, range(1, 7))


def scores(results: StudyResults) -> Table:
    def row(name: str, own: pd.DataFrame) -> list[str | Cell]:
        means = [number(100 * own[method].mean()) for method in MATCHERS]
        best = number(100 * own[list(MATCHERS)].mean().max())
        cells = (Cell(mean, "best" * (mean == best != NONE)) for mean in means)
        # No other matcher looks for rivals.
        rivals = f"{own['rival'].sum()}" if results.settings.matcher_for("follow") == "route" else NONE
        return [name, f"{own['participant'].nunique()}", *cells, rivals]

    by_trial = sorted(results.scores.groupby("trial_name"), key=lambda pair: natural_order(pair[0]))
    head = ["Trial", "Participants", *(each.title for each in MATCHERS.values()), "With a rival"]
    foot = row("All trials", results.scores) if len(by_trial) > 1 else []
    return Table(head, [row(*pair) for pair in by_trial], range(1, len(head)), foot=foot)


def rivals(results: StudyResults) -> Table:
    flagged = results.scores[results.scores["rival"].astype(bool)].groupby("trial_name")["participant"]
    rows = [[name, ", ".join(dict.fromkeys(people))] for name, people in flagged]
    return Table(["Trial", "Participants with a rival"], sorted(rows, key=lambda row: natural_order(row[0])))


def state_accuracies(results: StudyResults) -> Table:
    rows = []
    for each in results.states.compare() if results.states else ():
        found = each.evaluation
        low, high = (number(100 * end) for end in found.interval)
        rows.append(
            [
                *(" vs ".join(each.states), each.method, number(100 * found.accuracy)),
                NONE if low == NONE else f"{low} to {high}",
                number(100 / len(each.states)),
                NONE if pd.isna(found.p_value) else f"{found.p_value:.2g}",
                number(100 * each.leave_one_out),
            ]
        )
    head = ["States", "Method", "Accuracy (%)", "95 % interval", "Chance (%)", "p", "Leave-one-out (%)"]
    return Table(head, rows, range(2, 7))


def learned_states(results: StudyResults) -> Table:
    rows = [
        [
            state.name,
            number(100 * state.share, 0),
            "; ".join(f"{activity} ({100 * share:.0f} %)" for activity, share in state.activities[:3]),
        ]
        for state in (results.states.learned_states if results.states else ())
    ]
    return Table(["Learned state", "Share (%)", "Consists mostly of"], rows, range(1, 2))


def parameters(results: StudyResults) -> Iterator[Table]:
    """List the parameters of every method that gave a figure. A value that is not the default is marked."""
    settings, head = results.settings, ["Parameter", "Value", "Meaning"]
    general: list[list[str | Cell]] = [
        ["fixations", ", ".join(results.detectors) or "imported", "The fixation detector."],
        [
            "matcher",
            Cell(settings.matcher, "changed" * (settings.matcher != AUTO)),
            f"The matcher for maps. With {AUTO}, each task has its own.",
        ],
        [
            "correction",
            Cell(str(settings.correction).lower(), "changed" * (not settings.correction)),
            "Whether the corrections fitted to validations are applied.",
        ],
        ["heat maps", f"{SIGMA_DEG:g}°", "The standard deviation of their Gaussian smoothing."],
    ]
    if settings.camera:
        general.append(["camera", Cell(settings.camera.path.name, "changed"), "The scene camera's model."])
    yield Table(head, general, caption="General")
    used = [*results.detectors, *results.matchers, *(MATCHERS if len(results.scores) else ())]
    of_levels = {"street": STREETS, "drawn": AOIS, "item": PATTERNS}
    used += [method for level, method in of_levels.items() if level in results.levels]
    for method in dict.fromkeys([QUALITY, *used, *[STATES] * bool(results.states)]):
        values = settings.parameters(method)
        rows: list[list[str | Cell]] = [
            [
                f"{method}.{name}",
                Cell(_value(value), "changed" * (value != type(values).model_fields[name].default)),
                type(values).model_fields[name].description or "",
            ]
            for name, value in values
        ]
        yield Table(head, rows, caption=_TITLES[method])


def _value(value: object) -> str:
    return "automatic" if value is None else str(value).removesuffix(".0")
