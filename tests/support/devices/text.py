"""Senders of gaze as lines of text, in two formats that have as little in common as they can."""

import math
import socket
from contextlib import suppress

from gazeway.core.arrays import Rows
from gazeway.core.clock import Clock, host_time_s
from gazeway.core.screen import Screen
from gazeway.trackers.protocol import Tracker
from tests.support.devices.emulator import LOOPBACK, Emulator, free_port
from tests.support.devices.lines import GARBAGE, Client, LineEmulator


class TcpTextEmulator(LineEmulator):
    """Pixels from the top left, between tabs. Lost gaze is 0, 0."""

    @property
    def spec(self) -> str:
        return f"tcp://{LOOPBACK}:{self.port}?columns=time,x,y&units=px&time_unit=ms"

    def _talk(self, client: Client, requests: list[str], samples: Rows) -> None:
        for time_s, x_px, y_px in samples[["device_time_s", "x_px", "y_px"]].tolist():
            point = f"{x_px:.2f}\t{y_px:.2f}" if math.isfinite(x_px) else "0\t0"
            client.send(f"{time_s * 1000:.2f}\t{point}")


class UdpTextEmulator(Emulator):
    """Fractions from the bottom left, with decimal commas and no line end. Lost gaze is -1, -1."""

    def __init__(self, source: Tracker, screen: Screen, clock: Clock = host_time_s) -> None:
        super().__init__(source, clock)
        self._screen = screen
        self._socket: socket.socket | None = None

    @property
    def spec(self) -> str:
        options = "columns=skip,x,y,time&units=fraction&origin=bottom-left&decimal=comma&time_unit=s"
        return f"udp://{LOOPBACK}:{self.port}?{options}"

    def _listen(self) -> None:
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind((LOOPBACK, 0))
        # The port is the driver's, as here it is the driver that listens.
        self.port = self.port or free_port(socket.SOCK_DGRAM)

    def _serve(self, samples: Rows) -> None:
        for time_s, x_px, y_px in samples[["device_time_s", "x_px", "y_px"]].tolist():
            x, y = x_px / self._screen.width_px, 1 - y_px / self._screen.height_px
            point = f"{x:.5f};{y:.5f}" if math.isfinite(x) else "-1;-1"
            self._send(f"GAZE;{point};{time_s:.5f}".replace(".", ",").encode())

    def _garble(self) -> None:
        for message in GARBAGE:
            self._send(message)

    def _send(self, datagram: bytes) -> None:
        assert self._socket
        # Some systems report that nobody listens, or refuse a large datagram.
        with suppress(OSError):
            self._socket.sendto(datagram, (LOOPBACK, self.port))

    def _hang_up(self) -> None:
        if self._socket:
            self._socket.close()
