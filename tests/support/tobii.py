"""The tracker behind the fake of Tobii's SDK, and a Python in which that fake is the only SDK."""

import json
import math
import os
import select
import shutil
import socket
import sysconfig
import venv
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from tests.support.devices.emulator import LOOPBACK, Emulator

FAKE_SDK = Path(__file__).with_name("fake_tobii") / "tobii_research.py"
SUCCESS, FAILURE = "calibration_status_success", "calibration_status_failure"


class TobiiEmulator(Emulator):
    def __init__(self, source, screen):
        super().__init__(source)
        self._screen = screen
        self._folder = TemporaryDirectory()
        venv.create(self._folder.name, symlinks=os.name != "nt")
        paths = sysconfig.get_paths("venv", {"base": self._folder.name, "platbase": self._folder.name})
        self.python = shutil.which("python", path=paths["scripts"])
        self.sdk = Path(shutil.copy(FAKE_SDK, paths["purelib"]))
        self.clients, self.pids, self.requests = {}, [], []
        self.calibration, self.calibrating, self.verdict = "", False, SUCCESS
        self.blind_targets, self.shut_eye = [], None
        self._server, self._collected, self._changed = None, [], False

    @property
    def address(self):
        return f"tet-tcp://{LOOPBACK}:{self.port}"

    @property
    def spec(self):
        return f"tobii://{self.address}?python={quote(self.python)}"

    def discoverable(self, *addresses):
        """A SPEC with no address, for which the fake finds these."""
        self.sdk.with_name("trackers.txt").write_text("\n".join(addresses))
        return f"tobii?python={quote(self.python)}"

    def calibrate_in_own_software(self):
        self.calibration, self._changed = "the manager's", True

    def _listen(self):
        self._server = socket.create_server((LOOPBACK, self.port))
        self.port = self._server.getsockname()[1]
        # Its power was off.
        self.calibration, self.calibrating = "", False

    def _serve(self, samples):
        for ready in select.select([self._server, *self.clients], [], [], 0)[0]:
            if ready is self._server:
                client = ready.accept()[0]
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.clients[client] = client.makefile("rb")
                continue
            line = b""
            with suppress(OSError):
                line = self.clients[ready].readline()
            if line:
                self._send("answer", self._answer(*json.loads(line)), [ready])
            else:
                self._drop(ready)
        if self._changed:
            self._changed = False
            self._send("eyetracker_notification_calibration_changed", {})
        for sample in samples:
            self._send("eyetracker_gaze_data", self._gaze(sample))

    def _garble(self):
        self._send("eyetracker_stream_errors", {"message": "A packet was malformed. " * 5000})

    def _hang_up(self):
        for client in list(self.clients):
            self._drop(client)
        if self._server:
            self._server.close()

    def _drop(self, client):
        self.clients.pop(client).close()
        client.close()

    def _send(self, subject, content, clients=None):
        for client in clients or self.clients:
            with suppress(OSError):
                client.sendall(json.dumps([subject, content]).encode() + b"\n")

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
        self.requests.append((request, *values))
        if request in ("enter", "leave", "collect", "compute") and self.calibrating == (request == "enter"):
            return "invalid"
        match request:
            case "hello":
                self.pids += values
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
