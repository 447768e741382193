"""What each method made of a fixation on a map, and what else lay near."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QGridLayout, QLabel

from gazeway.analysis.edits.fitting import KEPT
from gazeway.analysis.maps import MapResult
from gazeway.exports.overlays import segment_pieces
from gazeway.gui.analyze.model import Highlight, Inspection
from gazeway.gui.analyze.panels.sheet import Candidate, FixationSheet, sheet_text
from gazeway.gui.analyze.replay.map_lanes import confidence_text
from gazeway.gui.tables import RIGHT
from gazeway.gui.widgets import plain_label
from gazeway.matching.methods import MATCHERS
from gazeway.rendering.map_overlay import MapOverlay
from gazeway.rendering.overlay_marks import MARKS, MatchGrade, paint_mark

_CANDIDATES = 5


class MapSheet(FixationSheet):
    hint = "its feature, confidence and candidates"
    result: MapResult

    def add_findings(self, inspection: Inspection) -> None:
        overlays = {
            method: each for method, each in inspection.overlays.items() if isinstance(each, MapOverlay)
        }
        for method, overlay in overlays.items():
            self._add_match(method, overlay)
        if any(overlay.disputed[self.index] for overlay in overlays.values()):
            self.add("The methods disagree here.", "warning", 8)
        if len(self.result.map.scene.lines_in_view):
            self._add_candidates()

    def _name(self, segment: int) -> str:
        network = self.result.map.scene.network
        return str(network.names[segment] or f"Unnamed ({network.feature_ids[segment]})")

    def _add_match(self, method: str, overlay: MapOverlay) -> None:
        result, index, verdict = self.result, self.index, MatchGrade(overlay.verdict[self.index])
        matches, network = result.matches[method], result.map.scene.network
        segment, doubtful = matches.segment[index], bool(overlay.doubtful[index])
        name, more = "Unmatched", ["No feature was taken for it."]
        if verdict != MatchGrade.UNMATCHED:
            point_px = result.viewing.screen_from_scene(matches.point_px)[index]
            apart_px = np.hypot(*(result.fixations.xy_px[index] - point_px))
            apart_deg = result.header.screen.angle_deg(result.fixations.xy_px[index], point_px)
            name = self._name(segment)
            more = [
                f"{MARKS[verdict].title}, {apart_px:.1f} px ({apart_deg:.2f}°) away",
                f"id {network.feature_ids[segment]} in {network.layers[segment]}",
            ]
            if np.isfinite(confidence := matches.confidence[index]):
                more.insert(0, confidence_text(confidence) + ", doubtful" * doubtful)
        if np.isfinite(overlay.offset_deg[index]):
            x_px, y_px = result.viewing.screen_from_scene(overlay.fixations.xy_px)[index]
            more.append(f"Corrected by {overlay.offset_deg[index]:.2f}° to x {x_px:.0f}, y {y_px:.0f}")
        grid = QGridLayout()
        grid.setVerticalSpacing(1)
        by_hand = result.by_hand["own"][index] != KEPT
        title = "By hand" if by_hand else MATCHERS[result.methods(method)[index]].title
        grid.addWidget(sheet_text(title, "muted"), 0, 0, 1, 2)
        grid.addWidget(self._mark(verdict, doubtful), 1, 0, Qt.AlignmentFlag.AlignTop)
        grid.addWidget(sheet_text(name, "heading"), 1, 1)
        grid.addWidget(sheet_text("\n".join(more)), 2, 1)
        if (second := matches.runner_up[index]) >= 0:
            row = Candidate(self.model, Highlight(segment_pieces(result, second)))
            # Two pieces of one street share a name.
            which = f" ({network.feature_ids[second]})" * (self._name(second) == name)
            row.row.addWidget(sheet_text(f"Runner-up: {self._name(second)}{which}"))
            grid.addWidget(row, 3, 1)
        if matches.rival[index]:
            grid.addWidget(sheet_text("Another path explains this stretch about as well.", "warning"), 4, 1)
        grid.setColumnStretch(1, 1)
        self.column.addSpacing(12)
        self.column.addLayout(grid)

    def _mark(self, verdict: MatchGrade, doubtful: bool) -> QLabel:
        ratio = self.devicePixelRatioF()
        picture = QPixmap(round(16 * ratio), round(16 * ratio))
        picture.setDevicePixelRatio(ratio)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            paint_mark(painter, QPointF(8, 8), verdict, doubtful=doubtful)
        return QLabel(pixmap=picture)

    def _add_candidates(self) -> None:
        result = self.result
        self.column.addSpacing(16)
        self.column.addWidget(sheet_text("Nearest lines", "heading"))
        scene, viewing = result.map.scene, result.viewing
        segments, distances_px = scene.candidates(
            viewing.scene_from_screen(result.fixations.xy_px)[self.index],
            _CANDIDATES,
            viewing.visible_px(scene.view.viewport_px)[self.index],
        )
        distances_px = distances_px * viewing.zoom[self.index]
        hint = "Point at one to see it on the map." if len(segments) else "No line is in view."
        self.column.addWidget(sheet_text(hint, "muted"))
        for segment, distance_px in zip(segments.tolist(), distances_px, strict=True):
            candidate = Candidate(self.model, Highlight(segment_pieces(result, segment)))
            row = candidate.row
            row.addWidget(sheet_text(self._name(segment)), 1)
            if result.map.on_route is not None and result.map.on_route[segment]:
                row.addWidget(plain_label("route", "good"))
            distance = plain_label(f"{distance_px:.1f} px", "muted")
            distance.setAlignment(RIGHT)
            distance.setMinimumWidth(self.fontMetrics().horizontalAdvance("100.0 px"))
            row.addWidget(distance)
            self.column.addWidget(candidate)
