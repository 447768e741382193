"""Renaming and deleting files that another program holds open, which Windows refuses meanwhile."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

_Result = TypeVar("_Result")

# A virus scanner, an indexer or a sync tool opens each new file for a moment. These add up to five seconds.
PAUSES_S = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.4, 2.0)


def when_free(action: Callable[[], _Result]) -> _Result:
    """Run `action`, and again for some seconds while it raises PermissionError."""
    for pause_s in PAUSES_S:
        with suppress(PermissionError):
            return action()
        time.sleep(pause_s)
    return action()


def discard(path: Path) -> None:
    """Delete a file that is no longer needed. If that stays impossible, it is left."""
    with suppress(OSError):
        when_free(path.unlink)
