"""Where each look may have been, once the search has had its say."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from gazeway.core.arrays import Floats, Ints
from gazeway.matching.route import moves
from gazeway.matching.route.roads import Sight
from gazeway.matching.route.search import Column

_FAINTEST = 1e-4
# The power to which features' probabilities are raised. It was set on real gaze in mazes.
_TRUST = 0.85
_COLUMNS = "state", "weight", "segment", "xy_px", "heading"


@dataclass(frozen=True, eq=False)
class Opinions:
    """Where some looks may have been on the lines. What a look's weights lack of 1 is a glance away."""

    sights: list[Sight]  # for each look
    # A row for each place, in the order of the looks.
    look: Ints
    state: Ints
    weight: Floats
    segment: Ints
    xy_px: Floats
    heading: Floats

    @classmethod
    def of(cls, columns: Sequence[Column], weights: Sequence[Floats]) -> "Opinions":
        parts = []
        for roads, run in groupby(zip(columns, weights, strict=True), lambda pair: pair[0].sight.roads):
            own, own_weights = zip(*run, strict=True)
            beam, weight = np.concatenate([each.beam for each in own]), np.concatenate(own_weights)
            look, state = np.arange(len(own)).repeat([len(each.beam) for each in own]), beam[:, moves.STATE]
            kept = (weight > _FAINTEST) & (beam[:, moves.AWAY] == 0)
            graph, points = roads.graph, state[kept] >> 1
            sights = [each.sight for each in own]
            parts.append(
                cls(
                    sights,
                    look[kept],
                    state[kept],
                    weight[kept],
                    graph.segment[points],
                    graph.xy_px[points],
                    roads.heading[state[kept]],
                )
            )
        return parts[0] if len(parts) == 1 else cls.joined(parts)

    @classmethod
    def joined(cls, parts: Sequence["Opinions"]) -> "Opinions":
        firsts = np.cumsum([0, *(len(part.sights) for part in parts)])
        return cls(
            [sight for part in parts for sight in part.sights],
            np.concatenate([part.look + first for part, first in zip(parts, firsts, strict=False)]),
            *(np.concatenate([getattr(part, name) for part in parts]) for name in _COLUMNS),
        )

    def first(self, count: int) -> "Opinions":
        """Keep the first looks only."""
        end = np.searchsorted(self.look, count)
        columns = {name: getattr(self, name)[:end] for name in ("look", *_COLUMNS)}
        return Opinions(self.sights[:count], **columns)

    def tempered(self, features: Ints) -> "Opinions":
        """Make each look's features a little more even, since real eyes never fit the model exactly."""
        weight = self.weight * self.shares(features[self.segment], 1.0)[0] ** (_TRUST - 1)
        total = np.bincount(self.look, weight, len(self.sights))
        return replace(self, weight=weight * self.summed()[self.look] / total[self.look])

    @cached_property
    def scale(self) -> Floats:
        """For each place, the degrees on the screen that a pixel of the scene took up."""
        return np.asarray(np.array([sight.scale for sight in self.sights])[self.look])

    def summed(self, values: Floats | float = 1.0) -> Floats:
        """Sum values over each look's places, by their weights."""
        return np.bincount(self.look, self.weight * values, len(self.sights)).astype(float)

    def places(self) -> tuple[Floats, Floats, Floats]:
        """For each look: the chance that it is on a line, and the mean and covariance of its place there."""
        on_line = self.summed()
        per = 1 / np.maximum(on_line, _FAINTEST)[:, None]
        mean_px = np.column_stack([self.summed(axis) for axis in self.xy_px.T]) * per
        x, y = (self.xy_px - mean_px[self.look]).T
        moments = np.column_stack([self.summed(each) for each in (x * x, x * y, x * y, y * y)]) * per
        return on_line, mean_px, moments.reshape(-1, 2, 2)

    def shares(self, labels: Ints, *factors: Floats | float) -> list[Floats]:
        """For each factor and place: the sum of weight times factor over its look's places with its label."""
        group = np.unique(self.look << 32 | labels, return_inverse=True)[1]
        return [np.bincount(group, self.weight * factor)[group].astype(float) for factor in factors]

    def best(self, *merits: Floats) -> Ints:
        """For each look, the row that leads by the first merit, then the next, and so on; or -1."""
        order = np.lexsort((*merits[::-1], self.look))
        rows = np.full(len(self.sights), -1)
        rows[self.look[order]] = order
        return rows
