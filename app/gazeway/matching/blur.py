"""How much of each feature lies under a Gaussian around a position."""

from dataclasses import dataclass

import numpy as np
import scipy
import shapely

from gazeway.core.arrays import Floats, Ints, Objects, places_in_runs

# In standard deviations. Further out, the Gaussian is below four millionths of its peak.
_REACH = 5


@dataclass(frozen=True, eq=False)
class Outlines:
    """Geometries as straight edges, in their order. A point is an edge of no length."""

    dimensions: Ints
    first_edge: Ints  # one more than there are geometries
    # (edges, 2). An area lies to the left of its edges.
    starts: Floats
    runs: Floats

    @classmethod
    def of(cls, geometries: Objects) -> "Outlines":
        dimensions = shapely.get_dimensions(geometries)
        single = shapely.get_type_id(geometries) == shapely.GeometryType.LINESTRING
        others = np.flatnonzero(~single)
        parts, whole = shapely.get_parts(geometries[others], return_index=True)
        rings, part = shapely.get_rings(parts, return_index=True)
        # An outer ring comes first, and runs anticlockwise; a hole runs clockwise.
        turned = shapely.is_ccw(rings) != (np.diff(part, prepend=-1) != 0)
        rings[turned] = shapely.reverse(rings[turned])
        thin = dimensions[others[whole]] < 2
        paths = np.concatenate([geometries[single], parts[thin], rings])
        owner = np.concatenate([np.flatnonzero(single), others[whole[thin]], others[whole[part]]])
        order = np.argsort(owner, kind="stable")
        xy, path = shapely.get_coordinates(paths[order], return_index=True)
        owner = owner[order][path]
        runs = np.diff(xy, axis=0, append=xy[-1:])
        is_point = dimensions[owner] == 0
        runs[is_point] = 0
        kept = is_point | ((np.diff(path, append=-1) == 0) & runs.any(axis=1))
        return cls(
            dimensions, np.searchsorted(owner[kept], np.arange(len(geometries) + 1)), xy[kept], runs[kept]
        )

    def under(self, which: Ints, centres: Floats, sigmas: Floats) -> Floats:
        """(which, sigmas): the density summed over points, or integrated along lines and over areas.

        `centres` is one position, or one for each of `which`.
        """
        owner, place = places_in_runs(self.first_edge[which + 1] - self.first_edge[which])
        edge = self.first_edge[which][owner] + place
        centre = np.broadcast_to(centres, (len(which), 2))[owner]
        (x, y), (run_x, run_y) = (self.starts[edge] - centre).T, self.runs[edge].T
        dimension = self.dimensions[which][owner]
        length = np.maximum(np.hypot(run_x, run_y), 1e-300)
        # Each edge in a frame of its own: how far beside the centre it runs, from where and to where.
        beside = np.where(dimension == 0, np.hypot(x, y), (x * run_y - y * run_x) / length)
        start = (x * run_x + y * run_y) / length
        end = start + length
        # An area is a signed sum of triangles from the centre: each a wedge, less what lies past the edge.
        has_wedge = (dimension == 2) & (np.abs(beside) > 1e-12)
        divisor = np.where(has_wedge, beside, np.inf)
        wedges = np.bincount(owner, np.arctan(end / divisor) - np.arctan(start / divisor), len(which))

        distance = np.hypot(beside, np.maximum(np.maximum(start, -end), 0))
        near, level = np.nonzero(distance[:, None] < _REACH * sigmas)
        sigma, dimension = sigmas[level], dimension[near]
        beside, start, end = beside[near] / sigma, start[near] / sigma, end[near] / sigma
        across = np.exp(-(beside**2) / 2) / (np.sqrt(2 * np.pi) * sigma)
        along = np.where(
            dimension == 0,
            1 / (np.sqrt(2 * np.pi) * sigma),
            scipy.special.ndtr(end) - scipy.special.ndtr(start),
        )
        mass = np.where(dimension == 2, 0, across * along)
        at = has_wedge[near]
        mass[at] = scipy.special.owens_t(beside[at], start[at] / beside[at]) - scipy.special.owens_t(
            beside[at], end[at] / beside[at]
        )
        sums = np.bincount(owner[near] * len(sigmas) + level, mass, len(which) * len(sigmas))
        return np.asarray((sums.reshape(-1, len(sigmas)) + wedges[:, None] / (2 * np.pi)).clip(0), float)
