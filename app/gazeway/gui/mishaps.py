"""Errors that nobody expected are logged and told, and the program goes on."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from PySide6.QtWidgets import QApplication, QMessageBox

from gazeway.gui.jobs import on_gui_thread
from gazeway.gui.widgets import explain, is_for_participant, show_error

# So that an error in a timer or in painting cannot lock the user in with its messages.
_QUIET_S = 60.0
_MOST_MESSAGES = 3
_told_s: dict[type, float] = {}


def tell(error: BaseException) -> None:
    """Log an error and show it, from any thread."""
    message = explain(error)
    if time.monotonic() >= _told_s.get(type(error), -_QUIET_S) + _QUIET_S:
        _told_s[type(error)] = time.monotonic()
        print(message, file=sys.stderr, flush=True)
        on_gui_thread(partial(_show, message))


@contextmanager
def carrying_on() -> Iterator[None]:
    """Tell of an error, and go on with what comes after."""
    try:
        yield
    except Exception as error:
        tell(error)


def _show(message: str) -> None:
    windows = QApplication.topLevelWidgets()
    told = [each.text() for each in windows if isinstance(each, QMessageBox)]
    own = (
        each for each in windows if each.isVisible() and not each.parent() and not is_for_participant(each)
    )
    if message not in told and len(told) < _MOST_MESSAGES and (window := next(own, None)):
        show_error(window, message)
