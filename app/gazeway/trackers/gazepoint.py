"""Gazepoint trackers, through the Open Gaze API of Gazepoint Control."""

import math
import queue
import re
from collections.abc import Callable
from contextlib import suppress
from threading import Event

from pydantic import Field

from gazeway.core.arrays import Rows
from gazeway.core.clock import Clock, host_time_s
from gazeway.core.errors import GazewayError
from gazeway.core.lost_gaze import lost_as_nan
from gazeway.core.parameters import Parameters
from gazeway.core.samples import TrackerInfo, blank_samples
from gazeway.core.screen import Screen
from gazeway.core.view import Point
from gazeway.trackers.capture import Capture
from gazeway.trackers.lines import LineLink
from gazeway.trackers.link import POLL_S, TIMEOUT_S
from gazeway.trackers.protocol import EMULATOR_NAME, SpoiledCalibrationError

_ELEMENT = re.compile(r"\s*<(\w+)[\s/]([^<>]*)>\s*")
_ATTRIBUTE = re.compile(r'\b(\w+)\s*=\s*"([^"]*)"')
_QUESTIONS = ("TIME_TICK_FREQUENCY", "SCREEN_SIZE", "PRODUCT_ID")
_FIELDS = ("COUNTER", "TIME", "TIME_TICK", "POG_BEST", "POG_LEFT", "POG_RIGHT", "PUPILMM")
_STREAM = "ENABLE_SEND_DATA"
_PROMPT_AFTER_S = 1.0
# A target takes about 2 s. A run that is ended in Gazepoint Control says nothing more.
_CALIBRATION_SILENCE_S = 15.0

_Fields = dict[str, str]


class GazepointOptions(Parameters):
    check_screen: bool = Field(
        True,
        title="Check the screen",
        description="Refuse to start if Gazepoint Control tracks another screen than the participant's.",
    )


def parse_element(line: str) -> tuple[str, _Fields]:
    """The tag and attributes of a message. Gazepoint's are not always well-formed XML."""
    element = _ELEMENT.fullmatch(line)
    if element is None:
        raise GazewayError("They are not Open Gaze messages. Check the port.")
    return element[1], {name: value.strip() for name, value in _ATTRIBUTE.findall(element[2])}


def other_screen(tracked_px: tuple[int, int] | None, screen: Screen) -> str:
    """Why a session cannot be recorded on this screen. Empty if nothing speaks against it."""
    if tracked_px is None or tracked_px == screen.size_px:
        return ""
    return (
        "Gazepoint Control tracks a screen of {}x{} px, but the participant's is {}x{} px. "
        "Select the participant's screen in Gazepoint Control. If it is the same screen, and display "
        'scaling explains the size, add "?check_screen=no".'
    ).format(*tracked_px, *screen.size_px)


class GazepointTracker(LineLink):
    unreachable_advice = (
        "Start Gazepoint Control, and check the address. If it is on another computer, "
        "let it through that computer's firewall."
    )
    silent_advice = "Check that Gazepoint Control shows the camera's picture, and that both cables are in."
    draws_own_targets = True

    def __init__(
        self,
        host: str,
        port: int,
        options: GazepointOptions,
        screen: Screen,
        clock: Clock,
        capture: Capture | None = None,
        monitor_origin_px: tuple[int, int] | None = None,
    ) -> None:
        super().__init__("Gazepoint Control", host, port, clock, capture)
        self._options, self._screen, self._monitor_origin_px = options, screen, monitor_origin_px
        self._replies: dict[str, _Fields] = {}
        self.tracked_px: tuple[int, int] | None = None
        # The tracked monitor's top left corner, on the desktop of Gazepoint Control's computer.
        self.tracked_origin_px: tuple[int, int] | None = None
        self._accepted = False
        self._ticks_per_s: float | None = None
        self._prompted_s = -math.inf
        # Where `calibrate` waits for messages. None says that the connection has ended.
        self._progress: queue.SimpleQueue[_Fields | None] | None = None

    def calibrate(self, show_target: Callable[[Point], None], cancelled: Event) -> str:
        self._progress = queue.SimpleQueue()
        try:
            self._send(_switch("CALIBRATE_SHOW", True), _switch("CALIBRATE_START", True))
            result, summary = self._await("CALIB_RESULT", cancelled), {}
            # The new calibration now stands, whatever becomes of its summary.
            with suppress(GazewayError, OSError, EOFError):
                self._send('<GET ID="CALIBRATE_RESULT_SUMMARY" />')
                summary = self._await("CALIBRATE_RESULT_SUMMARY", cancelled)
            return _verdict(result, summary)
        except (OSError, EOFError) as error:
            raise GazewayError(f"The calibration did not finish. {self._explain(error)}") from None
        finally:
            self._progress = None
            with suppress(OSError):
                self._send(_switch("CALIBRATE_START", False), _switch("CALIBRATE_SHOW", False))

    def _await(self, wanted: str, cancelled: Event) -> _Fields:
        assert self._progress
        deadline_s = host_time_s() + _CALIBRATION_SILENCE_S
        while not cancelled.is_set():
            with suppress(queue.Empty):
                if (message := self._progress.get(timeout=POLL_S)) is None:
                    raise EOFError
                if message["ID"] == wanted:
                    return message
                deadline_s = host_time_s() + _CALIBRATION_SILENCE_S
            if host_time_s() > deadline_s:
                raise GazewayError("The calibration was ended in Gazepoint Control, or stalled. Try again.")
        raise GazewayError("The calibration was cancelled.")

    def _connect(self) -> TrackerInfo:
        self._replies, self._accepted = {}, False
        self._dial()
        self._send(
            *(f'<GET ID="{name}" />' for name in _QUESTIONS),
            *(_switch(f"ENABLE_SEND_{name}", True) for name in _FIELDS),
            _switch(_STREAM, True),
        )
        # Replies come in order, and an older version need not know every command.
        deadline_s = host_time_s() + TIMEOUT_S
        while _STREAM not in self._replies:
            if host_time_s() > deadline_s or self._closing.is_set():
                raise TimeoutError
            super()._receive()
        self._check_screen()
        self._ticks_per_s = self._answer("TIME_TICK_FREQUENCY", "FREQ")
        self._accepted = True
        product = self._replies.get("PRODUCT_ID", {}).get("VALUE", "NONE")
        return TrackerInfo(
            "Gazepoint" if product in ("NONE", "0", "") else f"Gazepoint ({product[:40]})",
            rate_hz=self._answer("PRODUCT_ID", "RATE"),
            pupil_unit="mm",
            simulated=product == EMULATOR_NAME,
        )

    def _answer(self, question: str, name: str) -> float | None:
        """A positive number from a reply, if there is one."""
        try:
            value = float(self._replies[question][name])
        except (KeyError, ValueError):
            return None
        return value if 0 < value < math.inf else None

    def _check_screen(self) -> None:
        width_px, height_px = self._answer("SCREEN_SIZE", "WIDTH"), self._answer("SCREEN_SIZE", "HEIGHT")
        self.tracked_px = (round(width_px), round(height_px)) if width_px and height_px else None
        self.tracked_origin_px = None
        with suppress(KeyError, ValueError):
            self.tracked_origin_px = (
                int(self._replies["SCREEN_SIZE"]["X"]),
                int(self._replies["SCREEN_SIZE"]["Y"]),
            )
        if self._options.check_screen and (
            trouble := other_screen(self.tracked_px, self._screen) or self._other_monitor()
        ):
            raise GazewayError(trouble)

    def _other_monitor(self) -> str:
        """Tells two monitors of one size apart. Places on another computer's desktop cannot be compared."""
        assert self._socket
        tracked_px, wanted_px = self.tracked_origin_px, self._monitor_origin_px
        is_here = self._socket.getpeername()[0] == self._socket.getsockname()[0]
        if not (is_here and tracked_px and wanted_px) or tracked_px == wanted_px:
            return ""
        return (
            "Gazepoint Control tracks the monitor at {}, {} on the desktop, but the participant's is at "
            "{}, {}. Select the participant's screen in Gazepoint Control, or choose the tracked one here."
        ).format(*tracked_px, *wanted_px)

    def _receive(self) -> None:
        super()._receive()
        # The answer tells a quiet tracker from a dead connection.
        if host_time_s() - max(self._heard_s, self._prompted_s) > _PROMPT_AFTER_S:
            self._prompted_s = host_time_s()
            self._send(_switch(_STREAM, True))

    def _disconnect(self) -> None:
        super()._disconnect()
        if progress := self._progress:
            progress.put(None)

    def _send(self, *commands: str) -> None:
        if (connection := self._socket) is None:
            raise ConnectionError
        message = "".join(f"{command}\r\n" for command in commands).encode()
        self._captured(message, "sent")
        connection.sendall(message)

    def _parse(self, line: str) -> Rows | None:
        tag, attributes = parse_element(line)
        if tag == "REC":
            self._replies.setdefault(_STREAM, {})
            return self._sample(attributes) if self._accepted else None
        name = attributes.get("ID", "")
        if tag in ("ACK", "NACK") and name in (*_QUESTIONS, _STREAM):
            self._replies[name] = attributes
        elif name.startswith("CALIB") and (progress := self._progress):
            progress.put(attributes)
        elif name == "CALIB_RESULT":
            self._calibrated_elsewhere()
        return None

    def _sample(self, record: _Fields) -> Rows:
        sample = blank_samples(1)
        # TIME is the second choice, as it starts again at every calibration.
        if self._ticks_per_s and "TIME_TICK" in record:
            sample["device_time_s"] = int(record["TIME_TICK"]) / self._ticks_per_s
        else:
            sample["device_time_s"] = float(record.get("TIME", "nan"))
        # Fields that are flagged as invalid still hold numbers.
        sample["confidence"] = int(record["BPOGV"]) == 1
        for key, column in (("B", ""), ("L", "left_"), ("R", "right_")):
            if record.get(f"{key}POGV") == "1" and sample["confidence"][0]:
                fractions = lost_as_nan([float(record[f"{key}POG{axis}"]) for axis in "XY"])
                sample[f"{column}x_px"], sample[f"{column}y_px"] = fractions * self._screen.size_px
            if column and record.get(f"{key}PMMV") == "1":
                sample[f"{column}pupil"] = float(record[f"{key}PMM"])
        return sample


def _switch(name: str, on: bool) -> str:
    return f'<SET ID="{name}" STATE="{on:d}" />'


def _verdict(result: _Fields, summary: _Fields) -> str:
    points = [name.removeprefix("CALX") for name in result if name.startswith("CALX")]
    seen = sum("1" in (result.get(f"LV{point}"), result.get(f"RV{point}")) for point in points)
    if not seen:
        raise SpoiledCalibrationError(
            "The calibration failed: Gazepoint saw the eyes at none of the targets. "
            "Seat the participant so that Gazepoint Control shows both eyes, and calibrate again."
        )
    error = f", with a mean error of {summary['AVE_ERROR']} px" if "AVE_ERROR" in summary else ""
    return f"Gazepoint calibrated at {seen} of {len(points)} targets{error}."
