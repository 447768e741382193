"""The open sessions and their trials."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QSignalBlocker, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QHeaderView,
    QMenu,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from gazeway.gui import theme
from gazeway.gui.analyze.kinds import KINDS, PLAIN_LAYOUT
from gazeway.gui.analyze.model import Listing, Model, TrialKey
from gazeway.gui.analyze.rivals import RivalFinder
from gazeway.gui.study.decisions import Decisions
from gazeway.gui.tables import RIGHT
from gazeway.gui.widgets import icon, plain_tooltip, show_error, stretch_first_column
from gazeway.sessions.model import Trial

_OUTCOME_ICONS = {
    "repeated": ("replay", "warning"),
    "skipped": ("debug-step-over", "warning"),
    "interrupted": ("alert-outline", "danger"),
}


def trial_marks(trial: Trial) -> list[str]:
    """What sets a trial apart from an ordinary one, the weightiest first."""
    marks = {
        trial.outcome: trial.outcome != "completed",
        "practice": trial.practice,
        f"attempt {trial.attempt}": trial.attempt > 1,
    }
    return [mark for mark, applies in marks.items() if applies]


class _Row(QTreeWidgetItem):
    def __init__(self, key: Path | TrialKey) -> None:
        super().__init__()
        self.key = key
        self.marked_as: object = None
        self.setTextAlignment(1, RIGHT)

    def say(self, name: str, marks: list[str], more: list[str]) -> None:
        for column, text in enumerate((name, marks[0] if marks else "")):
            self.setText(column, text)
            self.setToolTip(column, plain_tooltip("\n".join([", ".join([name, *marks]), *more])))
        self.setFirstColumnSpanned(not marks)


class _Muted(QStyledItemDelegate):
    def initStyleOption(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().initStyleOption(option, index)
        option.palette.setColor(QPalette.ColorRole.Text, theme.color("muted"))


def _session_row(path: Path, listing: Listing | str) -> _Row:
    row = _Row(path)
    if isinstance(listing, str):
        row.say(path.name, ["unreadable"], [listing])
        row.setIcon(0, icon("file-alert-outline", "danger"))
        return row
    header = listing.header
    marks = {"simulated": header.tracker.simulated, "incomplete": not listing.complete}
    more = [header.plan.title, f"Tracker: {header.tracker.name}", str(path)]
    more += [f"Note at {note.t_ms / 1000:.0f} s: {note.text}" for note in listing.notes]
    row.say(header.participant, [mark for mark, applies in marks.items() if applies], more)
    name = "robot-outline" if header.tracker.simulated else "account"
    row.setIcon(0, icon(name, "accent") if listing.complete else icon("account-alert", "warning"))
    row.addChildren([_Row(TrialKey(path, trial.number)) for trial in listing.trials])
    return row


def _mark_trials(
    session: _Row, listing: Listing, rivals: set[int] | None, excluded: Mapping[int, str]
) -> None:
    for position, trial in enumerate(listing.trials):
        row, marks = session.child(position), trial_marks(trial)
        assert isinstance(row, _Row)
        more = [f"Trial {trial.number}, {(trial.end_ms - trial.start_ms) / 1000:.1f} s"]
        kind = KINDS.get(listing.kinds.get(trial.stimulus), PLAIN_LAYOUT)
        look = "school-outline" if trial.practice else kind.icon, "muted"
        if rivals is None:
            more.append("This session could not be checked for rival explanations.")
        elif trial.number in rivals:
            marks, look = [*marks, "rival"], ("call-split", "warning")
            more.append("Another path explains part of it about as well.")
        if trial.number in excluded:
            marks, look = ["excluded", *marks], ("cancel", "warning")
            more.append(f"Excluded: {excluded[trial.number]}")
        if row.marked_as != (marks, more):
            row.marked_as = marks, more
            row.say(trial.name, marks, more)
            row.setIcon(0, icon(*_OUTCOME_ICONS.get(trial.outcome, look)))


class SessionList(QTreeWidget):
    def __init__(self, model: Model) -> None:
        super().__init__(columnCount=2)
        self.setUniformRowHeights(True)
        self.setHeaderHidden(True)
        self.setIndentation(14)
        self.setAccessibleName("Sessions and trials")
        self._model = model
        self._rows: dict[Path, tuple[Listing | str, _Row]] = {}
        self.setItemDelegateForColumn(1, _Muted(self))
        stretch_first_column(self)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._offer_menu)
        self.currentItemChanged.connect(self._choose)
        self.setExpandsOnDoubleClick(False)
        self.itemClicked.connect(self._click)
        self.rivals = RivalFinder(model, self)
        self.rivals.changed.connect(self._mark)
        self.itemExpanded.connect(self._seek_rivals)
        self.itemCollapsed.connect(self._seek_rivals)
        model.watch("sessions", self._fill)
        self._decisions = Decisions(model, self)
        self._excluded: dict[str, dict[int, str]] = {}
        model.watch("current", self._follow)
        model.watch("inclusion study", self._take_inclusion)

    def _fill(self) -> None:
        sessions = self._model.state.sessions
        with QSignalBlocker(self):
            for path, (listing, row) in list(self._rows.items()):
                if sessions.get(path) != listing:
                    self.takeTopLevelItem(self.indexOfTopLevelItem(row))
                    del self._rows[path]
            for position, (path, listing) in enumerate(sessions.items()):
                if path not in self._rows:
                    self._rows[path] = listing, _session_row(path, listing)
                    self.insertTopLevelItem(position, row := self._rows[path][1])
                    if isinstance(listing, Listing):
                        _mark_trials(row, listing, set(), {})

    def _seek_rivals(self) -> None:
        self.rivals.want([path for path, (_, row) in self._rows.items() if row.isExpanded()])

    def _take_inclusion(self) -> None:
        state = self._model.state
        if state.inclusion or not state.study:
            self._excluded = {}
            rows = (
                state.inclusion.trials.query("not included and decided_by != 'design'")
                if state.inclusion
                else None
            )
            for row in () if rows is None else rows.to_dict("records"):
                self._excluded.setdefault(row["session"], {})[row["trial"]] = row["decision_reason"]
            self._mark()

    def _mark(self) -> None:
        # Or the column would be measured again after each row.
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.Fixed)
        for path, (listing, row) in self._rows.items():
            if isinstance(listing, Listing):
                rivals = self.rivals.found.get(listing, set())
                _mark_trials(row, listing, rivals, self._excluded.get(path.name, {}))
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)

    def _follow(self) -> None:
        if key := self._model.state.current:
            session = self._rows[key.path][1]
            for row in map(session.child, range(session.childCount())):
                if isinstance(row, _Row) and row.key == key:
                    self.setCurrentItem(row)

    def _choose(self, row: _Row | None) -> None:
        if row and isinstance(row.key, TrialKey):
            self._model.change(current=row.key)

    def _click(self, row: _Row) -> None:
        if isinstance(row.key, Path):
            listing = self._rows[row.key][0]
            if isinstance(listing, str):
                show_error(self, listing)
            else:
                row.setExpanded(not row.isExpanded())

    def _offer_menu(self, at: QPoint) -> None:
        row = self.itemAt(at)
        if isinstance(row, _Row):
            path = row.key if isinstance(row.key, Path) else row.key.path
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            listing, in_study = self._rows[path][0], self._model.state.study is not None
            if in_study and isinstance(listing, Listing):
                trial = next((each for each in listing.trials if row.key == (path, each.number)), None)
                can_count = trial is None or (trial.outcome == "completed" and not trial.practice)
                self._decisions.aim([(listing.header.participant, trial.name if trial else "")] * can_count)
                menu.addActions(self._decisions.actions)
                menu.addSeparator()
            title = "Close this session" + " and leave the study" * in_study
            menu.addAction(icon("close"), title, lambda: self._model.close([path]))
            menu.popup(self.viewport().mapToGlobal(at))
