"""Read a page that was made elsewhere, as a picture, an SVG or a PDF, and draw it at any size."""

import io
import sys
import threading
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageOps

from gazeway.core.errors import GazewayError
from gazeway.stimuli import georeference
from gazeway.stimuli.files import kept, local_path
from gazeway.stimuli.georeference import Georeference

MAX_BYTES = 300_000_000
# A PDF or an SVG has no pixels. Its own are those of the web, 96 to the inch.
_DPI = 96
# PDFium serves one thread at a time.
_pdfium = threading.Lock()
_FONTS = "DejaVu Sans", "Arial"


@dataclass(frozen=True)
class LayoutPage:
    path: Path
    number: int
    size_px: tuple[float, float]
    digest: str
    georeference: Georeference | None

    def rgba(self, width_px: int, height_px: int) -> NDArray[np.uint8]:
        """The page on white paper, as (height, width, 4)."""

        def draw() -> NDArray[np.uint8]:
            drawn = _draw(self.path, self.number, (width_px, height_px))
            image = Image.alpha_composite(Image.new("RGBA", drawn.size, "white"), drawn)
            return np.array(image.resize((width_px, height_px), Image.Resampling.LANCZOS))

        return kept(self.path, ("page", self.number, width_px, height_px), draw)


def read_page(path: Path, number: int = 1) -> LayoutPage:
    path = local_path(path)
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise GazewayError(
            f"{path} is no file of up to {MAX_BYTES / 1e6:.0f} MB. Export it at a lower resolution."
        )

    def read() -> LayoutPage:
        is_pdf = path.suffix.casefold() == ".pdf"
        size_px = _pdf_size_px(path, number) if is_pdf else _draw(path, number, None).size
        found = georeference.in_pdf(path, number, _DPI / 72) if is_pdf else None
        digest = sha256(path.read_bytes() + bytes(number)).hexdigest()
        return LayoutPage(path, number, size_px, digest, found or georeference.beside_or_in_tags(path))

    return kept(path, ("page", number), read)


def has_paper_margin(path: Path) -> bool:
    """Whether a picture has white all round it, as a print layout has and a map's tile has not."""
    try:
        with Image.open(path) as image:
            grey = np.array(image.convert("L"))
    except (OSError, ValueError, Image.DecompressionBombError):
        return False
    return bool((np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]]) > 245).mean() > 0.98)


def _pdf_size_px(path: Path, number: int) -> tuple[float, float]:
    import pypdfium2

    try:
        with _pdfium, pypdfium2.PdfDocument(path.read_bytes()) as document:
            if number > len(document):
                raise GazewayError(f'{path} has no page {number}. Give a "page" from 1 to {len(document)}.')
            width_pt, height_pt = document.get_page_size(number - 1)
    except pypdfium2.PdfiumError:
        raise GazewayError(f"{path} cannot be read. Export it again as a PDF with no password.") from None
    return width_pt * _DPI / 72, height_pt * _DPI / 72


def _draw(path: Path, number: int, size_px: tuple[int, int] | None) -> Image.Image:
    """In RGBA. A drawing comes at about that size, and a picture at its own."""
    ending = path.suffix.casefold()
    if ending == ".pdf" and size_px:
        import pypdfium2

        with _pdfium, pypdfium2.PdfDocument(path.read_bytes()) as document:
            page = document[number - 1]
            # It rounds the size up.
            scale = float(((np.array(size_px) - 0.01) / page.get_size()).min())
            drawn: Image.Image = page.render(scale=scale).to_pil().convert("RGBA")
            return drawn
    try:
        with Image.open(io.BytesIO(_svg_as_png(path, size_px)) if ending == ".svg" else path) as image:
            if image.mode.startswith(("I", "F")):
                raise GazewayError(f"{path} has more than 8 bits for each colour. Export it again with 8.")
            if (profile := image.info.get("icc_profile")) and image.mode in ("RGB", "RGBA", "CMYK"):
                mode = "RGBA" if image.mode == "RGBA" else "RGB"
                ours = ImageCms.createProfile("sRGB")
                return (
                    ImageCms.profileToProfile(image, io.BytesIO(profile), ours, outputMode=mode) or image
                ).convert("RGBA")
            return ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, ValueError, ImageCms.PyCMSError, Image.DecompressionBombError):
        raise GazewayError(
            f"{path} cannot be read as a print layout. Export it again as PNG, JPEG, TIFF, SVG or PDF, "
            "with at most 150 million pixels."
        ) from None


def _svg_as_png(path: Path, size_px: tuple[int, int] | None) -> bytes:
    import resvg_py

    # Lettering in a font that this computer lacks would be left out. resvg falls back on the serif family.
    fallback = _FONTS[0] if sys.platform == "linux" else _FONTS[1]
    width, height = size_px or (None, None)
    png: bytes = resvg_py.svg_to_bytes(
        svg_path=str(path),
        resources_dir=str(path.parent),
        dpi=_DPI,
        width=width,
        height=height,
        font_family=fallback,
        sans_serif_family=fallback,
        serif_family="DejaVu Serif" if sys.platform == "linux" else "Times New Roman",
    )
    return png
