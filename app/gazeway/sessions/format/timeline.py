"""From each part's events, on its own host clock, to tables on the session's one time axis."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TypeVar, assert_never

import numpy as np

from gazeway.core.arrays import Floats, Rows
from gazeway.core.plan import Plan
from gazeway.core.samples import ClockJump, ClockOffset
from gazeway.sessions import events
from gazeway.sessions.format.journal import Entry, WallClockRead
from gazeway.sessions.format.layout import BOUNDS_COLUMNS, BOX_COLUMNS, STREAMS, TABLES
from gazeway.sessions.format.validations import ValidationRows
from gazeway.sessions.format.values import Record, fields_of
from gazeway.sessions.recovering.sources import PartSource

Times = TypeVar("Times", float, Floats)

# Between two parts whose wall clocks say that the later one came first.
_LEAST_BREAK_MS = 1000.0
_NOWHERE = math.nan, math.nan
BETWEEN_PARTS = "recording interrupted"
_STEPS = (
    events.TrialStarted
    | events.TrialResumed
    | events.TrialEnded
    | events.PhaseStarted
    | events.PhaseEnded
    | events.StepFinished
    | events.ValidationEvent
)


@dataclass(frozen=True)
class PartClock:
    first_host_s: float
    last_host_s: float
    first_unix_s: float
    # One moment on both axes.
    origin_host_s: float
    origin_ms: float = 0.0

    def t_ms(self, host_time_s: Times) -> Times:
        return (host_time_s - self.origin_host_s) * 1000 + self.origin_ms

    @property
    def start_ms(self) -> float:
        return self.t_ms(self.first_host_s)

    @property
    def end_ms(self) -> float:
        return self.t_ms(self.last_host_s)


def taken_at_s(rows: Rows) -> Floats:
    """Host time, or for a row without one its arrival. NaN if it has neither."""
    times_s = rows["host_time_s"]
    if "arrival_time_s" in (rows.dtype.names or ()):
        times_s = np.where(np.isfinite(times_s), times_s, rows["arrival_time_s"])
    return np.where(np.isfinite(times_s), times_s, np.nan)


def _extremes_s(blocks: Iterable[Rows]) -> list[float]:
    known = (times_s[~np.isnan(times_s)] for times_s in map(taken_at_s, blocks))
    return [float(end) for times_s in known if len(times_s) for end in (times_s.min(), times_s.max())]


def place_parts(sources: Sequence[PartSource]) -> list[PartClock]:
    """Zero is the first sample. The wall clock spaces the parts, unless it would make them overlap."""
    clocks: list[PartClock] = []
    zero_ms = None
    for source in sources:
        extremes_s = {stream: _extremes_s(source.blocks(stream)) for stream in STREAMS}
        times_s = [entry.host_time_s for entry in source.entries if math.isfinite(entry.host_time_s)]
        times_s += [time_s for extremes in extremes_s.values() for time_s in extremes]
        first_s, last_s = min(times_s, default=0.0), max(times_s, default=0.0)
        anchors = (entry for entry in source.entries if isinstance(entry, WallClockRead))
        anchor = next(anchors, WallClockRead(first_s, source.info.created_unix_s))
        first_unix_s = anchor.unix_time_s + first_s - anchor.host_time_s
        clock = PartClock(first_s, last_s, first_unix_s, min(extremes_s["samples"], default=first_s))
        if clocks:
            by_wall_ms = clocks[-1].start_ms + (first_unix_s - clocks[-1].first_unix_s) * 1000
            start_ms = max(by_wall_ms, clocks[-1].end_ms + _LEAST_BREAK_MS)
            clock = replace(clock, origin_ms=start_ms - clock.start_ms)
        if zero_ms is None and extremes_s["samples"]:
            zero_ms = clock.origin_ms
        clocks.append(clock)
    return [replace(clock, origin_ms=clock.origin_ms - (zero_ms or 0.0)) for clock in clocks]


def trials_left(plan: Plan, trials: Sequence[Record]) -> tuple[int, ...]:
    """The plan indices still to be run. One that is half done comes first."""
    half_done = [trial["plan_index"] for trial in trials[-1:] if trial["half_done"]]
    last_outcomes = {trial["plan_index"]: trial["outcome"] for trial in trials}
    completed = {trial["plan_index"] for trial in trials if trial["outcome"] == "completed"}
    to_run = (i for i in range(len(plan.trials)) if i not in completed and last_outcomes.get(i) != "skipped")
    return tuple(dict.fromkeys([*half_done, *to_run]))


def finished_steps(tables: Mapping[str, Sequence[Record]]) -> frozenset[str]:
    """The keys of the steps that stand: those of a half-done trial, and those outside any trial."""
    numbers = {0, *(trial["trial"] for trial in tables["trials"][-1:] if trial["half_done"])}
    return frozenset(step["key"] for step in tables["finished_steps"] if step["trial"] in numbers)


def is_complete(plan: Plan, tables: Mapping[str, Sequence[Record]]) -> bool:
    return not trials_left(plan, tables["trials"]) and plan.page_keys <= finished_steps(tables)


def _in_order(entries: Iterable[Entry]) -> list[tuple[float, Entry]]:
    """By time, as threads report late. But the run's steps keep their order, whatever their stamps."""
    timed = []
    step_s = -math.inf
    for entry in entries:
        if math.isfinite(time_s := entry.host_time_s):
            if isinstance(entry, _STEPS):
                time_s = step_s = max(step_s, time_s)
            timed.append((time_s, entry))
    return sorted(timed, key=lambda pair: pair[0])


class Timeline:
    """`tables` holds the rows of layout.TABLES, for the parts added so far."""

    def __init__(self, plan: Plan) -> None:
        self.tables: dict[str, list[Record]] = {name: [] for name in TABLES}
        self._plan = plan
        self._attempts: Counter[str] = Counter()
        # The rows that have not ended yet.
        self._trial: Record | None = None
        self._phase: Record | None = None
        self._gaps: dict[str, Record] = {}
        # Of the latest attempt: how many phases are finished, and whether its steps all are.
        self._finished_phases = 0
        self._is_through = False
        # A trial was resumed, and no step has been finished since.
        self._is_resuming = False
        self._validations = ValidationRows(self.tables["validations"], self.tables["validation_targets"])

    def add_part(self, source: PartSource, clock: PartClock) -> None:
        parts = self.tables["parts"]
        if parts:
            self._row("gaps", start_ms=parts[-1]["end_ms"], end_ms=clock.start_ms, reason=BETWEEN_PARTS)
        self._row(
            "parts",
            part=len(parts) + 1,
            start_ms=clock.start_ms,
            end_ms=clock.end_ms,
            started_utc=datetime.fromtimestamp(clock.first_unix_s, UTC).isoformat(timespec="milliseconds"),
            start_host_time_s=clock.first_host_s,
            tracker=source.info.tracker.name,
            simulated=source.info.tracker.simulated,
        )
        for host_time_s, entry in _in_order(source.entries):
            self._add(entry, clock.t_ms(host_time_s), len(parts))
        self._end_trial(clock.end_ms, "interrupted")
        self._validations.end(clock.end_ms)
        while self._gaps:
            self._gaps.popitem()[1]["end_ms"] = clock.end_ms

    def _add(self, entry: Entry, t_ms: float, part: int) -> None:
        trial = self._trial["trial"] if self._trial else 0
        match entry:
            case events.TrialStarted():
                self._start_trial(t_ms, part, entry.plan_index)
            case events.TrialSetAside():
                if ended := [row for row in self.tables["trials"] if row is not self._trial]:
                    latest = max(ended, key=lambda row: (row["last_part"], row["end_ms"]))
                    latest.update(outcome="repeated", half_done=False)
            case events.TrialResumed():
                self._resume_trial(t_ms, part, entry.plan_index)
            case events.StepFinished():
                self._row("finished_steps", t_ms=t_ms, trial=trial, key=entry.key)
                self._finish_step(entry.ends_trial)
            case events.TrialEnded():
                self._end_trial(t_ms, entry.outcome)
            case events.PhaseStarted():
                self._start_phase(t_ms, entry.phase_index, timed=entry.timed)
            case events.PhaseEnded():
                self._end_phase(t_ms)
            case events.ViewChanged(view=view):
                sides = zip(BOUNDS_COLUMNS + BOX_COLUMNS, view.bounds_map + view.viewport_px, strict=True)
                self._row("views", t_ms=t_ms, trial=trial, **dict(sides))
            case events.Responded():
                numbers = (*(entry.xy_px or _NOWHERE), *(entry.xy_map or _NOWHERE))
                place = dict(zip(("x_px", "y_px", "x_map", "y_map"), numbers, strict=True))
                self._row("responses", t_ms=t_ms, trial=trial, **place, **fields_of(entry))
            case events.WayDrawn(goal_map=(x_map, y_map)):
                points = " ".join(str(number) for point in entry.xy_map for number in point)
                way = {"points_map": points, "goal_x_map": x_map, "goal_y_map": y_map}
                self._row("ways", t_ms=t_ms, trial=trial, **way, **fields_of(entry))
            case events.Answered(response_time_s=taken_s):
                timing = {"response_time_ms": taken_s * 1000, "asked_again": self._is_resuming}
                self._row("answers", t_ms=t_ms, trial=trial, **timing, **fields_of(entry))
            case events.Noted():
                self._row("notes", t_ms=t_ms, trial=trial, text=entry.text)
            case events.GapStarted(reason=reason):
                if reason not in self._gaps:
                    self._gaps[reason] = self._row("gaps", start_ms=t_ms, reason=reason)
            case events.GapEnded(reason=reason):
                if reason in self._gaps:
                    self._gaps.pop(reason)["end_ms"] = t_ms
            case ClockOffset():
                self._row("clock_offsets", t_ms=t_ms, part=part, **fields_of(entry))
            case ClockJump():
                self._row("clock_jumps", t_ms=t_ms, part=part, **fields_of(entry))
            case events.MessagesSkipped():
                self._row("skipped_messages", t_ms=t_ms, part=part, count=entry.count)
            case events.Calibrated():
                self._row("calibrations", t_ms=t_ms, part=part, **fields_of(entry))
            case events.CameraSeen(camera=camera):
                lens = fields_of(camera) | {"distortion": " ".join(map(str, camera.distortion))}
                self._row("cameras", t_ms=t_ms, part=part, **lens)
            case (
                events.ValidationStarted()
                | events.TargetShown()
                | events.ValidationEnded()
                | events.ValidationJudged()
            ):
                self._validations.add(entry, t_ms, part)
            case events.ConsentDeclined():
                self._row("consent_declined", t_ms=t_ms, page=entry.page)
            case WallClockRead():
                pass
            case _:
                assert_never(entry)

    def _row(self, table: str, /, **columns: object) -> Record:
        self.tables[table].append(columns)
        return columns

    def _start_trial(self, t_ms: float, part: int, plan_index: int) -> None:
        self._end_trial(t_ms, "interrupted")
        self._validations.end(t_ms)
        planned = self._plan.trials[plan_index]
        self._attempts[planned.name] += 1
        self._finished_phases, self._is_through, self._is_resuming = 0, False, False
        self._trial = self._row(
            "trials",
            trial=len(self.tables["trials"]) + 1,
            part=part,
            last_part=part,
            plan_index=plan_index,
            attempt=self._attempts[planned.name],
            start_ms=t_ms,
            **fields_of(planned),
        )

    def _resume_trial(self, t_ms: float, part: int, plan_index: int) -> None:
        latest = self.tables["trials"][-1:]
        if latest and latest[0].get("half_done") and latest[0]["plan_index"] == plan_index:
            self._validations.end(t_ms)
            self._trial, self._is_resuming = latest[0], True
            self._trial["last_part"] = part
        else:
            # The part in which it began is lost.
            self._start_trial(t_ms, part, plan_index)

    def _finish_step(self, ends_trial: bool) -> None:
        self._is_resuming = False
        if self._trial:
            self._is_through = ends_trial
            self._finished_phases += self._phase is not None

    def _end_trial(self, t_ms: float, outcome: events.Outcome) -> None:
        self._end_phase(t_ms)
        if self._trial:
            is_cut = outcome == "interrupted" and self._finished_phases > 0
            self._trial["half_done"] = is_cut and not self._is_through
            # Its gaze and responses are whole, so it counts even if a question is never answered.
            if is_cut and self._finished_phases == len(self._trial["phases"]):
                outcome = "completed"
            # A trial that is redone in a later part keeps its old attempt until the new one is whole.
            for row in self.tables["trials"][:-1]:
                if (
                    row["plan_index"] == self._trial["plan_index"]
                    and row.get("outcome") == outcome == "completed"
                ):
                    row["outcome"] = "repeated"
            self._trial.update(end_ms=t_ms, outcome=outcome)
        self._trial = None

    def _start_phase(self, t_ms: float, phase_index: int, *, timed: bool) -> None:
        self._end_phase(t_ms)
        if self._trial:
            phases, which = self.tables["phases"], (self._trial["trial"], phase_index)
            if self._is_resuming and phases and (phases[-1]["trial"], phases[-1]["index"]) == which:
                self.tables["cut_phases"].append(phases.pop())
            planned = fields_of(self._trial["phases"][phase_index]) | {"timed": timed}
            self._phase = self._row("phases", trial=which[0], index=phase_index, start_ms=t_ms, **planned)

    def _end_phase(self, t_ms: float) -> None:
        if self._phase:
            self._phase["end_ms"] = t_ms
        self._phase = None


def tabulate(
    plan: Plan, sources: Sequence[PartSource], clocks: Sequence[PartClock]
) -> dict[str, list[Record]]:
    timeline = Timeline(plan)
    for source, clock in zip(sources, clocks, strict=True):
        timeline.add_part(source, clock)
    return timeline.tables
