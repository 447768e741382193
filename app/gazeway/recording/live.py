"""Gaze on the screen while it is being recorded."""

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gazeway.core.arrays import Bools, Floats
from gazeway.core.artefacts import frozen, off_screen
from gazeway.core.gaze import Gaze
from gazeway.core.screen import Screen
from gazeway.quality.correction import Correction
from gazeway.recording.history import LIVE_S, History, rate_of_hz
from gazeway.trackers.eyes import covered_by_other_eye

if TYPE_CHECKING:
    from gazeway.recording.scene import MarkerSearch

# In a window of two seconds, one position throughout is too long even for a tracker that filters its gaze.
LONGEST_HOLD_MS = 1800.0
# By then a sample's scene frames have come, if they ever will.
_WAIT_FOR_FRAMES_S = 1.0


@dataclass(frozen=True, eq=False)
class LiveGaze:
    """The last two seconds, oldest first. With no sample in them, `loss` and `eye_loss` are 1."""

    age_s: Floats
    # NaN where the gaze is lost or frozen. Gaze beside the screen keeps its place.
    xy_px: Floats
    rate_hz: float
    # The share of the samples with no gaze on the screen, and then the shares of its causes.
    loss: float
    eye_loss: float
    marker_loss: float
    frozen_loss: float
    off_screen_loss: float
    # A head-mounted tracker's gaze at the moment of the newest frame, for drawing on it.
    scene_xy_px: tuple[float, float] | None = None


def taken_between(samples: History, start_s: float, end_s: float) -> tuple[Floats, Floats]:
    """Times in order, and the positions in the tracker's own frame."""
    rows = samples.since(start_s)
    within = np.flatnonzero((rows["host_time_s"] >= start_s) & (rows["host_time_s"] < end_s))
    order = within[np.argsort(rows["host_time_s"][within], kind="stable")]
    order = order[~covered_by_other_eye(rows[order])]
    return rows["host_time_s"][order], np.column_stack([rows["x_px"][order], rows["y_px"][order]])


class GazeFeed:
    """Puts recent samples on the screen. Safe from any thread.

    `scene` is None for a tracker that reports screen positions itself. Only a mouse `may_rest` on one pixel.
    """

    def __init__(
        self, samples: History, scene: "MarkerSearch | None", screen: Screen, *, may_rest: bool = False
    ) -> None:
        self._samples, self._scene, self._screen, self._may_rest = samples, scene, screen, may_rest
        self._lock = threading.Lock()
        # What `live` has mapped so far, as mapping it all for every frame of the window would be slow.
        self._mapped: tuple[Floats, Floats, Bools] = np.empty(0), np.empty((0, 2)), np.empty(0, bool)
        self._mapped_until_s = -np.inf

    def between(self, start_s: float, end_s: float) -> Gaze:
        """The gaze of this span, without correction and in milliseconds of the host clock."""
        t_s, xy_px = taken_between(self._samples, start_s, end_s)
        return Gaze(t_s * 1000, self._scene.to_screen(t_s, xy_px)[0] if self._scene else xy_px)

    def without_frozen(self, start_s: float, end_s: float) -> Gaze:
        """As `between`, but lost where it is frozen. All that is kept tells what is, as in the analysis."""
        gaze = self.between(start_s, end_s)
        t_s, xy_px = taken_between(self._samples, -np.inf, np.inf)
        is_frozen = np.isin(gaze.t_ms, t_s[frozen(t_s * 1000, xy_px)] * 1000) & (not self._may_rest)
        return Gaze(gaze.t_ms, np.where(is_frozen[:, None], np.nan, gaze.xy_px))

    def live(self, now_s: float, correction: Correction | None) -> LiveGaze:
        t_s, xy_px = taken_between(self._samples, now_s - LIVE_S, np.inf)
        rate_hz = rate_of_hz(t_s)
        eye_loss, marker_loss, scene_xy_px = _lost_share(xy_px), 0.0, None
        is_frozen = frozen(t_s * 1000, xy_px, LONGEST_HOLD_MS) & (not self._may_rest)
        frozen_s = t_s[is_frozen]
        if self._scene:
            at_frame_px = xy_px[t_s <= self._scene.seen_until_s][-1:]
            if len(at_frame_px) and np.isfinite(at_frame_px).all():
                scene_xy_px = float(at_frame_px[0, 0]), float(at_frame_px[0, 1])
            t_s, xy_px, unseen = self._map_new(self._scene, t_s, xy_px, now_s)
            marker_loss = _share(unseen)
        xy_px = correction.apply(xy_px) if correction else xy_px
        xy_px = np.where(np.isin(t_s, frozen_s)[:, None], np.nan, xy_px)
        beside = _share(off_screen(xy_px, self._screen))
        losses = _lost_share(xy_px) + beside, eye_loss, marker_loss, _share(is_frozen), beside
        return LiveGaze(now_s - t_s, xy_px, rate_hz, *losses, scene_xy_px)

    def _map_new(
        self, scene: "MarkerSearch", t_s: Floats, xy_scene_px: Floats, now_s: float
    ) -> tuple[Floats, Floats, Bools]:
        with self._lock:
            until_s = max(scene.seen_until_s, now_s - _WAIT_FOR_FRAMES_S)
            new = (t_s > self._mapped_until_s) & (t_s <= until_s)
            xy_px, marker_count = scene.to_screen(t_s[new], xy_scene_px[new])
            self._mapped_until_s = t_s[new].max(initial=self._mapped_until_s)
            old_s, old_px, old_unseen = self._mapped
            kept = old_s >= now_s - LIVE_S
            self._mapped = (
                np.concatenate([old_s[kept], t_s[new]]),
                np.concatenate([old_px[kept], xy_px]),
                np.concatenate([old_unseen[kept], marker_count < 2]),
            )
            return self._mapped


def _share(marked: Bools) -> float:
    return float(marked.mean()) if len(marked) else 0.0


def _lost_share(xy_px: Floats) -> float:
    return float(np.isnan(xy_px[:, 0]).mean()) if len(xy_px) else 1.0
