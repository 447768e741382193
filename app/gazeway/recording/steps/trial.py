"""The steps within a trial: its phases, and the questions after them."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from gazeway.core.view import View
from gazeway.recording.steps.step import Step
from gazeway.sessions.events import Answered, Event, PhaseEnded, PhaseStarted, Responded, ViewChanged
from gazeway.stimuli.displays import StimulusDisplay
from gazeway.stimuli.maps import MapStimulus
from gazeway.stimuli.questions import QuestionDisplay

if TYPE_CHECKING:
    from gazeway.simulation.aims import Script


@dataclass(frozen=True, eq=False)
class PhaseStep(Step):
    """The stimulus, for one phase."""

    kind, is_viewing = "stimulus", True

    display: StimulusDisplay
    phase_index: int = 0

    @property
    def first_view(self) -> View | None:
        """If it shows a map."""
        return self.display.stimulus.view if isinstance(self.display.stimulus, MapStimulus) else None

    def describe(self) -> str:
        click = "a click on a product" if self.display.choice_from else "a click"
        awaited = click if self.until == "click" else "the space bar"
        return f"Phase “{self.display.phase.name}”{'' if self.duration_s else f', until {awaited}'}"

    def begin(self, onset_s: float) -> list[Event]:
        stimulus = self.display.stimulus
        if isinstance(stimulus, MapStimulus) and stimulus.pan_zoom:
            return [PhaseStarted(onset_s, self.phase_index), ViewChanged(onset_s, stimulus.view)]
        return [PhaseStarted(onset_s, self.phase_index)]

    def take(self, response: Responded, onset_s: float) -> list[Event] | None:
        if super().take(response, onset_s) is None:
            return None
        if catalog := self.display.choice_from:
            item = catalog.item_at(response.xy_px) if response.xy_px else None
            return [replace(response, value=item.name)] if item else None
        return [response]

    def end(self, end_s: float) -> list[Event]:
        return [PhaseEnded(end_s)]


@dataclass(frozen=True, eq=False)
class QuestionStep(Step):
    """A question, answered with a number key or a click on a choice."""

    kind, title, skips = "question", "Waiting for an answer", "question"

    display: QuestionDisplay

    @property
    def wants_pointer(self) -> bool:
        return True

    def take(self, response: Responded, onset_s: float) -> list[Event] | None:
        if (index := self.display.choice_for(response.value, response.xy_px)) is None:
            return None
        question, time_s = self.display.question, response.host_time_s
        return [Answered(time_s, question.name, question.choices[index], index + 1, time_s - onset_s)]

    @property
    def script(self) -> "Script":
        from gazeway.simulation.behaviour import read_and_click

        return partial(read_and_click, self.display.question.text, self.display.choice_boxes_px)
