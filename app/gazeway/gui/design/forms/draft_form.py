"""A form whose keys are places in a draft, which it writes as the user types."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QWidget,
)

from gazeway.experiment.arranging import put
from gazeway.experiment.draft import Draft
from gazeway.experiment.mistakes import Place
from gazeway.gui.choosing import choose_file, choose_folder
from gazeway.gui.form import Form
from gazeway.gui.widgets import action, attempt, tool_button

_PAUSE_IN_TYPING_MS = 150


class DraftForm(Form):
    """Made anew whenever the draft changes in any other way than through one of its fields."""

    # The place of the field that took the focus.
    entered = Signal(object)
    # The place of a target or a way that the user wants to pick on the stimulus.
    pick_wanted = Signal(object)
    # One of the fields has changed the draft.
    written = Signal()

    def __init__(self, draft: Draft) -> None:
        super().__init__(self.write, live=True, margins=(16, 4, 16, 14))
        self.setProperty("role", "bar")
        self.draft = draft
        self.is_writing = False
        self._unwritten: tuple[Place, object, bool] | None = None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_IN_TYPING_MS)
        self._pause.timeout.connect(self.flush)

    def file(self, label: str, place: Place, name_filter: str = "", hint: str = "") -> None:
        """Add a field for a file or, with no filter, a folder."""

        def browse() -> None:
            def take(path: Path) -> None:
                self.draft.set(place, self.draft.path_text(path))

            start = self.draft.file_at(str(self.draft.get(*place, default=""))).parent
            if name_filter:
                choose_file(self.window(), label, start, take, name_filter)
            else:
                choose_folder(self.window(), label, start, take)

        self.line(label, place, hint, beside=self.tool("Browse", "folder-open-outline", browse))

    def renewing_choice(self, label: str, place: Place, titles: Mapping[Any, str], tip: str = "") -> None:
        """A choice on which other fields depend. It writes past the form, which is therefore made anew."""
        box = self.choice(label, place, titles, tip=tip)
        box.activated.disconnect()
        box.activated.connect(lambda: attempt(self, partial(put, self.draft, place, box.currentData())))

    def tool(self, title: str, icon_name: str, on_click: Callable[[], object]) -> QWidget:
        return tool_button(action(self, title, icon_name, partial(attempt, self, on_click)))

    def complete(self) -> None:
        """Show the draft's values, once all fields are there."""
        self.add_stretch()
        self.fill(lambda place: self.draft.get(*place))
        for field in self.fields.values():
            field.installEventFilter(self)

    def write(self, key: Place, value: object, *, typing: bool = False) -> None:
        """Rewriting a long file at every key would hold up the typing, so that waits for a pause."""
        if self._unwritten and self._unwritten[0] != key:
            self.flush()
        self._unwritten = key, value, typing
        if typing:
            self._pause.start()
        else:
            self.flush()

    def flush(self) -> None:
        if self._unwritten:
            (place, value, typing), self._unwritten, self.is_writing = self._unwritten, None, True
            try:
                attempt(self, partial(put, self.draft, place, value, typing=typing))
            finally:
                self.is_writing = False
            self.written.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn:
            self.entered.emit(next(place for place, field in self.fields.items() if field is watched))
        elif event.type() in (QEvent.Type.FocusOut, QEvent.Type.Leave):
            self.flush()
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            if event.modifiers() & Qt.KeyboardModifier.ControlModifier or event.key() == Qt.Key.Key_F5:
                self.flush()
            # A field's own undo would keep the key from the study's.
            return any(map(event.matches, (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)))
        return False
