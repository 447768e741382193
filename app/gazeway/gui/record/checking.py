"""The set-up screen: is everything ready, before a file is made?"""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QLabel, QScrollArea, QWidget

from gazeway.gui.jobs import Latest
from gazeway.gui.record import monitors
from gazeway.gui.record.keyboard import key_name
from gazeway.gui.record.launch import EVENT_STREAM, Launch, ResumedSession
from gazeway.gui.record.panels import LiveViews, Notice, make_primary, quiet_button, side_bar
from gazeway.gui.record.tracker_page import TrackerPage
from gazeway.gui.widgets import explain, hbox, icon, plain_label, vbox
from gazeway.recording.checks import Check, disk_check, monitor_check, tracker_checks
from gazeway.recording.connection import Connection
from gazeway.recording.session import Person
from gazeway.rendering.displays import render_display
from gazeway.stimuli.displays import Display, TextDisplay

_WAITING_PAGE = TextDisplay("Please sit comfortably and look at the screen.")
_READING_S = 0.3
_DISK_READING_S = 5.0
# A link needs a moment before its silence means anything.
_GRACE_S = 1.5
_LOOKS = {
    "ok": ("check-circle", "good"),
    "warning": ("alert", "warning"),
    "failed": ("close-circle", "danger"),
}


class CheckList(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setStyleSheet("QScrollArea, QScrollArea > QWidget > .QWidget { background: transparent; }")
        self.checks: dict[str, Check] = {}
        self._rows: dict[str, tuple[QLabel, QLabel]] = {}
        page = QWidget()
        self._grid = QGridLayout()
        self._grid.setSpacing(10)
        self._grid.setColumnStretch(2, 1)
        column = vbox(page)
        column.addLayout(self._grid)
        column.addStretch()
        self.setWidget(page)

    def show_checks(self, checks: list[Check]) -> None:
        for check in checks:
            if check.name not in self._rows:
                mark, text = self._rows[check.name] = plain_label(), plain_label(wrap=True)
                for column, label in enumerate((mark, plain_label(check.name.capitalize(), "heading"), text)):
                    label.setAlignment(Qt.AlignmentFlag.AlignTop)
                    self._grid.addWidget(label, len(self._rows) - 1, column)
            if check != self.checks.get(check.name):
                self.checks[check.name] = check
                mark, text = self._rows[check.name]
                mark.setPixmap(icon(*_LOOKS[check.status]).pixmap(18, 18))
                text.setText(check.text)


class CheckPage(TrackerPage):
    start_wanted = Signal()

    def __init__(self, launch: Launch, connection: Connection) -> None:
        super().__init__(connection, launch.monitor)
        self._launch, self._clock = launch, connection.clock
        self._begun_s = self._clock()
        self._read_s = self._disk_read_s = -_DISK_READING_S + self._begun_s
        self._disk, self._disk_job = Check("disk", "warning", "Looking…"), Latest(self)
        self._calibrating = False
        # While the operator calibrates in the tracker's own software.
        self._standing_aside = False
        self.list, self.views, self.notice = CheckList(), LiveViews(connection), Notice()
        self.advice = plain_label("", "muted", wrap=True)
        self.refusal = plain_label("", "danger", wrap=True)
        self.buttons = {
            action: quiet_button("", icon_name, partial(self.command, action))
            for action, icon_name in {
                "calibrate": "target",
                "go": "record-circle",
                "stop": "arrow-left",
            }.items()
        }
        self._lay_out()
        self._present(_WAITING_PAGE)

    def command(self, action: str) -> None:
        if not self.panel.isEnabled():
            return
        if self._calibrating:
            if action in ("calibrate", "stop", "escape") and self.connection.calibration:
                self.connection.calibration.cancel()
        elif action == "calibrate" and self.connection.can_calibrate:
            self._calibrating = True
            self.connection.calibrate()
        elif action == "calibrate":
            self._standing_aside = not self._standing_aside
        elif action == "go" and self.buttons["go"].isEnabled():
            self.refusal.hide()
            self.panel.setEnabled(False)
            self.start_wanted.emit()
        elif action in ("stop", "escape"):
            self.given_up.emit()
        self._refresh()

    def refuse(self, error: Exception) -> None:
        """Show why the session could not be opened. The tracker stays connected."""
        self.refusal.setText(explain(error))
        self.refusal.show()
        self.panel.setEnabled(True)

    def _on_frame(self) -> None:
        super()._on_frame()
        self._follow_calibration()
        self._place_stage()
        self.views.refresh(self.stage.picture)
        now_s = self._clock()
        if now_s - self._disk_read_s >= _DISK_READING_S:
            self._disk_read_s = now_s
            work = partial(disk_check, self._launch.session.folder, keep_video=self._launch.keep_video)
            self._disk_job.run(work, partial(setattr, self, "_disk"), self.refuse)
        if now_s - self._read_s >= _READING_S:
            self._refresh()

    def _follow_calibration(self) -> None:
        calibration = self.connection.calibration
        if not self._calibrating or calibration is None:
            return
        if calibration.done:
            self._calibrating = False
            self._present(_WAITING_PAGE)
        elif self.stage.in_place:
            calibration.tick(self._present)

    def _place_stage(self) -> None:
        calibration = self.connection.calibration if self._calibrating else None
        if calibration:
            wanted = not calibration.draws_own_targets
        else:
            wanted = not self._standing_aside and (self.between_markers or not monitors.is_alone())
        if self.between_markers:
            self.place_panel(on_stage=wanted)
            self.panel.setVisible(not (wanted and calibration))
        if not wanted:
            self.stage.make_way()
        elif not self.stage.isVisible():
            self.stage.take_monitor()

    def _present(self, display: Display) -> None:
        self.stage.present(render_display(display, self.connection.screen, self.connection.markers))
        if isinstance(self.connection.tracker, Person):
            self.connection.tracker.show(display, self._clock())

    def _refresh(self) -> None:
        self._read_s = self._clock()
        connection, monitor = self.connection, self.stage.monitor
        monitor_px = monitors.size_px(monitor) if monitor else None
        checks = [
            *tracker_checks(connection),
            self._disk,
            monitor_check(connection.screen, monitor_px, confirmed=True),
        ]
        self.list.show_checks(checks)
        failed = [check for check in checks if check.status == "failed"]
        if failed and not self._calibrating and self._read_s - self._begun_s > _GRACE_S:
            self.notice.say("The session cannot start", failed[0].text)
        else:
            self.notice.say("")
        self.advice.setText(self._advise() if self.panel.isEnabled() else "Opening the session…")
        if self._calibrating:
            calibrate = "Cancel the calibration"
        elif connection.can_calibrate:
            calibrate = "Calibrate again" if connection.calibration else "Calibrate"
        else:
            calibrate = "Take the screen back" if self._standing_aside else "Make way for its software"
        go = "Resume session" if isinstance(self._launch.session, ResumedSession) else "Start session"
        for action, label in {"calibrate": calibrate, "go": go, "stop": "Back"}.items():
            self.buttons[action].setText(f" {label}  ({key_name(action)})")
        uncalibrated = connection.can_calibrate and not (connection.calibration and connection.calibration.ok)
        make_primary(self.buttons["calibrate"], "target", uncalibrated)
        make_primary(self.buttons["go"], "record-circle", not uncalibrated)
        self.buttons["go"].setEnabled(not failed and not self._calibrating)
        self.buttons["stop"].setEnabled(not self._calibrating)

    def _advise(self) -> str:
        calibration = self.connection.calibration
        if self._calibrating:
            own_advice = getattr(self.connection.tracker, "calibration_advice", "")
            return own_advice or "Calibrating. The participant looks at each target."
        if calibration:
            return f"{'Calibrated' if calibration.ok else 'Not calibrated'}. {calibration.text}"
        if self.connection.can_calibrate:
            return "Calibrate now: the tracker may still hold the last participant's calibration."
        return "If this tracker needs a calibration, give it one in its own software."

    def _lay_out(self) -> None:
        launch, connection = self._launch, self.connection
        about = [
            launch.tracker.kind.title,
            "scene video is kept" if launch.keep_video and connection.scene else "",
            f"events go to the LSL stream “{EVENT_STREAM}”" if launch.send_events else "",
            "not recording yet",
        ]
        side, column = side_bar(
            400,
            f"Set up {launch.session.participant}",
            " · ".join(filter(None, about)),
            simulated=connection.info.simulated,
        )
        column.addWidget(self.list, 1)
        self.buttons["go"].setMinimumHeight(40)
        for widget in (self.refusal, self.advice, *self.buttons.values()):
            column.addWidget(widget)
        self.refusal.hide()
        main = vbox()
        main.addWidget(self.notice)
        main.addWidget(self.views, 1)
        whole = hbox(self.panel)
        whole.addWidget(side)
        whole.addLayout(main, 1)
