"""From weighted hypotheses to one answer for a look."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gazeway.core.arrays import Floats, Ints
from gazeway.matching.places import places_at
from gazeway.matching.route.looks import Look
from gazeway.matching.route.moves import way_between
from gazeway.matching.route.roads import Roads
from gazeway.matching.route.search import Column
from gazeway.matching.scene import UNMATCHED, Matches, Scene
from gazeway.matching.viewing import Viewing

AWAY = -1
_FAINTEST_RUNNER_UP = 0.001
# A rival lies beside the chosen line. Doubt about the place along it is no rival.
_BESIDE_DEG = 0.3
# Which point or polygon a glance away fell on is not modelled, so it is never called likely.
_PLACE_CONFIDENCE = 0.5
# Where lines crowd, the search may have dropped the true path, and its own weights are too sure.
# Fitted on simulated tuning trials. Density is degrees of line in a square degree.
_CROWDED_DENSITY = 2.0
_DOUBT_PER_DENSITY = 0.15
_LEAST_TRUST = 0.6
_NEIGHBOURHOOD_DEG = 3.0


@dataclass(frozen=True, eq=False)
class Opinion:
    """Where one look may have been. The weights sum to 1."""

    look: Look
    roads: Roads
    point: Ints  # or AWAY
    weight: Floats
    error_deg: Floats

    @classmethod
    def of(cls, column: Column, weight: Floats) -> "Opinion":
        point = np.where(column.away, AWAY, column.state >> 1)
        return cls(column.look, column.sight.roads, point, weight / weight.sum(), column.error_deg)


@dataclass(frozen=True, eq=False)
class Verdict:
    look: Look
    roads: Roads
    point: int  # or AWAY
    segment: int
    confidence: float
    runner_up: int
    error_deg: Floats
    rival_share: float


def verdict(opinion: Opinion) -> Verdict:
    """The likeliest feature, or no line at all."""
    roads, on_line = opinion.roads, opinion.point != AWAY
    points, weight = opinion.point[on_line], opinion.weight[on_line]
    features, group = np.unique(roads.feature[points], return_inverse=True)
    shares = np.bincount(group, weight, len(features))
    leaders = np.argsort(-shares, kind="stable")[:2]
    rows = [
        int((weight * (group == leader)).argmax())
        for leader in leaders
        if shares[leader] > _FAINTEST_RUNNER_UP
    ]
    first, second, *_ = [int(roads.graph.segment[points[row]]) for row in rows] + [UNMATCHED] * 2
    away = float(opinion.weight[~on_line].sum())
    if not rows or away > shares.max():
        error_deg = opinion.weight @ opinion.error_deg
        return Verdict(opinion.look, roads, AWAY, UNMATCHED, min(away, 1), first, error_deg, 0)

    point, chosen = int(points[rows[0]]), group == leaders[0]
    error_deg = np.average(opinion.error_deg[on_line][chosen], axis=0, weights=weight[chosen])
    x, y = roads.heading[2 * point]
    beside_deg = np.abs((roads.graph.xy_px[points] - roads.graph.xy_px[point]) @ (-y, x)) * opinion.look.scale
    rival_share = float(weight[~chosen & (beside_deg > _BESIDE_DEG)].sum())
    confidence = min(float(shares.max()), 1) * _trust(roads, point, opinion.look.scale)
    return Verdict(opinion.look, roads, point, first, confidence, second, error_deg, rival_share)


def _trust(roads: Roads, point: int, scale: float) -> float:
    near = roads.tree.query_ball_point(roads.graph.xy_px[point], _NEIGHBOURHOOD_DEG / scale)
    density = float(roads.graph.length_px[near].sum()) * scale / (np.pi * _NEIGHBOURHOOD_DEG**2)
    return min(1.0, max(_LEAST_TRUST, 1 - _DOUBT_PER_DENSITY * (density - _CROWDED_DENSITY)))


def passed_between(earlier: Verdict, later: Verdict) -> list[int]:
    """The states of the later look's roads that lead to it. There are none after a leap."""
    roads, start = later.roads, earlier.point
    if earlier.roads is not roads:
        start = roads.states_like(earlier.roads, np.array([2 * start]))[0] >> 1
    return way_between(roads.graph, start, later.point, later.look.scale) if start >= 0 else []


def matches_of(scene: Scene, xy_px: Floats, viewing: Viewing, verdicts: Sequence[Verdict | None]) -> Matches:
    """For fixations and their looks' verdicts. A lost one has None. Rivals and ways are left out."""
    known = Matches.none(len(xy_px))
    for row, found in enumerate(verdicts):
        if found is not None:
            known.segment[row], known.runner_up[row] = found.segment, found.runner_up
            known.confidence[row] = found.confidence
            known.corrected_px[row] = xy_px[row] - found.error_deg * scene.screen.px_per_deg
    away = ~known.matched & np.isfinite(known.confidence)
    if away.any():
        known.segment[away] = places_at(scene, known.corrected_px[away], viewing[away])
        known.confidence[away & known.matched] *= _PLACE_CONFIDENCE
    tied = scene.matches(xy_px, known.segment, viewing)
    return replace(
        tied,
        confidence=known.confidence,
        street_confidence=known.confidence,
        runner_up=known.runner_up,
        corrected_px=known.corrected_px,
    )
