"""The 2012 model's sigma and transition weights, learned from gaze along known routes.

The route says which segments were looked at, but not when: expectation-maximisation fills that in. Left
free of the route, it would explain a tracker's offset by whichever street lies nearest, and learn too
small a sigma.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.sparse import csr_array

from gazeway.core.arrays import Bools, Floats
from gazeway.core.errors import GazewayError
from gazeway.core.gaze import Fixations
from gazeway.matching.hmm import HmmParameters, match_hmm
from gazeway.matching.scene import Scene
from gazeway.matching.viewing import Viewing

# In the order of `Scene.closeness`.
WEIGHTS = ("other_weight", "one_between_weight", "adjacent_weight", "same_weight")
LEARNED = ("sigma_px", *reversed(WEIGHTS))
_MOST_ROUNDS = 100
_SETTLED = 0.003
# Added to each count of steps, so that a kind never seen stays possible.
_UNSEEN_STEPS = 0.5
_LEAST_SIGMA_PX = 1.0
_MOST_WEIGHT = 1e9
# No more: a sigma wide enough rests on one segment throughout, which is on the route and tells nothing.
_WIDENINGS = (1, 1.5, 2)
_MOST_PHASES_TRIED = 60


@dataclass(frozen=True, eq=False)
class RoutePhase:
    """One phase in which a route was to be followed. `on_route` is for each row of the network."""

    fixations: Fixations
    scene: Scene
    on_route: Bools
    viewing: Viewing

    def hits(self, parameters: HmmParameters) -> int:
        """How many fixations `hmm` matches to the route."""
        matches = match_hmm(self.fixations, self.scene, parameters, self.viewing)
        return int(self.on_route[matches.segment[matches.matched]].sum())


@dataclass(frozen=True)
class _Model:
    sigma_px: float
    away_share: float
    weights: Floats


class _Evidence:
    """What a phase says, whatever the parameters. Its states are the route's segments."""

    def __init__(self, phase: RoutePhase) -> None:
        scene, lines = phase.scene, phase.scene.lines_in_view
        states = lines[phase.on_route[lines]]
        seen = scene.matchable(phase.fixations.xy_px) & (len(states) > 0)
        viewing, segments_px = phase.viewing[seen], scene.segments_px[states]
        looks = shapely.points(viewing.scene_from_screen(phase.fixations.xy_px[seen]))
        self.squares_px = (shapely.distance(looks[:, None], segments_px) * viewing.zoom[:, None]) ** 2
        self.lengths_px = shapely.length(segments_px) * viewing.zoom[:, None]
        self.screen_area_px = math.prod(scene.screen.size_px)
        onward = scene.closeness[states]
        # For each kind of step but the other: which states it joins.
        self.joins: list[csr_array] = [(onward[:, states] == kind).astype(float) for kind in (1, 2, 3)]
        # (states, 4): how many steps of each kind lead from a state, those that leave the route included.
        near = np.column_stack([(onward == kind).sum(axis=1) for kind in (1, 2, 3)])
        self.choices = np.column_stack([len(lines) - near.sum(axis=1), near])

    def expected(self, model: _Model) -> Floats:
        """Steps of each kind (4), their exposure (4), looks at the route, their squares and freedoms."""
        # A Gaussian around a segment covers a band along it, and half a disc at each end.
        band = self.lengths_px * model.sigma_px * math.sqrt(2 * math.pi)
        disc = 2 * math.pi * model.sigma_px**2
        on_it = (1 - model.away_share) * np.exp(-self.squares_px / (2 * model.sigma_px**2)) / (band + disc)
        emissions = on_it + model.away_share / self.screen_area_px
        sums = self.choices @ model.weights
        bonus = sum(joins * (weight - 1) for joins, weight in zip(self.joins, model.weights[1:], strict=True))

        # Forward and backward, rescaled at each step. Closeness is symmetric, so `bonus` serves both.
        forward, backward = emissions.copy(), np.ones_like(emissions)
        for step in range(1, len(emissions)):
            leaving = forward[step - 1] / sums
            forward[step] *= 1 + bonus @ leaving / leaving.sum()
            arriving = emissions[-step] * backward[-step]
            backward[-step - 1] = (1 + bonus @ arriving / arriving.sum()) / sums
        posterior = forward * backward
        posterior /= posterior.sum(axis=1, keepdims=True)

        leaving, arriving = forward[:-1] / sums, (emissions * backward)[1:]
        near = np.array([((leaving @ joins) * arriving).sum(axis=1) for joins in self.joins])
        other = (leaving.sum(axis=1) * arriving.sum(axis=1) - near.sum(axis=0)).clip(0)
        steps = np.vstack([other, near]) * model.weights[:, None]
        exposure = (posterior[:-1].sum(axis=0) / sums) @ self.choices
        looks = posterior * on_it / emissions
        spread = looks.sum(), (looks * self.squares_px).sum(), (looks * (1 + disc / (band + disc))).sum()
        return np.concatenate([(steps / steps.sum(axis=0)).sum(axis=1), exposure, spread])


def learn_hmm(phases: Sequence[RoutePhase], start: HmmParameters) -> HmmParameters:
    """The likeliest parameters, with sigma widened if that keeps more fixations on the route.

    The model takes each fixation's error as new. A tracker's offset persists, so that the likeliest sigma
    trusts a run of fixations beside the wrong street too much.
    """
    fitted = likeliest_hmm(phases, start)
    tried = phases[:: math.ceil(len(phases) / _MOST_PHASES_TRIED)]
    choices = [_with(fitted, {"sigma_px": fitted.sigma_px * factor}) for factor in _WIDENINGS]
    return max(choices, key=lambda choice: sum(phase.hits(choice) for phase in tried))


def likeliest_hmm(phases: Sequence[RoutePhase], start: HmmParameters) -> HmmParameters:
    """The radius, and the weight of a kind of step that no map offers, stay as in `start`."""
    evidence = [each for each in map(_Evidence, phases) if len(each.squares_px) > 1]
    if not evidence:
        raise GazewayError("There are no fixations along a route to learn from. Add sessions that have some.")
    fixations = sum(len(each.squares_px) for each in evidence)
    weights = np.array([getattr(start, name) for name in WEIGHTS]) / start.other_weight
    model = _Model(start.sigma_px, 0.05, weights)
    for _ in range(_MOST_ROUNDS):
        before, model = model, _improved(np.sum([e.expected(model) for e in evidence], 0), fixations, model)
        change = np.log([model.sigma_px / before.sigma_px, *model.weights / before.weights])
        if np.abs(change).max() < _SETTLED:
            break
    if model.away_share > 0.5:
        raise GazewayError(
            f"{model.away_share:.0%} of the fixations lie far from the route, so they cannot show how it was "
            "followed. Check the routes and the tracker's accuracy in the Analyze workspace."
        )
    return _with(start, {"sigma_px": model.sigma_px, **dict(zip(WEIGHTS, model.weights, strict=True))})


def _with(start: HmmParameters, values: dict[str, float]) -> HmmParameters:
    return HmmParameters.parse(start.model_dump() | {name: float(f"{v:.4g}") for name, v in values.items()})


def _improved(expected: Floats, fixations: int, before: _Model) -> _Model:
    steps, exposure, (looks, squares_px, freedoms) = np.split(expected, (4, 8))
    weights = np.divide(steps + _UNSEEN_STEPS, exposure, out=before.weights.copy(), where=exposure > 0)
    return _Model(
        max(math.sqrt(squares_px / freedoms) if freedoms else 0, _LEAST_SIGMA_PX),
        (fixations - looks + 1) / (fixations + 2),
        # The sparse search is exact only while no weight is below the other's.
        (weights / weights[0]).clip(1, _MOST_WEIGHT),
    )
