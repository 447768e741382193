"""The Record workspace as `gazeway record` opens it."""

import os
import signal
import sys
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMessageLogContext, QSize, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QCloseEvent, QGuiApplication, QScreen

from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.experiment.loading import Experiment, load_experiment
from gazeway.gui.application import application, has_display, run_windows
from gazeway.gui.memory import settings
from gazeway.gui.record import monitors
from gazeway.gui.record.form import one_monitor_advice
from gazeway.gui.record.interrupted import describe_resume, is_of
from gazeway.gui.record.launch import Launch, NewSession, ResumedSession, check_resolution
from gazeway.gui.record.marker_form import printed_layout
from gazeway.gui.record.workspace import RecordWorkspace
from gazeway.recording.checks import why_not_square
from gazeway.recording.preparation import prepare_study, size_warning
from gazeway.recording.specs import TrackerSpec, parse_spec
from gazeway.recording.survey import Survey, survey, version_warning
from gazeway.sessions.naming import check_participant_free
from gazeway.sessions.recovering.recovery import Interrupted

_STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]


@dataclass(frozen=True)
class Request:
    """The command's arguments. None means that one was not given."""

    experiment: Path
    participant: str
    tracker: str
    folder: Path
    unattended: bool
    number: int | None
    monitor: int | None
    # The screen as the options alone describe it, and which of them were given.
    screen: Screen
    has_px: bool
    has_mm: bool
    has_distance: bool
    placement: str
    keep_video: bool
    send_events: bool


def record(request: Request) -> None:
    """Open the Record workspace for this request.

    Returns when the window is closed or, unattended, when the session is saved.
    """
    spec, experiment = parse_spec(request.tracker), load_experiment(request.experiment)
    found = survey(request.folder, experiment.title)
    earlier = _earlier_session(request, experiment, found)
    monitor = _choose_monitor(request)
    screen, confirmed = _describe_screen(request, monitor)
    if earlier:
        own = earlier.header.screen
        # The monitor's remembered size counts too: it may be another monitor of the same resolution.
        ResumedSession(earlier).check_screen(screen if confirmed else _with_options(own, request))
    elif request.unattended and not confirmed:
        _allow_assumed_screen(request, spec, screen, monitor)
    number = request.number or found.next_number
    window = _Window(request.unattended)
    launch = partial(
        Launch,
        tracker=spec,
        monitor=monitor,
        unattended=request.unattended,
        keep_video=request.keep_video,
        send_events=request.send_events,
    )
    if earlier and request.unattended:
        _say(f"Resuming the session of {earlier.header.participant} {describe_resume(earlier)}.")
        window.launch(launch(ResumedSession(earlier)))
    else:
        printed = printed_layout(request.placement, monitor) if spec.kind.head_mounted else None
        study = prepare_study(request.experiment, screen, spec.markers(screen, printed))
        warnings = [
            why_not_square(screen),
            size_warning(study.stimuli, screen, spec.accuracy_deg),
            version_warning(request.folder, study),
        ]
        for warning in filter(None, warnings):
            _say(warning)
        if monitor and not request.unattended:
            window.form.fill(study, request.folder, request.tracker, monitor, confirmed=confirmed)
            window.form.set_participant(request.participant, number)
            window.form.marker_form.keep_video.setChecked(request.keep_video)
            window.form.send_events.setChecked(request.send_events)
            if confirmed:
                monitors.remember(monitor, screen)
            if monitors.is_alone():
                _say(one_monitor_advice())
        # A warning stays in the form until the operator has seen it.
        if request.unattended or (confirmed and not earlier and not any(warnings)):
            session = NewSession(study, request.folder, request.participant, number)
            window.launch(launch(session))
    window.run()


def _earlier_session(request: Request, experiment: Experiment, found: Survey) -> Interrupted | None:
    for earlier in found.interrupted + found.incomplete:
        if is_of(earlier, request.participant) and earlier.header.plan.title == experiment.title:
            if earlier.header.experiment_toml != experiment.text:
                _say(f"{experiment.path.name} has changed. A resumed session keeps the trials it began with.")
            return earlier
    check_participant_free(request.folder, request.participant)
    return None


def _choose_monitor(request: Request) -> QScreen | None:
    if not has_display():
        if not request.unattended:
            raise GazewayError(
                "There is no display to show the experiment on. Run this on a desktop, or add --unattended."
            )
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
        qInstallMessageHandler(_drop_offscreen_warnings)
    present = application().screens()
    if not has_display():
        return None
    if request.monitor is None:
        return monitors.default_monitor()
    if request.monitor > len(present):
        choices = "; ".join(map(monitors.describe, present))
        raise GazewayError(f"There is no monitor {request.monitor}. Choose from {choices}.")
    return present[request.monitor - 1]


def _describe_screen(request: Request, monitor: QScreen | None) -> tuple[Screen, bool]:
    """The screen, and whether someone has vouched for its size and distance."""
    given = request.screen
    if monitor is None:
        return given, request.has_px and request.has_mm and request.has_distance
    if request.has_px:
        check_resolution(monitor, given.size_px)
    known = monitors.confirmed_screen(monitor)
    screen = _with_options(known or monitors.guessed_screen(monitor), request)
    return screen, known is not None or (request.has_mm and request.has_distance)


def _with_options(screen: Screen, request: Request) -> Screen:
    given = request.screen
    if request.has_px:
        screen = replace(screen, width_px=given.width_px, height_px=given.height_px)
    if request.has_mm:
        screen = replace(screen, width_mm=given.width_mm, height_mm=given.height_mm)
    if request.has_distance:
        screen = replace(screen, distance_mm=given.distance_mm)
    return screen


def _allow_assumed_screen(
    request: Request, spec: TrackerSpec, screen: Screen, monitor: QScreen | None
) -> None:
    """Refuse an unmeasured screen for a real tracker, and else say what is assumed."""
    given = {
        "--screen-px WxH": request.has_px or monitor is not None,
        "--screen-mm WxH": request.has_mm,
        "--distance-mm N": request.has_distance,
    }
    missing = " and ".join(option for option, is_given in given.items() if not is_given)
    if spec.kind.address != "none":
        raise GazewayError(
            f"The participant's screen is not known, and every position and angle rests on it. "
            f"Give {missing}."
        )
    _say(
        f"The screen is taken to be {screen.width_px}x{screen.height_px} px and {screen.width_mm:.0f}x"
        f"{screen.height_mm:.0f} mm, seen from {screen.distance_mm:.0f} mm. Give {missing} if it is not."
    )


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _drop_offscreen_warnings(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
    if not message.startswith("This plugin does not support"):
        _say(message)


class _Window(RecordWorkspace):
    def __init__(self, unattended: bool) -> None:
        super().__init__()
        self.setWindowTitle("Gazeway: record")
        self.resize(QSize(1240, 780).boundedTo(QGuiApplication.primaryScreen().availableSize() * 0.92))
        self._leaving = unattended
        self._trouble = ""
        self._told: set[tuple[float, str]] = set()
        self._analysis: object = None
        self.launch_ended.connect(self._on_ended)
        self.session_finished.connect(self._analyze)

    def run(self) -> None:
        for number in _STOP_SIGNALS:
            signal.signal(number, lambda *_: QTimer.singleShot(0, self._leave))
        # Python sees a signal only while it runs, and Qt's event loop is not Python.
        heartbeat = QTimer(self, interval=100)
        heartbeat.timeout.connect(self._tell_incidents)
        heartbeat.start()
        self.show()
        run_windows()
        if self._trouble:
            raise GazewayError(self._trouble)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.may_close())

    def _tell_incidents(self) -> None:
        for incident in self.live.recording.incidents if self.live else ():
            if incident not in self._told:
                self._told.add(incident)
                _say(incident[1])

    def _leave(self) -> None:
        self._leaving = True
        self.stop()
        if not self.is_recording:
            application().exit()

    def _on_ended(self, path: Path | None, trouble: str) -> None:
        self._trouble = trouble
        if self._leaving:
            application().exit()
        if path:
            print(path, flush=True)

    def _analyze(self, path: Path) -> None:
        from gazeway.gui.window import MainWindow

        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        self._analysis = window = MainWindow(settings("window"))
        window.show()
        window.open_paths([path])
        self.close()
