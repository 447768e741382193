"""A plain picture. Its only AOIs are those that are drawn on it."""

import hashlib
import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar
from xml.etree import ElementTree

import numpy as np

from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError
from gazeway.core.files import explaining_disk_errors
from gazeway.core.view import Box
from gazeway.stimuli.aois import DrawnAOI, Frame
from gazeway.stimuli.files import local_path

# As Qt, which draws the picture, takes them.
_SVG_PX_PER_UNIT = {"": 1.0, "px": 1.0, "pt": 1.25, "pc": 15.0, "mm": 90 / 25.4, "cm": 90 / 2.54, "in": 90.0}


@dataclass(frozen=True, eq=False)
class PictureStimulus:
    """As large as fits the viewport, in its own proportions, and centred."""

    name: str
    viewport_px: Box
    # The picture file's bytes. A session keeps only the finished screen, so it has none.
    picture: bytes = b""
    # It stands for whatever an imported trial showed, until that is attached.
    blank: bool = False
    drawn: tuple[DrawnAOI, ...] = ()
    # The picture's own width and height. Where they are not known, its pixels are the screen's.
    size_px: tuple[float, float] | None = None
    # Of the picture file's bytes, by which it is known on any screen. Empty where it is not known.
    sha256: str = ""

    own_frame: ClassVar[Frame] = "picture"

    def __post_init__(self) -> None:
        if self.picture and self.size_px is None:
            object.__setattr__(self, "size_px", picture_size_px(self.picture))
        if self.picture:
            object.__setattr__(self, "sha256", hashlib.sha256(self.picture).hexdigest())

    def is_like(self, other: object) -> bool:
        """Whether that is known to be this picture, perhaps on another screen."""
        return isinstance(other, PictureStimulus) and other.sha256 == self.sha256 != ""

    def carried_from(self, other: object, xy_px: Floats) -> Floats:
        """Move points from another showing of this picture to the same place on it here."""
        if isinstance(other, PictureStimulus) and self.size_px and other.size_px:
            return self.screen_from_own(other.own_from_screen(xy_px) * self.size_px / other.size_px)
        return xy_px

    @property
    def reach_px(self) -> Box:
        return self.viewport_px

    def screen_from_own(self, xy: Floats) -> Floats:
        scale, corner_px = self._placement
        return np.asarray(xy * scale + corner_px)

    def own_from_screen(self, xy_px: Floats) -> Floats:
        scale, corner_px = self._placement
        return np.asarray((xy_px - corner_px) / scale)

    @property
    def _placement(self) -> tuple[float, Floats]:
        """The screen pixels for each of its own, and its top left corner on the screen."""
        if self.size_px is None:
            return 1.0, np.zeros(2)
        low, high = np.reshape(self.viewport_px, (2, 2))
        scale = float(((high - low) / self.size_px).min())
        return scale, (low + high - np.multiply(self.size_px, scale)) / 2


def picture_size_px(picture: bytes) -> tuple[float, float] | None:
    """Read a picture file's size, upright. None if it cannot be read, which drawing it reports."""
    from PIL import ExifTags, Image

    try:
        with Image.open(io.BytesIO(picture)) as image:
            (width, height), turn = image.size, image.getexif().get(ExifTags.Base.Orientation)
    except (OSError, ValueError, Image.DecompressionBombError):
        return _svg_size_px(picture)
    return (height, width) if turn in (5, 6, 7, 8) else (width, height)


def _svg_size_px(picture: bytes) -> tuple[float, float] | None:
    try:
        given = next(ElementTree.iterparse(io.BytesIO(picture), ["start"]))[1].attrib
        sides = [
            re.fullmatch(r"\s*([\d.e+]+)\s*([a-z]*)\s*", given.get(side, "")) for side in ("width", "height")
        ]
        lengths = [float(side[1]) * _SVG_PX_PER_UNIT[side[2]] for side in sides if side]
        width, height = (
            lengths if len(lengths) == 2 else map(float, re.split(r"[\s,]+", given["viewBox"].strip())[2:])
        )
    except (ElementTree.ParseError, LookupError, ValueError):
        return None
    return (width, height) if width > 0 and height > 0 else None


def read_picture(path: Path) -> bytes:
    from gazeway.stimuli.products import MAX_PICTURE_BYTES  # loads pandas

    with explaining_disk_errors(f"{path} cannot be read", "Check the file."):
        if not 0 < (size_bytes := local_path(path).stat().st_size) <= MAX_PICTURE_BYTES:
            raise GazewayError(
                f"{path} holds {size_bytes:,} bytes, and a picture may hold up to "
                f"{MAX_PICTURE_BYTES / 1e6:.0f} MB. Save it again as PNG or JPEG."
            )
        return path.read_bytes()
