"""The inlet: finds a stream by its name, and puts its samples on the host clock."""

import json
import math
from typing import Any

import numpy as np

from gazeway.core.arrays import Floats
from gazeway.core.clock import Clock
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.samples import ClockOffset, TrackerInfo
from gazeway.core.screen import Screen
from gazeway.trackers.capture import Capture
from gazeway.trackers.link import POLL_S, TIMEOUT_S, Link
from gazeway.trackers.lsl.channels import Channels, Stream, choose_channels
from gazeway.trackers.lsl.library import load_pylsl, read_lsl_clock
from gazeway.trackers.lsl.options import LslOptions
from gazeway.trackers.protocol import EMULATOR_NAME

_MAX_CHANNELS = 1024
# Every sender must have time to answer, or one of two namesakes would be taken for the only one.
_SEARCH_S, _SEARCHES = 0.75, 4
# A stamp that makes a sample younger or older than this on arrival is not on the sender's LSL clock.
_AGES_S = (-0.1, 2.0)


class LslTracker(Link):
    unreachable_advice = "Check that its sender is running, on this network, and allowed by the firewall."
    silent_advice = "Check that its sender is linked to the tracker, and that the tracker is recording."
    # liblsl measures the clock every two seconds, which shows that a silent sender is alive.
    silence_s = 6.0
    _channels: Channels

    def __init__(
        self, name: str, options: LslOptions, screen: Screen, clock: Clock, capture: Capture | None = None
    ) -> None:
        super().__init__(f'The LSL stream "{name}"', clock, capture)
        self._name, self._options, self._screen = name, options, screen
        self._computer = options.computer
        self._inlet: Any = None
        self._correction: ClockOffset | None = None
        self._corrected_at_s = math.nan
        self._last_identity = b""

    def _connect(self) -> TrackerInfo:
        pylsl = load_pylsl()
        found = self._find()
        if found.channel_format() == pylsl.cf_string or not 2 <= found.channel_count() <= _MAX_CHANNELS:
            raise GazewayError(
                f"{self.title} is not gaze, which is 2 to {_MAX_CHANNELS} channels of numbers. "
                "Name the tracker's stream."
            )
        # No processing flags, so that the stamps stay raw. liblsl's own recovery would hide a restart,
        # after which the channels and the clock may be different.
        # Older builds of Tobii's sender hold back 1,200 samples unless single ones are asked for.
        self._inlet = pylsl.StreamInlet(found, max_chunklen=1, recover=False, as_numpy=True)
        try:
            info = self._inlet.info(TIMEOUT_S)
            self._captured(info.as_xml().encode(), "description")
            self._channels = choose_channels(_describe(info), self._options)
            self._inlet.open_stream(TIMEOUT_S)
            self._measure_clock(TIMEOUT_S)
        except pylsl.util.TimeoutError:
            raise TimeoutError from None
        except pylsl.util.LostError:
            raise EOFError from None
        # After a loss, a namesake in another room must not take its place.
        self._computer = found.hostname()
        # No rate is taken from the stream: Tobii's sender declares 600 Hz for every tracker.
        return TrackerInfo(
            f"lsl {self._name}",
            pupil_unit=self._channels.pupil_unit,
            simulated=info.desc().child("acquisition").child_value("model") == EMULATOR_NAME,
        )

    def _receive(self) -> None:
        errors = load_pylsl().util
        try:
            values, stamps_s = self._inlet.pull_chunk(POLL_S, min_samples=1)
            arrival_s = self._clock()
            if len(stamps_s):
                self._take(np.asarray(values, np.float64), stamps_s, arrival_s)
            self._measure_clock(0.0)
        except errors.TimeoutError:
            pass
        except errors.LostError:
            raise EOFError from None

    def _disconnect(self) -> None:
        # pylsl closes an inlet when its last reference goes.
        self._inlet = self._correction = None

    def _find(self) -> Any:
        # All streams are listed, as liblsl's query by name fails on a name with an apostrophe.
        streams: list[Any] = []
        for _ in range(_SEARCHES):
            streams = load_pylsl().resolve_streams(_SEARCH_S)
            if self._computer:
                streams = [s for s in streams if s.hostname().casefold() == self._computer.casefold()]
            named = [stream for stream in streams if stream.name() == self._name]
            if len(named) == 1:
                return named[0]
            if named:
                computers = ", ".join(sorted(stream.hostname() for stream in named))
                raise GazewayError(
                    f'There are {len(named)} LSL streams "{self._name}", on: {computers}. '
                    "Stop the others, or add ?computer=NAME."
                )
            if self._closing.is_set() or self._info:
                break
        where = f" on {self._computer}" if self._computer else ""
        fault = f"{self.title} cannot be found{where}." if self._name else "Name a stream, as in lsl://NAME."
        others = suggest(self._name, (s.name() for s in streams)) if streams and not self._info else ""
        raise GazewayError(f"{fault} {self.unreachable_advice} {others}".strip())

    def _measure_clock(self, timeout_s: float) -> None:
        correction_s, sender_s, round_trip_s = self._inlet.time_correction_ex(timeout_s)
        if sender_s != self._corrected_at_s:
            self._corrected_at_s = sender_s
            offset_s = correction_s + read_lsl_clock(self._clock).offset_s
            self._correction = ClockOffset(sender_s + offset_s, offset_s, round_trip_s)
            self._heard()

    def _take(self, values: Floats, stamps_s: Floats, arrival_s: float) -> None:
        if self._capture is not None:
            for stamp_s, row in zip(stamps_s.tolist(), values.tolist(), strict=True):
                self._captured(json.dumps([stamp_s, *row]).encode(), "sample")
        kept = np.isfinite(stamps_s) & ~np.isinf(values[:, list(self._channels.columns.values())]).any(axis=1)
        for _ in range(np.count_nonzero(~kept)):
            self._skip("Its numbers are infinite.")
        if self._channels.identity:
            for index, row in enumerate(values[:, self._channels.identity]):
                kept[index] &= row.tobytes() != self._last_identity
                self._last_identity = row.tobytes()
        if not kept.any():
            return
        samples = self._channels.samples(values[kept], self._screen)
        samples["device_time_s"] = stamps_s[kept]
        # Some senders stamp with the tracker's clock, of which LSL's correction says nothing.
        if correction := self._correction:
            age_s = arrival_s - samples["device_time_s"][-1] - correction.offset_s
            if _AGES_S[0] < age_s < _AGES_S[1]:
                self._device_clock.measured(correction)
                self._correction = None
        self._deliver(samples, arrival_s)


def _describe(info: Any) -> Stream:
    labels, units = [], []
    # Past the last channel that is described, every value is empty.
    channel = info.desc().child("channels").child("channel")
    for _ in range(info.channel_count()):
        labels.append(channel.child_value("label").strip())
        units.append(channel.child_value("unit").strip())
        channel = channel.next_sibling("channel")
    return Stream(info.name(), tuple(labels), tuple(units))
