"""The program in a library's process: `python child.py BRIDGE`.

It may run under another Python than Gazeway's, from 3.10 on, so it and each BRIDGE import only the standard
library. BRIDGE is a file that names the maker's module in LIBRARY, and defines a class Bridge.

Requests come on standard input and messages go to standard output, one JSON object a line. A request calls
the Bridge's method of its name. The process ends when its input does, as it does when the parent dies.
"""

import contextlib
import importlib
import json
import os
import queue
import runpy
import sys
import threading
import time
from typing import Any, Protocol

Message = dict[str, Any]
# How long a library may take to let go of its device.
GRACE_S = 6.0
_POLL_S = 0.004


class Bridge(Protocol):
    """Made with the maker's module and the Channel."""

    def clock_s(self) -> float:
        """The clock to which the bridge ties its samples. Called from another thread, even during a job."""

    def poll(self) -> None:
        """Send what has arrived. Called every few milliseconds, between jobs."""

    def close(self) -> None:
        """Let go of the device, whatever state it is in."""


class Channel:
    """A bridge's end of the pipes."""

    def __init__(self) -> None:
        # Whatever the library prints must stay out of the messages.
        self._out = os.fdopen(os.dup(1), "w", encoding="ascii")
        os.dup2(2, 1)
        self._outbox: queue.Queue[Message] = queue.Queue()
        self._jobs: queue.Queue[Message | None] = queue.Queue()
        self._job_id = self._interrupted_id = None
        self._orphaned = False

    @property
    def interrupted(self) -> bool:
        """Whether the parent wants the job under way to end."""
        return self._orphaned or (self._job_id is not None and self._job_id == self._interrupted_id)

    def send(self, kind: str, **fields: object) -> None:
        """Send a message. This only queues it, so it is safe in a library's call-back."""
        self._outbox.put({"kind": kind, **fields})

    def send_gaze(self, rows: list[list[float]], ahead_s: float) -> None:
        """A row is the device's time in s, then x, y and pupil size of the left eye and of the right.

        The bridge's clock is the device's plus `ahead_s`.
        """
        self.send("gaze", rows=rows, ahead_s=ahead_s)

    def fail(self, cause: str, **fields: object) -> None:
        """Say why the device cannot be used, and end. The parent then starts afresh."""
        self.send("failed", cause=cause, **fields)
        self._jobs.put(None)

    def do_later(self, action: str) -> None:
        self._jobs.put({"do": action})

    def run(self, script: str) -> None:
        threading.Thread(target=self._write, daemon=True).start()
        names = runpy.run_path(script)
        try:
            bridge = names["Bridge"](importlib.import_module(names["LIBRARY"]), self)
        # The last is raised if the module is another package of the same name.
        except (ImportError, OSError, AttributeError) as error:
            self.fail("library", text=f"{error} (Python {sys.version.split()[0]})")
        else:
            threading.Thread(target=self._listen, args=(bridge,), daemon=True).start()
            self._work(bridge)
            with contextlib.suppress(Exception):
                bridge.close()
        self._outbox.join()

    def _work(self, bridge: Bridge) -> None:
        while True:
            with contextlib.suppress(queue.Empty):
                if (job := self._jobs.get(timeout=_POLL_S)) is None:
                    return
                self._do(bridge, job)
            try:
                bridge.poll()
            except Exception as error:
                self.fail("lost", text=_text_of(error))
                return

    def _do(self, bridge: Bridge, job: Message) -> None:
        action, self._job_id = job.pop("do"), job.pop("id", None)
        try:
            self.send("reply", id=self._job_id, result=getattr(bridge, action)(**job))
        except Exception as error:  # The makers' errors share no narrower base.
            if action == "open":
                self.fail("open", text=_text_of(error))
            else:
                self.send("reply", id=self._job_id, error=_text_of(error))

    def _listen(self, bridge: Bridge) -> None:
        """Answers what cannot wait for a job, which may block for seconds."""
        # A file of its own: at exit Python aborts if a thread still holds sys.stdin.
        for line in os.fdopen(os.dup(0), "rb"):
            request = json.loads(line)
            if request["do"] == "time":
                self.send("time", sent_s=request["sent_s"], clock_s=bridge.clock_s())
            elif request["do"] == "interrupt":
                self._interrupted_id = request["id"]
            else:
                self._jobs.put(request)
        self._orphaned = True
        self._jobs.put(None)
        time.sleep(GRACE_S)
        os._exit(1)  # The library hangs.

    def _write(self) -> None:
        while True:
            message = self._outbox.get()
            with contextlib.suppress(OSError):  # The parent is gone, which _listen sees too.
                print(json.dumps(message, default=str), file=self._out, flush=True)
            self._outbox.task_done()


def _text_of(error: Exception) -> str:
    return " ".join(str(error).split()).rstrip(".") or type(error).__name__


if __name__ == "__main__":
    Channel().run(sys.argv[1])
