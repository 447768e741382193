"""A catalog trial's lanes: the intervals at each scale, and the mixture of states."""

from functools import partial

import numpy as np

from gazeway.analysis.catalogs import CatalogResult
from gazeway.catalog.graph import Level
from gazeway.catalog.patterns import Patterns
from gazeway.catalog.states import MIXTURE_STEP_MS, LearnedState
from gazeway.gui.analyze.model import Highlight, Inspection, Learned, State
from gazeway.gui.analyze.replay.lanes import Lane, Stretch, fixation_lanes
from gazeway.rendering.overlay_marks import LegendEntry, paint_swatch

# Okabe and Ito's colours, cool for a narrow look and warm for a wide one.
LEVEL_STYLES = {
    Level.REGION: ("Region", "#8ccbf0"),
    Level.ITEM: ("Item", "#0072b2"),
    Level.CATEGORY: ("Category", "#f0b232"),
    Level.CATALOG: ("Whole page", "#c25400"),
    Level.NOWHERE: ("No region", "#a3abb8"),
}
# After Paul Tol's muted scheme, which colour-blind readers can tell apart too.
STATE_COLORS = ("#44aa99", "#aa4499", "#ddcc77", "#5a4fb5", "#117733", "#cc6677", "#88ccee", "#999933")
_SCALE_HEIGHT = 15
_STATES_HEIGHT = 30


def state_title(state: LearnedState) -> str:
    return state.name.capitalize()


def scale_title(scale_ms: float) -> str:
    return f"Scale {scale_ms:g} ms"


def interval_highlight(result: CatalogResult, patterns: Patterns, scale: int, index: int) -> Highlight:
    intervals = patterns.levels[scale]
    node = patterns.graph.nodes[intervals.node[index]]
    start_ms, end_ms = float(intervals.start_ms[index]), float(intervals.end_ms[index])
    from_s = (start_ms - result.trial.start_ms) / 1000
    text = f"{node.name}: {(end_ms - start_ms) / 1000:.2f} s from {from_s:.2f} s"
    return Highlight(list(result.catalog.boxes_px[list(node.regions)]), text, (start_ms, end_ms))


def catalog_lanes(inspection: Inspection, state: State) -> list[Lane]:
    """The widest scale is on top, so that each interval stands over those that it holds."""
    result = inspection.result
    assert isinstance(result, CatalogResult)
    if not state.intervals:
        return fixation_lanes(inspection, state)
    if not result.patterns:
        return []
    scales = range(len(result.patterns[0].scales_ms))
    return [*(_scale_lane(result, scale) for scale in reversed(scales)), _states_lane(result, state.learned)]


def _entry(title: str, color: str) -> LegendEntry:
    return LegendEntry(title, partial(paint_swatch, color=color))


def _scale_lane(result: CatalogResult, scale: int) -> Lane:
    stretches = []
    for patterns in result.patterns:
        intervals = patterns.levels[scale]
        for index in range(len(intervals)):
            node = patterns.graph.nodes[intervals.node[index]]
            lit = interval_highlight(result, patterns, scale, index)
            span_ms = intervals.start_ms[index], intervals.end_ms[index]
            # The widest levels have one node each, which the colour names.
            label = node.name if node.level < Level.CATALOG else ""
            stretches.append(Stretch(*span_ms, LEVEL_STYLES[node.level][1], lit.text, label, highlight=lit))
    legend = () if scale else tuple(_entry(*look) for look in LEVEL_STYLES.values())
    return Lane(scale_title(result.patterns[0].scales_ms[scale]), stretches, _SCALE_HEIGHT, legend=legend)


def _states_lane(result: CatalogResult, learned: Learned | str | None) -> Lane:
    if not isinstance(learned, Learned):
        return Lane("States", [], _STATES_HEIGHT, learned or "Learning the states from the open sessions…")
    titles = list(map(state_title, learned.study.learned_states))
    stretches = []
    for phase, (times_ms, mixtures) in zip(result.trial.phases, learned.study.mixtures(result), strict=True):
        known = np.isfinite(mixtures).all(axis=1)
        for t_ms, shares in zip(times_ms[known].tolist(), mixtures[known].tolist(), strict=True):
            span_ms = t_ms - MIXTURE_STEP_MS / 2, min(t_ms + MIXTURE_STEP_MS / 2, phase.end_ms)
            tip = "\n".join(
                f"{title}: {100 * share:.0f} %" for title, share in zip(titles, shares, strict=True)
            )
            stretches += [
                Stretch(*span_ms, STATE_COLORS[index], tip, height=share, base=sum(shares[:index]))
                for index, share in enumerate(shares)
            ]
    legend = tuple(
        map(_entry, (f"State: {each.name}" for each in learned.study.learned_states), STATE_COLORS)
    )
    return Lane("States", stretches, _STATES_HEIGHT, legend=legend)
