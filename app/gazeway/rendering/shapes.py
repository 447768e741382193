"""Map geometry as painter paths in screen pixels."""

import struct
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from PySide6.QtCore import QByteArray, QDataStream, QIODevice
from PySide6.QtGui import QPainterPath

from gazeway.core.arrays import Floats, Ints, Objects
from gazeway.core.view import View

POINTS, LINES, AREAS = 0, 1, 2

# Lines are cut this far outside the viewport, so that no cut end shows.
_MARGIN_PX = 48
_TOLERANCE_PX = 0.1
# Qt's time for one smoothed path grows faster than the path does.
_SHAPES_PER_PATH = 32
# One element of a QPainterPath, as QDataStream stores it. Its kind is 0 for a move and 1 for a line.
_ELEMENT = np.dtype([("kind", ">i4"), ("xy", ">f8", 2)])


def parts_on_screen(geometries_map: Objects, view: View) -> tuple[Objects, Ints]:
    """The single points, lines and polygons in view, in pixels, and the index of the feature of each."""
    left, top, right, bottom = view.viewport_px
    box_px = np.array([[left, top], [right, bottom]]) + np.array([[-_MARGIN_PX], [_MARGIN_PX]])
    low_map, high_map = np.sort(view.map_from_screen(box_px), axis=0)
    bounds_map = shapely.bounds(geometries_map).reshape(-1, 4)
    features = np.flatnonzero(((bounds_map[:, :2] <= high_map) & (bounds_map[:, 2:] >= low_map)).all(axis=1))
    parts = shapely.transform(geometries_map[features], view.screen_from_map)
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, whole = shapely.get_parts(parts, return_index=True)
        features = features[whole]
    # Qt cuts polygons itself, broken ones too, but would work out every dash of a line miles long.
    bounds_px = shapely.bounds(parts).reshape(-1, 4)
    leaves = ((bounds_px[:, :2] < box_px[0]) | (bounds_px[:, 2:] > box_px[1])).any(axis=1)
    leaves &= shapely.get_dimensions(parts) == LINES
    if leaves.any():
        parts[leaves] = shapely.clip_by_rect(parts[leaves], *box_px.ravel())
        parts, whole = shapely.get_parts(parts, return_index=True)
        features = features[whole]
    filled = ~shapely.is_empty(parts)
    return parts[filled], features[filled]


def line_paths(parts_px: Objects) -> list[QPainterPath]:
    """The lines among `parts_px`, to be stroked with no brush."""
    lines = parts_px[shapely.get_dimensions(parts_px) == LINES]
    lines = shapely.simplify(lines, _TOLERANCE_PX, preserve_topology=False)
    xy_px, line = shapely.get_coordinates(lines, return_index=True)
    return _paths(xy_px, line, line // _SHAPES_PER_PATH)


def area_paths(parts_px: Objects) -> list[QPainterPath]:
    """The polygons among `parts_px`. Holes stay open, and overlaps are filled."""
    # The winding rule needs holes to turn against their shells.
    polygons = shapely.orient_polygons(parts_px[shapely.get_dimensions(parts_px) == AREAS])
    rings, polygon = shapely.get_rings(polygons, return_index=True)
    xy_px, ring = shapely.get_coordinates(rings, return_index=True)
    return _paths(xy_px, ring, polygon[ring] // _SHAPES_PER_PATH)


def point_positions(parts_px: Objects) -> Floats:
    return np.asarray(shapely.get_coordinates(parts_px[shapely.get_dimensions(parts_px) == POINTS]))


def _paths(xy_px: Floats, stroke: Ints, path: Ints) -> list[QPainterPath]:
    """Reading paths from a stream spares a Python call for each vertex."""
    if not len(xy_px):
        return []
    elements = np.empty(len(xy_px), _ELEMENT)
    elements["kind"] = np.diff(stroke, prepend=-1) == 0
    elements["xy"] = xy_px
    return [path_from(chunk) for chunk in np.split(elements, np.flatnonzero(np.diff(path)) + 1)]


def path_from(elements: NDArray[Any]) -> QPainterPath:
    last_move, winding_fill = np.flatnonzero(elements["kind"] == 0)[-1], 1
    stored = QByteArray(
        struct.pack(">i", len(elements)) + elements.tobytes() + struct.pack(">ii", last_move, winding_fill)
    )
    path = QPainterPath()
    QDataStream(stored) >> path
    return path


def elements_of(path: QPainterPath) -> NDArray[Any]:
    stored = QByteArray()
    QDataStream(stored, QIODevice.OpenModeFlag.WriteOnly) << path
    data = bytes(stored.data())
    return np.frombuffer(data, _ELEMENT, struct.unpack_from(">i", data)[0], 4).copy()
