"""One participant's way through an experiment. A session stores it, so it can resume by itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from gazeway.core.wording import Wording

Task = Literal["follow", "search", "choose", "view", "plan"]
# How a question is answered: by picking one of its choices, or by typing.
AnswerKind = Literal["choice", "text", "number"]
# A spot on a map: a feature's name or id, or a longitude and a latitude.
Spot = str | tuple[float, float]


@dataclass(frozen=True)
class PlannedPhase:
    """A stretch of a trial with the stimulus on screen.

    It ends at the participant's response, if `until` names one, and after `duration_s` at the latest.
    """

    name: str
    task: Task
    duration_s: float | None
    until: Literal["time", "key", "click"]
    # Shown in place of the stimulus before the phase, until the space bar is pressed.
    instructions: str = ""
    # False holds still a map that otherwise pans and zooms.
    pan_zoom: bool = True


@dataclass(frozen=True)
class Interlude:
    """A page of text between trials. The space bar ends it, but not before `min_duration_s`."""

    text: str
    min_duration_s: float = 0.0


@dataclass(frozen=True)
class Question:
    name: str
    text: str
    choices: tuple[str, ...] = ()
    kind: AnswerKind = "choice"
    # The answers that count as right. With none, no answer is right or wrong.
    right: tuple[str, ...] = ()
    # The labels at the two ends of a scale, whose choices then stand in one row.
    ends: tuple[str, str] | None = None
    # The limits of a typed number.
    least: float | None = None
    most: float | None = None
    # A typed answer may be left empty.
    optional: bool = False


@dataclass(frozen=True)
class Page:
    """A page that belongs to no trial: its text, and then each question on a screen of its own."""

    name: str  # unique in its plan
    text: str = ""
    questions: tuple[Question, ...] = ()
    # The text is agreed to or declined. Declining ends the session, and no gaze is kept.
    consent: bool = False

    @property
    def keys(self) -> list[str]:
        """Those of its steps. They are stored in sessions, so their wording stays."""
        asked = [f"page {self.name}: question {number + 1}" for number in range(len(self.questions))]
        return [f"page {self.name}: text"] * bool(self.text) + asked


@dataclass(frozen=True)
class PlannedTrial:
    name: str  # unique in its plan, and the same for every participant
    stimulus: str
    phases: tuple[PlannedPhase, ...]
    block: str = ""
    practice: bool = False
    # A break, the block's instructions, the trial's own.
    before: tuple[Interlude, ...] = ()
    # Asked after the last phase.
    questions: tuple[Question, ...] = ()
    # This trial's level of each factor.
    factors: Mapping[str, str] = field(default_factory=dict, hash=False)
    # What is to be found: an AOI's name or a feature's id.
    target: str = ""
    # A and B, for a phase with the task "plan".
    way: tuple[Spot, Spot] | None = None
    # A fixation cross before the first phase. If it waits for gaze, this is how long gaze must rest on it.
    cross_s: float = 0.0
    cross_waits: bool = False
    # Shown ahead of all of the above.
    pages: tuple[Page, ...] = ()


@dataclass(frozen=True)
class PlannedValidation:
    """Nine targets before the trials and after them, and one target between each two."""

    before: bool = True
    after: bool = True
    between: bool = False


@dataclass(frozen=True)
class Plan:
    title: str
    trials: tuple[PlannedTrial, ...]
    # Counted from 1; it picks the condition and the order.
    participant_number: int = 1
    condition: str = ""
    welcome: str = ""
    closing: str = ""
    # The study's default detector.
    fixation_method: str = "adaptive"
    validation: PlannedValidation = PlannedValidation()
    # Before the first validation, and after the last.
    first_pages: tuple[Page, ...] = ()
    last_pages: tuple[Page, ...] = ()
    # Of the built-in texts, and the study's own words for any of them. See `core.wording`.
    language: str = "en"
    texts: Mapping[str, str] = field(default_factory=dict, hash=False)

    @property
    def wording(self) -> Wording:
        return Wording(self.language, tuple(self.texts.items()))

    @property
    def page_keys(self) -> frozenset[str]:
        """The keys of the steps of all its pages."""
        pages = (
            *self.first_pages,
            *(page for trial in self.trials for page in trial.pages),
            *self.last_pages,
        )
        return frozenset(key for page in pages for key in page.keys)
