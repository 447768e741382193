"""Short names for array types, and the few array operations that several packages need."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
# Strings or shapely geometries.
Objects = NDArray[np.object_]
# A structured array: one table of named columns.
Rows = NDArray[np.void]


def runs(mask: Bools) -> tuple[Ints, Ints]:
    """The first index and the index past the last, for each unbroken run of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).astype(np.int64)
    return edges[::2], edges[1::2]


def least_of_each(group: Ints, cost: Floats) -> Ints:
    """For each group in rising order, the row of least cost. A tie goes to the first."""
    order = np.lexsort((cost, group))
    return np.asarray(order[np.unique(group[order], return_index=True)[1]])


def places_in_runs(counts: Ints) -> tuple[Ints, Ints]:
    """For runs of these lengths laid end to end: each element's run, and its place in that run."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - (np.cumsum(counts) - counts)[run]


def distances_along(xy: Floats) -> Floats:
    """How far along a polyline (n, 2) each of its vertices lies."""
    return np.append(0, np.hypot(*np.diff(xy, axis=0).T).cumsum())


def points_along(xy: Floats, distances: Floats) -> Floats:
    """The points (k, 2) at these distances along a polyline."""
    along = distances_along(xy)
    return np.column_stack([np.interp(distances, along, axis) for axis in xy.T])


def within(times: Floats, start: float, end: float) -> slice:
    """The sorted times from `start` up to, but not at, `end`."""
    return slice(*np.searchsorted(times, (start, end)))
