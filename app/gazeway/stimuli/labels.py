"""Where a map's labels lie in a view. The painter, the matcher and the analysis all ask here."""

import re
from dataclasses import dataclass
from unicodedata import combining, east_asian_width, normalize

import numpy as np
import shapely

from gazeway.core.arrays import Floats, Ints, Objects
from gazeway.core.view import Box, View
from gazeway.stimuli.maps import Layer, MapStimulus

# From a place's mark up to the baseline of its name.
RAISED_PX = 9
_SIZES_PX = {"city": 22, "town": 18, "suburb": 15, "village": 15}
_SMALLEST_PX = 13
_MOST_TRIED = 1000
# In ems, and on the wide side: no font is asked, so that the same names show on every computer.
_NARROW_LETTER, _CAPITAL = 0.55, 0.7
_LETTERS_EM = {
    letter: width_em
    for letters, width_em in {
        "ijlIJ'’|": 0.28, " .,:;/\u202f": 0.31, "frt-()!": 0.39, "cszFL–": 0.54, "kvxyETPSY": 0.6,
        "w<≥+&": 0.83, "mMW%": 0.95,
    }.items()
    for letter in letters
}  # fmt: skip
LINE_EM = 1.2
# A name along a line is fitted through this many of the line's points, from its start to its end.
ALONG = np.linspace(-1, 1, 9)
POWERS = np.vander(ALONG, 4, increasing=True)
# A name that leans less than this from the vertical, in radians, reads upwards.
UPWARDS = 0.12
_FIT = np.linalg.pinv(POWERS)


@dataclass(frozen=True, eq=False)
class ShownLabels:
    """The labels in one view."""

    index: Ints  # into the map's `Labels`
    # (n, 4, 2): a cubic in screen pixels through each one's middle height, from -1 at its start to 1.
    curves_px: Floats


def labels_shown(stimulus: MapStimulus, view: View) -> ShownLabels:
    """Find the placed labels that reach into a view. Which show depends on its zoom alone."""
    if not (labels := stimulus.labels):
        return ShownLabels(np.empty(0, np.int64), np.empty((0, 4, 2)))
    # A zoom that was reached step by step falls a rounding error short.
    zoom = view.relative_to(stimulus.view)[0] * 1.001
    px_per_unit = float(view.px_per_map_unit[0])
    reach_map = (labels.width_px + 4 * labels.size_px)[:, None] / px_per_unit
    boxes = shapely.bounds(labels.anchors)
    near = (boxes[:, :2] - reach_map <= view.bounds_map[2:]) & (
        boxes[:, 2:] + reach_map >= view.bounds_map[:2]
    )
    index = np.flatnonzero(near.all(axis=1) & (labels.zooms[:, 0] <= zoom) & (zoom < labels.zooms[:, 1]))
    anchors, half_px, offset_px = labels.anchors[index], labels.width_px[index] / 2, labels.offset_px[index]
    on_line, curves_px = shapely.get_dimensions(anchors) == 1, np.empty((len(index), 4, 2))
    middles_px = view.screen_from_map(shapely.get_coordinates(anchors[~on_line])) + offset_px[~on_line]
    curves_px[~on_line] = level_curves(middles_px, half_px[~on_line])
    lines = anchors[on_line, None]
    along_map = np.maximum(shapely.length(lines) / 2 + half_px[on_line, None] * ALONG / px_per_unit, 0)
    xy_map = shapely.get_coordinates(shapely.line_interpolate_point(lines, along_map))
    points_px = view.screen_from_map(xy_map).reshape(-1, len(ALONG), 2)
    curves_px[on_line] = upright(fitted_curves(points_px, offset_px[on_line, 1]))
    return ShownLabels(index, curves_px)


def shown_outlines_px(stimulus: MapStimulus, view: View) -> tuple[Ints, Objects]:
    """The placed labels that reach into a view, and the polygon of each on the screen."""
    shown = labels_shown(stimulus, view)
    if not (labels := stimulus.labels):
        return shown.index, np.empty(0, object)
    height_px = heights_px(labels.texts[shown.index], labels.size_px[shown.index])
    return shown.index, outlines_px(shown.curves_px, height_px)


def feature_named_at(stimulus: MapStimulus, view: View, xy_px: Floats) -> tuple[Layer, int] | None:
    """The layer and the row of the feature whose placed label lies under a point of the screen."""
    index, shapes_px = shown_outlines_px(stimulus, view)
    if (labels := stimulus.labels) and len(found := index[shapely.intersects_xy(shapes_px, *xy_px)]):
        return stimulus.layers[labels.layer[found[0]]], int(labels.row[found[0]])
    return None


def level_curves(middles_px: Floats, half_width_px: Floats) -> Floats:
    curves_px = np.zeros((len(middles_px), 4, 2))
    curves_px[:, 0], curves_px[:, 1, 0] = middles_px, half_width_px
    return curves_px


def fitted_curves(points_px: Floats, aside_px: Floats) -> Floats:
    """The smooth curves (n, 4, 2) through stretches of lines (n, ALONG, 2), moved to their right."""
    curves_px = _FIT @ points_px
    chord = curves_px[:, 1] + curves_px[:, 3]
    right = chord[:, ::-1] * (-1, 1) / np.maximum(np.hypot(*chord.T), 1e-9)[:, None]
    curves_px[:, 0] += right * aside_px[:, None]
    return np.asarray(curves_px)


def upright(curves_px: Floats) -> Floats:
    """Turn round those that would read from right to left. One that is all but vertical reads upwards."""
    run, fall = (curves_px[:, 1] + curves_px[:, 3]).T
    backwards = run < UPWARDS * fall
    return np.where(backwards[:, None, None], curves_px * [[1], [-1], [1], [-1]], curves_px)


def on_curves(curves_px: Floats, along: Floats, below_px: Floats) -> Floats:
    """The points (n, k, 2) that lie at `along` (k,) on each curve, and `below_px` (n, k) under it."""
    powers = np.vander(along, 4, increasing=True)
    heading = (powers[:, :3] * (1, 2, 3)) @ curves_px[:, 1:]
    down = heading[..., ::-1] * (-1, 1) / np.maximum(np.linalg.norm(heading, axis=-1, keepdims=True), 1e-9)
    return np.asarray(powers @ curves_px + down * below_px[..., None])


def outlines_px(curves_px: Floats, height_px: Floats) -> Objects:
    """The polygon that each label fills."""
    sides = np.outer(height_px / 2, np.repeat([-1, 1], len(ALONG)))
    return np.asarray(shapely.polygons(on_curves(curves_px, np.append(ALONG, ALONG[::-1]), sides)), object)


def heights_px(texts: Objects, size_px: Floats) -> Floats:
    return np.asarray(size_px * LINE_EM * [text.count("\n") + 1 for text in texts])


def label_sizes_px(layer: Layer) -> Floats:
    """The lettering of each place that a view labels by itself, or else 0."""
    if layer.style != "places" or not (layer.visible and layer.labels_in_view):
        return np.zeros(len(layer))
    return np.where(layer.names == "", 0.0, [place_size_px(kind) for kind in layer.classes])


def place_size_px(kind: str) -> float:
    return _SIZES_PX.get(kind.casefold(), _SMALLEST_PX)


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
    """Estimate a text's width roughly, in units of its size."""
    return sum(
        1 if east_asian_width(letter) in "WF" else _CAPITAL if letter.isupper() else _NARROW_LETTER
        for letter in name
    )


def room_em(text: str) -> float:
    """The width to leave for a text's longest line, in units of its size. The painter keeps within it."""

    def of(letter: str) -> float:
        if east_asian_width(letter) in "WF":
            return 1.0
        return 0.0 if combining(letter) else _LETTERS_EM.get(letter, 0.72 if letter.isupper() else 0.62)

    # Accents are split off only where they are marks: a Korean syllable would fall into three letters.
    lines = (
        "".join(normalize("NFD", c)[0] if c < "\u0250" else c for c in line) for line in text.split("\n")
    )
    return max(sum(map(of, line)) for line in lines)


def wrapped(text: str, widest_em: float) -> str:
    """Break a text into lines of about one length, between words or between Chinese or Japanese letters."""
    words = re.findall(
        r"[\u3000-\u9fff][、。，）」ー]?|[^ \u3000-\u9fff]+ ?| ", " ".join(re.split(r"[ \t\r\n]+", text))
    )

    def lines(width_em: float) -> list[str]:
        made = [""]
        for word in words:
            if made[-1].strip() and room_em((made[-1] + word).strip()) > width_em:
                made.append("")
            made[-1] += word
        return [line.strip() for line in made]

    if (count := len(lines(widest_em))) == 1:
        return lines(widest_em)[0]
    widths_em = np.linspace(min(room_em(text) / count, widest_em), widest_em, 6)
    return "\n".join(next(each for each in map(lines, widths_em) if len(each) <= count))
