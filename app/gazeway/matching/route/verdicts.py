"""From weighted hypotheses to one answer for each look."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from gazeway.core.arrays import Bools, Floats, Ints, Objects, runs
from gazeway.matching.places import places_at
from gazeway.matching.route import moves
from gazeway.matching.route.compiling import compiled
from gazeway.matching.route.opinions import Opinions
from gazeway.matching.route.roads import HOP_DEG
from gazeway.matching.scene import MOST_CANDIDATES, UNMATCHED, Matches, Scene
from gazeway.matching.viewing import Viewing

_FAINTEST_RUNNER_UP = 0.001
# Two places are on one course if they lie within about these distances across it and along it.
_ACROSS_DEG = 0.15
_ALONG_DEG = 1.5
_SUPPORT_POWER = 4
# A rival lies beside the chosen line. Doubt about the place along it is no rival.
_BESIDE_DEG = 0.3
_RIVAL_SHARE = 0.1
_RIVAL_LOOKS = 4
# Crowding is the scatter over the usual distance between lines. These were set on simulated trials.
_CROWDED = 0.25
_DOUBT_PER_CROWDING = 1.0
_LEAST_TRUST = 0.6
# Which point or polygon a glance away fell on is not modelled, so it is never called likely.
PLACE_CONFIDENCE = 0.5


class Choice(NamedTuple):
    """A row for each look."""

    place: Ints  # the row of the opinions that stands for its best feature, or -1
    segment: Ints  # -1 for a glance away
    confidence: Floats


def choose(opinions: Opinions, scene: Scene) -> Choice:
    """Choose each look's feature, or a glance away if that is likelier than all lines together.

    A street's short features split its probability, so a feature also counts what lies ahead and behind it.
    """
    feature, weight = scene.features[opinions.segment], opinions.weight
    support = _support(opinions.look, opinions.xy_px * opinions.scale[:, None], opinions.heading, weight)
    by_feature, supported = opinions.shares(feature, 1.0, support)
    place, away = (
        opinions.best(by_feature * (supported / by_feature) ** _SUPPORT_POWER, weight),
        1 - opinions.summed(),
    )
    on_line = away < 0.5
    return Choice(
        place,
        np.where(on_line, np.append(opinions.segment, UNMATCHED)[place], UNMATCHED),
        np.where(on_line, np.append(by_feature, 0)[place], away).clip(0, 1),
    )


def matches_of(
    opinions: Opinions, rows: Ints, scene: Scene, xy_px: Floats, corrected_px: Floats, viewing: Viewing
) -> Matches:
    """For fixations, of which `rows` are the looks. Each gets its feature and its likeliest street."""
    opinions = opinions.tempered(scene.features)
    found, look, feature = Matches.none(len(xy_px)), opinions.look, scene.features[opinions.segment]
    first, found.segment[rows], found.confidence[rows] = choose(opinions, scene)
    on_line = found.matched[rows]
    labels = opinions.segment, feature, scene.network.street[opinions.segment]
    by_segment, by_feature, by_street = (opinions.shares(each, 1.0)[0] for each in labels)

    street, at = opinions.best(by_street, by_segment)[on_line], rows[on_line]
    found.street_segment[at], found.street_confidence[at] = (
        opinions.segment[street],
        by_street[street].clip(0, 1),
    )
    other = (feature != feature[first[look]]) | ~on_line[look]
    second = opinions.best(by_feature * other, by_segment)
    has_second = np.append(by_feature * other, 0)[second] > _FAINTEST_RUNNER_UP
    found.runner_up[rows[has_second]] = opinions.segment[second[has_second]]
    _list_candidates(opinions, by_segment, rows, found)
    found.rival[rows] = _rivalled(opinions, first, other & on_line[look])
    found.way_px[at[1:]] = _ways_px(opinions, first[on_line])

    glances = rows[~on_line]
    if len(glances):
        places = places_at(scene, corrected_px[glances], viewing[glances])
        glances, places = glances[places != UNMATCHED], places[places != UNMATCHED]
        found.segment[glances] = found.street_segment[glances] = found.candidates[glances, -1] = places
        found.confidence[glances] *= PLACE_CONFIDENCE
        found.street_confidence[glances] = found.probabilities[glances, -1] = found.confidence[glances]
    tied = scene.matches(xy_px, found.segment, viewing)
    return replace(found, distance_px=tied.distance_px, point_px=tied.point_px, corrected_px=corrected_px)


def doubt_crowds(matches: Matches, opinions: Opinions, rows: Ints, scatter_deg: float) -> None:
    """Lower the confidences where lines crowd, for a trial that had nothing to say what the error is.

    Many paths then fit under some error, and the search may have dropped the true one.
    """
    for row, sight, place in zip(rows, opinions.sights, opinions.best(opinions.weight), strict=True):
        if place >= 0:
            around_deg = sight.roads.graph.around_px[opinions.state[place] >> 1] * sight.scale
            crowding = max(around_deg / (np.pi * HOP_DEG**2) * scatter_deg - _CROWDED, 0)
            trust = max(1 - _DOUBT_PER_CROWDING * crowding, _LEAST_TRUST)
            matches.confidence[row] *= trust
            matches.street_confidence[row] *= trust


@compiled
def _support(look: Ints, xy_deg: Floats, heading: Floats, weight: Floats) -> Floats:
    """For each place, the weight of its look's places that lie ahead or behind on the same course."""
    support, first = np.zeros(len(look)), 0
    for row in range(len(look)):
        if look[row] != look[first]:
            first = row
        for other in range(first, row + 1):
            x, y = xy_deg[other, 0] - xy_deg[row, 0], xy_deg[other, 1] - xy_deg[row, 1]
            beside = min(
                abs(x * heading[row, 1] - y * heading[row, 0]),
                abs(x * heading[other, 1] - y * heading[other, 0]),
            )
            near = 1 / (1 + (beside / _ACROSS_DEG) ** 2 + (x * x + y * y) / _ALONG_DEG**2) ** 2
            support[row] += near * weight[other]
            support[other] += near * weight[row] * (other != row)
    return support


def _list_candidates(opinions: Opinions, by_segment: Floats, rows: Ints, found: Matches) -> None:
    once = np.unique(opinions.look << 32 | opinions.segment, return_index=True)[1]
    once = once[np.lexsort((-by_segment[once], opinions.look[once]))]
    look = opinions.look[once]
    rank = np.arange(len(once)) - np.searchsorted(look, look)
    once, at = (
        once[rank < MOST_CANDIDATES],
        (rows[look[rank < MOST_CANDIDATES]], rank[rank < MOST_CANDIDATES]),
    )
    found.candidates[at], found.probabilities[at] = opinions.segment[once], by_segment[once]


def _rivalled(opinions: Opinions, first: Ints, other: Bools) -> Bools:
    best = first[opinions.look]
    (x, y), (ahead_x, ahead_y) = (opinions.xy_px - opinions.xy_px[best]).T, opinions.heading[best].T
    beside = np.abs(x * ahead_y - y * ahead_x) * opinions.scale > _BESIDE_DEG
    doubted = opinions.summed(1.0 * (other & beside)) >= _RIVAL_SHARE
    for start, end in zip(*runs(doubted), strict=True):
        doubted[start:end] = end - start >= _RIVAL_LOOKS
    return doubted


def _ways_px(opinions: Opinions, chosen: Ints) -> Objects:
    """The line followed from each chosen place to the next, or None after a leap."""
    found, room = np.full(max(len(chosen) - 1, 0), None, object), moves.room()[0]
    corners, owners = [], []
    places = [
        (opinions.sights[look], state)
        for look, state in zip(opinions.look[chosen].tolist(), opinions.state[chosen].tolist(), strict=True)
    ]
    for index, ((earlier, start), (sight, end)) in enumerate(pairwise(places)):
        roads = sight.roads
        if earlier.roads is not roads:
            start = int(roads.states_like(earlier.roads, np.array([start]))[0])
        if start >= 0 and len(
            way := moves.way_between(roads.graph, roads.exit_px, start >> 1, end >> 1, sight.scale, room)
        ):
            corners.append(way)
            owners.append(index)
    if corners:
        shapely.linestrings(np.vstack(corners), indices=np.repeat(owners, list(map(len, corners))), out=found)
    return found
