"""The sheet that every figure is drawn on: a title, a mark for simulated gaze, and its bytes.

A figure's `Body` places lettering, boxes and stimuli on it, in units that count from its top left. One
painting serves PNG, SVG and PDF.
"""

import math
import re
from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial

import cv2
import numpy as np
from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPageSize, QPainter, QPdfWriter

from gazeway.core.arrays import Floats
from gazeway.core.text import printable
from gazeway.core.view import Box
from gazeway.exports.painting import RULE, painted, png_of
from gazeway.rendering.attention import ramp
from gazeway.rendering.canvas import SMOOTH, ensure_qt, font, pen, rect, svg_bytes
from gazeway.rendering.overlay_marks import INK
from gazeway.rendering.overlay_notes import WARNING_FILL

WIDTH, MARGIN, HEAD = 900, 20, 76
SCALE_HEIGHT = 58
SOFT_INK = "#56606d"
# A sheet is 170 mm wide, as a journal's page is. Lettering of 15 is then 7.7 pt, and a PNG has 350 dpi.
UNITS_PER_INCH = (WIDTH + 2 * MARGIN) / (170 / 25.4)
PT = 72 / UNITS_PER_INCH
LETTERING = 15
FILE_WIDTH_PX = 2350
# What journals ask for, and its twin on Linux.
_FAMILIES = ["Arial", "Liberation Sans"]


@cache
def _font(size: float, bold: bool) -> QFont:
    chosen = font(size, bold=bold)
    chosen.setFamilies([*_FAMILIES, *chosen.families()])
    return chosen


@lru_cache(maxsize=4096)
def text_width(text: str, size: float = LETTERING, bold: bool = False) -> float:
    """Measure text in the sheet's units. Call it while a body is drawn."""
    return QFontMetricsF(_font(size, bold)).horizontalAdvance(text)


def fitted(text: str, room: float, size: float = LETTERING, bold: bool = False) -> str:
    """A user's text on one line, cut to its room."""
    if text_width(text := printable(text[:400]), size, bold) <= room:
        return text
    return QFontMetricsF(_font(size, bold)).elidedText(text, Qt.TextElideMode.ElideRight, room)


def on_white(rgba: Floats) -> list[str]:
    """The names of see-through colours (n, 4), from 0 to 1, as they look on white."""
    return [QColor.fromRgbF(*rgb).name() for rgb in (1 - rgba[:, 3:] * (1 - rgba[:, :3])).tolist()]


@cache
def colors(*, fading: bool = False) -> list[str]:
    """The painter's ramp, in few enough steps for a colour bar to stay a vector."""
    return on_white(np.array([ramp(share, fading=fading).getRgbF() for share in np.linspace(0, 1, 48)]))


def _pixels_of(image: QImage) -> cv2.typing.MatLike:
    """A view (rows, columns, channels) of an image in 8-bit grey or 32-bit colour."""
    levels, depth = np.frombuffer(image.constBits(), np.uint8), image.depth() // 8
    return levels.reshape(image.height(), -1)[:, : image.width() * depth].reshape(image.height(), -1, depth)


def _rgb_of(image: QImage) -> cv2.typing.MatLike:
    pixels = _pixels_of(image)
    return cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGB) if pixels.shape[2] > 1 else pixels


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
        return "data:image/png;base64," + b64encode(png_of(_rgb_of(self.image))).decode()


@lru_cache(maxsize=4)
def _scaled(ground: Ground, width_px: int, height_px: int) -> QImage:
    """Scaled once for all the figures that show it, and by area, so that thin lines survive."""
    pixels = _pixels_of(ground.image)
    small = cv2.resize(pixels, (width_px, height_px), interpolation=cv2.INTER_AREA)
    image = QImage(small.data, width_px, height_px, small.strides[0], ground.image.format())
    return image.convertToFormat(QImage.Format.Format_RGB32).copy()


@dataclass(frozen=True)
class Panel:
    """A stimulus at `box` of the body. `paint_marks` works in the screen's pixels."""

    box: QRectF
    ground: Ground
    paint_marks: Callable[[QPainter], None]

    def paint_ground(self, painter: QPainter) -> None:
        if not isinstance(painter.device(), QImage):
            painter.drawImage(self.box, self.ground.image)
            return
        box_px = painter.transform().mapRect(self.box).toRect()
        painter.save()
        painter.resetTransform()
        painter.drawImage(box_px, _scaled(self.ground, max(box_px.width(), 1), max(box_px.height(), 1)))
        painter.restore()

    def paint(self, painter: QPainter) -> None:
        """Paint the frame and the marks."""
        screen = QRectF(0, 0, *self.ground.size_px)
        zoom = self.box.width() / screen.width()
        painter.save()
        painter.translate(self.box.topLeft())
        painter.scale(zoom, zoom)
        painter.setPen(pen(RULE, 1 / zoom))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(screen)
        painter.setClipRect(rect(self.ground.clip_px))
        self.paint_marks(painter)
        painter.restore()


@dataclass(frozen=True)
class Sheet:
    """What a body is drawn with. The painter's origin is the body's top left."""

    painter: QPainter

    def text(
        self,
        text: str,
        x: float,
        baseline: float,
        size: float = 16,
        *,
        room: float = WIDTH,
        bold: bool = False,
        align: float = 0,
        color: str = INK,
    ) -> None:
        """One line, cut to its room. `align` is the share of it that lies left of `x`."""
        if line := fitted(text, room, size, bold):
            self.painter.setFont(_font(size, bold))
            self.painter.setPen(QColor(color))
            self.painter.drawText(QPointF(x - align * text_width(line, size, bold), baseline), line)

    def boxes(self, edges: Floats, fills: str | Sequence[str], *, seamless: bool = False) -> None:
        """Fill rectangles (n, 4): left, top, right, bottom. Viewers show seams where plain ones meet."""
        own = np.broadcast_to(np.array(fills), len(edges))
        sizes = np.hstack([edges[:, :2], edges[:, 2:] - edges[:, :2]])
        for fill in dict.fromkeys(own.tolist()):
            self.painter.setPen(pen(fill, 0.6) if seamless else Qt.PenStyle.NoPen)
            self.painter.setBrush(QColor(fill))
            self.painter.drawRects([QRectF(*each) for each in sizes[own == fill].tolist()])

    def key(self, name: str, fill: str, x: float, baseline: float, room: float) -> float:
        """One entry of a legend. Give its width."""
        self.boxes(np.array([(x, baseline - 12, x + 13, baseline + 1)]), fill)
        self.text(shown := fitted(name, room - 19), x + 19, baseline, LETTERING)
        return 19 + text_width(shown)

    def ruler(self, left: float, y: float, width: float, top: float) -> None:
        """An axis from 0 to `top`, with its numbers below. An int has only whole ticks."""
        least = max(top / max(round(width / 72), 2), isinstance(top, int))
        decade = 10.0 ** math.floor(math.log10(least))
        step = next(each * decade for each in (1, 2, 5, 10) if each * decade >= least * (1 - 1e-9))
        ticks = step * np.arange(int(top / step + 1e-9) + 1)
        places = (left + width * ticks / top).tolist()
        lines = [(left, y - 0.5, left + width, y + 0.5), *((x - 0.5, y, x + 0.5, y + 5) for x in places)]
        self.boxes(np.array(lines), SOFT_INK)
        for tick, x in zip(ticks, places, strict=True):
            self.text(f"{tick:g}", x, y + 21, LETTERING, align=0.5)

    def color_bar(self, y: float, top: float, label: str, *, fading: bool = False) -> None:
        """The colours from 0 to `top`, SCALE_HEIGHT high."""
        steps = colors(fading=fading)
        x = np.linspace(8, 368, len(steps) + 1)
        self.boxes(np.array([(7, y + 15, 369, y + 30)]), SOFT_INK)
        self.boxes(np.column_stack(np.broadcast_arrays(x[:-1], y + 16, x[1:], y + 30)), steps, seamless=True)
        self.ruler(8, y + 30, 360, top)
        self.text(label, 388, y + 29, room=WIDTH - 388)


@dataclass(frozen=True)
class Body:
    """What lies under a figure's title, WIDTH wide."""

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

    def _paint(self, painter: QPainter, *, with_grounds: bool = True) -> None:
        painter.setRenderHints(SMOOTH | QPainter.RenderHint.LosslessImageRendering)
        painter.translate(MARGIN, HEAD)
        sheet = Sheet(painter)
        sheet.text(self.title, 0, 34 - HEAD, 21, room=WIDTH - 170 * self.simulated, bold=True)
        sheet.text(self.subtitle, 0, 60 - HEAD, color=SOFT_INK)
        if self.simulated:
            sheet.boxes(np.array([(WIDTH - 124, 14 - HEAD, WIDTH, 40 - HEAD)]), WARNING_FILL)
            sheet.text("Simulated gaze", WIDTH - 62, 32 - HEAD, LETTERING, bold=True, align=0.5)
        self.body.draw(sheet)
        for panel in self.body.panels:
            if with_grounds:
                panel.paint_ground(painter)
            panel.paint(painter)

    def png(self, width_px: int = FILE_WIDTH_PX) -> bytes:
        return png_of(self.pixels(width_px))

    def pixels(self, width_px: int = FILE_WIDTH_PX) -> cv2.typing.MatLike:
        """The figure as an array (rows, columns, 3), red first."""
        ensure_qt()
        return _rgb_of(painted(self.size, self._paint, width_px / self.size.width()))

    def svg(self) -> bytes:
        """The figure with its lettering as text, and the marks on a stimulus as shapes."""
        ensure_qt()
        paint = partial(self._paint, with_grounds=False)
        drawn = svg_bytes(self.size, paint, printable(self.title), printable(self.subtitle))
        size = 'width="{:.2f}pt" height="{:.2f}pt"'.format(*(self.size * PT).toTuple())
        drawn = re.sub(rb'width="[^"]*" height="[^"]*"', size.encode(), drawn, count=1)
        # The painter would encode a stimulus anew for each figure, and slowly.
        beneath = '<rect width="100%" height="100%" fill="white"/>' + "".join(
            '<image x="{}" y="{}" width="{}" height="{}" '.format(*box.getRect())  # type: ignore[misc]
            + f'preserveAspectRatio="none" xlink:href="{panel.ground.uri}"/>'
            for panel in self.body.panels
            for box in [panel.box.translated(MARGIN, HEAD)]
        )
        return drawn.replace(b"</desc>", b"</desc>" + beneath.encode(), 1)

    def pdf(self) -> bytes:
        """The figure with its lettering as text in embedded fonts, and the marks as shapes."""
        ensure_qt()
        file = QBuffer()
        file.open(QIODevice.OpenModeFlag.WriteOnly)
        writer = QPdfWriter(file)
        writer.setTitle(printable(self.title))
        writer.setCreator("Gazeway")
        exact = QPageSize.SizeMatchPolicy.ExactMatch
        writer.setPageSize(QPageSize(self.size * PT, QPageSize.Unit.Point, "", exact))
        writer.setPageMargins(QMarginsF())
        with QPainter(writer) as painter:
            painter.scale(*[writer.resolution() / UNITS_PER_INCH] * 2)
            self._paint(painter)
        return bytes(file.data().data())
