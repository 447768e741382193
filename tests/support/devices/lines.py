"""An emulator that talks in lines over TCP."""

import select
import socket
from abc import abstractmethod
from contextlib import suppress
from dataclasses import dataclass, field

from gazeway.core.arrays import Rows
from gazeway.trackers.lines import CHUNK_BYTES, MAX_LINE_BYTES, LineSplitter
from tests.support.devices.emulator import LOOPBACK, Emulator

GARBAGE = (b"\xff\xfe\x07 not a sample\r\n", b"9" * 2 * MAX_LINE_BYTES + b"\r\n")


@dataclass(eq=False)
class Client:
    connection: socket.socket
    splitter: LineSplitter = field(default_factory=LineSplitter)
    # What this client has asked to be sent.
    switches: set[str] = field(default_factory=set)
    unsent: bytes = b""

    def send(self, line: str) -> None:
        self.unsent += line.encode() + b"\r\n"


class LineEmulator(Emulator):
    """Its writes end in mid-line, and hold several lines, as a real network's reads can."""

    _server: socket.socket | None = None
    _clients: tuple[Client, ...] = ()

    @abstractmethod
    def _talk(self, client: Client, requests: list[str], samples: Rows) -> None:
        """Answer the requests and send the samples."""

    def _listen(self) -> None:
        self._server = socket.create_server((LOOPBACK, self.port))
        self.port = self._server.getsockname()[1]

    def _serve(self, samples: Rows) -> None:
        assert self._server
        ready = select.select([self._server, *(client.connection for client in self._clients)], [], [], 0)[0]
        if self._server in ready:
            with suppress(ConnectionError):
                connection = self._server.accept()[0]
                connection.settimeout(1.0)
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._clients += (Client(connection),)
        for client in self._clients:
            try:
                self._talk(client, _requests(client) if client.connection in ready else [], samples)
                if client.unsent:
                    client.connection.sendall(client.unsent[:-5])
                    client.connection.sendall(client.unsent[-5:])
                    client.unsent = b""
            except OSError:
                client.connection.close()
                self._clients = tuple(other for other in self._clients if other is not client)

    def _garble(self) -> None:
        for client in self._clients:
            client.unsent += b"".join(GARBAGE)

    def _hang_up(self) -> None:
        # First, so that no client gets back in.
        if self._server:
            self._server.close()
        for client in self._clients:
            client.connection.close()
        self._clients = ()


def _requests(client: Client) -> list[str]:
    if not (chunk := client.connection.recv(CHUNK_BYTES)):
        raise ConnectionError
    return [line.decode(errors="replace") for line in client.splitter.feed(chunk) if line]
