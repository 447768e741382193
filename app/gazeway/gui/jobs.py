"""Work that must not hold up the window."""

import gc
import threading
from collections.abc import Callable
from functools import cache, partial
from typing import TypeVar

import shiboken6
from PySide6.QtCore import QCoreApplication, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from gazeway.gui.widgets import explain, show_error

_Result = TypeVar("_Result")


class _Relay(QObject):
    """Lives on the GUI thread for good, so that a worker never touches an object that may be gone."""

    called = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.called.connect(self._call, Qt.ConnectionType.QueuedConnection)
        # Python collects cycles in whichever thread allocates, and Qt crashes if that destroys a widget.
        gc.disable()
        self._collector = QTimer(self, interval=1000)
        self._collector.timeout.connect(self._collect)
        self._collector.start()

    def _call(self, callback: Callable[[], None]) -> None:
        callback()

    def _collect(self) -> None:
        counts = zip(gc.get_count(), gc.get_threshold(), strict=True)
        due = [generation for generation, (count, limit) in enumerate(counts) if count > limit]
        if due:
            gc.collect(due[-1])


_relay = cache(_Relay)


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


class Latest(QObject):
    """Runs one job at a time. Of those asked for meanwhile, only the last is run, and only it reports."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.busy = False
        self._waiting: Callable[[], None] | None = None

    def run(
        self,
        work: Callable[[], _Result],
        on_done: Callable[[_Result], object],
        on_error: Callable[[Exception], object],
    ) -> None:
        def start() -> None:
            self.busy = True
            run_in_background(self, work, partial(self._finish, on_done), partial(self._finish, on_error))

        if self.busy:
            self._waiting = start
        else:
            start()

    def cancel(self) -> None:
        if self.busy:
            self._waiting = lambda: None

    def _finish(self, callback: Callable[[_Result], object], outcome: _Result) -> None:
        waiting, self._waiting, self.busy = self._waiting, None, False
        if waiting:
            waiting()
        else:
            callback(outcome)


class Stoppable(Latest):
    """For work that looks at `stopped` now and then. Cancelling sets it, and so does quitting."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.stopped = threading.Event()
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self.cancel)

    def cancel(self) -> None:
        super().cancel()
        self.stopped.set()

    def start_over(self) -> None:
        """Cancel what runs, and give the work that follows a `stopped` of its own."""
        self.cancel()
        self.stopped = threading.Event()
