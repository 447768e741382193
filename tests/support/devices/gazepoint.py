"""Gazepoint Control, emulated."""

import math

import numpy as np

from gazeway.core.arrays import Rows
from gazeway.core.clock import Clock, host_time_s
from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.trackers.gazepoint import _Fields, parse_element
from gazeway.trackers.protocol import EMULATOR_NAME, Tracker
from tests.support.devices.emulator import LOOPBACK
from tests.support.devices.lines import Client, LineEmulator

_TICKS_PER_S = 3_507_519
_TARGETS = ((0.5, 0.5), (0.85, 0.15), (0.85, 0.85), (0.15, 0.85), (0.15, 0.15))


class GazepointEmulator(LineEmulator):
    """`unknown` holds the commands that it refuses, as an older version would."""

    def __init__(self, source: Tracker, screen: Screen, clock: Clock = host_time_s) -> None:
        super().__init__(source, clock)
        self.screen = screen
        # Of the tracked monitor, on the desktop.
        self.origin_px = 0, 0
        self.unknown: set[str] = set()
        self.target_s = 0.1
        self.showing_calibration = False
        self._count = 48_211
        self._time_zero_s = self.device_time_s() - 600
        self._eyes_seen = False
        self._summary = {"AVE_ERROR": "99.00", "VALID_POINTS": "1"}
        # For a calibration under way: whether the eyes were seen at each target so far.
        self._targets_seen: list[bool] | None = None
        self._target_ends_s = 0.0

    @property
    def spec(self) -> str:
        return f"gazepoint://{LOOPBACK}:{self.port}"

    def calibrate_in_own_software(self) -> None:
        self._targets_seen = []

    def _serve(self, samples: Rows) -> None:
        if len(samples):
            self._eyes_seen = bool(np.isfinite(samples["x_px"][-1]))
        super()._serve(samples)
        self._count += len(samples)
        if self._targets_seen is not None and self._clock() >= self._target_ends_s:
            self._next_target(self._targets_seen)

    def _talk(self, client: Client, requests: list[str], samples: Rows) -> None:
        for request in requests:
            try:
                tag, command = parse_element(request)
            except GazewayError:
                continue
            name = command.get("ID", "")
            reply = None if name in self.unknown else self._obey(client, tag, name, command.get("STATE", ""))
            client.send(_element("NACK" if reply is None else "ACK", {"ID": name, **(reply or {})}))
        if "DATA" in client.switches:
            for count, sample in enumerate(samples, self._count):
                groups = self._record(count, sample)
                wanted = (group for name, group in groups.items() if name in client.switches)
                client.send(_element("REC", {key: value for group in wanted for key, value in group.items()}))

    def _obey(self, client: Client, tag: str, name: str, state: str) -> _Fields | None:
        if tag == "GET":
            width_px, height_px = map(str, self.screen.size_px)
            x_px, y_px = map(str, self.origin_px)
            return {
                "TIME_TICK_FREQUENCY": {"FREQ": str(_TICKS_PER_S)},
                "SCREEN_SIZE": {"X": x_px, "Y": y_px, "WIDTH": width_px, "HEIGHT": height_px},
                "PRODUCT_ID": {"VALUE": EMULATOR_NAME, "BUS": "USB3", "RATE": f"{self.info.rate_hz:g}"},
                "CALIBRATE_RESULT_SUMMARY": self._summary,
            }.get(name)
        if name.startswith("ENABLE_SEND_"):
            (client.switches.add if state == "1" else client.switches.discard)(name[len("ENABLE_SEND_") :])
        elif name == "CALIBRATE_SHOW":
            self.showing_calibration = state == "1"
        elif name == "CALIBRATE_START":
            self._targets_seen = [] if state == "1" else None
            self._target_ends_s = self._clock() + self.target_s
        else:
            return None
        return {"STATE": state}

    def _record(self, count: int, sample: np.void) -> dict[str, _Fields]:
        groups = {
            "COUNTER": {"CNT": str(count)},
            "TIME": {"TIME": f"{sample['device_time_s'] - self._time_zero_s:.5f}"},
            "TIME_TICK": {"TIME_TICK": str(round(sample["device_time_s"] * _TICKS_PER_S))},
            "PUPILMM": {},
        }
        for name, column in (("BEST", ""), ("LEFT", "left_"), ("RIGHT", "right_")):
            key = name[0]
            x, y = (
                sample[f"{column}x_px"] / self.screen.width_px,
                sample[f"{column}y_px"] / self.screen.height_px,
            )
            groups[f"POG_{name}"] = _flagged(f"{key}POGV", {f"{key}POGX": x, f"{key}POGY": y})
            if column:
                groups["PUPILMM"] |= _flagged(f"{key}PMMV", {f"{key}PMM": sample[f"{column}pupil"]})
        return groups

    def _next_target(self, seen: list[bool]) -> None:
        x, y = _TARGETS[len(seen)]
        seen.append(self._eyes_seen)
        place = {"PT": str(len(seen)), "CALX": f"{x:.4f}", "CALY": f"{y:.4f}"}
        messages = [{"ID": "CALIB_START_PT", **place}, {"ID": "CALIB_RESULT_PT", **place}]
        self._target_ends_s = self._clock() + self.target_s
        if len(seen) == len(_TARGETS):
            result = {"ID": "CALIB_RESULT"}
            for n, ((x, y), valid) in enumerate(zip(_TARGETS, seen, strict=True), 1):
                for key in ("CAL", "L", "R"):
                    result |= {f"{key}X{n}": f"{x:.4f}", f"{key}Y{n}": f"{y:.4f}"}
                result |= {f"LV{n}": f"{valid:d}", f"RV{n}": f"{valid:d}"}
            # The last target's result can come twice.
            messages += [messages[-1], result]
            self._summary = {"AVE_ERROR": "19.43", "VALID_POINTS": str(sum(seen))}
            self._targets_seen, self._time_zero_s = None, self.device_time_s()
        for client in self._clients:
            for message in messages:
                client.send(_element("CAL", message))

    def _hang_up(self) -> None:
        super()._hang_up()
        self._targets_seen, self.showing_calibration = None, False

    def _garble(self) -> None:
        super()._garble()
        for client in self._clients:
            client.send('<REC BPOGX="0.5x" BPOGY="0.5" BPOGV="1" />')
            client.send('<REC BPOGX="0.5<REC BPOGX="0.5" BPOGY="0.5" BPOGV="1" />')


def _flagged(flag: str, values: dict[str, float]) -> _Fields:
    """An invalid field holds a plausible number all the same."""
    valid = all(map(math.isfinite, values.values()))
    return {name: f"{value if valid else 0.41872:.5f}" for name, value in values.items()} | {
        flag: f"{valid:d}"
    }


def _element(tag: str, attributes: _Fields) -> str:
    pairs = " ".join(f'{name}="{value}"' for name, value in attributes.items())
    return f"<{tag} {pairs} />"
