"""What a head-mounted tracker needs besides: its markers, and whether to keep the scene video."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QScreen
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QWidget

from gazeway.core.errors import GazewayError
from gazeway.core.markers import MarkerLayout
from gazeway.gui.choosing import choose_destination
from gazeway.gui.record import monitors
from gazeway.gui.widgets import attempt, button, hbox, plain_label, set_role
from gazeway.rendering.markers import save_marker_pdf

_PRINTED_SIDE_MM = 50.0


def printed_layout(placement: str, monitor: QScreen | None) -> MarkerLayout | None:
    """The learnt places of this monitor's printed markers, or None for drawn ones."""
    if placement == "drawn":
        return None
    if monitor and (learned := monitors.printed_markers(monitor)):
        return learned
    raise GazewayError(
        "The places of this monitor's printed markers are not known yet. "
        "Press “Learn their places” in the Record workspace."
    )


class MarkerForm(QWidget):
    """The rows of a form that choose a head-mounted tracker's markers and video."""

    changed = Signal()
    learning_wanted = Signal()

    def __init__(self, form: QFormLayout, parent: QWidget) -> None:
        super().__init__(parent, visible=False)
        self._form, self._parent = form, parent
        self.choice = QComboBox()
        self.choice.addItem("Drawn in the screen's corners", "drawn")
        self.choice.addItem("Printed and stuck on the bezel", "printed")
        self.set_placement(str(monitors.settings().value("markers")))
        self.learn = button("Learn their places", "crosshairs-gps", self.learning_wanted.emit)
        self._buttons = hbox(spacing=8)
        self._buttons.addWidget(button("Save PDF…", "printer-outline", self._choose_pdf))
        self._buttons.addWidget(self.learn, 1)
        self.remark = plain_label(wrap=True)
        # Never remembered: consent to a video is each participant's own.
        self.keep_video = QCheckBox("Keep the scene video")
        self.keep_video.setToolTip("It shows faces and the room, and makes the session much larger.")
        form.addRow("Markers", self.choice)
        form.addRow("", self._buttons)
        form.addRow("", self.remark)
        form.addRow("", self.keep_video)
        self.choice.currentIndexChanged.connect(lambda: self.changed.emit())

    @property
    def placement(self) -> str:
        return str(self.choice.currentData())

    def set_placement(self, placement: str) -> None:
        self.choice.setCurrentIndex(max(0, self.choice.findData(placement)))

    def show_for(self, head_mounted: bool, monitor: QScreen) -> None:
        learned = monitors.printed_markers(monitor) is not None
        self.remark.setText(
            "Their places are known for this monitor. Learn them again if one has moved."
            if learned
            else "Print the PDF at 100 %, stick the markers at the corners, then learn their places."
        )
        set_role(self.remark, "muted" if learned else "warning")
        printed = head_mounted and self.placement == "printed"
        for row in (self.choice, self.keep_video):
            self._form.setRowVisible(row, head_mounted)
        self._form.setRowVisible(self.remark, printed)
        self._form.setRowVisible(self._buttons, printed)

    def _choose_pdf(self) -> None:
        offered = Path.home() / "markers.pdf"
        choose_destination(self._parent, "Save the markers", offered, self._save_pdf, {".pdf": "PDF"})

    def _save_pdf(self, path: Path) -> None:
        attempt(self._parent, lambda: save_marker_pdf(path, _PRINTED_SIDE_MM))
