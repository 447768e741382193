"""The screen and the tracker that a study is designed for, which may be another computer's."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QFormLayout, QWidget

from gazeway.core.screen import MAX_SIDE_PX, Screen
from gazeway.gui.record import monitors
from gazeway.gui.widgets import button, plain_label


class ScreenForm(QWidget):
    """The screen that a study is designed for.

    Until it is changed, it follows the monitor that Record would use.
    """

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.sizes = {
            "Width": QDoubleSpinBox(minimum=320, maximum=MAX_SIDE_PX, decimals=0, suffix=" px"),
            "Height": QDoubleSpinBox(minimum=240, maximum=MAX_SIDE_PX, decimals=0, suffix=" px"),
            "Picture width": QDoubleSpinBox(minimum=20, maximum=20_000, decimals=0, suffix=" mm"),
            "Eye distance": QDoubleSpinBox(minimum=20, maximum=20_000, decimals=0, suffix=" mm"),
        }
        self.accuracy = QDoubleSpinBox(minimum=0.1, maximum=10, decimals=1, singleStep=0.1, suffix="°")
        self.markers = QCheckBox("Draw markers, as for eye-tracking glasses")
        stored = monitors.settings()
        self.accuracy.setValue(float(str(stored.value("design/accuracy_deg", 0.5))))
        self.markers.setChecked(bool(stored.value("design/markers", False, bool)))
        form = QFormLayout(self)
        form.addRow(plain_label("The participant's screen", "heading"))
        form.addRow(plain_label("For the preview. Record lays the study out for its real monitor.", "muted"))
        for label, field in {**self.sizes, "Tracker's accuracy": self.accuracy}.items():
            field.setKeyboardTracking(False)
            field.valueChanged.connect(self._keep_tracker if field is self.accuracy else self._keep_sizes)
            form.addRow(label, field)
        self.markers.toggled.connect(self._keep_tracker)
        form.addRow(self.markers)
        form.addRow(button("Use this computer's monitor", "monitor", self._forget_sizes))
        self.load()

    def participant_screen(self) -> Screen:
        width_px, height_px, width_mm, distance_mm = (field.value() for field in self.sizes.values())
        return Screen(int(width_px), int(height_px), width_mm, width_mm * height_px / width_px, distance_mm)

    def load(self) -> None:
        monitor = monitors.default_monitor()
        screen = monitors.likely_screen(monitor)
        stored = str(monitors.settings().value("design/screen", "")).split()
        sizes = map(float, stored) if stored else (*screen.size_px, screen.width_mm, screen.distance_mm)
        for field, size in zip(self.sizes.values(), sizes, strict=True):
            with QSignalBlocker(field):
                field.setValue(size)

    def _keep_sizes(self) -> None:
        sizes = " ".join(str(field.value()) for field in self.sizes.values())
        monitors.settings().setValue("design/screen", sizes)
        self.changed.emit()

    def _forget_sizes(self) -> None:
        monitors.settings().remove("design/screen")
        self.load()
        self.changed.emit()

    def _keep_tracker(self) -> None:
        monitors.settings().setValue("design/accuracy_deg", self.accuracy.value())
        monitors.settings().setValue("design/markers", self.markers.isChecked())
        self.changed.emit()
