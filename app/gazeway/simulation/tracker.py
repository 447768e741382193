"""A tracker in front of a simulated participant."""

import math

import numpy as np

from gazeway.core.arrays import Floats
from gazeway.core.clock import Clock
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.samples import ClockOffset, TrackerInfo
from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.sessions.events import Responded
from gazeway.simulation.aims import Script
from gazeway.simulation.browsing import Browsing
from gazeway.simulation.errors import PRESETS, Sensor, TrackerErrors
from gazeway.simulation.participant import Participant
from gazeway.stimuli.displays import Display
from gazeway.trackers.protocol import Reading

MIN_RATE_HZ, MAX_RATE_HZ = 25, 2000
_SYNC_INTERVAL_S = 5.0


class SimulatedTracker:
    """`read` makes every sample up to `clock()`. `show` and `response` are safe from another thread.

    The truth is in `participant` (the looks) and `sensor` (the tracker's bias).
    """

    def __init__(
        self,
        screen: Screen,
        clock: Clock,
        *,
        seed: int,
        rate_hz: float = 120.0,
        errors: str | TrackerErrors = "remote",
        browsing: Browsing = "by-phase",
    ) -> None:
        if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
            raise GazewayError(
                f"The simulated tracker cannot run at {rate_hz:g} Hz. "
                f"Give a rate from {MIN_RATE_HZ} to {MAX_RATE_HZ}."
            )
        if isinstance(errors, str):
            if errors not in PRESETS:
                raise GazewayError(f'There are no simulated errors "{errors}". {suggest(errors, PRESETS)}')
            errors = PRESETS[errors]
        self._clock = clock
        self._rate_hz = float(rate_hz)
        self._opened_s = clock()
        self._samples_made = self._offsets_made = 0
        rng = np.random.default_rng([abs(seed), seed < 0, 1])
        self.participant = Participant(screen, seed=seed, start_s=self._opened_s, browsing=browsing)
        self.sensor = Sensor(errors, screen, rng)
        # The device was switched on a while ago, and its quartz runs a little fast or slow.
        self._device_opened_s = rng.uniform(100, 10_000)
        self._device_pace = 1 + rng.uniform(-30e-6, 30e-6)

    def open(self) -> TrackerInfo:
        if not self._samples_made:
            self._opened_s = self._clock()
        return TrackerInfo("simulated", rate_hz=self._rate_hz, pupil_unit="mm", simulated=True)

    def read(self) -> Reading:
        now_s = self._clock()
        elapsed_s = self._due_s(self._samples_made, 1 / self._rate_hz, now_s)
        self._samples_made += len(elapsed_s)
        host_time_s = self._opened_s + elapsed_s
        samples = self.sensor.measure(elapsed_s, self.participant.gaze(host_time_s))
        samples["host_time_s"] = host_time_s
        samples["device_time_s"] = self._device_time_s(elapsed_s)
        samples["arrival_time_s"] = np.maximum(now_s, host_time_s)

        synced_s = self._due_s(self._offsets_made, _SYNC_INTERVAL_S, now_s)
        self._offsets_made += len(synced_s)
        pairs_s = zip(
            (self._opened_s + synced_s).tolist(), self._device_time_s(synced_s).tolist(), strict=True
        )
        return Reading(samples, tuple(ClockOffset(host, host - device, 0.0) for host, device in pairs_s))

    def close(self) -> None:
        """There is nothing to release."""

    def show(self, display: Display, onset_s: float, script: Script | None = None) -> None:
        """What the person sees from `onset_s` on."""
        self.participant.show(display, onset_s, script)

    def response(self) -> Responded | None:
        """The person's response, given once, when they are done with this display.

        A phase that only time ends gets none.
        """
        return self.participant.response(self._clock())

    def moved_view(self) -> View | None:
        """Where the person has the map now, if they have moved it since this was last asked."""
        return self.participant.moved_view(self._clock())

    def _due_s(self, made: int, interval_s: float, now_s: float) -> Floats:
        """The times since opening of the ticks that are due and not yet made."""
        # A clock that is advanced in steps falls a rounding error short of a tick.
        due = math.floor((now_s - self._opened_s + 1e-9) / interval_s) + 1
        return np.arange(made, due, dtype=np.float64) * interval_s

    def _device_time_s(self, elapsed_s: Floats) -> Floats:
        return self._device_opened_s + elapsed_s * self._device_pace
