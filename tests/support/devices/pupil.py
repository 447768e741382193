"""Pupil Capture's Network API on loopback."""

import math
import threading
from collections import deque
from dataclasses import dataclass
from typing import Any, Literal

import cv2
import msgpack
import numpy as np
import zmq

from gazeway.core.arrays import Rows
from gazeway.core.clock import Clock, host_time_s
from gazeway.core.markers import SceneFrame
from gazeway.core.view import Point
from gazeway.trackers.protocol import EMULATOR_NAME, Tracker
from tests.support.devices.emulator import LOOPBACK, Emulator
from tests.support.devices.scene_feed import SceneFeed

Eye = Literal["left", "right"]
FrameFormat = Literal["jpeg", "gray", "bgr", "yuv"]

_EYES: tuple[Eye, Eye] = ("right", "left")
_GOOD, _POOR, _THRESHOLD = 0.97, 0.2, 0.6
_WAITING_PUPILS = 10
_BURST_S = 1 / 30
_CALIBRATION_S = 0.2
# Where the scene camera sees the markers of a whole calibration.
_TARGETS = (0.5, 0.5), (0.35, 0.65), (0.65, 0.65), (0.65, 0.35), (0.35, 0.35)


@dataclass(frozen=True)
class Pupil:
    eye: int
    time_s: float
    confidence: float
    norm_pos: Point
    diameter_mm: float

    def message(self) -> dict[str, Any]:
        return {
            "topic": f"pupil.{self.eye}.3d",
            "id": self.eye,
            "timestamp": self.time_s,
            "confidence": self.confidence,
            "diameter": self.diameter_mm * 11,
            "diameter_3d": self.diameter_mm,
        }


class Pairing:
    """Makes gaze of pupils as Capture does: a poor one goes out at once, and a lone good one late."""

    def __init__(self, rate_hz: float) -> None:
        self._near_s = 2 / rate_hz
        self._queues: tuple[deque[Pupil], deque[Pupil]] = deque(), deque()
        self._rng = np.random.default_rng(0)

    def pupils(self, samples: Rows, size_px: tuple[int, int], poor_eye: Eye | None = None) -> list[Pupil]:
        pupils = []
        for sample in samples:
            for index, eye in enumerate(_EYES):
                x, y = (
                    float(sample[f"{eye}_x_px"]) / size_px[0],
                    1 - float(sample[f"{eye}_y_px"]) / size_px[1],
                )
                confidence = 0.0 if math.isnan(x + y) else _POOR if eye == poor_eye else _GOOD
                good = confidence == _GOOD
                if not good:
                    # Capture never says "lost": it gives a wrong position with a low confidence.
                    x, y = self._rng.random(2).tolist()
                # The two eye cameras are not in step.
                time_s = float(sample["device_time_s"]) - index * 0.0004
                diameter_mm = float(sample[f"{eye}_pupil"]) if good else 0.0
                pupils.append(Pupil(index, time_s, confidence, (x, y), diameter_mm))
        return pupils

    def gaze(self, pupil: Pupil) -> dict[str, Any] | None:
        if pupil.confidence < _THRESHOLD:
            return _gaze_message(pupil)
        own = self._queues[pupil.eye]
        own.append(pupil)
        if all(self._queues):
            pair = [queue[0] for queue in self._queues]
            older = self._queues[pair[1].time_s < pair[0].time_s].popleft()
            near = abs(pair[0].time_s - pair[1].time_s) < self._near_s
            return _gaze_message(*pair) if near else _gaze_message(older)
        return _gaze_message(own.popleft()) if len(own) > _WAITING_PUPILS else None


def _gaze_message(*pupils: Pupil) -> dict[str, Any]:
    first, last = pupils[0], pupils[-1]
    return {
        "topic": f"gaze.3d.{''.join(str(pupil.eye) for pupil in pupils)}.",
        "norm_pos": [(a + b) / 2 for a, b in zip(first.norm_pos, last.norm_pos, strict=True)],
        "confidence": (first.confidence + last.confidence) / 2,
        "timestamp": (first.time_s + last.time_s) / 2,
        "base_data": [pupil.message() for pupil in pupils],
    }


class PupilEmulator(Emulator):
    """`source` is a SimulatedGlasses, whose camera, frame rate and eye rate set the cost.

    The protocol carries no camera model, so give `source` one that the driver knows:
    `default_camera("core", 1280, 720)`, or 640x480 for speed.
    The keyword options are attributes too, and may be changed while it runs.
    """

    def __init__(
        self,
        source: Tracker,
        clock: Clock = host_time_s,
        *,
        calibrated: bool = True,
        calibration_failure: str | None = None,
        poor_eye: Eye | None = None,
        frame_format: FrameFormat | None = "jpeg",
    ) -> None:
        super().__init__(source, clock)
        self.calibrated = calibrated
        self.calibration_failure = calibration_failure
        self.poor_eye = poor_eye
        # None is a camera that cannot supply the chosen format.
        self.frame_format = frame_format
        self.calibration_s = _CALIBRATION_S
        self.calibrating_until_s: float | None = None
        self.bus_port = 0
        self._context: zmq.Context[zmq.Socket[bytes]] | None = None
        self._feed: SceneFeed[tuple[dict[str, Any], bytes]] | None = None
        self._answering: threading.Thread | None = None
        self._notices: deque[dict[str, Any]] = deque()
        self._frames_made = 0

    @property
    def spec(self) -> str:
        return f"pupil://{LOOPBACK}:{self.port}"

    def calibrate_in_own_software(self) -> None:
        self._reply(b"C")

    def _listen(self) -> None:
        self._context = zmq.Context()
        remote, self._bus = self._context.socket(zmq.REP), self._context.socket(zmq.PUB)
        self.port = _bind(remote, self.port)
        self.bus_port = _bind(self._bus, 0)
        self._pairing = Pairing(self.info.rate_hz or 200.0)
        self._burst: list[dict[str, Any]] = []
        self._burst_due_s = 0.0
        self.calibrating_until_s = None
        self._feed = SceneFeed(self.source, self._encode)
        # Answering between two ticks would make every round trip lopsided.
        self._answering = threading.Thread(target=self._answer, args=(remote,), name="remote", daemon=True)
        self._answering.start()

    def _serve(self, samples: Rows) -> None:
        assert self._feed
        size_px = self._feed.camera.width_px, self._feed.camera.height_px
        for pupil in self._pairing.pupils(samples, size_px, self.poor_eye):
            self._publish(pupil.message())
            if self.calibrated and (gaze := self._pairing.gaze(pupil)):
                self._burst.append(gaze)
        if self._clock() >= self._burst_due_s:
            self._burst_due_s = self._clock() + _BURST_S
            for gaze in self._burst:
                self._publish(gaze)
            self._burst.clear()
        for taken_s, (header, content) in self._feed.take():
            if header["format"]:
                self._publish({**header, "timestamp": taken_s + self._device_ahead_s}, content)
        if (until_s := self.calibrating_until_s) is not None and self._clock() >= until_s:
            self._end_calibration(self.calibration_failure)
        while self._notices:
            self._publish(self._notices.popleft())

    def _garble(self) -> None:
        self._bus.send_multipart([b"gaze.3d.01.", b"\xc1 not msgpack"])
        self._bus.send_multipart([b"gaze.3d.01."])
        self._publish({"topic": "gaze.3d.01.", "norm_pos": "left", "timestamp": None})
        self._publish({"topic": "gaze.3d.01.", "padding": bytes(2_000_000)})
        self._publish(
            {"topic": "frame.world", "width": 9, "height": 9, "format": "bgr", "timestamp": 0}, b"cut"
        )

    def _hang_up(self) -> None:
        self._stopping.set()
        if self._feed:
            self._feed.stop()
        if self._answering:
            self._answering.join()
        if self._context:
            self._context.destroy(linger=0)

    def _publish(self, message: dict[str, Any], *more: bytes) -> None:
        self._bus.send_multipart([message["topic"].encode(), msgpack.packb(message), *more])

    def _encode(self, frame: SceneFrame) -> tuple[dict[str, Any], bytes]:
        name, picture = self.frame_format, frame.gray
        height, width = picture.shape
        if name == "jpeg":
            content = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 85))[1].tobytes()
        elif name == "bgr":
            content = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR).tobytes()
        else:
            content = picture.tobytes() + (b"\x80" * picture.size if name == "yuv" else b"")
        self._frames_made += 1
        header = {"topic": "frame.world", "width": width, "height": height, "index": self._frames_made}
        return {**header, "format": name}, content

    def _answer(self, remote: "zmq.Socket[bytes]") -> None:
        with remote:
            remote.linger = 0
            while not self._stopping.is_set():
                if remote.poll(20):
                    remote.send_string(self._reply(remote.recv_multipart()[0]))

    def _reply(self, request: bytes) -> str:
        if request == b"SUB_PORT":
            return str(self.bus_port)
        if request.startswith(b"t"):
            return repr(self.device_time_s())
        if request.startswith(b"v"):
            return f"3.6, {EMULATOR_NAME}"
        if request == b"C":
            self._notify("started")
            self._targets = _TARGETS
            self.calibrating_until_s = self._clock() + self.calibration_s
        elif request != b"c":
            return "Unknown command."
        elif self.calibrating_until_s is not None:
            self.press_escape(targets=1)
        return "OK"

    def press_escape(self, targets: int) -> None:
        """Capture has no abort: it fits whatever it has collected."""
        self._targets, self.calibrating_until_s = _TARGETS[:targets], 0.0

    def _end_calibration(self, failure: str | None) -> None:
        self.calibrating_until_s = None
        self.calibrated |= not failure
        self._notify("stopped")
        marks = [{"norm_pos": (x + sway / 2000, y)} for x, y in self._targets for sway in range(40)]
        self._notify("setup.v2", calib_data={"ref_list": marks, "pupil_list": [{"id": 0}] * 20_000})
        if failure:
            self._notify("failed", reason=failure)
        else:
            self._notify("successful")

    def _notify(self, stage: str, **more: Any) -> None:
        subject = f"calibration.{stage}"
        self._notices.append({"topic": f"notify.{subject}", "subject": subject, **more})


def _bind(end: "zmq.Socket[bytes]", port: int) -> int:
    end.bind(f"tcp://{LOOPBACK}:{port or '*'}")
    return int(end.getsockopt_string(zmq.LAST_ENDPOINT).rpartition(":")[2])
