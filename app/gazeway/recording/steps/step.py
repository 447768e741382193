"""The one shape that every step has. The runner and the windows ask a step, and know no kind."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

from gazeway.core.gaze import Gaze
from gazeway.core.screen import Screen
from gazeway.core.wording import Wording
from gazeway.sessions.events import Event, Responded
from gazeway.stimuli.displays import Display, TextDisplay

if TYPE_CHECKING:
    from gazeway.simulation.aims import Script


def text_page(text: str, wording: Wording, hint: str = "continue") -> TextDisplay:
    """`hint` names a built-in text, or is empty."""
    return TextDisplay(text, hint and wording[hint], wording.language)


def pause_page(wording: Wording) -> TextDisplay:
    return text_page(wording["pause"], wording, "")


@dataclass(frozen=True, eq=False)
class Step:
    """One screen. As it stands, it is a page that the space bar ends and that stores nothing."""

    kind: ClassVar[str] = "instructions"
    # What the operator is told while it is on screen.
    title: ClassVar[str] = "Instructions"
    # The eyes are being measured: it must not come without warning, and if cut short it is shown again.
    is_viewing: ClassVar[bool] = False
    # It leads up to a trial, and is shown again before a phase from which that trial resumes.
    reminds: ClassVar[bool] = False
    # The session pauses here if the tracker falls silent.
    needs_tracker: ClassVar[bool] = True
    # What the operator's Skip passes over: this step's whole "trial", or only the step, called by this word.
    skips: ClassVar[str] = "trial"
    # It is asked `is_met` as gaze comes in.
    waits_for_gaze: ClassVar[bool] = False

    display: Display
    # It ends at the response named by `until`, and after `duration_s` at the latest.
    until: Literal["time", "key", "click", "operator"] = "key"
    duration_s: float | None = None
    # The trial that it belongs to or leads up to.
    plan_index: int | None = None
    # With a key, which is unique in the plan, it stands once finished: no resumed session shows it again.
    # A trial begins at its first step that has one.
    key: str = ""

    @property
    def wants_pointer(self) -> bool:
        return self.until == "click"

    def describe(self) -> str:
        """Tell the operator what this step is."""
        return self.title

    def begin(self, onset_s: float) -> list[Event]:
        """What to store when it appears."""
        return []

    def change(self, response: Responded, shown: Display) -> tuple[Display, list[Event]] | None:
        """What to show and store after a response that does not end this step. It is asked before `take`.

        `shown` is its display as earlier changes, and moves of a map, have left it.
        """
        return None

    def take(self, response: Responded, onset_s: float, shown: Display) -> list[Event] | None:
        """What to store of a response that ends this step. None if the response does not count."""
        is_other_key = response.kind == "key" and response.value not in ("space", "")
        return [] if response.kind == self.until and not is_other_key else None

    def is_met(self, gaze: Gaze, onset_s: float, screen: Screen) -> bool:
        """Whether the latest gaze, in milliseconds of the host clock, ends it."""
        return False

    def instead_of_rest(self, stored: list[Event]) -> "list[Step] | None":
        """The steps that replace all that were to follow, after a response of which this was stored."""
        return None

    def end(self, end_s: float) -> list[Event]:
        """What to store when it leaves the screen, finished or not."""
        return []

    @property
    def script(self) -> "Script | None":
        """What a simulated person does. With none, they do what such a display usually asks for."""
        return None


class Welcome(Step):
    kind, title, skips = "welcome", "Welcome page", "page"


class PageText(Step):
    kind, title, skips = "page", "Page", "page"


class Break(Step):
    kind, title, skips = "break", "Break", "break"


class TrialInstructions(Step):
    reminds = True


class Ready(Step):
    """Stands before a viewing that would otherwise come without warning."""

    kind, title = "ready", "Waiting for the space bar"

    @classmethod
    def before(cls, step: Step, wording: Wording) -> "Ready":
        return cls(text_page(wording["ready"], wording), plan_index=step.plan_index)


class Closing(Step):
    kind, title, skips, needs_tracker = "closing", "Closing page", "page", False

    @classmethod
    def saying(cls, text: str, wording: Wording) -> "Closing":
        return cls(text_page(text, wording, "finish"))
