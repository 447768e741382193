"""All that the drivers of real trackers share, so that each of them is only its protocol."""

import importlib
import logging
import socket
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import requires
from types import ModuleType

import numpy as np

from gazeway.core.arrays import Rows
from gazeway.core.bundled import IS_CHECKOUT
from gazeway.core.clock import Clock, host_time_s
from gazeway.core.errors import GazewayError
from gazeway.core.lost_gaze import is_lost
from gazeway.core.samples import GAZE_PREFIXES, TrackerInfo, blank_samples
from gazeway.trackers.capture import Capture
from gazeway.trackers.clocks import DeviceClock
from gazeway.trackers.protocol import Reading

# How long `_receive` may wait for a message, and how long any step of `_connect` for an answer.
POLL_S = 0.05
TIMEOUT_S = 3.0
_RETRY_S = 0.25
_RECENT_S = 2.0
_POINTS = [(f"{prefix}x_px", f"{prefix}y_px") for prefix in GAZE_PREFIXES]
_log = logging.getLogger(__name__)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a vendor's package, or say how to install it."""
    try:
        return importlib.import_module(module)
    # A package whose native library is missing raises one of the last two.
    except (ImportError, OSError, RuntimeError) as error:
        raise GazewayError(
            f'This needs the package "{module}", which could not be loaded ({error}). '
            f"Install it with: {install_command(extra)}"
        ) from None


def install_command(extra: str) -> str:
    """The line that installs a tracker's extra into the Python that runs Gazeway."""
    if IS_CHECKOUT:
        return f"python main.py install {extra}"
    # The packages themselves: asked for "gazeway[extra]", pip might fetch another project of that name.
    listed = (each.partition(";") for each in requires("gazeway") or ())
    packages = [f'"{package.strip()}"' for package, _, marker in listed if extra in marker]
    # The Start menu runs pythonw.exe, under which pip would print nothing.
    python = sys.executable.replace("pythonw.exe", "python.exe")
    python = f'"{python}"' if " " in python else python
    return f"{python} -m pip install {' '.join(packages)}"


class Link(ABC):
    """A Tracker that receives on a thread of its own and seeks a lost connection again.

    `_connect`, `_receive` and `_disconnect` all run on that thread. Any exception from the first two ends
    the connection; the text of a GazewayError reaches the operator as it is.
    """

    # What to check when the device cannot be reached, and when it is reached but sends no gaze.
    unreachable_advice = "Check that the tracker's software is running, and that the address is right."
    silent_advice = "Check that the tracker is plugged in and calibrated."
    # After this long with no `_deliver` or `_heard`, the connection is made afresh.
    silence_s = 3.0

    def __init__(self, title: str, clock: Clock, capture: Capture | None = None) -> None:
        """`title` begins sentences, as "Pupil Capture at 127.0.0.1:50020" does."""
        self.title = title
        self._clock = clock
        self._capture = capture
        self._device_clock = DeviceClock(clock)
        self._closing = threading.Event()
        self._settled = threading.Event()
        self._link_thread: threading.Thread | None = None
        self._info: TrackerInfo | None = None
        self._trouble: str | None = None
        self._inbox_lock = threading.Lock()
        self._inbox: list[Rows] = []
        self._skipped = 0
        self._recalibrated = False
        self._skip_reason = ""
        # In real time, whatever clock stamps the samples.
        self._heard_s = self._delivered_s = self._skipped_s = -np.inf

    @abstractmethod
    def _connect(self) -> TrackerInfo:
        """Connect and start the stream. Every wait has a time limit."""

    @abstractmethod
    def _receive(self) -> None:
        """Wait up to about POLL_S, and `_deliver` what came. Called over and over."""

    @abstractmethod
    def _disconnect(self) -> None:
        """Release everything. Follows every `_connect`, even one that failed half way."""

    def _why_silent(self) -> str:
        """Why a connected device sends no gaze. Called from another thread."""
        return f"{self.title} is connected but sends no gaze. {self.silent_advice}"

    def open(self) -> TrackerInfo:
        self.close()
        self._closing.clear()
        self._settled.clear()
        self._info = self._trouble = None
        self._link_thread = threading.Thread(target=self._keep_linked, name="tracker link", daemon=True)
        self._link_thread.start()
        self._settled.wait()
        return self._opened()

    def read(self) -> Reading:
        with self._inbox_lock:
            batches, skipped, recalibrated = self._inbox, self._skipped, self._recalibrated
            self._inbox, self._skipped, self._recalibrated = [], 0, False
        samples = np.concatenate(batches) if batches else blank_samples(0)
        return Reading(samples, *self._device_clock.take(), skipped, recalibrated)

    def close(self) -> None:
        self._closing.set()
        if thread := self._link_thread:
            thread.join(3 * TIMEOUT_S)
        self._link_thread = None

    def why_no_gaze(self) -> str:
        now_s = host_time_s()
        if trouble := self._trouble:
            return trouble
        if now_s - self._delivered_s < _RECENT_S / 4:
            return (
                f"{self.title} sends samples but finds no eyes. "
                "Check the participant's position, and that the tracker is calibrated."
            )
        if now_s - self._skipped_s < _RECENT_S:
            return f"{self.title} sends messages that cannot be read. {self._skip_reason}".strip()
        return self._why_silent()

    def _deliver(self, samples: Rows, arrival_s: float | None = None) -> None:
        """Hand over samples with `device_time_s` and positions. Safe from any thread.

        Positions have been through `lost_as_nan` while they were still in the device's own unit.
        This fills in the arrival and host times, and the mean of the valid eyes where `x_px` is NaN.
        """
        if not len(samples):
            return
        arrival_s = self._clock() if arrival_s is None else arrival_s
        samples["arrival_time_s"] = arrival_s
        samples["host_time_s"] = self._device_clock.stamp(samples["device_time_s"], arrival_s)
        _complete_positions(samples)
        with self._inbox_lock:
            self._inbox.append(samples)
        self._heard_s = self._delivered_s = host_time_s()

    def _heard(self) -> None:
        """The device is alive, though it may have no gaze to send."""
        self._heard_s = host_time_s()

    def _calibrated_elsewhere(self) -> None:
        """The device has a new calibration that Gazeway did not ask for."""
        with self._inbox_lock:
            self._recalibrated = True

    def _captured(self, message: bytes, channel: str = "") -> None:
        """Call with every raw message, before it is parsed."""
        if self._capture is not None:
            self._capture.add(self._clock(), message, channel)

    def _skip(self, reason: str = "") -> None:
        """Count a garbled or oversized message. `reason`, a sentence, is shown if nothing else comes."""
        with self._inbox_lock:
            self._skipped += 1
        self._skip_reason, self._skipped_s = reason, host_time_s()

    @contextmanager
    def _skipping_garbled(self) -> Iterator[None]:
        """Around the parsing of one message: whatever it raises, that message is counted and skipped."""
        try:
            yield
        except Exception as error:
            self._skip(str(error) if isinstance(error, GazewayError) else "")

    def _opened(self) -> TrackerInfo:
        if self._info is None:
            self.close()
            raise GazewayError(self._trouble)
        return self._info

    def _keep_linked(self) -> None:
        try:
            self._hold_connection()
            while self._info and not self._closing.wait(_RETRY_S):
                self._hold_connection()
        finally:
            self._settled.set()

    def _hold_connection(self) -> None:
        try:
            self._device_clock.reconnected()
            info = self._connect()
            self._info, self._trouble = self._info or info, None
            self._settled.set()
            self._heard()
            while not self._closing.is_set():
                # Timed from before the wait, so that a stall of this computer is not taken for silence.
                asked_s = host_time_s()
                self._receive()
                if asked_s - self._heard_s > self.silence_s:
                    break
        except Exception as error:
            self._trouble = self._explain(error)
        finally:
            try:
                self._disconnect()
            except Exception:
                _log.exception("%s did not disconnect", self.title)

    def _explain(self, error: Exception) -> str:
        if isinstance(error, GazewayError):
            return str(error)
        if isinstance(error, ConnectionRefusedError):
            what = "refuses the connection"
        elif isinstance(error, socket.gaierror):
            what = "cannot be found, as no computer has that name"
        elif isinstance(error, TimeoutError):
            what = "does not answer"
        elif isinstance(error, ConnectionError | EOFError):
            what = "has closed the connection"
        else:
            _log.debug("%s failed", self.title, exc_info=error)
            what = f"cannot be reached ({str(error) or type(error).__name__})"
        return f"{self.title} {what}. {self.unreachable_advice}"


def _complete_positions(samples: Rows) -> None:
    """A point is whole or it is lost, and the eyes stand in for a missing combined point."""
    xy_px = np.array([[samples[x], samples[y]] for x, y in _POINTS])
    # In pixels from the top left, a real position may equal a code.
    seen = ~is_lost(xy_px.swapaxes(1, 2), codes=())[:, None]
    with np.errstate(invalid="ignore"):
        mean_px = np.where(seen[1:], xy_px[1:], 0).sum(axis=0) / seen[1:].sum(axis=0)
    xy_px = np.where(seen, xy_px, np.nan)
    xy_px[0] = np.where(seen[0], xy_px[0], mean_px)
    for (x, y), point_px in zip(_POINTS, xy_px, strict=True):
        samples[x], samples[y] = point_px
