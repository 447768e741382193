"""The Analyze workspace: sessions on the left, a trial or a table in the middle, details on the right."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QProgressBar, QSplitter, QStackedLayout, QTabWidget, QWidget

from gazeway.analysis.aoi.model import main_levels
from gazeway.gui.analyze.aois import SessionLibrary
from gazeway.gui.analyze.banners import Banners
from gazeway.gui.analyze.drafts import ReassignDraft, ShiftDraft
from gazeway.gui.analyze.exporting import ExportMenu
from gazeway.gui.analyze.learning import Learner
from gazeway.gui.analyze.loading import Loader
from gazeway.gui.analyze.mending.bar import MendBar
from gazeway.gui.analyze.mending.doubts import DoubtFinder
from gazeway.gui.analyze.mending.mender import Mender
from gazeway.gui.analyze.mending.panel import EditsPanel
from gazeway.gui.analyze.model import Model
from gazeway.gui.analyze.pages.quality import QualityPage
from gazeway.gui.analyze.pages.scores import ScoresPage
from gazeway.gui.analyze.pages.states import StatesPage
from gazeway.gui.analyze.panels.details import FixationDetails
from gazeway.gui.analyze.panels.dwell import DwellPanel
from gazeway.gui.analyze.panels.parameter_form import ParameterPanel
from gazeway.gui.analyze.replay.centre import Centre
from gazeway.gui.analyze.replay.timeline import Timeline
from gazeway.gui.analyze.replay.tools import TabTools
from gazeway.gui.analyze.session_list import SessionList, trial_marks
from gazeway.gui.aois.editor import AOIEditor, draw_aois_action
from gazeway.gui.importing.attach_dialog import AttachDialog
from gazeway.gui.progress import show_share
from gazeway.gui.study.controller import StudyController
from gazeway.gui.study.page import StudyPage
from gazeway.gui.widgets import (
    EmptyPanel,
    ShrinkingLabel,
    action,
    hbox,
    icon,
    plain_label,
    room_on_screen,
    show_if_any,
    show_tab,
    tool_button,
    vbox,
)
from gazeway.stimuli.maps import MapStimulus

# On a narrower screen the side panel and a catalog's many lanes are closed at first, for the stimulus's sake.
_ROOMY_SCREEN_PX = 1600
_DRAFT_HINTS: dict[type, str] = {
    ShiftDraft: "Drag on the stimulus, or press the arrow keys. Click a fixation and Shift+click another "
    "for a stretch. Give the reason and press Enter.",
    ReassignDraft: "Click what it was on, or choose with ↑ and ↓. Give the reason and press Enter.",
}


class TrialPage(QWidget):
    """Any kind of `centre` over the timeline, or the reason why there is nothing to show."""

    def __init__(self, model: Model, centre: QWidget, mender: Mender) -> None:
        super().__init__()
        self._model = model
        self.mend_bar = MendBar(model, mender.keep)
        self.timeline = Timeline(model, self.mend_bar)
        self._centre, self._drafting = centre, False
        self.notice = plain_label(role="banner", wrap=True)
        self.empty = EmptyPanel("map-search-outline", "", "")
        filled = QWidget()
        column = vbox(filled)
        column.addWidget(self.notice)
        column.addWidget(centre, 1)
        column.addWidget(self.timeline)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.empty)
        self._pages.addWidget(filled)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        model.watch("inspection failure computing sessions unread", self._refresh)
        model.watch("draft", self._hand_over_keys)

    def _hand_over_keys(self) -> None:
        """The keyboard is the edit's while there is one, and then the trial's again."""
        drafting, focus = self._model.state.draft is not None, self.focusWidget()
        self._centre.focusProxy().setFocusProxy(self.mend_bar if drafting else None)  # type: ignore[union-attr, arg-type]
        if drafting and not (self._drafting and focus and self.mend_bar.isAncestorOf(focus)):
            self.mend_bar.setFocus()
        elif self._drafting and not drafting:
            self._centre.setFocus()
        self._drafting = drafting

    def _refresh(self) -> None:
        state = self._model.state
        self._pages.setCurrentIndex(state.inspection is not None)
        show_if_any(self.notice, state.inspection.notice if state.inspection else "")
        reasons = [each for each in state.sessions.values() if isinstance(each, str)]
        if state.computing or state.unread:
            self.empty.say("Opening…", "")
        elif state.failure:
            self.empty.say("This trial cannot be shown", state.failure)
        elif reasons and not state.listings:
            self.empty.say("No session could be opened", reasons[-1])
        else:
            self.empty.say("No trials", "The recording ended before its first trial. Open another session.")


class AnalyzeWorkspace(QSplitter):
    """It is ready once `build` has been gone through."""

    # A line for the status bar.
    said = Signal(str)

    def __init__(self) -> None:
        super().__init__(handleWidth=1, childrenCollapsible=False)
        self.model = model = Model()
        # First, so that the others never take an outdated inclusion for the current one.
        self.study_controller = StudyController(model, self)
        self._loader = Loader(model, self)
        self._learner = Learner(model, self)
        self._first_panel: QWidget | None = None
        self._hint = ""

    def build(self) -> Iterator[None]:
        """Make the widgets, a few at each step, so that the window can go on in between."""
        model = self.model
        self.sessions = SessionList(model)
        # Containers are placed before they are filled, as a move to another parent styles all widgets anew.
        middle, self.pages, self.side = QWidget(), QTabWidget(), QTabWidget()
        for index, part in enumerate((self.sessions, middle, self.side)):
            self.addWidget(part)
            self.setStretchFactor(index, part is middle)
        self.side.setMinimumWidth(self.fontMetrics().horizontalAdvance("Hidden Markov model") + 125)
        self.setFocusProxy(self.sessions)
        self.banners, self.export_menu = Banners(model), ExportMenu(model, self)
        column = vbox(middle)
        column.addWidget(self.banners)
        column.addWidget(self.pages, 1)
        column.addWidget(self.export_menu.progress)
        self._draw_action = draw_aois_action(self, self._draw_aois)
        self.mender, self.doubts = Mender(model, self), DoubtFinder(model, self)
        yield
        self.centre = Centre(model, (self.mender.reassign, self.mender.shift, self._draw_action))
        yield
        self.trial_page = TrialPage(model, self.centre, self.mender)
        self.pages.addTab(self.trial_page, "Trial")
        yield
        self.study = StudyPage(model)
        yield
        self.pages.addTab(self.study, "Study")
        yield
        self.scores, self.states, self.quality = ScoresPage(model), StatesPage(model), QualityPage(model)
        yield
        self.pages.addTab(self.scores, "Scores")
        self.pages.addTab(self.states, "States")
        self.pages.addTab(self.quality, "Quality")
        yield
        self.dwell, self.details = DwellPanel(model), FixationDetails(model)
        self.edits = EditsPanel(model, self.mender)
        self.side.addTab(self.dwell, "Dwell")
        self.side.addTab(self.details, "Fixation")
        self.side.addTab(self.edits, "Edits")
        self.parameters = ParameterPanel(model)
        self.side.addTab(self.parameters, "Parameters")
        yield from self.parameters.build()
        self.setSizes([190, 2000, 300])
        self._connect()

    def _connect(self) -> None:
        model = self.model
        # The window puts these two in its bars.
        self.title = ShrinkingLabel(role="heading")
        self.progress = QWidget()
        self._doing, self._bar = plain_label(role="muted"), QProgressBar(textVisible=False)
        self._bar.setFixedSize(120, 6)
        row = hbox(self.progress, spacing=8, margins=(0, 0, 8, 0))
        row.addStretch()
        row.addWidget(self._doing)
        row.addWidget(self._bar)
        # Quick work shows no bar, which would only flicker.
        self._slow = QTimer(self, interval=200)
        self._slow.timeout.connect(self._tell_progress)

        self.menus = [self._view_menu(), self._trial_menu(), self._study_menu(), self.export_menu]
        tools = TabTools(self.pages, self.centre.tools, tool_button(self.side_action, with_text=True))
        model.watch("inspection", tools.fit)
        self._connect_study()
        for pane in self.centre.panes:
            pane.stage.opened.connect(partial(self._show_side, self.details))
        self.scores.trial_chosen.connect(self._show_trial)
        self.quality.trial_chosen.connect(self._show_trial)
        self.sessions.itemClicked.connect(lambda row: self.pages.setCurrentIndex(0) if row.parent() else None)
        self.scores.save_wanted.connect(lambda: self.export_menu.save_table(self.scores.flat(), "scores"))
        self.states.save_wanted.connect(self.export_menu.save_table)
        for part in (self.study, self.scores, self.states, self.dwell, self.parameters.files):
            part.said.connect(self.said)
        for source in (self.export_menu, self.mender, self.doubts):
            source.said.connect(self.said)
        model.watch("draft", self._explain_draft)
        model.watch("sessions inspection", self._offer_tabs)
        model.watch("inspection", self._name_trial)
        model.watch("computing unread", self._show_progress)

    def _connect_study(self) -> None:
        study, menu = self.study, self.export_menu
        first = menu.actions()[0]
        menu.insertAction(first, study.export_action)
        menu.insertSeparator(first)
        study.folder_wanted.connect(self.study_controller.open_study)
        study.started.connect(partial(self.pages.setCurrentWidget, study))
        study.grid.trial_chosen.connect(self._show_trial)
        study.grid.rules_wanted.connect(self._show_rules)
        study.save_wanted.connect(partial(menu.ask, "Save the figure"))
        self.banners.attach_wanted.connect(self._attach)
        self.pages.currentChanged.connect(self._follow_page)

    def _study_menu(self) -> QMenu:
        menu = QMenu("&Study", self)
        self._attach_action = action(self, "Attach &imported trials…", "link-variant", self._attach)
        menu.addActions([self.study.run_action, self._draw_action, self._attach_action])
        return menu

    def _follow_page(self) -> None:
        if self.pages.currentWidget() is self.study:
            self.side.setCurrentWidget(self.parameters)
        elif self.pages.currentWidget() is self.states:
            self.model.change(states_wanted=True)

    def _show_side(self, panel: QWidget) -> None:
        self.side_action.setChecked(True)
        self.side.setCurrentWidget(panel)

    def _explain_draft(self) -> None:
        if (hint := _DRAFT_HINTS.get(type(self.model.state.draft), "")) != self._hint:
            self._hint = hint
            self.said.emit(hint)

    def _show_rules(self) -> None:
        self._show_side(self.parameters)
        self.parameters.ensureWidgetVisible(self.parameters.limits)

    def _draw_aois(self) -> None:
        if inspection := self.model.state.inspection:
            editor = AOIEditor(self, SessionLibrary(self.model), inspection.result.trial.stimulus)
            editor.accepted.connect(self._renew_results)
            editor.open()

    def _renew_results(self) -> None:
        """A study that has been analysed follows its AOIs, behind the page on show."""
        results = self.study.results
        if results and results.settings.aois != self.model.state.settings.aois:
            with QSignalBlocker(self.study):
                self.study.run_action.trigger()

    def _attach(self) -> None:
        def read_again(paths: list[Path]) -> None:
            state = self.model.state
            shown = state.inspection.result.trial.name if state.inspection else ""
            self.model.open([path for path in paths if path in state.sessions], trial=shown)

        if key := self.model.state.current:
            dialog = AttachDialog(self, key.path.parent)
            dialog.attached.connect(read_again)
            dialog.open()

    def _single_keys(self, actions: list[QAction]) -> list[QAction]:
        """Keys such as Space and the arrows act on the trial, but not while a form or table has the focus."""
        for each in actions:
            each.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        for part in (self.sessions, self.trial_page, self.details, self.dwell, self.edits, self.centre.tools):
            part.addActions(actions)
        return actions

    def _view_menu(self) -> QMenu:
        menu = QMenu("&View", self)
        menu.addActions(self._single_keys(self.centre.actions()))
        menu.addSeparator()
        for title, part, keys in (
            ("Timeline lanes", self.trial_page.timeline.lanes, "F8"),
            ("Session list", self.sessions, "F9"),
            ("Side panel", self.side, "F10"),
        ):
            toggle = action(self, title, "", lambda: None, keys, checkable=True)
            toggle.setObjectName(title)
            toggle.setChecked(True)
            toggle.toggled.connect(part.setVisible)
            menu.addAction(toggle)
        self.side_action = toggle
        toggle.setIcon(icon("dock-right"))
        toggle.setIconText("Details")
        for each in (toggle, self.centre.intervals):
            each.setChecked(room_on_screen(self).width() >= _ROOMY_SCREEN_PX)
        return menu

    def _trial_menu(self) -> QMenu:
        menu = QMenu("&Trial", self)
        menu.addActions(self._single_keys(self.trial_page.timeline.actions()))
        menu.addSeparator()
        steps = [
            action(self, "Previous trial", "chevron-up", lambda: self.model.step_trial(-1), "PgUp"),
            action(self, "Next trial", "chevron-down", lambda: self.model.step_trial(1), "PgDown"),
        ]
        menu.addActions(self._single_keys([*steps, *self.doubts.actions]))
        menu.addSeparator()
        mender = self.mender
        menu.addActions(self._single_keys([mender.reassign, mender.shift, mender.undo, mender.redo]))
        return menu

    def _offer_tabs(self) -> None:
        state = self.model.state
        self._draw_action.setEnabled(state.inspection is not None)
        self._attach_action.setEnabled(
            bool(state.inspection and state.inspection.result.header.imported_from)
        )
        for page, offered in ((self.scores, state.having(MapStimulus)), (self.states, state.has_states)):
            show_tab(self.pages, self.pages.indexOf(page), bool(offered))
        levels = (
            main_levels(each.name for each in state.inspection.result.aois.levels) if state.inspection else []
        )
        show_tab(self.side, self.side.indexOf(self.dwell), bool(levels))
        has_edits = bool(state.inspection and state.inspection.result.edits)
        show_tab(self.side, self.side.indexOf(self.edits), has_edits)
        # On a bare map, the matches of single fixations come first.
        first = self.dwell if {"item", "drawn"} & set(levels) else self.details
        if first is not self._first_panel and self.side.currentWidget() in (self.dwell, self.details):
            self.side.setCurrentWidget(first)
        self._first_panel = first

    def _show_trial(self) -> None:
        self.pages.setCurrentWidget(self.trial_page)
        self.trial_page.setFocus()

    def _name_trial(self) -> None:
        words = []
        if inspection := self.model.state.inspection:
            header, trial = inspection.result.header, inspection.result.trial
            words = [header.participant, trial.name, *trial_marks(trial)]
            usable = inspection.quality.trials.set_index("trial").loc[trial.number, "usable"]
            words += ["not usable"] if trial.outcome == "completed" and not usable else []
            words += ["simulated gaze"] if header.tracker.simulated else []
        self.title.setText("  ·  ".join(words))

    def _show_progress(self) -> None:
        if not (self.model.state.computing or self.model.state.unread):
            self._slow.stop()
            self.progress.hide()
        elif not self._slow.isActive():
            self._slow.start()

    def _tell_progress(self) -> None:
        text, share = self._loader.progress
        self._doing.setText(text)
        show_share(self._bar, share)
        self.progress.show()
        if self.model.state.inspection is None:
            self.trial_page.empty.text.setText(text)
