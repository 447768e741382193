"""How a simulated person reads a page and answers a question. The numbers are fitted to no data."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from gazeway.core.plan import Question
from gazeway.core.screen import Screen
from gazeway.core.text import answer_text
from gazeway.simulation.aims import Aim, Behaviour, Done, look_s, rest
from gazeway.stimuli.questions import ConsentDisplay, QuestionDisplay, TypingDisplay

RIGHT_SHARE = 0.8
_LOOKS_PER_ROW = 9
_MOST_WORDS = 150
# Chinese and Japanese have no spaces between words.
_LETTERS_PER_LOOK = 8
_KEY_S = 0.25


def read(text: str, screen: Screen, rng: Generator) -> Iterator[Aim]:
    """A look for each word, in rows about the screen's centre. The page's real layout is not used."""
    count = min(max(len(text.split()), len(text.strip()) // _LETTERS_PER_LOOK), _MOST_WORDS)
    rows = math.ceil(count / _LOOKS_PER_ROW)
    row_height = min(0.05, 0.8 / max(rows, 1))
    if not count:
        yield Aim(np.divide(screen.size_px, 2), look_s(0.4, rng), "rest")
    for index in range(count):
        row, column = divmod(index, _LOOKS_PER_ROW)
        share = 0.2 + 0.6 * (column + 0.5) / _LOOKS_PER_ROW, 0.5 + (row - (rows - 1) / 2) * row_height
        yield Aim(np.multiply(share, screen.size_px), look_s(0.21, rng), "text")


def answer(page: QuestionDisplay, screen: Screen, rng: Generator) -> Behaviour:
    """Read the question, and then click or type. Consent is always given."""
    yield from read(page.question.text, screen, rng)
    if isinstance(page, TypingDisplay):
        typed = _typed(page.question, rng).replace(".", page.wording.decimal_mark)
        at_px = np.reshape(page.field_px, (2, 2)).mean(axis=0)
        yield Aim(at_px, look_s(0.6, rng) + _KEY_S * min(len(typed), 20), "target")
        yield Done("typed", typed)
    else:
        index = 0 if isinstance(page, ConsentDisplay) else _chosen(page.question, rng)
        at_px = np.reshape(page.choice_boxes_px[index], (2, 2)).mean(axis=0)
        yield Aim(at_px, look_s(0.6, rng), "target")
        yield Done("click")
    yield from rest(at_px, rng)


def _chosen(question: Question, rng: Generator) -> int:
    count = len(question.choices)
    if question.right:
        is_right = rng.random() < RIGHT_SHARE
        fitting = [
            index for index, each in enumerate(question.choices) if (each in question.right) == is_right
        ]
        return int(rng.choice(fitting or count))
    # On a scale, people shun the ends.
    return int(rng.binomial(count - 1, 0.55) if question.ends else rng.integers(count))


def _typed(question: Question, rng: Generator) -> str:
    if question.right and rng.random() < RIGHT_SHARE:
        return question.right[0]
    if question.kind == "text":
        return "simulated answer"
    least, most = question.least, question.most
    low = least if least is not None else min(0, (most or 0) - 1)
    high = most if most is not None else low + 60
    number = low + (high - low) * rng.beta(2, 4)
    rounded = (round(number, digits) for digits in range(4))
    return answer_text(next((each for each in rounded if low <= each <= high), low))
