"""A study's figures, for the window, the report and files alike.

`study_figure("heat", attention, simulated=False).png()` gives a picture's bytes, as does `.svg()`.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import pandas as pd
import shapely
from PySide6.QtGui import QImage, QPainter

from gazeway.analysis.aoi.drawn import marker_furniture
from gazeway.analysis.aoi.model import LEVELS
from gazeway.analysis.study.aggregate import STRETCH_DEG, Attention, Heat, Order, StimulusAttention
from gazeway.analysis.study.heat import can_overlay, overlaid
from gazeway.analysis.study.scan_paths import ARROW, scan_paths
from gazeway.analysis.study.selection import EVERYONE
from gazeway.analysis.tables.attention import AOIColumns
from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.text import counted
from gazeway.core.view import View
from gazeway.exports.figure_charts import scarf_plot, transition_matrix
from gazeway.exports.figure_comparisons import similarity_matrix
from gazeway.exports.figure_sheet import Body, Figure, Ground, sentence
from gazeway.exports.figure_stimuli import HeatSide, area_map, feature_map, heat_map, heat_pair
from gazeway.rendering.attention import density, muted
from gazeway.rendering.canvas import ensure_qt, png_image, rect
from gazeway.rendering.displays import render_stimulus
from gazeway.rendering.pictures import whole_picture
from gazeway.rendering.shapes import LINES
from gazeway.stimuli.aois import areas_px
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.extents import overlap
from gazeway.stimuli.maps import MapStimulus

FigureKind = Literal["heat", "attention", "places", "scarf", "transitions", "paths"]
FIGURES: dict[FigureKind, str] = {
    "heat": "Heat map",
    "attention": "Attention",
    "places": "Areas and places",
    "scarf": "Scarf plot",
    "transitions": "Transitions",
    "paths": "Scan paths",
}
# These are drawn for each of a stimulus's main levels.
BY_LEVEL: tuple[FigureKind, ...] = ("attention", "scarf", "transitions", "paths")
SIGMA_DEG = 0.5
MOST_IN_MATRIX = 16
_HEAT_LABEL = "Fixation time per participant (ms per square degree)"
# One level may have more trials than the other.
_PAIR_LABEL = "Fixation time per trial (ms per square degree)"


def study_figure(
    kind: FigureKind,
    attention: Attention,
    *,
    simulated: bool,
    level: str = "",
    beside: Sequence[Attention] = (),
    color: bool = False,
) -> Figure:
    """Lay out one of FIGURES. With nothing to show it is `empty`. Heat shares its scale with `beside`.

    A `level` that is not one of the stimulus's main levels stands for the last of them. The stimulus is grey,
    unless `color` is set.
    """
    if kind not in FIGURES:
        raise GazewayError(f'There is no figure "{kind}". {suggest(kind, FIGURES)}')
    ensure_qt()
    count, stimulus, body = attention.participants, attention.stimulus, None
    level = level if level in stimulus.main_levels else "".join(stimulus.main_levels[-1:])
    order, noun = attention.order.get(level, Order()), LEVELS.get(level, "")
    facts = [attention.phase, *([attention.group] if attention.group != EVERYONE else [])]
    facts.append(counted(count, "participant"))
    if kind == "heat":
        body = _heat(attention, beside, color)
        facts.append(f"Gaussian smoothing, σ = {SIGMA_DEG:g}°" + " in the first view" * _pans(attention))
    elif kind == "attention" and level:
        body = {"drawn": _drawn, "item": _items}.get(level, _roads)(attention, color)
    elif kind == "places":
        body = _places(attention, color)
    elif kind in ("scarf", "paths"):
        body = _scarf(order, noun) if kind == "scarf" else _paths(order)
        facts += [f"the first {len(order.sequences)} shown"] * (len(order.sequences) < count)
    elif kind == "transitions":
        body = _transitions(order)
        if len(order.visited_ms) > MOST_IN_MATRIX:
            facts.append(f"the {MOST_IN_MATRIX} longest seen of {len(order.visited_ms)}")
    title = f"{stimulus.name}: {FIGURES[kind].lower()}" + ", drawn AOIs" * (
        kind in BY_LEVEL and level == "drawn"
    )
    content = body or sentence(_why_empty(kind, attention, level))
    return Figure(title, " · ".join(facts), simulated, content, empty=body is None)


def heat_name(heat: Heat) -> str:
    """Its stimulus, phase and level."""
    return " · ".join([heat.stimulus.name, heat.phase, *[f"{heat.factor}: {heat.level}"] * bool(heat.factor)])


def heat_pair_figure(one: Heat, other: Heat, *, simulated: bool, color: bool = False) -> Figure:
    """Two heat maps on one scale, with their difference if one can be laid over the other."""
    ensure_qt()
    names = [heat_name(one), heat_name(other)]
    title = "Heat maps side by side"
    if (one.phase, one.factor) == (other.phase, other.factor) and one.level != other.level:
        names = [
            each.level + f" · {each.stimulus.name}" * (one.stimulus is not other.stimulus)
            for each in (one, other)
        ]
        title = f"{one.stimulus.name}: heat maps" if one.stimulus is other.stimulus else "Heat maps"
        title += f" by {one.factor}"
    facts = [*dict.fromkeys([one.phase, other.phase]), f"Gaussian smoothing, σ = {SIGMA_DEG:g}°"]
    sides = [
        _side(f"{name} (n = {each.participants})", each.stimulus, each.heat_ms / each.trials, color)
        for name, each in zip(names, (one, other), strict=True)
    ]
    if not any(each.values.any() for each in sides):
        return Figure(
            title, " · ".join(facts), simulated, sentence("There is no fixation on these."), empty=True
        )
    difference = None
    if can_overlay(one.stimulus, other.stimulus):
        more_ms = one.heat_ms / one.trials - overlaid(other, one.stimulus) / other.trials
        difference = _side("Left minus right", one.stimulus, more_ms, False)
    else:
        facts.append("no difference, as they show different things")
    return Figure(title, " · ".join(facts), simulated, heat_pair(sides, difference, _PAIR_LABEL))


def _why_empty(kind: FigureKind, attention: Attention, level: str) -> str:
    if not attention.heat_ms.any():
        return "There is no fixation on this stimulus."
    if not level:
        return "This stimulus has no AOIs. Draw some in the Trial tab."
    if kind == "places":
        is_map = "feature" in attention.stimulus.levels
        return "No area or place was looked at." if is_map else "Only a map has areas and places."
    if kind == "paths":
        return "Fewer than two participants looked at an AOI, so there are no paths to compare."
    noun = "road" if kind == "attention" and level in ("street", "feature") else LEVELS[level]
    return (
        f"Nobody looked from one {noun} to another." if kind == "transitions" else f"No {noun} was looked at."
    )


def _pans(attention: Attention) -> bool:
    return isinstance(shown := attention.stimulus.shown.stimulus, MapStimulus) and bool(shown.pan_zoom)


@lru_cache(maxsize=4)
def _ground(stimulus: StimulusAttention, view: View | None, color: bool) -> Ground:
    shown = stimulus.shown.stimulus
    if isinstance(shown, MapStimulus) and view and view != shown.view:
        picture = render_stimulus(replace(shown, view=view), stimulus.screen)
    else:
        picture = whole_picture(shown, _without_markers(stimulus))
    size_px = picture.width(), picture.height()
    clip_px = view.viewport_px if view else (0, 0, *size_px)
    return Ground(picture if color else muted(picture, 0.3), size_px, clip_px, credit_of(stimulus))


def _without_markers(stimulus: StimulusAttention) -> QImage:
    """What the participant saw, with the margin's colour where the markers stood."""
    picture = png_image(stimulus.shown.picture_png).convertToFormat(QImage.Format.Format_RGB32)
    width, height = picture.width(), picture.height()
    margin = picture.pixelColor(0, height // 2) if width >= height else picture.pixelColor(width // 2, 0)
    with QPainter(picture) as painter:
        for _, box_px in marker_furniture(stimulus.markers):
            painter.fillRect(rect(box_px).toAlignedRect(), margin)
    return picture


def _view(stimulus: StimulusAttention) -> View | None:
    """A map that pans is zoomed out until it holds all gaze."""
    shown = stimulus.shown.stimulus
    if not isinstance(shown, MapStimulus):
        return None
    heat_ms = np.sum([each.heat_ms for each in stimulus.attention.values()], axis=0)
    if not (shown.pan_zoom and heat_ms.any()):
        return shown.view
    low_px, high_px = np.reshape(stimulus.heat_box_px, (2, 2))
    seen_px = low_px + (np.argwhere(heat_ms) + 0.5)[:, ::-1] / heat_ms.shape[::-1] * (high_px - low_px)
    if shown.view.holds(seen_px).all():
        return shown.view
    margin_px = stimulus.screen.px_per_deg
    around_px = [seen_px - margin_px, seen_px + margin_px, np.reshape(shown.view.viewport_px, (2, 2))]
    seen_map = shown.view.map_from_screen(np.vstack(around_px))
    return View.fitting(shapely.multipoints(seen_map).bounds, shown.view.viewport_px)


def credit_of(stimulus: StimulusAttention) -> str:
    shown = stimulus.shown.stimulus
    if not isinstance(shown, MapStimulus):
        return ""
    return shown.credit or "; ".join(dict.fromkeys(layer.credit for layer in shown.layers if layer.credit))


def _side(name: str, stimulus: StimulusAttention, heat_ms: Floats, color: bool) -> HeatSide:
    corners_px, shown = np.reshape(stimulus.heat_box_px, (2, 2)), stimulus.shown.stimulus
    if (view := _view(stimulus)) and isinstance(shown, MapStimulus):
        corners_px = view.screen_from_map(shown.view.map_from_screen(corners_px))
    values = density(heat_ms, stimulus.heat_box_px, stimulus.screen, SIGMA_DEG)
    return HeatSide(name, _ground(stimulus, view, color), values, corners_px)


def _heat(attention: Attention, beside: Sequence[Attention], color: bool) -> Body | None:
    sides = [
        _side("", each.stimulus, each.heat_ms / each.participants, color) for each in (attention, *beside)
    ]
    own, top = sides[0], max(each.values.max() for each in sides)
    return heat_map(own.ground, own.values, own.box_px, _HEAT_LABEL, top) if own.values.any() else None


def _dwell_s(attention: Attention, level: str, *keys: str) -> dict[Any, float]:
    """Expected dwell per participant on what was looked at, by the names in the columns `keys`."""
    rows = attention.table(AOIColumns((level,), keys, with_attributes=False), "items").set_index(list(keys))
    return dict(rows.loc[rows["mean_expected_dwell_ms"] > 0, "mean_expected_dwell_ms"].div(1000).items())


def _on_map(
    attention: Attention, found: list[tuple[shapely.Geometry, float]], label: str, color: bool
) -> Body | None:
    if not found or (view := _view(attention.stimulus)) is None:
        return None
    geometries, own_s = np.array(found, object).T
    ground, shown = _ground(attention.stimulus, view, color), attention.stimulus.shown.stimulus
    if isinstance(shown, MapStimulus) and shown.print_layout:
        frame_px = overlap(view.box_on_screen(shown.print_layout.frame_map), ground.clip_px)
        ground = replace(ground, clip_px=frame_px or (0, 0, 0, 0))
    return feature_map(ground, geometries, own_s.astype(float), view, label)


def _roads(attention: Attention, color: bool) -> Body | None:
    found = [(each.line_map, ms / 1000 / attention.participants) for each, ms in attention.stretch_ms.items()]
    return _on_map(
        attention, found, f"Expected dwell on each {STRETCH_DEG:g}° of road, mean per participant (s)", color
    )


def _places(attention: Attention, color: bool) -> Body | None:
    """All of a map but its roads. On one scale, a park would outweigh every road."""
    dwell_s, shown = _dwell_s(attention, "feature", "layer", "feature_id"), attention.stimulus.shown.stimulus
    found = [
        (geometry, dwell_s[layer.name, feature_id])
        for layer in (shown.layers if isinstance(shown, MapStimulus) else ())
        for geometry, feature_id in zip(layer.geometries, layer.ids, strict=True)
        if (layer.name, feature_id) in dwell_s
        and not (layer.followed and shapely.get_dimensions(geometry) == LINES)
    ]
    return _on_map(attention, found, "Expected dwell on each feature, mean per participant (s)", color)


def _items(attention: Attention, color: bool) -> Body | None:
    dwell_s, shown = _dwell_s(attention, "item", "aoi"), attention.stimulus.shown.stimulus
    if not (dwell_s and isinstance(shown, CatalogStimulus)):
        return None
    own_s = np.array([dwell_s.get(item.name, 0) for item in shown.items])
    areas, tags = shapely.box(*shown.item_boxes_px.T), [f"{each:.1f} s" for each in own_s]
    label = "Expected dwell on each item, mean per participant (s)"
    return area_map(_ground(attention.stimulus, None, color), areas, own_s, tags, label)


def _drawn(attention: Attention, color: bool) -> Body | None:
    dwell_s, stimulus = _dwell_s(attention, "drawn", "aoi"), attention.stimulus
    if not (dwell_s and stimulus.drawn):
        return None
    own_s = np.array([dwell_s.get(aoi.name, 0) for aoi in stimulus.drawn])
    tags = [f"{aoi.name}  {each:.1f} s" for aoi, each in zip(stimulus.drawn, own_s, strict=True)]
    areas = areas_px(stimulus.drawn, stimulus.shown.stimulus, stimulus.screen)
    return area_map(
        _ground(stimulus, None, color),
        areas,
        own_s,
        tags,
        "Expected dwell on each AOI, mean per participant (s)",
    )


def _longest_seen(order: Order) -> list[str]:
    return sorted(order.visited_ms, key=lambda label: (-order.visited_ms[label], label))


def _scarf(order: Order, noun: str) -> Body | None:
    if not order.visited_ms:
        return None
    people = sorted(order.sequences, key=lambda each: each.group)
    grouped = len({each.group for each in people}) > 1
    names = [
        f"{each.participant} · {each.group}" if grouped and each.group else each.participant
        for each in people
    ]
    visits = pd.DataFrame(
        [(row, v.label, v.start_ms, v.end_ms) for row, each in enumerate(people) for v in each.visits],
        columns=["row", "aoi", "start_ms", "end_ms"],
    )
    durations_ms = pd.Series([each.duration_ms for each in people], names)
    nothing = f"On no {'named street' if noun == 'street' else noun}, or no fixation"
    return scarf_plot(visits, durations_ms, _longest_seen(order), noun, nothing)


def _paths(order: Order) -> Body | None:
    if len((found := scan_paths(order)).paths) < 2:
        return None
    grouped, at = len(set(found.groups)) > 1, found.typical
    names = [
        f"{who} · {group}" if grouped and group else who
        for who, group in zip(found.participants, found.groups, strict=True)
    ]
    caption = "" if at is None else f"Most typical, {found.participants[at]}: {ARROW.join(found.paths[at])}"
    return similarity_matrix(found.similarity, names, at, caption)


def _transitions(order: Order) -> Body | None:
    names = _longest_seen(order)[:MOST_IN_MATRIX]
    counts = np.array([[order.transitions[start, end] for end in names] for start in names], int)
    return transition_matrix(counts, names, "Transitions, summed over participants") if counts.any() else None
