"""How well each feature near a fixation explains it, for each way of looking and each size of error."""

import math
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import scipy
import shapely

from gazeway.core.arrays import Bools, Floats, Ints, Objects
from gazeway.core.screen import symbol_scale
from gazeway.core.view import distances_to_boxes
from gazeway.matching.blur import Outlines
from gazeway.matching.scene import Scene
from gazeway.stimuli.labels import lay_out_labels

# The ways in which looks spread over what is visible: evenly over the features of a kind, or over the
# length of all lines, the surface of all areas, the land use that shows between them, or the empty map.
WAYS = POINTS, LINES, AREAS, LENGTH, SURFACE, LAND, NOTHING = range(7)
# In a crowd, this many rows are weighed one by one, and as many again stand for the rest.
_MOST_ROWS = 150


@dataclass(frozen=True, eq=False)
class Evidence:
    """Densities per square screen pixel at one fixation."""

    rows: Ints  # for each feature within the radius, its nearest row; the nearest first
    density: Floats  # (features, sigmas, ways)
    total: Floats  # (sigmas, ways), with the features that are further off


@dataclass(frozen=True, eq=False)
class FeatureSight:
    """What one view shows. Sizes and boxes are in the scene's pixels."""

    zoom: float
    visible: Bools
    shapes: Objects  # for each row, the part of it that shows
    cut: Ints  # the rows that reach past the edge
    cut_outlines: Outlines
    feature_size: Floats  # for each row: the visible count, length or area of its feature
    amounts: Floats  # for each way: how much there is to spread looks over
    labelled: Ints
    label_boxes: Floats


class FeaturesInView:
    """A scene's rows in view, as things to look at. It numbers them in the order of `scene.in_view`."""

    def __init__(self, scene: Scene) -> None:
        self._network, self._rows = network, rows = scene.network, scene.in_view
        self._shapes = shapes = scene.segments_px[rows]
        self._viewport_px, self._scale = scene.view.viewport_px, symbol_scale(scene.screen)
        self._outlines = Outlines.of(shapes)
        self._kind = self._outlines.dimensions
        self._is_land = (network.styles[rows] == "landuse") & (self._kind == AREAS)
        self._layer = pd.factorize(network.layers[rows])[0]
        self._feature = pd.factorize(pd.factorize(network.feature_ids[rows])[0] * len(rows) + self._layer)[0]
        self._size = _sizes(shapes, self._kind)
        self._boxes = shapely.bounds(shapes)
        self._tree = shapely.STRtree(shapes)

    def sight(self, visible: Bools, visible_px: Floats, zoom: float) -> FeatureSight:
        is_cut = ((self._boxes[:, :2] < visible_px[:2]) | (self._boxes[:, 2:] > visible_px[2:])).any(axis=1)
        cut = np.flatnonzero(visible & is_cut)
        # The margin keeps what lies on the very edge.
        clipped = shapely.clip_by_rect(
            _mended(self._shapes[cut]), *visible_px + np.array([-1, -1, 1, 1]) / zoom
        )
        shapes, size = self._shapes.copy(), np.where(visible, self._size, 0.0)
        shapes[cut], size[cut] = clipped, _sizes(clipped, self._kind[cut])
        visible = visible & ~shapely.is_empty(shapes)
        # A sliver at the edge is no more of a target than a pixel is.
        size[visible] = np.maximum(size[visible], zoom ** -self._kind[visible].astype(float))
        group = self._feature * 3 + self._kind
        kinds = [visible & (self._kind == kind) & ~self._is_land for kind in (POINTS, LINES, AREAS)]
        counts = [np.count_nonzero(np.bincount(group[kind])) for kind in kinds]
        screen_area = np.prod(visible_px[2:] - visible_px[:2])
        surfaces = np.minimum([size[kinds[AREAS]].sum(), size[self._is_land].sum()], screen_area)
        amounts = [*counts, size[kinds[LINES]].sum(), *surfaces, screen_area]
        feature_size = np.bincount(group, size)[group]
        return FeatureSight(
            zoom,
            visible,
            shapes,
            cut,
            Outlines.of(clipped),
            feature_size,
            np.array(amounts),
            *self._labels(visible, visible_px, zoom),
        )

    def _labels(self, visible: Bools, visible_px: Floats, zoom: float) -> tuple[Ints, Floats]:
        sizes_px = self._network.label_px[self._rows]
        places = visible & (shapely.get_type_id(self._shapes) == shapely.GeometryType.POINT)
        shift_px = self._viewport_px[:2] - visible_px[:2] * zoom
        labelled, boxes = [np.empty(0, np.int64)], [np.empty((0, 4))]
        for layer in np.unique(self._layer[places & (sizes_px > 0)]):
            which = np.flatnonzero(places & (self._layer == layer))
            marks_px, names = self._boxes[which, :2] * zoom + shift_px, self._network.names[self._rows[which]]
            fits, boxes_px = lay_out_labels(marks_px, names, sizes_px[which], self._viewport_px, self._scale)
            labelled.append(which[fits])
            boxes.append((boxes_px - np.tile(shift_px, 2)) / zoom)
        return np.concatenate(labelled), np.concatenate(boxes)

    def evidence(
        self, sight: FeatureSight, xy_px: Floats, sigmas_px: Floats, radius_px: float
    ) -> list[Evidence]:
        """Weigh the features near positions (n, 2) in the scene's pixels.

        The sigmas and the radius are in the screen's.
        """
        sigmas, radius = sigmas_px / sight.zoom, radius_px / sight.zoom
        label_distance = distances_to_boxes(xy_px[:, None], sight.label_boxes)
        near_label = label_distance <= radius
        # From here on, arrays have an entry for each look and each row near it, in that order.
        look, which, stands_for = self._around(sight, xy_px, max(radius, 3 * sigmas.max()), near_label)
        kind, is_land = self._kind[which], self._is_land[which]
        mass, is_cut = np.empty((len(which), len(sigmas))), np.isin(which, sight.cut)
        mass[~is_cut] = self._outlines.under(which[~is_cut], xy_px[look[~is_cut]], sigmas)
        cut = np.searchsorted(sight.cut, which[is_cut])
        mass[is_cut] = sight.cut_outlines.under(cut, xy_px[look[is_cut]], sigmas)
        distance = np.full(len(which), np.inf)
        single = stands_for == 1
        distance[single] = shapely.distance(sight.shapes[which[single]], shapely.points(xy_px)[look[single]])

        # A place is read as well as looked at: half of its looks go to its name.
        (reader, label), count = np.nonzero(near_label), len(self._rows)
        at = np.searchsorted(look * count + which, reader * count + sight.labelled[label])
        boxes = (sight.label_boxes[label] - np.tile(xy_px[reader], 2))[..., None]
        low, high = boxes[:, :2], boxes[:, 2:]
        mass[at] = (
            mass[at]
            + ((scipy.special.ndtr(high / sigmas) - scipy.special.ndtr(low / sigmas)) / (high - low)).prod(
                axis=1
            )
        ) / 2
        distance[at] = np.minimum(distance[at], label_distance[near_label])

        mass *= stands_for[:, None]
        is_area = (kind == AREAS) & ~is_land
        # Land use lies below other areas, and a larger area below a smaller. Each has what those above leave.
        top_first = np.flatnonzero(kind == AREAS)
        top_first = top_first[np.lexsort((self._size[which[top_first]], is_land[top_first], look[top_first]))]
        total = np.zeros((len(xy_px), len(sigmas), len(WAYS)))
        total[..., NOTHING] = 1
        for own in np.split(top_first, np.flatnonzero(np.diff(look[top_first])) + 1):
            if len(own):
                covered = np.minimum(mass[own].cumsum(axis=0), 1)
                mass[own[0]], mass[own[1:]] = covered[0], covered[1:] - covered[:-1]
                total[look[own[0]], :, NOTHING] = np.maximum(1 - covered[-1], 1e-3)
        density = np.zeros((len(which), len(sigmas), len(WAYS)))
        density[np.arange(len(which)), :, kind] = mass * (~is_land / sight.feature_size[which])[:, None]
        density[kind == LINES, :, LENGTH] = mass[kind == LINES]
        density[is_area, :, SURFACE] = mass[is_area]
        density[is_land, :, LAND] = mass[is_land]
        total += _summed(density, look, len(xy_px))
        per_px = 1 / (np.where(sight.amounts > 0, sight.amounts, 1) * sight.zoom**2)

        # Of areas that both hold the position, the smaller lies on top.
        order = np.lexsort((self._size[which] * (kind == AREAS), distance.round(9), look))
        feature_of, features = pd.factorize((look * count + self._feature[which])[order])
        nearest = order[np.unique(feature_of, return_index=True)[1]]
        kept = distance[nearest] <= radius
        by_feature = _summed(density[order], feature_of, len(features))[kept] * per_px
        ends = np.searchsorted(look[nearest[kept]], np.arange(1, len(xy_px)))
        rows = self._rows[which[nearest[kept]]]
        return list(map(Evidence, np.split(rows, ends), np.split(by_feature, ends), total * per_px))

    def _around(
        self, sight: FeatureSight, xy_px: Floats, reach: float, near_label: Bools
    ) -> tuple[Ints, Ints, Floats]:
        """Each look with the visible rows in its reach, in order, and how many rows each stands for."""
        looks, rows = self._tree.query(shapely.box(*(xy_px - reach).T, *(xy_px + reach).T))
        looks, rows = looks[sight.visible[rows]], rows[sight.visible[rows]]
        stands_for = np.zeros((len(xy_px), len(self._rows)), np.float32)
        stands_for[looks, rows] = 1
        for look in np.flatnonzero(np.bincount(looks) > 2 * _MOST_ROWS):
            which = rows[looks == look]
            which = which[np.argsort(distances_to_boxes(xy_px[look], self._boxes[which]))]
            # Ever fewer with distance, where they matter less.
            edges = np.unique(np.geomspace(_MOST_ROWS, len(which), _MOST_ROWS).round().astype(int))
            stands_for[look, which[_MOST_ROWS:]] = 0
            stands_for[look, which[(edges[:-1] + edges[1:]) // 2]] = np.diff(edges)
        reader, label = np.nonzero(near_label)
        stands_for[reader, sight.labelled[label]] = 1
        looks, rows = np.divmod(np.flatnonzero(stands_for > 0), len(self._rows))
        return looks, rows, stands_for[looks, rows].astype(float)


def _summed(values: Floats, group: Ints, groups: int) -> Floats:
    """Along the first axis, by group."""
    cells = math.prod(values.shape[1:])
    sums = np.bincount((group[:, None] * cells + np.arange(cells)).ravel(), values.ravel(), groups * cells)
    return np.asarray(sums, float).reshape(groups, *values.shape[1:])


def _sizes(shapes: Objects, kinds: Ints) -> Floats:
    measures = shapely.get_num_geometries(shapes), shapely.length(shapes), shapely.area(shapes)
    return np.asarray(np.choose(kinds, measures), float)


def _mended(shapes: Objects) -> Objects:
    """An outline that crosses itself cannot be clipped."""
    broken, mended = ~shapely.is_valid(shapes), shapes.copy()
    mended[broken] = shapely.make_valid(shapes[broken], method="structure", keep_collapsed=False)
    return mended


_by_scene: WeakKeyDictionary[Scene, FeaturesInView] = WeakKeyDictionary()


def features_in_view(scene: Scene) -> FeaturesInView:
    """Built once for each scene in memory."""
    if scene not in _by_scene:
        _by_scene[scene] = FeaturesInView(scene)
    return _by_scene[scene]
