"""The Host PC behind the fake of pylink, with an operator who works its set-up menu."""

import math
import re
from collections import deque

from tests.support.devices.emulator import LOOPBACK
from tests.support.devices.faked import FakedEmulator

MISSING = -32768.0
TARGETS = [(x, y) for y in (0.5, 0.085, 0.915) for x in (0.5, 0.06, 0.94)]
_GOOD_BEEP, _TARGET_BEEP, _ERROR_BEEP = 0, 1, -1


class EyeLinkEmulator(FakedEmulator):
    """Its `files` are text, with a line for each message and sample. The real ones are binary.

    In the set-up menu, the operator calibrates with the outcome `result`, or not at all if that is None, and
    then leaves unless `stays`. With `stalls`, the first target is never accepted.
    """

    module = "pylink"

    def __init__(self, source):
        super().__init__(source)
        self.files, self.settings = {}, {"screen_pixel_coords": "0 0 1023 767"}
        self.mode, self.eyes, self.shut_eye = "idle", ("left", "right"), None
        self.result, self.stays, self.stalls, self.target_s = 0, False, False, 0.05
        self.disk_full = self.cuts_transfers = False
        # It outlasts the run, and the participant.
        self._result_text = "calibration_result: 0"
        self._open_file, self._script, self._next_step_s = None, deque(), 0.0

    @property
    def spec(self):
        return f"eyelink://{LOOPBACK}?{self.library.option}"

    def _listen(self):
        super()._listen()
        self.mode, self._open_file = "idle", None

    def _stream(self, samples):
        if self.mode == "record" and len(samples):
            rows = [
                [math.floor(each["device_time_s"] * 1000), self._eye(each, "left"), self._eye(each, "right")]
                for each in samples
            ]
            self._write(*(f"{row[0]}" for row in rows))
            # The library follows the tracker's clock by itself.
            self._send("samples", [self._device_ahead_s, rows])
        if self.mode == "menu" and self._script and self._clock() >= self._next_step_s:
            self._next_step_s = self._clock() + self.target_s
            for call in self._script.popleft():
                self._send("call", call)

    def _garble(self):
        self._send("lost_data", None)

    def _eye(self, sample, eye):
        if eye not in self.eyes:
            return None
        if eye == self.shut_eye:
            # As a lid closes, the pupil is gone before the position is.
            return [400.0, 900.0, 0.0]
        if math.isnan(sample[f"{eye}_x_px"]):
            return [MISSING, MISSING, 0.0]
        return [sample[f"{eye}_x_px"], sample[f"{eye}_y_px"], round(100 * sample[f"{eye}_pupil"] ** 2)]

    def _write(self, *lines):
        if self._open_file:
            self.files[self._open_file] += lines

    def _operate(self):
        """The library's call-backs, in steps."""
        yield [
            ["setup_image_display", 384, 320],
            ["draw_image_line", 384, 1, 320, []],
            ["exit_image_display"],
        ]
        if self.result is not None:
            right_px, bottom_px = map(float, self.settings["screen_pixel_coords"].split()[2:])
            yield [["setup_cal_display"], ["clear_cal_display"]]
            for x, y in TARGETS:
                target = ["draw_cal_target", round(x * right_px), round(y * bottom_px)]
                yield [["erase_cal_target"], ["play_beep", _TARGET_BEEP], target]
                if self.stalls:
                    return
            self._result_text = f"calibration_result: {self.result}"
            yield [["erase_cal_target"], ["play_beep", _ERROR_BEEP if self.result else _GOOD_BEEP]]
        if not self.stays:
            yield [["exit_cal_display"], ["exitCalibration"]]

    def _answer(self, request, *values):
        match request, values:
            case "rate", _:
                return self.info.rate_hz
            case "mode", _:
                return self.mode
            case "result", _:
                return self._result_text
            case "offline", _:
                self.mode = "idle"
            case "record", (1, 1):
                self.mode = "record"
            case "set_up", _:
                self.mode, self._script = "menu", deque(self._operate())
            case "command", (command,):
                name, _, value = command.partition("=")
                self.settings[name.strip()] = value.strip()
            case "message", (text,):
                assert text.isascii() and text.isprintable() and len(text) <= 130
                self._write(f"MSG {math.floor(self.device_time_s() * 1000)} {text}")
            case "open_file", (name,):
                if self.disk_full or not re.fullmatch(r"[0-9A-Z_]{1,8}\.EDF", name):
                    return -1
                # A file of that name is overwritten.
                self._open_file, self.files[name] = name, []
            case "close_file", _:
                self._open_file = None
            case "fetch", (name,):
                if name not in self.files or name == self._open_file:
                    return None
                content = "\n".join(self.files[name])
                return len(content), content[:100] if self.cuts_transfers else content
        return 0
