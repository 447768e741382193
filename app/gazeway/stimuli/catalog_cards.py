"""Divides a product's card into regions: the picture, and beside or under it a line for each other column."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from gazeway.stimuli.catalogs import Region, ShownColumn

# The text's share of its card, beside the picture and under it.
_BESIDE, _UNDER = 0.52, 0.48
_BESIDE_COLUMNS, _UNDER_COLUMNS = 0.58, 0.56
# Text needs width more than height.
_CAPTION_ASPECT, _LINE_ASPECT = 1.3, 3.5
_LETTERS_PER_LINE = 20
_MOST_LINES = 6
# What each further line of text adds to its region's height.
_FURTHER_LINE = 0.45


@dataclass(frozen=True)
class Card:
    """The same for every item of a page, so that any item can take any place."""

    picture: str | None = "picture"
    # From the top, each region of text with its height, in which one line counts 1.
    texts: tuple[tuple[str, float], ...] = (("caption", 1.0),)
    has_columns: bool = False

    @classmethod
    def of(cls, columns: Sequence[ShownColumn]) -> "Card":
        """Give each column room for its longest text, also where several conditions bring it."""
        if not columns:
            return cls()
        heights: dict[str, float] = {}
        for column in columns:
            if column.role != "picture":
                lines = min(max(map(_lines, column.texts)), _MOST_LINES)
                heights[column.name] = max(heights.get(column.name, 1), 1 + _FURTHER_LINE * (lines - 1))
        picture = next((column.name for column in columns if column.role == "picture"), None)
        return cls(picture, tuple(heights.items()), has_columns=True)

    def room_px(self, width: int, height: int) -> float:
        """The tightest measure of its regions."""
        return max(self._rooms_px(width, height))

    def regions(self, item: int, left: float, top: float, width: int, height: int) -> list[Region]:
        left, top = float(left), float(top)
        right, bottom = left + width, top + height
        regions = []
        if self.picture:
            (beside, under), (beside_px, under_px) = self._shares, self._rooms_px(width, height)
            if beside_px >= under_px:
                box_px = left, top, (left := right - round(beside * width)), bottom
            else:
                box_px = left, top, right, (top := bottom - round(under * height))
            regions.append(Region(item, self.picture, box_px))
        reached = list(accumulate((lines for _, lines in self.texts), initial=0.0))
        for (name, _), start, end in zip(self.texts, reached, reached[1:], strict=False):
            upper, lower = (top + round((bottom - top) * each / reached[-1]) for each in (start, end))
            regions.append(Region(item, name, (left, upper, right, lower)))
        return regions

    @property
    def _shares(self) -> tuple[float, float]:
        if not (self.picture and self.texts):
            return (1, 1) if self.texts else (0, 0)
        if not self.has_columns:
            return _BESIDE, _UNDER
        return _BESIDE_COLUMNS, min(_UNDER_COLUMNS, 0.1 + 0.14 * sum(lines for _, lines in self.texts))

    def _rooms_px(self, width: int, height: int) -> tuple[float, float]:
        """The tightest measure with the text beside the picture, and with the text under it."""
        if not self.texts:
            return min(width, height), 0
        (beside, under), lines = self._shares, sum(lines for _, lines in self.texts)
        aspect = _LINE_ASPECT if self.has_columns else _CAPTION_ASPECT
        picture_px = (1 - beside) * width if self.picture else math.inf
        return (
            min(picture_px, beside * width / aspect, height / lines),
            min(under * height / lines, width / aspect),
        )


def _lines(text: str) -> int:
    return sum(math.ceil(len(line) / _LETTERS_PER_LINE) for line in text.splitlines())
