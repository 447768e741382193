"""A tracker's own calibration, which blocks, run beside the thread that owns the screen."""

import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue

from gazeway.core.view import Point
from gazeway.stimuli.displays import Display, TargetDisplay
from gazeway.trackers.protocol import Calibrating, SpoiledCalibrationError

_LONGEST_JOIN_S = 5.0


class Calibration:
    """One run of a tracker's own calibration.

    Made by `Connection.calibrate`. `tick` it until it is `done`; `ok` and `text` are then the verdict.
    """

    def __init__(self, tracker: Calibrating, on_end: Callable[["Calibration"], None]) -> None:
        # If true, the participant's window must make way for the tracker's own until this is done.
        self.draws_own_targets = tracker.draws_own_targets
        self.done = self.ok = False
        # It went wrong, and the tracker has lost its earlier calibration too.
        self.spoiled = False
        self.text = ""
        self._cancelled = threading.Event()
        self._targets: SimpleQueue[tuple[Point, threading.Event]] = SimpleQueue()
        self._thread = threading.Thread(
            target=self._run, args=(tracker, on_end), name="calibration", daemon=True
        )
        self._thread.start()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def tick(self, present: Callable[[Display], object]) -> None:
        """Put the target that the tracker waits for, if any, on the participant's screen."""
        try:
            xy_px, shown = self._targets.get_nowait()
        except Empty:
            return
        if not self.cancelled:
            present(TargetDisplay(xy_px))
        shown.set()

    def cancel(self) -> None:
        """Ask the tracker to stop calibrating. Returns at once. The calibration is `done` a moment later."""
        self._cancelled.set()

    def join(self) -> None:
        self._thread.join(_LONGEST_JOIN_S)

    def _show_target(self, xy_px: Point) -> None:
        shown = threading.Event()
        self._targets.put(((float(xy_px[0]), float(xy_px[1])), shown))
        while not shown.wait(0.02) and not self.cancelled:
            pass

    def _run(self, tracker: Calibrating, on_end: Callable[["Calibration"], None]) -> None:
        try:
            self.text, self.ok = tracker.calibrate(self._show_target, self._cancelled), True
        # Whatever a driver raises, the session goes on.
        except Exception as error:
            self.text = str(error) or type(error).__name__
            self.spoiled = isinstance(error, SpoiledCalibrationError)
        on_end(self)
        self.done = True
