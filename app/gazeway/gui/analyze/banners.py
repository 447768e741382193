"""What needs the user's attention on whichever page is on show."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from gazeway.gui.analyze.model import Model
from gazeway.gui.widgets import button, hbox, plain_label, show_if_any, themed_frame, vbox
from gazeway.importers.attaching import is_attached


class Banners(QWidget):
    attach_wanted = Signal()

    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model
        self.unsaved = plain_label(role="banner", wrap=True)
        self.attach_button = button("Attach trials…", "link-variant", self.attach_wanted.emit)
        self._words = plain_label(role="warning", wrap=True)
        self.unattached = themed_frame("banner")
        row = hbox(self.unattached, spacing=10, margins=(6, 0, 6, 0))
        row.addWidget(self._words, 1)
        row.addWidget(self.attach_button)
        column = vbox(self)
        column.addWidget(self.unsaved)
        column.addWidget(self.unattached)
        model.watch("unsaved inspection", self._refresh)

    def _refresh(self) -> None:
        state = self._model.state
        show_if_any(self.unsaved, state.unsaved)
        result = state.inspection.result if state.inspection else None
        blank = {each.name for each in result.header.plan.trials if not is_attached(each)} if result else ()
        if result:
            self._words.setText(
                f"“{result.trial.name}” has no stimulus yet. Attach it to a map, a catalog or a picture, "
                "once for the whole folder."
            )
        self.unattached.setVisible(result is not None and result.trial.name in blank)
