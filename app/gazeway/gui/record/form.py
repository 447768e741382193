"""The form that says what to record, of whom and with what."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QScreen
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from gazeway.core.bundled import bundled_experiment
from gazeway.core.clock import host_time_s
from gazeway.core.errors import GazewayError
from gazeway.core.markers import MarkerLayout
from gazeway.gui.choosing import choose_file, choose_folder
from gazeway.gui.examples import examples_button
from gazeway.gui.jobs import run_in_background
from gazeway.gui.memory import note_recent
from gazeway.gui.record import monitors
from gazeway.gui.record.interrupted import InterruptedOffers, is_of
from gazeway.gui.record.keyboard import key_name
from gazeway.gui.record.launch import EVENT_STREAM, Launch, NewSession, ResumedSession
from gazeway.gui.record.marker_form import MarkerForm, printed_layout
from gazeway.gui.record.monitor_form import MonitorForm
from gazeway.gui.record.preview import StudyPreview
from gazeway.gui.record.tracker_form import TrackerForm
from gazeway.gui.widgets import button, explain, plain_label, set_role, show_if_any, themed_frame
from gazeway.markers.layout import drawn_layout
from gazeway.recording.preparation import PreparedStudy
from gazeway.recording.specs import Setting
from gazeway.recording.survey import Survey, survey, version_warning
from gazeway.sessions.filenames import name_digest
from gazeway.sessions.naming import check_participant_free
from gazeway.sessions.recovering.recovery import Interrupted, recover


def one_monitor_advice() -> str:
    return (
        f"With one monitor, the participant's screen covers this window. {key_name('pause')} pauses and "
        "brings your controls back, as does Esc three times."
    )


class SetupForm(QWidget):
    launched = Signal(object)  # a Launch
    learning_wanted = Signal(object, object, object)  # a TrackerSpec, a Setting and a monitor
    recovered = Signal(Path)

    def __init__(self) -> None:
        super().__init__()
        stored = monitors.settings()
        self.experiment = QLineEdit(placeholderText="A .toml file")
        self.participant = QLineEdit(placeholderText="A pseudonym, not a name")
        self.number = QSpinBox(minimum=1, maximum=99_999)
        self.number.setToolTip("It picks the condition and the order of the trials.")
        self.assignment = plain_label("", "muted")
        self.folder = QLineEdit(str(stored.value("folder", str(Path("recordings").resolve()))))
        self.send_events = QCheckBox("Send trial events to LSL")
        self.send_events.setToolTip(f"A marker stream “{EVENT_STREAM}”, which others on the network can see.")
        self.send_events.setChecked(bool(stored.value("send_events", False, bool)))
        self.start_button = button("Connect and check", "arrow-right", self.start, primary=True)
        self.start_button.setMinimumHeight(40)
        self.obstacle = plain_label("", "muted", wrap=True)
        self._advice = plain_label(one_monitor_advice(), "muted", wrap=True)
        self.offers = InterruptedOffers()
        self.preview = StudyPreview(
            button("Open an experiment…", "folder-open-outline", self._browse_experiment, primary=True),
            examples_button("Try an example", lambda name: self.open_experiment(bundled_experiment(name))),
        )
        self._form = QFormLayout()
        self._lay_out()
        # What was last filled in for the operator. Anything else is theirs, and is left alone.
        self._offered: tuple[str, int] = ("", 1)
        self._offered_folder = self.folder.text()
        self._survey = Survey([], [], "", 1)
        self._surveys = 0
        self._surveying = False

        self.experiment.editingFinished.connect(self._prepare)
        self.folder.editingFinished.connect(self.survey_folder)
        self.monitor_form.changed.connect(self._prepare)
        self.preview.changed.connect(self.survey_folder)
        self.tracker_form.changed.connect(self._prepare)
        self.marker_form.changed.connect(self._prepare)
        self.marker_form.learning_wanted.connect(self._learn_markers)
        self.offers.resume_chosen.connect(self.resume)
        self.offers.save_chosen.connect(self._save_interrupted)
        self.participant.textChanged.connect(self._refresh)
        self.number.valueChanged.connect(self._refresh)
        self.survey_folder()

    def open_experiment(self, path: Path) -> None:
        self.experiment.setText(str(path))
        self._prepare(afresh=True)

    def fill(
        self, study: PreparedStudy, folder: Path, tracker: str, monitor: QScreen, *, confirmed: bool
    ) -> None:
        self.folder.setText(str(folder.resolve()))
        self._offered_folder = ""
        self.tracker_form.set_spec(tracker)
        self.marker_form.set_placement(study.markers.placement if study.markers else "drawn")
        self.monitor_form.choose(monitor, study.screen, confirmed=confirmed)
        self.experiment.setText(str(study.experiment.path))
        self.preview.adopt(study)

    def recall_experiment(self) -> None:
        """Open the study that was last run, if none is chosen, as after resuming a crashed session."""
        if not self.experiment.text() and (last := monitors.settings().value("experiment")):
            self.open_experiment(Path(str(last)))

    def welcome_back(self, trouble: str) -> None:
        """Show the form again after a tracker was let go with no session recorded."""
        self._prepare()
        if trouble:
            self.complain(trouble)

    def set_participant(self, participant: str = "", number: int | None = None) -> None:
        """Fill in the id and the number. What is left out is filled in with the next free one."""
        self.participant.setText(participant)
        self.marker_form.keep_video.setChecked(False)
        self.number.setValue(number or self.number.value())
        self._offered = "", 0 if number else self.number.value()
        self.survey_folder()

    def survey_folder(self) -> None:
        """Look for interrupted recordings, the next free participant, and stimuli that have changed."""
        self._surveys += 1
        self._surveying = True
        study, folder = self.preview.study, self._folder()

        def work() -> tuple[Survey, str]:
            if study is None:
                return survey(folder, None), ""
            return survey(folder, study.experiment.title), version_warning(folder, study)

        run_in_background(self, work, *[partial(self._on_survey, self._surveys)] * 2)
        self._refresh()

    def start(self) -> None:
        self.preview.follow_file()
        try:
            session = self._new_session()
            self._launch(session)
        except GazewayError as error:
            self.complain(str(error))
        else:
            monitors.remember(self.monitor_form.monitor, session.study.screen)

    def resume(self, interrupted: Interrupted) -> None:
        try:
            session = ResumedSession(interrupted)
            screen = self.monitor_form.participant_screen()
            if self.monitor_form.confirmed.isChecked() and screen.size_px == session.setting.screen.size_px:
                session.check_screen(screen)
            self._launch(session)
        except GazewayError as error:
            self.complain(str(error))

    def complain(self, message: str, role: str = "danger") -> None:
        show_if_any(self.obstacle, message)
        set_role(self.obstacle, role)

    def _launch(self, session: NewSession | ResumedSession) -> None:
        launch = Launch(
            session,
            self.tracker_form.spec(),
            self.monitor_form.monitor,
            keep_video=self.marker_form.keep_video.isChecked(),
            send_events=self.send_events.isChecked(),
        )
        self.tracker_form.remember()
        stored = monitors.settings()
        if isinstance(session, NewSession):
            stored.setValue("experiment", str(session.study.experiment.path))
            stored.setValue(_folder_key(session.study.experiment.path), str(session.folder.resolve()))
            self._offered_folder = self.folder.text()
            for path in (session.folder, session.study.experiment.path):
                note_recent(path)
        stored.setValue("folder", str(self._folder().resolve()))
        stored.setValue("markers", self.marker_form.placement)
        stored.setValue("send_events", launch.send_events)
        self.launched.emit(launch)

    def _learn_markers(self) -> None:
        screen = self.monitor_form.participant_screen()
        try:
            spec = self.tracker_form.spec()
        except GazewayError as error:
            self.complain(str(error))
        else:
            setting = Setting(screen, host_time_s, markers=spec.markers(screen))
            self.learning_wanted.emit(spec, setting, self.monitor_form.monitor)

    def _folder(self) -> Path:
        return Path(self.folder.text().strip() or "recordings").expanduser()

    def _own_folder(self, found: Survey) -> str:
        """Where the chosen study's sessions belong. A folder is analysed as one study, so none is shared."""
        study, stored, folder = self.preview.study, monitors.settings(), self._folder()
        if study is None or found.next_number > 1 or self.folder.text() != self._offered_folder:
            return self.folder.text()
        if earlier := stored.value(_folder_key(study.experiment.path)):
            return str(earlier)
        if (last := stored.value("experiment")) in (None, str(study.experiment.path)):
            return self.folder.text()
        stored.setValue(_folder_key(last), stored.value(_folder_key(last), stored.value("folder")))
        return str((folder if folder.name == "recordings" else folder.parent) / study.experiment.path.stem)

    def _markers(self) -> MarkerLayout | None:
        if not self.tracker_form.kind.head_mounted:
            return None
        printed = printed_layout(self.marker_form.placement, self.monitor_form.monitor)
        return printed or drawn_layout(self.monitor_form.participant_screen())

    def _waiting_for(self) -> str:
        if self.preview.busy or (self.preview.study and self._surveying):
            return "Preparing…"
        if self.preview.study is None:
            return "Mend the experiment first." if self.experiment.text() else "Choose an experiment first."
        if not self.monitor_form.confirmed.isChecked():
            return "Measure the monitor's picture and the eye distance, then tick the box."
        if any(
            is_of(each, self.participant.text())
            for each in self._survey.interrupted + self._survey.incomplete
        ):
            return "Resume this participant's session at the top, or give another id."
        return ""

    def _new_session(self) -> NewSession:
        study, participant = self.preview.study, self.participant.text().strip()
        if study is None or self._waiting_for():
            raise GazewayError(self._waiting_for())
        self._markers()
        check_participant_free(self._folder(), participant)
        return NewSession(study, self._folder(), participant, self.number.value())

    def _prepare(self, *, afresh: bool = False) -> None:
        try:
            markers = self._markers()
        except GazewayError:
            # Printed ones, which leave the stimuli as they are. The start waits for their places.
            markers = None
        if path := self.experiment.text().strip().strip('"'):
            self.preview.prepare(Path(path), self.monitor_form.participant_screen(), markers, afresh=afresh)
        self._refresh()

    def _on_survey(self, serial: int, result: tuple[Survey, str] | Exception) -> None:
        if serial != self._surveys:
            return
        self._surveying = False
        if isinstance(result, Exception):
            self.complain(explain(result))
            return
        found, warning = result
        if (own := self._own_folder(found)) != self.folder.text():
            self._offered_folder = own
            self.folder.setText(own)
            self.survey_folder()
            return
        self.preview.warn_of_versions(warning)
        self._survey, participant, number = found, found.next_participant, found.next_number
        if self.participant.text() in ("", self._offered[0]):
            self.participant.setText(participant)
        if self.number.value() == self._offered[1]:
            self.number.setValue(number)
        self._offered = participant, number
        self._refresh()

    def _save_interrupted(self, interrupted: Interrupted) -> None:
        def done(result: Path | Exception) -> None:
            self.offers.setEnabled(True)
            if isinstance(result, Exception):
                self.complain(explain(result))
            else:
                self.survey_folder()
                self.recovered.emit(result)

        self.offers.setEnabled(False)
        run_in_background(self, partial(recover, interrupted), done, done)

    def _refresh(self) -> None:
        self.offers.offer(self._survey.interrupted, self._survey.incomplete, self.participant.text())
        self.marker_form.show_for(self.tracker_form.kind.head_mounted, self.monitor_form.monitor)
        is_mouse = self.tracker_form.choice.currentData() == "mouse"
        self.start_button.setText(" Start session" if is_mouse else " Connect and check")
        self._advice.setVisible(monitors.is_alone())
        plan = self.preview.study.plan(self.number.value()) if self.preview.study else None
        facts = (
            [plan.condition and f"condition {plan.condition}", f"{len(plan.trials)} trials"] if plan else []
        )
        self.assignment.setText(", ".join(filter(None, facts)))
        try:
            self.preview.expect_accuracy(self.tracker_form.spec().accuracy_deg)
            self._new_session()
        except GazewayError as error:
            self.complain(str(error), "muted" if str(error) == self._waiting_for() else "danger")
        else:
            self.complain("")
        self.start_button.setEnabled(not self.obstacle.text())

    def _browse_experiment(self) -> None:
        start = Path(self.experiment.text()).parent
        choose_file(self, "Open an experiment", start, self.open_experiment, "Experiments (*.toml)")

    def _browse_folder(self) -> None:
        def take(folder: Path) -> None:
            self.folder.setText(str(folder))
            self.survey_folder()

        choose_folder(self, "Folder for the sessions", self._folder(), take)

    def _lay_out(self) -> None:
        fields = themed_frame("bar")
        form = self._form
        fields.setLayout(form)
        form.setContentsMargins(20, 6, 20, 6)
        form.setSpacing(8)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

        def section(title: str) -> None:
            heading = plain_label(title, "heading")
            heading.setContentsMargins(0, 12, 0, 0)
            form.addRow(heading)

        section("Study")
        form.addRow("Experiment", _row(self.experiment, _browse_button(self._browse_experiment)))
        form.addRow("Save in", _row(self.folder, _browse_button(self._browse_folder)))
        section("Participant")
        form.addRow("Id", self.participant)
        form.addRow("Number", _row(self.number, self.assignment, stretched=1))
        section("Equipment")
        self.tracker_form = TrackerForm(form, self)
        self.marker_form = MarkerForm(form, self)
        form.addRow("", self.send_events)
        self.monitor_form = MonitorForm(form, self)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setWidget(fields)

        foot = QVBoxLayout()
        foot.setContentsMargins(20, 8, 20, 18)
        foot.setSpacing(10)
        for widget in (self._advice, self.obstacle, self.start_button):
            foot.addWidget(widget)
        side = themed_frame("bar")
        side.setFixedWidth(440)
        column = QVBoxLayout(side)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(scroller, 1)
        column.addLayout(foot)
        whole = QVBoxLayout(self)
        whole.setContentsMargins(0, 0, 0, 0)
        whole.setSpacing(0)
        whole.addWidget(self.offers)
        whole.addLayout(_row(side, self.preview, stretched=1), 1)


def _folder_key(experiment: object) -> str:
    return f"folders/{name_digest(str(experiment))}"


def _browse_button(browse: Callable[[], None]) -> QPushButton:
    made = button("", "folder-open-outline", browse)
    made.setText("")
    made.setToolTip("Browse")
    made.setAccessibleName("Browse")
    return made


def _row(*widgets: QWidget, stretched: int = 0) -> QHBoxLayout:
    row = QHBoxLayout()
    for widget in widgets:
        row.addWidget(widget)
    row.setStretch(stretched, 1)
    return row
