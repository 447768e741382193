"""Which places have their name on the map, and where. The painter and the matcher both ask here."""

from unicodedata import east_asian_width

import numpy as np

from gazeway.core.arrays import Floats, Ints, Objects
from gazeway.core.view import Box
from gazeway.stimuli.maps import Layer

# From a place's mark up to the baseline of its name.
RAISED_PX = 9
_SIZES_PX = {"city": 22, "town": 18, "suburb": 15, "village": 15}
_SMALLEST_PX = 13
_MOST_TRIED = 1000
# In ems, and on the wide side: no font is asked, so that the same names show on every computer.
_NARROW_LETTER, _CAPITAL = 0.55, 0.7


def label_sizes_px(layer: Layer) -> Floats:
    """The lettering of each feature's name, or 0 where none is drawn."""
    if layer.style != "places" or not layer.visible:
        return np.zeros(len(layer))
    sizes_px = [_SIZES_PX.get(kind.casefold(), _SMALLEST_PX) for kind in layer.classes]
    return np.where(layer.names == "", 0.0, sizes_px)


def lay_out_labels(
    marks_px: Floats, names: Objects, sizes_px: Floats, viewport_px: Box, scale: float
) -> tuple[Ints, Floats]:
    """Of one layer's places on the screen (n, 2), those whose names fit, and each name's box.

    Larger names are placed first. None covers another, and a small one covers no mark.
    """
    shown = np.flatnonzero(((marks_px >= viewport_px[:2]) & (marks_px <= viewport_px[2:])).all(axis=1))
    tried = shown[sizes_px[shown] > 0]
    tried = tried[np.argsort(-sizes_px[tried], kind="stable")][:_MOST_TRIED]
    size_px, (x, y) = sizes_px[tried] * scale, marks_px[tried].T
    half_px, baseline = size_px * [width_em(name) for name in names[tried]] / 2 + 3, y - RAISED_PX * scale
    boxes = np.column_stack([x - half_px, baseline - size_px, x + half_px, baseline + size_px / 4 + 1])
    fits = np.asarray(((boxes[:, :2] >= viewport_px[:2]) & (boxes[:, 2:] <= viewport_px[2:])).all(axis=1))
    mark_x, mark_y = marks_px[shown].T
    for index in range(len(tried)):
        if not fits[index]:
            continue
        left, top, right, bottom = boxes[index]
        hides_mark = (mark_x > left) & (mark_x < right) & (mark_y > top) & (mark_y < bottom)
        if sizes_px[tried[index]] == _SMALLEST_PX and hides_mark.any():
            fits[index] = False
        else:
            later = boxes[index + 1 :]
            fits[index + 1 :] &= ((later[:, :2] >= (right, bottom)) | (later[:, 2:] <= (left, top))).any(
                axis=1
            )
    return tried[fits], boxes[fits]


def width_em(name: str) -> float:
    """Estimate a text's width, in units of its size."""
    return sum(
        1 if east_asian_width(letter) in "WF" else _CAPITAL if letter.isupper() else _NARROW_LETTER
        for letter in name
    )
