"""What every tracker can do (open, hand over what has arrived, close), and what some can."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Protocol, runtime_checkable

from gazeway.core.arrays import Rows
from gazeway.core.errors import GazewayError
from gazeway.core.markers import SceneFrame
from gazeway.core.samples import ClockJump, ClockOffset, TrackerInfo
from gazeway.core.view import Point

# By this, an emulator makes itself known as one, wherever its protocol has a place for a name.
EMULATOR_NAME = "Gazeway emulator"


@dataclass(frozen=True, eq=False)
class Reading:
    """All that arrived since the last read. `samples` has the dtype SAMPLE, in order of arrival."""

    samples: Rows
    clock_offsets: tuple[ClockOffset, ...] = ()
    clock_jumps: tuple[ClockJump, ...] = ()
    # Messages that were garbled or too large.
    skipped: int = 0
    # The tracker has been calibrated in its own software, so an earlier correction no longer holds.
    recalibrated: bool = False


class SpoiledCalibrationError(GazewayError):
    """A calibration went wrong, and the tracker no longer has the one before. It needs a new one."""


class Tracker(Protocol):
    def open(self) -> TrackerInfo:
        """Connect, or raise a GazewayError that names the likely cause. A lost link is then sought again."""

    def read(self) -> Reading:
        """Return at once. One thread calls this, every few milliseconds."""

    def close(self) -> None:
        """Safe to call twice, and after a failed `open`."""


@runtime_checkable
class Diagnosing(Protocol):
    def why_no_gaze(self) -> str:
        """The likely cause and its remedy, asked for while no gaze arrives. Returns at once."""


@runtime_checkable
class SceneSource(Protocol):
    def latest_frame(self) -> SceneFrame | None:
        """The newest frame, once; older ones are dropped. It may decode, so it has a thread to itself."""


@runtime_checkable
class Calibrating(Protocol):
    # True if the tracker's software shows targets in a window of its own, for which ours must make way.
    draws_own_targets: bool

    def calibrate(self, show_target: Callable[[Point], None], cancelled: Event) -> str:
        """Block until done and return the tracker's verdict in words, or raise a GazewayError.

        The error is a SpoiledCalibrationError unless the tracker still has its earlier calibration.
        `show_target` takes screen pixels, and returns once the target is on the participant's screen.
        """


@runtime_checkable
class SelfRecording(Protocol):
    """A tracker that records files of its own, on its own computer."""

    # Their names there, so far.
    own_files: list[str]

    def send(self, text: str, host_time_s: float) -> None:
        """Write a trial event into the file. Returns at once."""

    def fetch_files(self, session: Path) -> None:
        """After `close`: copy them beside the session, replacing nothing. A GazewayError names any left."""
