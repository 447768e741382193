"""SR Research's pylink, as `bridged.child` runs it. Every call to the library is made on one thread."""

import contextlib
import math
import os
import time
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gazeway.trackers.bridged.child import Channel

LIBRARY = "pylink"
_WATCH_INTERVAL_S = 0.25
_BLOCK_START_MS = 1000
_LONGEST_MESSAGE = 130
# The camera's picture is left to the Host PC's own screen. A call-back that is left out prints a complaint.
_IDLE_CALLBACKS = (
    "setup_cal_display clear_cal_display erase_cal_target exit_cal_display record_abort_hide alert_printf "
    "image_title draw_image_line set_image_palette exit_image_display draw_line draw_lozenge"
)


class Bridge:
    def __init__(self, pylink: Any, channel: "Channel") -> None:
        self._pylink, self._channel = pylink, channel
        self._connect, self._display = pylink.EyeLink, self._make_display()
        self._host: Any = None
        self._streaming = False
        self._next_watch_s = self._last_ms = -math.inf
        # Of the set-up under way: how many targets it has shown, and whether a run of them is unfinished.
        self._targets, self._in_run = 0, False

    def clock_s(self) -> float:
        return time.perf_counter()

    def open(self, address: str, file: str, commands: list[str], messages: list[str]) -> None:
        host = self._host = self._connect(address)
        host.setOfflineMode()
        if host.openDataFile(file):
            raise RuntimeError("its Host PC cannot make a data file, and may have a full disk")
        for command in commands:
            host.sendCommand(command)
        for message in messages:
            host.sendMessage(message)
        self._pylink.openGraphicsEx(self._display)
        self._record()
        self._channel.send("opened", version=host.getTrackerVersionString(), rate_hz=host.getSampleRate())

    def close(self) -> None:
        try:
            self._close_file()
        finally:
            self._host.close()

    def poll(self) -> None:
        if not self._streaming:
            return
        rows = []
        while kind := self._host.getNextData():
            if kind == self._pylink.SAMPLE_TYPE:
                rows.append(self._row(self._host.getFloatData()))
            elif kind == self._pylink.LOSTDATAEVENT:
                self._channel.send("dropped", text="Its link lost samples. Check the network cable.")
        if rows:
            self._channel.send_gaze(rows, self._ahead_s())
        if self.clock_s() >= self._next_watch_s:
            self._next_watch_s = self.clock_s() + _WATCH_INTERVAL_S
            self._watch_host()

    def mark(self, text: str, at_s: float | None) -> None:
        """Write a message into the file. A leading number says how many ms earlier its event was."""
        delay = "" if at_s is None else f"{round((self.clock_s() - at_s) * 1000)} "
        self._host.sendMessage(f"{delay}{text}"[:_LONGEST_MESSAGE])

    def set_up(self) -> dict[str, object]:
        """Hand over to the Host PC's set-up menu, until its operator leaves it or the parent interrupts."""
        self._targets, self._in_run = 0, False
        self._host.stopRecording()
        try:
            self._host.doTrackerSetup()
            # getCalibrationResult() has already gone back to "no reply".
            message = self._host.getCalibrationMessage()
        finally:
            self._record()
        return {"targets": self._targets, "unfinished": self._in_run, "message": message}

    def fetch(self, address: str, file: str, folder: str) -> int:
        """Copy a file of the Host PC into `folder`, and return the size that the Host PC gives for it."""
        if self._host is None:
            self._host = self._connect(address)
            self._close_file()
        # A bare name, as the library need not understand the letters in a folder's.
        os.chdir(folder)
        return int(self._host.receiveDataFile(file, file))

    def _record(self) -> None:
        if self._host.startRecording(1, 1, 1, 1) or not self._host.waitForBlockStart(_BLOCK_START_MS, 1, 0):
            raise RuntimeError("its Host PC does not start recording")
        self._streaming = True

    def _close_file(self) -> None:
        self._host.setOfflineMode()
        with contextlib.suppress(RuntimeError):  # None may be open.
            self._host.closeDataFile()

    def _watch_host(self) -> None:
        # Not isRecording(), which raises, or blocks in the Host PC's Abort menu.
        mode = self._host.getCurrentMode()
        if self._host.isConnected() != 1 or mode & self._pylink.IN_DISCONNECT_MODE:
            raise ConnectionError
        if mode & self._pylink.IN_IDLE_MODE:
            self._record()
        elif not mode & self._pylink.IN_RECORD_MODE:
            self._channel.send("in_menu")

    def _row(self, sample: Any) -> list[float]:
        time_ms = sample.getTime()
        # At 2000 Hz, two samples may bear the same whole millisecond.
        row = [(time_ms + 0.5 * (time_ms == self._last_ms)) / 1000]
        self._last_ms = time_ms
        for eye in (sample.getLeftEye(), sample.getRightEye()):
            seen = eye is not None and eye.getPupilSize() > 0
            row += (*eye.getGaze(), eye.getPupilSize()) if seen else [math.nan] * 3
        return row

    def _ahead_s(self) -> float:
        """Our clock minus the tracker's, which the library keeps track of. The quickest of three readings."""
        tries = [(self.clock_s(), self._host.trackerTimeUsec(), self.clock_s()) for _ in range(3)]
        before_s, tracker_us, after_s = min(tries, key=lambda times: times[2] - times[0])
        return float((before_s + after_s) / 2 - tracker_us / 1e6)

    def _make_display(self) -> Any:
        callbacks = dict.fromkeys(_IDLE_CALLBACKS.split(), lambda *_: None) | {
            "setup_image_display": lambda *_: 1,
            "get_mouse_state": lambda _: ((0, 0), 0),
            "draw_cal_target": lambda _, x, y: self._on_target(x, y),
            "play_beep": lambda _, beep: self._on_beep(beep),
            "get_input_key": lambda _: self._on_turn(),
        }
        return type("Display", (self._pylink.EyeLinkCustomDisplay,), callbacks)()

    def _on_target(self, x_px: float, y_px: float) -> None:
        self._targets, self._in_run = self._targets + 1, True
        self._channel.send("target", xy_px=(x_px, y_px))

    def _on_beep(self, beep: int) -> None:
        if beep not in (self._pylink.CAL_TARG_BEEP, self._pylink.DC_TARG_BEEP):
            self._in_run = False
            self._channel.send("target", xy_px=None)

    def _on_turn(self) -> None:
        # The library never lets go of Python's lock, so this is when the pipes' threads get to run.
        time.sleep(0.001)
        if self._channel.interrupted or not self._host.isConnected():
            self._host.exitCalibration()
