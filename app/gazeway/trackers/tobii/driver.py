"""A Tobii Pro tracker, as bridge.py relays it."""

from collections.abc import Callable
from threading import Event

from gazeway.core.clock import Clock
from gazeway.core.errors import GazewayError
from gazeway.core.samples import TrackerInfo
from gazeway.core.screen import Screen
from gazeway.core.view import Point
from gazeway.trackers.bridged.child import Message
from gazeway.trackers.bridged.link import BridgedLink
from gazeway.trackers.bridged.process import BridgeProcess, Program
from gazeway.trackers.capture import Capture
from gazeway.trackers.protocol import EMULATOR_NAME, SpoiledCalibrationError
from gazeway.trackers.tobii.options import TobiiOptions
from gazeway.trackers.tobii.sdk import NEEDS, programs_to_try

# An SDK's failures, from the one that tells least. With the last two it has found a tracker.
_CAUSES = ("", "library", "version", "none", "lost", "open", "several", "rate")
_TARGETS = ((0.5, 0.5), (0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9))


class TobiiTracker(BridgedLink):
    unreachable_advice = "Check its cable and power, and that Tobii Pro Eye Tracker Manager shows it."
    silent_advice = "Check in Tobii Pro Eye Tracker Manager that it has a display set-up and a calibration."
    draws_own_targets = False
    # For the eyes to reach a calibration target.
    settle_s = 0.8

    def __init__(
        self,
        address: str,
        options: TobiiOptions,
        screen: Screen,
        clock: Clock,
        capture: Capture | None = None,
    ) -> None:
        """With no address, the only tracker that the SDK discovers."""
        super().__init__(
            f"The Tobii tracker at {address}" if address else "The Tobii tracker",
            screen.size_px,
            clock,
            capture,
        )
        self._address = address if "://" in address or not address else f"tet-tcp://{address.rstrip('/')}"
        self._options, self._screen = options, screen
        # The one that found the tracker.
        self._program: Program | None = None
        self._calibration: str | None = None
        self._calibration_seen = False
        self._cause = self._stream_error = ""

    def calibrate(self, show_target: Callable[[Point], None], cancelled: Event) -> str:
        bridge = self._connected_bridge()
        self._calibrating = True
        try:
            try:
                self._ask(bridge, "enter")
                for target in _TARGETS:
                    self._collect(bridge, target, show_target, cancelled)
                targets_used = self._ask(bridge, "compute")
            finally:
                bridge.send("leave")
            try:
                self._ask(bridge, "keep")
            except GazewayError as error:
                # Which calibration it gets back after the loss is not known.
                raise SpoiledCalibrationError(str(error)) from None
        finally:
            self._calibrating = False
        return _verdict(targets_used)

    def _collect(
        self, bridge: BridgeProcess, target: Point, show_target: Callable[[Point], None], cancelled: Event
    ) -> None:
        x, y = target
        show_target((x * self._screen.width_px, y * self._screen.height_px))
        # A blink may spoil the first try.
        for _ in range(2):
            if cancelled.wait(self.settle_s):
                raise GazewayError("The calibration was cancelled. The tracker keeps the one that it had.")
            if self._ask(bridge, "collect", x=x, y=y):
                return

    def _connect(self) -> TrackerInfo:
        opened = self._open_with(self._program) if self._program else self._open_with_any_sdk()
        # After a loss, another tracker on the network must not take its place.
        self._address = opened["address"]
        return TrackerInfo(
            f"tobii {opened['model']} (SDK {opened['version']})",
            rate_hz=opened["rate_hz"],
            pupil_unit="mm",
            simulated=opened["name"] == EMULATOR_NAME,
        )

    def _open_with_any_sdk(self) -> Message:
        failures: dict[str, GazewayError] = {}
        for program in programs_to_try(self._options):
            try:
                return self._open_with(program)
            except GazewayError as error:
                failures[self._cause] = error
                self._disconnect()
            if self._cause in _CAUSES[-2:]:
                break
        raise failures[max(failures, key=_CAUSES.index)]

    def _open_with(self, program: Program) -> Message:
        self._cause, self._stream_error, self._calibration_seen = "", "", False
        options = self._options
        opened = self._open_bridge(
            program,
            address=self._address,
            sdk=options.sdk,
            rate_hz=options.rate_hz,
            calibration=self._calibration,
        )
        self._program = program
        return opened

    def _why_silent(self) -> str:
        return f"{super()._why_silent()} {self._stream_error}".strip()

    def _act_on(self, message: Message, arrival_s: float) -> None:
        super()._act_on(message, arrival_s)
        match message["kind"]:
            case "calibration":
                if self._calibration_seen and not self._calibrating and message["data"] != self._calibration:
                    self._calibrated_elsewhere()
                self._calibration, self._calibration_seen = message["data"], True
            case "dropped":
                self._stream_error = message["text"][:200]
            case "failed":
                self._cause = message["cause"]

    def _failure(self, message: Message) -> str:
        match message["cause"]:
            case "library":
                return (
                    f"Tobii's SDK could not be loaded: {message['text']}. It needs {NEEDS}. "
                    "On Linux, the latter needs the Avahi client library."
                )
            case "version":
                return (
                    f"The Python that is named has Tobii's SDK {message['version']}, and not SDK "
                    f'{self._options.sdk}. Leave out "sdk", or name another Python.'
                )
            case "several":
                return (
                    f"There are several Tobii trackers: {', '.join(message['found'])}. "
                    "Name one, as in tobii://ADDRESS."
                )
            case "none":
                return (
                    f"No Tobii tracker was found. {self.unreachable_advice} "
                    "SDK 2 finds no discontinued model, and SDK 1 may miss a new one."
                )
            case "rate":
                rates = ", ".join(f"{rate_hz:g}" for rate_hz in message["rates_hz"])
                return f"{self.title} cannot run at {self._options.rate_hz:g} Hz. Choose from {rates}."
        return super()._failure(message)


def _verdict(targets_used: dict[str, int] | None) -> str:
    """The SDK says "success" even if one eye was never seen, so each eye is judged by its targets."""
    if targets_used is None or not any(targets_used.values()):
        raise (GazewayError if targets_used is None else SpoiledCalibrationError)(
            "The calibration failed, as the tracker saw too little of the eyes. "
            "Check the participant's position, and calibrate again."
        )
    left, right, count = targets_used["left"], targets_used["right"], len(_TARGETS)
    if left == right:
        return "Both eyes are calibrated." + f" {count - left} of {count} targets gave no data." * (
            left < count
        )
    if left and right:
        return f"The left eye is calibrated at {left} of {count} targets, and the right eye at {right}."
    return f"Only the {'left' if left else 'right'} eye is calibrated, at {left or right} of {count} targets."
