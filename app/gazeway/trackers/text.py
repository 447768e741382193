"""Any program that sends gaze on the screen as lines of text, over TCP or UDP."""

import math
import socket

from gazeway.core.arrays import Rows
from gazeway.core.clock import Clock
from gazeway.core.errors import GazewayError
from gazeway.core.samples import TrackerInfo
from gazeway.core.screen import Screen
from gazeway.trackers.capture import Capture
from gazeway.trackers.lines import LineLink, LineSplitter, address_text
from gazeway.trackers.text_format import TextFormat, TextOptions


class TcpTextTracker(LineLink):
    """Connects to a sender that listens."""

    unreachable_advice = "Start the sender's stream, and check the address and the port."
    silent_advice = "Start the stream in the sender, and check that each sample ends in a line break."

    def __init__(
        self,
        host: str,
        port: int,
        options: TextOptions,
        screen: Screen,
        clock: Clock,
        capture: Capture | None = None,
    ) -> None:
        super().__init__("The sender", host, port, clock, capture)
        self._format = TextFormat(options, screen)
        self.time_unit = options.time_unit
        self._pupil_unit = options.pupil_unit if any("pupil" in role for role in options.roles) else None

    def _connect(self) -> TrackerInfo:
        self._dial()
        return TrackerInfo("Text over TCP", pupil_unit=self._pupil_unit)

    def _parse(self, line: str) -> Rows:
        return self._format.parse(line)


class UdpTextTracker(TcpTextTracker):
    """Listens at the address that the user has named, and at no other."""

    # There is no connection that could be made afresh.
    silence_s = math.inf

    def _connect(self) -> TrackerInfo:
        self.title = f"The sender to {address_text(*self._address)}"
        try:
            # The sender needs a fixed address, and "localhost" means IPv4 to most of them.
            family = socket.AF_INET6 if ":" in self._address[0] else socket.AF_INET
            self._socket = socket.socket(family, socket.SOCK_DGRAM)
            self._socket.bind(self._address)
        except OSError as error:
            raise GazewayError(
                f"Gazeway cannot listen at {address_text(*self._address)} ({error.strerror}). "
                "Give an address of this computer, not the sender's, and a port that no other program uses."
            ) from None
        return TrackerInfo("Text over UDP", pupil_unit=self._pupil_unit)

    def _lines_in(self, chunk: bytes) -> list[bytes | None]:
        # A datagram ends its last line.
        return LineSplitter().feed(chunk + b"\n")

    def _why_silent(self) -> str:
        return (
            f"No gaze arrives at {address_text(*self._address)}. Start the stream in the sender, check that "
            "it sends to this address and port, and let UDP through this computer's firewall."
        )
