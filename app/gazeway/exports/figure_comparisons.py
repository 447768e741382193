"""Charts that compare: participants' means, shares of choices, the gaze cascade and alike scan paths."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gazeway.core.arrays import Floats
from gazeway.exports.figure_axes import axes_on
from gazeway.exports.figure_charts import COLORS, OTHER_COLOR
from gazeway.exports.figure_sheet import (
    PT,
    SCALE_HEIGHT,
    SOFT_INK,
    WIDTH,
    Body,
    Sheet,
    colors,
    fitted,
    text_width,
)
from gazeway.rendering.overlay_marks import INK

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ACROSS, _PANEL_HEIGHT = 3, 300
_LEGEND_HEIGHT = 30


@dataclass(frozen=True, eq=False)
class Means:
    """One measure at each level of a factor."""

    label: str
    # A row for each participant and a column for each level.
    people: pd.DataFrame
    # (levels, 3): the mean and the ends of its interval.
    means: Floats
    # The same for the first level minus the second, if there are just two, and what to call that.
    difference: Floats | None = None
    difference_name: str = ""
    captions: Sequence[str] = ()


def _interval(axes: "Axes", x: float, mean_low_high: Floats, color: str) -> None:
    axes.plot([x, x], mean_low_high[1:], color=color, linewidth=1.4, solid_capstyle="butt")
    axes.plot(
        x, mean_low_high[0], "o", color=color, markersize=5, markeredgecolor="white", markeredgewidth=0.5
    )


def _dots(axes: "Axes", of: Means, width: float) -> None:
    """Each participant as a dot, joined across levels, and beside them the mean with its interval."""
    values, count = of.people.to_numpy(float), len(of.people.columns)
    # Evenly spread and in no order of value, so that equal values can be counted.
    x = np.arange(count) - 0.1 + 0.2 * (np.arange(len(values))[:, None] * 0.618 % 1 - 0.5)
    axes.plot(
        *(np.pad(each, ((0, 0), (0, 1)), constant_values=np.nan).ravel() for each in (x, values)),
        color=OTHER_COLOR,
        linewidth=0.4,
        alpha=0.7,
    )
    for at, color in enumerate(COLORS[:count]):
        axes.plot(x[:, at], values[:, at], "o", color=color, markersize=3, markeredgewidth=0, alpha=0.55)
        _interval(axes, at + 0.16, of.means[at], color)
    axes.set_xticks(range(count), [fitted(str(name), width / count - 6) for name in of.people.columns])
    axes.set_xlim(-0.5, count - 0.5)


def means_chart(of: Means) -> Body:
    """One measure at full width, with the difference on an axis of its own."""
    height, width = 330, 540 if of.difference is not None else WIDTH - 80

    def draw(sheet: Sheet) -> None:
        sheet.text(of.label, 0, 14, room=width, bold=True)
        with axes_on(sheet, 64, 30, width, height) as axes:
            _dots(axes, of, width)
        if of.difference is not None:
            sheet.text("Difference", WIDTH - 95, 14, bold=True, align=0.5)
            with axes_on(sheet, WIDTH - 190, 30, 190, height) as axes:
                axes.axhline(0, color=SOFT_INK, linewidth=0.5, linestyle=(0, (4, 3)))
                _interval(axes, 0, of.difference, INK)
                axes.set_xticks([0], [fitted(of.difference_name, 210)])
                axes.margins(y=0.15)
        for line, caption in enumerate(of.captions):
            sheet.text(caption, 0, height + 86 + 22 * line, 15, color=SOFT_INK)

    return Body(height + 72 + 22 * len(of.captions), draw)


def means_panels(panels: Sequence[Means]) -> Body:
    """Several measures, each with up to two short captions."""
    across = _ACROSS if len(panels[0].people.columns) <= 3 else 2
    pitch = WIDTH / across

    def draw(sheet: Sheet) -> None:
        for at, of in enumerate(panels):
            left, top = pitch * (at % across), _PANEL_HEIGHT * (at // across)
            sheet.text(of.label, left, top + 14, room=pitch - 12, bold=True)
            for line, caption in enumerate(of.captions):
                sheet.text(caption, left, top + 34 + 18 * line, 14, room=pitch - 12, color=SOFT_INK)
            head = 32 + 18 * len(of.captions)
            with axes_on(sheet, left + 50, top + head, pitch - 76, _PANEL_HEIGHT - head - 44) as axes:
                _dots(axes, of, pitch - 76)

    return Body(_PANEL_HEIGHT * math.ceil(len(panels) / across) - 16, draw)


def _legend(sheet: Sheet, names: Sequence[str], y: float, also: str) -> None:
    x = 0.0
    for name, color in zip(names if len(names) > 1 else [], COLORS, strict=False):
        x += sheet.key(name, color, x, y, (WIDTH - 130) / len(names) - 21) + 21
    sheet.text(also, WIDTH, y, 15, align=1, color=SOFT_INK)


def share_bars(shares: pd.DataFrame, chance: pd.DataFrame, label: str) -> Body:
    """Shares from 0 to 1: a row of bars for each row, and in it a colour for each column."""
    rows, count = shares.shape
    pitch = 8 + max(14, 10 * count)
    values, marks = 100 * shares.to_numpy(float), 100 * chance.to_numpy(float)
    top = 1.02 * float(np.nanmax([values, marks, np.ones_like(values)]))

    def draw(sheet: Sheet) -> None:
        names = [fitted(str(name), 260) for name in shares.index]
        left = max(map(text_width, names)) + 12
        scale, thick = (WIDTH - 12 - left) / top, (pitch - 8) / count
        for at, color in enumerate(COLORS[:count]):
            y = _LEGEND_HEIGHT + pitch * np.arange(rows) + 4 + thick * at
            x, mark = left + scale * values[:, at], left + scale * marks[:, at]
            sheet.boxes(np.column_stack([np.full(rows, left), y, x, y + thick])[np.isfinite(x)], color)
            sheet.boxes(
                np.column_stack([mark - 1, y - 1, mark + 1, y + thick + 1])[np.isfinite(mark)],
                INK,
            )
        for row, name in enumerate(names):
            sheet.text(name, left - 8, _LEGEND_HEIGHT + pitch * (row + 0.5) + 5, 15, align=1)
        sheet.ruler(left, bottom := _LEGEND_HEIGHT + rows * pitch + 2, WIDTH - 12 - left, top)
        sheet.text(label, (left + WIDTH) / 2, bottom + 46, align=0.5)
        _legend(sheet, list(map(str, shares.columns)), 14, "|  Chance")

    return Body(_LEGEND_HEIGHT + rows * pitch + 56, draw)


def cascade_chart(curves: Mapping[str, pd.DataFrame]) -> Body:
    """Each curve has `t_s`, up to 0, and in per cent `mean_share`, `low`, `high` and `chance`."""
    height = 360

    def draw(sheet: Sheet) -> None:
        with axes_on(sheet, 48, _LEGEND_HEIGHT + 22, WIDTH - 60, height) as axes:
            for curve, color in zip(curves.values(), COLORS, strict=False):
                t_s, (low, high) = curve["t_s"], curve[["low", "high"]].clip(0, 100).to_numpy().T
                axes.fill_between(t_s, low, high, color=color, alpha=0.2, linewidth=0)
                axes.plot(t_s, curve["mean_share"], color=color, linewidth=2.4 * PT)
                axes.plot(t_s, curve["chance"], color=SOFT_INK, linewidth=0.5, linestyle=(0, (4, 3)))
            axes.set(ylim=(0, 100), xlim=(None, 0))
        sheet.text("Share of gaze on what was then chosen (%)", 0, _LEGEND_HEIGHT + 8)
        sheet.text("Time to the choice (s)", WIDTH / 2 + 24, _LEGEND_HEIGHT + height + 70, align=0.5)
        _legend(sheet, list(curves), 10, "- - -  Chance")

    return Body(_LEGEND_HEIGHT + height + 78, draw)


def similarity_matrix(similarity: Floats, names: Sequence[str], typical: int | None, caption: str) -> Body:
    """Rows and columns are in the order of `names`, of which the `typical` one is bold."""
    count, top = len(names), 24
    side = min(max(26 * count, 240), 560)
    pitch = side / count

    def draw(sheet: Sheet) -> None:
        named = [at for at in range(count) if at % math.ceil(15 / pitch) == 0]
        rows = [f"{fitted(names[at], 240)}  {at + 1}" for at in named]
        left, steps = max(text_width(each, bold=True) for each in rows) + 12, colors()
        row, column = np.nonzero(~np.eye(count, dtype=bool))
        x, y, gap = left + column * pitch, top + row * pitch, float(pitch > 12)
        fills = np.take(steps, np.rint(similarity[row, column] * (len(steps) - 1)).astype(int)).tolist()
        sheet.boxes(np.column_stack([x, y, x + pitch - gap, y + pitch - gap]), fills, seamless=True)
        for at, name in zip(named, rows, strict=True):
            sheet.text(name, left - 8, top + (at + 0.5) * pitch + 5, 15, align=1, bold=at == typical)
        for at in range(0, count, math.ceil(24 / pitch)):
            sheet.text(str(at + 1), left + (at + 0.5) * pitch, top - 8, 15, align=0.5)
        sheet.color_bar(top + side, 1.0, "Similarity of the order of looks")
        sheet.text(caption, 0, top + side + SCALE_HEIGHT + 20, 15)

    return Body(top + side + SCALE_HEIGHT + 28 * bool(caption), draw)
