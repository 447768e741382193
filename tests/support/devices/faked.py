"""A Python in which a fake is the only library, and the emulated device that the fake talks to."""

import json
import os
import select
import shutil
import socket
import sysconfig
import venv
from abc import abstractmethod
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from tests.support.devices.emulator import LOOPBACK, Emulator

FAKES = Path(__file__).with_name("fakes")


class FakeLibrary:
    """A bare environment, so that a maker's real package cannot be reached even where it is installed."""

    def __init__(self, module, **settings):
        self._folder, self._settings = TemporaryDirectory(), {}
        venv.create(self._folder.name, symlinks=os.name != "nt")
        paths = sysconfig.get_paths("venv", {"base": self._folder.name, "platbase": self._folder.name})
        self.python = shutil.which("python", path=paths["scripts"])
        self.option = f"python={quote(self.python)}"
        shutil.copy(FAKES / "fake_wire.py", paths["purelib"])
        self.file = Path(shutil.copy(FAKES / f"{module}.py", paths["purelib"]))
        self.configure(**settings)

    def configure(self, **settings):
        self._settings |= settings
        self.file.with_name("fake_settings.json").write_text(json.dumps(self._settings))


class FakedEmulator(Emulator):
    """`requests` holds all that the fake has asked, and `pids` each process that has connected."""

    # The name of the maker's module, and of its fake.
    module: str

    def __init__(self, source, **settings):
        super().__init__(source)
        self.library = FakeLibrary(self.module, **settings)
        self.clients, self.pids, self.requests = {}, [], []
        self._server = None

    @abstractmethod
    def _answer(self, request, *values):
        """What a call of the fake returns."""

    @abstractmethod
    def _stream(self, samples):
        """Send these, and whatever else is due."""

    def _listen(self):
        self._server = socket.create_server((LOOPBACK, self.port))
        if not self.port:
            self.port = self._server.getsockname()[1]
            self.library.configure(port=self.port)

    def _serve(self, samples):
        self._stream(samples)
        for ready in select.select([self._server, *self.clients], [], [], 0)[0]:
            if ready is self._server:
                client = ready.accept()[0]
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.clients[client] = client.makefile("rb")
                continue
            line = b""
            with suppress(OSError):
                line = self.clients[ready].readline()
            if not line:
                self._drop(ready)
                continue
            request = tuple(json.loads(line))
            self.requests.append(request)
            if request[0] == "hello":
                self.pids.append(request[1])
            self._send("answer", self._answer(*request), [ready])

    def _hang_up(self):
        for client in list(self.clients):
            self._drop(client)
        if self._server:
            self._server.close()

    def _drop(self, client):
        self.clients.pop(client).close()
        client.close()

    def _send(self, subject, content, clients=None):
        for client in clients or self.clients:
            with suppress(OSError):
                client.sendall(json.dumps([subject, content]).encode() + b"\n")
