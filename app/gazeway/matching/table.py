"""Matching a table of fixations that another tool detected."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from gazeway.core.arrays import Bools, Floats, Ints, runs
from gazeway.core.errors import GazewayError
from gazeway.core.gaze import Fixations
from gazeway.core.parameters import Parameters
from gazeway.core.screen import Screen
from gazeway.core.tables import Table
from gazeway.core.view import Box, View
from gazeway.matching.methods import Matcher
from gazeway.matching.route.evidence import Following, KnownLooks
from gazeway.matching.route.looks import interval_s
from gazeway.matching.route.parameters import RouteParameters
from gazeway.matching.route.session_error import SessionError
from gazeway.matching.scene import Matches, Scene
from gazeway.matching.viewing import Viewing
from gazeway.stimuli.network import Network

POSITION_COLUMNS = ("x_px", "y_px")
_TIME_COLUMNS = ("start_ms", "duration_ms")
_VIEW_COLUMNS = ("xmin_map", "ymin_map", "xmax_map", "ymax_map")
_TARGET_COLUMNS = ("target_x_px", "target_y_px")
# Stacked tables reuse trial names from one participant to the next.
_TRIAL_COLUMNS = ("participant", "trial")
# Between trials whose times do not say.
_PAUSE_MS = 3000.0


@dataclass(frozen=True, eq=False)
class FixationRows:
    """What a table's rows say, in its order. What it does not give is NaN."""

    fixations: Fixations
    bounds_map: Floats  # (n, 4): what filled the screen
    target_px: Floats  # (n, 2): the known place that was looked at
    sessions: list[list[Ints]]  # each session's trials, and each trial's rows in order of time

    @classmethod
    def of(cls, table: Table, bounds: Box | None) -> "FixationRows":
        """`bounds` stand for the rows that have no view of their own."""
        fixations, target_px = table_fixations(table), _all_or_none(table, _TARGET_COLUMNS)
        bounds_map = _all_or_none(table, _VIEW_COLUMNS)
        lacking = np.isnan(bounds_map[:, 0])
        _refuse_first(
            table,
            ~lacking & (bounds_map[:, :2] >= bounds_map[:, 2:]).any(axis=1),
            "has a view that encloses nothing. Each minimum must be below its maximum.",
        )
        if bounds is not None:
            bounds_map[lacking] = bounds
        elif _VIEW_COLUMNS[0] not in table:
            raise GazewayError(
                "Nothing says what the screen showed. Give --bounds XMIN YMIN XMAX YMAX, "
                f"or give {table.path} the columns {', '.join(_VIEW_COLUMNS)}."
            )
        else:
            needs_view = np.isfinite(fixations.xy_px).all(axis=1) & np.isnan(target_px[:, 0])
            _refuse_first(
                table, lacking & needs_view, "has no view. Fill it in, or give --bounds for such rows."
            )
        trials = _trial_rows(table, fixations)
        people = table.labels("participant") if "participant" in table else np.arange(len(table))
        sessions: dict[object, list[Ints]] = {}
        for rows in trials:
            sessions.setdefault(people[rows[0]], []).append(rows)
        return cls(fixations, bounds_map, target_px, list(sessions.values()))

    @property
    def on_map(self) -> Bools:
        """The rows that can get a feature."""
        return np.asarray(np.isnan(self.target_px[:, 0]) & np.isfinite(self.bounds_map[:, 0]))

    def xy_map(self, screen: Screen) -> Floats:
        """Each fixation's place on the map, through its own view."""
        (x, y), (xmin, ymin, xmax, ymax) = (self.fixations.xy_px / screen.size_px).T, self.bounds_map.T
        xy_map = np.column_stack([xmin + x * (xmax - xmin), ymax - y * (ymax - ymin)])
        return np.where(self.on_map[:, None], xy_map, np.nan)


def _all_or_none(table: Table, names: Sequence[str]) -> Floats:
    """Columns that make sense only together."""
    if not any(name in table for name in names):
        return np.full((len(table), len(names)), np.nan)
    values = table.numbers(*names).copy()
    given = np.isfinite(values)
    _refuse_first(
        table,
        given.any(axis=1) != given.all(axis=1),
        f"has only some of {', '.join(names)}. Give all or none.",
    )
    return np.where(given, values, np.nan)


def _refuse_first(table: Table, faulty: Bools, fault: str) -> None:
    if faulty.any():
        raise GazewayError(f"{table.path}, line {table.cells.index[faulty.argmax()]}, {fault}")


def table_fixations(table: Table) -> Fixations:
    """One for each row, in the table's order. Times that it does not give are NaN."""
    names = [*POSITION_COLUMNS, *(name for name in _TIME_COLUMNS if name in table)]
    columns = dict(zip(names, table.numbers(*names).T, strict=True))
    start_ms, duration_ms = (columns.get(name, np.full(len(table), np.nan)) for name in _TIME_COLUMNS)
    return Fixations(start_ms, duration_ms, np.column_stack([columns[name] for name in POSITION_COLUMNS]))


def _trial_rows(table: Table, fixations: Fixations) -> list[Ints]:
    """Each trial's rows in order of time. A row with no time stays behind the trial's row above it."""
    keys = [table.labels(name) for name in _TRIAL_COLUMNS if name in table] or [np.zeros(len(table), object)]
    return [
        start_ms.ffill().sort_values(kind="stable", na_position="first").index.to_numpy()
        for _, start_ms in pd.Series(fixations.start_ms).groupby(keys, sort=False)
    ]


def match_sessions(
    rows: FixationRows,
    sessions: Iterable[list[Ints]],
    network: Network,
    screen: Screen,
    matcher: Matcher,
    parameters: Parameters,
) -> Matches:
    """Match each of `rows.sessions` by itself. The result is in the table's order."""
    matches, on_map, xy_map = Matches.none(len(rows.fixations)), rows.on_map, rows.xy_map(screen)

    @cache
    def scene_of(bounds: Box, reach: Box) -> Scene:
        return Scene(network, View(bounds, screen.box_px), screen, None if reach == bounds else reach)

    def following(own: Ints, start_ms: float) -> Following:
        bounds, fixations = rows.bounds_map[own], rows.fixations[own]
        reach = *bounds[:, :2].min(axis=0).tolist(), *bounds[:, 2:].max(axis=0).tolist()
        scene = scene_of(tuple(bounds[0].tolist()), reach)
        return Following(
            start_ms, fixations, scene, _viewing(scene.view, bounds, fixations.xy_px, xy_map[own])
        )

    for trials in sessions:
        known, followings, parts, times_ms = [], [], [], []
        for trial, t_ms in zip(
            trials, _on_one_clock([rows.fixations.start_ms[each] for each in trials]), strict=True
        ):
            for start, end in zip(*runs(np.isfinite(rows.target_px[trial, 0])), strict=True):
                own = trial[start:end]
                known.append(
                    KnownLooks(t_ms[start:end].mean(), rows.fixations.xy_px[own], rows.target_px[own])
                )
            if len(own := trial[on_map[trial]]):
                parts.append(own)
                times_ms.append(t_ms[on_map[trial]])
                followings.append(following(own, times_ms[-1][0]))
        found = _match_session(followings, times_ms, known, screen, matcher, parameters)
        for own, part in zip(parts, found, strict=True):
            for name, column in vars(matches).items():
                column[own] = getattr(part, name)
    return matches


def _match_session(
    followings: list[Following],
    times_ms: list[Floats],
    known: list[KnownLooks],
    screen: Screen,
    matcher: Matcher,
    parameters: Parameters,
) -> list[Matches]:
    if isinstance(parameters, RouteParameters):
        # Only now is the compiler loaded.
        from gazeway.matching.route.session import fit_session

        return fit_session(followings, known, screen, parameters).matches
    error, found = SessionError.from_known(known, screen, RouteParameters()), []
    for each, t_ms in zip(followings, times_ms, strict=True):
        xy_px = each.fixations.xy_px - error.correction_px(t_ms, each.fixations.xy_px)
        matches = matcher.match(replace(each.fixations, xy_px=xy_px), each.scene, parameters, each.viewing)
        found.append(replace(matches, corrected_px=xy_px) if known else matches)
    return found


def _on_one_clock(starts_ms: list[Floats]) -> list[Floats]:
    """Each trial's times as given. If some lack or trials overlap, they follow in the table's order."""
    spans_ms = np.array(sorted((own[0], own[-1]) for own in starts_ms))
    if np.isfinite(np.concatenate(starts_ms)).all() and (spans_ms[1:, 0] > spans_ms[:-1, 1]).all():
        return starts_ms
    times_ms: list[Floats] = []
    for own in starts_ms:
        first_ms = times_ms[-1][-1] + _PAUSE_MS if times_ms else 0.0
        times_ms.append(first_ms + np.append(0, interval_s(np.diff(own)).cumsum()) * 1000)
    return times_ms


def _viewing(first: View, bounds_map: Floats, xy_px: Floats, xy_map: Floats) -> Viewing:
    viewing = Viewing.through(first, [View(tuple(each), first.viewport_px) for each in bounds_map.tolist()])
    # A log's views may differ a little in shape, by rounding or latitude. The place looked at must be right.
    apart_px = np.nan_to_num(xy_px - viewing.screen_from_scene(first.screen_from_map(xy_map)))
    return replace(viewing, shift_px=viewing.shift_px + np.where(np.abs(apart_px) > 0.5, apart_px, 0))


def check_room_for_matches(table: Table, prefix: str) -> None:
    """Scripts look for `feature_id`, so it must neither be overwritten nor hold an earlier result."""
    if f"{prefix}feature_id" in table:
        raise GazewayError(
            f"{table.path} already has a column {prefix}feature_id. Rename or remove it, "
            f"or keep it beside the new columns with --prefix new_{prefix}"
        )


def with_matches(
    table: Table, xy_map: Floats, network: Network, matches: Matches, prefix: str
) -> pd.DataFrame:
    """The table's own cells, and then the result's columns."""
    x_map, y_map = xy_map.T
    runners_up = replace(matches, segment=matches.runner_up)
    added = {
        "feature_id": matches.pick(network.feature_ids),
        "feature_name": matches.pick(network.names),
        "distance_px": matches.distance_px.round(3),
        "x_map": x_map.round(8),
        "y_map": y_map.round(8),
        "layer": matches.pick(network.layers),
        "confidence": matches.confidence.round(3),
        "runner_up_id": runners_up.pick(network.feature_ids),
        "runner_up_layer": runners_up.pick(network.layers),
        "rival": matches.rival,
    }
    if np.isfinite(matches.corrected_px).any():
        added["corrected_x_px"], added["corrected_y_px"] = matches.corrected_px.round(3).T
    added["street"] = replace(matches, segment=matches.street_segment).pick(network.street_names)
    added["street_confidence"] = matches.street_confidence.round(3)
    frame = table.cells.copy()
    for name, values in added.items():
        header = prefix + name
        while header in table:
            header = f"match_{header}"
        frame[header] = values
    return frame
