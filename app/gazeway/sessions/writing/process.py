"""The loop that writes a part, and the program that runs it in a process of its own.

A full disk crashes the process that HDF5 writes in, and a killed recorder should not take rows with it.
"""

import os
import pickle
import shutil
import signal
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

import numpy as np

from gazeway.core.arrays import Rows
from gazeway.sessions.filenames import unfinished
from gazeway.sessions.writing.locks import holding
from gazeway.sessions.writing.parts import PartAppender

FLUSH_INTERVAL_S = 0.25
# Beyond the room for the finished copy: for the rows that arrive while the recording stops.
RESERVE_BYTES = 2_000_000
# Below this nothing more is written, so that HDF5 does not meet a full disk.
_LAST_BYTES = 300_000
ALIVE = "alive"

# A table's name and its new rows; None ends the recording.
Message = tuple[str, Rows] | None


def lacks_room(path: Path) -> bool:
    """Whether the disk is too full to record on and still finish. The copy is no larger than its sources."""
    files = [path, *unfinished(path.parent).get(path, [])]
    copy_bytes = sum(file.stat().st_size for file in files if file.exists())
    return shutil.disk_usage(path.parent).free < copy_bytes + RESERVE_BYTES


def write_part(path: Path, part: Path, inbox: SimpleQueue[Message], report: Callable[[str], None]) -> None:
    """Reports ALIVE before each batch. Anything else that it reports is why the recording must stop."""
    try:
        with holding(path, "writer", wait_s=10):
            appender = PartAppender(part)
            ended = warned = False
            due_s = time.monotonic()
            while not ended:
                report(ALIVE)
                due_s = max(due_s + FLUSH_INTERVAL_S, time.monotonic())
                batch, ended = _collect(inbox, due_s)
                if not warned and (warned := lacks_room(path)):
                    report(f"The disk that holds {path.parent} is nearly full.")
                if shutil.disk_usage(path.parent).free < sum(r.nbytes for r in batch.values()) + _LAST_BYTES:
                    report(f"The disk that holds {path.parent} is full.")
                    break
                if batch:
                    appender.append(batch)
            appender.close()
    except Exception as error:  # whatever it is, the operator must hear of it
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        report(f"Could not write to {part}. The disk may be full or disconnected ({cause}).")


def _collect(inbox: SimpleQueue[Message], until_s: float) -> tuple[dict[str, Rows], bool]:
    """The backlog and all that arrives until the deadline, and whether that was the end."""
    messages = [inbox.get() for _ in range(inbox.qsize())]
    with suppress(Empty):
        while messages[-1:] != [None] and (wait_s := until_s - time.monotonic()) > 0:
            messages.append(inbox.get(timeout=wait_s))
    pieces = defaultdict(list)
    for name, rows in filter(None, messages):
        pieces[name].append(rows)
    return {name: np.concatenate(rows) for name, rows in pieces.items()}, messages[-1:] == [None]


def main(path: Path, part: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    inbox: SimpleQueue[Message] = SimpleQueue()

    def receive() -> None:
        # The pipe from the recorder closes when it finishes, and also when it is killed.
        try:
            with suppress(EOFError, OSError, pickle.UnpicklingError):
                while True:
                    inbox.put(pickle.load(sys.stdin.buffer))
        finally:
            inbox.put(None)

    def report(line: str) -> None:
        with suppress(OSError):
            os.write(sys.stdout.fileno(), line.encode(errors="replace") + b"\n")

    threading.Thread(target=receive, daemon=True).start()
    write_part(path, part, inbox, report)
    # After a failed write, HDF5's own clean-up would crash.
    os._exit(0)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
