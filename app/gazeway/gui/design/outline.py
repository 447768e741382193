"""The study as a tree, and the commands that arrange it."""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QAction, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QApplication, QFrame, QMenu, QTreeWidget, QTreeWidgetItem

from gazeway.experiment import arranging
from gazeway.experiment.definition import STIMULUS_KINDS
from gazeway.experiment.draft import Draft
from gazeway.experiment.mistakes import Place
from gazeway.gui import theme
from gazeway.gui.asking import TextQuestion
from gazeway.gui.widgets import action, attempt, hbox, icon, menu_button, tool_button, vbox

ICONS = theme.STIMULUS_ICONS
NOUNS = {"maps": "map", "catalogs": "product table", "pictures": "picture"}
PAGES = ("pages",)
# The two headings.
STIMULI, TRIALS = ("stimuli",), ("trials",)


def sort_of(place: Place) -> str:
    """ "stimulus", "block", "trial", or "" for the study and the headings."""
    if len(place) < 2:
        return ""
    return "stimulus" if place[0] in STIMULUS_KINDS else "trial" if place[-2] == "trials" else "block"


class _Tree(QTreeWidget):
    """Dragging moves no row. It says what the user wants, and the rows then follow the draft."""

    dragged = Signal(object, object)  # a place, and the place before which it is to go

    def __init__(self) -> None:
        super().__init__()
        self.setHeaderHidden(True)
        self.setIndentation(14)
        self.setUniformRowHeights(True)
        self.setAccessibleName("Outline of the study")
        self.rows: dict[Place, QTreeWidgetItem] = {}
        self._held: tuple[Place, QPoint] | None = None
        # Where the held row would go, and the height of the line that shows it.
        self._target: tuple[Place, int] | None = None

    def place_of(self, item: QTreeWidgetItem | None) -> Place:
        return next((place for place, row in self.rows.items() if row is item), ())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        place = self.place_of(self.itemAt(event.position().toPoint()))
        is_held = event.button() == Qt.MouseButton.LeftButton and sort_of(place)
        self._held = (place, event.position().toPoint()) if is_held else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position().toPoint()
        if self._held and (at - self._held[1]).manhattanLength() >= QApplication.startDragDistance():
            if not 0 <= at.y() < self.viewport().height():
                self.verticalScrollBar().setValue(
                    self.verticalScrollBar().value() + (1 if at.y() > 0 else -1)
                )
            self._target = self._target_at(at, self._held[0])
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        held, target, self._held, self._target = self._held, self._target, None, None
        self.viewport().update()
        if held and target:
            self.dragged.emit(held[0], target[0])

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._target:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QPen(theme.color("accent"), 2))
                painter.drawLine(self.indentation(), self._target[1], self.width(), self._target[1])

    def _target_at(self, at: QPoint, held: Place) -> tuple[Place, int] | None:
        is_below_all = self.itemAt(at) is None and self.viewport().rect().contains(at)
        item = list(self.rows.values())[-1] if is_below_all else self.itemAt(at)
        if item is None:
            return None
        place, box = self.place_of(item), self.visualItemRect(item)
        after = at.y() > box.center().y()
        if sort_of(held) == "block":
            if place[:1] != ("blocks",):
                return None
            after, block = int(place[1]) > int(held[1]), self.rows[place[:2]]
            box = self.visualItemRect((after and block.child(block.childCount() - 1)) or block)
            return ("blocks", int(place[1]) + after), box.bottom() if after else box.top()
        if sort_of(place) == "trial":
            return (*place[:-1], int(place[-1]) + after), box.bottom() if after else box.top()
        if sort_of(place) == "block":
            return (*place, "trials", 0), box.bottom()
        return ((*TRIALS, 0), box.bottom()) if place == TRIALS and ("blocks", 0) not in self.rows else None


class Outline(QFrame):
    selected = Signal()
    files_wanted = Signal(str)  # a kind of stimulus

    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self._draft = draft
        self.place: Place = ()
        self._faulty: set[Place] = set()
        self._icons: dict[Place, str] = {}
        self.tree = _Tree()
        self.commands = {
            "trial": self._command("Add a &trial", "playlist-plus", self._add_trial),
            "block": self._command("Add a &block", "folder-plus-outline", lambda: arranging.add_block(draft)),
            "up": self._command("Move &up", "arrow-up", partial(self._shift, -1), "Alt+Up"),
            "down": self._command("Move dow&n", "arrow-down", partial(self._shift, 1), "Alt+Down"),
            "rename": self._command("Re&name…", "pencil-outline", self._ask_for_name, "F2"),
            "duplicate": self._command(
                "&Duplicate", "content-copy", lambda: arranging.duplicate(draft, self.place), "Ctrl+D"
            ),
            "remove": self._command("Re&move", "trash-can-outline", self._remove, "Del; Backspace"),
        }
        adding = QMenu(self)
        for kind, noun in NOUNS.items():
            adding.addAction(
                action(self, f"Add a {noun}…", ICONS[kind], partial(self.files_wanted.emit, kind))
            )
        adding.addSeparator()
        adding.addActions(list(self.commands.values())[:2])
        add = menu_button(self, "Add", "plus", adding)
        tools = hbox(margins=(4, 4, 4, 4))
        tools.addWidget(add)
        tools.addStretch()
        for each in list(self.commands.values())[2:]:
            tools.addWidget(tool_button(each))
        column = vbox(self)
        column.addLayout(tools)
        column.addWidget(self.tree)
        self.tree.addActions(list(self.commands.values()))
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.tree.currentItemChanged.connect(lambda item: self.select(self.tree.place_of(item)))
        self.tree.dragged.connect(lambda *places: self._do(partial(self._drop, *places)))
        self.refresh()

    def select(self, place: Place) -> None:
        """Select a place, or the nearest thing that has a row."""
        self._show_current(place)
        self.tree.scrollToItem(self.tree.rows[self.place])
        self.selected.emit()

    def refresh(self) -> None:
        rows = self._rows()
        tree, self._icons = self.tree, {place: row[2] for place, row in rows.items()}
        if list(rows) != list(tree.rows):
            scrolled = tree.verticalScrollBar().value()
            folded = [place for place, row in tree.rows.items() if row.childCount() and not row.isExpanded()]
            with QSignalBlocker(tree):
                tree.clear()
                tree.rows = {}
                for place, (parent, _, _) in rows.items():
                    tree.rows[place] = item = QTreeWidgetItem(tree if parent is None else tree.rows[parent])
                    font = item.font(0)
                    font.setBold(parent is None)
                    item.setFont(0, font)
                for place, item in tree.rows.items():
                    item.setExpanded(place not in folded)
            tree.doItemsLayout()
            tree.verticalScrollBar().setValue(scrolled)
        for place, (_, text, _) in rows.items():
            tree.rows[place].setText(0, text)
        self.mark(self._faulty)
        self._show_current(self.place)

    def mark(self, faulty: Iterable[Place]) -> None:
        self._faulty = {self._row_for(place) for place in faulty}
        for place, item in self.tree.rows.items():
            look = ("alert-circle", "danger") if place in self._faulty else (self._icons[place], "muted")
            if item.data(0, Qt.ItemDataRole.UserRole) != look[0]:
                item.setData(0, Qt.ItemDataRole.UserRole, look[0])
                item.setIcon(0, icon(*look))

    def _row_for(self, place: Place) -> Place:
        if (
            place[:1]
            in (("phases",), ("questions",), ("order",), ("blocks",), ("cross_s",), ("cross_waits",))
            and place[:2] not in self.tree.rows
        ):
            return TRIALS
        return next(place[:depth] for depth in range(len(place), -1, -1) if place[:depth] in self.tree.rows)

    def _rows(self) -> dict[Place, tuple[Place | None, str, str]]:
        """By place: the parent, the text and the icon."""
        values = self._draft.get()
        kinds = arranging.stimulus_kinds(values)
        rows: dict[Place, tuple[Place | None, str, str]] = {
            (): (None, "Study", "cog-outline"),
            PAGES: ((), "Pages", "file-document-outline"),
            ("texts",): ((), "Built-in texts", "translate"),
            STIMULI: (None, "Stimuli", "image-multiple-outline"),
        }
        rows |= {
            (kind, name): (STIMULI, name, ICONS[kind]) for kind in ICONS for name in values.get(kind, {})
        }
        rows[TRIALS] = None, "Trials", "format-list-numbered"
        for block, trials in arranging.trial_lists(values).items():
            if block:
                name = arranging.value_at(values, block).get("name") or f"Block {int(block[1]) + 1}"
                rows[block] = TRIALS, str(name), "folder-outline"
            for index, trial in enumerate(trials):
                stimulus = str(trial.get("stimulus"))
                look = ICONS.get(kinds.get(stimulus, ""), "help")
                text = f"{index + 1}.  {trial.get('name') or stimulus}"
                # The versions of a trial share its name, and differ in their factors.
                if isinstance(levels := trial.get("factors"), dict) and levels:
                    text += f" · {', '.join(map(str, levels.values()))}"
                rows[*block, "trials", index] = block or TRIALS, text, look
        return rows

    def _show_current(self, place: Place) -> None:
        self.place = place = self._row_for(place)
        with QSignalBlocker(self.tree):
            self.tree.setCurrentItem(self.tree.rows[place])
        for name in ("rename", "duplicate", "remove"):
            self.commands[name].setEnabled(bool(sort_of(place)))
        self.commands["trial"].setEnabled(self.tree.rows[STIMULI].childCount() > 0)
        self.commands["up"].setEnabled(self._beside(-1) is not None)
        self.commands["down"].setEnabled(self._beside(1) is not None)

    def _command(self, title: str, icon_name: str, work: Callable[[], Place], keys: str = "") -> QAction:
        made = action(self, title, icon_name, partial(self._do, work), keys)
        made.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        return made

    def _do(self, work: Callable[[], Place]) -> None:
        attempt(self, lambda: self.select(work()))

    def _beside(self, step: int) -> Place | None:
        """Where a step up or down leads. At a block's end, a trial steps into the next block."""
        place, rows = self.place, self.tree.rows
        if sort_of(place) not in ("trial", "block"):
            return None
        if (*place[:-1], int(place[-1]) + step) in rows:
            return *place[:-1], int(place[-1]) + (2 if step > 0 else -1)
        if len(place) == 4 and (block := ("blocks", int(place[1]) + step)) in rows:
            return *block, "trials", 0 if step > 0 else rows[block].childCount()
        return None

    def _shift(self, step: int) -> Place:
        return arranging.move(self._draft, self.place, self._beside(step) or self.place)

    def _drop(self, place: Place, before: Place) -> Place:
        with self._draft.step():
            if sort_of(place) == "stimulus":
                place = arranging.add_trial(self._draft, str(place[1]), before[:-2])
            return arranging.move(self._draft, place, before)

    def _add_trial(self) -> Place:
        first = next(iter(arranging.stimulus_kinds(self._draft.get())))
        return arranging.add_trial(
            self._draft, arranging.stimulus_at(self._draft, self.place) or first, self.place
        )

    def _remove(self) -> Place:
        place, item = self.place, self.tree.rows[self.place]
        above = self.tree.place_of(self.tree.itemAbove(item))
        arranging.remove(self._draft, place)
        return place if place in self.tree.rows else above

    def _ask_for_name(self) -> Place:
        def take(name: str) -> None:
            self._do(partial(arranging.rename, self._draft, place, name))

        place, sort = self.place, sort_of(self.place)
        question = TextQuestion(self, "Rename", f"The {sort}'s name:", take, required=sort == "stimulus")
        question.propose(str(place[1] if sort == "stimulus" else self._draft.get(*place, "name", default="")))
        return place
