"""Fixations on a map that pans and zooms: a look is gaze that rests on the map, not on the screen.

Eyes that follow a landmark make one fixation. Eyes that stay still while the map slides past make none.
"""

from collections.abc import Callable

import numpy as np

from gazeway.core.arrays import Floats
from gazeway.core.gaze import Fixations, Gaze
from gazeway.core.navigation import ViewTrack
from gazeway.core.screen import Screen

# Eyes trail a moving landmark by up to this angle, and have caught up this long after it stops.
_TRAILING_DEG = 3.0
_CATCHING_UP_MS = 300.0
_SAME_PLACE_DEG = 0.75
# A few samples may be spikes or lost, but a blink ends a look.
_LEAST_KEPT_UP = 0.9
_FEWEST_CALM_SAMPLES = 3


def detect_on_map(
    gaze: Gaze, track: ViewTrack, screen: Screen, detect: Callable[[Gaze], Fixations]
) -> Fixations:
    """Each position is where the place looked at was on the screen at the fixation's `middle_ms`."""
    if not gaze.valid.any() or not np.ptp(track.changes_until(gaze.t_ms[[0, -1]])):
        return detect(gaze)
    steady = _steadied(gaze, track)
    start_ms, end_ms = _joined_ms(detect(steady), steady, track, screen).T
    fixations = Fixations(start_ms, end_ms - start_ms, np.empty((len(start_ms), 2)))
    for row, t_ms in enumerate(fixations.middle_ms):
        fixations.xy_px[row] = _place_px(gaze.between(start_ms[row], end_ms[row] + 1e-6), track, t_ms)
    return fixations


def _steadied(gaze: Gaze, track: ViewTrack) -> Gaze:
    """Without the way that the map has moved under the gaze. A pixel stays a screen's pixel at any zoom."""
    valid = gaze.valid
    t_ms, xy_px = gaze.t_ms[valid], gaze.xy_px[valid]
    carried_px = track.from_first(t_ms[1:], track.to_first(t_ms[:-1], xy_px[:-1])) - xy_px[:-1]
    carried_px[~track.first.holds(xy_px[:-1])] = 0
    steady_px = gaze.xy_px.copy()
    steady_px[np.flatnonzero(valid)[1:]] -= np.cumsum(carried_px, axis=0)
    return Gaze(gaze.t_ms, steady_px)


def _joined_ms(pieces: Fixations, steady: Gaze, track: ViewTrack, screen: Screen) -> Floats:
    """Spans (n, 2). Pieces are one look if the gaze only trailed a moving place, and came back to it."""
    start_ms, end_ms = pieces.start_ms, pieces.end_ms
    moved = track.changes_until(start_ms) > track.changes_until(np.roll(end_ms, 1) - _CATCHING_UP_MS)
    calm_ms = np.append(-np.inf, track.changes_ms)[track.changes_until(end_ms)] + _CATCHING_UP_MS
    spans_ms, first = [], 0
    while first < len(pieces):
        last, place_px = first, pieces.xy_px[first]
        for piece in range(first + 1, len(pieces)):
            between_px = steady.between(end_ms[piece - 1], start_ms[piece]).xy_px
            near = np.hypot(*(between_px - place_px).T) < _TRAILING_DEG * screen.px_per_deg
            apart_deg = np.hypot(*(pieces.xy_px[piece] - place_px)) / screen.px_per_deg
            if not moved[piece] or apart_deg > _TRAILING_DEG or near.sum() < int(_LEAST_KEPT_UP * len(near)):
                break
            if apart_deg < _SAME_PLACE_DEG:
                last = piece
            elif end_ms[piece] > calm_ms[piece]:
                break
        spans_ms.append((start_ms[first], end_ms[last]))
        first = last + 1
    return np.reshape(spans_ms, (-1, 2))


def _place_px(look: Gaze, track: ViewTrack, at_ms: float) -> Floats:
    """From the samples taken while the map stood, if there are any: the others trail behind."""
    t_ms, xy_px = look.t_ms[look.valid], look.xy_px[look.valid]
    if not track.first.holds(on_screen_px := np.median(xy_px, axis=0)):
        return np.asarray(on_screen_px)
    calm = track.changes_until(t_ms) == track.changes_until(t_ms - _CATCHING_UP_MS)
    used = calm if calm.sum() >= _FEWEST_CALM_SAMPLES else slice(None)
    place_first_px = np.median(track.to_first(t_ms[used], xy_px[used]), axis=0)
    return np.asarray(track.from_first(np.array([at_ms]), place_first_px)[0])
