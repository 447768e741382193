"""Runs Tobii's SDK for Gazeway, under Python 3.10. It imports only the standard library and the SDK.

Requests come on standard input and messages go to standard output, one JSON object a line. The process
ends when its input does, as it does when the parent dies, and when the tracker is lost: whether the SDK
resumes a stream by itself is not documented, so the parent starts afresh.
"""

import base64
import contextlib
import importlib
import json
import os
import queue
import sys
import threading
import time
from typing import Any

Message = dict[str, Any]
_GRACE_S = 2.0


class Bridge:
    def __init__(self) -> None:
        # Whatever the SDK prints must stay out of the messages.
        self._out = os.fdopen(os.dup(1), "w", encoding="ascii")
        os.dup2(2, 1)
        self._outbox: queue.Queue[Message] = queue.Queue()
        self._jobs: queue.Queue[Message | None] = queue.Queue()
        self._sdk: Any = None
        self._tracker: Any = None
        self._calibration: Any = None

    def run(self) -> None:
        threading.Thread(target=self._write, daemon=True).start()
        try:
            self._sdk = importlib.import_module("tobii_research")
        except (ImportError, OSError) as error:
            self._send("failed", cause="sdk", text=f"{error} (Python {sys.version.split()[0]})")
        else:
            threading.Thread(target=self._listen, daemon=True).start()
            while (job := self._jobs.get()) is not None:
                self._do(job)
            # A tracker left in calibration mode refuses the next calibration.
            with contextlib.suppress(Exception):
                self.leave()
            with contextlib.suppress(Exception):
                self._tracker.unsubscribe_from(self._sdk.EYETRACKER_GAZE_DATA, self._on_gaze)
        self._outbox.join()

    def open(self, address: str, rate_hz: float | None, calibration: str | None) -> None:
        sdk = self._sdk
        found = [sdk.EyeTracker(address)] if address else sdk.find_all_eyetrackers()
        if len(found) != 1:
            self._send("failed", cause="choice", found=[f"{t.address} ({t.model})" for t in found])
            return
        tracker = self._tracker = found[0]
        if rate_hz:
            rates_hz = tracker.get_all_gaze_output_frequencies()
            if rate_hz not in rates_hz:
                self._send("failed", cause="rate", rates_hz=rates_hz)
                return
            tracker.set_gaze_output_frequency(rate_hz)
        if calibration:
            tracker.apply_calibration_data(base64.b64decode(calibration))
        for subject, callback in (
            (sdk.EYETRACKER_NOTIFICATION_CONNECTION_LOST, self._on_lost),
            (sdk.EYETRACKER_NOTIFICATION_CALIBRATION_CHANGED, lambda _: self._jobs.put({"do": "keep"})),
            (sdk.EYETRACKER_STREAM_ERRORS, lambda error: self._send("trouble", text=error["message"])),
            (sdk.EYETRACKER_GAZE_DATA, self._on_gaze),
        ):
            tracker.subscribe_to(subject, callback, as_dictionary=True)
        self._send(
            "opened",
            address=tracker.address,
            model=tracker.model,
            name=tracker.device_name,
            rate_hz=tracker.get_gaze_output_frequency(),
        )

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
        self._send("calibration", data=base64.b64encode(data).decode())

    def _do(self, job: Message) -> None:
        action, number = job.pop("do"), job.pop("id", None)
        try:
            self._send("reply", id=number, result=getattr(self, action)(**job))
        except Exception as error:  # The SDK's errors share no narrower base.
            text = str(error).rstrip(".") or type(error).__name__
            if action == "open":
                self._send("failed", cause="open", text=text)
            else:
                self._send("reply", id=number, error=text)

    def _listen(self) -> None:
        """Clock requests are answered here, since a job may block for seconds."""
        # A file of its own: at exit Python aborts if a thread still holds sys.stdin.
        for line in os.fdopen(os.dup(0), "rb"):
            request = json.loads(line)
            if request["do"] == "time":
                self._send("time", sent_s=request["sent_s"], system_us=self._sdk.get_system_time_stamp())
            else:
                self._jobs.put(request)
        self._jobs.put(None)
        time.sleep(_GRACE_S)
        os._exit(1)  # The SDK hangs.

    def _on_gaze(self, gaze: Message) -> None:
        # The SDK holds a lock while it calls, so this only queues.
        eyes = {
            eye: [
                *gaze[f"{eye}_gaze_point_on_display_area"],
                gaze[f"{eye}_gaze_point_validity"],
                gaze[f"{eye}_pupil_diameter"],
                gaze[f"{eye}_pupil_validity"],
            ]
            for eye in ("left", "right")
        }
        self._send("gaze", device_us=gaze["device_time_stamp"], system_us=gaze["system_time_stamp"], **eyes)

    def _on_lost(self, _: Message) -> None:
        self._send("failed", cause="lost")
        self._jobs.put(None)

    def _send(self, kind: str, **fields: object) -> None:
        self._outbox.put({"kind": kind, **fields})

    def _write(self) -> None:
        while True:
            message = self._outbox.get()
            with contextlib.suppress(OSError):  # The parent is gone, which _listen sees too.
                print(json.dumps(message, default=str), file=self._out, flush=True)
            self._outbox.task_done()


if __name__ == "__main__":
    Bridge().run()
