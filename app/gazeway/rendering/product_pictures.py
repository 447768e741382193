"""Turns a picture file's bytes into an upright image of the size at which it is shown."""

from functools import lru_cache

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColorSpace, QImage, QImageIOHandler

from gazeway.core.errors import GazewayError
from gazeway.rendering.canvas import PictureReader
from gazeway.stimuli.pictures import MAX_PICTURE_PX

_LONGEST_SIDE_PX = 4096


@lru_cache(maxsize=64)
def fitted_picture(data: bytes, width_px: int, height_px: int) -> QImage:
    """Decode a picture as large as fits, in its own proportions."""
    room = QSize(width_px, height_px).boundedTo(QSize(_LONGEST_SIDE_PX, _LONGEST_SIDE_PX))
    return decoded_picture(data, room, Qt.AspectRatioMode.KeepAspectRatio)


def decoded_picture(data: bytes, room: QSize, proportions: Qt.AspectRatioMode) -> QImage:
    """Decode a picture at the size of `room`, turned as the camera was held, in sRGB."""
    reader = PictureReader(data)
    reader.setAutoTransform(True)
    stored = reader.size()
    is_drawing = reader.format().startsWith(b"svg")
    if not is_drawing and stored.width() * stored.height() > MAX_PICTURE_PX:
        raise GazewayError(
            f"has {stored.width()}x{stored.height()} px, and a picture may have "
            f"{MAX_PICTURE_PX / 1e6:.0f} million. Save it smaller."
        )
    if reader.transformation() & QImageIOHandler.Transformation.TransformationRotate90:
        room = room.transposed()  # Scaling comes before turning.
    reader.setScaledSize(stored.scaled(room, proportions).expandedTo(QSize(1, 1)))
    reader.setQuality(100)
    image = reader.read()
    if image.isNull():
        raise GazewayError("cannot be read. Save it again as PNG or JPEG.")
    if image.colorSpace().isValid():
        return image.convertedToColorSpace(
            QColorSpace(QColorSpace.NamedColorSpace.SRgb), _shown_format(image)
        )
    return image


def _shown_format(image: QImage) -> QImage.Format:
    return QImage.Format.Format_ARGB32 if image.hasAlphaChannel() else QImage.Format.Format_RGB32
