"""How one person's eyes follow lines: their scatter, their steps, and how often they leave the line."""

import math
from dataclasses import dataclass

import numpy as np

from gazeway.core.arrays import Floats
from gazeway.matching.route.parameters import RouteParameters

# A step along the lines falls in one of these bins of length, forwards or backwards.
STEP_EDGES_DEG = np.append(0, 0.25 * 1.35 ** np.arange(15))
BINS = len(STEP_EDGES_DEG) - 1
# Rows of the steps: the density per degree forwards and backwards, the share that go further forwards, and
# the highest density in any longer bin, forwards and backwards.
FURTHER, HIGHEST = 2, 3
# A leap sets out from nowhere (a trial's first look), from a dead end, or from the middle of a line.
FROM_NOWHERE, FROM_END, FROM_MIDDLE = range(3)
# It lands nearby, anywhere, or where a line begins.
NEARBY, ANYWHERE, AT_END = range(3)
# Every move has a number: the forward bins, the backward bins, the nine kinds of leap, and the rest.
FIRST_LEAP = 2 * BINS
AWAY, STILL_AWAY, FINISH, FINISH_AT_END = range(FIRST_LEAP + 9, FIRST_LEAP + 13)
MOVES = FINISH_AT_END + 1
# A tally is a vector of what some looks showed, and tallies add up. It has the expected number of each move,
# and of steps that would have passed a dead end. Each look also gives an estimate of the scatter's two log
# variances: these are summed with their information, a 2 x 2 matrix.
DEAD_ENDS = MOVES
STRAIGHT_SUM, STRAIGHT_INFORMATION, SCATTER_SUM = range(DEAD_ENDS + 1, DEAD_ENDS + 4)
INFORMATION = SCATTER_SUM + 2
TALLY = INFORMATION + 4

_WIDTHS_DEG = np.diff(STEP_EDGES_DEG)
_MIDDLES_DEG = STEP_EDGES_DEG[1:] - _WIDTHS_DEG / 2
# What is assumed of anyone, in numbers of moves. A person's own moves soon outweigh it.
_USUAL_STEPS = 20.0
_USUAL_STRIDE_DEG = 1.5
_USUAL_BACKWARD = 0.1
_USUAL_LANDINGS = np.array([[0, 2.0, 0.05], [0, 1.0, 1.0], [2.0, 1.5, 0.5]])
_USUAL_FINISHES = np.array([2.0, 0.05])
_USUAL_LOOKS = 100.0
_USUAL_DEAD_ENDS = 2.0
_USUAL_END_LEAPS = 0.15
_MOST_END_LEAPS = 0.8
_USUAL_STRAIGHTNESS = 0.1
_STRAIGHT_INFORMATION = 20.0
_WALKED_PER_DEG = 1.15
_SCATTER_PER_STEP = 0.22
# Estimates, and what each is taken for. Near 0 or 1 an estimate could not move again, and one of a half or
# more is a person who turns by straightness alone.
_STRAIGHTNESS_TAKEN = (0.05, 0.4, 0.55), (0.05, 0.4, 0.95)
_STAYS_AWAY = 0.3
_SCATTER_INFORMATION = 1.0
_SCATTER_SHARES = np.array([0.4, 0.6])
_SCATTER_LIMITS_DEG2 = (0.04**2, 1.2**2)
_NEIGHBOURS = np.eye(BINS) * 2 + np.eye(BINS, k=1) + np.eye(BINS, k=-1)
_SMOOTHING = _NEIGHBOURS / _NEIGHBOURS.sum(axis=1, keepdims=True)


def _usual_steps() -> Floats:
    """(2, BINS), of a heavy-tailed law, since strides differ severalfold between people and maps."""
    strides = _MIDDLES_DEG / _USUAL_STRIDE_DEG
    shares = _WIDTHS_DEG / (1 + (np.outer([1, 2], strides) / 1.3) ** 3)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True) * [[1 - _USUAL_BACKWARD], [_USUAL_BACKWARD]])


_STEPS = _usual_steps()


def first_tally(steps_deg: Floats, parameters: RouteParameters) -> Floats:
    """What the lengths of a person's saccades suggest before any is matched.

    They are the steps, roughly. And who strides further strays further than the first guess.
    """
    tally = np.zeros(TALLY)
    if len(steps_deg):
        counts = np.histogram(steps_deg * _WALKED_PER_DEG, STEP_EDGES_DEG)[0]
        tally[:BINS] = counts * min(_USUAL_STEPS / len(steps_deg), 1.0)
        wider = max(_SCATTER_PER_STEP * float(np.median(steps_deg)) / parameters.scatter_deg, 1.0)
        tally[SCATTER_SUM:INFORMATION] = _SCATTER_INFORMATION * 2 * math.log(wider)
    return tally


@dataclass(frozen=True, eq=False)
class Habits:
    scatter_deg2: tuple[float, float]  # what is new at each look, and what a short saccade keeps
    steps: Floats  # a column for each bin
    chances: Floats  # by move, from the leaps on: a leap's of its landing, the others' of happening
    jump_share: float
    end_leap_share: float  # of the steps that would pass a dead end
    straightness: float  # how far turns go by what is straight on, and not by where ways lead

    @classmethod
    def of(cls, moves: Floats, parameters: RouteParameters) -> "Habits":
        """The parameters' first guesses, refined by what was seen."""
        steps = moves[:FIRST_LEAP].reshape(2, BINS) @ _SMOOTHING + _USUAL_STEPS * _STEPS
        steps /= steps.sum()
        density, further = steps / _WIDTHS_DEG, steps[0, ::-1].cumsum()[::-1] - steps[0] / 2
        highest = np.maximum.accumulate(density[:, ::-1], axis=1)[:, ::-1]

        leaps, looks = moves[FIRST_LEAP:AWAY].reshape(3, 3), moves[:STILL_AWAY].sum() + _USUAL_LOOKS
        landings, finishes = leaps + _USUAL_LANDINGS, moves[FINISH:MOVES] + _USUAL_FINISHES
        chances = np.empty(MOVES)
        chances[FIRST_LEAP:AWAY] = (landings / landings.sum(axis=1, keepdims=True)).ravel()
        chances[AWAY] = (moves[AWAY] + _USUAL_LOOKS * parameters.away_share) / looks
        chances[STILL_AWAY], chances[FINISH:] = _STAYS_AWAY, finishes / finishes.sum()
        _, from_end, from_middle = leaps.sum(axis=1).tolist()
        end_leaps = (from_end + _USUAL_DEAD_ENDS * _USUAL_END_LEAPS) / (moves[DEAD_ENDS] + _USUAL_DEAD_ENDS)

        guess = _SCATTER_INFORMATION * np.log(parameters.scatter_deg**2 * _SCATTER_SHARES)
        information = moves[INFORMATION:].reshape(2, 2) + _SCATTER_INFORMATION * np.eye(2)
        scatter_deg2 = np.exp(np.linalg.solve(information, moves[SCATTER_SUM:INFORMATION] + guess))
        straightness = (moves[STRAIGHT_SUM] + _STRAIGHT_INFORMATION * _USUAL_STRAIGHTNESS) / (
            moves[STRAIGHT_INFORMATION] + _STRAIGHT_INFORMATION
        )
        own, shared = scatter_deg2.clip(*_SCATTER_LIMITS_DEG2).tolist()
        return cls(
            (own, shared),
            np.vstack([density, further, highest]),
            chances,
            float((from_middle + _USUAL_LOOKS * parameters.jump_share) / looks),
            float(min(end_leaps, _MOST_END_LEAPS)),
            float(np.interp(straightness, *_STRAIGHTNESS_TAKEN)),
        )

    @property
    def scatter_deg(self) -> float:
        """How far looks stray from a line, as a scale on each axis."""
        return math.sqrt(sum(self.scatter_deg2))
