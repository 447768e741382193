"""A recording in real time: the participant's window, the keyboard and the timer that drive it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QMouseEvent

from gazeway.core.view import Point, View
from gazeway.gui.application import application
from gazeway.gui.mishaps import carrying_on
from gazeway.gui.record.keyboard import InputClock, Keyboard
from gazeway.gui.record.monitors import is_alone
from gazeway.gui.record.participant import ParticipantWindow
from gazeway.gui.record.pictures import Pictures, movable_map
from gazeway.gui.record.typing import AnswerField
from gazeway.gui.widgets import explain
from gazeway.recording.announcing import Outlet
from gazeway.recording.runner import PAUSED
from gazeway.recording.scrolling import Scrolling, steering_for
from gazeway.recording.session import CALIBRATING, Recording
from gazeway.recording.steering import Steering
from gazeway.recording.watching import Watcher
from gazeway.sessions.events import Responded
from gazeway.stimuli.displays import Display, StimulusDisplay
from gazeway.stimuli.questions import TypingDisplay
from gazeway.trackers.mouse import MouseTracker

_TICK_MS = 2
_FRAME_S = 0.014
_PICTURES_AHEAD = 4
# Steps, so far enough to see past a validation.
_MAPS_AHEAD = 20
_LONGEST_WAIT_FOR_WINDOW_S = 20.0
_WINDOW_LOST = "The participant's window does not fill its monitor. Check the monitor and its resolution."
_AFTER_ERROR = "paused after an error"


class LiveSession(QObject):
    """Runs an open recording until its runner has ended. Finishing it is left to the owner."""

    ended = Signal()
    # The participant's window has left the screen, and the operator is needed.
    made_way = Signal()

    def __init__(
        self,
        recording: Recording,
        window: ParticipantWindow,
        parent: QObject,
        *,
        unattended: bool = False,
        outlet: Outlet | None = None,
    ) -> None:
        super().__init__(parent)
        self.recording, self.runner, self._clock = recording, recording.runner, recording.clock
        self._unattended, self._outlet = unattended, outlet
        self._pictures = Pictures(recording.stimuli, recording.header.screen, recording.header.markers)
        self._mouse = recording.tracker if isinstance(recording.tracker, MouseTracker) else None
        self.window = window
        self._input_clock = InputClock(self._clock)
        self.keyboard = Keyboard(self._input_clock)
        self.keyboard.space_pressed.connect(self._on_space)
        self.keyboard.digit_pressed.connect(self._on_digit)
        self.keyboard.backspace_pressed.connect(
            lambda time_s: self._respond(Responded(time_s, "key", "backspace"))
        )
        self.keyboard.answer_field = self.answer_field = AnswerField(window, recording.header.screen)
        self.answer_field.entered.connect(
            lambda stamp_ms: self._send_typed(self._input_clock.time_s(stamp_ms))
        )
        self.window.pressed.connect(self._on_press)
        self.window.pressed_again.connect(self._on_second_press)
        self.window.dragged.connect(self._on_drag)
        self.window.released.connect(self._on_release)
        self.window.wheeled.connect(self._on_wheel)
        self.keyboard.zoom_pressed.connect(self._on_zoom)
        self.keyboard.page_pressed.connect(self._on_page)
        self.keyboard.arrow_pressed.connect(self._on_arrow)
        # Set while the map on screen may be moved. A press then counts only once it has proved no drag.
        self._steering: Steering | Scrolling | None = None
        self._steered: View | None = None
        self._press: Responded | None = None
        self._frame_s = self._clock()
        self.watcher = Watcher(
            recording.connection, recording.header.plan.fixation_method, recording.error_left
        )
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        # While the session waits for its window: since when, and what it will do then.
        self._waiting: tuple[float, Callable[[], object]] | None = None
        self._aside = False
        # Why the window paused the session, if it did.
        self.trouble = ""
        # Why the screen that is due could not be drawn.
        self._undrawn: Exception | None = None

    def start(self) -> None:
        application().installEventFilter(self.keyboard)
        self._hold_pictures()
        self._timer.start()
        self._when_in_place(
            partial(self.recording.start, self._present, unattended=self._unattended, outlet=self._outlet)
        )

    def pause(self, reason: str = PAUSED) -> None:
        """Pause the session. With one monitor, this also uncovers the operator's controls."""
        if self.runner.state != "waiting":
            self._waiting = None
            self.runner.pause(reason)
            self._place_window()

    def resume(self) -> None:
        """The session goes on as soon as the participant's window is in place."""
        self._when_in_place(self.runner.resume)

    def act(self, action: Callable[[], object]) -> None:
        """Do something that may put a timed screen before the participant, once they can see it."""
        if self._aside and self.runner.state == "running":
            self._when_in_place(action)
        else:
            with self._pausing_on_error():
                action()

    def _when_in_place(self, action: Callable[[], object]) -> None:
        self.window.take_monitor()
        self._aside, self._waiting = False, (self._clock(), action)

    def _tick(self) -> None:
        self._input_clock.note_turn()
        with self._pausing_on_error():
            undrawn, self._undrawn = self._undrawn, None
            if undrawn:
                raise undrawn
            self.recording.note_turn()
            if self._mouse:
                self._mouse.publish(self.window.pointer_px())
            if self._waiting:
                self._go_on_when_ready(*self._waiting)
            elif self.runner.state == "running" and not self._aside and not self.window.fills_monitor():
                self._halt(_WINDOW_LOST)
            self.recording.tick()
            self._place_window()
        with carrying_on():
            self._move_map()
        if self.runner.state == "ended":
            self._end()

    @contextmanager
    def _pausing_on_error(self) -> Iterator[None]:
        """Pause the session at any error.

        Gaze is still written in the pause, and the operator can resume, skip or stop.
        """
        try:
            yield
        except Exception as error:
            with carrying_on():
                self._halt(explain(error), _AFTER_ERROR)

    def _halt(self, trouble: str, reason: str = PAUSED) -> None:
        """Pause for a trouble. With nobody to resume it or nothing begun, the session is saved instead."""
        if self._unattended or self.runner.state == "waiting":
            self.recording.abort(trouble)
        else:
            self.trouble = f"{trouble}\nWhat was recorded is saved. Resume, skip this step or stop."
            self.pause(reason)

    def _move_map(self) -> None:
        if not self._steering or self._clock() < self._frame_s + _FRAME_S:
            return
        self._frame_s = self._clock()
        view = self._steering.step(self._frame_s)
        if view != self._steered:
            self._steered = view
            self.runner.move(view)
        elif sharper := self._pictures.sharpened():
            self.window.present(sharper)

    def _place_window(self) -> None:
        if self._waiting or not self.runner.active or self._is_in_the_way() == self._aside:
            return
        if self._aside:
            self._when_in_place(lambda: None)
        else:
            self._aside = True
            self.window.make_way()
            if not self.recording.calibration:
                self.made_way.emit()

    def _is_in_the_way(self) -> bool:
        if self._unattended:
            return False
        if self.runner.state == "paused":
            # Without its monitor, it would land on top of the operator's controls.
            return is_alone() or bool(self.trouble) or self.runner.pause_reason == CALIBRATING
        if calibration := self.recording.calibration:
            return calibration.draws_own_targets
        return is_alone() and self.recording.review is not None

    def _go_on_when_ready(self, asked_s: float, action: Callable[[], object]) -> None:
        if self.window.in_place:
            self._waiting, self.trouble = None, ""
            action()
        elif self._clock() - asked_s > _LONGEST_WAIT_FOR_WINDOW_S:
            self._halt(_WINDOW_LOST)

    def _present(self, display: Display) -> float:
        is_move = display is self.runner.changed
        try:
            if not is_move:
                self._hand_over(display)
            self.window.present(self._pictures.get(display))
        except Exception as error:
            # A view that was not drawn is not stored.
            if is_move:
                raise
            # The trial before ends as it should. The next tick pauses, so that none counts as seen unseen.
            self._undrawn = error
            self.window.present(QImage())
        onset_s = self._clock()
        if not is_move or (isinstance(display, StimulusDisplay) and display.view):
            with carrying_on():
                self.watcher.show(
                    display, onset_s, (step.display for step in self.runner.upcoming(_MAPS_AHEAD))
                )
        if not is_move:
            with carrying_on():
                self._hold_pictures()
        return onset_s

    def _hand_over(self, display: Display) -> None:
        """Give the participant the pointer and the map, as far as this screen needs them."""
        self._steering = None
        cursor = Qt.CursorShape.ArrowCursor if self._mouse else Qt.CursorShape.BlankCursor
        if isinstance(display, StimulusDisplay) and display.pan_zoom:
            self._steered, self._steering = display.stimulus.view, steering_for(display, self._clock())
            cursor = Qt.CursorShape.OpenHandCursor if movable_map(display) else Qt.CursorShape.ArrowCursor
        if display is self.runner.step.display and self.runner.step.wants_pointer:
            cursor = Qt.CursorShape.ArrowCursor
        self.window.setCursor(cursor)
        if isinstance(display, TypingDisplay):
            self.answer_field.open(display, self.runner.step)
        else:
            self.answer_field.put_away()

    def _hold_pictures(self) -> None:
        self._pictures.hold(
            [*(step.display for step in self.runner.upcoming(_PICTURES_AHEAD)), self.runner.pause_page]
        )

    def _on_digit(self, time_s: float, digit: str) -> None:
        self._respond(Responded(time_s, "key", digit))

    def _respond(self, response: Responded) -> None:
        with self._pausing_on_error():
            # Input that waited out a stall may come before the timer does.
            self.recording.note_turn()
            self.runner.respond(response)

    def _send_typed(self, time_s: float) -> None:
        # What an input method is still composing belongs to the answer.
        application().inputMethod().commit()
        self._respond(Responded(time_s, "typed", self.answer_field.text()))

    def _on_space(self, time_s: float) -> None:
        if not self._waiting:
            self._respond(Responded(time_s, "key", "space"))

    def _on_press(self, event: QMouseEvent, xy_px: Point) -> None:
        self._press = Responded(self._input_clock.time_s(event.timestamp()), "click", "left", xy_px)
        if self._steering:
            self._steering.press(xy_px)
        elif (page := self.answer_field.page) and page.choice_for("", xy_px) is not None:
            self._send_typed(self._press.host_time_s)
        else:
            self._respond(self._press)

    def _on_second_press(self, xy_px: Point) -> None:
        if self._steering:
            self._steering.press(xy_px, may_click=False)

    def _on_drag(self, xy_px: Point) -> None:
        if self._steering:
            self._steering.drag(xy_px)

    def _on_release(self, xy_px: Point) -> None:
        if self._steering and self._steering.release(xy_px) and self._press:
            self._respond(self._press)

    def _on_wheel(self, notches: float, xy_px: Point) -> None:
        if self._steering:
            self._steering.wheel(notches, xy_px)

    def _on_zoom(self, steps: float) -> None:
        if self._steering:
            self._steering.zoom(steps)

    def _on_page(self, down: float) -> None:
        if self._steering:
            self._steering.turn_pages(down)

    def _on_arrow(self, right: int, down: int) -> None:
        if self._steering:
            self._steering.look_towards(right, down)

    def _end(self) -> None:
        self._timer.stop()
        application().removeEventFilter(self.keyboard)
        self.keyboard.answer_field = None
        for let_go in (self.watcher.stop, self._pictures.close, self.window.dismiss):
            with carrying_on():
                let_go()
        self.ended.emit()
