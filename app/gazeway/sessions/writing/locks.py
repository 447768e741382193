"""Who is at work on a session. The operating system drops a lock when its process ends, however it ends.

The program that records or recovers holds one lock, and the writer another, as it outlives a killed program.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from gazeway.core.errors import GazewayError
from gazeway.core.files import explaining_disk_errors
from gazeway.sessions.filenames import name_digest

# For a writer whose program was killed to save its last rows.
_WRITER_WAIT_S = 10.0


class SessionBusyError(GazewayError):
    pass


@contextmanager
def holding(path: Path, role: Literal["program", "writer"], wait_s: float) -> Iterator[None]:
    lock_path = path.with_name(f".{name_digest(path.stem)}.{role}.lock")
    lock = FileLock(lock_path, thread_local=False)
    with explaining_disk_errors(f"Cannot write in {path.parent}", "Choose a folder that you may write in."):
        try:
            lock.acquire(timeout=wait_s)
        except Timeout:
            raise SessionBusyError(
                f"Another Gazeway is recording or saving {path}. Let it finish, or use another id."
            ) from None
    with ExitStack() as held:
        held.callback(lock.release)
        # Safe while the lock is held: filelock tries again if it finds that it locked a removed file.
        # Windows cannot remove an open file.
        if os.name != "nt":
            held.callback(_remove, lock_path)
        yield


def _remove(lock_path: Path) -> None:
    with suppress(OSError):
        lock_path.unlink()


@contextmanager
def claiming(path: Path, wait_s: float = 1.0) -> Iterator[None]:
    """The default wait lets another program finish a mere look at the session."""
    with holding(path, "program", wait_s):
        with holding(path, "writer", _WRITER_WAIT_S):
            pass
        yield
