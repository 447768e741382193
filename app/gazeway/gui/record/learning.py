"""The page that learns where a monitor's printed markers are."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QScreen

from gazeway.core.markers import SceneFrame
from gazeway.gui.jobs import Latest
from gazeway.gui.record.keyboard import key_name
from gazeway.gui.record.panels import quiet_button, side_bar
from gazeway.gui.record.scene_view import ScenePicture
from gazeway.gui.record.tracker_page import TrackerPage
from gazeway.gui.widgets import explain, hbox, plain_label
from gazeway.recording.connection import NO_VIDEO, Connection
from gazeway.rendering.displays import render_learning_markers

_FRAMES = 10
_APART_S = 0.1


class LearnPage(TrackerPage):
    """Measures the places of printed markers.

    It tries again and again by itself, since the operator may be the one who wears the tracker.
    """

    learned = Signal(object)  # a MarkerLayout

    def __init__(self, connection: Connection, monitor: QScreen) -> None:
        super().__init__(connection, monitor)
        self._frames: list[SceneFrame] = []
        self._job = Latest(self)
        self.scene = ScenePicture(outlined=False)
        self.status = plain_label("", "warning", wrap=True)
        advice = (
            "Whoever wears the tracker faces the screen and keeps still. The camera must see all eight "
            "markers: four printed, four drawn. This page closes when it has measured them."
        )
        side, column = side_bar(400, "Printed markers", advice, simulated=connection.info.simulated)
        column.addWidget(self.status)
        column.addStretch()
        column.addWidget(quiet_button(f"Back  ({key_name('stop')})", "arrow-left", self.given_up.emit))
        whole = hbox(self.panel)
        whole.addWidget(side)
        # On the filmed screen, the video would show the camera the drawn markers twice.
        if self.between_markers:
            whole.addStretch()
        else:
            whole.addWidget(self.scene, 1)
        self.stage.present(render_learning_markers(connection.screen))
        self.stage.take_monitor()

    def end(self) -> None:
        self._job.cancel()
        super().end()

    def _on_frame(self) -> None:
        from gazeway.markers.printed import learn_printed  # loads OpenCV

        super()._on_frame()
        view = self.connection.scene.view if self.connection.scene else None
        self.scene.show_view(view, None)
        if view is None:
            self.status.setText(NO_VIDEO)
            return
        if self.status.text() == NO_VIDEO:
            self.status.clear()
        is_new = not self._frames or view.frame.host_time_s - self._frames[-1].host_time_s >= _APART_S
        if is_new and self.stage.in_place and not self._job.busy:
            self._frames.append(view.frame)
        if len(self._frames) == _FRAMES:
            work, self._frames = partial(learn_printed, self._frames, self.connection.screen), []
            self._job.run(work, self.learned.emit, lambda error: self.status.setText(explain(error)))
