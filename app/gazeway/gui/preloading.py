"""Gets the workspaces ready behind the start screen, so that opening one does not hold the window still."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module

from PySide6.QtCore import QObject, QTimer

from gazeway.gui.jobs import run_in_background

_FIRST_FRAME_MS = 50
_MODULES = "record.workspace", "design.workspace", "analyze.workspace", "importing.dialog"


def _load() -> None:
    from gazeway.matching.route.compiling import compile_ahead

    compile_ahead()
    for name in _MODULES:
        import_module(f"gazeway.gui.{name}")


class Preloader(QObject):
    """Imports on a worker, then builds widgets a few at each turn of the event loop.

    What needs either waits for all of it: two threads that import one library can leave it half made.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.busy = False
        self.waiting: list[Callable[[], object]] = []
        self._building: Iterator[None] = iter(())
        self._timer = QTimer(self, singleShot=True, interval=1)
        self._timer.timeout.connect(self._build)

    def start(self, building: Iterator[None]) -> None:
        """A library that cannot be loaded is reported only when the user asks for something that needs it."""
        self.busy, self._building = True, building
        load = partial(
            run_in_background, self, _load, lambda _: self._timer.start(), lambda _: self._finish()
        )
        QTimer.singleShot(_FIRST_FRAME_MS, self, load)

    def _build(self) -> None:
        try:
            for _ in self._building:
                self._timer.start()
                break
        finally:
            if not self._timer.isActive():
                self._finish()

    def _finish(self) -> None:
        self.busy, waiting, self.waiting = False, self.waiting, []
        for action in waiting:
            QTimer.singleShot(0, self, action)
