"""One model for a participant's session: trials, habits and the tracker's error, fitted in turn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gazeway.core.progress import report
from gazeway.core.screen import Screen
from gazeway.matching.route.compiling import wait_until_compiled
from gazeway.matching.route.evidence import Following, KnownLooks
from gazeway.matching.route.habits import TALLY, Habits, first_tally
from gazeway.matching.route.looks import Looks
from gazeway.matching.route.parameters import RouteParameters
from gazeway.matching.route.session_error import SessionError, known_clue
from gazeway.matching.route.tracker_error import Clue, ErrorHistory, ErrorModel
from gazeway.matching.route.trial import Reading, read_trial
from gazeway.matching.route.verdicts import doubt_crowds, matches_of
from gazeway.matching.scene import Matches

_PASSES = 3
_FAR_WIDER = 1.15
# A few looks beside a line may be at something else. Only so many trials of so many vouch for an error.
_FEWEST_TRIALS = 3
_FEWEST_LOOKS = 6
_MOMENT_S = 1e-3


@dataclass(frozen=True, eq=False)
class SessionFit:
    matches: list[Matches]  # for each following, in the order given
    error: SessionError  # by the known looks alone, if too little was followed
    habits: Habits


def fit_session(
    followings: Sequence[Following],
    known: Sequence[KnownLooks],
    screen: Screen,
    parameters: RouteParameters,
    resets_ms: Sequence[float] = (),
) -> SessionFit:
    """Match all of a participant's line following. At each of `resets_ms` the error began anew.

    Each trial is read with what all the others say of the error, so that it cannot confirm itself.
    """
    wait_until_compiled()
    model, resets_s = ErrorModel.of(parameters), np.divide(resets_ms, 1000)
    looks = [Looks.of(each.fixations, each.scene, each.viewing, each.start_ms / 1000) for each in followings]
    order = sorted((index for index, own in enumerate(looks) if len(own)), key=lambda i: looks[i].t_s[0])
    fixed = [_beside(clue, [looks[i] for i in order]) for each in known if (clue := known_clue(each, screen))]
    readings: dict[int, Reading] = {}
    history, tally = (
        ErrorHistory(model, fixed, resets_s),
        first_tally(np.concatenate([[], *(own.steps_deg for own in looks)]), parameters),
    )
    for number in range(_PASSES):
        found, assumed_deg = np.zeros(TALLY), Habits.of(tally, parameters).scatter_deg
        for done, index in enumerate(order):
            report("Matching the routes", (number + done / len(order)) / _PASSES)
            own, scene = looks[index], followings[index].scene
            before = history.without(own.t_s[0], own.t_s[-1])
            # The first pass learns the habits as it goes, and each later one takes those of the pass before.
            readings[index] = read_trial(
                own, scene, parameters, before, tally if number else tally + found, not number
            )
            found += readings[index].tally
        clues = [*fixed, *(clue for reading in readings.values() for clue in reading.clues)]
        history, tally = ErrorHistory(model, clues, resets_s), found
        # A lone trial has no others to learn from. It is read again only if the guess was too narrow.
        if len(order) < 2 and Habits.of(tally, parameters).scatter_deg < _FAR_WIDER * assumed_deg:
            break

    error, matches = SessionError(history, screen), [Matches.none(len(each.fixations)) for each in followings]
    habits = Habits.of(tally, parameters)
    for index, reading in readings.items():
        each, own = followings[index], looks[index]
        xy_px = each.fixations.xy_px
        corrected_px = np.full(xy_px.shape, np.nan)
        corrected_px[own.rows] = xy_px[own.rows] - error.error_px(own.t_s * 1000, xy_px[own.rows])
        matches[index] = matches_of(reading.opinions, own.rows, each.scene, xy_px, corrected_px, each.viewing)
        if len(readings) == 1 and not fixed:
            doubt_crowds(matches[index], reading.opinions, own.rows, habits.scatter_deg)
    if sum(len(own) >= _FEWEST_LOOKS for own in looks) < _FEWEST_TRIALS:
        error = SessionError.from_known(known, screen, parameters, resets_ms)
    return SessionFit(matches, error, habits)


def _beside(clue: Clue, trials: Sequence[Looks]) -> Clue:
    """Move a clue from within a trial to its nearer end: a trial is read without the clues of its time."""
    for looks in trials:
        start_s, end_s = looks.t_s[0], looks.t_s[-1]
        if start_s <= clue.t_s <= end_s:
            is_early = clue.t_s - start_s < end_s - clue.t_s
            return clue._replace(t_s=start_s - _MOMENT_S if is_early else end_s + _MOMENT_S)
    return clue
