"""The Record workspace: fill in the form, check the set-up, run the session, see it saved."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication, QScreen
from PySide6.QtWidgets import QStackedLayout, QWidget
from wakepy import keep

from gazeway.core.markers import MarkerLayout
from gazeway.gui.jobs import run_in_background
from gazeway.gui.record import monitors
from gazeway.gui.record.checking import CheckPage
from gazeway.gui.record.ending import EndPage
from gazeway.gui.record.form import SetupForm
from gazeway.gui.record.launch import EVENT_STREAM, Launch, ResumedSession
from gazeway.gui.record.learning import LearnPage
from gazeway.gui.record.live import LiveSession
from gazeway.gui.record.operator import OperatorView
from gazeway.gui.record.panels import quiet_button
from gazeway.gui.record.participant import ParticipantWindow
from gazeway.gui.record.tracker_page import TrackerPage
from gazeway.gui.widgets import EmptyPanel, explain
from gazeway.recording.connection import Connection
from gazeway.recording.session import Recording
from gazeway.recording.specs import Setting, TrackerSpec
from gazeway.recording.watching import warm_up
from gazeway.sessions.recovering.recovery import describe
from gazeway.trackers.lsl_outlet import EventOutlet


class RecordWorkspace(QWidget):
    # The operator wants to see this saved session in Analyze.
    session_finished = Signal(Path)
    # True from the moment a tracker is sought until it is let go and any session is saved.
    recording_changed = Signal(bool)
    # A launch has come to its end: the session's path or None, and what went wrong or "".
    launch_ended = Signal(object, str)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.form = SetupForm()
        self.form.launched.connect(self.launch)
        self.form.learning_wanted.connect(self._learn_markers)
        self.form.recovered.connect(self.session_finished)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.form)
        self.live: LiveSession | None = None
        self.is_recording = False
        self._stop_wanted = self._opening = False
        self._outlet: EventOutlet | None = None
        # Released when `is_recording` ends.
        self._held = ExitStack()

    @property
    def page(self) -> QWidget:
        return self._pages.currentWidget() or self.form

    def open_experiment(self, path: Path) -> None:
        if not self.is_recording:
            self._turn_to(self.form)
            self.form.open_experiment(path)

    def may_close(self) -> bool:
        """Whether the window may close.

        Not while a tracker is connected. In a session, the operator is asked whether to stop.
        """
        if isinstance(self.page, OperatorView):
            self.page.ask_to_stop()
        else:
            self.stop()
        return not self.is_recording

    def launch(self, launch: Launch) -> None:
        setting, then = launch.session.setting, partial(self._check, launch)
        self._connect(launch.tracker, setting, launch.monitor, then, send_events=launch.send_events)

    def stop(self) -> None:
        """End the session, or its set-up, with no question asked."""
        self._stop_wanted = True
        if self.live:
            self.live.runner.stop()
        elif isinstance(page := self.page, TrackerPage) and not self._opening:
            page.end()
            page.stage.dismiss()
            self._let_go(page.connection)

    def _connect(
        self,
        spec: TrackerSpec,
        setting: Setting,
        monitor: QScreen | None,
        then: Callable[[Connection], None],
        *,
        send_events: bool = False,
    ) -> None:
        if monitor:
            # Qt scales a monitor's size, but leaves its corner in the desktop's physical pixels.
            setting = replace(setting, monitor_origin_px=(monitor.geometry().x(), monitor.geometry().y()))

        def work() -> Connection:
            # This early, so that a recorder can find the stream during the set-up.
            self._outlet = EventOutlet(EVENT_STREAM) if send_events else None
            return Connection(spec.build(setting), setting).start()

        def done(connection: Connection) -> None:
            if self._stop_wanted:
                self._let_go(connection)
            else:
                self._make_way(monitor)
                then(connection)

        if self.is_recording:
            return
        self._stop_wanted = False
        self._set_recording(True)
        cancel = quiet_button("Cancel", "close", self.stop)
        cancel.clicked.connect(lambda: cancel.setEnabled(False))
        self._turn_to(EmptyPanel("connection", "Connecting", spec.kind.title, cancel))
        run_in_background(self, work, done, lambda error: self._back_to_form(explain(error)))

    def _let_go(self, connection: Connection, trouble: str = "") -> None:
        self._turn_to(EmptyPanel("connection", "Disconnecting", ""))
        run_in_background(self, connection.close, *[lambda _: self._back_to_form(trouble)] * 2)

    def _back_to_form(self, trouble: str) -> None:
        self._turn_to(self.form)
        self.form.welcome_back(trouble)
        self._set_recording(False)
        self.launch_ended.emit(None, trouble)

    def _learn_markers(self, spec: TrackerSpec, setting: Setting, monitor: QScreen) -> None:
        def learned(layout: MarkerLayout) -> None:
            monitors.remember_printed(monitor, layout)
            self.stop()

        def begin(connection: Connection) -> None:
            page = LearnPage(connection, monitor)
            page.learned.connect(learned)
            self._begin(page)

        self._connect(spec, setting, monitor, begin)

    def _begin(self, page: TrackerPage) -> None:
        page.given_up.connect(self.stop)
        self._turn_to(page)
        page.begin()

    def _check(self, launch: Launch, connection: Connection) -> None:
        session = launch.session
        if isinstance(session, ResumedSession) and (trouble := session.wrong_tracker(connection.info)):
            self._let_go(connection, trouble)
        elif launch.unattended or connection.is_mouse:
            self._open(launch, connection)
        else:
            page = CheckPage(launch, connection)
            page.start_wanted.connect(partial(self._open, launch, connection))
            self._begin(page)

    def _open(self, launch: Launch, connection: Connection) -> None:
        def work() -> Recording:
            if launch.is_watched:
                warm_up((shown.stimulus for shown in launch.session.stimuli.values()), connection.screen)
            connection.wait_for_gaze()
            return launch.session.open(connection, launch.keep_video)

        def refused(error: Exception) -> None:
            self._opening = False
            if not isinstance(self.page, CheckPage):
                self._let_go(connection, explain(error))
            elif self._stop_wanted:
                self.stop()
            else:
                self.page.refuse(error)

        self._opening = True
        run_in_background(self, work, partial(self._run, launch), refused)

    def _run(self, launch: Launch, recording: Recording) -> None:
        self._opening = False
        if isinstance(page := self.page, TrackerPage):
            page.end()
            stage = page.stage
        else:
            stage = ParticipantWindow(launch.monitor, recording.header.screen)
        self.live = LiveSession(recording, stage, self, unattended=launch.unattended, outlet=self._outlet)
        self.live.ended.connect(partial(self._save, self.live))
        self._turn_to(OperatorView(self.live))
        self.live.start()
        if launch.is_watched:
            self.live.watcher.start()
        if self._stop_wanted:
            self.stop()

    def _make_way(self, monitor: QScreen | None) -> None:
        """Move the operator's window off the participant's monitor, if there is another."""
        window = self.window()
        other = next((each for each in QGuiApplication.screens() if each is not monitor), None)
        if other is not None and monitors.monitor_of(window) is monitor:
            window.setWindowState(Qt.WindowState.WindowNoState)
            window.windowHandle().setScreen(other)
            window.setGeometry(other.availableGeometry().adjusted(40, 60, -40, -40))

    def _save(self, live: LiveSession) -> None:
        if isinstance(self.page, OperatorView):
            self.page.save_note()
        self.live = None
        live.deleteLater()
        self._turn_to(EmptyPanel("content-save-outline", "Saving", "Writing the session file."))
        done = partial(self._on_saved, live.recording)
        run_in_background(self, live.recording.finish, done, done)

    def _on_saved(self, recording: Recording, result: Path | Exception) -> None:
        saved = result if isinstance(result, Path) else explain(result)
        self._turn_to(EndPage(recording, saved, self.session_finished.emit, self._set_up, self._redo))
        self._set_recording(False)
        path, trouble = (saved, "") if isinstance(saved, Path) else (None, saved)
        self.launch_ended.emit(path, " ".join(dict.fromkeys(filter(None, [recording.failure, trouble]))))

    def _set_up(self, participant: str) -> None:
        self._turn_to(self.form)
        self.form.set_participant(participant)
        self.form.recall_experiment()

    def _redo(self, path: Path, plan_indices: tuple[int, ...]) -> None:
        self._turn_to(self.form)
        run_in_background(
            self,
            lambda: replace(describe(path), redo=plan_indices),
            self.form.resume,
            lambda error: self.form.complain(explain(error)),
        )

    def _set_recording(self, is_recording: bool) -> None:
        self.is_recording = is_recording
        if is_recording:
            # A participant who only looks gives the system no input, so it would blank the screen.
            self._held.enter_context(keep.presenting(on_fail="pass"))
        else:
            self._held.close()
            if self._outlet:
                self._outlet.close()
        self.recording_changed.emit(is_recording)

    def _turn_to(self, page: QWidget) -> None:
        previous = self.page
        if page is not self.form:
            self._pages.addWidget(page)
        self._pages.setCurrentWidget(page)
        page.setFocus()
        if previous is not self.form:
            self._pages.removeWidget(previous)
            previous.deleteLater()
