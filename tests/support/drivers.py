"""The emulator of each driver, for the conformance test, and a way to listen to a driver."""

import time
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module

import numpy as np

from gazeway.core.clock import host_time_s
from gazeway.core.samples import blank_samples
from gazeway.core.screen import Screen
from gazeway.recording.specs import Setting, parse_spec
from gazeway.simulation.tracker import SimulatedTracker
from tests.support.head_mounted import glasses_source

SCREEN = Screen(1920, 1080, 531.0, 299.0, 650.0)


def remote_source(rate_hz=120.0):
    return SimulatedTracker(SCREEN, host_time_s, seed=1, rate_hz=rate_hz, errors="none")


def device(module):
    """A module of support/devices, imported only when its driver is tested."""
    return import_module(f"tests.support.devices.{module}")


@dataclass(frozen=True)
class Emulated:
    # Gives an Emulator that has not been started, and that will send gaze with no calibration.
    make: Callable
    # False where the protocol has no place for the emulator to say what it is.
    says_simulated: bool = True


# By the driver's name in TRACKERS, and what tells two of one driver apart.
EMULATED = {
    "pupil": Emulated(lambda: device("pupil").PupilEmulator(glasses_source())),
    "neon": Emulated(lambda: device("neon").NeonEmulator(glasses_source())),
    "gazepoint": Emulated(lambda: device("gazepoint").GazepointEmulator(remote_source(150), SCREEN)),
    "tobii": Emulated(lambda: device("tobii").TobiiEmulator(remote_source(), SCREEN)),
    "tobii?sdk=2": Emulated(lambda: device("tobii").TobiiEmulator(remote_source(), SCREEN, "2")),
    "eyelink": Emulated(lambda: device("eyelink").EyeLinkEmulator(remote_source(500))),
    # The LSL clock counts from the computer's start, which may be too recent for a reset to show.
    "lsl": Emulated(lambda: device("lsl").LslEmulator(remote_source(), SCREEN, own_clock=True)),
    "tcp": Emulated(lambda: device("text").TcpTextEmulator(remote_source()), says_simulated=False),
    "udp": Emulated(lambda: device("text").UdpTextEmulator(remote_source(), SCREEN), says_simulated=False),
}


class Listener:
    """Gathers all that an open tracker hands over."""

    def __init__(self, tracker):
        self.tracker = tracker
        self.info = tracker.open()
        self.samples, self.offsets, self.jumps, self.skipped = blank_samples(0), [], [], 0

    def until(self, condition, timeout_s=20.0):
        deadline_s = host_time_s() + timeout_s
        while True:
            reading = self.tracker.read()
            self.samples = np.concatenate([self.samples, reading.samples])
            self.offsets += reading.clock_offsets
            self.jumps += reading.clock_jumps
            self.skipped += reading.skipped
            if condition():
                return
            assert host_time_s() < deadline_s, (
                f"waited in vain; the driver says: {self.tracker.why_no_gaze()}"
            )
            time.sleep(0.01)

    def fresh(self, count=10):
        """At least `count` samples that were taken from now on."""
        # The margin covers the error of a clock offset.
        since_s = host_time_s() + 0.05
        self.until(lambda: (self.samples["host_time_s"] > since_s).sum() >= count)
        return self.samples[self.samples["host_time_s"] > since_s]


def build(spec, screen=SCREEN, **setting):
    return parse_spec(spec).build(Setting(screen, host_time_s, 0, **setting))


@contextmanager
def listening(tracker):
    try:
        yield Listener(tracker)
    finally:
        tracker.close()
