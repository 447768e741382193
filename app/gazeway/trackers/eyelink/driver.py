"""An EyeLink, as bridge.py relays it, and the EDF files that its Host PC records meanwhile."""

import ipaddress
import itertools
import json
import math
import re
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from threading import Event

import numpy as np

from gazeway.core.clock import Clock, host_time_s
from gazeway.core.errors import GazewayError
from gazeway.core.files import draft_folder, explaining_disk_errors
from gazeway.core.samples import TrackerInfo
from gazeway.core.screen import Screen
from gazeway.core.view import Point
from gazeway.trackers.bridged.child import Message
from gazeway.trackers.bridged.link import BridgedLink
from gazeway.trackers.bridged.process import BridgeProcess, Program, find_python
from gazeway.trackers.capture import Capture
from gazeway.trackers.eyelink.options import EyeLinkOptions
from gazeway.trackers.link import install_command
from gazeway.trackers.protocol import EMULATOR_NAME, SpoiledCalibrationError

# Where SR Research puts the Host PC.
USUAL_ADDRESS = "100.1.1.1"
_FETCH_S = 600.0
# The bridge reports four times a second that the Host PC is in a menu.
_MENU_S = 1.0
_RESULT = re.compile(r"calibration_result:\s*(-?\d+)")
_GOOD, _POOR = 0, 1


class EyeLinkTracker(BridgedLink):
    unreachable_advice = (
        "Start the EyeLink program on the Host PC, and check the network cable. This computer's card needs "
        "a fixed address beside the Host PC's, usually 100.1.1.2."
    )
    silent_advice = "Check that the Host PC shows Record, and that this computer's firewall lets it through."
    draws_own_targets = False
    calibration_advice = (
        "On the Host PC: set up the camera, press C to calibrate, "
        "accept the result, and press Esc to come back."
    )

    def __init__(
        self,
        address: str,
        options: EyeLinkOptions,
        screen: Screen,
        clock: Clock,
        capture: Capture | None = None,
    ) -> None:
        self._address = _host_address(address)
        super().__init__(f"The EyeLink at {self._address}", (1, 1), clock, capture)
        self._options, self._screen = options, screen
        # On the Host PC, one for each connection that brought gaze.
        self.own_files: list[str] = []
        self._file = ""
        # Each with the time of its event, if the file should have that.
        self._messages: deque[tuple[str, float | None]] = deque()
        self._newest_target: deque[Point] = deque(maxlen=1)
        self._targets_begun = False
        self._in_menu_s = -math.inf

    def send(self, text: str, host_time_s: float) -> None:
        """Write a trial event into the EDF, with the TRIALID or TRIAL_RESULT that Data Viewer needs."""
        text = " ".join(text.split()).encode("ascii", "backslashreplace").decode()
        event, _, rest = text.partition("/")
        if event in ("trial_start", "trial_resume"):
            self._messages.append((f"TRIALID {rest}", None))
        self._messages.append((text, host_time_s))
        if event == "trial_end":
            self._messages.append((f"TRIAL_RESULT {0 if rest.endswith('/completed') else -1}", None))

    def fetch_files(self, session: Path) -> None:
        """Copy the EDF files to `session`'s folder, under its name. This makes a connection of its own."""
        failures = []
        for name in self.own_files:
            try:
                with (
                    explaining_disk_errors(f"{session.parent} cannot be written", ""),
                    draft_folder(session.parent) as folder,
                ):
                    self._fetch(name, folder)
                    _move_beside(folder / name, session)
            except GazewayError as error:
                failures.append((name, str(error).strip()))
        if failures:
            raise GazewayError(
                f"The session is saved, but the EyeLink's own file was not copied. {failures[0][1]} Copy "
                f"{', '.join(name for name, _ in failures)} from the Host PC with its File Manager."
            )

    def calibrate(self, show_target: Callable[[Point], None], cancelled: Event) -> str:
        bridge = self._connected_bridge()

        def show_newest() -> None:
            if self._newest_target:
                show_target(self._newest_target.pop())

        # Something to look at while the camera is set up.
        self._newest_target.append(self._centre_px)
        self._calibrating, self._targets_begun = True, False
        try:
            outcome = self._ask(bridge, "set_up", cancelled=cancelled, meanwhile=show_newest)
        except GazewayError as error:
            raise (SpoiledCalibrationError if self._targets_begun else GazewayError)(str(error)) from None
        finally:
            self._calibrating = False
        return _verdict(outcome, cancelled.is_set())

    @property
    def _centre_px(self) -> Point:
        return self._screen.width_px / 2, self._screen.height_px / 2

    def _program(self) -> Program:
        python = find_python(self._options.python) if self._options.python else sys.executable
        remedy = (
            f"Install SR Research's pylink with: {install_command('eyelink')}. "
            "Or name a Python that has it, with ?python=PATH."
        )
        return Program([python], Path(__file__).with_name("bridge.py"), "EyeLink's library", remedy)

    def _connect(self) -> TrackerInfo:
        screen, wanted_hz = self._screen, self._options.rate_hz
        corners_px = f"0 0 {screen.width_px - 1} {screen.height_px - 1}"
        right_mm, top_mm = screen.width_mm / 2, screen.height_mm / 2
        commands = [
            f"screen_pixel_coords = {corners_px}",
            f"screen_phys_coords = {-right_mm:.1f} {top_mm:.1f} {right_mm:.1f} {-top_mm:.1f}",
            f"screen_distance = {screen.distance_mm:.0f}",
            # After the screen, from which it places the targets.
            f"calibration_type = {self._options.targets}",
            *([f"sample_rate = {wanted_hz}"] if wanted_hz else []),
        ]
        self._file = _new_file_name()
        opened = self._open_bridge(
            self._program(),
            address=self._address,
            file=self._file,
            commands=commands,
            messages=[f"DISPLAY_COORDS {corners_px}"],
        )
        rate_hz = float(opened["rate_hz"]) if opened["rate_hz"] > 0 else None
        if wanted_hz and rate_hz and rate_hz != wanted_hz:
            raise GazewayError(
                f"{self.title} runs at {rate_hz:g} Hz and not at {wanted_hz}. Choose a rate that its Host PC "
                "offers for this mount."
            )
        version = opened["version"].strip()
        return TrackerInfo(f"EyeLink ({version})", "screen", rate_hz, "arbitrary", EMULATOR_NAME in version)

    def _receive(self) -> None:
        self._send_messages()
        super()._receive()

    def _disconnect(self) -> None:
        # With the link lost, they wait for the next file.
        if self._closing.is_set() and not self._trouble:
            self._send_messages()
        super()._disconnect()

    def _send_messages(self) -> None:
        while self._messages and self._bridge and self._trips:
            text, time_s = self._messages.popleft()
            self._bridge.send("mark", text=text, at_s=time_s and time_s - self._bridge_offset.offset_s)

    def _act_on(self, message: Message, arrival_s: float) -> None:
        super()._act_on(message, arrival_s)
        match message["kind"]:
            case "gaze" if self._file not in self.own_files:
                self.own_files.append(self._file)
            case "target":
                self._targets_begun = True
                self._newest_target.append(message["xy_px"] or self._centre_px)
            case "in_menu":
                self._in_menu_s = host_time_s()
                self._heard()

    def _why_silent(self) -> str:
        if self._calibrating:
            return f"{self.title} sends none while it is being set up. Esc on the Host PC ends that."
        if host_time_s() - self._in_menu_s < _MENU_S:
            return (
                f"{self.title} sends no gaze while its Host PC is in a menu. Choose Offline there, and "
                "Gazeway records again. To set up the camera, calibrate from Gazeway."
            )
        return super()._why_silent()

    def _failure(self, message: Message) -> str:
        if message["cause"] == "library":
            return f"EyeLink's library could not be loaded: {message['text']}. {self._program().remedy}"
        return super()._failure(message)

    def _fetch(self, name: str, folder: Path) -> None:
        bridge = BridgeProcess(self._program(), self._clock)
        try:
            bridge.send("fetch", address=self._address, file=name, folder=str(folder.absolute()))
            received = bridge.receive(_FETCH_S)
        finally:
            bridge.end()
        reply: Message = json.loads(received[0]) if received else {"error": "The Host PC did not answer"}
        if "result" not in reply:
            raise GazewayError(f"{reply.get('error') or reply['text']}.")
        if not (folder / name).exists() or not 0 < reply["result"] <= _bytes_in(folder):
            raise GazewayError("The copy was cut short.")


def _host_address(text: str) -> str:
    try:
        address = ipaddress.IPv4Address(text.strip().rstrip("/") or USUAL_ADDRESS)
    except ValueError:
        address = None
    # Given 255.255.255.255, the library would take whichever tracker answers first.
    if address is None or address.is_reserved or address.is_multicast or address.is_unspecified:
        raise GazewayError(
            f'"{text}" is not the address of a Host PC. Write it like "eyelink://{USUAL_ADDRESS}".'
        )
    return str(address)


def _new_file_name() -> str:
    """Eight characters from the time, as the Host PC overwrites a file of the same name without asking."""
    return f"G{np.base_repr(time.time_ns() // 10**8, 36):0>7}.EDF"


def _bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.iterdir())


def _move_beside(edf: Path, session: Path) -> None:
    """As P01.edf, or else P01-part2.edf and so on. Whatever came with the EDF is renamed alike."""
    endings = {path: path.name.removeprefix(edf.stem).lower() for path in edf.parent.iterdir()}
    for stem in _stems(session.stem):
        places = {path: session.with_name(stem + ending) for path, ending in endings.items()}
        if not any(place.exists() for place in places.values()):
            for path, place in places.items():
                path.rename(place)
            return


def _stems(first: str) -> Iterator[str]:
    return itertools.chain([first], (f"{first}-part{number}" for number in itertools.count(2)))


def _verdict(outcome: Message, cancelled: bool) -> str:
    """The Host PC's message outlasts a run, so it counts only if this set-up showed targets."""
    if not outcome["targets"]:
        how = (
            "The calibration was cancelled"
            if cancelled
            else "The Host PC's set-up was left with no calibration"
        )
        raise GazewayError(f"{how}. The tracker keeps the one that it had.")
    message = " ".join(str(outcome["message"]).split())[:200]
    result = int(found[1]) if (found := _RESULT.search(message)) else None
    if (cancelled and outcome["unfinished"]) or result not in (None, _GOOD, _POOR):
        raise SpoiledCalibrationError(
            "The calibration failed or was broken off. "
            "Check the camera set-up on the Host PC, and calibrate again."
        )
    if result is None:
        return f'The Host PC has calibrated, and says "{message}".'
    return f"The Host PC reports a {'good' if result == _GOOD else 'poor'} calibration."
