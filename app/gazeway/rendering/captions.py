"""Sets a product's name, caption and price within its caption region, and makes long words fit."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QTextLayout, QTextOption

from gazeway.rendering.canvas import font
from gazeway.stimuli.catalogs import Item

INK = "#22262c"
_SOFT_INK = "#4a505a"
# In letter heights, not by the font's own measures, so that every font takes the same height.
_LINE_EM = 1.28
_BASELINE_EM = 0.99
_PADDING_EM = 0.75
_NAME_EM, _PRICE_EM = 1.05, 1.2
_GAP_EM = 0.4
# A text with a long word shrinks this far before the word is broken.
_SHRINKING = 0.75
_ORDINARY_WORD_LETTERS = 12

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩円]|USD|EUR|GBP|CHF|JPY|kr\.?|zł)"
_AMOUNT = r"\d[\d.,'’ ]*[-–]?"
# A price that ends the caption, as a line or a sentence of its own.
_PRICE = re.compile(rf"(?:\A|\n|(?<=[.!?。]) )({_CURRENCY} ?{_AMOUNT}|{_AMOUNT} ?{_CURRENCY})\Z")
_VOWELS = "aeiouyà-æè-ïò-öø-üаеёиоуыэюя"
_SYLLABLE = re.compile(rf"(?<=\w{{3}})(?:sch|[cpst]h|ck|(?![{_VOWELS}])[a-zßçñа-я])(?=[{_VOWELS}]\w)", re.I)
_BEFORE_UNIT = re.compile(r"(?<=\d) (?=(?:[cm]?m|ml|k?g)\b)")


@dataclass(frozen=True)
class Block:
    layout: QTextLayout
    height_px: float
    fits: bool  # no word is wider than the column


class _Fitting(Protocol):
    @property
    def fits(self) -> bool: ...


_Fitted = TypeVar("_Fitted", bound=_Fitting)


def fitted(make: Callable[..., _Fitted], size_px: int, smallest_px: int) -> _Fitted:
    """Make a text fit: as it is, a little smaller, with its long words broken, or smaller still."""
    least_px = min(size_px, max(smallest_px, round(_SHRINKING * size_px)))
    ways = [(px, False) for px in range(size_px, least_px - 1, -1)] + [
        (px, True) for px in range(least_px, 0, -1)
    ]
    for px, breaking in ways:
        if (text := make(size_px=px, breaking=breaking)).fits:
            break
    return text


def with_short_words(text: str) -> str:
    """Cut each word of an alphabet to an ordinary length, to learn whether only long words are in the way."""
    return re.sub(
        rf"[!-\u2e7f]{{{_ORDINARY_WORD_LETTERS},}}", lambda word: word[0][:_ORDINARY_WORD_LETTERS], text
    )


class Caption:
    def __init__(self, item: Item, box: QRectF, size_px: int, breaking: bool = False) -> None:
        padding = _PADDING_EM * size_px
        self._room = box.adjusted(padding, padding / 2, -padding, -padding / 2)
        self._size_px = size_px
        price = _PRICE.search(item.caption)
        text = item.caption[: price.start()] if price else item.caption
        width = self._room.width()
        self._blocks = [
            set_text(part, lettering, width, breaking=breaking)
            for part, lettering in (
                (item.name, font(_NAME_EM * size_px, bold=True)),
                (_BEFORE_UNIT.sub("\N{NO-BREAK SPACE}", text), font(size_px)),
                (price[1] if price else "", font(_PRICE_EM * size_px, bold=True)),
            )
        ]
        self.spare_px = self._room.height() - sum(block.height_px for block in self._blocks)

    @property
    def fits(self) -> bool:
        return self.spare_px >= 0 and all(block.fits for block in self._blocks)

    def paint(self, painter: QPainter, accent: QColor, page_spare_px: float) -> None:
        """`page_spare_px` is what the page's longest caption leaves free, so names and prices line up."""
        name, text, price = self._blocks
        spare_px = max(page_spare_px, 0)
        gap_px = min(spare_px / 4, _GAP_EM * self._size_px)
        name_y = self._room.top() + spare_px / 2 - gap_px
        text_y = name_y + name.height_px + gap_px
        price_y = text_y + text.height_px + gap_px + max(self.spare_px - spare_px, 0)
        for block, y, ink in ((name, name_y, INK), (text, text_y, _SOFT_INK), (price, price_y, accent)):
            painter.setPen(QColor(ink))
            block.layout.draw(painter, QPointF(self._room.left(), round(y)))


def set_text(
    text: str, lettering: QFont, width_px: float, *, breaking: bool = False, centred: bool = False
) -> Block:
    """Set text in lines. A layout knows no markup, so text stays text."""
    if breaking:
        metrics = QFontMetricsF(lettering)
        text = re.sub(
            r"\S+",
            lambda word: _hyphenated(word[0]) if metrics.horizontalAdvance(word[0]) > width_px else word[0],
            text,
        )
    layout = QTextLayout(text.replace("\n", "\N{LINE SEPARATOR}"), lettering)
    option = QTextOption(Qt.AlignmentFlag.AlignHCenter if centred else Qt.AlignmentFlag.AlignLeading)
    wrap = QTextOption.WrapMode
    option.setWrapMode(wrap.WrapAtWordBoundaryOrAnywhere if breaking else wrap.WordWrap)
    layout.setTextOption(option)
    em_px, height_px, fits = lettering.pixelSize(), 0.0, True
    layout.beginLayout()
    while text and (line := layout.createLine()).isValid():
        line.setLineWidth(width_px)
        line.setPosition(QPointF(0, round(height_px + _BASELINE_EM * em_px) - line.ascent()))
        height_px += _LINE_EM * em_px
        fits &= line.naturalTextWidth() <= width_px
    layout.endLayout()
    return Block(layout, height_px, fits)


def _hyphenated(word: str) -> str:
    """Let a word break with a hyphen where a syllable is likely to begin: at a consonant before a vowel."""
    return _SYLLABLE.sub("\N{SOFT HYPHEN}\\g<0>", word)
