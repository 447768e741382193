"""What painting needs from Qt, with or without a display."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QBuffer, QByteArray, QDataStream, QIODevice, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QGuiApplication, QImage, QImageReader, QPainter, QPen
from PySide6.QtSvg import QSvgGenerator

from gazeway.core.arrays import Floats
from gazeway.core.view import Box

# Windows, macOS, then Linux. Offscreen, Qt has no system font to fall back on.
_FONT_FAMILIES = ["Segoe UI", "Helvetica Neue", "Noto Sans", "DejaVu Sans", "Arial"]

SMOOTH = (
    QPainter.RenderHint.Antialiasing
    | QPainter.RenderHint.TextAntialiasing
    | QPainter.RenderHint.SmoothPixmapTransform
)


def ensure_qt() -> None:
    """Starts Qt offscreen, unless an application exists. Call it on the main thread first."""
    if sys.platform == "win32":
        # The offscreen platform does not ask Windows for fonts: it reads only this folder.
        os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))
    if QGuiApplication.instance() is None:
        # PySide keeps the application alive.
        QGuiApplication(["gazeway", "-platform", "offscreen"])


@contextmanager
def restoring(painter: QPainter) -> Iterator[None]:
    """Put the painter's pen, clip, transform and the rest back afterwards."""
    painter.save()
    try:
        yield
    finally:
        painter.restore()


def gray_image(gray: NDArray[np.uint8]) -> QImage:
    """A view of an array's pixels, which must outlive it."""
    height, width = gray.shape
    return QImage(gray.data, width, height, width, QImage.Format.Format_Grayscale8)


class PictureReader(QImageReader):
    """Reads a picture file's bytes, on any thread."""

    def __init__(self, data: bytes) -> None:
        # Qt asks the device for the format under a lock that every icon needs. A QBuffer made in Python
        # would then wait for Python's lock, which the window may hold, and both would wait for ever.
        stream = QDataStream(QByteArray(data))
        super().__init__(stream.device())
        self._stream = stream


def png_image(png: bytes) -> QImage:
    """Decode a picture. `QImage.fromData` would hold Python's lock, and stall the window and the tracker."""
    return PictureReader(png).read()


def png_bytes(image: QImage) -> bytes:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    image.save(buffer, "PNG")  # type: ignore[call-overload]  # the stubs ask for bytes, which PySide refuses
    return bytes(buffer.data().data())


def svg_bytes(size: QSizeF, paint: Callable[[QPainter], None], title: str, description: str) -> bytes:
    buffer = QBuffer()
    # The default version has no clipping.
    generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    generator.setOutputDevice(buffer)
    generator.setSize(size.toSize())
    generator.setViewBox(QRectF(QPointF(), size))
    generator.setTitle(title)
    generator.setDescription(description)
    with QPainter(generator) as painter:
        paint(painter)
    return bytes(buffer.data().data())


def rect(edges: Box | Floats) -> QRectF:
    """From left, top, right and bottom, in a row or as two corners."""
    left, top, right, bottom = np.ravel(edges).tolist()
    return QRectF(left, top, right - left, bottom - top)


def font(size_px: float, *, bold: bool = False, italic: bool = False) -> QFont:
    """Sized in pixels and unhinted, so that text takes the same room on every device and at every zoom."""
    chosen = QFont()
    chosen.setFamilies(_FONT_FAMILIES)
    chosen.setPixelSize(max(1, round(size_px)))
    chosen.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    chosen.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    chosen.setBold(bold)
    chosen.setItalic(italic)
    return chosen


def pen(color: str, width_px: float, dashes_px: tuple[float, ...] = ()) -> QPen:
    """Round at ends and corners, so that lines which meet leave no notch. Dashes are cut square."""
    made = QPen(QColor(color), width_px, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
    if dashes_px:
        made.setCapStyle(Qt.PenCapStyle.FlatCap)
        made.setDashPattern([length_px / width_px for length_px in dashes_px])
    return made


def darker(color: str) -> str:
    return QColor(color).darker(135).name()
