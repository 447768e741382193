"""What a recording tells the writer. Every time is on the host clock."""

from dataclasses import dataclass
from typing import Literal

from gazeway.core.markers import Camera
from gazeway.core.plan import AnswerKind
from gazeway.core.samples import ClockJump, ClockOffset
from gazeway.core.view import Point, View
from gazeway.quality.correction import Correction

# "repeated" is an attempt that the operator set aside to run the trial again.
Outcome = Literal["completed", "repeated", "skipped", "interrupted"]
ValidationKind = Literal["before", "between", "after"]
Decision = Literal["accepted", "repeated", "recalibrated"]
# The reason of a gap for which another tool's export has no rows, because it saw no markers.
MARKERS_LOST = "markers lost"


@dataclass(frozen=True)
class TrialStarted:
    host_time_s: float
    plan_index: int


@dataclass(frozen=True)
class TrialEnded:
    host_time_s: float
    outcome: Outcome


@dataclass(frozen=True)
class TrialResumed:
    """The latest attempt, which was interrupted, goes on. Its finished steps stand."""

    host_time_s: float
    plan_index: int


@dataclass(frozen=True)
class StepFinished:
    """A phase, a question or the like is over for good: a resumed session goes on after it."""

    host_time_s: float
    # Unique in the plan, such as "trial 3, phase 1".
    key: str
    ends_trial: bool = False


@dataclass(frozen=True)
class TrialSetAside:
    """The attempt that had ended last by this time becomes "repeated". A running one is not touched."""

    host_time_s: float


@dataclass(frozen=True)
class PhaseStarted:
    """Its time is the moment at which the stimulus's frame was handed to the display."""

    host_time_s: float
    phase_index: int
    # False for imported fixations that do not say when the stimulus appeared. The time is then the first's.
    timed: bool = True


@dataclass(frozen=True)
class PhaseEnded:
    host_time_s: float


@dataclass(frozen=True)
class ViewChanged:
    host_time_s: float
    view: View


@dataclass(frozen=True)
class Responded:
    host_time_s: float
    kind: Literal["key", "click", "typed"]
    value: str = ""
    xy_px: tuple[float, float] | None = None
    # Of a click on a stimulus: its place on a map, and the name and id of what it hit.
    xy_map: Point | None = None
    hit: str = ""
    hit_id: str = ""
    # Whether it hit the trial's target. None without one.
    correct: bool | None = None
    # False for an imported choice that has no time. It then stands at its trial's end.
    timed: bool = True


@dataclass(frozen=True)
class WayDrawn:
    """The participant's way from A as it now stands, in the map's coordinates. At first it is A alone."""

    host_time_s: float
    xy_map: tuple[Point, ...]
    goal_map: Point
    length_m: float
    shortest_m: float
    reached: bool


@dataclass(frozen=True)
class Answered:
    host_time_s: float
    question: str
    answer: str
    choice: int  # from 1, and 0 if it was typed
    response_time_s: float
    kind: AnswerKind = "choice"
    # None if the question has no right answer.
    correct: bool | None = None
    # The page that asked it, if no trial did.
    page: str = ""


@dataclass(frozen=True)
class ConsentDeclined:
    """The participant declined. Nothing else that was recorded in this session is kept."""

    host_time_s: float
    page: str


# How a note begins that goes on to give the cause.
STOPPED_BY_ITSELF = "The recording stopped by itself."


@dataclass(frozen=True)
class Noted:
    host_time_s: float
    text: str


@dataclass(frozen=True)
class GapStarted:
    """The session stands still, or the tracker is silent. Gaps with different reasons may overlap."""

    host_time_s: float
    reason: str


@dataclass(frozen=True)
class GapEnded:
    host_time_s: float
    reason: str


@dataclass(frozen=True)
class CameraSeen:
    """The scene camera's model, from this frame on."""

    host_time_s: float
    camera: Camera


@dataclass(frozen=True)
class MessagesSkipped:
    """Garbled or oversized messages from the tracker, since this was last reported."""

    host_time_s: float
    count: int


@dataclass(frozen=True)
class Calibrated:
    """The tracker's own calibration has ended. If it succeeded, an earlier correction no longer holds."""

    host_time_s: float
    ok: bool
    text: str


@dataclass(frozen=True)
class ValidationStarted:
    host_time_s: float
    kind: ValidationKind


@dataclass(frozen=True)
class TargetShown:
    """It stays until the next target, or the validation's end."""

    host_time_s: float
    xy_px: Point


@dataclass(frozen=True)
class ValidationEnded:
    host_time_s: float


@dataclass(frozen=True)
class ValidationJudged:
    """The decision on the last validation.

    Accepting a one-target check leaves the correction in force as it is.
    """

    host_time_s: float
    decision: Decision
    correction: Correction | None = None


ValidationEvent = ValidationStarted | TargetShown | ValidationEnded | ValidationJudged

Event = (
    TrialStarted
    | TrialEnded
    | TrialResumed
    | TrialSetAside
    | StepFinished
    | PhaseStarted
    | PhaseEnded
    | ViewChanged
    | Responded
    | WayDrawn
    | Answered
    | ConsentDeclined
    | Noted
    | GapStarted
    | GapEnded
    | ClockOffset
    | ClockJump
    | CameraSeen
    | MessagesSkipped
    | Calibrated
    | ValidationEvent
)
