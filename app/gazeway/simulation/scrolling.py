"""How a simulated person goes through a tall page: down step by step, and at last a step back."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from gazeway.core.arrays import Floats
from gazeway.core.plan import PlannedPhase
from gazeway.core.screen import Screen
from gazeway.simulation.aims import SETTLE_S, Aim, Behaviour, Done, Move, look_s
from gazeway.stimuli.aois import areas_px
from gazeway.stimuli.pictures import PictureStimulus

_SCROLL_DEG_S = 14.0
_MOST_SCROLLS = 12
# The share of looks that go to a drawn AOI, where one is in view.
_ON_AOI = 0.7


class _Reader:
    def __init__(self, page: PictureStimulus, screen: Screen, rng: Generator) -> None:
        self._page, self._screen, self._rng = page, screen, rng
        self._low_px, self._high_px = np.reshape(page.view.viewport_px, (2, 2))
        areas = areas_px([aoi for aoi in page.drawn if aoi.frame == "picture"], page, screen)
        self._sights_px = np.reshape([area.point_on_surface().coords[0] for area in areas], (-1, 2))
        self.down_px = 0

    def look_around(self) -> Iterator[Aim]:
        sights_px = self._sights_px - (0, self.down_px)
        sights_px = sights_px[self._page.view.holds(sights_px)]
        for _ in range(self._rng.integers(4, 9)):
            xy_px = self._place_px(self._rng.uniform(0.08, 0.92, 2))
            if len(sights_px) and self._rng.random() < _ON_AOI:
                xy_px = np.asarray(self._rng.choice(sights_px))
            yield Aim(xy_px, look_s(0.25, self._rng), "view")

    def scroll(self, direction: int) -> Aim:
        """The eyes follow a place that stays in view."""
        step_px = self._rng.uniform(0.45, 0.7) * (self._high_px[1] - self._low_px[1])
        before_px = self.down_px
        self.down_px = round(min(max(before_px + direction * step_px, 0), self._page.hidden_px))
        duration_s = 0.25 + abs(self.down_px - before_px) / self._screen.px_per_deg / _SCROLL_DEG_S
        move = Move(self._page.scrolled(before_px), self._page.scrolled(self.down_px), duration_s)
        held_px = self._place_px(np.array([self._rng.uniform(0.2, 0.8), 0.5 + 0.35 * direction]))
        return Aim(held_px, duration_s + 2 * SETTLE_S, "view", move)

    def _place_px(self, shares: Floats) -> Floats:
        return np.asarray(self._low_px + shares * (self._high_px - self._low_px))


def scroll_through(page: PictureStimulus, phase: PlannedPhase, screen: Screen, rng: Generator) -> Behaviour:
    reader = _Reader(page, screen, rng)
    yield from reader.look_around()
    for _ in range(_MOST_SCROLLS):
        if reader.down_px < page.hidden_px:
            yield reader.scroll(1)
            yield from reader.look_around()
    yield reader.scroll(-1)
    yield from reader.look_around()
    if phase.until != "time":
        yield Done(phase.until)
    while True:
        yield from reader.look_around()
