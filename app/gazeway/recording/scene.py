"""Finds the markers in a head-mounted tracker's video, and with them puts its gaze on the screen."""

import logging
import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from gazeway.core.arrays import Floats, Ints
from gazeway.core.clock import Clock
from gazeway.core.markers import MARKER_FRAME, Camera, MarkerLayout, SceneFrame
from gazeway.core.screen import Screen
from gazeway.markers.detection import MarkerDetector
from gazeway.markers.diagnosis import MarkerWatch
from gazeway.markers.mapping import ScreenMapping, screen_outline
from gazeway.recording.history import LIVE_S, History, rate_of_hz
from gazeway.sessions.events import CameraSeen
from gazeway.sessions.writing.writer import SessionWriter
from gazeway.trackers.protocol import SceneSource

_STALE_S = 1.0
# A sample is mapped by the frames on either side of it.
_NEIGHBOURS_S = 0.3
_JPEG_QUALITY = 80


@dataclass(frozen=True, eq=False)
class SceneView:
    """A frame as it was searched. `corners_scene_px` (4, 4, 2) is NaN for a marker not found."""

    frame: SceneFrame
    corners_scene_px: Floats
    # Which marker is failing and why, as sentences.
    troubles: tuple[str, ...]
    layout: MarkerLayout
    screen: Screen
    seen_s: float

    @property
    def marker_count(self) -> int:
        return int(np.isfinite(self.corners_scene_px).all(axis=(1, 2)).sum())

    @cached_property
    def outline_scene_px(self) -> Floats | None:
        """The screen's edge in the frame, (k, 2), if enough markers were found."""
        return screen_outline(self.corners_scene_px, self.frame.camera, self.layout, self.screen)


class MarkerSearch:
    """Searches each scene frame for the markers, and maps gaze by them.

    One thread calls `poll`. Any other may read, and set `writer` and `keep_video`.
    """

    def __init__(
        self, source: SceneSource, layout: MarkerLayout, screen: Screen, clock: Clock, keep_s: float
    ) -> None:
        self._source, self._layout, self._screen, self._clock = source, layout, screen, clock
        self._detector, self._watch = MarkerDetector(), MarkerWatch(layout, screen)
        self._frames = History(MARKER_FRAME, keep_s)
        self._latest: SceneView | None = None
        self._stored_camera: Camera | None = None
        self.writer: SessionWriter | None = None
        self.keep_video = False
        # Why the last frame could not be used, if it could not.
        self.failure = ""

    @property
    def view(self) -> SceneView | None:
        """The newest frame, as it was searched.

        None while no video comes: a picture that stands still would reassure the operator.
        """
        latest = self._latest
        return latest if latest and self._clock() - latest.seen_s < _STALE_S else None

    @property
    def seen_until_s(self) -> float:
        """When the newest frame was taken."""
        return self._latest.frame.host_time_s if self._latest else -math.inf

    @property
    def rate_hz(self) -> float:
        return rate_of_hz(self._frames.since(self._clock() - LIVE_S)["host_time_s"])

    def poll(self) -> None:
        try:
            if frame := self._source.latest_frame():
                self._search(frame)
                self.failure = ""
        # The gaze goes on without this frame, and the next may be sound.
        except Exception as error:
            if not self.failure:
                logging.getLogger(__name__).exception("A scene frame could not be used")
            self.failure = str(error) or type(error).__name__

    def to_screen(self, t_s: Floats, xy_scene_px: Floats) -> tuple[Floats, Ints]:
        """Screen pixels, and the number of markers that each rests on. `t_s` is sorted."""
        if len(t_s) and (latest := self._latest):
            frames = self._frames.since(t_s[0] - _NEIGHBOURS_S)
            frames = frames[frames["host_time_s"] < t_s[-1] + _NEIGHBOURS_S]
            frames = frames[np.argsort(frames["host_time_s"], kind="stable")]
            if len(frames):
                corners_px = frames["corners_scene_px"].astype(float)
                mapping = ScreenMapping(frames["host_time_s"], corners_px, latest.frame.camera, self._layout)
                return mapping.to_screen(t_s, xy_scene_px)
        return np.full((len(t_s), 2), np.nan), np.zeros(len(t_s), np.int64)

    def _search(self, frame: SceneFrame) -> None:
        corners_px = self._detector.find(frame.gray)
        rows = np.array([(frame.host_time_s, corners_px)], MARKER_FRAME)
        if writer := self.writer:
            writer.add_rows("marker_frames", rows)
            if frame.camera != self._stored_camera:
                writer.add(CameraSeen(frame.host_time_s, frame.camera))
                self._stored_camera = frame.camera
            if self.keep_video:
                _, jpeg = cv2.imencode(".jpg", frame.gray, (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))
                writer.add_video_frame(frame.host_time_s, jpeg.tobytes())
        now_s = self._clock()
        self._frames.add(rows, now_s)
        self._watch.see(frame, corners_px)
        troubles = tuple(self._watch.troubles())
        self._latest = SceneView(frame, corners_px, troubles, self._layout, self._screen, now_s)
