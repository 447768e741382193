"""What a map adds to an overlay: the route, and each fixation's match, verdict and correction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QPainter, QPen

from gazeway.core.arrays import Bools, Floats, Ints
from gazeway.core.text import counted
from gazeway.rendering.canvas import pen
from gazeway.rendering.moving_map import UNVISITED, MovingMap
from gazeway.rendering.overlay import Layers, Overlay, Placement, Span
from gazeway.rendering.overlay_marks import (
    GAZE_COLOR,
    INK,
    MARKS,
    PAPER,
    ROUTE_COLOR,
    SELECTION_COLOR,
    LegendEntry,
    MatchGrade,
    paint_mark,
    paint_ring,
    paint_stroke,
    paint_swatch,
    polyline,
    sheer_pen,
    verdict_entry,
)
from gazeway.rendering.overlay_notes import WARNING_FILL, paint_names, paint_remarks

# A match with less confidence is drawn as doubtful.
SURE = 0.9
RIVAL_COLOR = "#d55e00"

_ROUTE_PEN = sheer_pen(ROUTE_COLOR, 9, 0.35)
_PATH_PEN = pen("#0b3c5d", 2.5)
_RIVAL_PEN = pen(RIVAL_COLOR, 3, (6, 3))
_OFFSET_LOOK = sheer_pen(GAZE_COLOR, 1.2, 0.9), 2.2
_POINT_RADIUS = 8
_MOST_NAMES = 60


@dataclass(frozen=True, eq=False)
class MapOverlay(Overlay):
    """One method's reading of one trial, in the pixels of the stimulus's first view.

    Its arrays have a row for each fixation. The fixations stand where the method corrected them to.
    """

    verdict: Ints
    segment: Ints  # a key of `segments_px`, or -1
    runner_up: Ints  # likewise
    point_px: Floats  # on that segment
    confidence: Floats
    rival: Bools
    disputed: Bools
    measured_px: Floats  # before the correction; NaN where there is none
    offset_deg: Floats  # the size of the correction on the screen
    way_px: Sequence[Floats | None]  # the path since the previous fixation
    # What could be seen of each: pieces of line, a polygon's rings, or points as pieces of one place.
    segments_px: Mapping[int, Sequence[Floats]]
    # Of the segments that are no roads.
    names: Mapping[int, str]
    route_px: Sequence[Floats] = ()
    also_right_px: Sequence[Floats] = ()

    @cached_property
    def doubtful(self) -> Bools:
        return np.asarray((self.confidence < SURE) & (self.verdict != MatchGrade.UNMATCHED))

    @cached_property
    def _has_way(self) -> Bools:
        return np.array([way_px is not None for way_px in self.way_px], bool)

    def paint_ground(self, painter: QPainter, place: Placement, layers: Layers, span_ms: Span) -> None:
        if Layers.ROUTE in layers:
            _paint_lines(painter, self.also_right_px, place, sheer_pen(ROUTE_COLOR, 9, 0.18))
            _paint_lines(painter, self.route_px, place, _ROUTE_PEN)

    def paint_links(self, painter: QPainter, place: Placement, layers: Layers, during: Ints) -> None:
        if Layers.OFFSET in layers:
            self._paint_offsets(painter, place, during)
        if Layers.MATCHES in layers:
            self._paint_path(painter, place, during)
            self._paint_matches(painter, place, during)
            self._paint_names(painter, place, during)
        if Layers.DISAGREEMENTS in layers:
            rings = during[self.disputed[during]]
            for xy, radius in zip(place(self.fixations.xy_px[rings]), self.radius[rings], strict=True):
                paint_ring(painter, QPointF(*xy), 1.25 * radius + 3)

    def paint_fixations(self, painter: QPainter, place: Placement, which: Ints) -> None:
        xy, radius = place(self.fixations.xy_px), self.radius
        # What was scored lies on top.
        for index in sorted(which.tolist(), key=lambda index: self.verdict[index] != MatchGrade.UNSCORED):
            verdict = MatchGrade(self.verdict[index])
            paint_mark(painter, QPointF(*xy[index]), verdict, radius[index], self.doubtful[index])

    def paint_labels(self, painter: QPainter, place: Placement, layers: Layers, span_ms: Span) -> None:
        during, remarks = self.during(span_ms), []
        if rivals := int(self.rival[during].sum()):
            remarks.append((rival_text(rivals), WARNING_FILL))
        offset_deg = self.offset_deg[during]
        if Layers.OFFSET in layers and len(offset_deg := offset_deg[np.isfinite(offset_deg)]):
            remarks.append((f"Estimated offset {np.median(offset_deg):.1f}°", PAPER))
        paint_remarks(painter, remarks)

    def paint_target(self, painter: QPainter, place: Placement, index: int) -> None:
        if self.runner_up[index] >= 0:
            second_px = self.segments_px[self.runner_up[index]]
            _paint_lines(painter, second_px, place, pen(INK, 4.5))
            _paint_lines(painter, second_px, place, pen(SELECTION_COLOR, 2.5, (4, 4)))
        if self.segment[index] >= 0:
            tie_px = np.array([self.fixations.xy_px[index], self.point_px[index]])
            _paint_cased(painter, [*self.segments_px[self.segment[index]], tie_px], place, SELECTION_COLOR)

    def paint_parts(self, painter: QPainter, place: Placement, parts_px: Sequence[Floats]) -> None:
        _paint_cased(painter, parts_px, place, PAPER)

    def legend(self, layers: Layers, compared: Sequence[Overlay], ink: str) -> list[LegendEntry]:
        entries, has_route = [], len(self.route_px) > 0
        maps = [each for each in compared if isinstance(each, MapOverlay)]
        if layers & (Layers.FIXATIONS | Layers.MATCHES):
            if has_route:
                entries += [verdict_entry(MatchGrade.RIGHT), verdict_entry(MatchGrade.WRONG)]
            if any(MatchGrade.UNSCORED in each.verdict for each in maps):
                entries.append(verdict_entry(MatchGrade.UNSCORED, "" if has_route else "Matched"))
            entries.append(verdict_entry(MatchGrade.UNMATCHED))
            if any(each.doubtful.any() for each in maps):
                usual = MatchGrade.RIGHT if has_route else MatchGrade.UNSCORED
                entries.append(LegendEntry("Doubtful", partial(paint_mark, verdict=usual, doubtful=True)))
        if Layers.DISAGREEMENTS in layers and len(compared) > 1:
            entries.append(LegendEntry("Matchers disagree", partial(paint_ring, color=ink)))
        if Layers.ROUTE in layers and has_route:
            entries.append(LegendEntry("Route", partial(paint_stroke, stroke=_ROUTE_PEN)))
        if Layers.MATCHES in layers and any(each._has_way.any() for each in maps):
            entries.append(LegendEntry("Path", _paint_path_sample))
            if any(each.rival.any() for each in maps):
                entries.append(LegendEntry("Has a rival", partial(paint_stroke, stroke=_RIVAL_PEN)))
        if Layers.OFFSET in layers and any(np.isfinite(each.offset_deg).any() for each in maps):
            entries.append(LegendEntry("Offset", _paint_offset_sample))
        if isinstance(self.moving, MovingMap) and not self.moving.unvisited_px.is_empty:
            entries.append(LegendEntry("Never in view", partial(paint_swatch, color=UNVISITED)))
        return entries

    def _paint_offsets(self, painter: QPainter, place: Placement, during: Ints) -> None:
        which = during[np.isfinite(self.offset_deg[during])]
        _paint_ties(painter, place, self.fixations.xy_px[which], self.measured_px[which], *_OFFSET_LOOK)

    def _paint_path(self, painter: QPainter, place: Placement, during: Ints) -> None:
        for rival, stroke in ((False, _PATH_PEN), (True, _RIVAL_PEN)):
            ways_px = (self.way_px[index] for index in during[self.rival[during] == rival])
            _paint_lines(painter, [way_px for way_px in ways_px if way_px is not None], place, stroke)

    def _paint_matches(self, painter: QPainter, place: Placement, during: Ints) -> None:
        for verdict in (MatchGrade.UNSCORED, MatchGrade.WRONG, MatchGrade.RIGHT):
            which, color = during[self.verdict[during] == verdict], MARKS[verdict].color
            # The path says more exactly how much of a right road was followed.
            whole = which[~self._has_way[which]] if verdict == MatchGrade.RIGHT else which
            segments = np.unique(self.segment[whole]).tolist()
            if verdict == MatchGrade.UNSCORED and len(self.route_px):
                segments = [segment for segment in segments if segment in self.names]
            lines_px = [line for segment in segments for line in self.segments_px[segment]]
            _paint_lines(painter, lines_px, place, sheer_pen(color, 2.5, 0.85))
            from_px, to_px = self.fixations.xy_px[which], self.point_px[which]
            _paint_ties(painter, place, from_px, to_px, pen(color, 1.6), 2.4)

    def _paint_names(self, painter: QPainter, place: Placement, during: Ints) -> None:
        """The longest looks first, each feature once."""
        ends = place(self.point_px)
        named: dict[int, tuple[str, Floats]] = {}
        which = during[place.in_sight(ends[during])]
        for index in which[np.argsort(-self.fixations.duration_ms[which])].tolist():
            if name := self.names.get(self.segment[index]):
                named.setdefault(self.segment[index], (name, ends[index]))
        paint_names(painter, list(named.values())[:_MOST_NAMES], place(self.fixations.xy_px[during]))


def rival_text(count: int) -> str:
    return f"Rival explanation for {counted(count, 'fixation')}"


def _paint_lines(painter: QPainter, lines_px: Sequence[Floats], place: Placement, stroke: QPen) -> None:
    painter.setPen(stroke)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for line in map(place, lines_px):
        if len(line) == 1:
            painter.drawEllipse(QPointF(*line[0]), _POINT_RADIUS, _POINT_RADIUS)
        else:
            painter.drawPolyline(polyline(line))


def _paint_cased(painter: QPainter, lines_px: Sequence[Floats], place: Placement, color: str) -> None:
    _paint_lines(painter, lines_px, place, pen(INK, 5.5))
    _paint_lines(painter, lines_px, place, pen(color, 3))


def _paint_ties(
    painter: QPainter, place: Placement, from_px: Floats, to_px: Floats, stroke: QPen, radius: float
) -> None:
    """Straight lines that end in a dot."""
    ties = np.hstack([place(from_px), place(to_px)])
    ties = ties[place.in_sight(ties[:, :2]) | place.in_sight(ties[:, 2:])].tolist()
    painter.setPen(stroke)
    painter.drawLines([QLineF(*tie) for tie in ties])
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(stroke.color())
    for tie in ties:
        painter.drawEllipse(QPointF(*tie[2:]), radius, radius)
    painter.setBrush(Qt.BrushStyle.NoBrush)


def _paint_path_sample(painter: QPainter, centre: QPointF) -> None:
    # Cased, or it would vanish in a dark window.
    for stroke in (pen(PAPER, 4.5), _PATH_PEN):
        paint_stroke(painter, centre, stroke)


def _paint_offset_sample(painter: QPainter, centre: QPointF) -> None:
    place = Placement((np.inf, np.inf), (centre.x(), centre.y()))
    _paint_ties(painter, place, np.array([[-6.0, 3]]), np.array([[5.0, -3]]), *_OFFSET_LOOK)
