"""Make a map's legend from its layers, and lay it out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely

from gazeway.core.view import Box
from gazeway.stimuli.classes import class_of
from gazeway.stimuli.labels import LINE_EM, room_em, wrapped
from gazeway.stimuli.maps import Classification, Layer
from gazeway.stimuli.symbols import usual_mark_px

LETTERING_PX = 14
BOLD_WIDER = 1.12
# In units of the lettering.
_PADDING_EM, _GAP_EM, _SWATCH_EM, _ROW_EM, _WIDEST_EM = 0.95, 0.7, 2.1, 1.5, 15


@dataclass(frozen=True)
class Swatch:
    """A sample of a layer's symbol. What is None is as the layer has it."""

    layer: Layer
    dimension: int
    color: str | None = None
    size_px: float | None = None


@dataclass(frozen=True)
class _Entry:
    text: str
    swatch: Swatch | None = None  # a heading has none


@dataclass(frozen=True)
class Legend:
    """A legend's layout, in pixels from its own top left corner."""

    size_px: tuple[float, float]
    # Each with its box, and whether it is a heading.
    texts: list[tuple[str, Box, bool]] = field(default_factory=list)
    swatches: list[tuple[Swatch, Box]] = field(default_factory=list)


def lay_out_legend(layers: Sequence[Layer], tallest_px: float, scale: float) -> Legend | None:
    """List the top layer first, in as many columns as it takes. None if there is nothing to list."""
    shown = [layer for layer in reversed(layers) if layer.visible and len(layer)]
    single = [
        _Entry(layer.legend, Swatch(layer, _dimension(layer)))
        for layer in shown
        if layer.legend and not layer.classifications
    ]
    sections = [list(_section(layer, classes)) for layer in shown for classes in _listed(layer)] + [single]
    if not (sections := [section for section in sections if section]):
        return None
    em_px = LETTERING_PX * scale
    padding_px, gap_px = _PADDING_EM * em_px, _GAP_EM * em_px
    texts: list[tuple[str, Box, bool]] = []
    swatches: list[tuple[Swatch, Box]] = []
    left = right = top = bottom = padding_px
    for section in sections:
        lines = [wrapped(entry.text, _WIDEST_EM) for entry in section]
        sizes_px = [_size_px(entry.swatch, scale) for entry in section]
        heights_px = [
            max((_ROW_EM + LINE_EM * text.count("\n")) * em_px, math.ceil(size_px + 0.3 * em_px))
            for text, size_px in zip(lines, sizes_px, strict=True)
        ]
        swatch_px = max(_SWATCH_EM * em_px, *sizes_px)
        needed_px = sum(heights_px)
        for entry, text, height_px in zip(section, lines, heights_px, strict=True):
            # A section stays in one column if it can.
            if top > padding_px and top + max(needed_px, height_px) + padding_px > tallest_px:
                left, top = right + 2 * gap_px, padding_px
            needed_px, start = 0, left + (swatch_px + gap_px if entry.swatch else 0)
            end = start + room_em(text) * em_px * (1 if entry.swatch else BOLD_WIDER)
            texts.append((text, (start, top, end, top + height_px), entry.swatch is None))
            if entry.swatch:
                swatches.append((entry.swatch, (left, top, left + swatch_px, top + height_px)))
            top += height_px + (0 if entry.swatch else 0.2 * em_px)
            right, bottom = max(right, end), max(bottom, top)
        top += gap_px
    return Legend((math.ceil(right + padding_px), math.ceil(bottom + 0.8 * padding_px)), texts, swatches)


def _listed(layer: Layer) -> Iterator[list[Classification]]:
    """A colour and a size that show the same classes are listed as one."""
    alike: dict[object, list[Classification]] = {}
    for each in layer.classifications:
        # An area and its circle are two symbols.
        apart = each.variable if _dimension(layer) == 2 else ""
        alike.setdefault((each.field.casefold(), each.breaks, each.categories, apart), []).append(each)
    return iter(alike.values())


def _section(layer: Layer, alike: list[Classification]) -> Iterator[_Entry]:
    first, present = alike[0], set(class_of(layer, alike[0]).tolist())
    colors, sizes_px = (
        next(filter(None, each), ())
        for each in zip(*((one.colors, one.sizes_px) for one in alike), strict=True)
    )
    variables = {each.variable for each in alike}
    dimension = (
        1
        if "width" in variables
        else 0
        if "size" in variables and (not colors or _dimension(layer) == 0)
        else _dimension(layer)
    )
    if first.title:
        yield _Entry(first.title)
    for index, label in enumerate(first.labels):
        # A range that the map lacks is listed all the same, so that the scale has no gap.
        if index in present or (first.breaks and index < len(first.labels) - 1):
            yield _Entry(
                label,
                Swatch(
                    layer, dimension, colors[index] if colors else None, sizes_px[index] if sizes_px else None
                ),
            )


def _dimension(layer: Layer) -> int:
    return int(np.bincount(shapely.get_dimensions(layer.geometries)).argmax())


def _size_px(swatch: Swatch | None, scale: float) -> float:
    if swatch is None:
        return 0
    return swatch.size_px or (usual_mark_px(swatch.layer, scale) if swatch.dimension < 2 else 0)
