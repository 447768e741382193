"""An open tracker. It serves the set-up screen, and then the one session that is recorded with it."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np

from gazeway.core.artefacts import off_screen
from gazeway.core.errors import GazewayError
from gazeway.core.gaze import Gaze
from gazeway.quality.correction import Correction
from gazeway.recording.acquisition import Acquisition
from gazeway.recording.calibration import Calibration
from gazeway.recording.history import LIVE_S
from gazeway.recording.live import GazeFeed, LiveGaze
from gazeway.recording.specs import Setting
from gazeway.recording.stamps import TIMING_S, why_wrong_stamps
from gazeway.sessions.events import Calibrated
from gazeway.sessions.writing.writer import SessionWriter
from gazeway.trackers.link import Link
from gazeway.trackers.mouse import MouseTracker
from gazeway.trackers.protocol import Calibrating, Diagnosing, SceneSource, Tracker

if TYPE_CHECKING:
    from gazeway.recording.scene import MarkerSearch

_POLL_S = 0.005
GAZE_WAIT_S = 5.0
# Some trackers send a sample up to a tenth of a second after a later one.
_OVERTAKEN_S = 0.15
_LATEST_S = 3.0
_NO_SAMPLES = "Check the cable, and that the tracker's own software is running and calibrated."
_NO_EYES = "Check that the participant is in front of the tracker, and that it is calibrated."
_NO_CAMERA = "Check that the scene camera is attached and on."
_CALIBRATED_ELSEWHERE = "Calibrated in the tracker's own software."
NO_VIDEO = "No scene video arrives, so the gaze cannot be placed on the screen."


class Connection:
    """An open tracker, with its recent gaze and the correction in force.

    `Connection(spec.build(setting), setting).start()`, and in the end `close`.

    Making one, waiting and closing block. All the rest returns at once and is safe from any thread.
    A head-mounted tracker needs `setting.markers`, from `TrackerSpec.markers`.
    """

    def __init__(self, tracker: Tracker, setting: Setting, *, keep_s: float = 60.0) -> None:
        self.tracker, self.screen, self.clock = tracker, setting.screen, setting.clock
        self.markers = setting.markers
        try:
            self.info = tracker.open()
            # Head-mounted trackers only. `scene.view` is the newest frame and what was found in it.
            self.scene = self._open_scene(keep_s) if self.info.gaze_frame == "scene" else None
        except BaseException:
            tracker.close()
            raise
        self.acquisition = Acquisition(
            tracker, self.clock, keep_s, partial(self.note_calibration, True, _CALIBRATED_ELSEWHERE)
        )
        self.gaze = GazeFeed(self.acquisition.samples, self.scene, self.screen, may_rest=self.is_mouse)
        # From the validation accepted last, until the tracker is calibrated again.
        self.correction: Correction | None = None
        # The one under way, or else the latest.
        self.calibration: Calibration | None = None
        # Why the tracker's gaze cannot be used until it is calibrated again. Empty if it can.
        self.spoiled_calibration = ""
        self._threads: list[threading.Thread] = []
        self._closing = threading.Event()

    @property
    def is_mouse(self) -> bool:
        return isinstance(self.tracker, MouseTracker)

    @property
    def can_calibrate(self) -> bool:
        """Whether Gazeway can run this tracker's calibration.

        If not, the tracker needs no calibration or gets it in its own software.
        """
        return isinstance(self.tracker, Calibrating)

    def start(self) -> Self:
        """Read in threads from now on. With a clock that is not the real one, call `poll` instead."""
        polls = {"acquisition": self.acquisition.poll} | ({"scene": self.scene.poll} if self.scene else {})
        for name, poll in polls.items():
            self._threads.append(threading.Thread(target=self._repeat, args=(poll,), name=name, daemon=True))
            self._threads[-1].start()
        return self

    def poll(self) -> None:
        self.acquisition.poll()
        if self.scene:
            self.scene.poll()

    def live(self) -> LiveGaze:
        """The last two seconds of gaze, on the screen and corrected."""
        return self.gaze.live(self.clock(), self.correction)

    def recent_gaze(self) -> Gaze:
        """As `live`, but lost where it is off the screen, and in milliseconds of the host clock."""
        now_s = self.clock()
        live = self.gaze.live(now_s, self.correction)
        xy_px = np.where(off_screen(live.xy_px, self.screen)[:, None], np.nan, live.xy_px)
        return Gaze((now_s - live.age_s) * 1000, xy_px)

    def why_silent(self) -> str:
        """The likely cause and its remedy, while no sample comes."""
        if self.acquisition.mishap:
            return self.acquisition.mishap
        return (isinstance(self.tracker, Diagnosing) and self.tracker.why_no_gaze()) or _NO_SAMPLES

    def why_no_gaze(self) -> str:
        """Why a session cannot start now, with the likely cause. Empty if it can."""
        if self.acquisition.failure or self.is_mouse:
            return self.acquisition.failure or ""
        if self.spoiled_calibration:
            return self.spoiled_calibration
        rows = self.acquisition.samples.since(self.clock() - LIVE_S)
        if self.acquisition.silent or not len(rows):
            return f"The tracker sends no gaze. {self.why_silent()}"
        if not np.isfinite(rows["x_px"]).any():
            return f"The tracker sends samples, but with no gaze in them. {_NO_EYES}"
        if self.scene and not self.scene.view:
            return f"{NO_VIDEO} {self.scene.failure or getattr(self.tracker, 'no_video_advice', _NO_CAMERA)}"
        return self.why_wrong_stamps()

    def why_wrong_stamps(self) -> str:
        """Say what is wrong with the latest time stamps.

        Empty if they keep pace, or too few have come to tell.
        """
        rows = self.acquisition.samples.since(self.clock() - LIVE_S)
        return why_wrong_stamps(rows, getattr(self.tracker, "time_unit", None))

    def wait_for_gaze(self, timeout_s: float = GAZE_WAIT_S) -> None:
        """Return as soon as a session could start, or when the time is up."""
        deadline_s = time.monotonic() + timeout_s
        while (self._is_untimed() or self.why_no_gaze()) and time.monotonic() < deadline_s:
            if self._closing.wait(0.02):
                return

    def has_all_until(self, time_s: float) -> bool:
        """Whether the samples and frames taken until then have come, as far as they ever will."""
        if self.clock() >= time_s + _LATEST_S:
            return True
        later = self.acquisition.samples.since(time_s)["host_time_s"] >= time_s + _OVERTAKEN_S
        return bool(later.any()) and (self.scene is None or self.scene.seen_until_s >= time_s)

    def wait_for_late(self, time_s: float) -> None:
        """Block, for a few seconds at most, until `has_all_until`."""
        while self._threads and not self.has_all_until(time_s) and not self._closing.wait(0.02):
            pass

    def calibrate(self) -> Calibration:
        """Start the tracker's calibration, unless one is under way. Only if `can_calibrate`."""
        assert isinstance(self.tracker, Calibrating)
        if self.calibration is None or self.calibration.done:
            self.acquisition.watching = False
            self.calibration = Calibration(self.tracker, self._end_calibration)
        return self.calibration

    def note_calibration(self, replaced: bool, text: str, *, spoiled: bool = False) -> None:
        """Store the end of a calibration. If it `replaced` the one before, the correction goes with that."""
        if replaced:
            self.correction, self.spoiled_calibration = None, text if spoiled else ""
        if writer := self.acquisition.writer:
            writer.add(Calibrated(self.clock(), replaced, text))

    def _end_calibration(self, ended: Calibration) -> None:
        self.acquisition.watching = True
        self.note_calibration(ended.ok or ended.spoiled, ended.text, spoiled=ended.spoiled)

    def record_into(self, writer: SessionWriter, *, keep_video: bool) -> None:
        if self.calibration and self.calibration.done:
            writer.add(Calibrated(self.clock(), self.calibration.ok, self.calibration.text))
        self.acquisition.writer = writer
        if self.scene:
            self.scene.keep_video = keep_video
            self.scene.writer = writer

    def close(self) -> None:
        """Take the last samples and close the tracker. Safe to call twice."""
        if self._closing.is_set():
            return
        self._closing.set()
        if self.calibration:
            self.calibration.cancel()
            self.calibration.join()
        for thread in self._threads:
            thread.join()
        self.poll()
        try:
            self.tracker.close()
        except Exception:
            logging.getLogger(__name__).exception("The tracker did not close")

    def _is_untimed(self) -> bool:
        """Whether a device has sent gaze for too short a time for its stamps to be judged."""
        rows = self.acquisition.samples.since(self.clock() - LIVE_S)
        arrival_s = rows["arrival_time_s"][np.isfinite(rows["x_px"])]
        return isinstance(self.tracker, Link) and (not len(arrival_s) or np.ptp(arrival_s) < TIMING_S)

    def _open_scene(self, keep_s: float) -> "MarkerSearch":
        from gazeway.recording.scene import MarkerSearch  # loads OpenCV

        if not isinstance(self.tracker, SceneSource) or self.markers is None:
            raise GazewayError(
                f'The tracker "{self.info.name}" reports gaze in its scene camera\'s picture, but sends no '
                "scene video in which to find the screen. Connect in a way that does, or have it send "
                "screen positions."
            )
        return MarkerSearch(self.tracker, self.markers, self.screen, self.clock, keep_s)

    def _repeat(self, poll: Callable[[], None]) -> None:
        while not self._closing.wait(_POLL_S):
            poll()
