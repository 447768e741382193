"""Child processes that run one of Gazeway's modules."""

import atexit
import ctypes
import gc
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

_BACKGROUND_NICENESS, _WORKER_NICENESS = 10, 5


def start_module(name: str, *arguments: Path, in_background: bool = False) -> "subprocess.Popen[bytes]":
    """Run a module in a new process. One `in_background` gives way to all others.

    Not through multiprocessing, which would import the caller's main module again, and Qt with it.
    """
    # A group of its own keeps Ctrl+C and a closed terminal from reaching the child.
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        flags |= subprocess.BELOW_NORMAL_PRIORITY_CLASS if in_background else 0
    else:
        flags = 0
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", name, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # Linux weighs priorities only within a session.
        start_new_session=not in_background,
        creationflags=flags,
    )
    if in_background and sys.platform != "win32":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, _BACKGROUND_NICENESS)
    return process


def give_way() -> None:
    """Let other processes go first, such as a window, or the one that waits to take over this one's work."""
    if sys.platform == "win32":
        this_process = ctypes.c_void_p(-1)
        ctypes.windll.kernel32.SetPriorityClass(this_process, subprocess.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(_WORKER_NICENESS)


def collect_garbage_seldom() -> None:
    """Python looks for cycles after every 700 new objects, which takes a tenth of an analysis's time."""
    gc.set_threshold(50_000)
    # At its exit it would look through all that is left, several times.
    atexit.register(gc.freeze)
