"""The Link of a tracker whose maker's library runs in another process."""

import itertools
import json
import math
import queue
from collections import deque
from collections.abc import Callable
from threading import Event
from typing import Any

import numpy as np

from gazeway.core.clock import Clock, host_time_s
from gazeway.core.errors import GazewayError
from gazeway.core.lost_gaze import lost_as_nan
from gazeway.core.samples import ClockOffset, blank_samples
from gazeway.trackers.bridged.child import Message
from gazeway.trackers.bridged.process import BridgeProcess, Program
from gazeway.trackers.capture import Capture
from gazeway.trackers.link import POLL_S, Link

# On its first run, uv fetches a Python and the library.
_START_S = 180.0
ANSWER_S = 30.0
_TRIP_INTERVAL_S, _TRIPS_KEPT, _FIRST_TRIPS = 0.25, 20, 8
# The library's offset to the tracker is taken at once when it moves by more than this.
_STEP_S = 0.002


class BridgedLink(Link):
    """A subclass calls `_open_bridge` in its `_connect`, and words its bridge's failures."""

    def __init__(
        self, title: str, px_per_unit: tuple[float, float], clock: Clock, capture: Capture | None
    ) -> None:
        """`px_per_unit` turns the library's x and y into screen pixels."""
        super().__init__(title, clock, capture)
        self._px_per_unit = px_per_unit
        self._bridge: BridgeProcess | None = None
        # Host time = the bridge's clock + offset.
        self._trips: deque[ClockOffset] = deque(maxlen=_TRIPS_KEPT)
        self._next_trip_s = self._bridge_ahead_s = -math.inf
        # While this is set, the tracker may pause its stream.
        self._calibrating = False
        self._replies: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self._request_ids = itertools.count(1)

    def _failure(self, message: Message) -> str:
        """What to tell the operator about a bridge's last message. Extend this for its own causes."""
        what = (
            "has lost its connection"
            if message["cause"] == "lost"
            else f"cannot be opened ({message['text']})"
        )
        return f"{self.title} {what}. {self.unreachable_advice}"

    def _open_bridge(self, program: Program, **fields: object) -> Message:
        """Start the process, measure its clock, and return what its `open` sends as "opened"."""
        bridge = self._bridge = BridgeProcess(program, self._clock)
        self._trips.clear()
        for _ in range(_FIRST_TRIPS):
            bridge.send("time", sent_s=self._clock())
            self._await("time", ANSWER_S if self._trips else _START_S)
        bridge.send("open", **fields)
        return self._await("opened", ANSWER_S)

    def _connected_bridge(self) -> BridgeProcess:
        bridge = self._bridge
        if bridge is None or self._trouble:
            raise GazewayError(f"{self.title} is not connected. {self.unreachable_advice}")
        return bridge

    def _ask(
        self,
        bridge: BridgeProcess,
        do: str,
        *,
        cancelled: Event | None = None,
        meanwhile: Callable[[], None] = lambda: None,
        **fields: object,
    ) -> Any:
        """The result of a calibration's step. Given `cancelled`, it has no time limit until that is set."""
        number, deadline_s = next(self._request_ids), math.inf if cancelled else host_time_s() + ANSWER_S
        bridge.send(do, id=number, **fields)
        while bridge is self._bridge and host_time_s() < deadline_s:
            meanwhile()
            if cancelled and cancelled.is_set() and deadline_s == math.inf:
                bridge.send("interrupt", id=number)
                deadline_s = host_time_s() + ANSWER_S
            try:
                reply = self._replies.get(timeout=POLL_S / 5)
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

    @property
    def _bridge_offset(self) -> ClockOffset:
        return min(self._trips, key=lambda trip: trip.round_trip_s)

    def _receive(self) -> None:
        assert self._bridge
        if host_time_s() >= self._next_trip_s:
            self._next_trip_s = host_time_s() + _TRIP_INTERVAL_S
            self._bridge.send("time", sent_s=self._clock())
        if self._calibrating:
            self._heard()
        self._next_message()

    def _disconnect(self) -> None:
        bridge, self._bridge = self._bridge, None
        if bridge:
            bridge.end()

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
        """Extend this for a bridge's own kinds of message."""
        match message["kind"]:
            case "gaze":
                self._take_gaze(message, arrival_s)
            case "time":
                middle_s, trip_s = (message["sent_s"] + arrival_s) / 2, arrival_s - message["sent_s"]
                self._trips.append(ClockOffset(middle_s, middle_s - message["clock_s"], trip_s))
            case "reply" if message["id"] is not None:
                self._replies.put(message)
            case "dropped":
                self._skip(message["text"][:200])

    def _take_gaze(self, gaze: Message, arrival_s: float) -> None:
        rows = np.array(gaze["rows"], float)
        samples = blank_samples(len(rows))
        samples["device_time_s"] = rows[:, 0]
        for eye, values in {"left": rows[:, 1:4], "right": rows[:, 4:7]}.items():
            samples[f"{eye}_x_px"], samples[f"{eye}_y_px"] = (
                lost_as_nan(values[:, :2]) * self._px_per_unit
            ).T
            samples[f"{eye}_pupil"] = np.where(values[:, 2] > 0, values[:, 2], np.nan)
        if self._device_clock.sync_due or abs(gaze["ahead_s"] - self._bridge_ahead_s) > _STEP_S:
            self._bridge_ahead_s, trip = gaze["ahead_s"], self._bridge_offset
            offset_s = self._bridge_ahead_s + trip.offset_s
            self._device_clock.measured(ClockOffset(arrival_s, offset_s, trip.round_trip_s))
        self._deliver(samples, arrival_s)
