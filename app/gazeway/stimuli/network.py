"""What gaze can be matched to on a map: the road graph, and the features beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import scipy
import shapely
from shapely.ops import substring

from gazeway.core.arrays import Bools, Floats, Ints, Objects
from gazeway.core.errors import GazewayError
from gazeway.stimuli.extents import centre, main_extent
from gazeway.stimuli.labels import label_sizes_px
from gazeway.stimuli.maps import Layer, Route
from gazeway.stimuli.projections import ground_scale
from gazeway.stimuli.streets import (
    DEFAULT_STREETS,
    RoadLines,
    StreetParameters,
    components,
    group_streets,
    numbered,
)
from gazeway.stimuli.symbols import stated_widths_px
from gazeway.stimuli.widths import line_width_px

# As a share of the largest coordinate, this is a few millimetres in degrees and national grids alike.
_SAME_VERTEX = 1e-9
# Shares of a route's diagonal: about a pixel and about ten, where the route fills the screen.
_ROUTE_STEP = 0.001
_ROUTE_REACH = 0.01


@dataclass(frozen=True, eq=False)
class Network:
    """A row for each segment of the graph, and then one for each other feature.

    Both are in the order of the layers and their features.
    """

    segments: Objects  # in the map's CRS: LineStrings where `is_line`, and else any geometry but a collection
    nodes: Ints  # (n, 2): the nodes at a segment's start and end. Any other row has one to itself
    feature_ids: Objects
    names: Objects
    layers: Objects  # the layer's name
    styles: Objects  # the layer's style
    label_px: Floats  # the size of its name's lettering, or 0 if the map does not write it
    # The lines that gaze may follow. A river or a railway beside the roads is not one of them.
    is_line: Bools
    classes: Objects
    feature_rows: Ints  # the feature's row in its layer
    width_px: Floats  # how boldly a line is drawn where a pixel is a metre; 0 for a point or an area
    crs_wkt: str | None = None  # None if the units are metres
    streets: StreetParameters = DEFAULT_STREETS

    def __len__(self) -> int:
        return len(self.segments)

    def __getitem__(self, rows: Bools | slice) -> "Network":
        columns: dict[str, Any] = {
            column.name: values[rows]
            for column in fields(self)
            if isinstance(values := getattr(self, column.name), np.ndarray)
        }
        return replace(self, **columns)

    @cached_property
    def lines(self) -> "Network":
        """The graph alone. Its rows keep their numbers."""
        return self[: self.is_line.sum()]

    @cached_property
    def street(self) -> Ints:
        """A number that the rows of one street share, named or not: the row of one of them.

        What is no road shares it only with the other rows of its feature.
        """
        feature = numbered(self.layers + "\n" + self.feature_ids)[0]
        street = np.unique(feature, return_index=True)[1][feature]
        rows = np.flatnonzero(self._is_road & self.is_line)
        if len(rows):
            lines = self.segments[rows]
            m_per_unit = ground_scale(self.crs_wkt, centre(main_extent(lines))) if self.crs_wkt else (1, 1)
            lines_m = shapely.transform(lines, lambda xy_map: xy_map * m_per_unit)
            roads = RoadLines(lines_m, self.nodes[rows], self.names[rows], self.classes[rows])
            street[rows] = rows[group_streets(roads, self.streets.beside_m)]
        # A square that is mapped as an area belongs to the street of its name.
        by_name: dict[str, int] = {}
        for row in np.flatnonzero(self._is_road & (self.names != "")):
            street[row] = by_name.setdefault(self.names[row], street[row])
        return np.asarray(street)

    @cached_property
    def street_names(self) -> Objects:
        """The name of each row's street, or "" if it has none or the row is no road."""
        return np.where(self._is_road, self.names[self.street], "")

    @cached_property
    def _is_road(self) -> Bools:
        return np.asarray((self.styles == "roads") | (self.is_line & (self.styles == "plain")))


def build_network(
    layers: Sequence[Layer], crs_wkt: str | None = None, streets: StreetParameters = DEFAULT_STREETS
) -> Network:
    """The network of the matched layers. Lines that can be followed are joined where they share a vertex.

    A stretch that is stored more than once belongs to the first feature that has it.
    """
    features = [
        np.column_stack(
            [
                *(layer.geometries, layer.ids, layer.names, layer.classes, np.arange(len(layer))),
                *(label_sizes_px(layer), _widths_px(layer)),
                np.tile(np.array([layer.name, layer.style, layer.followed], object), (len(layer), 1)),
            ]
        )
        for layer in layers
        if layer.matched
    ]
    geometries, ids, names, classes, rows, label_px, width_px, layer_names, styles, followed = np.concatenate(
        [np.empty((0, 10), object), *features]
    ).T
    followed = followed.astype(bool)

    parts: list[tuple[Objects, Ints, Ints]] = []
    node_count = 0
    # A ford or a level crossing is no junction.
    for alike in (~np.isin(styles, ("water", "railways")), styles == "water", styles == "railways"):
        members = np.flatnonzero(alike & followed)
        segments, nodes, feature = _cut_at_junctions(geometries[members])
        parts.append((segments, nodes + node_count, members[feature]))
        node_count += int(nodes.max(initial=-1)) + 1
    others, feature = _beside_the_graph(geometries, followed)
    parts.append((others, node_count + np.arange(len(others)).repeat(2).reshape(-1, 2), feature))

    segments, nodes, feature = map(np.concatenate, zip(*parts, strict=True))
    return Network(
        segments=segments,
        nodes=nodes,
        feature_ids=ids[feature],
        names=names[feature],
        layers=layer_names[feature],
        styles=styles[feature],
        label_px=label_px[feature].astype(float),
        is_line=np.arange(len(segments)) < len(segments) - len(others),
        classes=classes[feature],
        feature_rows=rows[feature].astype(np.int64),
        width_px=width_px[feature].astype(float) * (shapely.get_dimensions(segments) == 1),
        crs_wkt=crs_wkt,
        streets=streets,
    )


def _widths_px(layer: Layer) -> Floats:
    kind, kinds = numbered(layer.classes)
    stated_px = stated_widths_px(layer)
    return np.where(
        stated_px > 0, stated_px, np.array([line_width_px(layer.style, name) for name in kinds], float)[kind]
    )


def _beside_the_graph(geometries: Objects, followed: Bools) -> tuple[Objects, Ints]:
    """All but the lines that are followed, and the geometry that each came from."""
    parts, source = _taken_apart(geometries, shapely.GeometryType.GEOMETRYCOLLECTION)
    kept = ~shapely.is_empty(parts) & ~(followed[source] & (shapely.get_dimensions(parts) == 1))
    return parts[kept], source[kept]


def _cut_at_junctions(geometries: Objects) -> tuple[Objects, Ints, Ints]:
    """The segments of their lines, each one's nodes, and the geometry that it came from."""
    lines, feature_of_line = line_parts(geometries)
    xy_map, line_of_point = shapely.get_coordinates(lines, return_index=True)
    vertex_of_point, vertices_map = _merge_vertices(xy_map)

    # An edge is the straight piece between two successive vertices.
    edges = np.column_stack([vertex_of_point[:-1], vertex_of_point[1:]])
    real = np.flatnonzero((np.diff(line_of_point) == 0) & (edges[:, 0] != edges[:, 1]))
    kept = real[np.sort(np.unique(_pair_keys(edges[real]), return_index=True)[1])]
    edges, line_of_edge = edges[kept], line_of_point[kept]

    degree = np.bincount(edges.ravel())
    starts = np.ones(len(edges), bool)
    starts[1:] = (np.diff(line_of_edge) != 0) | (edges[1:, 0] != edges[:-1, 1]) | (degree[edges[1:, 0]] != 2)
    ends = np.roll(starts, -1)

    # Each edge gives its segment its far vertex, and the first edge its near one too.
    given = np.column_stack([starts, np.ones_like(starts)])
    segment_of_vertex = np.repeat(np.cumsum(starts) - 1, given.sum(axis=1))
    segments = np.empty(starts.sum(), object)
    if len(segments):
        shapely.linestrings(vertices_map[edges[given]], indices=segment_of_vertex, out=segments)
    nodes = np.unique(np.column_stack([edges[starts, 0], edges[ends, 1]]), return_inverse=True)[1]
    return segments, nodes.reshape(-1, 2), feature_of_line[line_of_edge[starts]]


def line_parts(geometries: Objects) -> tuple[Objects, Ints]:
    """The single lines among and within `geometries`, and the geometry that each came from."""
    parts, source = _taken_apart(geometries, shapely.GeometryType.MULTIPOINT)
    is_line = shapely.get_dimensions(parts) == 1
    return parts[is_line], source[is_line]


def _taken_apart(geometries: Objects, from_type: int) -> tuple[Objects, Ints]:
    """Until none is of `from_type` or a later one; and the geometry that each part came from."""
    parts, source = geometries, np.arange(len(geometries))
    while (whole := shapely.get_type_id(parts) >= from_type).any():
        pieces, piece_of = shapely.get_parts(parts[whole], return_index=True)
        source = np.concatenate([source[~whole], source[whole][piece_of]])
        order = np.argsort(source, kind="stable")
        parts, source = np.concatenate([parts[~whole], pieces])[order], source[order]
    return parts, source


def _pair_keys(pairs: Ints) -> Ints:
    """One number for each pair (n, 2), the same in both directions."""
    keys: Ints = pairs.min(axis=1).astype(np.int64) << 32 | pairs.max(axis=1)
    return keys


def _merge_vertices(xy_map: Floats) -> tuple[Ints, Floats]:
    """A vertex number for each point, shared by those that only rounding parts, and each vertex's place."""
    places, place_of_point = np.unique(xy_map[:, 0] + 1j * xy_map[:, 1], return_inverse=True)
    places_map = np.column_stack([places.real, places.imag])
    pairs = scipy.spatial.KDTree(places_map).query_pairs(
        _SAME_VERTEX * np.abs(xy_map).max(initial=0), output_type="ndarray"
    )
    vertex_of_point = components(pairs, len(places))[place_of_point]
    return vertex_of_point, xy_map[np.unique(vertex_of_point, return_index=True)[1]]


def on_route(network: Network, route: Route) -> Bools:
    """For each segment, whether the route runs along it. To cross or touch a segment is not enough.

    The route may cover only part of a segment, and may be traced a little beside the roads.
    """
    lines = np.concatenate([route.lines, route.also_right])
    if not len(network.lines) or not shapely.length(lines).any():
        return np.zeros(len(network), bool)
    xmin, ymin, xmax, ymax = shapely.total_bounds(lines)
    diagonal = np.hypot(xmax - xmin, ymax - ymin)
    step = _ROUTE_STEP * diagonal
    xy_map, line = shapely.get_coordinates(shapely.segmentize(lines, step), return_index=True)
    pieces_map = np.stack([xy_map[:-1], xy_map[1:]], axis=1)[np.diff(line) == 0]

    (piece, segment), beside = shapely.STRtree(network.lines.segments).query_nearest(
        shapely.points(pieces_map.mean(axis=1)), _ROUTE_REACH * diagonal, return_distance=True
    )
    pieces_map = pieces_map[piece]
    length = np.linalg.norm(pieces_map[:, 1] - pieces_map[:, 0], axis=1)
    located = shapely.line_locate_point(network.segments[segment, None], shapely.points(pieces_map))
    along = np.minimum(np.abs(located[:, 1] - located[:, 0]), length)
    along[along < length * np.cos(np.radians(45))] = 0

    covered = np.bincount(segment, along, len(network))
    mean_beside = np.bincount(segment, along * beside, len(network)) / np.where(covered, covered, 1)
    # A loose tracing brushes side streets for a few times its own error, and an exact one not at all.
    return np.asarray(covered > np.minimum(shapely.length(network.segments) / 2, 10 * mean_beside + 2 * step))


def shortest_way(network: Network, waypoints_map: Floats | Sequence[Sequence[float]]) -> shapely.LineString:
    """The shortest way over the roads through the waypoints, each moved to its nearest point on a road."""
    if len(waypoints_map) < 2:
        raise GazewayError("A route needs two waypoints or more. Give at least its start and its end.")
    network = network.lines
    if not len(network):
        raise GazewayError("The map has no lines for a route to follow. Add a matched layer of roads.")
    points = shapely.points(np.asarray(waypoints_map, float))
    segments = [int(shapely.distance(network.segments, point).argmin()) for point in points]
    stops = zip(segments, shapely.line_locate_point(network.segments[segments], points), strict=True)
    pieces = []
    for number, (start, end) in enumerate(pairwise(stops), 1):
        leg = _shortest_leg(network, start, end)
        if not leg:
            raise GazewayError(
                f"No road leads from waypoint {number} to waypoint {number + 1}. "
                "Move one of them to a road that is joined to the other's."
            )
        pieces += leg
    way = shapely.LineString(shapely.get_coordinates(pieces).repeat(2, axis=0))
    if not way.length:
        raise GazewayError("All waypoints fall on one spot of the roads. Give them in the map's coordinates.")
    return shapely.remove_repeated_points(way)


def _shortest_leg(
    network: Network, start: tuple[int, float], end: tuple[int, float]
) -> list[shapely.Geometry]:
    """The pieces, in order, between two (segment, distance along it). Empty where no way exists."""
    (first, start_at), (last, end_at) = start, end
    lengths = shapely.length(network.segments)
    # Of several segments between the same two nodes, only the shortest can be on the way.
    by_length = np.argsort(lengths, kind="stable")
    keys, shortest = np.unique(_pair_keys(network.nodes[by_length]), return_index=True)
    usable = by_length[shortest]
    graph = scipy.sparse.csr_array(
        (lengths[usable], network.nodes[usable].T), shape=(network.nodes.max() + 1,) * 2
    )
    between, previous = scipy.sparse.csgraph.dijkstra(
        graph, directed=False, indices=network.nodes[first], return_predecessors=True
    )

    # The way leaves the first segment by either end, and enters the last by either.
    exits_at, entries_at = np.array([0, lengths[first]]), np.array([0, lengths[last]])
    totals = (
        np.abs(exits_at - start_at)[:, None] + between[:, network.nodes[last]] + np.abs(entries_at - end_at)
    )
    if first == last and abs(end_at - start_at) <= totals.min():
        return [substring(network.segments[first], start_at, end_at)]
    if np.isinf(totals.min()):
        return []
    leave, enter = divmod(int(totals.argmin()), 2)
    backwards = [substring(network.segments[last], entries_at[enter], end_at)]
    node = network.nodes[last, enter]
    while (before := previous[leave, node]) >= 0:
        segment = usable[np.searchsorted(keys, _pair_keys(np.array([[before, node]]))[0])]
        line = network.segments[segment]
        backwards.append(line if network.nodes[segment, 0] == before else line.reverse())
        node = before
    return [substring(network.segments[first], start_at, exits_at[leave]), *reversed(backwards)]
