"""The scene video beside the stimulus, which keeps up with the playhead."""

from functools import partial

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from gazeway.analysis.gaze.scene import KeptFrame
from gazeway.gui import theme
from gazeway.gui.analyze.model import Model
from gazeway.gui.jobs import run_in_background
from gazeway.gui.widgets import explain
from gazeway.rendering.canvas import gray_image
from gazeway.rendering.replay import paint_image
from gazeway.rendering.scene import paint_findings


class ScenePane(QWidget):
    """Shows the scene video at the playhead, or else at the selected fixation or the trial's start."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model
        self.setMinimumWidth(120)
        self.setAccessibleName("Scene video")
        self.frame: KeptFrame | None = None
        self._lack = ""
        self._asked: object = None
        self.busy = False
        model.watch("inspection playhead_ms selected phase", self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _follow(self) -> None:
        """Every frame that is read is shown, even if late: in a replay, a newer one is always wanted."""
        state, inspection = self._model.state, self._model.state.inspection
        if self.busy or not (self.isVisible() and inspection and inspection.video):
            return
        result, t_ms = inspection.result, state.playhead_ms
        if t_ms is None and state.selected is not None:
            t_ms = float(result.fixations.middle_ms[state.selected])
        elif t_ms is None:
            t_ms = max([state.playable_ms[0], *(phase.start_ms for phase in result.trial.phases[:1])])
        if (inspection.video, t_ms) != self._asked:
            self._asked, self.busy = (inspection.video, t_ms), True
            run_in_background(
                self, partial(inspection.video.at, t_ms), self._show, lambda e: self._show(None, explain(e))
            )

    def _show(self, frame: KeptFrame | None, lack: str = "No scene video at this moment") -> None:
        if frame is None or frame is not self.frame:
            self.update()
        self.frame, self._lack, self.busy = frame, lack, False
        self._follow()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.color("canvas"))
            if (frame := self.frame) is None:
                painter.drawText(
                    self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self._lack
                )
                return
            image, area = gray_image(frame.gray), QRectF()
            area.setSize(QSizeF(image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)))
            area.moveCenter(QRectF(self.rect()).center())
            paint_image(painter, area, image, fine=False)
            painter.setClipRect(area)
            paint_findings(painter, area, image.width(), frame.corners_px, frame.outline_px, frame.gaze_px)
