"""Puts a device's time stamps on the host clock, through drift, resets and late delivery."""

import heapq
import math
import threading
from collections import deque
from collections.abc import Callable
from statistics import median_low

import numpy as np

from gazeway.core.arrays import Floats
from gazeway.core.clock import Clock
from gazeway.core.samples import ClockJump, ClockOffset

# A smaller step of the device's clock is followed like drift.
_JUMP_S = 0.1
# A sample that is further out of order than this is not taken at its word.
_DISORDER_S = 2.0
# A reset is believed when this many samples, over this long, have all agreed with it.
_PROOF_SAMPLES, _PROOF_S = 3, 0.25
# The window counts only slots in which something arrived, so that a stall does not empty it.
_SLOT_S, _SLOTS = 0.25, 80
_PACE_SLOTS = 4
_MAX_DRIFT = 100e-6
_SYNC_INTERVAL_S = 2.0


class _Epoch:
    """The device's clock between two resets. A sample's lag is its arrival time minus its stamp."""

    def __init__(self, first_device_s: float, latency_s: float) -> None:
        self.first_device_s = self._last_device_s = self.reached_device_s = first_device_s
        self.first_arrival_s = self.last_lag_s = self.least_lag_s = math.nan
        self.count = 0
        self.trip: ClockOffset | None = None
        self.slot_lags_s: deque[float] = deque(maxlen=_SLOTS)
        self._slot_end_s = -math.inf
        self._inherited_latency_s = latency_s

    @property
    def offset_s(self) -> float:
        return self.trip.offset_s if self.trip else self.least_lag_s - self._inherited_latency_s

    @property
    def latency_s(self) -> float:
        """The least time from sampling to arrival, which only round trips reveal."""
        return self.least_lag_s - self.offset_s if self.trip and self.count else self._inherited_latency_s

    def fits(self, device_s: float, arrival_s: float, disorder_s: float) -> bool:
        step_s = device_s - self._last_device_s
        # A backlog also runs ahead of the offset known so far, but in small steps.
        from_the_future = step_s > _JUMP_S and device_s + self.offset_s > arrival_s + _JUMP_S
        return device_s >= self.reached_device_s - disorder_s and not from_the_future

    def has_fallen_behind(self) -> bool:
        """A backlog shrinks. Samples that keep pace but stay very late come from a clock that paused."""
        if self.trip or self.last_lag_s - self.least_lag_s < _DISORDER_S:
            return False
        lags_s = list(self.slot_lags_s)[-_PACE_SLOTS:]
        return max(lags_s) - min(lags_s) < _JUMP_S and min(lags_s) - self.least_lag_s > _DISORDER_S

    def add(self, device_s: float, arrival_s: float) -> None:
        if not self.count:
            self.first_arrival_s = arrival_s
        self.count += 1
        # It takes two stamps to move this on, as one may be wild.
        self.reached_device_s = max(self.reached_device_s, min(device_s, self._last_device_s))
        self._last_device_s = device_s
        lag_s = self.last_lag_s = arrival_s - device_s
        if arrival_s >= self._slot_end_s or not self.slot_lags_s:
            self._slot_end_s = arrival_s + _SLOT_S
            self.slot_lags_s.append(lag_s)
        elif lag_s < self.slot_lags_s[-1]:
            self.slot_lags_s[-1] = lag_s
        else:
            return
        # The runner-up, once there is a choice, as one stamp that is a little early could hold the minimum.
        self.least_lag_s = heapq.nsmallest(2 if len(self.slot_lags_s) > 3 else 1, self.slot_lags_s)[-1]


class DeviceClock:
    """Safe from any thread.

    The offset comes from round trips where the driver makes them. Otherwise it is the least lag of the last
    20 s, which leaves every host time late by the quickest delivery.
    """

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._epoch: _Epoch | None = None
        # The epoch before, for samples that were under way at a reset, and one that awaits its proof.
        self._former: _Epoch | None = None
        self._rival: _Epoch | None = None
        self._former_until_s = self._connected_s = self._next_sync_s = self._next_report_s = -math.inf
        self._offsets: list[ClockOffset] = []
        self._jumps: list[ClockJump] = []

    @property
    def sync_due(self) -> bool:
        """Every two seconds, and at once after a reconnection or a reset."""
        return self._clock() >= self._next_sync_s

    def synchronise(self, ask_device_s: Callable[[], float], rounds: int = 8) -> None:
        """Ask the device for its time several times, and go by the shortest round trip."""
        trips = []
        for _ in range(rounds):
            sent_s, device_s, received_s = self._clock(), ask_device_s(), self._clock()
            if math.isfinite(device_s):
                middle_s = (sent_s + received_s) / 2
                trips.append(ClockOffset(middle_s, middle_s - device_s, received_s - sent_s))
        if trips:
            usual_s = median_low(trip.offset_s for trip in trips)
            agreeing = [trip for trip in trips if abs(trip.offset_s - usual_s) < _JUMP_S]
            self.measured(min(agreeing, key=lambda trip: trip.round_trip_s))

    def measured(self, trip: ClockOffset) -> None:
        """Take a round trip that the driver or its library has made."""
        with self._lock:
            self._offsets.append(trip)
            epoch, device_s = self._epoch, trip.host_time_s - trip.offset_s
            doubt_s = (trip.round_trip_s + (epoch.trip.round_trip_s if epoch and epoch.trip else 0)) / 2
            # Without an earlier round trip, the offset so far still holds an unknown latency.
            tolerance_s = doubt_s + (_JUMP_S if epoch and epoch.trip else _DISORDER_S)
            if epoch is None or abs(trip.offset_s - epoch.offset_s) > tolerance_s:
                # The samples may have shown the reset first, and so tell better when it was.
                if (rival := self._rival) and abs(rival.offset_s - trip.offset_s) < _JUMP_S:
                    device_s = rival.first_device_s
                fresh = _Epoch(device_s, epoch.latency_s if epoch else 0.0)
                fresh.trip = trip
                # Samples that are on their way were taken before this.
                fresh.reached_device_s -= _DISORDER_S
                self._begin(fresh, trip.host_time_s)
            elif epoch.trip is None or _supersedes(trip, epoch.trip):
                epoch.trip = trip
            self._next_sync_s = trip.host_time_s + _SYNC_INTERVAL_S

    def reconnected(self) -> None:
        """Nothing that arrives from now on is much older than this, whatever its stamp says."""
        with self._lock:
            self._connected_s, self._next_sync_s, self._rival = self._clock(), -math.inf, None
            if self._epoch:
                self._epoch.slot_lags_s.clear()

    def stamp(self, device_s: Floats, arrival_s: float) -> Floats:
        """Host times for gaze samples that arrived together. One with no stamp gets its arrival time."""
        with self._lock:
            epochs = [self._place(t, arrival_s) if math.isfinite(t) else None for t in device_s.tolist()]
            offsets_s = [epoch.offset_s if epoch else math.nan for epoch in epochs]
            if self._epoch and not self._epoch.trip and arrival_s >= self._next_report_s:
                self._next_report_s = arrival_s + _SYNC_INTERVAL_S
                self._offsets.append(ClockOffset(arrival_s, self._epoch.offset_s, math.nan))
        # By way of the lag, so that a huge stamp does not round the arrival time away.
        host_s: Floats = arrival_s - np.fmax(arrival_s - device_s - offsets_s, 0)
        return host_s

    def host_time_s(self, device_s: float, arrival_s: float) -> float:
        """The host time of a stamp from another stream, such as a scene frame's.

        NaN if it fits no clock that is known.
        """
        with self._lock:
            for epoch in (self._epoch, self._rival, self._former):
                if epoch and -_JUMP_S < arrival_s - (host_s := device_s + epoch.offset_s) < 5 * _DISORDER_S:
                    return min(host_s, arrival_s)
        return math.nan

    def take(self) -> tuple[tuple[ClockOffset, ...], tuple[ClockJump, ...]]:
        """What has been found since the last call. An offset from arrivals has NaN for its round trip."""
        with self._lock:
            found = tuple(self._offsets), tuple(self._jumps)
            self._offsets, self._jumps = [], []
        return found

    def _place(self, device_s: float, arrival_s: float) -> _Epoch:
        """The epoch by which this sample is timed."""
        if self._epoch is None:
            self._epoch = _Epoch(device_s, 0.0)
        epoch, rival, former = self._epoch, self._rival, self._former
        lag_s = arrival_s - device_s
        if (
            former
            and arrival_s < self._former_until_s
            and abs(lag_s - former.offset_s) < min(abs(lag_s - epoch.offset_s), _DISORDER_S)
        ):
            # A device may tell its new time for a while before its stamps follow.
            if not epoch.count:
                self._former_until_s = arrival_s + _DISORDER_S
            return former
        stale = device_s + epoch.offset_s + epoch.latency_s < self._connected_s - _DISORDER_S / 4
        if rival and not (
            rival.fits(device_s, arrival_s, _DISORDER_S)
            and abs(lag_s - rival.last_lag_s)
            < abs(lag_s - (epoch.last_lag_s if epoch.count else epoch.offset_s))
        ):
            rival = None
        if rival is None and not stale and epoch.fits(device_s, arrival_s, _JUMP_S):
            self._rival = None
            epoch.add(device_s, arrival_s)
            if epoch.has_fallen_behind():
                epoch = _Epoch(device_s, 0.0)
                epoch.add(device_s, arrival_s)
                self._begin(epoch, arrival_s)
            return epoch
        rival = self._rival = rival or _Epoch(device_s, epoch.latency_s)
        rival.add(device_s, arrival_s)
        if rival.count >= _PROOF_SAMPLES and arrival_s - rival.first_arrival_s >= _PROOF_S:
            self._begin(rival, arrival_s)
            return rival
        return epoch if not stale and epoch.fits(device_s, arrival_s, _DISORDER_S) else rival

    def _begin(self, epoch: _Epoch, now_s: float) -> None:
        old = self._epoch
        # A wild first stamp is no clock that could have been reset.
        if old and (old.trip or old.count >= _PROOF_SAMPLES):
            host_s = epoch.first_device_s + epoch.offset_s
            self._jumps.append(ClockJump(host_s, host_s - old.offset_s, epoch.first_device_s))
            self._former, self._former_until_s = old, now_s + _DISORDER_S
        self._epoch, self._rival = epoch, None
        self._next_sync_s = self._next_report_s = -math.inf


def _supersedes(new: ClockOffset, old: ClockOffset) -> bool:
    """A slow round trip says less than a quick one from a moment ago, unless the two cannot both be true."""
    old_doubt_s = old.round_trip_s / 2 + _MAX_DRIFT * (new.host_time_s - old.host_time_s)
    new_doubt_s = new.round_trip_s / 2
    return new_doubt_s <= old_doubt_s or abs(new.offset_s - old.offset_s) > new_doubt_s + old_doubt_s
