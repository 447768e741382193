"""Fixations in the model's own units: degrees from the screen's centre, and seconds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gazeway.core.arrays import Floats, Ints
from gazeway.core.gaze import Fixations
from gazeway.core.screen import Screen
from gazeway.matching.scene import Scene
from gazeway.matching.viewing import Viewing

# No tracker's error carries gaze on a map further beyond the screen than this.
_BEYOND_SCREEN_DEG = 5.0
_USUAL_INTERVAL_S = 0.25
_LONGEST_INTERVAL_S = 600.0


def deg_from_px(screen: Screen, xy_px: Floats) -> Floats:
    """Screen positions as degrees from the centre, at the centre's scale."""
    return np.asarray((xy_px - np.divide(screen.size_px, 2)) / screen.px_per_deg)


@dataclass(frozen=True, eq=False)
class Looks:
    """The fixations that lie on or near the screen. At each, screen_deg = scene_px * scale + origin_deg."""

    rows: Ints  # among the fixations given
    xy_deg: Floats
    t_s: Floats
    scale: Floats
    origin_deg: Floats
    visible_px: Floats  # (n, 4): the box of the scene's pixels that was shown

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: slice) -> "Looks":
        return Looks(*(column[which] for column in vars(self).values()))

    @property
    def steps_deg(self) -> Floats:
        """The length of each saccade on the screen."""
        return np.asarray(np.hypot(*np.diff(self.xy_deg, axis=0).T))

    @classmethod
    def joined(cls, parts: Sequence["Looks"]) -> "Looks":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @classmethod
    def of(cls, fixations: Fixations, scene: Scene, viewing: Viewing, start_s: float) -> "Looks":
        """The first fixation is at `start_s`. Where times lack or run backwards, a usual pace counts."""
        screen = scene.screen
        xy_deg = deg_from_px(screen, fixations.xy_px)
        limit_deg = np.divide(screen.size_px, 2 * screen.px_per_deg) + _BEYOND_SCREEN_DEG
        rows = np.flatnonzero((np.abs(xy_deg) < limit_deg).all(axis=1))
        t_s = start_s + np.append(0, interval_s(np.diff(fixations.start_ms)).cumsum())
        return cls(
            rows,
            xy_deg[rows],
            t_s[rows],
            viewing.zoom[rows] / screen.px_per_deg,
            deg_from_px(screen, viewing.shift_px[rows]),
            viewing.visible_px(scene.view.viewport_px)[rows],
        )


def interval_s(interval_ms: Floats) -> Floats:
    return np.where(interval_ms > 0, np.minimum(interval_ms / 1000, _LONGEST_INTERVAL_S), _USUAL_INTERVAL_S)
