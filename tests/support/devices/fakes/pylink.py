"""Stands in for SR Research's pylink 2.2, with its names and signatures. It reaches only EyeLinkEmulator.

Parameters before a "/" are those of the real library's C methods, which take no keywords.
"""

import time
from collections import deque
from pathlib import Path
from types import SimpleNamespace

import fake_wire

SAMPLE_TYPE = 200
LOSTDATAEVENT = 0x3F
STARTFIX = 7
IN_DISCONNECT_MODE = 16384
IN_IDLE_MODE = 1
IN_SETUP_MODE = 2
IN_RECORD_MODE = 4
CAL_TARG_BEEP = 1
DC_TARG_BEEP = 3

_MODES = {"idle": IN_IDLE_MODE, "menu": IN_SETUP_MODE, "record": IN_RECORD_MODE}
_displays = []

print("Pylink fake")


class SampleData(SimpleNamespace):
    def getGaze(self):
        return tuple(self._values[:2])

    def getPupilSize(self):
        return self._values[2]


class Sample(SimpleNamespace):
    def getTime(self):
        return self._time_ms

    def getLeftEye(self):
        return self._left and SampleData(_values=self._left)

    def getRightEye(self):
        return self._right and SampleData(_values=self._right)


class EyeLinkCustomDisplay:
    def __init__(self):
        self._initialised = True

    def setup_cal_display(self):
        raise NotImplementedError

    def exit_cal_display(self):
        raise NotImplementedError

    def clear_cal_display(self):
        raise NotImplementedError

    def erase_cal_target(self):
        raise NotImplementedError

    def draw_cal_target(self, x, y):
        raise NotImplementedError

    def play_beep(self, beepid):
        raise NotImplementedError

    def get_input_key(self):
        raise NotImplementedError

    def setup_image_display(self, width, height):
        raise NotImplementedError

    def draw_image_line(self, width, line, totlines, buff):
        raise NotImplementedError

    def exit_image_display(self):
        raise NotImplementedError


def openGraphicsEx(eyeCustomDisplay):
    if _displays or not eyeCustomDisplay._initialised:
        raise RuntimeError("A display is open already.")
    _displays.append(eyeCustomDisplay)


class EyeLink:
    def __init__(self, trackeraddress="100.1.1.1", connect_mode=0):
        if trackeraddress != "127.0.0.1":
            raise ValueError("The fake reaches only its emulator.")
        self._data, self._calls, self._item = deque(), deque(), None
        self._connected, self._leaving, self._ahead_s = True, False, 0.0
        failure = RuntimeError(f"Could not connect to tracker at {trackeraddress}")
        self._wire = fake_wire.Wire(fake_wire.settings()["port"], self._hear, failure)
        self._call = self._wire.call

    def isConnected(self):
        return int(self._connected)

    def close(self):
        self._connected = False

    def getTrackerVersionString(self):
        return "Gazeway emulator 5.15"

    def getSampleRate(self):
        return self._call("rate")

    def getCurrentMode(self):
        return _MODES[self._call("mode")] if self._connected else IN_DISCONNECT_MODE

    def trackerTimeUsec(self):
        return (time.perf_counter() + self._ahead_s) * 1e6

    def setOfflineMode(self):
        self._call("offline")

    def sendCommand(self, command, /):
        return self._call("command", command)

    def sendMessage(self, message_text, offset=0):
        return self._call("message", message_text)

    def openDataFile(self, name, /):
        return self._call("open_file", name)

    def closeDataFile(self):
        return self._call("close_file")

    def receiveDataFile(self, src, dest, opt=2, /):
        if not (sent := self._call("fetch", src)):
            raise RuntimeError("The file could not be transferred.")
        size, content = sent
        Path(dest).write_bytes(content.encode())
        return size

    def startRecording(self, file_samples, file_events, link_samples, link_events, /):
        return self._call("record", file_samples, link_samples)

    def stopRecording(self):
        self._call("offline")

    def waitForBlockStart(self, timeout, samples, events, /):
        return 1

    def getNextData(self):
        kind, self._item = self._data.popleft() if self._data else (0, None)
        return kind

    def getFloatData(self):
        return self._item

    def doTrackerSetup(self, width=None, height=None):
        (display,) = _displays
        self._calls.clear()
        self._leaving = False
        self._call("set_up")
        while not self._leaving:
            display.get_input_key()
            while self._calls:
                name, *values = self._calls.popleft()
                getattr(self if name == "exitCalibration" else display, name)(*values)
        self._call("offline")

    def exitCalibration(self):
        self._leaving = True

    def getCalibrationMessage(self):
        return self._call("result")

    def _hear(self, subject, content):
        if subject == "samples":
            self._ahead_s, rows = content
            # The parser's events come between the samples.
            self._data.append((STARTFIX, object()))
            self._data.extend(
                (SAMPLE_TYPE, Sample(_time_ms=t, _left=left, _right=right)) for t, left, right in rows
            )
        elif subject == "lost_data":
            self._data.append((LOSTDATAEVENT, None))
        elif subject == "call":
            self._calls.append(content)
        elif subject == fake_wire.LOST:
            self._connected = False
