"""As much of RTSP, RTP and RTCP as the Companion app's client needs."""

import re
import socket
import struct
import threading
from contextlib import suppress
from http.client import parse_headers
from io import BufferedIOBase

from tests.support.devices.emulator import LOOPBACK

RTP_RATE_HZ = 90_000
_PAYLOAD_TYPE, _SENDER_REPORT, _SOURCE_ID = 96, 200, 0x47415A45
_NTP_AHEAD_S = 2_208_988_800
_LARGEST_PAYLOAD_BYTES = 1400
_FRAGMENT = 28


def sdp(encoding: str, format_line: str = "") -> str:
    lines = ["v=0", f"o=- 0 0 IN IP4 {LOOPBACK}", "s=-", "t=0 0"]
    lines += [f"m=video 0 RTP/AVP {_PAYLOAD_TYPE}", f"a=rtpmap:{_PAYLOAD_TYPE} {encoding}/{RTP_RATE_HZ}"]
    lines += [f"a=fmtp:{_PAYLOAD_TYPE} {format_line}"] if format_line else []
    return "\r\n".join([*lines, "a=control:trackID=0", ""])


def nal_units(annex_b: bytes) -> list[bytes]:
    return re.split(b"\x00?\x00\x00\x01", annex_b)[1:]


def h264_payloads(unit: bytes) -> list[bytes]:
    """A NAL unit whole, or as the FU-A fragments of RFC 6184."""
    if len(unit) <= _LARGEST_PAYLOAD_BYTES:
        return [unit]
    starts = range(1, len(unit), _LARGEST_PAYLOAD_BYTES)
    return [
        bytes((unit[0] & 0xE0 | _FRAGMENT, (at == 1) << 7 | (at == starts[-1]) << 6 | unit[0] & 0x1F))
        + unit[at : at + _LARGEST_PAYLOAD_BYTES]
        for at in starts
    ]


class RtspSession:
    """One client's connection, for one stream."""

    def __init__(self, connection: socket.socket, descriptions: dict[str, str]) -> None:
        """`descriptions` holds the SDP for each value of the URL's `camera`."""
        self.camera = ""
        self.playing = self.over_udp = False
        self.report_due_s: float | None = None
        self._connection = connection
        self._descriptions = descriptions
        self._sending = threading.Lock()
        # For RTP and RTCP: the client's UDP ports, or its channels within the connection.
        self._ends = (0, 1)
        self._sequence = 0

    def converse(self) -> None:
        """Answer requests until the client leaves."""
        with self._connection.makefile("rb") as stream, socket.socket(type=socket.SOCK_DGRAM) as self._udp:
            self._udp.bind((LOOPBACK, 0))
            while first := stream.read(1):
                if first == b"$":
                    stream.read(int.from_bytes(stream.read(3)[1:]))
                else:
                    self._answer((first + stream.readline()).decode(), stream)

    def send_packet(self, ticks: int, payload: bytes) -> None:
        self._sequence = (self._sequence + 1) % 2**16
        header = struct.pack("!BBHII", 0x80, _PAYLOAD_TYPE, self._sequence, ticks % 2**32, _SOURCE_ID)
        self._send(self._ends[0], header + payload)

    def send_report(self, ticks: int, unix_s: float) -> None:
        ntp = round(unix_s * 2**32) + (_NTP_AHEAD_S << 32)
        report = struct.pack("!BBHIQIII", 0x80, _SENDER_REPORT, 6, _SOURCE_ID, ntp, ticks % 2**32, 0, 0)
        self._send(self._ends[1], report)

    def _send(self, end: int, packet: bytes) -> None:
        with self._sending, suppress(OSError):
            if self.over_udp:
                self._udp.sendto(packet, (LOOPBACK, end))
            else:
                self._connection.sendall(struct.pack("!cBH", b"$", end, len(packet)) + packet)

    def _answer(self, request: str, stream: BufferedIOBase) -> None:
        method, url, _ = request.split()
        asked, body = parse_headers(stream), ""
        headers = {"CSeq": asked["CSeq"], "Session": "1;timeout=60"}
        if method == "OPTIONS":
            headers["Public"] = "OPTIONS, DESCRIBE, SETUP, PLAY, TEARDOWN, GET_PARAMETER"
        elif method == "DESCRIBE":
            self.camera = re.findall(r"camera=(\w+)", url)[0]
            body, headers["Content-Type"] = self._descriptions[self.camera], "application/sdp"
        elif method == "SETUP":
            headers["Transport"] = asked["Transport"]
            kind, rtp, rtcp = re.findall(r"(client_port|interleaved)=(\d+)-(\d+)", asked["Transport"])[0]
            self.over_udp, self._ends = kind == "client_port", (int(rtp), int(rtcp))
        lines = [f"{name}: {value}" for name, value in {**headers, "Content-Length": len(body)}.items()]
        with self._sending:
            self._connection.sendall("\r\n".join(["RTSP/1.0 200 OK", *lines, "", body]).encode())
        self.playing = method == "PLAY" or (self.playing and method != "TEARDOWN")
