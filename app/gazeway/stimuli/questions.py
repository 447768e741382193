"""A question on the participant's screen: where its parts lie, and which answers it takes."""

import math
from dataclasses import dataclass, field
from string import digits

from gazeway.core.numerals import readings
from gazeway.core.plan import Question
from gazeway.core.text import answer_text, folded, tidy
from gazeway.core.view import Box
from gazeway.core.wording import Wording

MAX_TYPED_LETTERS = 2000
# A scale of short labels, such as 1 to 7, reads best in one row.
_SHORT_LETTERS = 3


@dataclass(frozen=True)
class QuestionDisplay:
    """A question with choices, answered with a number key or a click. The other kinds derive from it."""

    question: Question
    viewport_px: Box
    wording: Wording = field(default_factory=Wording)
    # Why the last input did not count, in the participant's language.
    complaint: str = ""

    @property
    def buttons(self) -> tuple[str, ...]:
        return self.question.choices

    @property
    def hint(self) -> str:
        return self.wording["choose_or_press" if self.keys else "choose"]

    @property
    def in_a_row(self) -> bool:
        return self.question.ends is not None or max(map(len, self.buttons)) <= _SHORT_LETTERS

    @property
    def text_box_px(self) -> Box:
        return self._box_px(0.15, 0.05, 0.85, self._shares()[0][1] - 0.03)

    @property
    def choice_boxes_px(self) -> list[Box]:
        return [self._box_px(*shares) for shares in self._shares()]

    @property
    def end_boxes_px(self) -> list[Box]:
        """Under a scale's first and last choice, for the labels of its ends."""
        shares = self._shares()
        middles = [(left + right) / 2 for left, _, right, _ in (shares[0], shares[-1])]
        half = min(0.13, middles[0] - 0.01, (middles[1] - middles[0]) / 2 - 0.005)
        return [self._box_px(middle - half, 0.64, middle + half, 0.74) for middle in middles]

    @property
    def keys(self) -> list[str]:
        """Choices that are themselves digits keep their own keys, so that 0 to 6 is not off by one."""
        choices = self.question.choices
        is_scale = any(choice.lstrip("+-−").isdigit() for choice in choices)
        keys = list(choices) if is_scale else [str(number + 1) for number in range(len(choices))]
        # Where some choices would have no key, none has: typing 10 must not answer 1.
        return keys if all(len(key) == 1 and key in digits for key in keys) else []

    def choice_for(self, key: str, xy_px: tuple[float, float] | None) -> int | None:
        """The index of the choice that was clicked on or, with no click, whose key was pressed."""
        if xy_px is None:
            return self.keys.index(key) if key in self.keys else None
        x_px, y_px = xy_px
        hits = (
            left <= x_px < right and top <= y_px < bottom for left, top, right, bottom in self.choice_boxes_px
        )
        return next((index for index, hit in enumerate(hits) if hit), None)

    def _shares(self) -> list[Box]:
        count = len(self.buttons)
        if self.in_a_row:
            has_words = max(map(len, self.buttons)) > _SHORT_LETTERS
            step = min(0.18 if has_words else 0.11, (0.84 if self.question.ends else 0.9) / count)
            lefts = [0.5 + (index - count / 2 + 0.06) * step for index in range(count)]
            return [(left, 0.53, left + 0.88 * step, 0.63) for left in lefts]
        step = min(0.085, 0.6 / count)
        tops = [0.58 + (index - count / 2) * step for index in range(count)]
        return [(0.25, top, 0.75, top + 0.84 * step) for top in tops]

    def _box_px(self, x0: float, y0: float, x1: float, y1: float) -> Box:
        left, top, right, bottom = self.viewport_px
        width, height = right - left, bottom - top
        return left + x0 * width, top + y0 * height, left + x1 * width, top + y1 * height


class ConsentDisplay(QuestionDisplay):
    """A long text, with its two choices below it. No key answers, so that a slip does not."""

    @property
    def keys(self) -> list[str]:
        return []

    @property
    def text_box_px(self) -> Box:
        margin = 0.2 if len(self.question.text) < 900 else 0.08
        return self._box_px(margin, 0.04, 1 - margin, 0.77)

    def _shares(self) -> list[Box]:
        return [(0.22, 0.79, 0.48, 0.87), (0.52, 0.79, 0.78, 0.87)]


class TypingDisplay(QuestionDisplay):
    """A field to type a text or a number into, and a button that sends it."""

    @property
    def buttons(self) -> tuple[str, ...]:
        return (self.wording["next"],)

    @property
    def hint(self) -> str:
        return self.wording["type"]

    @property
    def text_box_px(self) -> Box:
        return self._box_px(0.15, 0.05, 0.85, 0.45)

    @property
    def field_px(self) -> Box:
        left = 0.4 if self.question.kind == "number" else 0.15
        return self._box_px(left, 0.48, 1 - left, 0.56)

    def answer_for(self, typed: str) -> str | None:
        """The answer as it is stored, or None if the question does not take this."""
        question, text = self.question, tidy(typed)[:MAX_TYPED_LETTERS]
        if not text:
            return "" if question.optional else None
        if question.kind == "text":
            return text
        found = readings(text)
        number = found.get(self.wording.decimal_mark, next(iter(found.values()), math.nan))
        is_low = question.least is not None and number < question.least
        is_high = question.most is not None and number > question.most
        return answer_text(number) if math.isfinite(number) and not (is_low or is_high) else None

    @property
    def what_is_needed(self) -> str:
        """What to tell a participant whose answer was not taken."""
        if self.question.kind == "text":
            return self.wording["needs_answer"]
        least, most = (
            "" if limit is None else answer_text(limit).replace(".", self.wording.decimal_mark)
            for limit in (self.question.least, self.question.most)
        )
        span = f"{least} … {most}" if least and most else f"≥ {least}" if least else f"≤ {most}"
        return self.wording["needs_number"] + (f" ({span})" if least or most else "")

    def _shares(self) -> list[Box]:
        return [(0.42, 0.62, 0.58, 0.69)]


def question_display(question: Question, viewport_px: Box, wording: Wording) -> QuestionDisplay:
    return (QuestionDisplay if question.kind == "choice" else TypingDisplay)(question, viewport_px, wording)


def consent_display(text: str, viewport_px: Box, wording: Wording) -> ConsentDisplay:
    choices = wording["agree"], wording["decline"]
    return ConsentDisplay(Question("consent", text, choices), viewport_px, wording)


def is_right(question: Question, answer: str) -> bool | None:
    """Whether an answer is right, or None if the question has no right one.

    In typed text, letter case does not count.
    """
    if not question.right:
        return None
    if question.kind == "text":
        return folded(answer) in {folded(tidy(each)) for each in question.right}
    return answer in question.right
