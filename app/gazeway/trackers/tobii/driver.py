"""A Tobii Pro tracker, as bridge.py relays it."""

import itertools
import json
import math
import queue
from collections import deque
from collections.abc import Callable
from threading import Event
from typing import Any

from gazeway.core.clock import Clock, host_time_s
from gazeway.core.errors import GazewayError
from gazeway.core.lost_gaze import lost_as_nan
from gazeway.core.markers import Point
from gazeway.core.samples import ClockOffset, TrackerInfo, blank_samples
from gazeway.core.screen import Screen
from gazeway.trackers.capture import Capture
from gazeway.trackers.link import POLL_S, Link
from gazeway.trackers.protocol import EMULATOR_NAME, SpoiledCalibrationError
from gazeway.trackers.tobii.options import TobiiOptions
from gazeway.trackers.tobii.process import SDK, BridgeProcess, bridge_command

Message = dict[str, Any]
# On its first run, uv fetches Python and the SDK.
_START_S = 180.0
_ANSWER_S = 30.0
_TRIP_INTERVAL_S, _TRIPS_KEPT, _FIRST_TRIPS = 0.25, 20, 8
# The SDK's offset to the tracker is taken at once when it moves by more than this.
_STEP_S = 0.002
_TARGETS = ((0.5, 0.5), (0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9))


class TobiiTracker(Link):
    unreachable_advice = "Check its cable and power, and that Tobii Pro Eye Tracker Manager shows it."
    silent_advice = "Check in Tobii Pro Eye Tracker Manager that it has a display set-up and a calibration."
    draws_own_targets = False
    # For the eyes to reach a calibration target.
    settle_s = 0.8

    def __init__(
        self,
        address: str,
        options: TobiiOptions,
        screen: Screen,
        clock: Clock,
        capture: Capture | None = None,
    ) -> None:
        """With no address, the only tracker that the SDK discovers."""
        super().__init__(
            f"The Tobii tracker at {address}" if address else "The Tobii tracker", clock, capture
        )
        self._address = address if "://" in address or not address else f"tet-tcp://{address.rstrip('/')}"
        self._options, self._screen = options, screen
        self._bridge: BridgeProcess | None = None
        # Host time = the SDK's system time + offset.
        self._trips: deque[ClockOffset] = deque(maxlen=_TRIPS_KEPT)
        self._next_trip_s = self._system_ahead_s = -math.inf
        self._calibration: str | None = None
        self._calibrating = self._calibration_seen = False
        self._stream_error = ""
        self._replies: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self._request_ids = itertools.count(1)

    def calibrate(self, show_target: Callable[[Point], None], cancelled: Event) -> str:
        bridge = self._bridge
        if bridge is None or self._trouble:
            raise GazewayError(f"{self.title} is not connected. {self.unreachable_advice}")
        self._calibrating = True
        try:
            try:
                self._ask(bridge, "enter")
                for target in _TARGETS:
                    self._collect(bridge, target, show_target, cancelled)
                targets_used = self._ask(bridge, "compute")
            finally:
                bridge.send("leave")
            self._ask(bridge, "keep")
        finally:
            self._calibrating = False
        return _verdict(targets_used)

    def _collect(
        self, bridge: BridgeProcess, target: Point, show_target: Callable[[Point], None], cancelled: Event
    ) -> None:
        x, y = target
        show_target((x * self._screen.width_px, y * self._screen.height_px))
        # A blink may spoil the first try.
        for _ in range(2):
            if cancelled.wait(self.settle_s):
                raise GazewayError("The calibration was cancelled. The tracker keeps the one that it had.")
            if self._ask(bridge, "collect", x=x, y=y):
                return

    def _ask(self, bridge: BridgeProcess, do: str, **fields: object) -> Any:
        number, deadline_s = next(self._request_ids), host_time_s() + _ANSWER_S
        bridge.send(do, id=number, **fields)
        while bridge is self._bridge and host_time_s() < deadline_s:
            try:
                reply = self._replies.get(timeout=POLL_S)
            except queue.Empty:
                continue
            if reply["id"] != number:
                continue
            if "error" in reply:
                raise GazewayError(
                    f"{self.title} could not calibrate ({reply['error']}). "
                    "Check its cable, close other programs that use it, and calibrate again."
                )
            return reply["result"]
        raise GazewayError(f"{self.title} was lost during the calibration. {self.unreachable_advice}")

    def _connect(self) -> TrackerInfo:
        bridge = self._bridge = BridgeProcess(bridge_command(self._options.python), self._clock)
        self._trips.clear()
        self._stream_error, self._calibration_seen = "", False
        for _ in range(_FIRST_TRIPS):
            bridge.send("time", sent_s=self._clock())
            self._await("time", _ANSWER_S if self._trips else _START_S)
        bridge.send(
            "open", address=self._address, rate_hz=self._options.rate_hz, calibration=self._calibration
        )
        opened = self._await("opened", _ANSWER_S)
        bridge.send("keep")
        # After a loss, another tracker on the network must not take its place.
        self._address = opened["address"]
        return TrackerInfo(
            f"tobii {opened['model']}",
            rate_hz=opened["rate_hz"],
            pupil_unit="mm",
            simulated=opened["name"] == EMULATOR_NAME,
        )

    def _receive(self) -> None:
        assert self._bridge
        if host_time_s() >= self._next_trip_s:
            self._next_trip_s = host_time_s() + _TRIP_INTERVAL_S
            self._bridge.send("time", sent_s=self._clock())
        self._next_message()

    def _disconnect(self) -> None:
        bridge, self._bridge = self._bridge, None
        if bridge:
            bridge.end()

    def _why_silent(self) -> str:
        return super()._why_silent() + self._stream_error

    def _await(self, kind: str, timeout_s: float) -> Message:
        deadline_s = host_time_s() + timeout_s
        while host_time_s() < deadline_s and not self._closing.is_set():
            if (message := self._next_message()).get("kind") == kind:
                return message
        raise TimeoutError

    def _next_message(self) -> Message:
        """Waits for one and acts on it. Empty if none came that could be read."""
        assert self._bridge
        message: Message = {}
        if received := self._bridge.receive(POLL_S):
            line, arrival_s = received
            self._captured(line)
            with self._skipping_garbled():
                message = dict(json.loads(line))
                self._act_on(message, arrival_s)
        if message.get("kind") == "failed":
            raise GazewayError(self._failure(message))
        return message

    def _act_on(self, message: Message, arrival_s: float) -> None:
        match message["kind"]:
            case "gaze":
                self._take_gaze(message, arrival_s)
            case "time":
                middle_s, trip_s = (message["sent_s"] + arrival_s) / 2, arrival_s - message["sent_s"]
                self._trips.append(ClockOffset(middle_s, middle_s - message["system_us"] / 1e6, trip_s))
                # A tracker may pause its stream while it calibrates.
                if self._calibrating:
                    self._heard()
            case "reply":
                self._replies.put(message)
            case "calibration":
                if self._calibration_seen and not self._calibrating and message["data"] != self._calibration:
                    self._calibrated_elsewhere()
                self._calibration, self._calibration_seen = message["data"], True
            case "trouble":
                self._stream_error = f" Its SDK says: {message['text'][:200]}"
                self._skip(self._stream_error.strip())

    def _take_gaze(self, gaze: Message, arrival_s: float) -> None:
        samples = blank_samples(1)
        for eye in ("left", "right"):
            x, y, seen, pupil_mm, pupil_seen = map(float, gaze[eye])
            if seen:
                samples[f"{eye}_x_px"], samples[f"{eye}_y_px"] = lost_as_nan((x, y)) * self._screen.size_px
            if pupil_seen:
                samples[f"{eye}_pupil"] = pupil_mm
        device_s, system_s = int(gaze["device_us"]) / 1e6, int(gaze["system_us"]) / 1e6
        samples["device_time_s"] = device_s
        # The SDK has put the sample on its system clock, so each sample tells the tracker's offset.
        if self._device_clock.sync_due or abs(system_s - device_s - self._system_ahead_s) > _STEP_S:
            self._system_ahead_s = system_s - device_s
            trip = min(self._trips, key=lambda trip: trip.round_trip_s)
            host_s = system_s + trip.offset_s
            self._device_clock.measured(ClockOffset(host_s, host_s - device_s, trip.round_trip_s))
        self._deliver(samples, arrival_s)

    def _failure(self, message: Message) -> str:
        match message["cause"]:
            case "sdk":
                return (
                    f"Tobii's SDK could not be loaded: {message['text']}. It needs Python 3.10 with {SDK} "
                    "installed, and on Linux the Avahi client library."
                )
            case "choice" if message["found"]:
                return (
                    f"There are several Tobii trackers: {', '.join(message['found'])}. "
                    "Name one, as in tobii://ADDRESS."
                )
            case "choice":
                return f"No Tobii tracker was found. {self.unreachable_advice}"
            case "rate":
                rates = ", ".join(f"{rate_hz:g}" for rate_hz in message["rates_hz"])
                return f"{self.title} cannot run at {self._options.rate_hz:g} Hz. Choose from {rates}."
            case "lost":
                return f"{self.title} has lost its connection. {self.unreachable_advice}"
        return f"{self.title} cannot be opened ({message['text']}). {self.unreachable_advice}"


def _verdict(targets_used: dict[str, int] | None) -> str:
    """The SDK says "success" even if one eye was never seen, so each eye is judged by its targets."""
    if targets_used is None or not any(targets_used.values()):
        raise (GazewayError if targets_used is None else SpoiledCalibrationError)(
            "The calibration failed, as the tracker saw too little of the eyes. "
            "Check the participant's position, and calibrate again."
        )
    left, right, count = targets_used["left"], targets_used["right"], len(_TARGETS)
    if left == right:
        return "Both eyes are calibrated." + f" {count - left} of {count} targets gave no data." * (
            left < count
        )
    if left and right:
        return f"The left eye is calibrated at {left} of {count} targets, and the right eye at {right}."
    return f"Only the {'left' if left else 'right'} eye is calibrated, at {left or right} of {count} targets."
