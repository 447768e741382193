"""matplotlib's axes on a figure's sheet, for charts of numbers against numbers."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QRectF
from PySide6.QtSvg import QSvgRenderer

from gazeway.exports.figure_sheet import LETTERING, SOFT_INK, UNITS_PER_INCH, Sheet

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STYLE: dict[Any, Any] = {
    "axes.linewidth": 0.5,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-99, 99),
    "axes.titley": 1,  # or each drawing would measure its ticks, to place a title
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "xtick.labelbottom", "ytick.labelleft"), False),
    **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), SOFT_INK),
    **dict.fromkeys(("xtick.major.width", "ytick.major.width"), 0.5),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 2.5),
}
# Room for the ticks.
_BORDER = 10
# What matplotlib writes for a line without points, such as one person's interval. Qt warns of each.
_EMPTY_PATH = re.compile(rb'<path (?![^>]*\bd=")[^>]*/>')
# matplotlib's settings are shared by all threads.
_lock = RLock()


@contextmanager
def axes_on(sheet: Sheet, left: float, top: float, width: float, height: float) -> Iterator["Axes"]:
    """Yield axes to plot in, and then put them on the sheet. What is plotted must stay within their limits.

    The sheet does the lettering, so that it is like all other. The user's own matplotlib style has no effect.
    """
    import matplotlib
    from matplotlib.figure import Figure

    box = QRectF(left, top, width, height).adjusted(-_BORDER, -_BORDER, _BORDER, _BORDER)
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if "backend" not in key}
    with _lock, matplotlib.rc_context(defaults | _STYLE):
        canvas = Figure((box.width() / UNITS_PER_INCH, box.height() / UNITS_PER_INCH), frameon=False)
        across, up = _BORDER / box.width(), _BORDER / box.height()
        axes = canvas.add_axes((across, up, 1 - 2 * across, 1 - 2 * up))
        axes.patch.set_visible(False)
        axes.locator_params(axis="y", nbins=5, steps=[1, 2, 5, 10])
        yield axes
        canvas.savefig(file := io.BytesIO(), format="svg")
        for axis in (axes.xaxis, axes.yaxis):
            (low, high), ticks = axis.get_view_interval(), axis.get_majorticklocs().tolist()
            for tick, label in zip(ticks, axis.get_major_formatter().format_ticks(ticks), strict=True):
                if not -1e-9 <= (share := (tick - low) / (high - low)) <= 1 + 1e-9:
                    continue
                if axis is axes.xaxis:
                    sheet.text(label, left + share * width, top + height + 22, LETTERING, align=0.5)
                else:
                    sheet.text(label, left - 10, top + (1 - share) * height + 5, LETTERING, align=1)
    QSvgRenderer(_EMPTY_PATH.sub(b"", file.getvalue())).render(sheet.painter, box)
