"""The sheet that every figure is drawn on: a title, a mark for simulated gaze, and its bytes.

matplotlib draws axes, legends, colour bars and lettering. Gazeway's painter draws stimuli and what lies on
them, as in the window. A figure's `Body` places both, in units that count from its top left.
"""

import io
import logging
import math
import re
import warnings
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from threading import RLock
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QImage, QPainter

from gazeway.core.arrays import Floats
from gazeway.core.text import printable
from gazeway.core.view import Box
from gazeway.exports.painting import RULE, encoded, painted
from gazeway.rendering.attention import ramp
from gazeway.rendering.canvas import SMOOTH, ensure_qt, pen, rect, svg_bytes
from gazeway.rendering.overlay_marks import INK
from gazeway.rendering.overlay_notes import WARNING_FILL

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WIDTH, MARGIN, HEAD = 900, 20, 76
SCALE_HEIGHT = 58
SOFT_INK = "#56606d"
# A sheet is 170 mm wide, as a journal's page is. Lettering of 15 is then 7.7 pt, and a PNG has 350 dpi.
_UNITS_PER_INCH = (WIDTH + 2 * MARGIN) / (170 / 25.4)
PT = 72 / _UNITS_PER_INCH
LETTERING = 15
FILE_WIDTH_PX = 2350
# The first of each group that is installed: Latin letters, then Chinese, Japanese, Korean and other scripts.
_FONTS = (
    ("Arial", "Liberation Sans"),
    ("DejaVu Sans",),
    ("Microsoft YaHei", "PingFang SC", "Hiragino Sans GB", "Noto Sans CJK SC", "WenQuanYi Micro Hei"),
    ("Yu Gothic", "Meiryo", "Hiragino Sans", "Noto Sans CJK JP", "IPAexGothic", "Droid Sans Fallback"),
    ("Malgun Gothic", "Apple SD Gothic Neo", "NanumGothic"),
    ("Nirmala UI", "Arial Unicode MS"),
)
# matplotlib's settings and fonts are shared by all threads.
_lock = RLock()


@cache
def _style() -> dict[Any, Any]:
    import matplotlib
    from matplotlib.font_manager import fontManager

    # Many Chinese and Japanese fonts have no bold, which is no news for the user.
    logging.getLogger("matplotlib.font_manager").addFilter(lambda said: "font weight" not in str(said.msg))
    installed = set(fontManager.get_font_names())
    families = [name for group in _FONTS for name in [each for each in group if each in installed][:1]]
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if "backend" not in key}
    return defaults | {
        "font.family": [*families, "sans-serif"],
        "font.size": LETTERING * PT,
        "text.parse_math": False,
        "text.hinting": "no_hinting",
        "svg.fonttype": "none",
        "svg.hashsalt": "gazeway",
        "pdf.fonttype": 42,
        "axes.titley": 1,  # or each drawing would measure all tick labels, to place a title
        "axes.linewidth": 0.5,
        **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
        **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), SOFT_INK),
        **dict.fromkeys(("xtick.major.width", "ytick.major.width"), 0.5),
        **dict.fromkeys(("xtick.major.size", "ytick.major.size", "xtick.major.pad"), 2.5),
    }


@contextmanager
def _drawing() -> Iterator[None]:
    """Gazeway's style, whatever the user's own scripts have set."""
    import matplotlib

    with _lock, matplotlib.rc_context(_style()):
        # A letter that no font has shows as a box, and is still text in an SVG.
        warnings.filterwarnings("ignore", "Glyph .* missing from", UserWarning)
        yield


@lru_cache(maxsize=4096)
def text_width(text: str, size: float = LETTERING, bold: bool = False) -> float:
    """In the sheet's units. Call it while a body is drawn."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(size=size, weight="bold" if bold else "normal")
    return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])


def fitted(text: str, room: float, size: float = LETTERING, bold: bool = False) -> str:
    """A user's text on one line, cut to its room."""
    text = printable(text[:400])
    while len(text) > 2 and len(text) * size > room and (width := text_width(text, size, bold)) > room:
        text = text[: min(int(len(text) * room / width), len(text) - 2)].rstrip() + "…"
    return text


@cache
def colors(*, fading: bool = False) -> Floats:
    """The painter's ramp as it looks on white, in few enough steps for a colour bar to stay a vector."""
    rgba = np.array([ramp(share, fading=fading).getRgbF() for share in np.linspace(0, 1, 48)])
    return np.asarray(1 - rgba[:, 3:] * (1 - rgba[:, :3]))


@dataclass(frozen=True, eq=False)
class Ground:
    """A stimulus in 8-bit grey or 32-bit colour, `size_px` large. Marks on it stay within `clip_px`."""

    image: QImage
    size_px: tuple[int, int]
    clip_px: Box
    credit: str = ""

    @cached_property
    def uri(self) -> str:
        """Encoded once, for all the figures that show it."""
        levels = np.frombuffer(self.image.constBits(), np.uint8).reshape(self.image.height(), -1)
        depth = self.image.depth() // 8
        pixels = levels[:, : self.image.width() * depth].reshape(len(levels), -1, depth)[..., :3]
        return "data:image/png;base64," + b64encode(encoded(pixels, "png")).decode()


@dataclass(frozen=True)
class Panel:
    """A stimulus at `box` of the body. `paint_marks` works in the screen's pixels."""

    box: QRectF
    ground: Ground
    paint_marks: Callable[[QPainter], None]

    def paint(self, painter: QPainter, *, with_ground: bool = True) -> None:
        screen = QRectF(0, 0, *self.ground.size_px)
        zoom = self.box.width() / screen.width()
        painter.save()
        painter.setRenderHints(SMOOTH)
        painter.translate(self.box.topLeft())
        painter.scale(zoom, zoom)
        if with_ground:
            painter.drawImage(screen, self.ground.image)
        painter.setPen(pen(RULE, 1 / zoom))
        painter.drawRect(screen)
        painter.setClipRect(rect(self.ground.clip_px))
        self.paint_marks(painter)
        painter.restore()


class Sheet:
    """A matplotlib figure, addressed in the body's units."""

    def __init__(self, size: QSizeF) -> None:
        from matplotlib.figure import Figure as Canvas

        self._width, self._height = size.width(), size.height()
        self.canvas = Canvas((self._width / _UNITS_PER_INCH, self._height / _UNITS_PER_INCH))

    def at(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Points as shares of the canvas."""
        return (MARGIN + x) / self._width, 1 - (HEAD + y) / self._height

    def axes(self, left: float, top: float, width: float, height: float) -> "Axes":
        return self.canvas.add_axes(
            (*self.at(left, top + height), width / self._width, height / self._height)
        )

    def text(
        self,
        text: str,
        x: float,
        baseline: float,
        size: float = 16,
        *,
        room: float = WIDTH,
        bold: bool = False,
        **style: Any,
    ) -> None:
        if text:
            line, weight = fitted(text, room, size, bold), "bold" if bold else "normal"
            self.canvas.text(*self.at(x, baseline), line, size=size * PT, weight=weight, **style)

    def boxes(self, edges: Floats, fills: Any, edge_colors: Any = "face", line_width: float = 0.3) -> None:
        """Filled rectangles (n, 4): left, top, right, bottom. Without an edge, viewers would show seams."""
        from matplotlib.collections import PolyCollection

        corners: Any = np.stack(self.at(edges[:, [0, 2, 2, 0]], edges[:, [1, 1, 3, 3]]), axis=-1)
        style = {"facecolors": fills, "edgecolors": edge_colors, "linewidths": line_width}
        self.canvas.add_artist(PolyCollection(corners, transform=self.canvas.transFigure, **style))

    def ruler(self, left: float, y: float, width: float, top: float) -> None:
        """An axis from 0 to `top`, with its numbers below. An int has only whole ticks.

        A study has hundreds of figures, and matplotlib's own axes would take half of their time.
        """
        from matplotlib.ticker import MaxNLocator

        locator = MaxNLocator(max(round(width / 72), 2), steps=[1, 2, 5, 10], integer=isinstance(top, int))
        ticks = [each for each in locator.tick_values(0, top) if 0 <= each <= top]
        places = [left + width * each / top for each in ticks]
        lines = [(left, y - 0.5, left + width, y + 0.5), *((x - 0.5, y, x + 0.5, y + 5) for x in places)]
        self.boxes(np.array(lines), SOFT_INK, line_width=0)
        for tick, x in zip(ticks, places, strict=True):
            self.text(f"{tick:g}", x, y + 21, LETTERING, ha="center")

    def color_bar(self, y: float, top: float, label: str, *, fading: bool = False) -> None:
        """The colours from 0 to `top`, SCALE_HEIGHT high."""
        steps = colors(fading=fading)
        x = np.linspace(8, 368, len(steps) + 1)
        self.boxes(np.column_stack(np.broadcast_arrays(x[:-1], y + 16, x[1:], y + 30)), steps)
        self.boxes(np.array([(8, y + 16, 368, y + 30)]), "none", SOFT_INK, 0.5)
        self.ruler(8, y + 30, 360, top)
        self.text(label, 388, y + 29, room=WIDTH - 388)


@dataclass(frozen=True)
class Body:
    """What lies under a figure's title, WIDTH wide. Panels cover what `draw` puts beneath them."""

    height: float
    draw: Callable[[Sheet], object]
    panels: tuple[Panel, ...] = ()


def sentence(text: str) -> Body:
    return Body(60, lambda sheet: sheet.text(text, 0, 30))


@dataclass(frozen=True)
class Figure:
    title: str
    subtitle: str
    simulated: bool
    body: Body
    empty: bool = False

    @property
    def size(self) -> QSizeF:
        return QSizeF(WIDTH + 2 * MARGIN, math.ceil(HEAD + self.body.height + MARGIN / 2))

    def _new_sheet(self) -> Sheet:
        sheet = Sheet(self.size)
        sheet.text(self.title, 0, 34 - HEAD, 21, room=WIDTH - 170 * self.simulated, bold=True)
        sheet.text(self.subtitle, 0, 60 - HEAD, color=SOFT_INK)
        if self.simulated:
            badge = {"facecolor": WARNING_FILL, "linewidth": 0, "pad": 3}
            sheet.text("Simulated gaze", WIDTH - 6, 32 - HEAD, LETTERING, bold=True, ha="right", bbox=badge)
        self.body.draw(sheet)
        for axes in sheet.canvas.axes:
            for axis in (axes.xaxis, axes.yaxis):
                if not axis.get_label_text():  # placing it would measure all tick labels
                    axis.set_label_coords(0, 0)
        return sheet

    @cached_property
    def _sheet(self) -> Sheet:
        return self._new_sheet()

    def png(self, width_px: int = FILE_WIDTH_PX) -> bytes:
        return encoded(self.pixels(width_px), "png")

    def pixels(self, width_px: int = FILE_WIDTH_PX) -> cv2.typing.MatLike:
        """The figure as an array (rows, columns, 3), blue first."""
        scale = width_px / self.size.width()
        height_px = round(self.size.height() * scale)
        with _drawing():
            canvas = self._sheet.canvas
            canvas.set_dpi(_UNITS_PER_INCH * scale)
            (renderer := _renderer(width_px, height_px, canvas.dpi)).clear()
            canvas.draw(renderer)
            bgra = cv2.cvtColor(np.asarray(renderer.buffer_rgba()), cv2.COLOR_RGBA2BGRA)
        if self.body.panels:
            ensure_qt()
            image = QImage(bgra.data, width_px, height_px, QImage.Format.Format_RGB32)
            with QPainter(image) as painter:
                painter.scale(scale, scale)
                self._paint_panels(painter)
        return cv2.cvtColor(bgra, cv2.COLOR_BGRA2BGR)

    def _paint_panels(self, painter: QPainter, *, with_ground: bool = True) -> None:
        painter.translate(MARGIN, HEAD)
        for panel in self.body.panels:
            panel.paint(painter, with_ground=with_ground)

    def svg(self) -> bytes:
        """The figure with its lettering as text, and the marks on a stimulus as shapes."""
        with _drawing():
            about = {"Title": printable(self.title), "Date": None, "Creator": "Gazeway"}
            self._sheet.canvas.savefig(file := io.StringIO(), format="svg", metadata=about)
        text = re.sub(r"<!DOCTYPE[^>]*>\s*", "", file.getvalue(), count=1)
        if self.body.panels:
            ensure_qt()
            marks = svg_bytes(self.size, partial(self._paint_panels, with_ground=False), "Marks", "Marks")
            grounds = "".join(
                '<image x="{}" y="{}" width="{}" height="{}" '.format(*box.getRect())  # type: ignore[misc]
                + f'preserveAspectRatio="none" xlink:href="{panel.ground.uri}"/>'
                for panel in self.body.panels
                for box in [panel.box.translated(MARGIN, HEAD)]
            )
            inner = marks.decode().partition("</desc>")[2].rpartition("</svg>")[0]
            # matplotlib's own rule for every element would overrule the painter's line ends.
            text = text.replace("*{stroke-linejoin", "#figure_1 *{stroke-linejoin", 1)
            text = f'{text.rpartition("</svg>")[0]}<g transform="scale({PT})">{grounds}{inner}</g></svg>\n'
        return text.encode()

    def pdf(self) -> bytes:
        """The figure with its lettering as text in embedded fonts, and each stimulus at 600 dpi."""
        with _drawing():
            sheet = self._new_sheet()
            for panel in self.body.panels:
                box = panel.box
                axes = sheet.axes(box.x(), box.y(), box.width(), box.height())
                axes.imshow(_panel_rgb(panel, 600 / _UNITS_PER_INCH), interpolation="none", aspect="auto")
                axes.set_axis_off()
            about = {"Title": printable(self.title), "CreationDate": None, "Creator": "Gazeway"}
            sheet.canvas.savefig(file := io.BytesIO(), format="pdf", metadata=about)
        return file.getvalue()


@lru_cache(maxsize=4)
def _renderer(width_px: int, height_px: int, dpi: float) -> Any:
    """Shared, since matplotlib remembers the sizes of texts for each renderer."""
    from matplotlib.backends.backend_agg import RendererAgg

    return RendererAgg(width_px, height_px, dpi)  # type: ignore[no-untyped-call]


def _panel_rgb(panel: Panel, scale: float) -> cv2.typing.MatLike:
    def paint(painter: QPainter) -> None:
        painter.translate(-panel.box.topLeft())
        panel.paint(painter)

    ensure_qt()
    image = painted(panel.box.size(), paint, scale)
    bgra = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
    return cv2.cvtColor(bgra, cv2.COLOR_BGRA2RGB)
