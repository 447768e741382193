"""A search over looks, in which each hypothesis is a place on the lines and a belief about the error."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gazeway.core.arrays import Floats, Ints
from gazeway.matching.route import beliefs, children, habits, moves
from gazeway.matching.route.beliefs import SCATTER, SIZE, TERMS
from gazeway.matching.route.compiling import compiled
from gazeway.matching.route.habits import Habits
from gazeway.matching.route.looks import Looks
from gazeway.matching.route.parameters import RouteParameters
from gazeway.matching.route.roads import Sight, sight_of
from gazeway.matching.route.tracker_error import FIELD_TERMS, Fields, field_terms
from gazeway.matching.scene import Scene

# Until the path has turned a few corners, many places and errors fit equally well, so more are kept.
_MOST_HYPOTHESES = 110
_EARLY_HYPOTHESES = 150
_EARLY_LOOKS = 5
_FIRST_FIELDS = 4
# Lines are sampled this finely, and half as finely for whoever strays further than the second angle.
_SPACING_DEG = 0.22
_COARSE_DEG = 0.33
# The error's local term has this size in scatters, and fades over this distance on the screen.
_LOCAL_SCATTERS = 0.9
_LOCAL_REACH_DEG = 20.0
# The length of saccade, in scatters, over which the eye's own miss fades.
_SCATTER_REACH = 6.0
_RELEARN_EVERY = 20
_FIELD = np.add.outer([0, TERMS], np.arange(FIELD_TERMS)).ravel()


class Column(NamedTuple):
    """The hypotheses at one look."""

    sight: Sight
    beam: Ints  # as in `moves`
    weight: Floats
    # A row for each link from the column before: its parent, child and move; and as in `beliefs.update`.
    ends: Ints
    measures: Floats
    leavings: Floats  # as in `moves.weigh`. The last rows are of slipped copies of the first
    parents: int  # without the copies
    scatter: tuple[float, float, float, float, float]  # the two variances, and their shares in what was new

    def back(self, weight: Floats, tally: Floats) -> Floats:
        """The parents' weights, given these for the children. What the moves showed is added to `tally`."""
        return _back(weight, self.ends, self.measures, self.leavings, self.parents, self.scatter, tally)


class Search:
    """Follows one trial. `columns` has one for each look, and its owner may drop the oldest.

    It starts from `fields` and `tally`, and if `learns`, it refines the habits as it goes.
    """

    def __init__(
        self, scene: Scene, parameters: RouteParameters, fields: Fields, tally: Floats, learns: bool
    ) -> None:
        self.columns: list[Column] = []
        self._scene, self._parameters, self._tally, self._learns = scene, parameters, tally.copy(), learns
        self.habits = Habits.of(tally, parameters)
        self._spacing_deg = _SPACING_DEG * (2 if self.habits.scatter_deg > _COARSE_DEG else 1)
        fields = fields.by_slip().likeliest(_FIRST_FIELDS).or_displaced()
        count = len(fields.weight)
        self._mean = np.zeros((count, SIZE), np.float32)
        self._covariance = np.zeros((count, SIZE, SIZE), np.float32)
        self._mean[:, _FIELD], self._covariance[:, _FIELD[:, None], _FIELD] = fields.mean, fields.covariance
        self._beam, self._weight = np.array([(-1, 0, cell) for cell in range(count)]), fields.weight
        self._ways, self._links = moves.room()
        self._head = np.empty(0, np.int64)
        self._sight: Sight | None = None
        self._last: tuple[float, float, float] | None = None
        self._count, self._relearn_at = 0, 3.0

    def add(self, looks: Looks) -> None:
        columns = looks.xy_deg, looks.t_s, looks.scale, looks.origin_deg, looks.visible_px
        for (x, y), t_s, scale, origin_deg, visible_px in zip(
            *(each.tolist() for each in columns), strict=True
        ):
            self._advance(self._see(scale, tuple(visible_px)), x, y, t_s, origin_deg)

    @property
    def error_deg(self) -> Floats:
        """The tracker's expected error at the last look."""
        assert self._last
        mean = (self._weight @ self._mean[: len(self._weight)]).reshape(2, TERMS)
        return np.asarray(mean[:, :SCATTER] @ np.append(field_terms(np.array([self._last[:2]])), 1))

    def _see(self, scale: float, visible_px: tuple[float, ...]) -> Sight:
        """Carry the hypotheses over to this look's roads, which may differ after a pan or a zoom."""
        last = self._sight
        if last is None or (last.scale, last.visible_px) != (scale, visible_px):
            sight = sight_of(self._scene, scale, visible_px, self._spacing_deg)
            self._sight = sight
            if last is None or last.roads is not sight.roads:
                self._head = np.full(2 * len(sight.roads.graph.segment), -1)
                if last:
                    self._beam = self._beam.copy()
                    self._beam[:, moves.STATE] = sight.roads.states_like(
                        last.roads, self._beam[:, moves.STATE]
                    )
            return sight
        return last

    def _advance(self, sight: Sight, x: float, y: float, t_s: float, origin_deg: list[float]) -> None:
        own, graph = self.habits, sight.roads.graph
        parents = len(self._weight)
        beam, weight = beliefs.with_slips(self._beam, self._weight, self._mean, self._covariance)
        expected, noise, fresh = self._forecast(x, y, t_s)
        person = own.scatter_deg, own.jump_share, own.end_leap_share, own.straightness
        sizes = sight.lines_deg, sight.openings_deg, sight.area_deg2
        at = np.array((x, y, sight.scale, *origin_deg, *sight.visible_px, *sizes, *person))
        count, leavings = moves.weigh(
            graph, at, own.steps, own.chances, beam, weight, expected, self._ways, self._links
        )
        links = self._links[:count]
        most = _MOST_HYPOTHESES + int(_EARLY_HYPOTHESES * math.exp(-self._count / _EARLY_LOOKS))
        child_of, places, self._beam, self._weight = children.gather(
            graph.xy_px, at, expected, links, self._head, most
        )
        count = len(self._weight)
        self._mean, self._covariance, ends, measures = beliefs.update(
            at,
            self._mean,
            self._covariance,
            expected,
            noise,
            links,
            child_of,
            places,
            count,
            min(beliefs.SLIPPING, count),
        )
        new, shared = own.scatter_deg2
        scatter = (new, shared, new / fresh, 1 - noise / fresh, own.straightness)
        column = Column(sight, self._beam, self._weight, ends, measures, leavings, parents, scatter)
        self.columns.append(column)
        self._count += 1
        if self._learns:
            column.back(column.weight, self._tally)
            if self._count >= self._relearn_at:
                self._relearn_at = min(1.5 * self._count + 2, self._count + _RELEARN_EVERY)
                self.habits = Habits.of(self._tally, self._parameters)

    def _forecast(self, x: float, y: float, t_s: float) -> tuple[Floats, float, float]:
        last, self._last = self._last, (x, y, t_s)
        step_deg, elapsed_s = (
            (math.hypot(x - last[0], y - last[1]), t_s - last[2]) if last else (math.inf, 0.0)
        )
        own, shared = self.habits.scatter_deg2
        local, scatter = (
            math.exp(-step_deg / _LOCAL_REACH_DEG),
            math.exp(-step_deg / (_SCATTER_REACH * math.sqrt(own + shared))),
        )
        renewed = shared * (1 - scatter**2)
        creep = self._parameters.drift_deg**2 * elapsed_s / 60
        ageing = np.array(
            (creep, local, _LOCAL_SCATTERS**2 * (own + shared) * (1 - local**2), scatter, renewed)
        )
        noise = own + self._spacing_deg**2 / 10
        fresh = noise + renewed
        return beliefs.forecast(self._mean, self._covariance, x, y, ageing, noise, fresh), noise, fresh

    def finish(self, tally: Floats) -> Floats:
        """The last column's weights, given that the trial ends there: some people stop where a line does."""
        column = self.columns[-1]
        anywhere, at_end = self.habits.chances[habits.FINISH :]
        ending = at_end * column.sight.ending(column.beam[:, moves.STATE])
        weight = column.weight * (anywhere + ending)
        tally[habits.FINISH : habits.MOVES] += np.array([anywhere, column.weight @ ending]) / weight.sum()
        return np.asarray(weight / weight.sum())


def hindsight(columns: Sequence[Column], last: Floats, tally: Floats, count: int) -> list[Floats]:
    """The weights of the first `count` columns given the `last` one's. Their moves go into `tally`."""
    weights, unsettled = [last], np.zeros_like(tally)
    for row in range(len(columns) - 1, -1, -1):
        weights.append(columns[row].back(weights[-1], tally if row < count else unsettled))
    return weights[::-1][1 : count + 1]


@compiled
def _back(
    weight: Floats,
    ends: Ints,
    measures: Floats,
    leavings: Floats,
    parents: int,
    scatter: tuple[float, float, float, float, float],
    tally: Floats,
) -> Floats:
    before, leapt, pooled = np.zeros(parents), np.zeros(moves.GROUPS), np.zeros(moves.GROUPS)
    slope = information = 0.0
    for link in range(len(ends)):
        parent, move, flow = ends[link, 0], ends[link, 2], weight[ends[link, 1]] * measures[link, 0]
        tally[move] += flow
        tally[habits.DEAD_ENDS] += flow * leavings[parent, 2]
        tally[habits.STRAIGHT_SUM] += flow * measures[link, 3] * (1 + measures[link, 3] * scatter[4])
        tally[habits.STRAIGHT_INFORMATION] += flow * measures[link, 3] ** 2
        slope, information = slope + flow * measures[link, 1], information + flow * measures[link, 2]
        if habits.FIRST_LEAP <= move < habits.AWAY:
            leapt[int(leavings[parent, 0])] += flow
        else:
            before[parent if parent < parents else parent - parents] += flow
    for parent in range(len(leavings)):
        pooled[int(leavings[parent, 0])] += leavings[parent, 1]
    for parent in range(len(leavings)):
        group = int(leavings[parent, 0])
        before[parent % parents] += leapt[group] * leavings[parent, 1] / max(pooled[group], 1e-300)
    assumed = scatter[2] * math.log(scatter[0]) + scatter[3] * math.log(scatter[1])
    for i in range(2):
        tally[habits.SCATTER_SUM + i] += scatter[2 + i] * (information * assumed + slope)
        for j in range(2):
            tally[habits.INFORMATION + 2 * i + j] += scatter[2 + i] * scatter[2 + j] * information
    return before
