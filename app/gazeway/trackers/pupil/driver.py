"""Gaze, scene frames and calibration from Pupil Capture's Network API. Needs the extra "pupil"."""

import math
import queue
import socket
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from threading import Event
from typing import Any

import numpy as np
import zmq

from gazeway.core.arrays import Rows
from gazeway.core.clock import Clock, host_time_s
from gazeway.core.errors import GazewayError
from gazeway.core.markers import SceneFrame
from gazeway.core.samples import TrackerInfo
from gazeway.core.view import Point
from gazeway.trackers.cameras import CameraFile, default_camera, file_camera, read_camera_file
from gazeway.trackers.capture import Capture
from gazeway.trackers.link import POLL_S, TIMEOUT_S, Link
from gazeway.trackers.protocol import EMULATOR_NAME, Reading, SpoiledCalibrationError
from gazeway.trackers.pupil.messages import PackedFrame, gaze_sample, targets_seen, unpack
from gazeway.trackers.pupil.options import PupilOptions

_CALIBRATION = "notify.calibration."
_STAGES = ("started", "stopped", "successful", "failed")
# All of a calibration's input comes before the verdict. Only it tells Esc from the last target's end.
_INPUT, _TARGETS = "setup.v2", 5
# How long Capture may take to show its targets, and to work out its verdict.
_START_S, _VERDICT_S = 10.0, 60.0
# ZeroMQ's default of 1000 messages would drop gaze after a stall of one second.
_QUEUED_MESSAGES, _QUEUED_FRAMES = 100_000, 30
# A calibration's input grows by about half a megabyte a second.
_MAX_MESSAGE_BYTES = 500_000_000
_BATCH = 500
# Less than the silence that raises the alarm, so that the last words of a Capture that quit do not count.
_RECENT_S = 0.5
_USUAL_SIZE_PX = 1280, 720

# A calibration's stages, each with Capture's notice.
_Stages = queue.SimpleQueue[tuple[str, dict[str, Any]]]


class PupilTracker(Link):
    draws_own_targets = True
    unreachable_advice = "Start Pupil Capture, and compare the port with the one in its Network API menu."
    silent_advice = "Check that the headset is plugged in and that Capture's eye windows are open."
    no_video_advice = (
        "Check that Capture's main window shows the scene, and that its Network API menu is set to JPEG."
    )
    silence_s = 2.0

    def __init__(
        self, host: str, port: int, options: PupilOptions, clock: Clock, capture: Capture | None = None
    ) -> None:
        super().__init__(f"Pupil Capture at {host}:{port}", clock, capture)
        self._address = host, port
        self._options = options
        self._camera_file: CameraFile | None = None
        self._context: zmq.Context[zmq.Socket[bytes]] | None = None
        self._size_px: tuple[int, int] | None = None
        self._had_video = False
        self._newest: deque[tuple[float, PackedFrame]] = deque(maxlen=1)
        self._pupil_seen_s = -math.inf
        # A socket belongs to one thread, so `calibrate` talks to Capture through these.
        self._requests: deque[str] = deque()
        self._stages: _Stages | None = None

    def open(self) -> TrackerInfo:
        self._camera_file = read_camera_file(self._options.camera) if self._options.camera else None
        return super().open()

    def read(self) -> Reading:
        reading = super().read()
        # Done last, because the link would fill a missing point from the poor eye's own columns.
        poor = reading.samples["confidence"] < self._options.min_confidence
        for column in ("x_px", "y_px", "left_pupil", "right_pupil"):
            reading.samples[column][poor] = np.nan
        return reading

    def latest_frame(self) -> SceneFrame | None:
        if self._newest:
            taken_s, frame = self._newest.pop()
            camera = file_camera(self._camera_file, *frame.size_px)
            camera = camera or default_camera(self._options.scene_camera, *frame.size_px)
            with self._skipping_garbled():
                return SceneFrame(taken_s, frame.gray(), camera)
        return None

    def calibrate(self, show_target: Callable[[Point], None], cancelled: Event) -> str:
        if self._trouble or self._closing.is_set():
            raise GazewayError(self._trouble or f"{self.title} is not connected.")
        stages = self._stages = queue.SimpleQueue()
        self._requests.append("C")
        try:
            return self._await_verdict(stages, cancelled)
        finally:
            self._stages = None
            self._requests.clear()

    def _await_verdict(self, stages: _Stages, cancelled: Event) -> str:
        """Capture cannot abort. Told to stop, it fits what it has collected, so a verdict always follows."""
        deadline_s, stage, cut_short = host_time_s() + _START_S, "asked", False
        targets = _TARGETS
        while host_time_s() < deadline_s and not self._closing.is_set():
            if cancelled.is_set() and stage == "started" and not cut_short:
                self._requests.append("c")
                deadline_s, cut_short = host_time_s() + _VERDICT_S, True
            try:
                stage, notice = stages.get(timeout=POLL_S)
            except queue.Empty:
                continue
            if stage == _INPUT:
                targets = notice["targets"]
            if stage == "successful" and (cut_short or targets < _TARGETS):
                raise SpoiledCalibrationError(
                    "The calibration was cancelled, but Pupil Capture has replaced the earlier one with a "
                    "fit to the few targets that it had seen. Calibrate again."
                )
            if stage == "successful":
                return "Pupil Capture reports a successful calibration."
            if stage == "failed" and cut_short:
                raise GazewayError("The calibration was cancelled. Pupil Capture keeps the one that it had.")
            if stage == "failed":
                reason = str(notice.get("reason", "It gave no reason")).rstrip(".")
                raise GazewayError(
                    f"The calibration failed. {reason}. Check that both pupils are found "
                    "and that the scene camera sees the whole screen, and try again."
                )
            if stage == "lost":
                raise SpoiledCalibrationError(
                    "The connection to Pupil Capture was lost during the calibration. "
                    "Calibrate again when it is back."
                )
            deadline_s = math.inf if stage == "started" else host_time_s() + _VERDICT_S
        error = GazewayError if stage == "asked" else SpoiledCalibrationError
        raise error(f"{self.title} gave no verdict. Look at its window, and calibrate again.")

    def _connect(self) -> TrackerInfo:
        # ZeroMQ would wait in silence for a wrong name or a closed port.
        with socket.create_connection(self._address, TIMEOUT_S) as probe:
            self._ip = probe.getpeername()[0]
        self._context = zmq.Context()
        self._remote = self._socket(zmq.REQ, self._address[1], _QUEUED_MESSAGES)
        version, bus_port = self._ask("v"), self._ask("SUB_PORT")
        if not bus_port.isdecimal():
            raise GazewayError(f"{self.title} does not answer like Pupil Capture. {self.unreachable_advice}")
        self._synchronise()
        # Frames have a socket of their own, so that they never crowd out gaze.
        self._data = self._socket(zmq.SUB, int(bus_port), _QUEUED_MESSAGES)
        self._frames = self._socket(zmq.SUB, int(bus_port), _QUEUED_FRAMES)
        for topic in ("gaze.", "pupil.", *(_CALIBRATION + stage for stage in (*_STAGES, _INPUT))):
            self._data.subscribe(topic)
        self._frames.subscribe("frame.world")
        self._await_frame_size()
        # The rate depends on the eye cameras' settings, and on how many eyes are found.
        return TrackerInfo(f"Pupil Core (Capture {version})", "scene", None, "mm", EMULATOR_NAME in version)

    def _receive(self) -> None:
        if self._requests:
            with suppress(IndexError):
                self._ask(self._requests.popleft())
        if self._data.poll(round(POLL_S * 1000)):
            self._heard()
        self._take_frames()
        self._take_data()
        if self._device_clock.sync_due:
            self._synchronise()

    def _disconnect(self) -> None:
        if stages := self._stages:
            stages.put(("lost", {}))
        if self._context:
            self._context.destroy(linger=0)
        self._context = None

    def _why_silent(self) -> str:
        if host_time_s() - self._heard_s > _RECENT_S:
            return (
                f"{self.title} sends nothing at all. "
                "Check that it is still running, and that the headset is plugged in."
            )
        if host_time_s() - self._pupil_seen_s < _RECENT_S:
            return f"{self.title} sees the eyes but sends no gaze until it is calibrated. Calibrate first."
        return super()._why_silent()

    def _socket(self, kind: int, port: int, queued: int) -> "zmq.Socket[bytes]":
        assert self._context
        end = self._context.socket(kind)
        end.rcvhwm, end.maxmsgsize, end.ipv6 = queued, _MAX_MESSAGE_BYTES, ":" in self._ip
        end.connect(f"tcp://[{self._ip}]:{port}" if end.ipv6 else f"tcp://{self._ip}:{port}")
        return end

    def _ask(self, request: str) -> str:
        self._remote.send_string(request)
        if not self._remote.poll(round(TIMEOUT_S * 1000)):
            raise TimeoutError
        reply = self._remote.recv()
        self._captured(reply, f"reply to {request}")
        return reply[:100].decode(errors="replace")

    def _synchronise(self) -> None:
        with suppress(ValueError):
            self._device_clock.synchronise(lambda: float(self._ask("t")))

    def _await_frame_size(self) -> None:
        """Gaze comes as a share of the picture, so its place is unknown until a picture has come."""
        self._size_px = None
        deadline_s = host_time_s() + TIMEOUT_S
        while self._size_px is None:
            if host_time_s() > deadline_s or self._closing.is_set():
                # No session starts before there is video, so until then the gaze is only counted.
                if not self._had_video:
                    return
                raise GazewayError(f"{self.title} sends no scene video. {self.no_video_advice}")
            self._frames.poll(round(POLL_S * 1000))
            self._take_frames()

    def _waiting(self, end: "zmq.Socket[bytes]") -> list[list[bytes]]:
        messages: list[list[bytes]] = []
        with suppress(zmq.Again):
            while len(messages) < _BATCH:
                messages.append(end.recv_multipart(zmq.NOBLOCK))
        for topic, *parts in messages:
            self._captured(parts[0] if parts else b"", topic[:100].decode(errors="replace"))
        return messages

    def _take_frames(self) -> None:
        for _, *parts in self._waiting(self._frames):
            self._heard()
            with self._skipping_garbled():
                frame = PackedFrame.parse(*parts)
                self._size_px = frame.size_px
                if math.isfinite(
                    taken_s := self._device_clock.host_time_s(frame.device_time_s, self._clock())
                ):
                    self._newest.append((taken_s, frame))
        if self._size_px and not self._had_video:
            if self._camera_file:
                self._camera_file.camera(*self._size_px)
            self._had_video = True

    def _take_data(self) -> None:
        samples: list[Rows] = []
        for topic, *parts in self._waiting(self._data):
            with self._skipping_garbled():
                if topic.startswith(b"gaze."):
                    samples.append(gaze_sample(parts[0], self._size_px or _USUAL_SIZE_PX))
                elif topic.startswith(b"pupil."):
                    self._pupil_seen_s = host_time_s()
                elif (stage := topic.decode().removeprefix(_CALIBRATION)) == _INPUT:
                    if stages := self._stages:
                        stages.put((stage, {"targets": targets_seen(parts[0])}))
                elif stage in _STAGES:
                    if stages := self._stages:
                        stages.put((stage, unpack(parts[0])))
                    elif stage == "successful":
                        self._calibrated_elsewhere()
        if samples:
            self._deliver(np.concatenate(samples))
