"""A session in memory. Times are milliseconds from its first sample."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gazeway.core.arrays import Floats, Rows
from gazeway.core.gaze import Fixations
from gazeway.core.markers import Camera, MarkerLayout
from gazeway.core.plan import AnswerKind, Plan, Task
from gazeway.core.samples import TrackerInfo
from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.quality.correction import Correction
from gazeway.quality.validation import TargetSpan
from gazeway.sessions.events import Decision, Outcome, ValidationKind
from gazeway.stimuli.displays import Stimulus


@dataclass(frozen=True)
class Header:
    """What is known before the first sample."""

    participant: str
    screen: Screen
    tracker: TrackerInfo
    plan: Plan
    experiment_toml: str
    # Only with a head-mounted tracker.
    markers: MarkerLayout | None = None
    # The title of the format, if another tool made the recording.
    imported_from: str = ""
    # A copy without dates, notes or video.
    anonymous: bool = False

    @property
    def head_mounted(self) -> bool:
        """Whether the tracker was worn. If so, the raw samples are pixels of the scene camera."""
        return self.tracker.gaze_frame == "scene"


@dataclass(frozen=True, eq=False)
class ShownStimulus:
    stimulus: Stimulus
    picture_png: bytes  # the whole screen, pixel for pixel


@dataclass(frozen=True)
class Phase:
    """A stretch of a trial with the stimulus on screen."""

    name: str
    task: Task
    start_ms: float
    end_ms: float
    # From 1. Above 1 the participant had seen this phase before: cut short, or in an earlier attempt.
    showing: int = 1
    # False for imported fixations that do not say when the stimulus appeared. It starts with the first.
    timed: bool = True


@dataclass(frozen=True)
class Response:
    t_ms: float
    kind: str
    value: str
    xy_px: tuple[float, float] | None
    # Of a click on a map, in the view of that moment.
    xy_map: tuple[float, float] | None = None
    # The feature, item or drawn AOI that was clicked on: its name, or else its id; and a feature's id.
    hit: str = ""
    hit_id: str = ""
    # Whether that is the trial's target. None without one.
    correct: bool | None = None
    # False for an imported choice that has no time. It stands at its trial's end.
    timed: bool = True

    def time_ms(self, phase: Phase) -> float:
        """The response time, or NaN."""
        return self.t_ms - phase.start_ms if self.timed else np.nan


@dataclass(frozen=True, eq=False)
class Way:
    """The way that a participant had clicked from A towards B by `t_ms`."""

    t_ms: float
    xy_map: Floats  # (n, 2), along the roads; the first is A
    goal_map: tuple[float, float]
    length_m: float
    shortest_m: float  # of the shortest way from A to B
    reached: bool


@dataclass(frozen=True)
class Answer:
    t_ms: float
    question: str
    answer: str
    choice: int  # from 1, and 0 if it was typed
    response_time_ms: float
    # The question was cut short once, so the response time is that of a second reading.
    asked_again: bool = False
    # A number is written with a decimal point, however it was typed.
    kind: AnswerKind = "choice"
    # None if the question has no right answer.
    correct: bool | None = None
    # The page that asked it, if no trial did.
    page: str = ""


@dataclass(frozen=True)
class Trial:
    """One attempt at a planned trial.

    If it was interrupted and resumed, its span holds the break, and perhaps a validation or the start of a
    new part. So take the calibration in force from each phase's time, not from the trial's.
    """

    number: int  # from 1, in order of time
    name: str
    attempt: int  # from 1, among the trials of this name
    stimulus: str
    block: str
    practice: bool
    outcome: Outcome
    start_ms: float
    end_ms: float
    phases: tuple[Phase, ...]
    responses: tuple[Response, ...] = ()
    # Of a map that pans and zooms: each phase's first view and every change, with its time.
    views: tuple[tuple[float, View], ...] = ()
    answers: tuple[Answer, ...] = ()
    # Showings that were cut short and then made up for by one of `phases`. They enter no measure.
    cut_phases: tuple[Phase, ...] = ()
    # Its level of each factor.
    factors: Mapping[str, str] = field(default_factory=dict, hash=False)
    # What was to be found: an AOI's name or a feature's id.
    target: str = ""
    # Of a phase with the task "plan": the way at its onset, and after every change.
    ways: tuple[Way, ...] = ()
    # Whether the target was clicked, B was reached within a time limit and every question with a right answer
    # got it, as far as the trial asks for each. None if it asks for none of them, or was not completed.
    correct: bool | None = None

    @property
    def seen_before(self) -> bool:
        """Whether the participant had seen any of its phases before, for whatever reason."""
        return any(phase.showing > 1 for phase in self.phases)


@dataclass(frozen=True)
class Note:
    t_ms: float
    text: str


@dataclass(frozen=True)
class Gap:
    start_ms: float
    end_ms: float
    reason: str


@dataclass(frozen=True)
class Part:
    """An unbroken stretch of recording. A session has one more each time it is resumed."""

    start_ms: float
    end_ms: float
    started_utc: str  # ISO 8601
    tracker: TrackerInfo


@dataclass(frozen=True, eq=False)
class RawSamples:
    """Every sample, sorted by `t_ms`. `rows` has the dtype SAMPLE."""

    t_ms: Floats
    rows: Rows


@dataclass(frozen=True, eq=False)
class MarkerFrames:
    """Every scene frame that was searched, sorted by `t_ms`. The corners are as in MARKER_FRAME."""

    t_ms: Floats = field(default_factory=lambda: np.empty(0))
    corners_scene_px: Floats = field(default_factory=lambda: np.empty((0, 4, 4, 2)))


@dataclass(frozen=True)
class CameraChange:
    t_ms: float
    part: int  # from 1
    camera: Camera


@dataclass(frozen=True)
class StoredCalibration:
    t_ms: float
    ok: bool
    text: str


@dataclass(frozen=True)
class StoredValidation:
    """What was shown and decided. Its figures are computed from the samples."""

    number: int  # from 1, in order of time
    part: int
    kind: ValidationKind
    start_ms: float
    end_ms: float
    targets: tuple[TargetSpan, ...]
    decision: Decision | None  # None if it was broken off, or never judged
    correction: Correction | None

    @property
    def is_check(self) -> bool:
        """One target can show that a correction still holds, but cannot replace it."""
        return len(self.targets) == 1


@dataclass(frozen=True)
class DeviceClockJump:
    t_ms: float
    from_device_s: float
    to_device_s: float


@dataclass(frozen=True, eq=False)
class Session:
    path: Path
    format_version: int
    software_version: str
    header: Header
    started_utc: str  # ISO 8601, or empty in an anonymous copy
    complete: bool  # every planned trial and question was completed or skipped
    trials: tuple[Trial, ...]
    notes: tuple[Note, ...]
    gaps: tuple[Gap, ...]
    samples: RawSamples
    stimuli: Mapping[str, ShownStimulus]
    parts: tuple[Part, ...] = ()
    marker_frames: MarkerFrames = field(default_factory=MarkerFrames)
    cameras: tuple[CameraChange, ...] = ()
    calibrations: tuple[StoredCalibration, ...] = ()
    validations: tuple[StoredValidation, ...] = ()
    clock_jumps: tuple[DeviceClockJump, ...] = ()
    skipped_messages: int = 0
    has_video: bool = False
    # Of an import that had no samples: its fixations, as the other tool found them.
    imported_fixations: Fixations | None = None
    # Those given on pages that stand alone: of the participant, not of a trial.
    answers: tuple[Answer, ...] = ()
    # The participant declined consent, so it holds no gaze, trial or answer.
    declined: bool = False
