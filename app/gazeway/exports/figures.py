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
from PySide6.QtGui import QImage

from gazeway.analysis.aoi.model import LEVELS
from gazeway.analysis.study.aggregate import STRETCH_DEG, Attention, Order, StimulusAttention
from gazeway.analysis.study.selection import EVERYONE
from gazeway.analysis.tables.attention import AOIColumns
from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.text import counted
from gazeway.core.view import View
from gazeway.exports.figure_charts import scarf_plot, transition_matrix
from gazeway.exports.figure_sheet import Body, Figure, Ground, sentence
from gazeway.exports.figure_stimuli import area_map, feature_map, heat_map
from gazeway.rendering.attention import density, muted
from gazeway.rendering.canvas import ensure_qt
from gazeway.rendering.displays import render_stimulus
from gazeway.rendering.shapes import LINES
from gazeway.stimuli.aois import areas_px
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.maps import MapStimulus

FigureKind = Literal["heat", "attention", "places", "scarf", "transitions"]
FIGURES: dict[FigureKind, str] = {
    "heat": "Heat map",
    "attention": "Attention",
    "places": "Areas and places",
    "scarf": "Scarf plot",
    "transitions": "Transitions",
}
# These are drawn for each of a stimulus's main levels.
BY_LEVEL: tuple[FigureKind, ...] = ("attention", "scarf", "transitions")
SIGMA_DEG = 0.5
SIGMA_LIMITS_DEG = 0.1, 5.0
MOST_IN_MATRIX = 16


def study_figure(
    kind: FigureKind,
    attention: Attention,
    *,
    simulated: bool,
    level: str = "",
    sigma_deg: float = SIGMA_DEG,
    beside: Sequence[Attention] = (),
) -> Figure:
    """Lay out one of FIGURES. With nothing to show it is `empty`. Heat shares its scale with `beside`.

    A `level` that is not one of the stimulus's main levels stands for the last of them.
    """
    if kind not in FIGURES:
        raise GazewayError(f'There is no figure "{kind}". {suggest(kind, FIGURES)}')
    if not SIGMA_LIMITS_DEG[0] <= sigma_deg <= SIGMA_LIMITS_DEG[1]:
        raise GazewayError("Give a heat map's smoothing in degrees, from {} to {}.".format(*SIGMA_LIMITS_DEG))
    ensure_qt()
    count, stimulus, body = attention.participants, attention.stimulus, None
    level = level if level in stimulus.main_levels else "".join(stimulus.main_levels[-1:])
    order, noun = attention.order.get(level, Order()), LEVELS.get(level, "")
    facts = [attention.phase, *([attention.group] if attention.group != EVERYONE else [])]
    facts.append(counted(count, "participant"))
    if kind == "heat":
        body = _heat(attention, sigma_deg, beside)
        facts.append(f"Gaussian smoothing, σ = {sigma_deg:g}°" + " in the first view" * _pans(attention))
    elif kind == "attention" and level:
        body = {"drawn": _drawn, "item": _items}.get(level, _roads)(attention)
    elif kind == "places":
        body = _places(attention)
    elif kind == "scarf":
        body = _scarf(order, noun)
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


def _why_empty(kind: FigureKind, attention: Attention, level: str) -> str:
    if not attention.heat_ms.any():
        return "There is no fixation on this stimulus."
    if not level:
        return "This stimulus has no AOIs. Draw some in the Trial tab."
    if kind == "places":
        is_map = "feature" in attention.stimulus.levels
        return "No area or place was looked at." if is_map else "Only a map has areas and places."
    noun = "road" if kind == "attention" and level in ("street", "feature") else LEVELS[level]
    return (
        f"Nobody looked from one {noun} to another." if kind == "transitions" else f"No {noun} was looked at."
    )


def _pans(attention: Attention) -> bool:
    return isinstance(shown := attention.stimulus.shown.stimulus, MapStimulus) and bool(shown.pan_zoom)


@lru_cache(maxsize=4)
def _ground(stimulus: StimulusAttention, view: View | None) -> Ground:
    shown = stimulus.shown.stimulus
    if isinstance(shown, MapStimulus) and view and view != shown.view:
        picture = render_stimulus(replace(shown, view=view), stimulus.screen)
    else:
        picture = QImage.fromData(stimulus.shown.picture_png)
    clip_px = view.viewport_px if view else (0, 0, *stimulus.screen.size_px)
    return Ground(muted(picture, 0.3), stimulus.screen.size_px, clip_px, credit_of(stimulus))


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


def _heat(attention: Attention, sigma_deg: float, beside: Sequence[Attention]) -> Body | None:
    stimulus = attention.stimulus

    def smoothed(each: Attention) -> Floats:
        return density(each.heat_ms / each.participants, stimulus.heat_box_px, stimulus.screen, sigma_deg)

    if not (own := smoothed(attention)).any():
        return None
    top = max(each.max() for each in (own, *map(smoothed, beside)))

    corners_px, shown = np.reshape(stimulus.heat_box_px, (2, 2)), stimulus.shown.stimulus
    if (view := _view(stimulus)) and isinstance(shown, MapStimulus):
        corners_px = view.screen_from_map(shown.view.map_from_screen(corners_px))
    label = "Fixation time per participant (ms per square degree)"
    return heat_map(_ground(stimulus, view), own, corners_px, label, top)


def _dwell_s(attention: Attention, level: str, *keys: str) -> dict[Any, float]:
    """Expected dwell per participant on what was looked at, by the names in the columns `keys`."""
    rows = attention.table(AOIColumns((level,), keys, with_attributes=False), "items").set_index(list(keys))
    return dict(rows.loc[rows["mean_expected_dwell_ms"] > 0, "mean_expected_dwell_ms"].div(1000).items())


def _on_map(attention: Attention, found: list[tuple[shapely.Geometry, float]], label: str) -> Body | None:
    if not found or (view := _view(attention.stimulus)) is None:
        return None
    geometries, own_s = np.array(found, object).T
    return feature_map(_ground(attention.stimulus, view), geometries, own_s.astype(float), view, label)


def _roads(attention: Attention) -> Body | None:
    found = [(each.line_map, ms / 1000 / attention.participants) for each, ms in attention.stretch_ms.items()]
    return _on_map(attention, found, f"Dwell on each {STRETCH_DEG:g}° of road, mean per participant (s)")


def _places(attention: Attention) -> Body | None:
    """All of a map but its roads. On one scale, a park would outweigh every road."""
    dwell_s, shown = _dwell_s(attention, "feature", "layer", "feature_id"), attention.stimulus.shown.stimulus
    found = [
        (geometry, dwell_s[layer.name, feature_id])
        for layer in (shown.layers if isinstance(shown, MapStimulus) else ())
        for geometry, feature_id in zip(layer.geometries, layer.ids, strict=True)
        if (layer.name, feature_id) in dwell_s
        and not (layer.followed and shapely.get_dimensions(geometry) == LINES)
    ]
    return _on_map(attention, found, "Dwell on each feature, mean per participant (s)")


def _items(attention: Attention) -> Body | None:
    dwell_s, shown = _dwell_s(attention, "item", "aoi"), attention.stimulus.shown.stimulus
    if not (dwell_s and isinstance(shown, CatalogStimulus)):
        return None
    own_s = np.array([dwell_s.get(item.name, 0) for item in shown.items])
    areas, tags = shapely.box(*shown.item_boxes_px.T), [f"{each:.1f} s" for each in own_s]
    label = "Dwell on each item, mean per participant (s)"
    return area_map(_ground(attention.stimulus, None), areas, own_s, tags, label)


def _drawn(attention: Attention) -> Body | None:
    dwell_s, stimulus = _dwell_s(attention, "drawn", "aoi"), attention.stimulus
    if not (dwell_s and stimulus.drawn):
        return None
    own_s = np.array([dwell_s.get(aoi.name, 0) for aoi in stimulus.drawn])
    tags = [f"{aoi.name}  {each:.1f} s" for aoi, each in zip(stimulus.drawn, own_s, strict=True)]
    areas = areas_px(stimulus.drawn, stimulus.shown.stimulus, stimulus.screen)
    return area_map(
        _ground(stimulus, None), areas, own_s, tags, "Dwell on each AOI, mean per participant (s)"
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


def _transitions(order: Order) -> Body | None:
    names = _longest_seen(order)[:MOST_IN_MATRIX]
    counts = np.array([[order.transitions[start, end] for end in names] for start in names], int)
    return transition_matrix(counts, names, "Transitions, summed over participants") if counts.any() else None
