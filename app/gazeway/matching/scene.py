"""A map's features as they lay on the screen, prepared once for all the trials that showed them."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from threading import Lock

import numpy as np
import scipy
import shapely
from rtree.index import Index

from gazeway.core.arrays import Bools, Floats, Ints, Objects
from gazeway.core.screen import Screen
from gazeway.core.view import Box, View
from gazeway.matching.viewing import Viewing
from gazeway.stimuli.network import Network

UNMATCHED = -1
MOST_CANDIDATES = 24
# Past this, a position is a tracker's code for lost gaze and not a place.
FARTHEST_PX = 1e6
# Distances are rounded, so that float noise neither breaks a tie nor tips a fixation over a radius.
_DECIMALS = 9
_SLACK_PX = 1e-6


@dataclass(frozen=True, eq=False)
class Matches:
    """A row for each fixation. An unmatched one has segment -1, and no distance or point."""

    segment: Ints  # a row of the network
    distance_px: Floats  # on the screen at that moment
    point_px: Floats  # (n, 2): the feature's nearest point, in the scene's pixels
    confidence: Floats  # the probability that this is the feature looked at, or NaN
    runner_up: Ints  # a row of the network, or -1
    corrected_px: Floats  # (n, 2): on the screen, without the tracker's estimated error; or NaN
    rival: Bools  # part of a stretch that has a rival explanation
    way_px: Objects  # the LineString followed since the previous fixation, in the scene's pixels, or None
    street_segment: Ints  # a row that stands for the street with the highest summed probability, or -1
    street_confidence: Floats  # that probability, or NaN
    candidates: Ints  # (n, MOST_CANDIDATES): rows that may have been looked at, then -1
    probabilities: Floats  # of each candidate. What is missing from 1 went to no feature

    @classmethod
    def none(cls, count: int) -> "Matches":
        """All unmatched, with the values that stand where a matcher has nothing to say."""
        return cls(
            segment=np.full(count, UNMATCHED),
            distance_px=np.full(count, np.nan),
            point_px=np.full((count, 2), np.nan),
            confidence=np.full(count, np.nan),
            runner_up=np.full(count, UNMATCHED),
            corrected_px=np.full((count, 2), np.nan),
            rival=np.zeros(count, bool),
            way_px=np.full(count, None, object),
            street_segment=np.full(count, UNMATCHED),
            street_confidence=np.full(count, np.nan),
            candidates=np.full((count, MOST_CANDIDATES), UNMATCHED),
            probabilities=np.zeros((count, MOST_CANDIDATES)),
        )

    def reassign(self, rows: Ints, others: "Matches") -> None:
        """Give these rows the matches of `others`. They keep their corrected places."""
        for name in {column.name for column in fields(self)} - {"corrected_px"}:
            getattr(self, name)[rows] = getattr(others, name)

    def __len__(self) -> int:
        return len(self.segment)

    @property
    def matched(self) -> Bools:
        return np.asarray(self.segment != UNMATCHED)

    @property
    def weighted(self) -> tuple[Ints, Ints, Floats]:
        """Every candidate in flat arrays: its fixation, its row of the network and its probability."""
        fixation, rank = np.nonzero(self.candidates != UNMATCHED)
        return fixation, self.candidates[fixation, rank], self.probabilities[fixation, rank]

    def pick(self, per_segment: Objects) -> Objects:
        """For each fixation, its segment's text (such as `network.feature_ids`), or "" if it has none."""
        picked = np.full(len(self), "", object)
        picked[self.matched] = per_segment[self.segment[self.matched]]
        return picked


class Scene:
    """Rows are numbered as in the network, and pixels are those of `view`, the stimulus's own.

    `in_view` are the rows that can be shown: in that view, or anywhere in `reach_map` by panning and
    zooming. A `visible_px` is the box of the scene's pixels that was shown at one moment.
    One scene may serve several threads.
    """

    def __init__(self, network: Network, view: View, screen: Screen, reach_map: Box | None = None) -> None:
        self.network = network
        self.view = view
        self.screen = screen
        self.segments_px: Objects = shapely.transform(network.segments, view.screen_from_map)
        corners_px = np.reshape(view.viewport_px, (2, 2))
        if reach_map is not None:
            corners_px = np.vstack([corners_px, view.screen_from_map(np.reshape(reach_map, (2, 2)))])
        self.reach_px: Box = (*corners_px.min(axis=0).tolist(), *corners_px.max(axis=0).tolist())
        self._boxes_px: Floats = shapely.bounds(self.segments_px)
        self.in_view: Ints = np.flatnonzero(self._touch(np.arange(len(network)), self.reach_px))
        self.lines_in_view: Ints = self.in_view[network.is_line[self.in_view]]
        # libspatialindex is not safe for two queries at once.
        self._index_lock = Lock()

    def visible(self, rows: Ints, visible_px: Box | Floats) -> Bools:
        """Which of some rows in view were on the screen, wholly or in part."""
        return (
            np.ones(len(rows), bool) if tuple(visible_px) == self.reach_px else self._touch(rows, visible_px)
        )

    def _touch(self, rows: Ints, box_px: Box | Floats) -> Bools:
        low, high = self._boxes_px[rows, :2], self._boxes_px[rows, 2:]
        touch = np.asarray(((low <= box_px[2:]) & (high >= box_px[:2])).all(axis=1))
        on_edge = touch & ((low < box_px[:2]) | (high > box_px[2:])).any(axis=1)
        touch[on_edge] = shapely.intersects(shapely.box(*box_px), self.segments_px[rows[on_edge]])
        return touch

    def matchable(self, xy_px: Floats) -> Bools:
        """Which positions (..., 2) can be matched: not lost ones, and none in an empty view."""
        return np.asarray((np.abs(xy_px) < FARTHEST_PX).all(axis=-1) & (len(self.in_view) > 0))

    def distances_px(self, xy_px: Floats, segments: Ints) -> Floats:
        """Distances to segments from one position, or from one for each."""
        return np.asarray(
            shapely.distance(self.segments_px[segments], shapely.points(xy_px)).round(_DECIMALS)
        )

    def within(self, xy_px: Floats, radius_px: float) -> tuple[Ints, Floats]:
        """The lines in view within a wide radius of a position, in file order, and their distances.

        On a regional map they are tens of thousands, and one sweep is ten times quicker than the rtree.
        """
        segment, x, y, run_x, run_y, per_square = self._edges
        off_x, off_y = xy_px[0] - x, xy_px[1] - y
        along = ((off_x * run_x + off_y * run_y) * per_square).clip(0, 1)
        off_x -= along * run_x
        off_y -= along * run_y
        squares = off_x * off_x + off_y * off_y
        close = np.flatnonzero(squares <= (radius_px + _SLACK_PX) ** 2)
        # A segment is as near as the nearest of its pieces.
        least = np.full(len(self.network), np.inf)
        np.minimum.at(least, segment[close], squares[close])
        segments = np.flatnonzero(least < np.inf)
        return segments, np.sqrt(least[segments]).round(_DECIMALS)

    def candidates(
        self, xy_px: Floats, count: int, visible_px: Box | Floats | None = None
    ) -> tuple[Ints, Floats]:
        """The `count` visible lines nearest to a position and their distances. Ties are in file order."""
        xy_px = np.asarray(xy_px, float)
        visible_px = self.reach_px if visible_px is None else visible_px
        if count < 1 or not np.isfinite(xy_px).all():
            return np.empty(0, np.int64), np.empty(0)
        with self._index_lock:
            # The nearest boxes need not hold the nearest lines, but they bound the search.
            boxed = np.fromiter(self._index.nearest((*xy_px, *xy_px), count), np.int64)
            boxed = boxed[self.visible(boxed, visible_px)]
            searched_px = tuple(visible_px)
            if len(boxed) >= count:
                reach_px = np.sort(self.distances_px(xy_px, boxed))[count - 1] + _SLACK_PX
                searched_px = (*xy_px - reach_px, *xy_px + reach_px)
            segments = np.fromiter(self._index.intersection(searched_px), np.int64)
        segments = segments[self.visible(segments, visible_px)]
        distances_px = self.distances_px(xy_px, segments)
        nearest = np.lexsort((segments, distances_px))[:count]
        return segments[nearest], distances_px[nearest]

    def nearest(self, xy_px: Floats, viewing: Viewing | None = None) -> tuple[Ints, Floats]:
        """For screen positions (n, 2), the nearest visible line and its distance there, or -1 and NaN."""
        viewing = Viewing.still(len(xy_px)) if viewing is None else viewing
        in_scene_px, visible_px = viewing.scene_from_screen(xy_px), viewing.visible_px(self.view.viewport_px)
        segments, distances_px = np.full(len(xy_px), UNMATCHED), np.full(len(xy_px), np.nan)
        rows = np.flatnonzero(self.matchable(xy_px) & (len(self.lines_in_view) > 0))
        segments[rows], distances_px[rows] = self._nearest_in_reach(in_scene_px[rows])
        # After a pan or a zoom, that line may have been off the screen.
        for row in rows[(visible_px[rows] != self.reach_px).any(axis=1)]:
            segments[row], distances_px[row] = UNMATCHED, np.nan
            found, found_px = self.candidates(in_scene_px[row], 1, visible_px[row])
            if len(found):
                segments[row], distances_px[row] = found[0], found_px[0]
        return segments, distances_px * viewing.zoom

    def _nearest_in_reach(self, xy_px: Floats) -> tuple[Ints, Floats]:
        """As the first of `candidates`, for all positions in one query."""
        points = shapely.points(xy_px)
        least_px = self._tree.query_nearest(points, return_distance=True, all_matches=False)[1]
        reach_px = least_px[:, None] + _SLACK_PX
        point, line = self._tree.query(shapely.box(*(xy_px - reach_px).T, *(xy_px + reach_px).T))
        segments = self.lines_in_view[line]
        distances_px = self.distances_px(xy_px[point], segments)
        order = np.lexsort((segments, distances_px, point))
        first = order[np.unique(point[order], return_index=True)[1]]
        return segments[first], distances_px[first]

    def matches(self, xy_px: Floats, segments: Ints, viewing: Viewing | None = None) -> Matches:
        """Tie each screen position (n, 2) to the row chosen for it. `replace` adds what else is known."""
        viewing = Viewing.still(len(xy_px)) if viewing is None else viewing
        matches, matched = replace(Matches.none(len(segments)), segment=segments), segments != UNMATCHED
        rows, in_scene_px = segments[matched], viewing.scene_from_screen(xy_px)[matched]
        matches.distance_px[matched] = self.distances_px(in_scene_px, rows) * viewing.zoom[matched]
        ties = shapely.shortest_line(self.segments_px[rows], shapely.points(in_scene_px))
        matches.point_px[matched] = shapely.get_coordinates(ties)[::2]
        matches.street_segment[:] = matches.candidates[:, 0] = segments
        matches.probabilities[:, 0] = matched
        return matches

    @cached_property
    def features(self) -> Ints:
        """For each row in view, a number that the rows of one feature share."""
        numbers: dict[tuple[str, str], int] = {}
        keys = zip(self.network.layers[self.in_view], self.network.feature_ids[self.in_view], strict=True)
        features = np.full(len(self.network), UNMATCHED)
        features[self.in_view] = [numbers.setdefault(key, len(numbers)) for key in keys]
        return features

    @cached_property
    def _tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.segments_px[self.lines_in_view])

    @cached_property
    def _index(self) -> Index:
        lines = self.lines_in_view
        # Bulk loading is far quicker than inserting, but refuses an empty set.
        return Index((lines, self._boxes_px[lines, :2], self._boxes_px[lines, 2:])) if len(lines) else Index()

    @cached_property
    def closeness(self) -> "scipy.sparse.csr_array":
        """Between lines in view: 3 if the same, 2 if they share a node, 1 with one between, else 0."""
        ends = self.network.nodes[self.lines_in_view].ravel()
        touches = scipy.sparse.csr_array(
            (np.ones(len(ends), bool), (self.lines_in_view.repeat(2), ends)),
            shape=(len(self.network), ends.max(initial=0) + 1),
        )
        one_step = touches @ touches.T
        same = one_step.multiply(scipy.sparse.eye_array(len(self.network), dtype=bool))
        return sum(reached.astype(np.int8) for reached in (same, one_step, one_step @ one_step))

    @cached_property
    def _edges(self) -> tuple[Ints, Floats, Floats, Floats, Floats, Floats]:
        """For each straight piece in view: its segment, its start, its run, and 1 / its squared length."""
        xy_px, line = shapely.get_coordinates(self.segments_px[self.lines_in_view], return_index=True)
        starts = np.flatnonzero(np.diff(line) == 0)
        x, y = xy_px[starts].T.copy()
        run_x, run_y = (xy_px[starts + 1] - xy_px[starts]).T.copy()
        return (
            self.lines_in_view[line[starts]],
            x,
            y,
            run_x,
            run_y,
            1 / np.maximum(run_x**2 + run_y**2, 1e-30),
        )
