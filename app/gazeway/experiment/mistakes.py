"""Mistakes in an experiment file, each with its place and its remedy."""

import re
import tomllib
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from gazeway.core.errors import GazewayError, suggest
from gazeway.experiment.definition import STIMULUS_KINDS, unknown_key

# Keys and list positions, from the top of the file down.
Place = tuple[str | int, ...]

_MOST_LISTED = 20
_MOST_LINES_SEARCHED = 3000
# What may be open at the end of a line.
_CLOSINGS = ("", "]", "]}", "]}]", '"""')
_EXPECTED = {
    "string": "Write text in quotes",
    "float": "Write a number, without quotes or a unit",
    "int": "Write a whole number, without quotes",
    "bool": "Write true or false",
    "list": "Write a list in [square brackets]",
    "dict": "Write a table under a heading, such as [maps.town] or [catalogs.gifts]",
    "model": "Write a table, as { key = value, ... }",
}


class Mistake(GazewayError):
    def __init__(self, place: Place, message: str) -> None:
        super().__init__(message)
        self.place = place


class Mistakes(GazewayError):
    each: Sequence[Mistake] = ()


@contextmanager
def at(*place: str | int) -> Iterator[None]:
    """Give a place to an error raised inside, or put this one in front of the place that it has."""
    try:
        yield
    except GazewayError as error:
        raise Mistake((*place, *(error.place if isinstance(error, Mistake) else ())), str(error)) from None


def from_pydantic(error: ValidationError) -> list[Mistake]:
    faults = error.errors()
    unknown = [fault["loc"] for fault in faults if fault["type"] == "extra_forbidden"]

    def only_misspelt(place: Place) -> bool:
        return any(other[:-1] == place[:-1] and f'"{place[-1]}"?' in unknown_key(other) for other in unknown)

    return [
        _explain(fault)
        for fault in faults
        if not (fault["type"] == "missing" and only_misspelt(fault["loc"]))
    ]


def _explain(error: ErrorDetails) -> Mistake:
    place, kind, given, limits = error["loc"], error["type"], error["input"], error.get("ctx", {})
    shown = "This" if isinstance(given, dict | list) else tomlkit.item(given).as_string()[:60]
    if kind == "gazeway":
        message = error["msg"]
    elif kind == "extra_forbidden":
        message = unknown_key(place)
    elif kind == "model_type" and len(place) == 2 and place[0] in STIMULUS_KINDS:
        message = f"A name is missing. Put these keys under a heading such as [{place[0]}.first]."
        place = place[:1]
    elif kind == "missing":
        place, message = place[:-1], f'"{place[-1]}" is missing. Add it.'
    elif kind == "literal_error":
        choices = re.findall("'(.*?)'", limits["expected"])
        message = f"{shown} is not possible. {suggest(str(given), choices)}"
    elif kind.endswith("too_short"):
        message = f"This is too short. Give at least {limits['min_length']}."
    elif kind.endswith("too_long"):
        unit = "characters" if isinstance(given, str) else "entries"
        message = f"This is too long. Give at most {limits['max_length']:,} {unit}."
    else:
        remedy = _EXPECTED.get(kind.split("_")[0], error["msg"].replace("Input", "It"))
        message = f"{shown} is not possible. {remedy}."
    return Mistake(place, message)


def report(path: Path, text: str, mistakes: Sequence[Mistake]) -> GazewayError:
    """One error that lists them all, a line for each."""
    lines, source = [], _Lines(text)
    for mistake in mistakes[:_MOST_LISTED]:
        line = source.number(mistake.place)
        where = filter(None, (str(path), line and f"line {line}", in_words(mistake.place)))
        lines.append(f"{', '.join(map(str, where))}: {mistake}")
    if len(mistakes) > _MOST_LISTED:
        lines.append(f"There are {len(mistakes) - _MOST_LISTED} more.")
    error = Mistakes("\n".join(lines))
    error.each = mistakes
    return error


def in_words(place: Place) -> str:
    """("blocks", 0, "order") is 'block 1, order'."""
    words: list[str] = []
    for part in place:
        if isinstance(part, int):
            words[-1] = f"{words[-1].removesuffix('s').replace('aoi', 'AOI')} {part + 1}"
        elif len(words) == 1 and words[0] in STIMULUS_KINDS:
            words = [f'{words[0].removesuffix("s")} "{part}"']
        else:
            words.append(part)
    return ", ".join(words)


class _Lines:
    """No TOML library keeps positions, so find the shortest beginning of the text that holds a place."""

    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        self._beginning = cache(self._parse)

    def number(self, place: Place) -> int | None:
        count = len(self._lines)
        if count > _MOST_LINES_SEARCHED or not (depth := _depth(self._beginning(count), place)):
            return None
        return bisect_left(range(count), depth, key=lambda lines: _depth(self._beginning(lines), place))

    def _parse(self, count: int) -> object:
        for past in range(count, len(self._lines) + 1):
            for closing in _CLOSINGS:
                with suppress(tomllib.TOMLDecodeError):
                    return tomllib.loads("\n".join([*self._lines[:past], closing]))
        return None


def _depth(item: Any, place: Place) -> int:
    """How much of `place` is written out: a short form or a default is not."""
    for depth, part in enumerate(place):
        parts = item if isinstance(item, dict) else range(len(item)) if isinstance(item, list) else ()
        if part not in parts:
            return depth
        item = item[part]
    return len(place)
