"""Ask how to lay out a grid, and which stimuli to copy AOIs to."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QListWidget, QListWidgetItem, QPushButton, QWidget

from gazeway.core.errors import GazewayError
from gazeway.gui.aois.document import Document
from gazeway.gui.editors import NumberBox
from gazeway.gui.form import Form
from gazeway.gui.widgets import dialog_buttons, icon, plain_label, show_if_any, vbox

_MOST_CELLS_IN_LINE = 50


class _Question(QDialog):
    def __init__(self, parent: QWidget, title: str, text: str, body: QWidget, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(300)
        self.fault = plain_label(role="danger", wrap=True)
        self.fault.hide()
        self.buttons, self.confirm = dialog_buttons(self, verb)
        column = vbox(self, spacing=10, margins=(16, 16, 16, 16))
        for part in (plain_label(text, wrap=True), body, self.fault, self.buttons):
            column.addWidget(part)
        # Only now that it is in the dialog does this reach it.
        self.confirm.setDefault(True)


class GridDialog(_Question):
    """The cells show on the stimulus while the numbers are chosen."""

    def __init__(self, parent: QWidget, document: Document) -> None:
        self.form = form = Form(lambda key, value: self._try_out(), live=True)
        what = f"“{document.chosen[0].name}”" if len(document.selected) == 1 else "the whole stimulus"
        other = "" if len(document.selected) == 1 else " To divide only a part, draw it and select it first."
        super().__init__(parent, "Lay out a grid", f"Divide {what} into equal cells.{other}", form, "Divide")
        self._document = document
        form.number("Rows", "rows", "", (1, _MOST_CELLS_IN_LINE), default=3)
        form.number("Columns", "columns", "", (1, _MOST_CELLS_IN_LINE), default=3)
        form.number("Gap", "gap", " px", (0, 1000), step=2, tip="Between cells, in the screen's pixels.")
        for field in form.findChildren(NumberBox):
            field.setDecimals(0)
        form.fill(lambda key: None)
        self.accepted.connect(document.keep_tried)
        self.rejected.connect(document.drop_tried)
        self._try_out()
        form.fields["rows"].setFocus()
        form.fields["rows"].selectAll()

    def _try_out(self) -> None:
        rows, columns, gap_px = (int(field.value()) for field in self.form.fields.values())
        try:
            self._document.try_out(*self._document.as_grid(rows, columns, gap_px))
            self.fault.setText("")
        except GazewayError as error:
            show_if_any(self.fault, str(error))
        self.confirm.setEnabled(not self.fault.text())


class CopyDialog(_Question):
    def __init__(
        self, parent: QWidget, what: str, icons: Mapping[str, str], take: Callable[[list[str]], object]
    ) -> None:
        """`icons` has the name of an icon for each stimulus that is offered."""
        self.list = QListWidget()
        self.list.setAccessibleName("Stimuli to copy to")
        self.list.setSelectionMode(QListWidget.SelectionMode.MultiSelection)
        text = (
            f"Tick the stimuli that get {what}. Each AOI keeps its place on the screen, or on the "
            "ground if it is fixed there. It replaces one of the same name."
        )
        super().__init__(parent, "Copy to other stimuli", text, self.list, "Copy")
        for name, icon_name in icons.items():
            QListWidgetItem(icon(icon_name), name, self.list)
        self.all = QPushButton("Select all", autoDefault=False)
        self.all.clicked.connect(self.list.selectAll)
        self.buttons.addButton(self.all, QDialogButtonBox.ButtonRole.ResetRole)
        self.list.itemSelectionChanged.connect(self._tick)
        self.accepted.connect(lambda: take([item.text() for item in self.list.selectedItems()]))
        if len(icons) == 1:
            self.list.selectAll()
        self._tick()
        self.resize(420, 400)

    def _tick(self) -> None:
        """The ticks follow the selection, so that a click anywhere on a row counts."""
        for item in map(self.list.item, range(self.list.count())):
            item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsUserCheckable)
            item.setCheckState(Qt.CheckState.Checked if item.isSelected() else Qt.CheckState.Unchecked)
        self.confirm.setEnabled(bool(self.list.selectedItems()))
