"""The page of user states: how well the phases are told apart, and what was learned."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu, QScrollArea, QStackedLayout, QWidget

from gazeway.analysis.settings import STATES
from gazeway.analysis.states import Comparison, StateStudy
from gazeway.analysis.tables.states import STATE_TABLES, state_table, state_tables
from gazeway.core.errors import GazewayError
from gazeway.core.text import counted
from gazeway.gui.analyze.model import Learned, Model
from gazeway.gui.analyze.pages.state_cards import state_cards
from gazeway.gui.analyze.pages.state_tables import METHOD_TITLES, AccuracyTable, ConfusionTable, states_title
from gazeway.gui.jobs import Latest
from gazeway.gui.tables import COPIED, copy_table
from gazeway.gui.widgets import EmptyPanel, button, explain, hbox, plain_label, vbox

_SIMULATED = "This gaze is simulated: the figures check the method, and are no evidence about people."
_WIDEST = 1100


class StatesPage(QWidget):
    """The methods are compared only while it is on show, and the permutation test runs on request."""

    # A table, and a name for its file.
    save_wanted = Signal(object, str)
    said = Signal(str)

    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model
        self._jobs = Latest(self)
        # Whose comparisons are on show or on their way.
        self._study: StateStudy | None = None
        self.comparisons: list[Comparison] = []
        self._testing = False
        self.empty = EmptyPanel("state-machine", "", "")
        self._simulated = plain_label(_SIMULATED, "banner", wrap=True)
        self._by_phase = button("Hold out phases instead", "swap-horizontal", self._hold_out_phases)
        self.no_table = EmptyPanel("account-multiple-plus-outline", "", "", self._by_phase, small=True)
        self.notes = plain_label(role="muted", wrap=True)
        self.cards = QWidget()
        self._results = self._build_results()

        page = QWidget(maximumWidth=_WIDEST)
        self._column = vbox(page, spacing=6, margins=(12, 10, 12, 12))
        learned = "Found by pLSA without the phases' names. Their mixture runs under each trial's timeline."
        for part in (self.no_table, self._results, self.notes):
            self._column.addWidget(part)
        self._column.addSpacing(10)
        self._about_learned = (
            plain_label("Learned states", "heading"),
            plain_label(learned, "muted", wrap=True),
        )
        for label in self._about_learned:
            self._column.addWidget(label)
        self._column.addWidget(self.cards)
        self._column.addStretch(1)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(page)
        filled = QWidget()
        column = vbox(filled)
        column.addWidget(self._simulated)
        column.addWidget(scroll)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.empty)
        self._pages.addWidget(filled)
        model.watch("learned", self._start_over)
        model.watch("settings", self._offer_test)

    def _build_results(self) -> QWidget:
        self.table, self.confusion = AccuracyTable(), ConfusionTable()
        self.table.currentCellChanged.connect(self._show_confusion)
        self.table.copy_wanted.connect(self._copy)
        self.caption = plain_label(role="muted", wrap=True)
        self._confusion_title = plain_label(role="heading", wrap=True)
        self.test_button = button("Permutation test", "shuffle-variant", self._toggle_test)
        head = hbox(spacing=6)
        head.addWidget(plain_label("Estimation accuracies", "heading"), 1)
        head.addWidget(self.test_button)
        head.addWidget(button("Copy", "content-copy", self._copy))
        self.save_menu = QMenu(self)
        for what in STATE_TABLES:
            self.save_menu.addAction(f"{what.replace('_', ' ').capitalize()}…", partial(self._save, what))
        save = button("Save as CSV", "tray-arrow-down", lambda: None)
        save.setMenu(self.save_menu)
        head.addWidget(save)
        results = QWidget()
        column = vbox(results, spacing=6)
        column.addLayout(head)
        column.addWidget(self.caption)
        column.addWidget(self.table)
        column.addSpacing(10)
        column.addWidget(self._confusion_title)
        column.addWidget(self.confusion)
        return results

    def showEvent(self, event: QShowEvent) -> None:
        self._begin()

    def _start_over(self) -> None:
        learned = self._model.state.learned
        self._jobs.cancel()
        self._study, self.comparisons, self._testing = None, [], False
        self._pages.setCurrentIndex(isinstance(learned, Learned))
        if isinstance(learned, Learned):
            old, self.cards = self.cards, state_cards(learned.study.learned_states)
            self._column.replaceWidget(old, self.cards)
            old.hide()
            old.deleteLater()
            for label in self._about_learned:
                label.setVisible(bool(learned.study.learned_states))
            for each, what in zip(self.save_menu.actions(), STATE_TABLES, strict=True):
                each.setVisible(what in state_tables(learned.study))
            self._simulated.setVisible(learned.study.simulated)
            self._begin()
        elif learned is None:
            self.empty.say("Learning the states…", "From the trials of all open sessions.")
        else:
            self.empty.say("No states to show", learned)

    def _begin(self) -> None:
        learned = self._model.state.learned
        if self._study or not (isinstance(learned, Learned) and self.isVisible()):
            return
        self._study = study = learned.study
        self.notes.setText("\n".join(study.notes))
        try:
            study.check_comparable()
        except GazewayError as error:
            self._show_no_table("Too little to tell the phases apart", str(error))
            alone = len(study.participants) == 1 and study.settings.states.hold_out == "participant"
            if alone and len(study.states) > 1:
                self.no_table.say(
                    "Accuracies need a second participant",
                    "Each participant's phases are estimated from the gaze of the others, and only "
                    f"{study.participants[0]} is open. Open the study's folder, "
                    "or test within this participant.",
                )
                self._by_phase.show()
            return
        self._show_no_table("Comparing the methods…", "")
        self._compare(study)

    def _show_no_table(self, title: str, text: str) -> None:
        self.no_table.say(title, text)
        self.no_table.show()
        for part in (self._results, self._by_phase, self.notes):
            part.hide()

    def _compare(self, study: StateStudy) -> None:
        """One comparison to a job, so that it can be stopped, and shown only once all are done."""
        done: list[Comparison] = []

        def go_on(comparison: Comparison | None = None) -> None:
            done.extend([comparison] if comparison else [])
            if len(done) == len(study.planned):
                self._study, self.comparisons, self._testing = study, done, False
                self._fill(study)
                return
            if self._testing:
                self.test_button.setText(f" Stop the test ({len(done)} of {len(study.planned)} done)")
            self._jobs.run(
                lambda: next(steps), go_on, lambda error: self._show_no_table("No accuracies", explain(error))
            )

        steps = study.compare()
        go_on()

    def _fill(self, study: StateStudy) -> None:
        chosen, people = study.settings.states, len(study.participants)
        windows = sum(len(each.windows_ms) for each in study.phases)
        words = [
            f"Balanced accuracy{' and its 95 % interval' * (people > 1)} in telling the phases apart: "
            f"{counted(people, 'participant')}, {windows} windows of {chosen.window_s:g} s, "
            f"one {chosen.hold_out} held out at a time.",
            f"p is from {chosen.permutations} permutations." if chosen.permutations else "",
            "Click a figure for its confusion matrix.",
        ]
        self.caption.setText(" ".join(filter(None, words)))
        self.no_table.hide()
        self._results.show()
        self.notes.setVisible(bool(study.notes))
        self.table.fill(self.comparisons)
        self._show_confusion()
        self._offer_test()

    def _show_confusion(self) -> None:
        if comparison := self.table.chosen:
            which = f"{METHOD_TITLES[comparison.method]}, {states_title(comparison.states)}"
            self._confusion_title.setText(f"Confusion of windows: {which}")
            self.confusion.fill(comparison)

    def _offer_test(self) -> None:
        if not self._testing:
            wanted = self._model.state.settings.states.permutations
            run = self._study.settings.states.permutations if self._study else 0
            self.test_button.setText(" Permutation test")
            self.test_button.setEnabled(wanted not in (0, run))
            self.test_button.setToolTip(f"Shuffle the phases' names {wanted} times, as set under Parameters")

    def _toggle_test(self) -> None:
        state = self._model.state
        self._testing = not self._testing
        if self._testing and isinstance(state.learned, Learned):
            self._compare(StateStudy(state.learned.sessions, state.settings))
        else:
            self._jobs.cancel()
            self._offer_test()

    def _hold_out_phases(self) -> None:
        settings = self._model.state.settings
        by_phase = settings.states.model_copy(update={"hold_out": "phase"})
        self._model.change(settings=settings.with_parameters(STATES, by_phase))

    def _save(self, what: str) -> None:
        if self._study:
            self.save_wanted.emit(state_table(self._study, what), f"states-{what}")

    def _copy(self) -> None:
        if self._study:
            copy_table(state_table(self._study, "accuracy"))
            self.said.emit(COPIED)
