"""The scene video that a session kept, with what was found in each frame."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeway.analysis.gaze.mapping import camera_spans, mapped_session
from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError
from gazeway.markers.mapping import screen_outline
from gazeway.sessions.format.video import read_video
from gazeway.sessions.model import Session
from gazeway.trackers.cameras import CameraFile

# The file is read this much at a time, and is not held open in between.
_BLOCK_MS = 2000
# An older frame or sample would show a standstill where there is a hole.
_STALE_FRAME_MS, _STALE_GAZE_MS = 500, 100


@dataclass(frozen=True, eq=False)
class KeptFrame:
    t_ms: float
    gray: NDArray[np.uint8]
    # (markers, 4, 2), NaN for one that was not found.
    corners_px: Floats
    outline_px: Floats | None
    # When the frame was taken, as the tracker gave it.
    gaze_px: Floats | None


class SceneVideo:
    """Gives the frame of any moment. One thread at a time may use it."""

    def __init__(self, session: Session, camera_file: CameraFile | None = None) -> None:
        if not session.has_video:
            raise GazewayError(
                f"{session.path} holds no scene video. It is kept only if you ask for it when recording."
            )
        self._session, self._camera_file = session, camera_file
        self._block: int | None = None
        self._jpegs: list[tuple[float, bytes]] = []
        self._last: KeptFrame | None = None

    def at(self, t_ms: float) -> KeptFrame | None:
        """The newest frame at this moment. None in a hole, and for a damaged one."""
        if (block := int(t_ms // _BLOCK_MS)) != self._block:
            start_ms = block * _BLOCK_MS
            jpegs = read_video(self._session.path, start_ms - _STALE_FRAME_MS, start_ms + _BLOCK_MS)
            self._jpegs, self._block = list(jpegs), block
        for taken_ms, jpeg in reversed(self._jpegs):
            if t_ms - _STALE_FRAME_MS <= taken_ms <= t_ms:
                if self._last is None or self._last.t_ms != taken_ms:
                    self._last = self._frame(taken_ms, jpeg)
                return self._last
        return None

    def _frame(self, t_ms: float, jpeg: bytes) -> KeptFrame | None:
        gray = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE) if jpeg else None
        if gray is None:
            return None
        session, frames = self._session, self._session.marker_frames
        # A frame and its markers carry the same time stamp.
        searched = _nearest(frames.t_ms, t_ms, 1)
        corners_px = np.empty((0, 4, 2)) if searched is None else frames.corners_scene_px[searched]
        mapped, gaze_px = mapped_session(session, self._camera_file), None
        if (sample := _nearest(mapped.gaze.t_ms, t_ms, _STALE_GAZE_MS)) is not None:
            row = session.samples.rows[mapped.rows[sample]]
            gaze_px = np.array([row["x_px"], row["y_px"]], float)
        return KeptFrame(
            t_ms, np.asarray(gray, np.uint8), corners_px, self._outline(t_ms, corners_px), gaze_px
        )

    def _outline(self, t_ms: float, corners_px: Floats) -> Floats | None:
        header = self._session.header
        for start_ms, end_ms, camera in camera_spans(self._session, self._camera_file):
            if start_ms <= t_ms < end_ms and header.markers and len(corners_px):
                return screen_outline(corners_px, camera, header.markers, header.screen)
        return None


def _nearest(times_ms: Floats, t_ms: float, within_ms: float) -> int | None:
    first, past = np.searchsorted(times_ms, (t_ms - within_ms, t_ms + within_ms))
    return int(first + np.abs(times_ms[first:past] - t_ms).argmin()) if past > first else None
