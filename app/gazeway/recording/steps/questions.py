"""The steps that ask: a question with choices, one that is typed into, and consent."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from gazeway.core.plan import Question
from gazeway.core.view import Box
from gazeway.core.wording import Wording
from gazeway.recording.steps.step import Closing, Step
from gazeway.sessions.events import Answered, ConsentDeclined, Event, Responded
from gazeway.stimuli.displays import Display
from gazeway.stimuli.questions import QuestionDisplay, TypingDisplay, is_right, question_display

if TYPE_CHECKING:
    from gazeway.simulation.aims import Script


@dataclass(frozen=True, eq=False)
class QuestionStep(Step):
    """A question, answered with a number key or a click on a choice."""

    kind, title, skips = "question", "Waiting for an answer", "question"

    display: QuestionDisplay
    # The page that asks it, if no trial does.
    page: str = ""

    @property
    def wants_pointer(self) -> bool:
        return True

    def take(self, response: Responded, onset_s: float, shown: Display) -> list[Event] | None:
        if (index := self.display.choice_for(response.value, response.xy_px)) is None:
            return None
        return [self._answered(self.display.question.choices[index], index + 1, response, onset_s)]

    @property
    def script(self) -> "Script":
        from gazeway.simulation.answering import answer

        return partial(answer, self.display)

    def _answered(self, answer: str, choice: int, response: Responded, onset_s: float) -> Answered:
        question, time_s = self.display.question, response.host_time_s
        verdict = is_right(question, answer)
        return Answered(
            time_s, question.name, answer, choice, time_s - onset_s, question.kind, verdict, self.page
        )


@dataclass(frozen=True, eq=False)
class TypingStep(QuestionStep):
    """A question whose answer is a typed text or number."""

    title = "Waiting for a typed answer"

    display: TypingDisplay

    def change(self, response: Responded, shown: Display) -> tuple[Display, list[Event]] | None:
        if response.kind == "typed" and self.display.answer_for(response.value) is None:
            return replace(self.display, complaint=self.display.what_is_needed), []
        return None

    def take(self, response: Responded, onset_s: float, shown: Display) -> list[Event] | None:
        answer = self.display.answer_for(response.value) if response.kind == "typed" else None
        return None if answer is None else [self._answered(answer, 0, response, onset_s)]


@dataclass(frozen=True, eq=False)
class ConsentStep(QuestionStep):
    """A text to agree to. Declining ends the session, and nothing of it is kept."""

    kind, title, skips = "consent", "Waiting for consent", "consent"

    # Gaze has been recorded already, so one stray click must not delete it.
    asks_twice: bool = False

    def change(self, response: Responded, shown: Display) -> tuple[Display, list[Event]] | None:
        if self.asks_twice and shown is self.display and self._declines(response):
            return replace(self.display, complaint=self.display.wording["decline_again"]), []
        return None

    def take(self, response: Responded, onset_s: float, shown: Display) -> list[Event] | None:
        if self._declines(response):
            return [ConsentDeclined(response.host_time_s, self.page)]
        return super().take(response, onset_s, shown)

    def instead_of_rest(self, stored: list[Event]) -> list[Step] | None:
        if any(isinstance(event, ConsentDeclined) for event in stored):
            wording = self.display.wording
            return [Closing.saying(wording["declined"], wording)]
        return None

    def _declines(self, response: Responded) -> bool:
        return self.display.choice_for(response.value, response.xy_px) == 1


def question_step(
    question: Question, viewport_px: Box, wording: Wording, key: str, plan_index: int | None, page: str = ""
) -> QuestionStep:
    display = question_display(question, viewport_px, wording)
    if isinstance(display, TypingDisplay):
        return TypingStep(display, plan_index=plan_index, key=key, page=page)
    return QuestionStep(display, plan_index=plan_index, key=key, page=page)
