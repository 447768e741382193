"""The process in which child.py runs a bridge."""

import contextlib
import json
import os
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from gazeway.core.clock import Clock
from gazeway.core.errors import GazewayError
from gazeway.trackers.bridged import child

_MAX_LINE_BYTES = 16_000_000


@dataclass(frozen=True)
class Program:
    # A command that runs the script named after it.
    python: list[str]
    bridge: Path
    # For messages: the library's name, and a sentence on how to get a Python that has it.
    library: str
    remedy: str


def find_python(path: str) -> str:
    """The program that a tracker's `python` option names."""
    # Windows' "Copy as path" adds the quotes.
    if found := shutil.which(Path(path.strip('" ')).expanduser()):
        return str(found)
    raise GazewayError(
        f'There is no program "{path}". After ?python= give the whole path of a Python, '
        "which on Windows ends in python.exe."
    )


class BridgeProcess:
    def __init__(self, program: Program, clock: Clock) -> None:
        self._program, self._clock = program, clock
        self._lines: queue.SimpleQueue[tuple[bytes, float]] = queue.SimpleQueue()
        self._sending = threading.Lock()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._process = subprocess.Popen(
                [*program.python, child.__file__, program.bridge],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                # Ctrl+C is for the recorder, which then ends this process in good order.
                start_new_session=sys.platform != "win32",
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            self._log.close()
            raise GazewayError(
                f'"{program.python[0]}" cannot be started ({error.strerror}). {program.remedy}'
            ) from None
        # Pipes cannot be polled on Windows.
        threading.Thread(target=self._read, name="bridge pipe", daemon=True).start()

    def send(self, do: str, **fields: object) -> None:
        """Safe from any thread. That the process has ended shows in `receive`."""
        assert self._process.stdin
        with self._sending, contextlib.suppress(OSError, ValueError):
            self._process.stdin.write(json.dumps({"do": do, **fields}).encode() + b"\n")
            self._process.stdin.flush()

    def receive(self, timeout_s: float) -> tuple[bytes, float] | None:
        """A line and when it arrived, or None if none came in time."""
        try:
            line, arrival_s = self._lines.get(timeout=timeout_s)
        except queue.Empty:
            return None
        if line:
            return line, arrival_s
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 400))
        last_words = " ".join(self._log.read().decode(errors="replace").split())
        words = f" ({last_words})" if last_words else ""
        raise GazewayError(
            f"The process that runs {self._program.library} has ended{words}. {self._program.remedy}"
        )

    def end(self) -> None:
        assert self._process.stdin
        with self._sending, contextlib.suppress(OSError):
            self._process.stdin.close()
        try:
            self._process.wait(child.GRACE_S + 1)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._log.close()

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            while line := pipe.readline(_MAX_LINE_BYTES):
                self._lines.put((line, self._clock()))
        self._lines.put((b"", self._clock()))
