"""Sets the columns of a product's card, each in its own region and all in one ink."""

import math
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPolygonF

from gazeway.rendering.canvas import font, rect
from gazeway.rendering.captions import INK, fitted, set_text, with_short_words
from gazeway.stimuli.catalogs import MOST_STARS, CatalogStimulus, Region, Role

# The largest lettering, as a share of the lowest region's height and of a region's width.
_HEIGHT_SHARE, _WIDTH_SHARE = 0.4, 0.1
# A column's lettering shrinks this far for all items alike, before any one item's does.
_EVEN_SHRINKING = 0.8
_PADDING_EM = 0.6
_STAR_EM, _STAR_STEP = 1.05, 1.08
_STAR, _NO_STAR = "#d99a1b", "#d9d9d9"


class Cell:
    """One item's text of one column, in the middle of its region, where gaze may err the most."""

    def __init__(
        self, text: str, role: Role, box: QRectF, padding_px: float, size_px: int, breaking: bool = False
    ) -> None:
        self._room = box.adjusted(padding_px, 0, -padding_px, 0)
        self._star_px = _STAR_EM * size_px if role == "stars" and text else 0
        self._indent_px = self._star_px * (MOST_STARS * _STAR_STEP + 0.3)
        lettering = font(size_px, bold=role == "name")
        if role == "amount":
            text = text.replace(" ", "\N{NO-BREAK SPACE}")
        width_px = self._room.width() - self._indent_px
        self._block = set_text(text, lettering, width_px, breaking=breaking, centred=True)
        self.fits = self._block.fits and self._block.height_px <= self._room.height()

    def paint(self, painter: QPainter, stars: float = 0.0) -> None:
        left, middle = self._room.left(), self._room.center().y()
        if self._star_px:
            spare_px = self._room.width() - self._indent_px - self._block.layout.lineAt(0).naturalTextWidth()
            _paint_stars(painter, QPointF(left + spare_px / 2, middle), self._star_px, stars)
        painter.setPen(QColor(INK))
        corner = QPointF(left + self._indent_px, round(middle - self._block.height_px / 2))
        self._block.layout.draw(painter, corner)


@dataclass(frozen=True)
class Cells:
    by_region: dict[Region, Cell]
    # Those that hold too many words for their place. A word that is merely long is no fault.
    overfull: list[Region]


def set_cells(catalog: CatalogStimulus, smallest_px: int) -> Cells:
    """Set every column but the picture. All items share a column's text size, as far as their texts allow."""
    columns = [column for column in catalog.columns if column.role != "picture"]
    regions = {
        column.name: [each for each in catalog.regions if each.kind == column.name] for column in columns
    }
    boxes = [rect(own[0].box_px) for own in regions.values()]
    largest_px = min(
        (min(_HEIGHT_SHARE * box.height(), _WIDTH_SHARE * box.width()) for box in boxes), default=0
    )
    largest_px = max(smallest_px, round(largest_px))
    cells = Cells({}, [])
    for column in columns:
        make = {
            region: partial(
                Cell, role=column.role, box=rect(region.box_px), padding_px=_PADDING_EM * largest_px
            )
            for region in regions[column.name]
        }
        texts = {region: column.texts[region.item] for region in make}
        sizes_px = range(largest_px, max(smallest_px, round(_EVEN_SHRINKING * largest_px)) - 1, -1)
        size_px = max(sizes_px, key=lambda px: sum(make[each](texts[each], size_px=px).fits for each in make))
        for region, text in texts.items():
            cells.by_region[region] = fitted(partial(make[region], text), size_px, smallest_px)
            if not make[region](with_short_words(text), size_px=smallest_px, breaking=True).fits:
                cells.overfull.append(region)
    return cells


def _paint_stars(painter: QPainter, start: QPointF, side_px: float, stars: float) -> None:
    """Five in a row from `start`, which is the middle of their left edge, filled as far as `stars` goes."""
    row = QPainterPath()
    for star in range(MOST_STARS):
        centre = start + QPointF(side_px * (star * _STAR_STEP + 0.5), 0.04 * side_px)
        corners = [
            centre + QPointF(math.sin(turn), -math.cos(turn)) * side_px * (0.23 if corner % 2 else 0.525)
            for corner in range(10)
            for turn in [corner * math.tau / 10]
        ]
        row.addPolygon(QPolygonF(corners))
    whole, part = divmod(stars, 1)
    filled = QPainterPath()
    filled.addRect(start.x(), start.y() - side_px, side_px * (whole * _STAR_STEP + part), 2 * side_px)
    painter.fillPath(row, QColor(_NO_STAR))
    painter.fillPath(row.intersected(filled), QColor(_STAR))
