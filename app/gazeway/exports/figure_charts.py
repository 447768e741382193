"""Scarf plots and transition matrices, from plain tables."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gazeway.core.arrays import Ints
from gazeway.core.text import counted
from gazeway.exports.figure_sheet import SCALE_HEIGHT, WIDTH, Body, Sheet, fitted, text_width
from gazeway.rendering.attention import ink_on, ramp
from gazeway.rendering.overlay_marks import PAPER

# Okabe and Ito's, which colour-blind readers can tell apart. Grey is for all the rest.
COLORS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#f0e442", "#1c222b")
OTHER_COLOR, NOTHING_COLOR = "#b4bac2", "#eef0f3"
_LEGEND_COLUMNS, _LEGEND_ROW = 3, 24
_AXIS_HEIGHT = 58


def scarf_plot(
    visits: pd.DataFrame, durations_ms: pd.Series, aois: Sequence[str], noun: str, nothing: str
) -> Body:
    """A row for each of `durations_ms`, named by its index, and a stripe for each visit.

    `visits` has `row` (a position in `durations_ms`), `aoi`, `start_ms` and `end_ms`. The first eight `aois`
    get colours, and the others are counted as `noun`s. `nothing` names the time between visits.
    """
    rows, own = len(durations_ms), list(aois[: len(COLORS)])
    pitch = float(np.clip(570 / rows, 3, 34))
    spans = visits[["row", "start_ms", "end_ms"]].to_numpy(float)
    kinds = pd.Index(own).get_indexer(pd.Index(visits["aoi"]))
    stripes = [(name, COLORS[kind], spans[kinds == kind]) for kind, name in enumerate(own)]
    if others := len(aois) - len(own):
        stripes.append((counted(others, f"other {noun}"), OTHER_COLOR, spans[kinds < 0]))
    stripes.append((nothing, NOTHING_COLOR, np.column_stack([range(rows), np.zeros(rows), durations_ms])))
    # The last key is long, and gets the rest of a line: at least two columns.
    last = len(stripes) - 1 + (len(stripes) % _LEGEND_COLUMNS == 0)
    places = [*range(len(stripes) - 1), last]

    def draw(sheet: Sheet) -> None:
        # Where rows are too thin for their names, only some are named.
        named = range(0, rows, math.ceil(15 / pitch))
        names = [fitted(str(durations_ms.index[row]), 170) for row in named]
        left = max(map(text_width, names)) + 12
        width, longest_ms = WIDTH - 12 - left, float(durations_ms.max())
        for _, color, own_spans in reversed(stripes):
            x, y = left + own_spans[:, 1:] / longest_ms * width, (own_spans[:, :1] + [0.08, 0.92]) * pitch
            sheet.boxes(np.stack([x, y], axis=-1).reshape(-1, 4), color)
        for row, name in zip(named, names, strict=True):
            sheet.text(name, left - 6, (row + 0.5) * pitch + 5, 15, align=1)
        sheet.ruler(left, rows * pitch, width, longest_ms / 1000)
        sheet.text("Time from the start of the phase (s)", (left + WIDTH) / 2, rows * pitch + 46, align=0.5)
        room = (WIDTH - left) / _LEGEND_COLUMNS
        for at, (name, color, _) in zip(places, stripes, strict=True):
            line, column = divmod(at, _LEGEND_COLUMNS)
            baseline = rows * pitch + _AXIS_HEIGHT + 18 + line * _LEGEND_ROW
            columns = _LEGEND_COLUMNS - column if at == last else 1
            sheet.key(name, color, left + column * room, baseline, columns * room - 12)

    return Body(rows * pitch + _AXIS_HEIGHT + (last // _LEGEND_COLUMNS + 1) * _LEGEND_ROW + 6, draw)


def transition_matrix(counts: Ints, names: Sequence[str], label: str) -> Body:
    """`counts` (from, to) between `names`. Columns are numbered like the rows, so no name stands on end."""
    size, most, top = len(names), max(int(counts.max()), 1), 48
    height = min(570, 52 * size)

    def draw(sheet: Sheet) -> None:
        rows = [f"{fitted(name, 270)}  {number}" for number, name in enumerate(names, 1)]
        left = max(*map(text_width, rows), 44) + 12
        width = min(WIDTH - left, 84 * size)
        fills = np.where(np.eye(size), PAPER, NOTHING_COLOR).astype(object)
        for row, column in np.argwhere(counts).tolist():
            fills[row, column] = ramp(counts[row, column] / most).name()
        corners = np.indices((size, size))[::-1].reshape(2, -1).T * (cell := np.array([width, height]) / size)
        cells = np.hstack([corners + 1, corners + cell - 1]) + np.array([left, top, left, top])
        sheet.boxes(cells, fills.ravel().tolist())
        for row, column in np.argwhere(counts).tolist():
            x, y = left + (column + 0.5) * width / size, top + (row + 0.5) * height / size
            ink = ink_on(ramp(counts[row, column] / most))
            sheet.text(str(counts[row, column]), x, y + 5, 14, align=0.5, color=ink)
        for index, name in enumerate(rows):
            sheet.text(name, left - 8, top + (index + 0.5) * height / size + 5, 15, align=1)
            sheet.text(str(index + 1), left + (index + 0.5) * width / size, top - 8, 15, align=0.5)
        sheet.text("From", left - 8, top - 8, bold=True, align=1)
        sheet.text("To", left + width / 2, top - 32, bold=True, align=0.5)
        sheet.color_bar(top + height, most, label)

    return Body(top + height + SCALE_HEIGHT, draw)
