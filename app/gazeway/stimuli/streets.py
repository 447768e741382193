"""Groups a road graph's segments into streets, each with its sidewalks, slip lanes and carriageways."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
import shapely
from pydantic import Field

from gazeway.core.arrays import Bools, Floats, Ints, Objects, least_of_each
from gazeway.core.parameters import Parameters
from gazeway.stimuli.beside import EdgeIndex, cut, lengths, straight_edges
from gazeway.stimuli.widths import line_width_px

# The classes that are often mapped as one line for each direction.
_DIVIDED = ("motorway", "trunk", "primary", "secondary", "tertiary")
_STRAIGHT_ON_DEG = 30
# A long segment is sampled more thinly, so that a map of a continent takes no longer than a town's.
_MOST_PIECES = 30
_BATCH = 50_000


class StreetParameters(Parameters):
    beside_m: float = Field(
        20.0,
        ge=0,
        le=200,
        title="Side lines within",
        description="An unnamed sidewalk, cycle track, slip lane or carriageway belongs to the street that "
        "it runs beside within this distance on the ground. With 0, a street is only the lines of its name.",
    )


DEFAULT_STREETS = StreetParameters()


@dataclass(frozen=True, eq=False)
class RoadLines:
    """Segments of a road graph, in metres on the ground."""

    lines_m: Objects
    nodes: Ints
    names: Objects
    classes: Objects

    @cached_property
    def edges(self) -> tuple[Floats, Ints]:
        return straight_edges(self.lines_m)

    @cached_property
    def length_m(self) -> Floats:
        return np.asarray(shapely.length(self.lines_m))

    @cached_property
    def degrees(self) -> Ints:
        """(n, 2): how many segments meet at each one's start and end."""
        return np.bincount(self.nodes.ravel())[self.nodes]

    @cached_property
    def named(self) -> Bools:
        return np.asarray(self.names != "")


def group_streets(roads: RoadLines, beside_m: float) -> Ints:
    """For each segment, the row of one that stands for its street and has its name, if it has one.

    docs/streets.md gives the rule.
    """
    rows = np.arange(len(roads.names))
    if not len(rows):
        return rows
    kind, kinds = numbered(roads.classes)
    width_px = np.array([line_width_px("roads", name) for name in kinds])[kind]
    minor = width_px < line_width_px("roads")
    divided = np.array([name.casefold() in _DIVIDED for name in kinds])[kind]

    host, twins = rows.copy(), np.empty((0, 2), np.int64)
    if beside_m:
        rule = _Rule(roads, kind, width_px, minor, divided)
        host = _hosts(rule, beside_m)
        # Two nameless carriageways are equals: neither is given to the other.
        is_twin = (host != rows) & (kind[host] == kind) & ~roads.named[host]
        twins = np.column_stack([rows, host])[is_twin]
        host[is_twin] = rows[is_twin]
        # A sidewalk may lie beside a slip lane. Each host is bolder or named, so the chain ends.
        while (host[host] != host).any():
            host = host[host]

    name = numbered(roads.names)[0]
    by_name = np.column_stack([rows, np.unique(name, return_index=True)[1][name]])[roads.named]
    links = np.vstack([by_name, _continuations(roads, kind, (host == rows) & ~roads.named)])
    twins = twins[(host[twins] == twins).all(axis=1)]
    street = _joined(np.vstack([links, _carriageways(roads, _joined(links, len(rows)), twins)]), len(rows))
    return np.asarray(street[host])


def _joined(links: Ints, count: int) -> Ints:
    """For each row, the first of all those that the links (n, 2) join it to."""
    group = components(links, count)
    return np.asarray(np.unique(group, return_index=True)[1][group])


def components(links: Ints, count: int) -> Ints:
    """For each of `count` nodes, a number that all those share which the links (n, 2) join."""
    graph = scipy.sparse.coo_array((np.ones(len(links)), links.T), shape=(count, count))
    return np.asarray(scipy.sparse.csgraph.connected_components(graph, directed=False)[1], np.int64)


def _carriageways(roads: RoadLines, road: Ints, twins: Ints) -> Ints:
    """Pairs of roads of which the first runs beside the second for most of its length, unlike at a fork."""
    pairs, pair = np.unique(road[twins], axis=0, return_inverse=True)
    shared_m = np.bincount(pair.ravel(), roads.length_m[twins[:, 0]])
    return np.asarray(pairs[shared_m > np.bincount(road, roads.length_m)[pairs[:, 0]] / 2])


def numbered(texts: Objects) -> tuple[Ints, list[str]]:
    """A number for each text, and the distinct texts in that order."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(text, len(numbers)) for text in texts], np.int64), list(numbers)


@dataclass(frozen=True, eq=False)
class _Rule:
    """Which segment may be given to which, wherever they lie."""

    roads: RoadLines
    kind: Ints
    width_px: Floats
    minor: Bools
    divided: Bools

    @property
    def guests(self) -> Bools:
        has_named_kind = np.isin(self.kind, self.kind[self.roads.named])
        return np.asarray(~self.roads.named & (self.minor | self.divided | has_named_kind))

    @property
    def hosts(self) -> Bools:
        """A nameless driveway or path is no street that could have side lines."""
        return np.asarray(self.roads.named | (self.width_px > line_width_px("roads", "service")))

    def allows(self, guest: Ints, host: Ints) -> Bools:
        side_line = self.minor[guest] & (self.width_px[host] > self.width_px[guest])
        same_kind = (self.kind[host] == self.kind[guest]) & (host != guest)
        return np.asarray(side_line | same_kind & (self.roads.named[host] | self.divided[guest]))


def _hosts(rule: _Rule, beside_m: float) -> Ints:
    """For each segment, the one that it runs beside for most of its length, or else itself."""
    roads, (edges_m, segment) = rule.roads, rule.roads.edges
    host = np.arange(len(roads.names))
    of_guest, of_host = rule.guests[segment], rule.hosts[segment]
    if not (of_guest.any() and of_host.any()):
        return host
    index, owner = EdgeIndex(edges_m[of_host]), segment[of_host]
    length_m = roads.length_m
    pieces_m, edge = cut(edges_m[of_guest], np.maximum(beside_m, length_m / _MOST_PIECES)[segment[of_guest]])
    guest, piece_m = segment[of_guest][edge], lengths(pieces_m)

    nearest = np.full(len(guest), -1)
    for batch in np.array_split(np.arange(len(guest)), len(guest) // _BATCH + 1):
        piece, edge, gap_m = index.beside(pieces_m[batch], beside_m)
        allowed = rule.allows(guest[batch][piece], owner[edge])
        piece, found, gap_m = piece[allowed], owner[edge[allowed]], gap_m[allowed]
        # A named street in reach comes before a nearer slip lane or nameless square.
        best = least_of_each(piece, gap_m + beside_m * ~roads.named[found])
        nearest[batch[piece[best]]] = found[best]

    # The pieces vote by length. Those beside one name vote together, however its street is cut up.
    guest, nearest, piece_m = guest[nearest >= 0], nearest[nearest >= 0], piece_m[nearest >= 0]
    party = np.where(roads.named, numbered(roads.names)[0], len(host) + rule.kind)
    ballot = np.unique(guest << 32 | party[nearest], return_inverse=True)[1]
    best = least_of_each(guest, -np.bincount(ballot, piece_m)[ballot].astype(float))
    best = best[(np.bincount(guest, piece_m, len(host)) > length_m / 2)[guest[best]]]
    host[guest[best]] = nearest[best]

    # Crossings, corners and the mouths of driveways point any way, but never leave the street's width.
    left = (host == np.arange(len(host))) & rule.guests & rule.minor
    short = np.flatnonzero(left & (length_m < beside_m) & (roads.degrees != 2).any(axis=1))
    middles = shapely.line_interpolate_point(roads.lines_m[short], 0.5, normalized=True)
    (stub, edge), gap_m = index.tree.query_nearest(middles, beside_m, return_distance=True, all_matches=False)
    on_street = rule.allows(short[stub], owner[edge]) & (gap_m + length_m[short[stub]] / 2 < beside_m)
    host[short[stub[on_street]]] = owner[edge[on_street]]
    return host


def _continuations(roads: RoadLines, kind: Ints, among: Bools) -> Ints:
    """Pairs (n, 2) of segments of one class that meet alone, or are each other's straightest way on."""
    edges_m, segment = roads.edges
    rows = np.flatnonzero(among)
    first, last = np.searchsorted(segment, rows), np.searchsorted(segment, rows, "right") - 1
    leaving = np.vstack([edges_m[first], edges_m[last, ::-1]])
    heading = (leaving[:, 1] - leaving[:, 0]) / lengths(leaving)[:, None]
    row, node = np.tile(rows, 2), roads.nodes[rows].T.ravel()
    ends = scipy.sparse.coo_array(
        (np.ones(len(row)), (np.arange(len(row)), node)), (len(row), roads.nodes.max() + 1)
    )
    one, other = (ends @ ends.T).nonzero()
    alike = (one != other) & (kind[row[one]] == kind[row[other]])
    one, other = one[alike], other[alike]
    cosine = (heading[one] * heading[other]).sum(axis=1)
    alone = roads.degrees[rows].T.ravel()[one] == 2
    best = least_of_each(one, cosine)
    best = best[alone[best] | (cosine[best] < -np.cos(np.radians(_STRAIGHT_ON_DEG)))]
    partner = np.full(len(row), -1)
    partner[one[best]] = other[best]
    best = best[partner[other[best]] == one[best]]
    return np.column_stack([row[one[best]], row[other[best]]])
