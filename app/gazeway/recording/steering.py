"""From a participant's mouse and keys to the view that they ask for."""

import math

import numpy as np

from gazeway.core.arrays import Floats
from gazeway.core.navigation import PanZoom
from gazeway.core.view import Point, View

# Shares of the map's shorter side.
_KEY_STEP = 0.1
_CLICK_SLIP = 0.005
_ZOOM_STEP = 2 ** (1 / 3)
# The wheel and the keys glide, since eyes cannot follow a map that jumps.
GLIDE_S = 0.07
_ARRIVED_PX = 0.5


class Steering:
    """Turns one phase's input into views of the map. Tell it the input, and ask `step` for each frame."""

    def __init__(self, first: View, limits: PanZoom, now_s: float) -> None:
        self._first, self._limits, self._stepped_s = first, limits, now_s
        self._view = self._wanted = first
        self._side_px = float(np.subtract(first.viewport_px[2:], first.viewport_px[:2]).min())
        # While the button is down: where the map is held, and whether this can still be a click.
        self._held_px: Floats | None = None
        self._is_click = False

    def press(self, xy_px: Point, *, may_click: bool = True) -> None:
        self._held_px, self._is_click, self._wanted = np.array(xy_px), may_click, self._view

    def drag(self, xy_px: Point) -> None:
        if self._held_px is None:
            return
        by_px = xy_px - self._held_px
        if self._is_click and np.hypot(*by_px) <= _CLICK_SLIP * self._side_px:
            return
        self._held_px, self._is_click = np.array(xy_px), False
        self._view = self._limits.moved(self._first, self._view, by_px)
        self._wanted = self._limits.moved(self._first, self._wanted, by_px)

    def release(self, xy_px: Point) -> bool:
        """Whether this was a click. A drag is none, even if it came back or the map could not move."""
        self.drag(xy_px)
        was_click, self._held_px, self._is_click = self._is_click, None, False
        return was_click

    def zoom(self, steps: float, about_px: Point | None = None) -> None:
        """Zoom in by so many notches of a wheel, about a point or the middle."""
        self._is_click = False
        about = None if about_px is None else np.array(about_px)
        self._wanted = self._limits.moved(self._first, self._wanted, np.zeros(2), _ZOOM_STEP**steps, about)

    def wheel(self, notches: float, about_px: Point) -> None:
        self.zoom(notches, about_px)

    def turn_pages(self, down: float) -> None:
        """A map has none."""

    def look_towards(self, right: int, down: int) -> None:
        """One press of an arrow key. A held key leads the map by two steps at most."""
        self._is_click = False
        step_px = _KEY_STEP * self._side_px
        if self._view.apart_px(self._wanted) <= step_px:
            self._wanted = self._limits.moved(self._first, self._wanted, -step_px * np.array([right, down]))

    def step(self, now_s: float) -> View:
        share = 1 - math.exp((self._stepped_s - now_s) / GLIDE_S)
        has_arrived = self._view.apart_px(self._wanted) < _ARRIVED_PX
        self._view, self._stepped_s = self._view.towards(self._wanted, 1 if has_arrived else share), now_s
        return self._view
