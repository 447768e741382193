"""What the operator sees and does while a session runs."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QProgressBar,
    QPushButton,
    QStackedWidget,
    QWidget,
)

from gazeway.core.text import minutes_text
from gazeway.gui.record.keyboard import key_name
from gazeway.gui.record.live import LiveSession
from gazeway.gui.record.monitors import is_alone
from gazeway.gui.record.panels import LiveViews, Notice, make_primary, quiet_button, side_bar
from gazeway.gui.record.trials import TrialList
from gazeway.gui.record.verdict import DECISIONS, VerdictView, degrees
from gazeway.gui.widgets import hbox, plain_label, set_role, show_if_any, themed_frame, vbox, waiting_messages
from gazeway.recording.preparation import size_warning
from gazeway.recording.session import CALIBRATING, TRACKER_LOST
from gazeway.recording.steps.step import Closing
from gazeway.recording.steps.validation import CalibrationStep, TargetStep

_REFRESH_MS = 33
_FRAMES_PER_READING = 6
_MOST_NOTE_CHARACTERS = 2000
_ICONS = {
    "pause": "pause",
    "repeat": "replay",
    "skip": "skip-next",
    "note": "pencil",
    "validate": "bullseye-arrow",
    "calibrate": "target",
    "stop": "stop",
}


class OperatorView(QWidget):
    """The operator's page during a session.

    No button here takes the focus and nothing opens a dialog, so the space bar stays the participant's.
    """

    def __init__(self, live: LiveSession) -> None:
        super().__init__()
        self._live, self._runner, self._clock = live, live.runner, live.recording.clock
        self._started_s = self._clock()
        # When the operator asked to write a note that is not yet saved.
        self._note_s: float | None = None
        self._frames = 0
        self._alarmed = False
        self.views = LiveViews(live.recording.connection)
        self.verdict = VerdictView(live.recording.header.screen, self.command)
        self._middle = QStackedWidget()
        self.notice = Notice()
        self.accuracy = plain_label("", "muted", wrap=True)
        self.trials = TrialList(live.recording)
        self.buttons = {action: self._button("", name, action) for action, name in _ICONS.items()}
        self.status = plain_label("", "heading", wrap=True)
        self.detail = plain_label("", "muted", wrap=True)
        self.progress = QProgressBar(textVisible=False, maximum=len(live.recording.header.plan.trials))
        self.rate, self.loss, self.elapsed = (plain_label("–", "title") for _ in range(3))
        # Its role changes with its value, and its size must not.
        self.loss.setStyleSheet("font-size: 17pt; font-weight: 600")
        self.alert = plain_label("", "banner", wrap=True)
        self.note = QLineEdit(maxLength=_MOST_NOTE_CHARACTERS)
        self.note.returnPressed.connect(partial(self.command, "save note"))
        self.note_bar = _bar(
            "bar",
            self.note,
            self._button("Save (Enter)", "check", "save note"),
            self._button("Cancel (Esc)", "close", "cancel"),
        )
        self.question = _bar(
            "banner",
            plain_label("Stop the session? What was recorded is saved, and you can resume later.", wrap=True),
            self._button(f"Stop and save ({key_name('stop')})", "stop", "stop"),
            self._button("Do not stop (Esc)", "close", "cancel"),
        )
        self._lay_out()
        live.keyboard.typing_into = self.note
        live.keyboard.commanded.connect(self.command)
        live.window.close_requested.connect(self.ask_to_stop)
        live.made_way.connect(self._come_forward)
        self._timer = QTimer(self, interval=_REFRESH_MS)
        self._timer.timeout.connect(self._on_frame)
        self._timer.start()
        live.ended.connect(self._timer.stop)
        self._refresh()

    def command(self, action: str) -> None:
        recording = self._live.recording
        match action:
            case "go" | "repeat" | "calibrate" if recording.review:
                self._live.act(partial(recording.judge, DECISIONS[action][0]))
            case "validate" | "calibrate" if self.buttons[action].isEnabled():
                self._live.act(
                    recording.call_validation if action == "validate" else recording.call_calibration
                )
                if not self._runner.validation_waits:
                    self._resume()
            case "pause" if self._runner.state == "paused":
                self._resume()
            case "pause" | "escape":
                self._pause()
            case "repeat":
                self._live.act(self._runner.repeat)
            case "skip":
                self._live.act(self._runner.skip)
            case "note" if self._note_s is None:
                self._note_s = self._clock()
                self._open_note_when_possible()
            case "stop" if self.question.isHidden():
                self.ask_to_stop()
            case "stop":
                self._close_bars(save_note=True)
                self._runner.stop()
            case "save note":
                self._close_bars(save_note=True)
            case "cancel" if not self.question.isHidden():
                self.question.hide()
            case "cancel" if not self.note_bar.isHidden():
                self._close_bars(save_note=False)
        self._refresh()

    def ask_to_stop(self) -> None:
        if is_alone():
            self._pause()
        self.question.show()

    def save_note(self) -> None:
        """Store the note that is being typed, also when the session ends in the middle of it."""
        self._runner.note(self.note.text(), self._note_s)
        self.note.clear()

    def _may_resume(self) -> bool:
        """Whether Resume would work now.

        A tracker that was restarted may stay silent until it is calibrated.
        """
        is_ready = not self._live.recording.alarm or isinstance(self._runner.step, CalibrationStep)
        return self._runner.state == "paused" and is_ready

    def _resume(self) -> None:
        if self._may_resume():
            self._close_bars(save_note=True)
            self._live.resume()

    def _markers_are_away(self) -> bool:
        markers = self._live.recording.header.markers
        return markers is not None and markers.placement == "drawn" and not self._live.window.isVisible()

    def _pause(self) -> None:
        self._live.pause()
        self._come_forward()

    def _come_forward(self) -> None:
        self.window().raise_()
        self.activateWindow()

    def _open_note_when_possible(self) -> None:
        if self._note_s is None or not self.note_bar.isHidden():
            return
        if is_alone():
            # Typing needs the monitor, and a note is not worth spoiling a trial for.
            step = self._runner.step
            is_looking = step.is_viewing or isinstance(step, TargetStep | CalibrationStep)
            if self._runner.state == "running" and is_looking:
                return
            self._pause()
        self.note.setPlaceholderText(
            f"Your note for {minutes_text(self._note_s - self._started_s)}. "
            "While you type, the space bar is yours and not the participant's."
        )
        self.note_bar.show()
        self.activateWindow()
        self.note.setFocus()

    def _close_bars(self, *, save_note: bool) -> None:
        if save_note:
            self.save_note()
        self.note.clear()
        self._note_s = None
        self.note_bar.hide()
        self.question.hide()

    def _on_frame(self) -> None:
        self._open_note_when_possible()
        self._frames += 1
        if self._middle.currentWidget() is self.views and not (is_alone() and self._live.window.isVisible()):
            self.views.refresh(self._live.window.picture)
            self.views.mirror.light_up(self._live.watcher.highlight, self._runner.view)
        # An alarm does not wait for the next reading.
        if self._frames % _FRAMES_PER_READING == 0 or bool(self._live.recording.alarm) != self._alarmed:
            self._refresh()

    def _refresh(self) -> None:
        runner, recording = self._runner, self._live.recording
        paused, step = runner.state == "paused", runner.step
        trials = recording.header.plan.trials
        place = "" if step.plan_index is None else f"Trial {step.plan_index + 1} of {len(trials)}"
        self.status.setText(" · ".join(filter(None, ["Paused" if paused else "Recording", place])))
        self.detail.setText(self._describe_step())
        # A page belongs to no trial, and leaves the bar where it is.
        reached = max(self.progress.value(), 0) if step.plan_index is None else step.plan_index
        self.progress.setValue(len(trials) if isinstance(step, Closing) else reached)
        self.trials.show_progress(step.plan_index)
        gaze = recording.connection.live()
        loss = gaze.eye_loss + gaze.frozen_loss if self._markers_are_away() else gaze.loss
        self.rate.setText(f"{gaze.rate_hz:.0f} Hz")
        self.loss.setText(f"{loss:.0%}")
        self.elapsed.setText(minutes_text(self._clock() - self._started_s))
        set_role(self.loss, "danger" if loss > 0.5 else "warning" if loss > 0.2 else "title")
        self._show_notice()
        self._show_validation()
        show_if_any(self.alert, "\n".join(filter(None, [self._alert(), *waiting_messages()])))
        again = runner.trial_to_repeat
        labels = {
            "pause": "Resume" if paused else "Pause",
            "repeat": "Repeat" if again is None else f"Repeat trial {again + 1}",
            "skip": f"Skip {step.skips}"
            if runner.trial_to_skip is None
            else f"Skip trial {runner.trial_to_skip + 1}",
            "note": "Note",
            "validate": "Validate",
            "calibrate": "Calibrate",
            "stop": "Stop",
        }
        for action, label in labels.items():
            self.buttons[action].setText(f" {label}  ({key_name(action)})")
        make_primary(self.buttons["pause"], "play" if paused else "pause", paused)
        self.buttons["pause"].setEnabled(not paused or self._may_resume())
        self.buttons["repeat"].setEnabled(again is not None and not recording.review)
        for action in ("validate", "calibrate"):
            self.buttons[action].setEnabled(
                not (recording.connection.is_mouse or recording.review or recording.calibration)
            )
        self.buttons["skip"].setEnabled(not isinstance(step, Closing))

    def _show_notice(self) -> None:
        recording, runner = self._live.recording, self._runner
        alarm, reason = recording.alarm, runner.pause_reason if runner.state == "paused" else ""
        if alarm and not self._alarmed:
            QApplication.beep()
            QApplication.alert(self)
        self._alarmed = bool(alarm)
        resume = f"Press Resume ({key_name('pause')})"
        if alarm:
            safe = "The session is paused. " if reason else ""
            self.notice.say("No signal from the tracker", f"{alarm}\n{safe}Gazeway reconnects by itself.")
        elif reason == TRACKER_LOST:
            advice = f"If its software was restarted, calibrate first ({key_name('calibrate')})."
            self.notice.say("The tracker is back", f"{resume}. {self._how_it_goes_on()}\n{advice}", "good")
        elif reason == CALIBRATING and (failed := recording.connection.calibration):
            advice = f"Calibrate again ({key_name('calibrate')}) or not. {resume} to go on."
            if recording.connection.spoiled_calibration:
                advice = f"{resume} to calibrate again."
            self.notice.say("The calibration failed", f"{failed.text}\n{advice}", "warning")
        elif reason == CALIBRATING:
            advice = f"{resume} when that is done. A validation follows."
            self.notice.say("Calibrate in the tracker's own software", advice, "accent")
        elif recording.calibration and (advice := getattr(recording.tracker, "calibration_advice", "")):
            self.notice.say("Calibrating", advice, "accent")
        else:
            self.notice.say("")

    def _show_validation(self) -> None:
        recording = self._live.recording
        if (review := recording.review) and review is not self.verdict.review:
            warning = size_warning(recording.stimuli, recording.header.screen, review.accuracy_deg)
            self.verdict.show_review(review, "" if review.round.kind == "after" else warning)
        self._middle.setCurrentWidget(self.verdict if recording.review else self.views)
        if self._runner.validation_waits:
            self.accuracy.setText("A validation follows this trial.")
        elif recording.accepted:
            last = recording.accepted[-1].validation
            self.accuracy.setText(f"Last validation: {last.verdict}, {degrees(last.mean_deg)}")
        else:
            self.accuracy.setText("Not validated yet.")

    def _how_it_goes_on(self) -> str:
        """What Resume will do with a trial that was cut short. Empty if none was."""
        runner, index = self._runner, self._runner.step.plan_index
        if runner.half_done is not None:
            return f"Trial {runner.half_done + 1} goes on where it was cut. What was finished stands."
        if index is not None and runner.outcomes.get(index) == "interrupted":
            return f"Trial {index + 1} was cut at its start, and starts over."
        return ""

    def _describe_step(self) -> str:
        runner, step = self._runner, self._runner.step
        if runner.state == "paused":
            return self._how_it_goes_on() or "The participant is asked to wait."
        if step.duration_s is None or isinstance(step, TargetStep):
            return step.describe()
        return f"{step.describe()}, {max(0, runner.onset_s + step.duration_s - self._clock()):.0f} s left"

    def _alert(self) -> str:
        recording = self._live.recording
        if self._live.trouble:
            return self._live.trouble
        if (
            self._runner.state == "running"
            and not recording.calibration
            and QGuiApplication.focusWindow() is None
        ):
            return "Another program has the keyboard, so the space bar does not work. Click this window."
        warnings = [] if self._markers_are_away() else recording.warnings()
        if self._live.watcher.has_failed:
            warnings.append("The road looked at cannot be shown for this map. The recording is not affected.")
        return "\n".join(warnings)

    def _button(self, text: str, icon_name: str, action: str) -> QPushButton:
        return quiet_button(text, icon_name, partial(self.command, action))

    def _lay_out(self) -> None:
        recording = self._live.recording
        header = recording.header
        condition = header.plan.condition and f"condition {header.plan.condition}"
        about = " · ".join(filter(None, [header.plan.title, condition, recording.tracker_info.name]))
        side, column = side_bar(320, header.participant, about, simulated=recording.tracker_info.simulated)
        readings = QGridLayout()
        readings.setVerticalSpacing(0)
        for index, (name, value) in enumerate(
            {"Rate": self.rate, "Gaze lost": self.loss, "Time": self.elapsed}.items()
        ):
            readings.addWidget(plain_label(name, "muted"), 0, index)
            readings.addWidget(value, 1, index)
            readings.setColumnStretch(index, 5 if index == 0 else 4)
        column.addLayout(readings)
        column.addSpacing(10)
        self.progress.setFixedHeight(6)
        for widget in (self.status, self.detail, self.progress, self.trials):
            column.addWidget(widget)

        for part in (self.accuracy, self.buttons["validate"], self.buttons["calibrate"]):
            column.addWidget(part)
            part.setVisible(not recording.connection.is_mouse)

        others = [self.buttons[action] for action in ("pause", "repeat", "skip", "note")]
        controls = _bar("bar", *others, QLabel(), self.buttons["stop"], stretched=len(others))
        self._middle.addWidget(self.views)
        self._middle.addWidget(self.verdict)
        main = vbox()
        main.addWidget(self.notice)
        main.addWidget(self.alert)
        main.addWidget(self._middle, 1)
        for bar in (self.question, self.note_bar, controls):
            main.addWidget(bar)
        self.question.hide()
        self.note_bar.hide()
        whole = hbox(self)
        whole.addWidget(side)
        whole.addLayout(main, 1)


def _bar(role: str, *widgets: QWidget, stretched: int = 0) -> QFrame:
    bar = themed_frame(role)
    row = QHBoxLayout(bar)
    row.setSpacing(8)
    for widget in widgets:
        row.addWidget(widget)
    row.setStretch(stretched, 1)
    return bar
