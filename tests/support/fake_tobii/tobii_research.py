"""Stands in for Tobii's SDK 1.11.0, with its names and signatures, and talks to TobiiEmulator on loopback.

It "discovers" the addresses in the file trackers.txt beside it.
"""

import json
import os
import queue
import socket
import threading
import time
from pathlib import Path
from types import SimpleNamespace

EYETRACKER_GAZE_DATA = "eyetracker_gaze_data"
EYETRACKER_STREAM_ERRORS = "eyetracker_stream_errors"
EYETRACKER_NOTIFICATION_CONNECTION_LOST = "eyetracker_notification_connection_lost"
EYETRACKER_NOTIFICATION_CALIBRATION_CHANGED = "eyetracker_notification_calibration_changed"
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
    return tuple(
        EyeTracker(address) for address in Path(__file__).with_name("trackers.txt").read_text().split()
    )


class EyeTracker:
    def __init__(self, address):
        if not address.startswith("tet-tcp://127.0.0.1:"):
            raise ValueError("The fake reaches only its emulator.")
        try:
            self._socket = socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2])))
        except OSError:
            raise EyeTrackerConnectionFailedError("The connection to the eye tracker failed.") from None
        self.address, self.model, self.device_name = address, "X60", "Gazeway emulator"
        self._callbacks, self._lock, self._answers = {}, threading.RLock(), queue.Queue()
        threading.Thread(target=self._stream, daemon=True).start()
        self._call("hello", os.getpid())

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
        self._socket.sendall(json.dumps(request).encode() + b"\n")
        answer = self._answers.get()
        if answer == "lost":
            self._answers.put(answer)
            raise EyeTrackerConnectionFailedError("The connection to the eye tracker failed.")
        if answer == "invalid":
            raise EyeTrackerInvalidOperationError("The operation is not valid.")
        return answer

    def _stream(self):
        try:
            for line in self._socket.makefile("rb"):
                subject, content = json.loads(line)
                if subject == "answer":
                    self._answers.put(content)
                    continue
                if subject == EYETRACKER_GAZE_DATA:
                    content["system_time_stamp"] = round((content.pop("taken_s") + 5000) * 1e6)
                self._notify(subject, content)
        except (OSError, ValueError):
            pass
        self._answers.put("lost")
        # Gaze never resumes by itself.
        self._notify(EYETRACKER_NOTIFICATION_CONNECTION_LOST, {"system_time_stamp": get_system_time_stamp()})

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
