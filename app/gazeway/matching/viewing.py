"""How a scene lay on the screen at each fixation, and how far the gaze can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gazeway.core.arrays import Bools, Floats, Ints
from gazeway.core.view import Box, View


@dataclass(frozen=True, eq=False)
class Viewing:
    """At each fixation, screen_px = scene_px * zoom + shift_px, and only the viewport was visible."""

    zoom: Floats  # (n,)
    shift_px: Floats  # (n, 2)
    # The error that the session's validation leaves in this gaze, if there was one.
    accuracy_deg: float | None = None
    offset_px: Floats | None = None  # (2,): gaze minus target

    @classmethod
    def still(cls, count: int) -> "Viewing":
        return cls(np.ones(count), np.zeros((count, 2)))

    @classmethod
    def through(cls, scene_view: View, views: Sequence[View]) -> "Viewing":
        """The viewing that has this view at each fixation."""
        corner_map = scene_view.map_from_screen(np.zeros(2))
        zoom = np.array([view.px_per_map_unit[0] for view in views]) / scene_view.px_per_map_unit[0]
        shift_px = np.reshape([view.screen_from_map(corner_map) for view in views], (-1, 2))
        # Float noise must not make the scene's own view differ from a still one.
        shift_px[[view == scene_view for view in views]] = 0
        return cls(zoom, shift_px)

    def __len__(self) -> int:
        return len(self.zoom)

    def __getitem__(self, which: Bools | Ints | slice) -> "Viewing":
        return replace(self, zoom=self.zoom[which], shift_px=self.shift_px[which])

    def scene_from_screen(self, xy_px: Floats) -> Floats:
        """Take one position (n, 2) for each fixation from the screen to the scene."""
        return np.asarray((xy_px - self.shift_px) / self.zoom[:, None])

    def screen_from_scene(self, xy_px: Floats) -> Floats:
        return np.asarray(xy_px * self.zoom[:, None] + self.shift_px)

    def visible_px(self, viewport_px: Box) -> Floats:
        """(n, 4): the box of the scene's pixels that the viewport showed at each fixation."""
        return np.asarray((viewport_px - np.tile(self.shift_px, 2)) / self.zoom[:, None])
