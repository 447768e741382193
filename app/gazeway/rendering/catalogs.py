"""Draws a catalog page. Each picture and text fills the region that gaze is matched with."""

import math
from dataclasses import replace
from functools import partial
from itertools import cycle

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath

from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen, symbol_scale
from gazeway.rendering.canvas import SMOOTH, ensure_qt, font, pen, rect, restoring
from gazeway.rendering.captions import INK, Caption, fitted, with_short_words
from gazeway.rendering.catalog_cells import set_cells
from gazeway.rendering.pages import PAPER
from gazeway.rendering.product_pictures import fitted_picture
from gazeway.stimuli.catalog_layout import heading_box_px, title_box_px
from gazeway.stimuli.catalogs import CatalogStimulus, Region

SMALLEST_TEXT_PX = 11
_HUES_DEG = (350, 212, 152, 40, 268, 186, 16, 84, 310, 236)
# The largest lettering of a caption, as a share of the side of a square of its area.
_TEXT_SHARE = 1 / 12
_CORNER_SHARE = 0.05
_RIM_SHARE = 0.03
# In the grid, where no tint frames a picture.
_WIDE_RIM_SHARE = 0.08


def paint_catalog(painter: QPainter, catalog: CatalogStimulus, screen: Screen) -> None:
    """Fills the viewport, in screen pixels."""
    # By name, so that a category keeps its colour wherever it stands.
    hues = dict(zip(sorted(catalog.panels_px, key=str.casefold), cycle(_HUES_DEG), strict=False))
    with restoring(painter):
        painter.setClipRect(rect(catalog.viewport_px), Qt.ClipOperation.IntersectClip)
        painter.setRenderHints(SMOOTH)
        painter.fillRect(rect(catalog.viewport_px), QColor(PAPER))
        if catalog.title:
            _paint_title(painter, catalog.title, rect(title_box_px(catalog)))
        for category, box_px in catalog.panels_px.items():
            heading = rect(heading_box_px(catalog, category))
            painter.fillPath(_rounded(rect(box_px), heading.height() / 3), _shade(hues[category], 0.36, 0.8))
            painter.setPen(_shade(hues[category], 0.55, 0.2))
            _paint_line(painter, category, heading)
        _paint_cards(painter, catalog, hues, screen)


def check_catalog(catalog: CatalogStimulus, screen: Screen) -> None:
    """Raises one error that lists all text that does not fit and every picture that cannot be shown."""
    ensure_qt()
    smallest_px = _smallest_text_px(screen)
    faults, overfull = [], set_cells(catalog, smallest_px).overfull
    for region in catalog.regions:
        item, box = catalog.items[region.item], rect(region.box_px)
        origin = catalog.origins[region.item] if catalog.origins else f"Product {region.item + 1}"
        place = f"in {box.width():.0f}x{box.height():.0f} px"
        short = replace(item, name=with_short_words(item.name), caption=with_short_words(item.caption))
        if region in overfull:
            faults.append(
                f'{origin}: the {region.kind} of "{item.name[:60]}" does not fit {place}. '
                "Shorten it, or show fewer products or columns."
            )
        elif _is_caption(catalog, region) and not Caption(short, box, smallest_px, breaking=True).fits:
            faults.append(
                f'{origin}: the name and caption of "{item.name[:60]}" do not fit {place}. '
                "Shorten them, or show fewer products."
            )
        elif region.kind == catalog.picture_kind and catalog.pictures and catalog.pictures[region.item]:
            try:
                fitted_picture(catalog.pictures[region.item], round(box.width()), round(box.height()))
            except GazewayError as error:
                faults.append(f'{origin}: the picture of "{item.name[:60]}" {error}')
    lines = [
        (f'The category "{name[:60]}"', name, heading_box_px(catalog, name)) for name in catalog.panels_px
    ]
    for what, text, box_px in [*lines, ("The title", catalog.title, title_box_px(catalog))]:
        if (
            QFontMetricsF(font(smallest_px, bold=True)).horizontalAdvance(with_short_words(text))
            > rect(box_px).width()
        ):
            faults.append(f"{what} is too long for its place. Shorten it.")
    if faults:
        raise GazewayError("\n".join(faults))


def text_size_px(catalog: CatalogStimulus, screen: Screen) -> int:
    """One size for all captions of a page, so that none stands out: the largest at which they fit.

    One that fits at no size has no say, and is made to fit by itself.
    """
    captions = [(catalog.items[r.item], rect(r.box_px)) for r in catalog.regions if _is_caption(catalog, r)]
    smallest_px = _smallest_text_px(screen)
    side_px = min((math.sqrt(box.width() * box.height()) for _, box in captions), default=0)
    captions = [(item, box) for item, box in captions if Caption(item, box, smallest_px).fits]
    for size_px in range(round(_TEXT_SHARE * side_px), smallest_px, -1):
        if all(Caption(item, box, size_px).fits for item, box in captions):
            return size_px
    return smallest_px


def _smallest_text_px(screen: Screen) -> int:
    return round(SMALLEST_TEXT_PX * symbol_scale(screen))


def _is_caption(catalog: CatalogStimulus, region: Region) -> bool:
    """Whether it holds the name, the caption and the price together."""
    return not catalog.columns and region.kind == "caption"


def _paint_cards(painter: QPainter, catalog: CatalogStimulus, hues: dict[str, int], screen: Screen) -> None:
    size_px, smallest_px = text_size_px(catalog, screen), _smallest_text_px(screen)
    # A long word breaks before its caption shrinks, since the price would shrink with it.
    captions = {
        region: fitted(partial(Caption, catalog.items[region.item], rect(region.box_px)), size_px, size_px)
        for region in catalog.regions
        if _is_caption(catalog, region)
    }
    cells, cards = set_cells(catalog, smallest_px).by_region, dict[int, QRectF]()
    for region in catalog.regions:
        cards[region.item] = rect(region.box_px).united(cards.get(region.item, QRectF()))
    spare_px = min((caption.spare_px for caption in captions.values()), default=0)
    for region in catalog.regions:
        item, card = catalog.items[region.item], cards[region.item]
        accent, backdrop = QColor(INK), QColor("white")
        if hues:
            hue_deg = hues[item.category[0]]
            accent, backdrop = _shade(hue_deg, 0.6, 0.28), _shade(hue_deg, 0.5, 0.945)
        outline = _rounded(card, _CORNER_SHARE * min(card.width(), card.height()))
        with restoring(painter):
            painter.setClipRect(rect(region.box_px), Qt.ClipOperation.IntersectClip)
            if region.kind == catalog.picture_kind:
                _paint_picture(painter, catalog, region, outline, backdrop)
                continue
            painter.fillPath(outline, QColor("white"))
            if region in captions:
                captions[region].paint(painter, accent, spare_px)
            else:
                stars = item.attributes.get(region.kind)
                cells[region].paint(painter, stars if isinstance(stars, float) else 0)


def _paint_picture(
    painter: QPainter, catalog: CatalogStimulus, region: Region, outline: QPainterPath, backdrop: QColor
) -> None:
    if not catalog.pictures:
        painter.fillPath(outline, backdrop)
        return
    box = rect(region.box_px)
    rim_px = round((_RIM_SHARE if catalog.panels_px else _WIDE_RIM_SHARE) * min(box.width(), box.height()))
    box.adjust(rim_px, rim_px, -rim_px, -rim_px)
    on_device = painter.deviceTransform().mapRect(box).size().toSize()
    image = fitted_picture(catalog.pictures[region.item], on_device.width(), on_device.height())
    # A photograph brings its own backdrop, which is mostly white.
    painter.fillPath(outline, backdrop if image.hasAlphaChannel() else QColor("white"))
    size = image.size().toSizeF().scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatio)
    spare = (box.size() - size) / 2
    painter.drawImage(QRectF(box.topLeft() + QPointF(int(spare.width()), int(spare.height())), size), image)


def _paint_title(painter: QPainter, title: str, box: QRectF) -> None:
    """Centred between two rules."""
    half_px = QFontMetricsF(_line_font(title, box)).horizontalAdvance(title) / 2 + box.height() / 3
    y = round(box.center().y()) + 0.5
    if half_px < box.width() / 2:
        painter.setPen(pen("#b5b1a6", 1))
        painter.drawLine(QPointF(box.left(), y), QPointF(box.center().x() - half_px, y))
        painter.drawLine(QPointF(box.center().x() + half_px, y), QPointF(box.right(), y))
    painter.setPen(QColor(INK))
    _paint_line(painter, title, box, Qt.AlignmentFlag.AlignHCenter)


def _paint_line(
    painter: QPainter, text: str, box: QRectF, align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft
) -> None:
    painter.setFont(_line_font(text, box))
    painter.drawText(box, align | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)


def _line_font(text: str, box: QRectF) -> QFont:
    size_px = round(box.height() / 2)
    while size_px > 1 and QFontMetricsF(font(size_px, bold=True)).horizontalAdvance(text) > box.width():
        size_px -= 1
    return font(size_px, bold=True)


def _shade(hue_deg: int, saturation: float, lightness: float) -> QColor:
    return QColor.fromHslF(hue_deg / 360, saturation, lightness)


def _rounded(box: QRectF, radius_px: float) -> QPainterPath:
    path = QPainterPath()
    path.addRoundedRect(box, radius_px, radius_px)
    return path
