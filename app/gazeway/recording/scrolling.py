"""From a participant's wheel, keys and scroll bar to the part of a tall page that they ask for."""

import math

from gazeway.core.view import Point, View
from gazeway.recording.steering import GLIDE_S, Steering
from gazeway.stimuli.displays import StimulusDisplay
from gazeway.stimuli.pictures import PictureStimulus

# Shares of the height that is in view.
_WHEEL_STEP, _KEY_STEP, _PAGE_STEP = 0.11, 0.06, 0.875


class Scrolling:
    """Turns one phase's input into views of a page on whole pixels, as `Steering` does for a map."""

    def __init__(self, page: PictureStimulus, now_s: float) -> None:
        self._page, self._stepped_s = page, now_s
        self._height_px = page.viewport_px[3] - page.viewport_px[1]
        self._down_px = self._wanted_px = 0.0
        # While the bar's thumb is held: how far below its top.
        self._grip_px: float | None = None
        self._is_click = False

    def press(self, xy_px: Point, *, may_click: bool = True) -> None:
        """Take the thumb, turn a page with the rest of the bar, or else begin a click."""
        (x_px, y_px), (left, _, right, _) = xy_px, self._page.bar_px
        _, top, _, bottom = self._page.thumb_px(self._down_px)
        is_on_bar = left <= x_px <= right
        self._is_click = may_click and not is_on_bar
        if is_on_bar and not top <= y_px <= bottom:
            self.turn_pages(1 if y_px > bottom else -1)
        else:
            self._wanted_px, self._grip_px = self._down_px, y_px - top if is_on_bar else None

    def drag(self, xy_px: Point) -> None:
        if self._grip_px is not None:
            first_px, last_px = (self._page.thumb_px(each)[1] for each in (0, self._page.hidden_px))
            self._go_to((xy_px[1] - self._grip_px - first_px) / (last_px - first_px) * self._page.hidden_px)
            self._down_px = self._wanted_px

    def release(self, xy_px: Point) -> bool:
        """Whether this was a click on the page."""
        self.drag(xy_px)
        was_click, self._is_click, self._grip_px = self._is_click, False, None
        return was_click

    def wheel(self, notches: float, about_px: Point) -> None:
        """Notches count away from the user."""
        self._go_to(self._wanted_px - notches * _WHEEL_STEP * self._height_px)

    def zoom(self, steps: float) -> None:
        """A page keeps its size."""

    def look_towards(self, right: int, down: int) -> None:
        """One press of an arrow key. A held key leads the page by two steps at most."""
        step_px = _KEY_STEP * self._height_px
        if abs(self._wanted_px - self._down_px) <= step_px:
            self._go_to(self._wanted_px + down * step_px)

    def turn_pages(self, down: float) -> None:
        """Page Up and Page Down turn one, and Home and End infinitely many."""
        self._go_to(self._wanted_px + down * _PAGE_STEP * self._height_px)

    def step(self, now_s: float) -> View:
        left_px = (self._wanted_px - self._down_px) * math.exp((self._stepped_s - now_s) / GLIDE_S)
        self._down_px, self._stepped_s = self._wanted_px - left_px, now_s
        return self._page.scrolled(round(self._down_px))

    def _go_to(self, down_px: float) -> None:
        self._is_click, self._wanted_px = False, min(max(down_px, 0), self._page.hidden_px)


def steering_for(display: StimulusDisplay, now_s: float) -> Steering | Scrolling | None:
    """What moves this stimulus, if the participant may move it now."""
    stimulus, limits = display.stimulus, display.pan_zoom
    if limits is None:
        return None
    return (
        Scrolling(stimulus, now_s)
        if isinstance(stimulus, PictureStimulus)
        else Steering(stimulus.view, limits, now_s)
    )
