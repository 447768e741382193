"""Places a catalog's products on cards of one size: in a neutral grid, or in a panel for each category.

Panels stand side by side in bands, in the table's order.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.core.view import Box
from gazeway.stimuli.catalog_cards import Card
from gazeway.stimuli.catalogs import CatalogStimulus, Item
from gazeway.stimuli.products import Products

# In hundredths of the viewport's shorter side.
_MARGIN = 1.6
_TITLE = 6.2
_HEADING = 3.6
_GAP = 1.1

# Lets a square panel win over a strip whose cards are slightly larger.
_COMPACTNESS = 0.1
_ROOMINESS = 0.3
_LONGEST_CARD = 2.4
_SMALLEST_REGION_PX = 8
# A grid with no empty place wins over one whose cards are slightly larger.
_FULL_GRID = 1.15


@dataclass(frozen=True)
class _Band:
    counts: tuple[int, ...]  # of items, for each panel
    rows: int

    @property
    def columns(self) -> list[int]:
        return [math.ceil(count / self.rows) for count in self.counts]


@dataclass(frozen=True)
class _Places:
    corners_px: dict[int, tuple[int, int]]  # of each item's card
    card_size_px: tuple[int, int]
    panels_px: dict[str, Box]


def lay_out_catalog(
    name: str,
    products: Products,
    viewport_px: Box,
    title: str = "",
    *,
    grid: bool = False,
    per_row: int | None = None,
    card: Card | None = None,
) -> CatalogStimulus:
    """Lay out a page on whole pixels. Items keep the table's order, and each has its regions in a row."""
    left, top, right, bottom = viewport_px
    unit_px, card = _unit_px(viewport_px), card or Card.of(products.columns)
    margin_px = max(1, round(_MARGIN * unit_px))
    room_px = (
        left + margin_px,
        top + (_TITLE * unit_px if title else margin_px),
        right - margin_px,
        bottom - margin_px,
    )
    if grid:
        found = _in_grid(len(products.items), card, room_px, unit_px, per_row)
    else:
        found = _in_panels(products.items, card, room_px, unit_px)
    if card.room_px(*found.card_size_px) < _SMALLEST_REGION_PX:
        raise GazewayError(
            f'Catalog "{name}": {len(products.items)} products do not fit on the screen. '
            "Show fewer, or use a larger screen."
        )
    regions = tuple(
        region
        for item, corner_px in sorted(found.corners_px.items())
        for region in card.regions(item, *corner_px, *found.card_size_px)
    )
    return CatalogStimulus(
        name,
        products.items,
        regions,
        viewport_px,
        found.panels_px,
        products.pictures,
        title,
        products.origins,
        columns=products.columns,
    )


def _size_px(card: Card, width: int, height: int) -> float:
    """Large cards fill the page evenly, and roomy regions tell gaze apart."""
    if min(width, height) <= 0:
        return 0.0
    return float(math.sqrt(width * height) ** (1 - _ROOMINESS) * card.room_px(width, height) ** _ROOMINESS)


def _not_too_long(width: float, height: float) -> tuple[int, int]:
    return int(min(width, _LONGEST_CARD * height)), int(min(height, _LONGEST_CARD * width))


def _in_grid(count: int, card: Card, room_px: Box, unit_px: float, per_row: int | None) -> _Places:
    """Rows from the top left, in the middle of the page."""
    left, top, right, bottom = room_px
    gap_px = max(1, round(_MARGIN * unit_px))

    def card_size_px(columns: int) -> tuple[int, int]:
        rows = math.ceil(count / columns)
        return _not_too_long(
            (right - left + gap_px) / columns - gap_px, (bottom - top + gap_px) / rows - gap_px
        )

    def merit(columns: int) -> float:
        return _size_px(card, *card_size_px(columns)) * (1 if count % columns else _FULL_GRID)

    columns = min(per_row, count) if per_row else max(range(1, count + 1), key=merit)
    width_px, height_px = card_size_px(columns)
    step_x, step_y = width_px + gap_px, height_px + gap_px
    first_x = round((left + right + gap_px - columns * step_x) / 2)
    first_y = round((top + bottom + gap_px - math.ceil(count / columns) * step_y) / 2)
    corners_px = {
        item: (first_x + item % columns * step_x, first_y + item // columns * step_y) for item in range(count)
    }
    return _Places(corners_px, (width_px, height_px), {})


def _in_panels(items: Sequence[Item], card: Card, room_px: Box, unit_px: float) -> _Places:
    left, top, right, bottom = room_px
    heading_px, gap_px = (max(1, round(share * unit_px)) for share in (_HEADING, _GAP))

    def card_size_px(bands: Sequence[_Band]) -> tuple[int, int]:
        width = min(
            (right - left - gap_px * (sum(band.columns) + 2 * len(band.counts) - 1)) / sum(band.columns)
            for band in bands
        )
        rows = sum(band.rows for band in bands)
        height = (bottom - top - len(bands) * heading_px - gap_px * (rows + len(bands) - 1)) / rows
        return _not_too_long(width, height)

    def merit(bands: Sequence[_Band]) -> float:
        shapes = [min(band.rows, n) / max(band.rows, n) for band in bands for n in band.columns]
        return float(_size_px(card, *card_size_px(bands)) * (sum(shapes) / len(shapes)) ** _COMPACTNESS)

    groups = _grouped(items)
    bands = max(_arrangements([len(group) for group in groups]), key=merit)
    width_px, height_px = card_size_px(bands)
    step_x, step_y = width_px + gap_px, height_px + gap_px
    cards: dict[int, tuple[int, int]] = {}
    panels: dict[str, Box] = {}
    waiting = iter(groups)
    heights = [heading_px + band.rows * step_y for band in bands]
    for band, (y0, y1) in zip(bands, _spread(heights, top, bottom, gap_px), strict=True):
        widths = [columns * step_x + gap_px for columns in band.columns]
        for columns, (x0, x1) in zip(band.columns, _spread(widths, left, right, gap_px), strict=True):
            group = next(waiting)
            panels[items[group[0]].category[0]] = (x0, y0, x1, y1)
            first_x = round((x0 + x1 - columns * step_x + gap_px) / 2)
            first_y = round((y0 + heading_px + y1 - band.rows * step_y) / 2)
            # Every other row runs backwards, so that the end of a row does not part a subcategory.
            winding = len({items[item].category for item in group}) > 1
            for place, item in enumerate(group):
                row, column = divmod(place, columns)
                if winding and row % 2:
                    column = columns - 1 - column
                cards[item] = first_x + column * step_x, first_y + row * step_y
    return _Places(cards, (width_px, height_px), panels)


def heading_box_px(catalog: CatalogStimulus, category: str) -> Box:
    """Where a panel's name is written."""
    left, top, right, _ = catalog.panels_px[category]
    unit_px = _unit_px(catalog.viewport_px)
    return left + _GAP * unit_px, top, right - _GAP * unit_px, top + round(_HEADING * unit_px)


def title_box_px(catalog: CatalogStimulus) -> Box:
    left, top, right, _ = catalog.viewport_px
    unit_px = _unit_px(catalog.viewport_px)
    return left + _MARGIN * unit_px, top, right - _MARGIN * unit_px, top + _TITLE * unit_px


def too_small_for(catalog: CatalogStimulus, screen: Screen, accuracy_deg: float) -> str | None:
    """A warning, if a look at the middle of some region can be measured outside it."""
    boxes_px = catalog.boxes_px
    side_deg = float((boxes_px[:, 2:] - boxes_px[:, :2]).min()) / screen.px_per_deg
    if not side_deg < 2 * accuracy_deg:  # An accuracy that is not known (NaN) gives no warning.
        return None
    return (
        f'Catalog "{catalog.name}" has regions only {side_deg:.1f}° across, and a tracker that is accurate '
        f"to {accuracy_deg:.1f}° needs {2 * accuracy_deg:.1f}°. Gaze may be counted for a neighbour. "
        "Show fewer products, use a larger screen or seat the participant closer."
    )


def _unit_px(viewport_px: Box) -> float:
    left, top, right, bottom = viewport_px
    return min(right - left, bottom - top) / 100


def _grouped(items: Sequence[Item]) -> list[list[int]]:
    """The items of each widest category, with every narrower one's together, in order of first mention."""
    first: dict[tuple[str, ...], int] = {}
    ranks = [
        [first.setdefault(item.category[: depth + 1], index) for depth in range(len(item.category))]
        for index, item in enumerate(items)
    ]
    groups: dict[str, list[int]] = {}
    for index in sorted(range(len(items)), key=ranks.__getitem__):
        groups.setdefault(items[index].category[0], []).append(index)
    return list(groups.values())


def _arrangements(counts: Sequence[int]) -> Iterator[list[_Band]]:
    """For each way to break the panels into bands and each width in cards, the fewest rows."""
    total = sum(counts)
    for split in dict.fromkeys(_split(counts, capacity) for capacity in range(1, total + 1)):
        for columns in range(max(map(len, split)), max(map(sum, split)) + 1):
            yield [_lowest_band(band, columns) for band in split]


def _split(counts: Sequence[int], capacity: int) -> tuple[tuple[int, ...], ...]:
    bands: list[tuple[int, ...]] = []
    for count in counts:
        if bands and sum(bands[-1]) + count <= capacity:
            bands[-1] += (count,)
        else:
            bands.append((count,))
    return tuple(bands)


def _lowest_band(counts: tuple[int, ...], columns: int) -> _Band:
    bands = (_Band(counts, rows) for rows in range(1, max(counts) + 1))
    return next(band for band in bands if sum(band.columns) <= columns)


def _spread(lengths: Sequence[int], start: float, end: float, gap: int) -> list[tuple[float, float]]:
    """Stretches the lengths alike, so that with gaps between them they reach from start to end."""
    spare = (end - start + gap - sum(lengths)) / len(lengths)
    edges = [round(edge) for edge in accumulate((length + spare for length in lengths), initial=start)]
    return [(float(edges[i]), float(edges[i + 1] - gap)) for i in range(len(lengths))]
