"""Stands in for Tobii's SDK 1.11 or 2.1, with its names and signatures. It reaches only TobiiEmulator."""

import os
import threading
import time
from contextlib import suppress
from types import SimpleNamespace

import fake_wire

__version__ = fake_wire.settings()["version"]

EYETRACKER_GAZE_DATA = "eyetracker_gaze_data"
EYETRACKER_STREAM_ERRORS = "eyetracker_stream_errors"
EYETRACKER_NOTIFICATION_CONNECTION_LOST = "eyetracker_notification_connection_lost"
EYETRACKER_NOTIFICATION_CALIBRATION_CHANGED = "eyetracker_notification_calibration_changed"
if __version__.startswith("2."):
    EYETRACKER_NOTIFICATION_STREAM_BUFFER_OVERFLOW = "eyetracker_notification_stream_buffer_overflow"
CALIBRATION_STATUS_SUCCESS = "calibration_status_success"
CALIBRATION_STATUS_FAILURE = "calibration_status_failure"
VALIDITY_VALID_AND_USED = "validity_valid_and_used"
VALIDITY_INVALID_AND_NOT_USED = "validity_invalid_and_not_used"

# Native libraries print where they like.
os.write(1, b"Tobii SDK fake, starting ")


class EyeTrackerConnectionFailedError(Exception):
    pass


class EyeTrackerInvalidOperationError(Exception):
    pass


def get_system_time_stamp():
    """Far from the recorder's clock, as it may be on Windows."""
    return round((time.perf_counter() + 5000) * 1e6)


def find_all_eyetrackers():
    found = []
    for address in fake_wire.settings().get("addresses", ()):
        with suppress(EyeTrackerConnectionFailedError):
            found.append(EyeTracker(address))
    return tuple(found)


class EyeTracker:
    address = model = device_name = ""

    def __init__(self, address):
        if not address.startswith("tet-tcp://127.0.0.1:"):
            raise ValueError("The fake reaches only its emulator.")
        self._callbacks, self._lock = {}, threading.RLock()
        failed = EyeTrackerConnectionFailedError("The connection to the eye tracker failed.")
        self._wire = fake_wire.Wire(int(address.rpartition(":")[2]), self._hear, failed)
        self.address, self.model, self.device_name = address, self._call("model"), "Gazeway emulator"
        # 2.x dropped the X60. That 1.x misses the Spark is the worst case, and not a known fact.
        if (self.model == "X60") != __version__.startswith("1."):
            raise failed

    def get_gaze_output_frequency(self):
        return self._call("rate")

    def get_all_gaze_output_frequencies(self):
        return (self._call("rate"),)

    def set_gaze_output_frequency(self, gaze_output_frequency):
        self._call("set_rate", gaze_output_frequency)

    def retrieve_calibration_data(self):
        return self._call("retrieve").encode() or None

    def apply_calibration_data(self, calibration_data):
        self._call("apply", calibration_data.decode())

    def subscribe_to(self, subscription_type, callback, as_dictionary=False):
        with self._lock:
            self._callbacks[subscription_type] = (callback, as_dictionary)

    def unsubscribe_from(self, subscription_type, callback=None):
        with self._lock:
            self._callbacks.pop(subscription_type, None)

    def _call(self, *request):
        if (answer := self._wire.call(*request)) == "invalid":
            raise EyeTrackerInvalidOperationError("The operation is not valid.")
        return answer

    def _hear(self, subject, content):
        if subject == EYETRACKER_GAZE_DATA:
            content["system_time_stamp"] = round((content.pop("taken_s") + 5000) * 1e6)
        elif subject == fake_wire.LOST:
            # Gaze never resumes by itself.
            subject, content = EYETRACKER_NOTIFICATION_CONNECTION_LOST, {}
        self._notify(subject, content)

    def _notify(self, subject, content):
        with self._lock:
            if subject in self._callbacks:
                callback, as_dictionary = self._callbacks[subject]
                callback(content if as_dictionary else object())


class ScreenBasedCalibration:
    def __init__(self, eyetracker):
        self._call = eyetracker._call

    def enter_calibration_mode(self):
        self._call("enter")

    def leave_calibration_mode(self):
        self._call("leave")

    def collect_data(self, x, y):
        return self._call("collect", x, y)

    def discard_data(self, x, y):
        self._call("discard", x, y)

    def compute_and_apply(self):
        """Success says nothing of each eye. Only the points do."""
        points = [
            SimpleNamespace(position_on_display_area=tuple(target), calibration_samples=(_sample(seen),))
            for target, seen in self._call("compute")
        ]
        status = CALIBRATION_STATUS_SUCCESS if points else CALIBRATION_STATUS_FAILURE
        return SimpleNamespace(status=status, calibration_points=tuple(points))


def _sample(seen):
    validity = {True: VALIDITY_VALID_AND_USED, False: VALIDITY_INVALID_AND_NOT_USED}
    return SimpleNamespace(
        **{f"{eye}_eye": SimpleNamespace(validity=validity[eye in seen]) for eye in ("left", "right")}
    )
