"""A trial's result as overlays and in a few words, for the window and for exported pictures."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import zip_longest

import numpy as np
import pandas as pd
import shapely

from gazeway.analysis.aoi.hits import Hits
from gazeway.analysis.aoi.measures import MEASURES, measure
from gazeway.analysis.aoi.model import main_levels
from gazeway.analysis.catalogs import CatalogResult
from gazeway.analysis.gaze.on_screen import span_at
from gazeway.analysis.maps import MapResult
from gazeway.analysis.scrolling import PageResult
from gazeway.analysis.settings import AUTO
from gazeway.analysis.trials import TrialResult
from gazeway.core.arrays import Floats, Ints, Objects
from gazeway.core.gaze import Gaze
from gazeway.core.navigation import ViewTrack
from gazeway.core.view import Box
from gazeway.matching.methods import MATCHERS
from gazeway.matching.scene import Matches
from gazeway.rendering.catalog_overlay import CatalogOverlay
from gazeway.rendering.map_overlay import MapOverlay
from gazeway.rendering.moving_map import MovingMap
from gazeway.rendering.overlay import Layers, Moving, Overlay, Span
from gazeway.rendering.overlay_marks import MatchGrade
from gazeway.rendering.responses import Click, DrawnWay, Responses
from gazeway.rendering.scrolling import ScrolledPage
from gazeway.rendering.shapes import AREAS
from gazeway.stimuli.aois import screen_from_frame
from gazeway.stimuli.extents import overlap

# The default matcher beside the best of 2012.
COMPARED = ("hmm", AUTO)
# No tracker is this slow, so samples were left out.
_LONGEST_STEP_MS = 100


def trial_overlays(result: TrialResult, methods: Sequence[str]) -> dict[str, Overlay]:
    """A map has one for each method. Any other trial has one, under ""."""
    if isinstance(result, MapResult):
        overlays: dict[str, Overlay] = dict(zip(methods, _map_overlays(result, methods), strict=True))
    elif isinstance(result, CatalogResult):
        overlays = {"": _catalog_overlay(result)}
    elif isinstance(result, PageResult):
        fixations = replace(result.fixations, xy_px=result.to_first_view(result.fixations.xy_px))
        page = ScrolledPage(result.page, result.track)
        overlays = {"": Overlay(_trace(result, result.track), fixations, result.phase_index, moving=page)}
    else:
        overlays = {"": Overlay(_trace(result), result.fixations, result.phase_index)}
    stimulus, screen = result.shown.stimulus, result.header.screen
    drawn = [(aoi, screen_from_frame(aoi.outline, aoi, stimulus, screen)) for aoi in result.drawn]
    edited = np.flatnonzero(result.edited)
    return {
        method: replace(overlay, drawn=drawn, edited=edited, responses=_responses(result, overlay.moving))
        for method, overlay in overlays.items()
    }


def first_layers(result: TrialResult) -> Layers:
    """The few layers that a trial is shown with, unless others are asked for."""
    common = Layers.FIXATIONS | Layers.AOIS | Layers.RESPONSES
    if isinstance(result, MapResult):
        return common | Layers.ROUTE | Layers.MATCHES
    return common | (Layers.DWELL if isinstance(result, CatalogResult) else Layers.SEQUENCE)


def offered_methods(result: TrialResult) -> list[str]:
    """The matchers that can say something of a trial. With no road in view, there is nothing to compare."""
    if isinstance(result, MapResult) and len(result.map.scene.lines_in_view):
        return [AUTO, *MATCHERS]
    return [AUTO]


def _responses(result: TrialResult, moving: Moving | None) -> Responses:
    trial, clicks, ways = result.trial, [], []
    for each in trial.responses:
        if each.xy_px is not None and np.isfinite(xy_px := np.array([each.xy_px], float)).all():
            xy_px = moving.track.to_first(np.array([each.t_ms]), xy_px) if moving else xy_px
            clicks.append(Click(each.t_ms, xy_px[0], each.correct))
    if isinstance(result, MapResult):
        on_screen, onsets_ms = result.stimulus.view.screen_from_map, [each.start_ms for each in trial.phases]
        for way, following in zip_longest(trial.ways, trial.ways[1:]):
            same_phase = following and bisect(onsets_ms, following.t_ms) == bisect(onsets_ms, way.t_ms)
            until_ms = following.t_ms if following and same_phase else np.inf
            ways.append(
                DrawnWay(way.t_ms, until_ms, on_screen(way.xy_map), on_screen(np.array(way.goal_map)))
            )
    return Responses(tuple(clicks), tuple(ways))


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
    """Say what was chosen, as in "Chose Teapot after 12.3 s". Empty if nothing was."""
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

    gaze, route = _trace(result, track), stimulus.route
    moving = MovingMap(stimulus, result.header.screen, track) if len(track.changes_ms) else None
    measured_px = result.viewing.scene_from_screen(result.measured_px)

    def overlay(matches: Matches, verdict: Ints) -> MapOverlay:
        xy_px = np.where(np.isnan(matches.corrected_px), result.fixations.xy_px, matches.corrected_px)
        corrected = np.isfinite(matches.corrected_px[:, 0]) | (xy_px != result.measured_px).any(axis=1)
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
            offset_deg=np.where(corrected, result.header.screen.angle_deg(result.measured_px, xy_px), np.nan),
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
    scene, page = result.map.scene, result.stimulus.print_layout
    frame_px = page and overlap(scene.view.box_on_screen(page.frame_map), scene.reach_px)
    return outlines_px(scene.segments_px[[segment]], frame_px or scene.reach_px)


def outlines_px(shapes_px: Objects, within_px: Box | None = None) -> list[Floats]:
    """Shapes as rows of points: lines, the outlines of areas, and single points."""
    lines = np.where(shapely.get_dimensions(shapes_px) == AREAS, shapely.boundary(shapes_px), shapes_px)
    pieces = shapely.get_parts(shapely.clip_by_rect(lines, *within_px) if within_px else lines)
    return [shapely.get_coordinates(piece) for piece in pieces if not piece.is_empty]


def method_title(method: str, result: MapResult | None = None) -> str:
    """A matcher's title. With a result, the default names the matchers that the trial's tasks called for."""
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


def _trace(result: TrialResult, track: ViewTrack | None = None) -> Gaze:
    """The gaze on the stimulus, broken wherever it was lost, left out, or on a page of text."""
    t_ms, xy_px = result.gaze.t_ms, result.gaze.xy_px.copy()
    xy_px[span_at(t_ms, [(phase.start_ms, phase.end_ms) for phase in result.trial.phases]) < 0] = np.nan
    xy_px = track.to_first(t_ms, xy_px) if track else xy_px
    last = np.flatnonzero(np.diff(t_ms, append=np.inf) > _LONGEST_STEP_MS)
    return Gaze(
        np.insert(t_ms, last + 1, t_ms[last] + _LONGEST_STEP_MS), np.insert(xy_px, last + 1, np.nan, axis=0)
    )


def score_text(result: MapResult, method: str) -> str:
    """Give the score, as in "42 of 50 right (84 %)", or how many were matched where none can be right."""
    scored = result.scored
    if scored.any():
        right = result.on_route(method)[scored].sum()
        return f"{right} of {scored.sum()} right ({100 * right / scored.sum():.0f} %)" + ", mended" * bool(
            result.edited.any()
        )
    return f"{result.matches[method].matched.sum()} of {len(scored)} matched" if len(scored) else ""


def fixation_text(hits: Hits, result: TrialResult, index: int) -> str:
    """Describe a fixation, as in "Fixation 12, 240 ms: Main Street"."""
    own = hits.aois.iloc[hits.rows.loc[hits.rows["fixation"] == index, "aoi"]]
    names = own.loc[own["level"].isin([*main_levels(own["level"]), "furniture"]), "aoi"]
    text = f"Fixation {index + 1}, {result.fixations.duration_ms[index]:.0f} ms"
    return f"{text}: {', '.join(names) or 'on nothing'}" if len(result.aois) else text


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
