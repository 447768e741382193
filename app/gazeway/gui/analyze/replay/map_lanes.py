"""A map trial's lanes: each method's fixations, and the changes of view."""

import numpy as np

from gazeway.analysis.maps import MapResult
from gazeway.exports.overlays import method_title
from gazeway.gui.analyze.model import Inspection, State
from gazeway.gui.analyze.replay.lanes import Lane, Stretch
from gazeway.rendering.map_overlay import RIVAL_COLOR, MapOverlay
from gazeway.rendering.overlay_marks import MARKS, MatchGrade, pale

_HEIGHTS = {
    MatchGrade.RIGHT: 1.0,
    MatchGrade.WRONG: 0.62,
    MatchGrade.UNMATCHED: 0.25,
    MatchGrade.UNSCORED: 0.45,
}
_RIVAL_HEIGHT = 0.2
# Changes of view that follow more quickly are one movement.
_MOVEMENT_GAP_MS = 250.0


def confidence_text(confidence: float) -> str:
    """Write a confidence, rounded down so that a doubtful one never reads as 0.90."""
    return f"Confidence {int(100 * confidence) / 100:.2f}"


def map_lanes(inspection: Inspection, state: State) -> list[Lane]:
    result, lanes = inspection.result, []
    assert isinstance(result, MapResult)
    spans_ms = list(zip(result.fixations.start_ms.tolist(), result.fixations.end_ms.tolist(), strict=True))
    for method, overlay in inspection.overlays.items():
        assert isinstance(overlay, MapOverlay)
        names = result.matches[method].pick(result.map.scene.network.names)
        stretches = []
        for index, verdict in enumerate(map(MatchGrade, overlay.verdict.tolist())):
            mark = MARKS[verdict]
            tip = f"Fixation {index + 1}: {mark.title.lower()}\n{names[index]}".strip()
            if np.isfinite(confidence := overlay.confidence[index]):
                tip += f"\n{confidence_text(confidence)}"
            tip += "\nIt has a rival explanation" * bool(overlay.rival[index])
            color = pale(mark.color) if overlay.doubtful[index] else mark.color
            stretches.append(Stretch(*spans_ms[index], color, tip, height=_HEIGHTS[verdict], fixation=index))
            if overlay.rival[index]:
                stretches.append(
                    Stretch(*spans_ms[index], RIVAL_COLOR, tip, height=_RIVAL_HEIGHT, fixation=index)
                )
        lanes.append(Lane(method_title(method), stretches))
    return [*lanes, _view_lane(result)] if inspection.moving else lanes


def _view_lane(result: MapResult) -> Lane:
    """Each pan or zoom, and between them the scale at which the map stood."""
    track, trial = result.track, result.trial
    movements = np.split(track.changes_ms, np.flatnonzero(np.diff(track.changes_ms) > _MOVEMENT_GAP_MS) + 1)
    rests, moves, from_ms = [], [], trial.start_ms

    def zoom_at(t_ms: float) -> float:
        return track.at(t_ms).relative_to(track.first)[0]

    def rest(until_ms: float) -> Stretch:
        label = f"{zoom_at(from_ms):.2g}×"
        return Stretch(from_ms, until_ms, "selection", f"At rest, at {label} the first scale", label)

    for times_ms in movements:
        before, after = zoom_at(from_ms), zoom_at(times_ms[-1])
        tip = "Pan" if np.isclose(before, after) else f"Zoom from {before:.2g}× to {after:.2g}×"
        rests.append(rest(times_ms[0]))
        moves.append(Stretch(times_ms[0], times_ms[-1], "accent", tip))
        from_ms = times_ms[-1]
    return Lane("Pan and zoom", [*rests, rest(trial.end_ms), *moves])
