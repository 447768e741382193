"""Where a map's features lie closer together than a tracker can separate."""

from dataclasses import dataclass

import numpy as np
import scipy
import shapely

from gazeway.core.arrays import Floats, Ints
from gazeway.core.screen import Screen
from gazeway.stimuli.beside import EdgeIndex, cut, lengths, straight_edges
from gazeway.stimuli.maps import MapStimulus
from gazeway.stimuli.network import build_network

_PIECE_PX = 6.0
# Nearer than this, two lines are one stretch that is stored twice, or the joint of one street.
_SAME_PX = 1.0
_BATCH = 5000


@dataclass(frozen=True, eq=False)
class Crowding:
    """What lies too close together in the first view.

    Pieces are (n, 2, 2): each a start and an end, which are one for a point.
    """

    apart_deg: float
    pieces_px: Floats
    route_pieces_px: Floats
    # Of the length of the lines, or of the number of features where there are no lines.
    share: float
    route_share: float | None = None
    of_lines: bool = True

    @property
    def sentence(self) -> str:
        near = f"within {self.apart_deg:.1f}°"
        if self.route_share is not None:
            share, what = self.route_share, f"of the route has another road beside it {near}"
        elif self.of_lines:
            share, what = self.share, f"of the roads in view have another beside them {near}"
        else:
            share, what = self.share, f"of the features in view have another {near}"
        if not share:
            return f"None {what}."
        amount = f"{share:.0%}" if share >= 0.01 else "Less than 1%"
        color = "teal" if self.route_share is None else "purple"
        return f"{amount} {what}, too close for the tracker to separate ({color})."


def find_crowding(
    stimulus: MapStimulus, screen: Screen, accuracy_deg: float, *, route_only: bool = False
) -> Crowding:
    """Finds what lies within twice the accuracy of something else, where a look may be measured instead.

    Streets are compared, where they run side by side. On a map with no lines to follow, the middles of
    the matched features are. `route_only` spares the time that the rest of a dense map takes.
    """
    view, apart_deg = stimulus.view, 2 * accuracy_deg
    apart_px, none = apart_deg * screen.px_per_deg, np.empty((0, 2, 2))
    matched = [layer for layer in stimulus.layers if layer.matched]
    network = build_network([layer for layer in matched if layer.followed], stimulus.crs_wkt).lines
    if not len(network):
        geometries = np.concatenate([np.empty(0, object), *(layer.geometries for layer in matched)])
        xy_px = view.screen_from_map(shapely.get_coordinates(shapely.point_on_surface(geometries)))
        xy_px = xy_px[view.holds(xy_px)]
        near = scipy.spatial.KDTree(xy_px).query(xy_px, k=2)[0][:, 1] < apart_px
        share = float(near.sum() / max(1, len(near)))
        return Crowding(apart_deg, xy_px[near, None].repeat(2, axis=1), none, share, of_lines=False)

    edges_px, segment = straight_edges(shapely.transform(network.segments, view.screen_from_map))
    index, street = EdgeIndex(edges_px), network.street[segment]

    def crowded(pieces_px: Floats, own: Ints) -> tuple[Floats, float]:
        found = np.zeros(len(pieces_px), bool)
        # In a dense map a short look finds nearly all, and a long one would meet thousands of lines.
        for reach_px in (apart_px / 16, apart_px / 4, apart_px):
            for batch in np.array_split(np.flatnonzero(~found), len(found) // _BATCH + 1):
                piece, edge, gap_px = index.beside(pieces_px[batch], reach_px)
                found[batch[piece[(street[edge] != own[batch][piece]) & (gap_px > _SAME_PX)]]] = True
        length_px = lengths(pieces_px)
        return pieces_px[found], float(length_px[found].sum() / (length_px.sum() or 1))

    pieces_px, share = none, 0.0
    if not route_only:
        seen = shapely.clip_by_rect(index.tree.geometries, *view.viewport_px)
        in_view = shapely.get_num_points(seen) == 2
        pieces_px, edge = cut(shapely.get_coordinates(seen[in_view]).reshape(-1, 2, 2), _PIECE_PX)
        pieces_px, share = crowded(pieces_px, street[in_view][edge])
    if stimulus.route is None:
        return Crowding(apart_deg, pieces_px, none, share)
    route_px = cut(
        straight_edges(shapely.transform(stimulus.route.lines, view.screen_from_map))[0], _PIECE_PX
    )[0]
    route_px, route_share = crowded(
        route_px, street[index.tree.nearest(shapely.points(route_px.mean(axis=1)))]
    )
    return Crowding(apart_deg, pieces_px, route_px, share, route_share)
