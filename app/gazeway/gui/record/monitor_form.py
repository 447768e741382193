"""Choosing the participant's monitor, and confirming its real size."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QGuiApplication, QScreen
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QHBoxLayout, QWidget

from gazeway.core.screen import Screen
from gazeway.gui.application import application
from gazeway.gui.record import monitors
from gazeway.gui.widgets import plain_label, set_role
from gazeway.recording.checks import why_not_square


class MonitorForm(QWidget):
    """The rows of a form that choose the monitor and give its size."""

    changed = Signal()

    def __init__(self, form: QFormLayout, parent: QWidget) -> None:
        super().__init__(parent, visible=False)
        self.choice = QComboBox()
        self.width_mm, self.height_mm, self.distance_mm = self._fields = [
            QDoubleSpinBox(minimum=20, maximum=20_000, decimals=0, suffix=" mm") for _ in range(3)
        ]
        self.confirmed = QCheckBox("I have measured these")
        self.remark = plain_label("", "muted", wrap=True)
        size = QHBoxLayout()
        size.addWidget(self.width_mm, 1)
        size.addWidget(plain_label("×"))
        size.addWidget(self.height_mm, 1)
        form.addRow("Monitor", self.choice)
        form.addRow("Picture size", size)
        form.addRow("Eye distance", self.distance_mm)
        form.addRow("", self.confirmed)
        form.addRow("", self.remark)
        self._monitors: list[QScreen] = []
        self.choice.currentIndexChanged.connect(self._load)
        self.confirmed.toggled.connect(self._on_change)
        for field in self._fields:
            field.setKeyboardTracking(False)
            field.valueChanged.connect(self._on_change)
        application().screenAdded.connect(self._list_monitors)
        application().screenRemoved.connect(self._list_monitors)
        self._list_monitors()

    @property
    def monitor(self) -> QScreen:
        return QGuiApplication.screens()[self.choice.currentIndex()]

    def participant_screen(self) -> Screen:
        return Screen(*monitors.size_px(self.monitor), *(field.value() for field in self._fields))

    def choose(self, monitor: QScreen, screen: Screen, *, confirmed: bool) -> None:
        with QSignalBlocker(self.choice):
            self.choice.setCurrentIndex(QGuiApplication.screens().index(monitor))
        sizes_mm = screen.width_mm, screen.height_mm, screen.distance_mm
        for field, value_mm in zip(self._fields, sizes_mm, strict=True):
            with QSignalBlocker(field):
                field.setValue(value_mm)
        with QSignalBlocker(self.confirmed):
            self.confirmed.setChecked(confirmed)
        self._on_change()

    def _list_monitors(self) -> None:
        for monitor in set(QGuiApplication.screens()) - set(self._monitors):
            monitor.geometryChanged.connect(self._list_monitors)
        self._monitors = QGuiApplication.screens()
        with QSignalBlocker(self.choice):
            self.choice.clear()
            self.choice.addItems([monitors.describe(monitor) for monitor in self._monitors])
            self.choice.setCurrentIndex(self._monitors.index(monitors.default_monitor()))
        self._load()

    def _load(self) -> None:
        known = monitors.confirmed_screen(self.monitor)
        self.choose(self.monitor, known or monitors.guessed_screen(self.monitor), confirmed=known is not None)

    def _on_change(self) -> None:
        screen = self.participant_screen()
        is_square = not why_not_square(screen)
        if not is_square:
            text = f"At this width, the height would be {screen.height_px * screen.mm_per_px:.0f} mm."
        elif self.confirmed.isChecked():
            text = f"One degree is {screen.px_per_deg:.0f} px. Remembered for this monitor."
        else:
            text = "These are guesses, and every result in degrees rests on them."
        self.remark.setText(text)
        set_role(self.remark, "muted" if self.confirmed.isChecked() and is_square else "warning")
        self.changed.emit()
