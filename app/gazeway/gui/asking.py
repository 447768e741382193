"""A question that is answered with a line of text."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QWidget

from gazeway.gui.widgets import dialog_buttons, narrow, plain_label, vbox


class TextQuestion(QDialog):
    """Opens at once. `verb` is its title and its button, and `offers` are earlier answers."""

    def __init__(
        self,
        parent: QWidget,
        verb: str,
        question: str,
        on_answer: Callable[[str], object],
        offers: Iterable[str] = (),
        *,
        required: bool = True,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(verb)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.answer = QComboBox(editable=True)
        self.answer.setAccessibleName(question)
        narrow(self.answer, 44)
        self.answer.addItems(list(dict.fromkeys(offers)))
        self.answer.setCurrentIndex(-1)
        # Completion would turn a new answer into an earlier one that begins alike.
        self.answer.setCompleter(None)  # type: ignore[arg-type]
        buttons, confirm = dialog_buttons(self, verb)
        confirm.setDefault(True)
        confirm.setEnabled(not required)
        self.answer.editTextChanged.connect(
            lambda text: confirm.setEnabled(bool(text.strip()) or not required)
        )
        self.accepted.connect(lambda: on_answer(self.answer.currentText().strip()))
        column = vbox(self, spacing=10, margins=(16, 16, 16, 16))
        for part in (plain_label(question, wrap=True), self.answer, buttons):
            column.addWidget(part)
        self.open()

    def propose(self, text: str) -> None:
        """Fill in an answer that typing replaces."""
        self.answer.setEditText(text)
        if field := self.answer.lineEdit():
            field.selectAll()
