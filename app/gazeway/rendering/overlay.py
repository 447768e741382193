"""Gaze and fixations over a stimulus, for the window and for exported pictures alike.

Places are screen pixels (of the first view, on a map that moves), which a `Placement` takes to the
painter's. Sizes are the painter's own, so marks keep their size at any zoom.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QTransform

from gazeway.core.arrays import Bools, Floats, Ints, runs
from gazeway.core.gaze import Fixations, Gaze
from gazeway.core.view import View
from gazeway.rendering.canvas import font, pen, restoring
from gazeway.rendering.moving_map import MovingMap
from gazeway.rendering.overlay_marks import (
    GAZE_COLOR,
    INK,
    PAPER,
    SELECTION_COLOR,
    LegendEntry,
    paint_dot,
    paint_edit_badge,
    paint_gaze_ring,
    paint_stroke,
    polyline,
    sheer,
    sheer_pen,
)
from gazeway.rendering.responses import Responses
from gazeway.rendering.scrolling import ScrolledPage
from gazeway.stimuli.aois import DrawnAOI

Span = tuple[float, float]
# A stimulus whose view the participant changed.
Moving = MovingMap | ScrolledPage
ALWAYS: Span = (-np.inf, np.inf)

_MOST_GAZE_POINTS = 40_000
_GAZE_PIECE = 250
_LABEL_CELL = 3
# Marks whose centres are this far out of sight may still reach into it.
_MARGIN = 40


class Layers(Flag):
    ROUTE = auto()
    GAZE = auto()
    FIXATIONS = auto()
    SEQUENCE = auto()
    MATCHES = auto()
    DISAGREEMENTS = auto()
    OFFSET = auto()
    DWELL = auto()
    AOIS = auto()
    RESPONSES = auto()
    ALL = ROUTE | GAZE | FIXATIONS | SEQUENCE | MATCHES | DISAGREEMENTS | OFFSET | DWELL | AOIS | RESPONSES


@dataclass(frozen=True)
class Placement:
    """The screen's corner lies at `origin`, in an area of `size` that starts at the painter's (0, 0)."""

    size: tuple[float, float]
    origin: tuple[float, float] = (0.0, 0.0)
    zoom: float = 1.0
    # In a window, where speed counts for more than an even line width.
    live: bool = False

    def __call__(self, xy_px: Floats) -> Floats:
        return np.asarray(xy_px * self.zoom + self.origin)

    def box(self, area_px: QRectF) -> QRectF:
        return QTransform(self.zoom, 0, 0, self.zoom, *self.origin).mapRect(area_px)

    def through(self, view: View, first: View) -> "Placement":
        """The placement of places in the pixels of `first`, while the screen shows `view`."""
        zoom, shift_px = view.relative_to(first)
        x, y = self(shift_px).tolist()
        return replace(self, origin=(x, y), zoom=self.zoom * zoom)

    def in_sight(self, xy: Floats) -> Bools:
        return np.asarray(((xy > -_MARGIN) & (xy < np.add(self.size, _MARGIN))).all(axis=-1))


@dataclass(frozen=True, eq=False)
class Overlay:
    """What every trial has. A kind of stimulus adds its own by overriding the `paint_` methods."""

    # NaN wherever the trace must break.
    gaze: Gaze
    fixations: Fixations
    # For each fixation.
    phase_index: Ints
    # The fixations that were mended by hand.
    edited: Ints = field(default_factory=lambda: np.empty(0, np.int64), kw_only=True)
    # Each with its outline.
    drawn: Sequence[tuple[DrawnAOI, Floats]] = field(default=(), kw_only=True)
    responses: Responses = field(default_factory=Responses, kw_only=True)
    moving: Moving | None = field(default=None, kw_only=True)

    def during(self, span_ms: Span) -> Ints:
        """The fixations that overlap a stretch of time."""
        return np.flatnonzero((self.fixations.end_ms > span_ms[0]) & (self.fixations.start_ms < span_ms[1]))

    @property
    def radius(self) -> Floats:
        """A mark's area grows with the fixation's duration, within limits."""
        return np.asarray(np.clip(5 * np.sqrt(self.fixations.duration_ms / 250), 3.5, 10))

    def paint_ground(self, painter: QPainter, place: Placement, layers: Layers, span_ms: Span) -> None:
        """Under the gaze."""

    def paint_links(self, painter: QPainter, place: Placement, layers: Layers, during: Ints) -> None:
        """Between the gaze and the marks of the fixations `during`."""

    def paint_fixations(self, painter: QPainter, place: Placement, which: Ints) -> None:
        for xy, radius in zip(place(self.fixations.xy_px[which]), self.radius[which], strict=True):
            paint_dot(painter, QPointF(*xy), radius)

    def paint_labels(self, painter: QPainter, place: Placement, layers: Layers, span_ms: Span) -> None:
        """Over everything."""

    def paint_target(self, painter: QPainter, place: Placement, index: int) -> None:
        """What the selected fixation was on."""

    def paint_parts(self, painter: QPainter, place: Placement, parts_px: Sequence[Floats]) -> None:
        """Make parts of the stimulus stand out, each given by the points of its outline."""
        for stroke in (pen(INK, 5.5), pen(PAPER, 3)):
            painter.setPen(stroke)
            for part_px in parts_px:
                painter.drawPolyline(polyline(place(part_px)))

    def legend(self, layers: Layers, compared: Sequence["Overlay"], ink: str) -> list[LegendEntry]:
        return [LegendEntry("Fixation", paint_dot)] if Layers.FIXATIONS in layers else []


def paint_scanpath(
    painter: QPainter, overlay: Overlay, place: Placement, layers: Layers, span_ms: Span
) -> None:
    """The part of an overlay that moves in a replay."""
    with restoring(painter):
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if Layers.GAZE in layers:
            _paint_gaze(painter, overlay.gaze.between(*span_ms), place)

        xy = place(overlay.fixations.xy_px)
        during = overlay.during(span_ms)
        seen = during[place.in_sight(xy[during])]
        if Layers.SEQUENCE in layers:
            steps = during[1:][np.diff(overlay.phase_index[during]) == 0]
            painter.setPen(sheer_pen(INK, 1, 0.45))
            painter.drawLines([QLineF(*ends) for ends in np.hstack([xy[steps - 1], xy[steps]]).tolist()])
        overlay.paint_links(painter, place, layers, during)
        if Layers.FIXATIONS in layers:
            overlay.paint_fixations(painter, place, seen)
            mended = np.intersect1d(seen, overlay.edited)
            for corner in xy[mended] + (overlay.radius[mended, None] + 1) * (1, -1):
                paint_edit_badge(painter, QPointF(*corner))
        if Layers.SEQUENCE in layers:
            _paint_numbers(painter, seen + 1, xy[seen], overlay.radius[seen], place)


def paint_selection(painter: QPainter, overlay: Overlay, place: Placement, index: int) -> None:
    """Make one fixation stand out."""
    with restoring(painter):
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        radius = 1.25 * overlay.radius[index] + 5
        painter.setPen(pen(INK, 1.5))
        painter.setBrush(QColor(SELECTION_COLOR))
        painter.drawEllipse(QPointF(*place(overlay.fixations.xy_px[index])), radius, radius)
        overlay.paint_fixations(painter, place, np.array([index]))


def paint_gaze_cursor(painter: QPainter, overlay: Overlay, place: Placement, t_ms: float) -> None:
    """Mark where the eyes were at one moment, if that is known."""
    latest = int(np.searchsorted(overlay.gaze.t_ms, t_ms, side="right")) - 1
    if latest < 0 or not np.isfinite(overlay.gaze.xy_px[latest]).all():
        return
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    paint_gaze_ring(painter, QPointF(*place(overlay.gaze.xy_px[latest])))


def legend(overlays: Sequence[Overlay], layers: Layers = Layers.ALL, ink: str = INK) -> list[LegendEntry]:
    """An entry for each kind of mark that these overlays of one trial can show."""
    if not overlays:
        return []
    entries = overlays[0].legend(layers, overlays, ink)
    if Layers.GAZE in layers:
        entries.append(LegendEntry("Raw gaze", partial(paint_stroke, stroke=pen(GAZE_COLOR, 1.5))))
    if Layers.FIXATIONS in layers and len(overlays[0].edited):
        entries.append(LegendEntry("Mended", paint_edit_badge))
    return entries + (overlays[0].responses.legend() if Layers.RESPONSES in layers else [])


def thinned(xy: Floats, most: int) -> Floats:
    """At most about `most` points of a trace, keeping its peaks and its breaks."""
    if len(xy) <= most:
        return xy
    size = -(-4 * len(xy) // most)
    buckets = np.pad(xy, ((0, -len(xy) % size), (0, 0)), "edge").reshape(-1, size, 2)
    # A NaN wins both, so a bucket with a break keeps the break.
    peaks = np.sort(np.hstack([buckets.argmin(axis=1), buckets.argmax(axis=1)]), axis=1)
    return np.take_along_axis(buckets, peaks[..., None], axis=1).reshape(-1, 2)


def _with_neighbours(mask: Bools) -> Bools:
    padded = np.pad(mask, 1)
    return padded[:-2] | mask | padded[2:]


def _paint_gaze(painter: QPainter, gaze: Gaze, place: Placement) -> None:
    xy = place(gaze.xy_px)
    if len(xy) > _MOST_GAZE_POINTS:
        # Only what is in sight is thinned, so zooming in brings back every sample.
        near = _with_neighbours(place.in_sight(xy))
        xy[~near] = np.nan
        xy = thinned(xy[_with_neighbours(near)], _MOST_GAZE_POINTS)
    stroke = sheer_pen(GAZE_COLOR, 1, 0.5)
    # Qt strokes a line of one device pixel many times quicker than any other.
    stroke.setCosmetic(place.live)
    painter.setPen(stroke)
    for first, past in zip(*runs(np.isfinite(xy[:, 0] + xy[:, 1])), strict=True):
        # In pieces, since the cost of a wider line grows with the square of its length.
        for start in range(first, past - 1, _GAZE_PIECE):
            painter.drawPolyline(polyline(xy[start : min(start + _GAZE_PIECE + 1, past)]))
        if past - first == 1 and place.in_sight(xy[first]):
            painter.drawEllipse(QPointF(*xy[first]), 0.7, 0.7)


def _paint_numbers(painter: QPainter, numbers: Ints, xy: Floats, radius: Floats, place: Placement) -> None:
    """Beside each mark. A number with no room is left out, and appears on zooming in."""
    painter.setFont(font(10))
    digit_width, height = QFontMetricsF(painter.font()).horizontalAdvance("0"), 11
    border = 3 * _MARGIN
    taken = np.zeros([int(side + 2 * border) // _LABEL_CELL for side in place.size], bool)

    def cells(left: float, top: float, width: float, height: float) -> Bools:
        x, y = left + border, top + border
        return taken[
            round(x / _LABEL_CELL) : round((x + width) / _LABEL_CELL),
            round(y / _LABEL_CELL) : round((y + height) / _LABEL_CELL),
        ]

    marks = list(zip(numbers.tolist(), xy.tolist(), radius.tolist(), strict=True))
    for _, (x, y), r in marks:
        cells(x - r, y - r, 2 * r, 2 * r)[:] = True
    backing = sheer(PAPER, 0.8)
    for number, (x, y), r in marks:
        width, gap = digit_width * len(str(number)) + 2, r + 2
        for left, top in (
            (x - width / 2, y - gap - height),
            (x + gap, y - height / 2),
            (x - width / 2, y + gap),
            (x - gap - width, y - height / 2),
        ):
            if not (room := cells(left, top, width, height)).any():
                room[:] = True
                painter.fillRect(QRectF(left, top, width, height), backing)
                painter.setPen(QColor(INK))
                painter.drawText(QPointF(left + 1, top + height - 2), str(number))
                break
