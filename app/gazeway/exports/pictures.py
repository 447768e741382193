"""A trial's overlay as a PNG or SVG picture."""

import math
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QColor, QImage, QPainter

from gazeway.analysis.catalogs import CatalogResult
from gazeway.analysis.maps import MapResult
from gazeway.analysis.trials import TrialResult
from gazeway.core.files import write_files
from gazeway.exports.overlays import (
    choice_text,
    first_layers,
    method_title,
    nothing_to_show,
    score_text,
    trial_overlays,
)
from gazeway.exports.painting import RULE, paint_simulated_badge, painted, write
from gazeway.fixations.methods import DETECTORS
from gazeway.rendering.canvas import SMOOTH, ensure_qt, font, pen, png_bytes, png_image, restoring, svg_bytes
from gazeway.rendering.moving_map import MovingMap
from gazeway.rendering.overlay import ALWAYS, Layers, Overlay, Placement, Span, legend
from gazeway.rendering.overlay_marks import INK, PAPER, layout_legend, paint_legend
from gazeway.rendering.pictures import whole_picture
from gazeway.rendering.replay import paint_moment, paint_under

# A picture is laid out in units of its own, so that it looks alike for every screen.
_PANEL_WIDTH = 900
_MARGIN = 20
_HEAD_HEIGHT = 88
_LEAST_PANEL_PX = 1800


class _Figure:
    """A title, a panel for each overlay, and a legend."""

    def __init__(self, result: TrialResult, methods: Sequence[str], layers: Layers, span_ms: Span) -> None:
        self._result, self._layers, self._span_ms = result, layers, span_ms
        self._overlays = trial_overlays(result, methods)
        self._legend = legend(list(self._overlays.values()), layers)
        self._picture = whole_picture(result.shown.stimulus, png_image(result.shown.picture_png))
        first = next(iter(self._overlays.values()))
        self._moving = moving = first.moving if isinstance(first.moving, MovingMap) else None
        self._overview = moving.picture(moving.overview) if moving else QImage()
        self._zoom = _PANEL_WIDTH / result.header.screen.width_px
        height_px = max(result.header.screen.height_px, self._picture.height())
        self._panel = QRectF(0, 0, _PANEL_WIDTH, height_px * self._zoom)
        self._inner_width = len(self._overlays) * (_PANEL_WIDTH + _MARGIN) - _MARGIN
        legend_boxes = layout_legend(self._legend, font(13), self._inner_width)
        legend_height = max((box.bottom() for box in legend_boxes), default=0)
        self.size = QSizeF(
            self._inner_width + 2 * _MARGIN, _HEAD_HEIGHT + self._panel.height() + legend_height + _MARGIN
        )
        self.title = f"{result.header.participant} · {result.trial.name}"

    def paint(self, painter: QPainter) -> None:
        painter.setRenderHints(SMOOTH)
        painter.fillRect(QRectF(QPointF(), self.size), QColor(PAPER))
        painter.translate(_MARGIN, 0)
        self._paint_head(painter)
        painter.translate(0, _HEAD_HEIGHT)
        for column, (method, overlay) in enumerate(self._overlays.items()):
            with restoring(painter):
                painter.translate(column * (_PANEL_WIDTH + _MARGIN), 0)
                self._paint_panel(painter, method, overlay)
        painter.translate(0, self._panel.height() + 10)
        painter.setFont(font(13))
        paint_legend(painter, self._legend, self._inner_width, QColor(INK))

    def _paint_head(self, painter: QPainter) -> None:
        result, trial = self._result, self._result.trial
        detector = DETECTORS.get(result.detector)
        facts = [
            result.header.plan.title,
            *(["practice"] if trial.practice else []),
            *([f"attempt {trial.attempt}"] if trial.attempt > 1 else []),
            *([trial.outcome] if trial.outcome != "completed" else []),
            *(
                f"phase: {phase.name}"
                for phase in trial.phases
                if (phase.start_ms, phase.end_ms) == self._span_ms
            ),
            *(["all that was visited by panning and zooming"] if self._moving else []),
            *(["mended by hand"] if result.edited.any() else []),
            f"fixations: {detector.title if detector else result.detector}",
        ]
        write(painter, self.title, 0, 32, 19, room=self._inner_width - 170, bold=True)
        write(painter, " · ".join(facts), 0, 52, 13, room=self._inner_width)
        if result.header.tracker.simulated:
            paint_simulated_badge(painter, self._inner_width, 14)

    def _heading(self, method: str) -> str:
        result, nothing = self._result, nothing_to_show(self._result)
        if isinstance(result, MapResult):
            return f"{method_title(method, result)}: {nothing or score_text(result, method)}"
        return nothing or (choice_text(result) if isinstance(result, CatalogResult) else "")

    def _paint_panel(self, painter: QPainter, method: str, overlay: Overlay) -> None:
        write(painter, self._heading(method), 0, -8, 14, room=_PANEL_WIDTH, bold=True)
        painter.drawImage(self._panel, self._picture)
        place = on_screen = Placement((self._panel.width(), self._panel.height()), zoom=self._zoom)
        if moving := self._moving:
            area = moving.area_px(moving.overview, moving.overview)
            painter.drawImage(on_screen.box(area), self._overview)
            place = place.through(moving.overview, moving.track.first)
        painter.setPen(pen(RULE, 1))
        painter.drawRect(self._panel)
        painter.setClipRect(self._panel)
        paint_under(painter, overlay, on_screen, place, self._layers, self._span_ms, self._panel)
        paint_moment(painter, overlay, place, self._layers, self._span_ms)


def save_overlay(
    result: TrialResult,
    methods: Sequence[str],
    out: Path,
    layers: Layers | None = None,
    span_ms: Span = ALWAYS,
) -> None:
    """As SVG or PNG by `out`'s ending, written whole or not at all. A map has a panel for each method."""
    if layers is None:
        layers = first_layers(result) if isinstance(result, CatalogResult) else Layers.ALL
    ensure_qt()
    figure = _Figure(result, methods, layers, span_ms)
    if out.suffix.lower() == ".svg":
        content = svg_bytes(figure.size, figure.paint, "Gazeway overlay", "Fixations over the stimulus.")
    else:
        # A whole multiple of the screen, so that the stimulus stays sharp.
        width_px = result.header.screen.width_px
        scale = width_px * math.ceil(_LEAST_PANEL_PX / width_px) / _PANEL_WIDTH
        content = png_bytes(painted(figure.size, figure.paint, scale))
    write_files({out: content})
