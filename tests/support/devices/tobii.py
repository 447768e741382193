"""The tracker behind the fake of Tobii's SDK."""

import math

from tests.support.devices.emulator import LOOPBACK
from tests.support.devices.faked import FakedEmulator

SUCCESS, FAILURE = "calibration_status_success", "calibration_status_failure"
VERSIONS = {"1": "1.11.0", "2": "2.1.0"}


class TobiiEmulator(FakedEmulator):
    """An X60 under SDK 1, and a Spark under SDK 2."""

    module = "tobii_research"

    def __init__(self, source, screen, sdk="1"):
        super().__init__(source, version=VERSIONS[sdk])
        self._screen, self._sdk = screen, sdk
        self.model = {"1": "X60", "2": "Spark"}[sdk]
        self.calibration, self.calibrating, self.verdict = "", False, SUCCESS
        self.blind_targets, self.shut_eye = [], None
        self._collected, self._changed = [], False

    @property
    def address(self):
        return f"tet-tcp://{LOOPBACK}:{self.port}"

    @property
    def spec(self):
        return f"tobii://{self.address}?{self.library.option}"

    def discoverable(self, *addresses):
        """A SPEC with no address, for which the fake finds these."""
        self.library.configure(addresses=addresses)
        return f"tobii?{self.library.option}"

    def calibrate_in_own_software(self):
        self.calibration, self._changed = "the manager's", True

    def _listen(self):
        super()._listen()
        # Its power was off.
        self.calibration, self.calibrating = "", False

    def _stream(self, samples):
        if self._changed:
            self._changed = False
            self._send("eyetracker_notification_calibration_changed", {})
        for sample in samples:
            self._send("eyetracker_gaze_data", self._gaze(sample))

    def _garble(self):
        if self._sdk == "1":
            self._send("eyetracker_stream_errors", {"message": "A packet was malformed. " * 5000})
        else:
            self._send("eyetracker_notification_stream_buffer_overflow", {})

    def _gaze(self, sample):
        gaze = {"device_time_stamp": round(sample["device_time_s"] * 1e6), "taken_s": sample["host_time_s"]}
        for eye in ("left", "right"):
            x, y = (
                sample[f"{eye}_x_px"] / self._screen.width_px,
                sample[f"{eye}_y_px"] / self._screen.height_px,
            )
            shut = eye == self.shut_eye
            # Only the flags are to be trusted.
            gaze[f"{eye}_gaze_point_on_display_area"] = (0.5, 0.5) if shut else (x, y)
            gaze[f"{eye}_gaze_point_validity"] = int(math.isfinite(x) and not shut)
            gaze[f"{eye}_pupil_diameter"] = -1.0 if shut else sample[f"{eye}_pupil"]
            gaze[f"{eye}_pupil_validity"] = int(math.isfinite(sample[f"{eye}_pupil"]) and not shut)
        return gaze

    def _answer(self, request, *values):
        if request in ("enter", "leave", "collect", "compute") and self.calibrating == (request == "enter"):
            return "invalid"
        match request:
            case "model":
                return self.model
            case "rate":
                return self.info.rate_hz
            case "retrieve":
                return self.calibration
            case "apply":
                (self.calibration,) = values
            case "enter" | "leave":
                self.calibrating, self._collected = request == "enter", []
            case "collect":
                if values in self.blind_targets:
                    return FAILURE
                self._collected.append((values, [eye for eye in ("left", "right") if eye != self.shut_eye]))
                return SUCCESS
            case "compute":
                if self.verdict == FAILURE:
                    return []
                self.calibration, self._changed = "this participant's", True
                return [((0.0, 0.0), ["left", "right"]), *self._collected]
        return None
