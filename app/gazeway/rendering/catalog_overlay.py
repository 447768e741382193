"""What a catalog adds to an overlay: the dwell on each item, and the item that was chosen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath

from gazeway.core.arrays import Floats, Ints
from gazeway.rendering.canvas import font, pen, rect
from gazeway.rendering.overlay import Layers, Overlay, Placement, Span
from gazeway.rendering.overlay_marks import (
    INK,
    PAPER,
    SELECTION_COLOR,
    LegendEntry,
    paint_dot,
    paint_swatch,
    sheer,
)
from gazeway.stimuli.catalogs import CatalogStimulus

DWELL_COLOR = "#e69f00"
CHOSEN_COLOR = "#00795a"
OFF_COLOR = "#69727f"
_STRONGEST_TINT = 0.45
_ROOMY_ITEM_HEIGHT = 110


@dataclass(frozen=True, eq=False)
class CatalogOverlay(Overlay):
    catalog: CatalogStimulus
    # For each fixation, or -1.
    region: Ints
    # For each item, within a stretch of time.
    dwell_ms: Callable[[Span], Floats]
    chosen: int | None

    def paint_ground(self, painter: QPainter, place: Placement, layers: Layers, span_ms: Span) -> None:
        if Layers.DWELL in layers:
            dwell_ms = self.dwell_ms(span_ms)
            for box_px, share in zip(
                self.catalog.item_boxes_px, dwell_ms / (dwell_ms.max() or 1), strict=True
            ):
                painter.fillRect(_placed(box_px, place), sheer(DWELL_COLOR, _STRONGEST_TINT * share))

    def paint_fixations(self, painter: QPainter, place: Placement, which: Ints) -> None:
        # On a small page the marks shrink too, or they would cover it.
        item_height = (self.catalog.item_boxes_px[0, 3] - self.catalog.item_boxes_px[0, 1]) * place.zoom
        radii = self.radius[which] * np.clip(item_height / _ROOMY_ITEM_HEIGHT, 0.55, 1)
        for index, xy, radius in zip(which, place(self.fixations.xy_px[which]), radii, strict=True):
            (paint_dot if self.region[index] >= 0 else _paint_miss)(painter, QPointF(*xy), radius)

    def paint_labels(self, painter: QPainter, place: Placement, layers: Layers, span_ms: Span) -> None:
        boxes = [_placed(box_px, place) for box_px in self.catalog.item_boxes_px]
        painter.setFont(font(np.clip(min(box.height() for box in boxes) / 7, 10, 14), bold=True))
        if self.chosen is not None:
            frame = boxes[self.chosen].adjusted(-2, -2, 2, 2)
            _paint_frame(painter, frame, CHOSEN_COLOR, PAPER)
            tag = _tag_box(painter, "Chosen")
            tag.moveBottomRight(frame.bottomRight())
            _paint_tag(painter, tag, "Chosen", QColor(CHOSEN_COLOR))
        if Layers.DWELL in layers:
            for box, dwell_ms in zip(boxes, self.dwell_ms(span_ms), strict=True):
                text = f"{dwell_ms / 1000:.1f} s"
                tag = _tag_box(painter, text).translated(box.topLeft())
                # Where a tag would hide its item, it waits for a closer zoom.
                if tag.width() < 0.8 * box.width() and tag.height() < 0.6 * box.height():
                    _paint_tag(painter, tag, text, sheer(INK, 0.85 if dwell_ms else 0.45))

    def paint_target(self, painter: QPainter, place: Placement, index: int) -> None:
        if self.region[index] >= 0:
            _paint_frame(
                painter, _placed(self.catalog.boxes_px[self.region[index]], place), SELECTION_COLOR, INK
            )

    def paint_parts(self, painter: QPainter, place: Placement, parts_px: Sequence[Floats]) -> None:
        """The rest of the page is dimmed."""
        corners_px = (np.reshape(part_px, (-1, 2)) for part_px in parts_px)
        boxes = [_placed(np.append(each.min(axis=0), each.max(axis=0)), place) for each in corners_px]
        rest = QPainterPath()
        for box in (_placed(np.array(self.catalog.viewport_px), place), *boxes):
            rest.addRect(box)
        painter.fillPath(rest, sheer(INK, 0.42))
        for box in boxes:
            _paint_frame(painter, box, SELECTION_COLOR, INK, 2)

    def legend(self, layers: Layers, compared: Sequence[Overlay], ink: str) -> list[LegendEntry]:
        entries = []
        if Layers.FIXATIONS in layers:
            entries += [LegendEntry("Fixation on an item", paint_dot), LegendEntry("On no item", _paint_miss)]
        if Layers.DWELL in layers:
            entries.append(LegendEntry("Dwell, deeper if longer", partial(paint_swatch, color=DWELL_COLOR)))
        return entries


def _placed(box_px: Floats, place: Placement) -> QRectF:
    return rect(place(box_px.reshape(2, 2)))


def _paint_miss(painter: QPainter, centre: QPointF, radius: float = 5) -> None:
    painter.setPen(pen(OFF_COLOR, 1.5))
    painter.setBrush(sheer(PAPER, 0.7))
    painter.drawEllipse(centre, radius, radius)


def _paint_frame(painter: QPainter, box: QRectF, color: str, casing: str, width: float = 2.5) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for stroke in (pen(casing, width + 1.5), pen(color, width)):
        painter.setPen(stroke)
        painter.drawRoundedRect(box, 2, 2)


def _tag_box(painter: QPainter, text: str) -> QRectF:
    return QRectF(
        0, 0, QFontMetricsF(painter.font()).horizontalAdvance(text) + 7, painter.font().pixelSize() + 4
    )


def _paint_tag(painter: QPainter, box: QRectF, text: str, fill: QColor) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    painter.drawRoundedRect(box, 3, 3)
    painter.setPen(QColor(PAPER))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)
