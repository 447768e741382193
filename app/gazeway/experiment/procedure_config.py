"""The keys of an experiment file that say what a participant does: phases, questions, pages and tasks."""

# ruff: noqa: RUF012  (pydantic copies a default)

import math
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from gazeway.core.errors import suggest
from gazeway.core.plan import AnswerKind, Question, Spot, Task
from gazeway.core.text import answer_text, tidy
from gazeway.core.wording import LANGUAGES, TEXTS
from gazeway.experiment.fields import (
    Name,
    Names,
    Number,
    Table,
    Text,
    as_list,
    fault,
    in_any_case,
    one_or_more,
)

USUAL_SCALE = [str(point) for point in range(1, 8)]
# The keys of a question that only one kind of answer has.
KEYS_OF_KIND = {
    "choice": ("choices", "low_end", "high_end"),
    "text": ("optional",),
    "number": ("optional", "min", "max"),
}


class PhaseConfig(Table):
    name: Name | None = None
    task: Task | None = None
    duration_s: Annotated[Number, Field(gt=0, le=3600)] | None = None
    until: Literal["time", "key", "click"] | None = None
    pan_zoom: bool | None = None
    instructions: Text = ""

    @model_validator(mode="after")
    def _ends(self) -> Self:
        if self.until == "time" and self.duration_s is None:
            raise fault('This phase would never end. Give it a "duration_s", or until = "key".')
        if self.task == "plan" and self.until not in (None, "click"):
            raise fault('Planning a way ends with the click that reaches B. Remove "until".')
        return self


Phases = Annotated[list[PhaseConfig], one_or_more, Field(min_length=1, max_length=20)]

Label = Annotated[Name, BeforeValidator(lambda value: str(value) if type(value) in (int, float) else value)]


class QuestionConfig(Table):
    text: Annotated[str, Field(min_length=1, max_length=2000)]
    name: Name | None = None
    kind: Annotated[AnswerKind, in_any_case] = "choice"
    choices: Annotated[list[Label], Field(min_length=2, max_length=11)] | None = None
    low_end: Name | None = None
    high_end: Name | None = None
    min: Number | None = None
    max: Number | None = None
    optional: bool | None = None
    right: Annotated[list[Label], as_list, Field(max_length=100)] = []

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        for key in {key for keys in KEYS_OF_KIND.values() for key in keys} - {*KEYS_OF_KIND[self.kind]}:
            if getattr(self, key) is not None:
                kinds = " or ".join(f'"{kind}"' for kind, keys in KEYS_OF_KIND.items() if key in keys)
                raise fault(f'"{key}" belongs to a question whose "kind" is {kinds}. Change or remove one.')
        if self.kind == "choice":
            self._check_choices()
        if self.kind == "number":
            self._check_numbers()
        return self

    def _check_choices(self) -> None:
        if not (choices := self._choices):
            raise fault('"choices" is missing. Add them, or kind = "text" or "number" for a typed answer.')
        if len(set(choices)) < len(choices):
            raise fault("A choice is listed twice. Name each one once.")
        for right in self.right:
            if right not in choices:
                raise fault(f'The right answer "{right}" is none of the choices. {suggest(right, choices)}')

    def _check_numbers(self) -> None:
        least, most = -math.inf if self.min is None else self.min, math.inf if self.max is None else self.max
        if least > most:
            raise fault('"min" is above "max", so no answer would do. Swap them.')
        for right in self.right:
            if not least <= _number(right) <= most:
                raise fault(f'Nobody could give the right answer {right}. Widen "min" and "max".')

    @property
    def _choices(self) -> list[str]:
        return self.choices or (USUAL_SCALE if self.low_end or self.high_end else [])

    def planned(self) -> Question:
        ends = (self.low_end or "", self.high_end or "") if self.low_end or self.high_end else None
        right = tuple(answer_text(_number(each)) if self.kind == "number" else each for each in self.right)
        choices, optional = tuple(self._choices), bool(self.optional)
        name = self.name or self.text
        return Question(name, self.text, choices, self.kind, right, ends, self.min, self.max, optional)


def _number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise fault(f'The right answer "{text}" is not a number. Write it as 2.5 or 25000.')
    return number


Questions = Annotated[list[QuestionConfig], one_or_more, Field(max_length=20)]


class PageConfig(Table):
    name: Name | None = None
    text: Text = ""
    consent: bool = False
    questions: Annotated[list[QuestionConfig], one_or_more, Field(max_length=100)] = []
    when: Annotated[Literal["before", "after"], in_any_case] = "before"
    conditions: Names = []

    @model_validator(mode="after")
    def _shows_something(self) -> Self:
        if self.consent and not self.text:
            raise fault('A consent page needs the "text" that is agreed to. Add it.')
        if not (self.text or self.questions):
            raise fault('This page is empty. Give it a "text" or "questions".')
        names = ["consent"] * self.consent + [each.name or each.text for each in self.questions]
        if len(set(names)) < len(names):
            raise fault('Two questions of this page have the same name. Give each its own "name".')
        return self


def _spot(value: Any) -> Spot:
    if type(value) in (str, int) and str(value).strip():
        return str(value)
    match value:
        case [int() | float() as east, int() | float() as north] if abs(east) <= 360 and abs(north) <= 90:
            return float(east), float(north)
    raise fault("Give a feature's name or id in quotes, or [longitude, latitude] in degrees.")


class WayConfig(Table):
    a: Annotated[Any, AfterValidator(_spot)]
    b: Annotated[Any, AfterValidator(_spot)]


def _level(value: object) -> object:
    return str(value).lower() if type(value) in (int, float, bool) else value


class ProcedureConfig(Table):
    """What the study, a block and a trial can each give. The nearest one holds, and pages add up."""

    phases: Phases | None = None
    questions: Questions | None = None
    cross_s: Annotated[Number, Field(ge=0, le=60)] | None = None
    cross_waits: bool | None = None
    factors: Annotated[dict[Name, Annotated[Name, BeforeValidator(_level)]], Field(max_length=50)] = {}
    pages: Annotated[list[PageConfig], one_or_more, Field(max_length=50)] = []

    @field_validator("factors")
    @classmethod
    def _tidied(cls, factors: dict[str, str]) -> dict[str, str]:
        """A stray space must not make another factor or level."""
        if not all(tidy(name) and tidy(level) for name, level in factors.items()):
            raise fault("A factor lacks its name or its level. Give both.")
        return {tidy(name): tidy(level) for name, level in factors.items()}


def _language(code: str) -> str:
    if code not in LANGUAGES:
        codes = ", ".join(f'"{each}" ({name})' for each, name in LANGUAGES.items())
        raise fault(f'There is no language "{code}". Choose from {codes}, or word your own under [texts].')
    return code


def _known_texts(texts: dict[str, str]) -> dict[str, str]:
    for name in texts:
        if name not in TEXTS:
            raise fault(f'There is no built-in text "{name}". {suggest(name, TEXTS)}')
    return texts


Language = Annotated[str, in_any_case, AfterValidator(_language)]
Texts = Annotated[dict[str, Text], AfterValidator(_known_texts)]
PROCEDURE_TABLES: dict[str, type[Table]] = {
    "phases": PhaseConfig,
    "questions": QuestionConfig,
    "pages": PageConfig,
    "way": WayConfig,
}
