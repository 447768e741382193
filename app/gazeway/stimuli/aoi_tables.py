"""Read and write drawn AOIs as a table, with a row for each shape."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

import numpy as np
import pandas as pd
import shapely

from gazeway.core.arrays import Floats, Objects
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.tables import Table, from_spreadsheet_text, header_key, read_table
from gazeway.core.text import folded, is_code, tidy
from gazeway.core.view import Point
from gazeway.stimuli.aois import MAX_AOIS, DrawnAOI, Frame, Shape
from gazeway.stimuli.pictures import without_picture_ending

_Word = TypeVar("_Word", bound=str)

_NAME = "name|aoi|aoi name|label"
_EDGES_PX = ("left_px|left", "top_px|top", "right_px|right", "bottom_px|bottom")
_EDGES_MAP = ("xmin_map", "ymin_map", "xmax_map", "ymax_map")
_SCREEN = ("screen_width_px", "screen_height_px")
_STIMULUS = "stimulus|stimulus name|image|image name|media|media name"
_OWN = "|".join([_NAME, *_EDGES_PX, *_EDGES_MAP, *_SCREEN, _STIMULUS, "group|shape|frame|points"]).split("|")


def read_aois(path: Path, frame: Frame = "screen", stimulus: str | None = None) -> tuple[DrawnAOI, ...]:
    """Read a table of AOIs. Pixels are those of `frame`, unless a row names its own.

    If the table has a column `stimulus`, only the rows of `stimulus` and those that name none are taken.
    """
    table = read_table(path, (_NAME, *_EDGES_PX), may_lack=True)
    names = _texts(table, _NAME)
    if len(table) > MAX_AOIS:
        raise GazewayError(f"{path} has {len(table):,} AOIs, and a table may have {MAX_AOIS:,}. Split it.")
    if "points" not in table and _EDGES_MAP[0] not in table:
        table.numbers(*_EDGES_PX)  # names a column that is missing
    edges_px, edges_map, screens_px = (_numbers(table, each) for each in (_EDGES_PX, _EDGES_MAP, _SCREEN))
    groups, shapes, frames, points, stimuli = (
        _texts(table, name) if name in table else np.full(len(table), "", object)
        for name in ("group", "shape", "frame", "points", _STIMULUS)
    )
    _check_layout(table, edges_px, stimuli)
    own_keys = set(map(header_key, _OWN))
    attributes = {
        tidy(header): _values(table, header)
        for header in table.cells.columns
        if header_key(header) and header_key(header) not in own_keys
    }

    def build(row: int) -> DrawnAOI:
        on_ground = bool(np.isfinite(edges_map[row]).any())
        edges = (edges_map if on_ground else edges_px)[row].tolist()
        shape: Shape = _choice(shapes[row], get_args(Shape), "polygon" if points[row] else "rectangle")
        width_px, height_px = screens_px[row]
        return DrawnAOI(
            names[row],
            shape,
            _corners(points[row]) if shape == "polygon" else ((edges[0], edges[1]), (edges[2], edges[3])),
            groups[row],
            _choice(frames[row], get_args(Frame), "ground" if on_ground else frame),
            {name: values[row] for name, values in attributes.items() if _is_given(values[row])},
            (int(width_px), int(height_px)) if 1 <= width_px < math.inf > height_px >= 1 else None,
        )

    aois = []
    for row, line in enumerate(table.cells.index):
        is_blank = not (names[row] or points[row] or np.isfinite([*edges_px[row], *edges_map[row]]).any())
        if not is_blank and (stimulus is None or _bare(stimuli[row]) in ("", _bare(stimulus))):
            try:
                aois.append(build(row))
            except GazewayError as error:
                raise GazewayError(f"{path}, line {line}: {error}") from None
    if stimulus is not None and any(stimuli) and not aois:
        raise GazewayError(
            f'{path} has no row for the stimulus "{stimulus}". {suggest(stimulus, filter(None, stimuli))}'
        )
    return tuple(aois)


def _bare(stimulus: str) -> str:
    return without_picture_ending(folded(stimulus)).rstrip(".")


def _check_layout(table: Table, edges_px: Floats, stimuli: Objects) -> None:
    """Refuse other tools' ways of writing a table, which would put the AOIs elsewhere."""
    path, lines, named = table.path, table.cells.index, np.flatnonzero(stimuli != "")
    if 0 < np.nanmax(np.abs(edges_px), initial=0) <= 1:
        raise GazewayError(f"{path} has edges from 0 to 1, which look like shares. Give them in pixels.")
    if (backward := (edges_px[:, 2:] < edges_px[:, :2]).any(axis=1)).any():
        raise GazewayError(
            f"{path}, line {lines[backward.argmax()]}: right is less than left, or bottom less than top. "
            "Give the four edges, counted from the top left corner, and no width or height."
        )
    # A merged cell is saved as its first row alone.
    if (gaps := np.diff(named) > 1).any() and len(set(stimuli[named])) == len(named):
        raise GazewayError(
            f"{path}, line {lines[named[gaps.argmax()] + 1]} names no stimulus, so it would be on all. Name "
            "it in every row. Rows that are meant for all go at the top."
        )


def aoi_table(aois: Sequence[DrawnAOI]) -> pd.DataFrame:
    """Lay AOIs out as `read_aois` takes them."""
    rows = []
    for aoi in aois:
        edges = [*aoi.outline.min(axis=0), *aoi.outline.max(axis=0)]
        names = [each.partition("|")[0] for each in (_EDGES_MAP if aoi.frame == "ground" else _EDGES_PX)]
        row: dict[str, Any] = {"name": aoi.name, **dict(zip(names, np.round(edges, 6), strict=True))}
        row |= {"group": aoi.group, "shape": aoi.shape, "frame": aoi.frame}
        if aoi.shape == "polygon":
            row["points"] = shapely.to_wkt(shapely.Polygon(aoi.points))
        rows.append(row | dict(zip(_SCREEN, aoi.screen_px or (), strict=False)) | dict(aoi.attributes))
    return pd.DataFrame(rows or {each.partition("|")[0]: [] for each in (_NAME, *_EDGES_PX)})


def _texts(table: Table, name: str) -> Objects:
    return np.array(list(map(from_spreadsheet_text, table.labels(name))), object)


def _numbers(table: Table, names: Sequence[str]) -> Any:
    given = any(name in table for name in names)
    return table.numbers(*names) if given else np.full((len(table), len(names)), np.nan)


def _values(table: Table, header: str) -> list[Any]:
    """Numbers if every cell is one, and else text. Codes such as 007 stay text."""
    texts: Objects = _texts(table, header)
    if any(map(is_code, texts)):
        return list(texts)
    try:
        return list(table.numbers(header)[:, 0].tolist())
    except GazewayError:
        return list(texts)


def _is_given(value: float | str) -> bool:
    return bool(value) if isinstance(value, str) else math.isfinite(value)


def _choice(cell: str, choices: Sequence[_Word], usual: _Word) -> _Word:
    for choice in choices:
        if folded(cell) == choice:
            return choice
    if cell:
        raise GazewayError(f'"{cell[:40]}" is not known. {suggest(cell, choices)}')
    return usual


def _corners(cell: str) -> tuple[Point, ...]:
    polygon = shapely.from_wkt(cell, on_invalid="fix") if cell else None
    if not isinstance(polygon, shapely.Polygon) or polygon.interiors:
        raise GazewayError("A polygon needs its corners under points, as in POLYGON ((0 0, 90 0, 40 70)).")
    return tuple((x, y) for x, y in shapely.get_coordinates(polygon)[:-1].tolist())
