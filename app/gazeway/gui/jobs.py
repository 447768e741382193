"""Work that must not hold up the window."""

import gc
import math
import sys
import threading
from collections.abc import Callable
from functools import cache, partial
from typing import TypeVar

import shiboken6
from PySide6.QtCore import QCoreApplication, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from gazeway.core.errors import GazewayError
from gazeway.core.progress import Cancelled, listening
from gazeway.gui.widgets import explain, show_error

_Result = TypeVar("_Result")

# The window waits this long for a worker each time that Qt calls into Python, hundreds of times in a frame.
# Windows counts it in whole milliseconds.
_SWITCH_INTERVAL_S = 0.001 if sys.platform == "win32" else 0.0003
_MODULES_OF_A_LIBRARY = 30


class _Relay(QObject):
    """Lives on the GUI thread for good, so that a worker never touches an object that may be gone."""

    called = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.called.connect(self._call, Qt.ConnectionType.QueuedConnection)
        # Python collects cycles in whichever thread allocates, and Qt crashes if that destroys a widget.
        gc.disable()
        # How many modules were loaded when all objects were last exempted from collection.
        self.exempt_modules = math.inf
        self._collector = QTimer(self, interval=1000)
        self._collector.timeout.connect(self._collect)
        self._collector.start()

    def _call(self, callback: Callable[[], None]) -> None:
        callback()

    def _collect(self) -> None:
        # Libraries bring half a million objects that never go, and a full collection would visit each.
        if len(sys.modules) > self.exempt_modules + _MODULES_OF_A_LIBRARY:
            self.exempt_modules = len(sys.modules)
            gc.freeze()
        counts = zip(gc.get_count(), gc.get_threshold(), strict=True)
        due = [generation for generation, (count, limit) in enumerate(counts) if count > limit]
        if due:
            gc.collect(due[-1])


_relay = cache(_Relay)


def favour_gui_thread() -> None:
    """Set the interpreter up so that neither workers nor the collection of garbage hold a window still."""
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    _relay().exempt_modules = 0


def on_gui_thread(callback: Callable[[], object]) -> None:
    """Runs it at the event loop's next turn. The first call must come from the GUI thread."""
    _relay().called.emit(callback)


def run_in_background(
    parent: QObject,
    work: Callable[[], _Result],
    on_done: Callable[[_Result], object],
    on_error: Callable[[Exception], object] | None = None,
) -> None:
    """Run `work` on a thread, then one callback on the GUI thread, unless `parent` is gone by then.

    With no `on_error`, the error is shown. The process does not end before the work does.
    """
    relay = _relay()

    def report(error: Exception) -> None:
        show_error(parent if isinstance(parent, QWidget) else None, explain(error))

    def run() -> None:
        try:
            outcome = partial(on_done, work())
        except Exception as error:
            outcome = partial(on_error or report, error)
        relay.called.emit(lambda: shiboken6.isValid(parent) and outcome())

    threading.Thread(target=run, name="gazeway-job").start()


class Job:
    """What work on another thread has said of its progress, and the flag that stops it."""

    def __init__(self) -> None:
        self.cancel = threading.Event()
        self.said = "", 0.0

    def say(self, text: str, share: float) -> None:
        self.said = text, share

    def check(self) -> None:
        if self.cancel.is_set():
            raise Cancelled

    def hear(self, text: str, share: float) -> None:
        self.check()
        self.say(text, share)

    def do(self, work: Callable[[], _Result]) -> _Result:
        """Do the work, which tells its progress through `core.progress` and may be stopped there."""
        self.said = "", 0.0
        try:
            with listening(self.hear):
                return work()
        except Cancelled:
            raise GazewayError("The work was cancelled.") from None


class Latest(QObject):
    """Runs one job at a time. Of those asked for meanwhile, only the last is run, and only it reports."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.busy = False
        # Of all work until the next `cancel`.
        self.job = Job()
        self._waiting: Callable[[], None] | None = None
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self.cancel)

    def run(
        self,
        work: Callable[[], _Result],
        on_done: Callable[[_Result], object],
        on_error: Callable[[Exception], object],
    ) -> None:
        """What is running is left to end, as the next work may build on it."""

        def start() -> None:
            self.busy = True
            outcomes = partial(self._finish, on_done), partial(self._finish, on_error)
            run_in_background(self, partial(self.job.do, work), *outcomes)

        if self.busy:
            self._waiting = start
        else:
            start()

    def cancel(self) -> None:
        """Stop the work where it next tells its progress. It does not report."""
        if self.busy:
            self.job.cancel.set()
            self.job, self._waiting = Job(), lambda: None

    def _finish(self, callback: Callable[[_Result], object], outcome: _Result) -> None:
        waiting, self._waiting, self.busy = self._waiting, None, False
        if waiting:
            waiting()
        else:
            callback(outcome)
