"""The host clock, on which samples and stimulus events meet."""

import sys
import time
from collections.abc import Callable

Clock = Callable[[], float]


def host_time_s() -> float:
    """Seconds from an arbitrary origin, the same in every process, never stepping back."""
    # Before Python 3.13, time.monotonic() ticks only every 15.6 ms on Windows.
    return time.perf_counter()


def slept_s() -> float:
    """Seconds that grow by the time for which the computer sleeps, where the host clock stops in sleep."""
    if sys.platform == "win32":
        return 0.0
    counts_sleep = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
    # A wait between the readings would look like sleep, but can only make one of them too large.
    return min(-host_time_s() + time.clock_gettime(counts_sleep) for _ in range(2))


class ManualClock:
    """A clock that moves only when told to, so that a session can run faster than real time."""

    def __init__(self, start_s: float = 0.0) -> None:
        self._now_s = start_s

    def __call__(self) -> float:
        return self._now_s

    def advance(self, by_s: float) -> None:
        self._now_s += by_s
