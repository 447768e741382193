"""What the mouse does to a draft on the stimulus, and how the draft shows there."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QPainter

from gazeway.analysis.trials import TrialResult
from gazeway.core.arrays import Floats
from gazeway.exports.overlays import outlines_px
from gazeway.gui.analyze.drafts import EditDraft, ReassignDraft, ShiftDraft
from gazeway.gui.analyze.model import Model
from gazeway.rendering.canvas import pen
from gazeway.rendering.overlay import Overlay, Placement
from gazeway.rendering.overlay_marks import EDIT_COLOR, PAPER, paint_dot, polyline, sheer_pen

# A preview of more would not keep up with the mouse.
_MOST_PREVIEWED = 400
_POINT_RADIUS = 9


def aim_at(model: Model, fixation: int, place: Placement, at: QPointF) -> None:
    """Offer to give a fixation to what lies at a point of the stage."""
    if inspection := model.state.inspection:
        result = inspection.result
        first_px = (np.array([at.x(), at.y()]) - place.origin) / place.zoom
        away_px = (first_px - result.to_first_view(result.fixations.xy_px)[fixation]) * result.zoom[fixation]
        model.draft(ReassignDraft.near(result, fixation, result.fixations.xy_px[fixation] + away_px))


def drag_by(model: Model, begun: ShiftDraft, place: Placement, by: QPointF) -> None:
    """Move a shift's draft with the mouse.

    On a map that was zoomed, the middle one of the stretch's scales follows the mouse.
    """
    if inspection := model.state.inspection:
        zoom = np.median(inspection.result.zoom[begun.first : begun.last + 1])
        model.change(draft=begun.moved(np.array([by.x(), by.y()]) / place.zoom * zoom))


def paint_draft(
    painter: QPainter, draft: EditDraft, result: TrialResult, overlay: Overlay, place: Placement
) -> None:
    if isinstance(draft, ShiftDraft):
        which = np.arange(draft.first, draft.last + 1)
        xy_px = overlay.fixations.xy_px[which]
        was, goes = place(xy_px), place(xy_px + np.array(draft.by_px) / result.zoom[which, None])
        seen = np.flatnonzero(place.in_sight(goes))
        seen = seen[:: len(seen) // _MOST_PREVIEWED + 1]
        painter.setPen(sheer_pen(EDIT_COLOR, 1, 0.6))
        painter.drawLines([QLineF(*ends) for ends in np.hstack([was, goes])[seen].tolist()])
        for xy, radius in zip(goes[seen], overlay.radius[which[seen]], strict=True):
            paint_dot(painter, QPointF(*xy), radius, EDIT_COLOR)
    elif draft.aoi >= 0:
        _paint_target(painter, list(map(place, outlines_px(result.shapes_px(draft.aoi)))))


def _paint_target(painter: QPainter, lines: list[Floats]) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for stroke in (pen(PAPER, 7), pen(EDIT_COLOR, 4)):
        painter.setPen(stroke)
        for line in lines:
            if len(line) == 1:
                painter.drawEllipse(QPointF(*line[0]), _POINT_RADIUS, _POINT_RADIUS)
            else:
                painter.drawPolyline(polyline(line))
