"""The Companion app of Neon or Invisible on loopback: status, camera model, time echo, gaze and video."""

import base64
import json
import math
import socket
import struct
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from fractions import Fraction
from http.client import parse_headers
from typing import Any, Literal

import av
import numpy as np

from gazeway.core.arrays import Rows
from gazeway.core.clock import Clock, host_time_s
from gazeway.core.markers import Camera, SceneFrame
from gazeway.trackers.protocol import EMULATOR_NAME, Tracker
from tests.support.devices.emulator import LOOPBACK, Emulator
from tests.support.devices.rtsp import RTP_RATE_HZ, RtspSession, h264_payloads, nal_units, sdp
from tests.support.devices.scene_feed import SceneFeed

_FIRST_REPORT_S, _REPORT_INTERVAL_S = 0.1, 1.0
_KEY_FRAME_INTERVAL_S = 0.5
_PARAMETER_SETS = (7, 8)
_CALIBRATION_BYTES = 803


def gaze_payload(sample: np.void, size_bytes: int, apertures_mm: tuple[float, float] = (10, 10)) -> bytes:
    """An unknown size is filled with zeros. The glasses never say "lost", only "not worn".

    Through a blink they go on sending gaze, and only the lids' apertures tell.
    """
    worn = math.isfinite(sample["x_px"])
    value = {name: float(sample[name]) if worn else 400.0 for name in sample.dtype.names or ()}
    left, right = ((value[f"{eye}_x_px"], value[f"{eye}_y_px"]) for eye in ("left", "right"))
    state = [value["left_pupil"], -31, 12, -35, 0, 0, 1, value["right_pupil"], 31, 12, -35, 0, 0, 1]
    lids = [0.6, -0.5, apertures_mm[0], 0.6, -0.5, apertures_mm[1]]
    layouts = {17: right, 25: left + right, 65: state, 89: state + lids, 105: [*state, *lids, *left, *right]}
    rest = layouts.get(size_bytes, ())
    first = left if size_bytes == 17 else (value["x_px"], value["y_px"])
    return struct.pack(f"!ffB{len(rest)}f", *first, 255 * worn, *rest).ljust(size_bytes, b"\0")


class NeonEmulator(Emulator):
    """`source` is a SimulatedGlasses, whose camera, frame rate and gaze rate set the cost.

    The keyword options are attributes too, and may be changed while it runs.
    """

    def __init__(
        self,
        source: Tracker,
        clock: Clock = host_time_s,
        *,
        model: Literal["neon", "invisible"] = "neon",
        payload_bytes: int | None = None,
        udp_blocked: bool = False,
        plugged_in: bool = True,
        time_echo: bool = True,
    ) -> None:
        super().__init__(source, clock)
        self.model = model
        self.payload_bytes = payload_bytes or (105 if model == "neon" else 9)
        self.udp_blocked = udp_blocked
        self.plugged_in = plugged_in
        self.time_echo = time_echo
        self._open = ExitStack()
        self._sessions: list[RtspSession] = []
        self.wrap_in(3.0)

    @property
    def spec(self) -> str:
        return f"neon://{LOOPBACK}:{self.port}"

    def wrap_in(self, seconds: float) -> None:
        """Set when the 32-bit RTP stamps next pass zero. Call it while no client is connected."""
        self.wrap_s = self._clock() + seconds

    def _listen(self) -> None:
        self._encoder: av.VideoCodecContext | None = None
        self._key_frame_due_s = -math.inf
        self._feed = SceneFeed(self.source, self._encode)
        self._open.callback(self._feed.stop)
        units = [unit for unit in self._feed.take()[0][1] if unit[0] & 0x1F in _PARAMETER_SETS]
        sets = ",".join(base64.b64encode(unit).decode() for unit in units)
        self._descriptions = {
            "gaze": sdp("com.pupillabs.gaze1"),
            "world": sdp("H264", f"packetization-mode=1;sprop-parameter-sets={sets}"),
        }
        self._servers: list[tuple[socket.socket, Callable[[socket.socket], None]]] = []
        self.port = self._add_server(self.port, self._answer_http)
        self._rtsp_port = self._add_server(0, self._answer_rtsp)
        self._echo_port = self._add_server(0, self._answer_echo)
        self._talks: dict[socket.socket, threading.Thread] = {}
        self._open.callback(self._end_talks)

    def _serve(self, samples: Rows) -> None:
        self._accept()
        now_s = self._clock()
        gaze = [(float(row["host_time_s"]), gaze_payload(row, self.payload_bytes)) for row in samples]
        video = [
            (taken_s, payload)
            for taken_s, units in self._feed.take()
            for unit in units
            for payload in h264_payloads(unit)
        ]
        for session in self._reachable():
            session.report_due_s = session.report_due_s or now_s + _FIRST_REPORT_S
            if now_s >= session.report_due_s:
                session.report_due_s = now_s + _REPORT_INTERVAL_S
                session.send_report(self._ticks(now_s), now_s + self._device_ahead_s)
            for taken_s, payload in gaze if session.camera == "gaze" else video:
                session.send_packet(self._ticks(taken_s), payload)

    def _garble(self) -> None:
        for session in self._reachable():
            for payload in (b"\xff" * 13, b"\xff" * 8000):
                session.send_packet(self._ticks(self._clock()), payload)

    def _hang_up(self) -> None:
        self._open.close()

    def _ticks(self, host_s: float) -> int:
        """RTP time runs on evenly when the phone's wall clock is set."""
        return round((host_s - self.wrap_s) * RTP_RATE_HZ)

    def _reachable(self) -> list[RtspSession]:
        return [s for s in list(self._sessions) if s.playing and not (s.over_udp and self.udp_blocked)]

    def _encode(self, frame: SceneFrame) -> list[bytes]:
        picture = av.VideoFrame.from_ndarray(frame.gray, format="gray").reformat(format="yuv420p")
        if self._encoder is None:
            encoder = self._encoder = av.CodecContext.create("libx264", "w")
            encoder.width, encoder.height, encoder.pix_fmt = picture.width, picture.height, "yuv420p"
            encoder.time_base, encoder.thread_count = Fraction(1, 1000), 1
            encoder.options = {"preset": "ultrafast", "tune": "zerolatency", "qp": "27", "forced-idr": "1"}
        picture.pts = round(frame.host_time_s * 1000)
        if frame.host_time_s >= self._key_frame_due_s:
            self._key_frame_due_s = frame.host_time_s + _KEY_FRAME_INTERVAL_S
            picture.pict_type = av.video.frame.PictureType.I
        return [unit for packet in self._encoder.encode(picture) for unit in nal_units(bytes(packet))]

    def _add_server(self, port: int, answer: Callable[[socket.socket], None]) -> int:
        server = self._open.enter_context(socket.create_server((LOOPBACK, port)))
        server.setblocking(False)
        self._servers.append((server, answer))
        return int(server.getsockname()[1])

    def _accept(self) -> None:
        """A thread for each connection, as answering between two ticks would make time echoes lopsided."""
        for server, answer in self._servers:
            with suppress(BlockingIOError, ConnectionError):
                connection, _ = server.accept()
                connection.setblocking(True)
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._talks = {end: talk for end, talk in self._talks.items() if talk.is_alive()}
                self._talks[connection] = threading.Thread(
                    target=_talk, args=(answer, connection), daemon=True
                )
                self._talks[connection].start()

    def _end_talks(self) -> None:
        for connection, talk in self._talks.items():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            talk.join()

    def _answer_rtsp(self, connection: socket.socket) -> None:
        session = RtspSession(connection, self._descriptions)
        self._sessions.append(session)
        try:
            session.converse()
        finally:
            self._sessions.remove(session)

    def _answer_echo(self, connection: socket.socket) -> None:
        while asked := connection.recv(8):
            connection.sendall(asked + struct.pack("!Q", int(self.device_time_s() * 1000)))

    def _answer_http(self, connection: socket.socket) -> None:
        with connection.makefile("rb") as stream:
            request = stream.readline()
            parse_headers(stream)
        code, kind, body = "404 Not Found", "json", b'{"message": "Not found"}'
        if request.startswith(b"GET /api/status "):
            code, body = "200 OK", json.dumps({"message": "Success", "result": self._status()}).encode()
        elif request.startswith(b"GET /calibration.bin ") and self.model == "neon":
            code, kind, body = "200 OK", "octet-stream", _calibration(self._feed.camera)
        head = f"HTTP/1.0 {code}\r\nContent-Type: application/{kind}\r\nContent-Length: {len(body)}\r\n\r\n"
        connection.sendall(head.encode() + body)

    def _status(self) -> list[dict[str, Any]]:
        phone = {
            "battery_level": 90,
            "battery_state": "OK",
            "device_id": "0",
            "device_name": EMULATOR_NAME,
            "ip": LOOPBACK,
            "memory": 2**36,
            "memory_state": "OK",
            "time_echo_port": self._echo_port if self.time_echo else None,
        }
        stream = {
            "connected": self.plugged_in,
            "ip": LOOPBACK,
            "port": self._rtsp_port,
            "stream_error": False,
        }
        sensors = [
            {**stream, "sensor": name, "conn_type": kind, "protocol": protocol, "params": f"camera={name}"}
            for name in self._descriptions
            for kind, protocol in (("WEBSOCKET", "ws"), ("DIRECT", "rtsp"))
        ]
        return [
            {"model": "Phone", "data": phone},
            {"model": "Hardware", "data": {"version": "2.0" if self.model == "neon" else "1.0"}},
            *({"model": "Sensor", "data": sensor} for sensor in sensors),
        ]


def _talk(answer: Callable[[socket.socket], None], connection: socket.socket) -> None:
    with connection, suppress(OSError):
        answer(connection)


def _calibration(camera: Camera) -> bytes:
    matrix = camera.fx_px, 0, camera.cx_px, 0, camera.fy_px, camera.cy_px, 0, 0, 1
    distortion = (*camera.distortion, *[0] * 8)[:8]
    return struct.pack("<B6s17d", 1, b"000000", *matrix, *distortion).ljust(_CALIBRATION_BYTES, b"\0")
