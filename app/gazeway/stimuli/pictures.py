"""A plain picture, shown whole or scrolled. Its only AOIs are those that are drawn on it."""

import hashlib
import io
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError
from gazeway.core.files import explaining_disk_errors
from gazeway.core.navigation import PanZoom
from gazeway.core.view import Box, View
from gazeway.stimuli.aois import DrawnAOI, Frame
from gazeway.stimuli.files import local_path

# Qt draws nothing longer, and decodes nothing larger.
MAX_PAGE_HEIGHT_PX = 32_000
MAX_PICTURE_PX = 64_000_000
# The scroll bar's width, as a share of the viewport's height, and its thumb's least length in widths.
_BAR_SHARE = 0.02
_SHORTEST_THUMB = 2.5

# As Qt, which draws the picture, takes them.
_SVG_PX_PER_UNIT = {"": 1.0, "px": 1.0, "pt": 1.25, "pc": 15.0, "mm": 90 / 25.4, "cm": 90 / 2.54, "in": 90.0}


def without_picture_ending(name: str) -> str:
    """Other tools call a stimulus by its picture's file."""
    return re.sub(r"(?i)\.(png|jpe?g|bmp|tiff?|gif|svg)$", "", name)


@dataclass(frozen=True, eq=False)
class PictureStimulus:
    """A picture in its own proportions: centred and as large as fits, or at full width if it scrolls."""

    name: str
    viewport_px: Box
    # The picture file's bytes. A session keeps only the finished screen, so it has none.
    picture: bytes = b""
    # It stands for whatever an imported trial showed, until that is attached.
    blank: bool = False
    drawn: tuple[DrawnAOI, ...] = ()
    # The picture's own width and height. Where they are not known, AOIs can only be fixed to the screen.
    size_px: tuple[float, float] | None = None
    # Of the picture file's bytes, by which it is known on any screen. Empty where it is not known.
    sha256: str = ""
    # At full width, with a scroll bar if it is then too tall.
    scroll: bool = False
    # All of a page that scrolls, at the size at which it is shown. A session keeps it.
    page_png: bytes = b""

    def __post_init__(self) -> None:
        if self.picture and self.size_px is None:
            object.__setattr__(self, "size_px", picture_size_px(self.picture))
        if self.picture:
            object.__setattr__(self, "sha256", hashlib.sha256(self.picture).hexdigest())

    @property
    def own_frame(self) -> Frame:
        """The frame of the picture's AOIs.

        Without its own size, as in a session of the first release, it has only the screen's pixels.
        """
        return "picture" if self.size_px or self.picture or self.blank else "screen"

    def is_like(self, other: object) -> bool:
        """Whether that is known to be this picture, perhaps on another screen."""
        return isinstance(other, PictureStimulus) and other.sha256 == self.sha256 != ""

    def carried_from(self, other: object, xy_px: Floats) -> Floats:
        """Move points from another showing of this picture to the same place on it here."""
        if isinstance(other, PictureStimulus) and self.size_px and other.size_px:
            return self.screen_from_own(other.own_from_screen(xy_px) * self.size_px / other.size_px)
        return xy_px

    @cached_property
    def hidden_px(self) -> int:
        """How far it can be scrolled. 0 for a picture that is seen whole."""
        if not (self.scroll and self.size_px):
            return 0
        (left, top, _, bottom), (width, height) = self.viewport_px, self.size_px
        return max(0, round((self.bar_px[0] - left) * height / width - (bottom - top)))

    @property
    def view(self) -> View:
        return self.scrolled(0)

    @property
    def pan_zoom(self) -> PanZoom | None:
        left, top, right, bottom = self.reach_px
        return PanZoom((left, -bottom, right, -top), 1, 1) if self.hidden_px else None

    def scrolled(self, down_px: float) -> View:
        """The view when it is scrolled this far. The scroll bar is no part of a view."""
        left, top, _, bottom = self.viewport_px
        return View.of_page((left, top, self.reach_px[2], bottom), down_px)

    def down_px(self, view: View) -> float:
        return -view.bounds_map[3] - self.viewport_px[1]

    @property
    def reach_px(self) -> Box:
        """All that can come into view, in the pixels of the first view."""
        left, top, _, bottom = self.viewport_px
        return (left, top, self.bar_px[0], bottom + self.hidden_px) if self.hidden_px else self.viewport_px

    @property
    def bar_px(self) -> Box:
        """Where the scroll bar is, if there is one."""
        _, top, right, bottom = self.viewport_px
        return right - round(_BAR_SHARE * (bottom - top)), top, right, bottom

    def thumb_px(self, down_px: float) -> Box:
        left, top, right, bottom = self.bar_px
        height = bottom - top
        length = max(height * height / (height + self.hidden_px), _SHORTEST_THUMB * (right - left))
        top += (height - length) * down_px / self.hidden_px
        return left, top, right, top + length

    def check_page(self) -> None:
        """Refuse a page that is too long to be drawn."""
        left, top, right, bottom = self.reach_px
        most_px = min(MAX_PAGE_HEIGHT_PX, int(MAX_PICTURE_PX / (right - left)))
        if self.hidden_px and bottom - top > most_px:
            raise GazewayError(
                f"At full width this picture is {bottom - top:,.0f} px tall, and a page may be "
                f"{most_px:,} px tall on this screen. Cut it into shorter ones."
            )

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
        low, high = np.reshape(self.reach_px, (2, 2))
        if self.hidden_px:
            return float(high[0] - low[0]) / self.size_px[0], low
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
