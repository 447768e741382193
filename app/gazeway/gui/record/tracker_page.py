"""A page on which the operator works with a connected tracker, before any file is made."""

import numpy as np
from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QScreen
from PySide6.QtWidgets import QWidget

from gazeway.gui.application import application
from gazeway.gui.record.keyboard import InputClock, Keyboard
from gazeway.gui.record.monitors import is_alone
from gazeway.gui.record.participant import ParticipantWindow
from gazeway.gui.widgets import vbox
from gazeway.markers.layout import clear_viewport_px
from gazeway.recording.connection import Connection
from gazeway.rendering.canvas import rect

_FRAME_MS = 33


class TrackerPage(QWidget):
    """A page for work with a connected tracker, before a session.

    With one monitor and drawn markers, its `panel` stands between them on the participant's screen.
    """

    given_up = Signal()

    def __init__(self, connection: Connection, monitor: QScreen | None) -> None:
        super().__init__()
        self.connection = connection
        self.stage = ParticipantWindow(monitor, connection.screen)
        self.stage.close_requested.connect(self.given_up)
        markers = connection.markers
        self.between_markers = is_alone() and markers is not None and markers.placement == "drawn"
        self.panel = QWidget(autoFillBackground=True)
        self._column = vbox(self)
        self.place_panel(on_stage=self.between_markers)
        self._keyboard = Keyboard(InputClock(connection.clock))
        self._keyboard.commanded.connect(self.command)
        self._timer = QTimer(self, interval=_FRAME_MS)
        self._timer.timeout.connect(self._on_frame)

    def begin(self) -> None:
        application().installEventFilter(self._keyboard)
        self._timer.start()
        self._on_frame()

    def end(self) -> None:
        """Stop refreshing the page and taking keys.

        The participant's window stays, for the session that may follow.
        """
        self._timer.stop()
        application().removeEventFilter(self._keyboard)
        self.place_panel(on_stage=False)

    def place_panel(self, *, on_stage: bool) -> None:
        if self.panel.parent() is not (self.stage if on_stage else self):
            if on_stage:
                self.panel.setParent(self.stage)
            else:
                self._column.addWidget(self.panel)
            self.panel.show()

    def command(self, action: str) -> None:
        if action in ("stop", "escape"):
            self.given_up.emit()

    def _on_frame(self) -> None:
        if self.panel.parent() is self.stage:
            viewport_px = clear_viewport_px(self.connection.screen, self.connection.markers)
            self.panel.setGeometry(rect(np.divide(viewport_px, self.stage.devicePixelRatioF())).toRect())
