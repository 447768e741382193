"""Tobii's SDK, 1.11 or 2.x, as `bridged.child` runs it under Python 3.10."""

import base64
import contextlib
import math
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gazeway.trackers.bridged.child import Channel

LIBRARY = "tobii_research"


class Bridge:
    def __init__(self, sdk: Any, channel: "Channel") -> None:
        self._sdk, self._channel = sdk, channel
        self._version = str(sdk.__version__)
        self._tracker: Any = None
        self._calibration: Any = None

    def clock_s(self) -> float:
        return float(self._sdk.get_system_time_stamp() / 1e6)

    def poll(self) -> None:
        """The SDK calls back by itself."""

    def open(self, address: str, sdk: str | None, rate_hz: float | None, calibration: str | None) -> None:
        channel = self._channel
        if sdk and not self._version.startswith(f"{sdk}."):
            channel.fail("version", version=self._version)
            return
        found = [self._sdk.EyeTracker(address)] if address else self._sdk.find_all_eyetrackers()
        if len(found) != 1:
            channel.fail("several" if found else "none", found=[f"{t.address} ({t.model})" for t in found])
            return
        tracker = self._tracker = found[0]
        if rate_hz:
            rates_hz = tracker.get_all_gaze_output_frequencies()
            if rate_hz not in rates_hz:
                channel.fail("rate", rates_hz=rates_hz)
                return
            tracker.set_gaze_output_frequency(rate_hz)
        if calibration:
            tracker.apply_calibration_data(base64.b64decode(calibration))
        self._subscribe()
        channel.send(
            "opened",
            address=tracker.address,
            model=tracker.model,
            name=tracker.device_name,
            rate_hz=tracker.get_gaze_output_frequency(),
            version=self._version,
        )
        channel.do_later("keep")

    def close(self) -> None:
        # A tracker left in calibration mode refuses the next calibration.
        with contextlib.suppress(Exception):
            self.leave()
        self._tracker.unsubscribe_from(self._sdk.EYETRACKER_GAZE_DATA, self._on_gaze)

    def enter(self) -> None:
        calibration = self._sdk.ScreenBasedCalibration(self._tracker)
        calibration.enter_calibration_mode()
        self._calibration = calibration

    def collect(self, x: float, y: float) -> bool:
        if self._calibration.collect_data(x, y) == self._sdk.CALIBRATION_STATUS_SUCCESS:
            return True
        self._calibration.discard_data(x, y)
        return False

    def compute(self) -> dict[str, int] | None:
        """For each eye, the number of targets whose samples were used. None if the calibration failed."""
        result, used = self._calibration.compute_and_apply(), self._sdk.VALIDITY_VALID_AND_USED
        if result.status != self._sdk.CALIBRATION_STATUS_SUCCESS:
            return None
        # A point at 0, 0 was no target.
        points = [point for point in result.calibration_points if any(point.position_on_display_area)]
        return {
            eye: sum(
                any(getattr(sample, f"{eye}_eye").validity == used for sample in point.calibration_samples)
                for point in points
            )
            for eye in ("left", "right")
        }

    def leave(self) -> None:
        calibration, self._calibration = self._calibration, None
        if calibration is not None:
            calibration.leave_calibration_mode()

    def keep(self) -> None:
        """Hand the parent the calibration, which a tracker may forget when its power goes."""
        data = self._tracker.retrieve_calibration_data() or b""
        self._channel.send("calibration", data=base64.b64encode(data).decode())

    def _subscribe(self) -> None:
        # The SDK holds a lock while it calls back, so each of these only queues.
        sdk, channel = self._sdk, self._channel
        callbacks = {
            # Whether the SDK resumes a stream by itself is not documented, so the parent starts afresh.
            sdk.EYETRACKER_NOTIFICATION_CONNECTION_LOST: lambda _: channel.fail("lost"),
            sdk.EYETRACKER_NOTIFICATION_CALIBRATION_CHANGED: lambda _: channel.do_later("keep"),
            sdk.EYETRACKER_STREAM_ERRORS: lambda error: self._on_error(error["message"]),
            sdk.EYETRACKER_GAZE_DATA: self._on_gaze,
        }
        if overflow := getattr(sdk, "EYETRACKER_NOTIFICATION_STREAM_BUFFER_OVERFLOW", None):  # from 2.0
            callbacks[overflow] = lambda _: self._on_error(
                "samples were dropped, as this computer fell behind."
            )
        for subject, callback in callbacks.items():
            self._tracker.subscribe_to(subject, callback, as_dictionary=True)

    def _on_error(self, text: str) -> None:
        self._channel.send("dropped", text=f"Its SDK says: {text}")

    def _on_gaze(self, gaze: dict[str, Any]) -> None:
        row = [gaze["device_time_stamp"] / 1e6]
        for eye in ("left", "right"):
            seen = gaze[f"{eye}_gaze_point_validity"]
            row += gaze[f"{eye}_gaze_point_on_display_area"] if seen else (math.nan, math.nan)
            row.append(gaze[f"{eye}_pupil_diameter"] if gaze[f"{eye}_pupil_validity"] else math.nan)
        # The SDK has put the sample on its system clock, so each sample tells the tracker's offset.
        self._channel.send_gaze([row], (gaze["system_time_stamp"] - gaze["device_time_stamp"]) / 1e6)
