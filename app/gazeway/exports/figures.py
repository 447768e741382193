"""A study's figures, for the window, the report and files alike.

`study_figure("heat", attention, simulated=False).png()` gives a picture's bytes, as does `.svg()`.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Literal

import numpy as np
import pandas as pd
import shapely
from PySide6.QtGui import QImage

from gazeway.analysis.study.aggregate import Attention, StimulusAttention
from gazeway.analysis.study.selection import EVERYONE
from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.text import counted
from gazeway.core.view import View
from gazeway.exports.figure_charts import scarf_plot, transition_matrix
from gazeway.exports.figure_sheet import Body, Figure, Ground, sentence
from gazeway.exports.figure_stimuli import box_map, feature_map, heat_map
from gazeway.rendering.attention import density, muted
from gazeway.rendering.canvas import ensure_qt
from gazeway.rendering.displays import render_stimulus
from gazeway.rendering.shapes import LINES
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.maps import MapStimulus

Kind = Literal["heat", "attention", "places", "scarf", "transitions"]
FIGURES: dict[Kind, str] = {
    "heat": "Heat map",
    "attention": "Attention",
    "places": "Areas and places",
    "scarf": "Scarf plot",
    "transitions": "Transitions",
}
SIGMA_DEG = 0.5
SIGMA_LIMITS_DEG = 0.1, 5.0
MOST_IN_MATRIX = 16


def study_figure(
    kind: Kind,
    attention: Attention,
    *,
    simulated: bool,
    sigma_deg: float = SIGMA_DEG,
    beside: Sequence[Attention] = (),
) -> Figure:
    """Lay out one of FIGURES. With nothing to show it is `empty`. Heat shares its scale with `beside`."""
    if kind not in FIGURES:
        raise GazewayError(f'There is no figure "{kind}". {suggest(kind, FIGURES)}')
    if not SIGMA_LIMITS_DEG[0] <= sigma_deg <= SIGMA_LIMITS_DEG[1]:
        raise GazewayError("Give a heat map's smoothing in degrees, from {} to {}.".format(*SIGMA_LIMITS_DEG))
    ensure_qt()
    count, shown, body = attention.participants, attention.stimulus.shown.stimulus, None
    facts = [attention.phase, *([attention.group] if attention.group != EVERYONE else [])]
    facts.append(counted(count, "participant"))
    if kind == "heat":
        body = _heat(attention, sigma_deg, beside)
        facts.append(f"Gaussian smoothing, σ = {sigma_deg:g}°" + " in the first view" * _pans(attention))
    elif kind in ("attention", "places") and isinstance(shown, MapStimulus):
        body = _features(attention, shown, roads=kind == "attention")
    elif kind == "attention" and isinstance(shown, CatalogStimulus):
        body = _items(attention, shown)
    elif kind == "scarf":
        body = _scarf(attention)
        facts += [f"the first {len(attention.sequences)} shown"] * (len(attention.sequences) < count)
    elif kind == "transitions":
        body = _transitions(attention)
        if len(attention.visited_ms) > MOST_IN_MATRIX:
            facts.append(f"the {MOST_IN_MATRIX} longest seen of {len(attention.visited_ms)}")
    title = f"{attention.stimulus.name}: {FIGURES[kind].lower()}"
    content = body or sentence(_why_empty(kind, attention))
    return Figure(title, " · ".join(facts), simulated, content, empty=body is None)


def target_noun(stimulus: StimulusAttention) -> str:
    """What scarf plots and transitions are about."""
    if isinstance(stimulus.shown.stimulus, CatalogStimulus):
        return "item"
    return "street" if stimulus.sequence_level == "streets" else "feature"


def _why_empty(kind: Kind, attention: Attention) -> str:
    if not attention.heat_ms.any():
        return "There is no fixation on this stimulus."
    if not attention.stimulus.rows["features"]:
        return "This stimulus has no features or items."
    noun = target_noun(attention.stimulus)
    if kind == "places":
        return "Only a map has areas and places." if noun == "item" else "No area or place was looked at."
    if kind == "attention" and noun != "item":
        return "No road was looked at."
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


def _dwell_s(attention: Attention) -> dict[tuple[str, str], float]:
    """Per participant, by layer and id, of what was looked at."""
    seen = attention.table("features", unseen=False)
    keys = zip(seen["layer"].tolist(), seen["feature_id"].tolist(), strict=True)
    return dict(zip(keys, (seen["mean_dwell_ms"] / 1000).tolist(), strict=True))


def _features(attention: Attention, shown: MapStimulus, *, roads: bool) -> Body | None:
    """The roads, or all the rest. On one scale, a park would outweigh every road."""
    dwell_s = _dwell_s(attention)
    found = [
        (geometry, dwell_s[layer.name, feature_id])
        for layer in shown.layers
        for geometry, feature_id in zip(layer.geometries, layer.ids, strict=True)
        if (layer.name, feature_id) in dwell_s
        and (layer.followed and shapely.get_dimensions(geometry) == LINES) == roads
    ]
    if not found:
        return None
    geometries, own_s = np.array(found, object).T
    view = _view(attention.stimulus) or shown.view
    label = f"Dwell on each {'road feature' if roads else 'feature'}, mean per participant (s)"
    return feature_map(_ground(attention.stimulus, view), geometries, own_s.astype(float), view, label)


def _items(attention: Attention, shown: CatalogStimulus) -> Body | None:
    if not (dwell_s := _dwell_s(attention)):
        return None
    own_s = np.array([dwell_s.get(("", item.name), 0) for item in shown.items])
    label = "Dwell on each item, mean per participant (s)"
    return box_map(_ground(attention.stimulus, None), shown.item_boxes_px, own_s, label, "{:.1f} s")


def _longest_seen(attention: Attention) -> list[str]:
    return sorted(attention.visited_ms, key=lambda label: (-attention.visited_ms[label], label))


def _scarf(attention: Attention) -> Body | None:
    if not attention.visited_ms:
        return None
    noun, people = target_noun(attention.stimulus), sorted(attention.sequences, key=lambda each: each.group)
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
    return scarf_plot(visits, durations_ms, _longest_seen(attention), noun, nothing)


def _transitions(attention: Attention) -> Body | None:
    names = _longest_seen(attention)[:MOST_IN_MATRIX]
    counts = np.array([[attention.transitions[start, end] for end in names] for start in names], int)
    return transition_matrix(counts, names, "Transitions, summed over participants") if counts.any() else None
