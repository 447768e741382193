"""A trial's result as overlays and in a few words, for the window and for exported pictures."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import shapely

from gazeway.analysis.aoi.hits import Hits
from gazeway.analysis.aoi.measures import MEASURES, measure
from gazeway.analysis.catalogs import CatalogResult
from gazeway.analysis.gaze.on_screen import span_at
from gazeway.analysis.maps import MapResult
from gazeway.analysis.settings import AUTO
from gazeway.analysis.trials import TrialResult
from gazeway.core.arrays import Floats, Ints, Objects
from gazeway.core.gaze import Gaze
from gazeway.core.view import Box
from gazeway.matching.methods import MATCHERS
from gazeway.matching.scene import Matches
from gazeway.rendering.catalog_overlay import CatalogOverlay
from gazeway.rendering.map_overlay import MapOverlay
from gazeway.rendering.moving_map import MovingMap
from gazeway.rendering.overlay import Overlay, Span
from gazeway.rendering.overlay_marks import MatchGrade
from gazeway.rendering.shapes import AREAS

# The default matcher beside the best of 2012.
COMPARED = ("hmm", AUTO)
# No tracker is this slow, so samples were left out.
_LONGEST_STEP_MS = 100


def trial_overlays(result: TrialResult, methods: Sequence[str]) -> dict[str, Overlay]:
    """A map has one for each method. Any other trial has one, under ""."""
    if isinstance(result, MapResult):
        return dict(zip(methods, _map_overlays(result, methods), strict=True))
    if isinstance(result, CatalogResult):
        return {"": _catalog_overlay(result)}
    return {"": Overlay(_trace(result), result.fixations, result.phase_index)}


def measures_during(hits: Hits, span_ms: Span, level: str) -> pd.DataFrame:
    """Measure a trial's AOIs of one level over the phases within a stretch of time, taken as one."""
    inside = [
        (index, each)
        for index, each in enumerate(hits.spans)
        if span_ms[0] <= each.phase.start_ms and each.phase.end_ms <= span_ms[1]
    ]
    rows = hits.rows[hits.rows["span"].isin([index for index, _ in inside])].assign(
        onset_ms=min((each.phase.start_ms for _, each in inside), default=0.0),
        fixated_ms=sum(each.fixated_ms for _, each in inside),
    )
    found, own = measure(rows, ["aoi"]), hits.aois[hits.aois["level"] == level]
    return own.assign(
        **{name: found[name].reindex(own.index, fill_value=each.unseen) for name, each in MEASURES.items()}
    )


def _catalog_overlay(result: CatalogResult) -> CatalogOverlay:
    return CatalogOverlay(
        _trace(result),
        result.fixations,
        result.phase_index,
        result.catalog,
        result.region,
        cache(lambda span_ms: measures_during(Hits([result]), span_ms, "item")["dwell_ms"].to_numpy()),
        result.choice.item if result.choice else None,
    )


def choice_text(result: CatalogResult) -> str:
    """Such as "Chose Teapot after 12.3 s", or "" where nothing was chosen."""
    if (choice := result.choice) is None:
        return ""
    after_s = (choice.t_ms - result.trial.phases[choice.phase_index].start_ms) / 1000
    return f"Chose {result.catalog.items[choice.item].name} after {after_s:.1f} s"


def _map_overlays(result: MapResult, methods: Sequence[str]) -> list[MapOverlay]:
    """One for each method. Matchers disagree where they name different features, or only one is right."""
    network, stimulus, track = result.map.scene.network, result.stimulus, result.track
    verdicts = [_verdicts(result, method) for method in methods]
    answers = np.array(
        [
            [matches.pick(network.layers), matches.pick(network.feature_ids), verdict]
            for matches, verdict in zip(map(result.matches.__getitem__, methods), verdicts, strict=True)
        ]
    )
    disputed = (answers != answers[0]).any(axis=(0, 1))

    def on_screen(lines_map: Objects) -> list[Floats]:
        return [stimulus.view.screen_from_map(shapely.get_coordinates(line)) for line in lines_map]

    trace, route = _trace(result), stimulus.route
    gaze = Gaze(trace.t_ms, track.to_first(trace.t_ms, trace.xy_px))
    moving = MovingMap(stimulus, result.header.screen, track) if len(track.changes_ms) else None
    measured_px = result.viewing.scene_from_screen(result.fixations.xy_px)

    def overlay(matches: Matches, verdict: Ints) -> MapOverlay:
        xy_px = np.where(np.isnan(matches.corrected_px), result.fixations.xy_px, matches.corrected_px)
        segments = [row for row in np.union1d(matches.segment, matches.runner_up).tolist() if row >= 0]
        return MapOverlay(
            gaze,
            replace(result.fixations, xy_px=result.viewing.scene_from_screen(xy_px)),
            result.phase_index,
            verdict=verdict,
            segment=matches.segment,
            runner_up=matches.runner_up,
            point_px=result.map.scene.matches(xy_px, matches.segment, result.viewing).point_px,
            confidence=matches.confidence,
            rival=matches.rival,
            disputed=disputed,
            measured_px=measured_px,
            offset_deg=np.asarray(
                result.header.screen.angle_deg(result.fixations.xy_px, matches.corrected_px)
            ),
            way_px=[shapely.get_coordinates(way) if way else None for way in matches.way_px],
            segments_px={row: segment_pieces(result, row) for row in segments},
            names={row: network.names[row] for row in segments if not network.is_line[row]},
            route_px=on_screen(route.lines) if route else (),
            also_right_px=on_screen(route.also_right) if route else (),
            moving=moving,
        )

    return list(map(overlay, map(result.matches.__getitem__, methods), verdicts))


def segment_pieces(result: MapResult, segment: int) -> list[Floats]:
    """What could be seen of a segment, in the first view's pixels: lines, outlines or single points."""
    scene = result.map.scene
    return outlines_px(scene.segments_px[[segment]], scene.reach_px)


def outlines_px(shapes_px: Objects, within_px: Box | None = None) -> list[Floats]:
    """Shapes as rows of points: lines, the outlines of areas, and single points."""
    lines = np.where(shapely.get_dimensions(shapes_px) == AREAS, shapely.boundary(shapes_px), shapes_px)
    pieces = shapely.get_parts(shapely.clip_by_rect(lines, *within_px) if within_px else lines)
    return [shapely.get_coordinates(piece) for piece in pieces if not piece.is_empty]


def method_title(method: str, result: MapResult | None = None) -> str:
    """With a result, the default names the matchers that the trial's tasks called for."""
    if method != AUTO:
        return MATCHERS[method].title
    used = dict.fromkeys(result.matches.phase_methods(AUTO)) if result else ()
    return f"By task ({', '.join(used)})" if used else "By task"


def _verdicts(result: MapResult, method: str) -> Ints:
    return np.select(
        [~result.matches[method].matched, ~result.scored, result.on_route(method)],
        [MatchGrade.UNMATCHED, MatchGrade.UNSCORED, MatchGrade.RIGHT],
        MatchGrade.WRONG,
    )


def _trace(result: TrialResult) -> Gaze:
    """The gaze on the stimulus, broken wherever it was lost, left out, or on a page of text."""
    t_ms, xy_px = result.gaze.t_ms, result.gaze.xy_px.copy()
    xy_px[span_at(t_ms, [(phase.start_ms, phase.end_ms) for phase in result.trial.phases]) < 0] = np.nan
    last = np.flatnonzero(np.diff(t_ms, append=np.inf) > _LONGEST_STEP_MS)
    return Gaze(
        np.insert(t_ms, last + 1, t_ms[last] + _LONGEST_STEP_MS), np.insert(xy_px, last + 1, np.nan, axis=0)
    )


def score_text(result: MapResult, method: str) -> str:
    """Such as "42 of 50 right (84 %)", or how many were matched where none can be right."""
    scored = result.scored
    if scored.any():
        right = result.on_route(method)[scored].sum()
        return f"{right} of {scored.sum()} right ({100 * result.score(method):.0f} %)"
    return f"{result.matches[method].matched.sum()} of {len(scored)} matched" if len(scored) else ""


def nothing_to_show(result: TrialResult) -> str:
    """Why a trial has no fixation, or "" if it has one."""
    if len(result.fixations):
        return ""
    if not result.trial.phases:
        return "This trial has no gaze: it ended before its stimulus was shown."
    if not len(result.gaze):
        return "This trial has no gaze: the tracker sent no samples during it."
    if not _trace(result).valid.any():
        if result.gaze.lost_to_markers.any():
            return "This trial has no gaze on the screen: the scene camera saw too few of the markers."
        return "This trial has no gaze: the tracker did not find the eyes while the stimulus was shown."
    return "This trial has gaze but no fixations. Try another detector or other parameters."
