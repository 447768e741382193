"""What a simulated person's behaviour consists of."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from numpy.random import Generator

from gazeway.core.arrays import Floats
from gazeway.core.screen import Screen
from gazeway.core.view import View

Purpose = Literal["rest", "text", "view", "route", "away", "target", "picture", "caption"]


# The eyes are on a landmark for this long before the map moves, and after.
SETTLE_S = 0.2


@dataclass(frozen=True)
class Move:
    """A pan or a zoom."""

    before: View
    after: View
    duration_s: float


@dataclass(frozen=True, eq=False)
class Aim:
    """The wish to look at a point for a while."""

    xy_px: Floats
    duration_s: float
    purpose: Purpose
    # The eyes then follow the point as it moves.
    move: Move | None = None
    # How far from the point the eyes land, if not by a saccade's own small scatter.
    miss_deg: Floats | None = None


@dataclass(frozen=True)
class Done:
    """The person responds, as the look before this ends."""

    kind: Literal["key", "click", "typed"]
    typed: str = ""


# It never ends: a person goes on looking until the display changes.
Behaviour = Iterator[Aim | Done]
# A step's own say in what the person does while it is on screen.
Script = Callable[[Screen, Generator], Behaviour]


def rest(xy_px: Floats, rng: Generator) -> Iterator[Aim]:
    while True:
        yield Aim(xy_px, look_s(0.9, rng), "rest")


def look_s(median_s: float, rng: Generator) -> float:
    """Fixation durations are skewed to the right."""
    return max(0.08, rng.lognormal(math.log(median_s), 0.35))
