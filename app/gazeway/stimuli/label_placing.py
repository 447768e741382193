"""Place a map's labels once, for every zoom that a participant can reach.

The first view is labelled first, in order of importance. Zooming in keeps those labels and adds others, and
zooming out drops those that no longer fit. So no label moves on the ground, and panning changes none.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import scipy
import shapely

from gazeway.core.arrays import Bools, Floats, Ints, Objects
from gazeway.core.screen import Screen, symbol_scale
from gazeway.stimuli.furniture import furniture_px, ground_metres_per_px
from gazeway.stimuli.label_sites import LineSites, PointSites, Sites, Sizes
from gazeway.stimuli.labels import heights_px, outlines_px, place_size_px, room_em, wrapped
from gazeway.stimuli.maps import Labels, Layer, MapStimulus
from gazeway.stimuli.strokes import strokes
from gazeway.stimuli.symbols import mark_diameters_px, stated_widths_px
from gazeway.stimuli.widths import PATHS, line_width_px, scaled_width_px

# Closer zooms add no labels once there are this many.
MOST_LABELS = 20_000
MAX_LABEL_LENGTH = 80
_ZOOM_STEP = 2 ** (1 / 3)
# On a screen of 1080 lines.
_PAD_PX, _REPEAT_PX = 3, 520
_CELL_PX = 128
_WIDEST_EM = 9
# Where there are more marks than this in a view, names may cover them: they would leave room for none.
_MOST_MARKS_SPARED = 400


class Wanted(NamedTuple):
    """What to write on one layer."""

    texts: Objects  # for each feature, or ""
    size_px: float | None = None


@dataclass(eq=False)
class _Name:
    """A text for a mark or an area, or for all of a layer's lines that have it."""

    text: str
    layer: int
    rows: list[int]
    dimension: int
    size_px: float
    clearance_px: float
    importance: tuple[float, ...]
    parts_px: list[Any] = field(default_factory=list)


@dataclass(eq=False)
class _Placed:
    sites: Sites
    site: Floats
    zooms: list[float]
    # At the zoom at which it was last placed or kept.
    room_px: Any = None


def place_labels(stimulus: MapStimulus, wanted: Mapping[int, Wanted], screen: Screen) -> Labels:
    """Label the layers whose indexes are the keys of `wanted`."""
    scale, view = symbol_scale(screen), stimulus.view
    names = [name for index, each in wanted.items() for name in _names(stimulus, index, each, scale)]
    names.sort(key=lambda name: name.importance, reverse=True)
    placer = _Placer(stimulus, names, screen)
    placed = placer.fill(1.0, [])
    if limits := stimulus.pan_zoom:
        shown = first = list(placed)
        for step in range(1, (steps := math.ceil(math.log(limits.max_zoom, _ZOOM_STEP) - 1e-6)) + 1):
            kept = placer.keep(zoom := min(_ZOOM_STEP**step, limits.max_zoom), shown)
            for each in set(shown) - set(kept):
                each.zooms[1] = zoom
            # At every other step of the wheel, which halves the work.
            added = (
                placer.fill(zoom, kept)
                if (step % 2 == 0 or step == steps) and len(placed) < MOST_LABELS
                else []
            )
            placed, shown = placed + added, kept + added
        for step in range(1, math.ceil(-math.log(limits.min_zoom, _ZOOM_STEP) - 1e-6) + 1):
            first = placer.keep(zoom := max(_ZOOM_STEP**-step, limits.min_zoom), first)
            for each in first:
                each.zooms[0] = zoom
    number = np.array([each.site[0] for each in placed], np.int64)
    anchors_px = np.array([each.sites.anchor(each.site, each.zooms[0]) for each in placed], object)
    anchors = shapely.transform(anchors_px, view.map_from_screen)
    return Labels(
        texts=np.array([names[each].text for each in number], object),
        layer=np.array([names[each].layer for each in number], np.int64),
        row=np.array(
            [_row_at(stimulus, names[each], at) for each, at in zip(number, anchors, strict=True)], np.int64
        ),
        anchors=anchors,
        offset_px=np.reshape([each.site[3:] for each in placed], (-1, 2)),
        size_px=placer.sizes.size_px[number],
        width_px=placer.sizes.width_px[number],
        zooms=np.reshape([each.zooms for each in placed], (-1, 2)),
    )


def _row_at(stimulus: MapStimulus, name: _Name, anchor: Any) -> int:
    """Of the features that have a name, the one under the middle of its label."""
    if len(name.rows) == 1:
        return name.rows[0]
    middle = shapely.line_interpolate_point(anchor, 0.5, normalized=True)
    return name.rows[
        int(shapely.distance(stimulus.layers[name.layer].geometries[name.rows], middle).argmin())
    ]


def _names(stimulus: MapStimulus, index: int, wanted: Wanted, scale: float) -> list[_Name]:
    layer, view = stimulus.layers[index], stimulus.view
    rows = np.flatnonzero(wanted.texts != "")
    shapes_px = shapely.transform(layer.geometries[rows], view.screen_from_map)
    broken = (shapely.get_dimensions(shapes_px) == 2) & ~shapely.is_valid(shapes_px)
    shapes_px[broken] = shapely.make_valid(shapes_px[broken], method="structure", keep_collapsed=False)
    parts_px, owner = shapely.get_parts(
        shapely.clip_by_rect(shapes_px, *stimulus.reach_px), return_index=True
    )
    dimensions, lengths_px, areas_px = (
        shapely.get_dimensions(parts_px),
        shapely.length(parts_px),
        shapely.area(parts_px),
    )
    diameters_px, stated_px = mark_diameters_px(layer, scale), stated_widths_px(layer)
    has_circles = any(each.variable == "size" for each in layer.classifications)
    metres_per_px = ground_metres_per_px(stimulus.crs_wkt, view)
    found: dict[object, _Name] = {}
    # The largest part of an area bears its name.
    for part in np.argsort(-areas_px, kind="stable"):
        row, dimension, part_px = int(rows[owner[part]]), int(dimensions[part]), parts_px[part]
        kind, text = layer.classes[row].casefold(), " ".join(wanted.texts[row].split())[:MAX_LABEL_LENGTH]
        if not text or part_px.is_empty or (dimension == 1 and not lengths_px[part]):
            continue
        if dimension == 2 and has_circles:
            dimension, part_px = (
                0,
                shapely.transform(layer.geometries[row].point_on_surface(), view.screen_from_map),
            )
        if dimension == 1:
            boldness = line_width_px(layer.style, kind)
            size_px = scale * (wanted.size_px or (11 if kind in PATHS else 14 if boldness > 9 else 13))
            clearance_px = (
                stated_px[row] or scaled_width_px(boldness, metres_per_px, scale, main=boldness > 10)
            ) / 2
            # A pavement has its street's name, and must not carry it in the street's place.
            key: object = text, kind in PATHS
            name = found.setdefault(key, _Name(text, index, [], 1, size_px, 0, (0, 0, 0)))
            name.size_px, name.clearance_px = max(name.size_px, size_px), max(name.clearance_px, clearance_px)
            name.importance = 0, max(name.importance[1], boldness), name.importance[2] + lengths_px[part]
            name.rows.append(row)
            name.parts_px.append(part_px)
        elif row not in found:
            size_px = scale * (
                wanted.size_px or (place_size_px(kind) if dimension == 0 or _area_rank(layer) < 0 else 15)
            )
            importance = (
                (2, size_px, diameters_px[row])
                if dimension == 0
                else (_area_rank(layer), size_px, areas_px[part])
            )
            text = wrapped(text, _WIDEST_EM)
            found[row] = _Name(
                text, index, [row], dimension, size_px, diameters_px[row] / 2, importance, [part_px]
            )
    return list(found.values())


def _area_rank(layer: Layer) -> int:
    """Districts come before streets, and parks and buildings after them."""
    return 1 if layer.style in ("plain", "places", "water") else -1


class _Placer:
    """Shapes are in the pixels of the first view, times the zoom."""

    def __init__(self, stimulus: MapStimulus, names: Sequence[_Name], screen: Screen) -> None:
        self._stimulus, self._names, self._scale = stimulus, names, symbol_scale(screen)
        texts, size_px = (
            np.array([name.text for name in names], object),
            np.array([name.size_px for name in names]),
        )
        width_px = np.maximum([room_em(text) for text in texts], 1) * size_px
        clearance_px = np.array([name.clearance_px for name in names])
        self.sizes = Sizes(size_px, width_px, heights_px(texts, size_px), clearance_px)
        # A line's name keeps its distance from the same text. Any other is written once.
        twins: dict[object, int] = {}
        keys = (name.text if name.dimension == 1 else name for name in names)
        self._twin = np.array([twins.setdefault(key, len(twins)) for key in keys], np.int64)
        route, to_px = stimulus.route, stimulus.view.screen_from_map
        self._route_px = shapely.multilinestrings(
            shapely.transform(route.lines if route and route.visible else np.empty(0, object), to_px)
        )
        self._route_clearance_px = route.width_px / 2 + 1.5 * self._scale if route else 0
        self._sites = self._line_sites() + self._point_sites()
        self._marks = self._marks_px()
        covers = [shapely.box(*box) for _, box in furniture_px(stimulus, stimulus.view, screen)]
        self._covers_px = shapely.union_all([*covers, shapely.box(*stimulus.view.viewport_px).boundary])
        roads = [
            layer.geometries[~np.isin(layer.classes, PATHS)]
            for layer in stimulus.layers
            if layer.style == "roads"
        ]
        self._roads = shapely.STRtree(shapely.transform(np.concatenate([np.empty(0, object), *roads]), to_px))

    def keep(self, zoom: float, placed: Sequence[_Placed]) -> list[_Placed]:
        """Those of the labels that fit at another zoom. Of two that collide, the earlier stays."""
        if not placed:
            return []
        found, curves_px = np.array([each.site for each in placed]), np.empty((len(placed), 4, 2))
        number, fits = found[:, 0].astype(int), np.zeros(len(placed), bool)
        for sites in self._sites:
            rows = np.flatnonzero([each.sites is sites for each in placed])
            curves_px[rows], cost = sites.judge(found[rows], zoom)
            fits[rows] = np.isfinite(cost)
        fits[fits] = self._spares_symbols(number[fits], curves_px[fits], zoom)
        rooms_px = self._rooms(number, curves_px)
        twins = scipy.spatial.KDTree(self._apart(number, curves_px[:, 0])).query_pairs(
            0.4 * _REPEAT_PX * self._scale, output_type="ndarray"
        )
        pairs = np.vstack([shapely.STRtree(rooms_px).query(rooms_px, "intersects").T, twins])
        for earlier, later in sorted(pairs[pairs[:, 0] < pairs[:, 1]].tolist()):
            fits[later] &= not fits[earlier]
        for each, room_px in zip(placed, rooms_px, strict=True):
            each.room_px = room_px
        return [each for each, is_kept in zip(placed, fits, strict=True) if is_kept]

    def fill(self, zoom: float, kept: Sequence[_Placed]) -> list[_Placed]:
        """Add labels to those that were just kept: each name once, and then again along long lines."""
        choices = {}
        for sites in self._sites:
            found, rooms_px, middles_px = self._free_sites(sites, zoom, kept)
            starts = np.flatnonzero(np.diff(found[:, 0], prepend=-1, append=-1))
            for own in map(slice, starts[:-1], starts[1:]):
                choices[int(found[own.start, 0])] = sites, found[own], rooms_px[own], middles_px[own]
        added: list[_Placed] = []
        written: dict[int, list[Floats]] = defaultdict(list)
        by_cell: dict[tuple[int, int], list[Any]] = defaultdict(list)
        for again, number in product((False, True), sorted(choices)):
            sites, found, rooms_px, middles_px = choices[number]
            twins_px = written[self._twin[number]]
            if again and self._names[number].dimension != 1:
                continue
            rows = self._far_from(np.arange(len(found)), middles_px, twins_px)
            while len(rows):
                row, rows = rows[0], rows[1:]
                left, top, right, bottom = (int(side // _CELL_PX) for side in rooms_px[row].bounds)
                cells = [by_cell[cell] for cell in product(range(left, right + 1), range(top, bottom + 1))]
                if met := next(
                    (other for cell in cells for other in cell if rooms_px[row].intersects(other)), None
                ):
                    rows = rows[~shapely.intersects(met, rooms_px[rows])]
                    continue
                added.append(_Placed(sites, found[row], [zoom, math.inf], rooms_px[row]))
                twins_px.append(middles_px[row])
                for cell in cells:
                    cell.append(rooms_px[row])
                rows = self._far_from(rows, middles_px, twins_px[-1:]) if again else rows[:0]
        return added

    def _free_sites(
        self, sites: Sites, zoom: float, kept: Sequence[_Placed]
    ) -> tuple[Floats, Objects, Floats]:
        """The sites that would do, by name and the best first, with the room and the middle of each."""
        stimulus, found = self._stimulus, sites.candidates(zoom)
        if own := [each.site for each in kept if each.sites is sites]:
            there, here = (
                self._apart(each[:, 0].astype(int), sites.middles(each) * zoom)
                for each in (np.array(own), found)
            )
            found = found[
                np.isinf(
                    scipy.spatial.KDTree(there).query(here, distance_upper_bound=_REPEAT_PX * self._scale)[0]
                )
            ]
        curves_px, cost = sites.judge(found, zoom)
        rows = np.flatnonzero(np.isfinite(cost))
        rows = rows[self._spares_symbols(found[rows, 0].astype(int), curves_px[rows], zoom)]
        found, curves_px, cost = found[rows], curves_px[rows], cost[rows]
        rooms_px = self._rooms(found[:, 0].astype(int), curves_px)
        boxes, reach = shapely.bounds(rooms_px) / zoom, stimulus.reach_px
        is_free = ((boxes[:, :2] >= reach[:2]) & (boxes[:, 2:] <= reach[2:])).all(axis=1)
        is_free[shapely.STRtree([each.room_px for each in kept]).query(rooms_px, "intersects")[0]] = False
        if zoom == 1:
            # In the first view no label is cut by the edge or lies under the legend, and few lie across
            # roads.
            shapely.prepare(self._covers_px)
            is_free &= ~shapely.intersects(self._covers_px, rooms_px)
            if not stimulus.pan_zoom:  # nor is a mark named that cannot be seen
                is_free &= ~shapely.dwithin(
                    self._covers_px, shapely.points(sites.middles(found)), 4 * self._scale
                )
            seen = np.flatnonzero(is_free & stimulus.view.holds(curves_px[:, 0]))
            crossed = np.bincount(self._roads.query(rooms_px[seen], "intersects")[0], minlength=len(seen))
            cost[seen] += (0.12 if isinstance(sites, LineSites) else 0.7) * np.minimum(crossed, 6) - 100
        rows = np.flatnonzero(is_free)
        rows = rows[np.lexsort((cost[rows], found[rows, 0]))]
        return found[rows], rooms_px[rows], curves_px[rows, 0]

    def _apart(self, number: Ints, middles_px: Floats) -> Floats:
        """Points in space, where only twins are near each other."""
        return np.column_stack([middles_px, 1e6 * self._twin[number]])

    def _far_from(self, rows: Ints, middles_px: Floats, others_px: Sequence[Floats]) -> Ints:
        for other_px in others_px:
            rows = rows[np.hypot(*(middles_px[rows] - other_px).T) >= _REPEAT_PX * self._scale]
        return rows

    def _rooms(self, number: Ints, curves_px: Floats) -> Objects:
        """Each label's outline with the space around it, which is wider at its ends."""
        pad_px, longer = _PAD_PX * self._scale, np.ones((len(number), 4, 1))
        longer[:, 1:, 0] += (4 * pad_px / self.sizes.width_px[number])[:, None]
        return outlines_px(curves_px * longer, self.sizes.height_px[number] + pad_px)

    def _spares_symbols(self, number: Ints, curves_px: Floats, zoom: float) -> Bools:
        """Which labels leave the marks and the route in sight."""
        (xy_px, radius_px), spares = self._marks, np.ones(len(number), bool)
        is_crowd = self._stimulus.view.holds(xy_px).sum() / zoom**2 > _MOST_MARKS_SPARED
        if (is_crowd or not len(xy_px)) and self._route_px.is_empty:
            return spares
        letters = shapely.STRtree(outlines_px(curves_px / zoom, 0.85 * self.sizes.height_px[number] / zoom))
        spares[
            letters.query(shapely.get_parts(self._route_px), "dwithin", self._route_clearance_px / zoom)[1]
        ] = False
        if not is_crowd:
            spares[letters.query(shapely.points(xy_px), "dwithin", (radius_px + 1) / zoom)[1]] = False
        return spares

    def _marks_px(self) -> tuple[Floats, Floats]:
        """The middle and the radius of each mark that no label should hide."""
        stimulus, xy_map, radius_px = self._stimulus, [np.empty((0, 2))], [np.empty(0)]
        for layer in (each for each in stimulus.layers if each.visible):
            marks = layer.geometries
            if any(each.variable == "size" for each in layer.classifications):
                marks = np.where(shapely.get_dimensions(marks) == 2, shapely.point_on_surface(marks), marks)
            rows = np.flatnonzero(shapely.get_dimensions(marks) == 0)
            found, owner = shapely.get_coordinates(marks[rows], return_index=True)
            xy_map.append(found)
            radius_px.append(mark_diameters_px(layer, self._scale)[rows[owner]] / 2)
        if stimulus.route and stimulus.route.start_dot and len(stimulus.route.lines):
            xy_map.append(shapely.get_coordinates(stimulus.route.lines[0])[:1])
            radius_px.append(np.array([10 * self._scale]))
        return stimulus.view.screen_from_map(np.concatenate(xy_map)), np.concatenate(radius_px)

    def _line_sites(self) -> list[Sites]:
        found, number, beside = [], [], np.zeros(len(self._names))
        shapely.prepare(self._route_px)
        for index, name in enumerate(self._names):
            if name.dimension == 1:
                own = strokes([shapely.get_coordinates(part) for part in name.parts_px])
                found += own
                number += [index] * len(own)
                # A name must hide neither the route nor a symbol that has to be read.
                on_route = shapely.dwithin(self._route_px, name.parts_px, name.size_px).any()
                beside[index] = 1 if self._stimulus.layers[name.layer].classifications else on_route / 2
        return [LineSites(found, np.array(number), self.sizes, beside)] if found else []

    def _point_sites(self) -> list[Sites]:
        number = np.flatnonzero([name.dimension != 1 for name in self._names])
        if not len(number):
            return []
        shapes: Objects = np.array([name.parts_px[0] for name in self._names if name.dimension != 1])
        is_area, anchors = shapely.get_dimensions(shapes) == 2, shapes.copy()
        # Squeezed, an area's widest circle is where a wide name has the most room.
        squeezed = shapely.transform(shapes[is_area], lambda xy: xy / (3, 1))
        middles = shapely.get_point(shapely.maximum_inscribed_circle(squeezed, 0.5), 0)
        anchors[is_area] = shapely.transform(middles, lambda xy: xy * (3, 1))
        return [
            PointSites(
                shapely.get_coordinates(anchors),
                number,
                self.sizes,
                np.where(is_area, shapes, np.array(None)),
            )
        ]
