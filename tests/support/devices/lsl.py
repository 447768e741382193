"""The LSL senders of Tobii, EyeLink and Gazepoint, through the real liblsl."""

import uuid
from typing import Any, Literal
from urllib.parse import quote

import numpy as np

from gazeway.core.arrays import Floats, Rows
from gazeway.core.clock import Clock, host_time_s
from gazeway.core.screen import Screen
from gazeway.trackers.lsl.library import load_pylsl, read_lsl_clock
from gazeway.trackers.protocol import EMULATOR_NAME, Tracker
from tests.support.devices.emulator import Emulator
from tests.support.devices.lsl_loopback import require_loopback

Sender = Literal["tobii", "eyelink", "gazepoint"]
# Stream type, number format, unit and labels.
_STREAMS = {
    "tobii": ("Gaze", "float32", "screencoords", "left_x left_y left_pupil right_x right_y right_pupil"),
    "eyelink": (
        "Gaze",
        "double64",
        "",
        "leftEyeX leftEyeY rightEyeX rightEyeY leftPupilArea rightPupilArea "
        "pixelsPerDegreeX pixelsPerDegreeY eyelink_timestamp LSL_timestamp",
    ),
    "gazepoint": ("gaze", "float32", "percent", "FPOGX FPOGY FPOGS FPOGD FPOGID FPOGV"),
}


class LslEmulator(Emulator):
    """Starts only where liblsl is confined to loopback. Its EyeLink tracks the right eye alone.

    Its Tobii declares 600 Hz at any rate and, as older builds do, fills a chunk of 1,200 before it sends.
    """

    def __init__(
        self,
        source: Tracker,
        screen: Screen,
        clock: Clock = host_time_s,
        *,
        sender: Sender = "tobii",
        name: str = "",
        labelled: bool = True,
        own_clock: bool = False,
    ) -> None:
        require_loopback()
        super().__init__(source, clock)
        self.name = name or f"emulated-{sender}-{uuid.uuid4().hex[:8]}"
        self._screen, self._sender, self._labelled = screen, sender, labelled
        self._outlet: Any = None
        # With `own_clock`, or after `reset_clock`, it is a sender that ignores the LSL clock.
        if not own_clock:
            self._device_ahead_s = -read_lsl_clock(clock).offset_s

    @property
    def spec(self) -> str:
        return f"lsl://{quote(self.name)}"

    def _listen(self) -> None:
        pylsl = load_pylsl()
        kind, number_format, unit, labels = _STREAMS[self._sender]
        count = len(labels.split())
        rate_hz, chunk = (600, 1200) if self._sender == "tobii" else (self.info.rate_hz or 0, 0)
        info = pylsl.StreamInfo(self.name, kind, count, rate_hz, number_format, self.name)
        info.desc().append_child("acquisition").append_child_value("model", EMULATOR_NAME)
        if self._labelled:
            channels = info.desc().append_child("channels")
            for label in labels.split():
                channel = channels.append_child("channel")
                channel.append_child_value("label", label).append_child_value("unit", unit)
        self._outlet = pylsl.StreamOutlet(info, chunk)

    def _serve(self, samples: Rows) -> None:
        for row, stamp_s in zip(self._values(samples).tolist(), samples["device_time_s"], strict=True):
            if self._sender == "gazepoint":
                stamp_s = self.device_time_s()
            self._outlet.push_sample(row, stamp_s, pushthrough=self._sender != "tobii")
            if self._sender == "eyelink":
                # It polls faster than the tracker samples.
                self._outlet.push_sample([*row[:-1], stamp_s + 0.0005], stamp_s + 0.0005)

    def _garble(self) -> None:
        # liblsl fixes the size and type of a sample, so only its numbers can be wrong.
        self._outlet.push_sample([np.inf] * self._outlet.channel_count, self.device_time_s())

    def _hang_up(self) -> None:
        self._outlet = None

    def _values(self, samples: Rows) -> Floats:
        width_px, height_px = self._screen.size_px
        time_s = samples["device_time_s"]
        columns: list[Any]
        if self._sender == "tobii":
            scales = {"x_px": width_px, "y_px": height_px, "pupil": 1}
            columns = [
                samples[f"{eye}_{part}"] / by for eye in ("left", "right") for part, by in scales.items()
            ]
        elif self._sender == "eyelink":
            x_px, y_px = (np.nan_to_num(samples[f"right_{axis}_px"], nan=-32768) for axis in "xy")
            area = np.nan_to_num(100 * samples["right_pupil"] ** 2)
            per_deg = self._screen.px_per_deg
            columns = [0, 0, x_px, y_px, 0, area, per_deg, per_deg, np.floor(1000 * time_s), time_s]
        else:
            # Only the flag tells that the position is stale.
            x, y = samples["x_px"] / width_px, samples["y_px"] / height_px
            columns = [np.nan_to_num(x, nan=0.5), np.nan_to_num(y, nan=0.5), time_s, 0, 1, np.isfinite(x)]
        return np.column_stack(np.broadcast_arrays(*columns))
