"""One recording as another tool's file has it, and what the user adds to it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from gazeway.core.arrays import Floats, Ints, Objects, Rows
from gazeway.core.markers import Camera, MarkerLayout
from gazeway.core.samples import TrackerInfo, blank_samples
from gazeway.core.timing import TimeUnit, measured_rate_hz
from gazeway.sessions.events import Outcome

# "fraction" and "percent" are of the screen's width and height; "height" is of its height on both axes.
PositionUnit = Literal["px", "fraction", "percent", "height", "mm", "cm", "deg"]
# y counts upward from "bottom-left" and from "centre".
Origin = Literal["top-left", "bottom-left", "centre", "centre-y-down"]

MAX_FILE_BYTES = 2_000_000_000
_BARE = np.dtype([(name, "f8") for name in ("host_time_s", "device_time_s", "x_px", "y_px")])
# Time that steps back by less than this belongs to samples out of order, and by more to a clock's restart.
_LATE_S = 0.1


@dataclass(frozen=True)
class Reply:
    """What a person did in one trial."""

    chosen: str
    time_ms: float  # from the trial's start, or NaN
    answers: Mapping[str, str]  # by question


@dataclass(frozen=True, eq=False)
class Responses:
    path: Path
    # By participant and then by trial, in folded spelling. A trial that was shown again has several.
    replies: Mapping[str, Mapping[str, Sequence[Reply]]]
    # Of a table that names no participant: who has been given its choices.
    taken_by: list[str] = field(default_factory=list, compare=False)


@dataclass(frozen=True)
class Answers:
    """What the user says of a file. It wins over what the file says."""

    screen_px: tuple[int, int] | None = None
    screen_mm: tuple[float, float] | None = None
    distance_mm: float | None = None
    participant: str | None = None
    position_unit: PositionUnit | None = None
    origin: Origin | None = None
    # Of a table: its time unit, and by role, such as "time" or "x", a column's header or number.
    time_unit: TimeUnit | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    # What people chose and answered.
    responses: Responses | None = None
    # Of a head-mounted tracker.
    video: Path | None = None
    camera: Path | None = None
    # A session recorded with the same printed markers. Without one, they are those that Gazeway draws.
    markers: Path | None = None
    # Hears a doubt about the screen before a session is written with it, and may raise to cancel.
    confirm: Callable[[str], object] = field(default=lambda _doubt: None, compare=False)
    # Hears the share of a scene video that has been searched, and may raise to cancel.
    progress: Callable[[float], object] = field(default=lambda _share: None, compare=False)


@dataclass(frozen=True)
class TrialSpan:
    """A trial from `start_s` up to, but not at, `end_s`, on the axis of `host_time_s`. Names may repeat."""

    name: str
    start_s: float
    end_s: float
    # Its stretches with the stimulus on screen, in order. With none, that is the whole trial.
    phases: Sequence["TrialSpan"] = ()
    # After one that was repeated or interrupted, the next of its name is a further attempt.
    outcome: Outcome = "completed"
    reply: Reply | None = None
    # False where the file does not say when the stimulus appeared, and the first fixation stands in.
    timed: bool = True


@dataclass(frozen=True, eq=False)
class SceneMarkers:
    """Where a scene camera saw the screen. `frames` has the dtype MARKER_FRAME."""

    frames: Rows
    camera: Camera
    # None stands for the markers that Gazeway draws on this screen.
    layout: MarkerLayout | None = None


@dataclass(frozen=True, eq=False)
class Imported:
    """`samples` are SAMPLE rows from `timed_samples`, with NaN for lost gaze.

    Their positions are in `unit` from `origin`, and with a `scene` in that camera's pixels. A reader may
    leave `x_px` and `y_px` empty: they become the mean of the valid eyes. What the file does not say is None.
    """

    samples: Rows
    tracker: TrackerInfo
    unit: PositionUnit = "px"
    origin: Origin = "top-left"
    # Of a table of fixations. `samples` then has a row for each one's start, in order of time.
    durations_ms: Floats | None = None
    # With none, the whole recording is one trial.
    trials: Sequence[TrialSpan] = ()
    notes: Sequence[tuple[float, str]] = ()  # (host_time_s, text)
    # (start, end) on the same axis, while too few markers were in sight for the other tool to place gaze.
    markers_lost_s: Sequence[tuple[float, float]] = ()
    participant: str = ""
    # Tells the recordings of one file apart, where the participant does not.
    name: str = ""
    started_unix_s: float | None = None
    screen_px: tuple[int, int] | None = None
    screen_mm: tuple[float, float] | None = None
    distance_mm: float | None = None
    scene: SceneMarkers | None = None
    # Sentences for the user on how the file was read.
    remarks: Sequence[str] = ()
    # Fields of Answers that the user must give before the samples can be trusted.
    unsaid: Sequence[str] = ()


def sample_rate_hz(samples: Rows) -> float | None:
    """The rate of a recording, as measured on its first samples."""
    return measured_rate_hz(np.sort(samples["host_time_s"][:200_000]) * 1000)


def thinned(samples: Rows) -> Rows:
    """A few thousand evenly spaced samples."""
    return samples[:: len(samples) // 5000 + 1]


def usual_step_s(times_s: Floats) -> float:
    steps_s = np.abs(np.diff(times_s[:200_000]))
    return float(np.median(steps_s[steps_s > 0])) if steps_s.any() else 0.001


def timed_samples(device_time_s: Floats, trial_labels: Ints | None = None, *, bare: bool = False) -> Rows:
    """Blank samples, in the file's order, whose `host_time_s` goes on where the file's clock restarts.

    Until the first restart the two times are equal. With a label for each sample, a trial always
    follows the one before it, however short that was. `bare` samples have only their times and the combined
    gaze, in a third of the memory.
    """
    samples = (
        np.full(4 * len(device_time_s), np.nan).view(_BARE) if bare else blank_samples(len(device_time_s))
    )
    samples["device_time_s"] = samples["host_time_s"] = device_time_s
    if (device_time_s[1:] >= device_time_s[:-1]).all():
        return samples
    times_s = np.array(device_time_s, float)
    step_s = usual_step_s(times_s)
    late_s = max(_LATE_S, 5 * step_s)
    # One stray stamp between two that agree is no restart.
    far = np.flatnonzero(np.abs(np.diff(times_s[:-1])) > late_s) + 1
    stray = far[np.abs(times_s[far + 1] - times_s[far - 1] - 2 * step_s) < step_s]
    times_s[stray] = (times_s[stray - 1] + times_s[stray + 1]) / 2
    steps_s = np.diff(times_s)
    restarts = steps_s < -late_s
    if restarts.sum() > max(2, len(steps_s) / 4):
        restarts[:] = False  # The rows are in another order than that of time.
    elif trial_labels is not None:
        firsts = np.flatnonzero(np.r_[True, trial_labels[1:] != trial_labels[:-1]])
        back_to_start = times_s[firsts[1:]] <= times_s[firsts[:-1]] + step_s
        restarts[firsts[1:] - 1] |= back_to_start & (steps_s[firsts[1:] - 1] < 0)
    if restarts.any():
        firsts = np.flatnonzero(np.r_[True, restarts])
        ends_s, starts_s = np.maximum.reduceat(times_s, firsts), np.minimum.reduceat(times_s, firsts)
        # Longer than any gap that a fixation may bridge.
        shifts_s = np.r_[0, np.cumsum(ends_s[:-1] - starts_s[1:] + max(1.0, step_s))]
        times_s += np.repeat(shifts_s, np.diff(firsts, append=len(times_s)))
    samples["host_time_s"] = times_s
    return samples


def spans_of(names: Objects, host_time_s: Floats, showings: Objects | Ints | None = None) -> list[TrialSpan]:
    """A trial for each unbroken run of one name, or of one showing. An empty name is no trial."""
    if not len(names):
        return []
    order = np.argsort(host_time_s, kind="stable")
    labels, times_s = (names if showings is None else showings)[order], host_time_s[order]
    firsts = np.flatnonzero(np.r_[True, labels[1:] != labels[:-1]])
    pasts = np.r_[firsts[1:], len(labels)]
    ends_s = np.minimum(times_s[pasts - 1] + usual_step_s(times_s), np.r_[times_s[firsts[1:]], np.inf])
    return [
        TrialSpan(str(name), float(times_s[first]), float(end_s))
        for name, first, end_s in zip(names[order[firsts]], firsts, ends_s, strict=True)
        if name
    ]


def retimed(recording: Imported, host_time_s: Floats) -> Imported:
    """The recording with other times for its samples.

    Trials and notes move with the last sample before them.
    """
    order = np.argsort(recording.samples["host_time_s"], kind="stable")
    old_s = recording.samples["host_time_s"][order]
    shifts_s = host_time_s[order] - old_s

    def moved(at_s: float, *, is_end: bool = False) -> float:
        latest = max(int(np.searchsorted(old_s, at_s, "left" if is_end else "right")) - 1, 0)
        return float(host_time_s[order[latest]] if at_s == old_s[latest] else at_s + shifts_s[latest])

    samples = recording.samples.copy()
    samples["host_time_s"] = host_time_s
    return replace(
        recording,
        samples=samples,
        trials=[
            replace(span, start_s=moved(span.start_s), end_s=moved(span.end_s, is_end=True))
            for span in recording.trials
        ],
        notes=[(moved(at_s), text) for at_s, text in recording.notes],
        markers_lost_s=[(moved(start_s), moved(end_s)) for start_s, end_s in recording.markers_lost_s],
    )
