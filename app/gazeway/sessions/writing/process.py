"""The loop that writes a part, and the program that runs it in a process of its own.

A full disk crashes the process that HDF5 writes in, and a killed recorder should not take rows with it.
"""

import json
import os
import pickle
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from gazeway.core.arrays import Rows
from gazeway.core.errors import GazewayError
from gazeway.sessions.filenames import unfinished
from gazeway.sessions.writing.spare import Batch, GuardedPart, PartLostError, batch_of, cause_of

FLUSH_INTERVAL_S = 0.25
# Beyond the room for the finished copy: for the rows that arrive while the recording stops.
RESERVE_BYTES = 2_000_000
# Below this nothing more is written, so that HDF5 does not meet a full disk.
_LAST_BYTES = 300_000
ALIVE = "alive"
# These begin a report. The session's path follows the first, as JSON, and words for the operator the second.
RESTORED, LOST = "restored ", "lost "

# A table's name and its new rows; None ends the recording.
Message = tuple[str, Rows] | None


def lacks_room(path: Path) -> bool:
    """Whether the disk is too full to record on and still finish. The copy is no larger than its sources."""
    files = [path, *unfinished(path.parent).get(path, [])]
    copy_bytes = sum(file.stat().st_size for file in files if file.exists())
    return shutil.disk_usage(path.parent).free < copy_bytes + RESERVE_BYTES


def write_part(path: Path, part: Path, inbox: SimpleQueue[Message], report: Callable[[str], None]) -> None:
    """Write what arrives in `inbox`. Any report but ALIVE and RESTORED says why the recording must stop."""

    def restored(path: Path) -> None:
        report(RESTORED + json.dumps(str(path)))

    try:
        with ExitStack() as stack:
            guarded = GuardedPart(path, part, lambda: report(ALIVE), restored)
            stack.callback(guarded.release)
            ended = warned = False
            due_s = time.monotonic()
            while not ended:
                report(ALIVE)
                due_s = max(due_s + FLUSH_INTERVAL_S, time.monotonic())
                batch, ended = _collect(inbox, due_s)
                guarded.check()
                folder = guarded.path.parent
                # If the folder has gone this very moment, the next check finds that.
                with suppress(OSError, GazewayError):
                    if not warned and (warned := lacks_room(guarded.path)):
                        report(f"The disk that holds {guarded.path} is nearly full.")
                    if shutil.disk_usage(folder).free < sum(r.nbytes for r in batch.values()) + _LAST_BYTES:
                        report(f"The disk that holds {guarded.path} is full.")
                        break
                if batch:
                    guarded.append(batch)
            guarded.close()
    except PartLostError as error:
        report(f"{LOST}{error}")
    except Exception as error:  # whatever it is, the operator must hear of it
        report(f"Could not write to {part}. The disk may be full or disconnected ({cause_of(error)}).")


def _collect(inbox: SimpleQueue[Message], until_s: float) -> tuple[Batch, bool]:
    """The backlog and all that arrives until the deadline, and whether that was the end."""
    messages = [inbox.get() for _ in range(inbox.qsize())]
    with suppress(Empty):
        while messages[-1:] != [None] and (wait_s := until_s - time.monotonic()) > 0:
            messages.append(inbox.get(timeout=wait_s))
    return batch_of(filter(None, messages)), messages[-1:] == [None]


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
