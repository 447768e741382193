"""Maps that pan and zoom: how far they may go, and which view held when."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gazeway.core.arrays import Floats, Ints
from gazeway.core.view import Box, View


@dataclass(frozen=True)
class PanZoom:
    """No view shows anything outside `reach_map`. Zooms are factors on the first view's scale."""

    reach_map: Box
    min_zoom: float
    max_zoom: float

    def moved(
        self, first: View, view: View, by_px: Floats, factor: float = 1.0, about_px: Floats | None = None
    ) -> View:
        """`view` enlarged about a point, or its middle, and then dragged: as far as the limits let it go."""
        low, high = np.reshape(self.reach_map, (2, 2))
        first_size = np.subtract(first.bounds_map[2:], first.bounds_map[:2])
        zoom = view.relative_to(first)[0]
        least = max(self.min_zoom, (first_size / (high - low)).max())
        factor = float(np.clip(zoom * factor, least, self.max_zoom)) / zoom
        about_px = view.middle_px if about_px is None else about_px
        left, _, _, bottom = view.viewport_px
        corner = view.map_from_screen(about_px + (np.array([left, bottom]) - by_px - about_px) / factor)
        size = first_size / (zoom * factor)
        corner = np.clip(corner, low, high - size)
        xmin, ymin, xmax, ymax = np.append(corner, corner + size).tolist()
        moved = View((xmin, ymin, xmax, ymax), view.viewport_px)
        return view if moved.apart_px(view) < 0.01 else moved


class ViewTrack:
    """The view at any time, from `first` and the changes (t_ms, view) in their order."""

    def __init__(self, first: View, changes: Sequence[tuple[float, View]] = ()) -> None:
        self.first = first
        self._views = [first]
        times_ms = []
        for t_ms, view in changes:
            if view != self._views[-1]:
                self._views.append(view)
                times_ms.append(t_ms)
        self.changes_ms: Floats = np.array(times_ms, float)
        zooms, shifts_px = zip(*(view.relative_to(first) for view in self._views), strict=True)
        self._zoom, self._shift_px = np.array(zooms), np.array(shifts_px)

    @property
    def views(self) -> list[View]:
        """Every view that was shown, in order."""
        return [self.first, *map(self.at, self.changes_ms)]

    def at(self, t_ms: float) -> View:
        return self._views[int(np.searchsorted(self.changes_ms, t_ms, side="right"))]

    def changes_until(self, t_ms: Floats) -> Ints:
        """How many changes there have been by each time."""
        return np.searchsorted(self.changes_ms, t_ms, side="right")

    def to_first(self, t_ms: Floats, xy_px: Floats) -> Floats:
        """Where screen points (n, 2), each at its time, lie in the first view."""
        held = self.changes_until(t_ms)
        return np.asarray((xy_px - self._shift_px[held]) / self._zoom[held, None])

    def from_first(self, t_ms: Floats, xy_first_px: Floats) -> Floats:
        held = self.changes_until(t_ms)
        return np.asarray(xy_first_px * self._zoom[held, None] + self._shift_px[held])
