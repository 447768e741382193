"""An imported recording as an ordinary session."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from gazeway.core.arrays import Rows
from gazeway.core.errors import GazewayError
from gazeway.core.plan import Plan, PlannedPhase, PlannedTrial, PlannedValidation
from gazeway.core.samples import ClockJump
from gazeway.core.screen import Screen
from gazeway.core.text import tidy
from gazeway.importers.attaching import Attacher, blank_name, blank_stimuli
from gazeway.importers.positions import to_screen_px
from gazeway.importers.recording import Imported, TrialSpan, sample_rate_hz, usual_step_s
from gazeway.markers.layout import drawn_layout
from gazeway.sessions import events
from gazeway.sessions.format.datasets import conform
from gazeway.sessions.format.layout import FIXATION, IMPORTED_FIXATIONS
from gazeway.sessions.model import Header
from gazeway.sessions.writing.imported import write_imported

MAX_IMPORTED_TRIALS = 5000
MAX_NOTES = 20_000
_LONGEST_NAME = 200
_LONGEST_NOTE = 1000
_LONGEST_S = 1000 * 86_400


def trial_spans(recording: Imported) -> list[TrialSpan]:
    """The trials in order of time, within the samples' time, and without overlap."""
    times_s, durations_ms = recording.samples["host_time_s"], recording.durations_ms
    first_s, past_s = float(times_s.min()), float(times_s.max()) + usual_step_s(times_s)
    spans = sorted(recording.trials, key=lambda span: span.start_s)
    if spans and (durations_ms is not None or any(span.reply for span in spans)):
        # Such a trial may start before its first gaze, and last until a response.
        first_s, past_s = spans[0].start_s, spans[-1].end_s
    limits_s = [*(span.start_s for span in spans[1:]), past_s]
    clipped = (
        replace(
            span,
            name=tidy(span.name)[:_LONGEST_NAME] or "trial",
            start_s=max(span.start_s, first_s),
            end_s=min(span.end_s, limit_s, past_s),
        )
        for span, limit_s in zip(spans, limits_s, strict=False)
    )
    return [span for span in clipped if span.start_s < span.end_s] or [
        TrialSpan("recording", first_s, past_s)
    ]


def check_extent(recording: Imported, path: Path) -> None:
    times_s = recording.samples["host_time_s"]
    if not np.isfinite(times_s).all() or np.ptp(times_s) > _LONGEST_S:
        raise GazewayError(f"{path} has times that are missing or years apart. Check its time column.")
    if len(recording.trials) > MAX_IMPORTED_TRIALS:
        raise GazewayError(
            f"{path} has {len(recording.trials):,} trials in one recording, and {MAX_IMPORTED_TRIALS:,} "
            "can be imported. Check that its rows are in the order in which they were recorded."
        )


def write_session(
    recording: Imported, path: Path, screen: Screen, format_title: str, attacher: Attacher | None
) -> Header:
    """Write a recording that has its participant and its start. Its samples are converted in place."""
    scene, spans = recording.scene, trial_spans(recording)
    if scene:
        recording = replace(recording, unit="px", origin="top-left")
    samples, rate_hz = recording.samples, recording.tracker.rate_hz
    if recording.durations_ms is None and not rate_hz:
        rate_hz = sample_rate_hz(samples)
    tracker = replace(recording.tracker, gaze_frame="scene" if scene else "screen", rate_hz=rate_hz)
    to_screen_px(samples, recording.unit, recording.origin, screen)
    plan = Plan(f"Imported from {format_title}", _planned(spans), validation=PlannedValidation(False, False))
    markers = (scene.layout or drawn_layout(screen)) if scene else None
    header = Header(recording.participant, screen, tracker, plan, "", markers, format_title)
    stimuli = blank_stimuli((trial.stimulus for trial in plan.trials), screen)
    if attacher:
        header, stimuli = attacher.attach(header, stimuli)

    happened = [*_trial_events(spans), *(_clock_jumps(samples) if recording.durations_ms is None else ())]
    happened += [events.Noted(time_s, text[:_LONGEST_NOTE]) for time_s, text in recording.notes[:MAX_NOTES]]
    for start_s, end_s in recording.markers_lost_s:
        happened += [
            events.GapStarted(start_s, events.MARKERS_LOST),
            events.GapEnded(end_s, events.MARKERS_LOST),
        ]
    streams = {"samples": samples}
    if recording.durations_ms is not None:
        streams = {IMPORTED_FIXATIONS: (fixations := conform(samples, FIXATION))}
        fixations["duration_ms"] = recording.durations_ms
    if scene:
        streams["marker_frames"] = scene.frames
        first_s = min(samples["host_time_s"].min(), scene.frames["host_time_s"].min(initial=np.inf))
        happened.append(events.CameraSeen(float(first_s), scene.camera))
    write_imported(path, header, stimuli, streams, happened, recording.started_unix_s or 0.0)
    return header


def _plan_indices(spans: Sequence[TrialSpan]) -> Iterator[int]:
    unfinished: dict[str, int] = {}
    fresh = count()
    for span in spans:
        index = unfinished.pop(span.name) if span.name in unfinished else next(fresh)
        if span.outcome in ("repeated", "interrupted"):
            unfinished[span.name] = index
        yield index


def _planned(spans: Sequence[TrialSpan]) -> tuple[PlannedTrial, ...]:
    """A name that comes again gets a number, as in an experiment file."""
    taken, uses = {span.name for span in spans}, Counter[str]()
    fullest: dict[int, TrialSpan] = {}
    for index, span in zip(_plan_indices(spans), spans, strict=True):
        fullest[index] = max(fullest.get(index, span), span, key=lambda attempt: len(attempt.phases))
    trials = []
    for span in fullest.values():
        name = span.name
        uses[span.name] += 1
        while uses[span.name] > 1 and (name := f"{span.name} ({uses[span.name]})") in taken:
            uses[span.name] += 1
        names = [phase.name[:_LONGEST_NAME] for phase in span.phases] or ["view"]
        phases = tuple(PlannedPhase(phase, "view", None, "key", pan_zoom=False) for phase in names)
        trials.append(PlannedTrial(name, blank_name(span.name), phases))
    return tuple(trials)


def _trial_events(spans: Sequence[TrialSpan]) -> list[events.Event]:
    happened: list[events.Event] = []
    for index, span in zip(_plan_indices(spans), spans, strict=True):
        happened.append(events.TrialStarted(span.start_s, index))
        # Before the ends, so that what happens at the last moment is still in the trial.
        happened += _reply_events(span)
        for phase_index, phase in enumerate(span.phases or [span]):
            happened.append(events.PhaseStarted(min(phase.start_s, span.end_s), phase_index, phase.timed))
            happened.append(events.PhaseEnded(min(phase.end_s, span.end_s)))
        happened.append(events.TrialEnded(span.end_s, span.outcome))
    return happened


def _reply_events(span: TrialSpan) -> Iterator[events.Event]:
    if not (reply := span.reply):
        return
    at_s = float(np.fmin(span.start_s + reply.time_ms / 1000, span.end_s))
    if reply.chosen or reply.time_ms >= 0:
        chosen = reply.chosen[:_LONGEST_NAME]
        yield events.Responded(at_s, "click" if chosen else "key", chosen, timed=reply.time_ms >= 0)
    for question, answer in reply.answers.items():
        choice = int(answer) if answer.isdecimal() and len(answer) < 10 else 0
        yield events.Answered(span.end_s, question[:_LONGEST_NAME], answer[:_LONGEST_NOTE], choice, np.nan)


def _clock_jumps(samples: Rows) -> list[ClockJump]:
    host_s, device_s = samples["host_time_s"], samples["device_time_s"]
    afters = np.flatnonzero((device_s[1:] < device_s[:-1]) & (host_s[1:] > host_s[:-1]))[:MAX_NOTES] + 1
    return [ClockJump(float(host_s[i]), float(device_s[i - 1]), float(device_s[i])) for i in afters]
