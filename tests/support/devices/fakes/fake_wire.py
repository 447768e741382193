"""How a fake of a maker's library talks to its emulator, on loopback."""

import json
import os
import queue
import socket
import threading
from pathlib import Path

LOST = "lost"


def settings():
    return json.loads(Path(__file__).with_name("fake_settings.json").read_text())


class Wire:
    """`hear(subject, content)` gets all that is no answer. `failure` is raised while there is no link."""

    def __init__(self, port, hear, failure):
        self._hear, self._failure, self._answers = hear, failure, queue.Queue()
        try:
            self._socket = socket.create_connection(("127.0.0.1", port))
        except OSError:
            raise failure from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        threading.Thread(target=self._read, daemon=True).start()
        self.call("hello", os.getpid())

    def call(self, *request):
        try:
            self._socket.sendall(json.dumps(request).encode() + b"\n")
        except OSError:
            raise self._failure from None
        if (answer := self._answers.get()) == LOST:
            self._answers.put(answer)
            raise self._failure
        return answer

    def _read(self):
        try:
            for line in self._socket.makefile("rb"):
                subject, content = json.loads(line)
                if subject == "answer":
                    self._answers.put(content)
                else:
                    self._hear(subject, content)
        except (OSError, ValueError):
            pass
        self._answers.put(LOST)
        self._hear(LOST, None)
