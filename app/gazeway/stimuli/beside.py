"""Finds the lines that run side by side. Edges and pieces are straight, as (n, 2, 2): a start and an end."""

import numpy as np
import shapely

from gazeway.core.arrays import Floats, Ints, Objects, places_in_runs

# Lines at a wider angle cross or branch.
_PARALLEL_DEG = 25


def straight_edges(lines: Objects) -> tuple[Floats, Ints]:
    """The edges between the vertices of LineStrings, and the line of each."""
    xy, line = shapely.get_coordinates(lines, return_index=True)
    edges = np.stack([xy[:-1], xy[1:]], axis=1)
    real = (np.diff(line) == 0) & (lengths(edges) > 0)
    return edges[real], line[:-1][real]


def lengths(edges: Floats) -> Floats:
    return np.asarray(np.linalg.norm(edges[:, 1] - edges[:, 0], axis=1))


def cut(edges: Floats, longest: float | Floats) -> tuple[Floats, Ints]:
    """Each edge in equal pieces of at most this length, and the edge of each piece."""
    counts = np.ceil(lengths(edges) / longest).astype(np.int64)
    edge, number = places_in_runs(counts)
    shares = (number[:, None] + [0, 1]) / counts[edge, None]
    return edges[edge, :1] + shares[..., None] * np.diff(edges, axis=1)[edge], edge


class EdgeIndex:
    """A spatial index of edges."""

    def __init__(self, edges: Floats) -> None:
        self.edges = edges
        self.tree = shapely.STRtree(shapely.linestrings(edges))

    def beside(self, pieces: Floats, reach: float) -> tuple[Ints, Ints, Floats]:
        """Each (piece, edge, gap) where the edge lies abreast of the piece's middle and runs the same way."""
        middle = pieces.mean(axis=1)
        along = (pieces[:, 1] - pieces[:, 0]) / lengths(pieces)[:, None]
        across = along[:, ::-1] * (1, -1)
        ends = middle[:, None] + across[:, None] * [[-reach], [reach]]
        piece, edge = self.tree.query(shapely.linestrings(ends))
        offsets = self.edges[edge] - middle[piece, None]
        (x0, x1), (y0, y1) = (np.einsum("nij,nj->in", offsets, axis[piece]) for axis in (along, across))
        found = (x0 * x1 <= 0) & (np.abs(y1 - y0) < np.abs(x1 - x0) * np.tan(np.radians(_PARALLEL_DEG)))
        gap = np.abs(y0 - x0 * (y1 - y0) / np.where(found, x1 - x0, 1))
        found &= gap < reach
        return piece[found], edge[found], gap[found]
