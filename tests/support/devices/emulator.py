"""The face that every emulated device has, and the faults that it can be told to show."""

import socket
import threading
from abc import ABC, abstractmethod
from typing import Self

import numpy as np

from gazeway.core.arrays import Rows
from gazeway.core.clock import Clock, host_time_s
from gazeway.core.samples import GAZE_PREFIXES
from gazeway.core.view import Point
from gazeway.trackers.protocol import Tracker

# An emulator binds this address and no other.
LOOPBACK = "127.0.0.1"


def free_port(kind: socket.SocketKind = socket.SOCK_STREAM) -> int:
    with socket.socket(socket.AF_INET, kind) as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


class Emulator(ABC):
    """Sends the gaze of `source`, a simulated tracker on the same `clock`, in a device's protocol.

    `_listen`, `_serve`, `_garble` and `_hang_up` all run on one thread of the emulator's own.
    """

    # The pause between two calls of `_serve`.
    tick_s = 0.004

    def __init__(self, source: Tracker, clock: Clock = host_time_s) -> None:
        self.source = source
        self.info = source.open()
        # 0 until the first start, and the same from then on.
        self.port = 0
        self.withholding = False
        self._clock = clock
        self._device_ahead_s = 74_701.0 - clock()
        self._fixed_px: Point | None = None
        self._garbage_due = threading.Event()
        self._stopping = threading.Event()
        self._listening = threading.Event()
        self._failure: Exception | None = None
        self._serving_thread: threading.Thread | None = None

    @property
    @abstractmethod
    def spec(self) -> str:
        """The SPEC that reaches this emulator, once it has started."""

    @abstractmethod
    def _listen(self) -> None:
        """Bind LOOPBACK at `port`. If that is 0, take a free one and set it."""

    @abstractmethod
    def _serve(self, samples: Rows) -> None:
        """Answer requests and send these samples, which may be none. Their device times are set."""

    @abstractmethod
    def _garble(self) -> None:
        """Send at least one garbled message, and an oversized one if the protocol can carry it."""

    @abstractmethod
    def _hang_up(self) -> None:
        """Release everything, as a program that quits does."""

    def start(self) -> Self:
        """Returns once a driver can connect."""
        if self._serving_thread is None:
            self._stopping.clear()
            self._listening.clear()
            self._serving_thread = threading.Thread(target=self._run_device, name="emulator", daemon=True)
            self._serving_thread.start()
            self._listening.wait()
            if self._failure:
                self.stop()
        return self

    def stop(self) -> None:
        """Safe to call twice. Raises whatever ended the emulator early."""
        self._stopping.set()
        if self._serving_thread:
            self._serving_thread.join()
        failure, self._failure, self._serving_thread = self._failure, None, None
        if failure:
            raise failure

    def restart(self) -> None:
        self.stop()
        self.start()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def device_time_s(self) -> float:
        return self._clock() + self._device_ahead_s

    def reset_clock(self, to_s: float = 34.0) -> None:
        self._device_ahead_s = to_s - self._clock()

    def withhold_gaze(self, withholding: bool = True) -> None:
        """Stay connected, but send no samples."""
        self.withholding = withholding

    def fix_gaze(self, xy_px: Point | None) -> None:
        """Report this point of the gaze frame for both eyes. NaN loses the eyes, and None frees them."""
        self._fixed_px = xy_px

    def send_garbage(self) -> None:
        self._garbage_due.set()

    def _run_device(self) -> None:
        try:
            try:
                self._listen()
                # What the eyes did while the device was off is never sent.
                self.source.read()
                self._listening.set()
                while not self._stopping.wait(self.tick_s):
                    self._serve(self._due_samples())
                    if self._garbage_due.is_set():
                        self._garbage_due.clear()
                        self._garble()
            finally:
                self._hang_up()
        except Exception as error:
            self._failure = error
        finally:
            self._listening.set()

    def _due_samples(self) -> Rows:
        samples = self.source.read().samples
        samples["device_time_s"] = samples["host_time_s"] + self._device_ahead_s
        if fixed_px := self._fixed_px:
            seen = bool(np.isfinite(fixed_px).all())
            for eye in GAZE_PREFIXES:
                samples[f"{eye}x_px"], samples[f"{eye}y_px"] = fixed_px
            samples["left_pupil"] = samples["right_pupil"] = 3.5 if seen else np.nan
            samples["confidence"] = float(seen)
        return samples[:0] if self.withholding else samples
