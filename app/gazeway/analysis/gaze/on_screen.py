"""From a session's raw samples to gaze on the screen."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazeway.analysis.gaze.corrections import CorrectionChange, correction_changes
from gazeway.analysis.gaze.mapping import mapped_session
from gazeway.analysis.gaze.settings import AS_RECORDED, GazeSettings
from gazeway.core.arrays import Bools, Floats, Ints, within
from gazeway.core.artefacts import off_screen
from gazeway.core.gaze import Gaze
from gazeway.sessions.model import Session

# The fewest markers that place gaze at all, and then with doubt.
DOUBTFUL_MARKERS = 2


@dataclass(frozen=True, eq=False)
class ScreenGaze(Gaze):
    """Gaze in the screen's plane, with what each sample went through on its way there."""

    rows: Ints  # of the session's raw samples
    uncorrected_px: Floats
    eye_seen: Bools
    # None unless the tracker is head-mounted.
    marker_count: Ints | None
    frozen: Bools
    off_screen: Bools

    @property
    def on_screen(self) -> Gaze:
        """What fixations and measures are made of: gaze beside the screen is lost here."""
        return Gaze(self.t_ms, np.where(self.off_screen[:, None], np.nan, self.xy_px))

    @property
    def lost_to_markers(self) -> Bools:
        """The tracker gave gaze, but too few markers were in sight to place it."""
        return self.eye_seen & ~self.valid & ~self.frozen


def screen_gaze(
    session: Session,
    start_ms: float = -np.inf,
    end_ms: float = np.inf,
    settings: GazeSettings = AS_RECORDED,
) -> ScreenGaze:
    """The one way to screen gaze: through the markers, if any, and then the correction in force."""
    mapped = mapped_session(session, settings.camera)
    taken = within(mapped.gaze.t_ms, start_ms, end_ms)
    t_ms, uncorrected_px = mapped.gaze.t_ms[taken], mapped.gaze.xy_px[taken]
    xy_px = uncorrected_px.copy()
    for change, following in pairwise(
        [*correction_changes(session, settings), CorrectionChange(np.inf, None)]
    ):
        if change.correction:
            held = within(t_ms, change.t_ms, following.t_ms)
            xy_px[held] = change.correction.apply(xy_px[held])
    marker_count = None if mapped.marker_count is None else mapped.marker_count[taken]
    return ScreenGaze(
        *(t_ms, xy_px, mapped.rows[taken], uncorrected_px, mapped.eye_seen[taken], marker_count),
        frozen=mapped.frozen[taken],
        off_screen=off_screen(xy_px, session.header.screen),
    )


def every_sample(
    session: Session, settings: GazeSettings = AS_RECORDED, start_ms: float = -np.inf, end_ms: float = np.inf
) -> ScreenGaze:
    """A row for each raw sample. One that `screen_gaze` leaves out is lost here."""
    gaze, raw = (
        screen_gaze(session, start_ms, end_ms, settings),
        within(session.samples.t_ms, start_ms, end_ms),
    )
    if (count := raw.stop - raw.start) == len(gaze):
        return gaze

    def spread(values: NDArray[Any], fill: float) -> NDArray[Any]:
        whole = np.full((count, *values.shape[1:]), fill, values.dtype)
        whole[gaze.rows - raw.start] = values
        return whole

    return ScreenGaze(
        session.samples.t_ms[raw],
        spread(gaze.xy_px, np.nan),
        np.arange(raw.start, raw.stop),
        spread(gaze.uncorrected_px, np.nan),
        spread(gaze.eye_seen, False),
        None if gaze.marker_count is None else spread(gaze.marker_count, 0),
        spread(gaze.frozen, False),
        spread(gaze.off_screen, False),
    )


def span_at(t_ms: Floats, spans_ms: list[tuple[float, float]]) -> Ints:
    """For each time, the index of the span (start, end) that holds it, or -1. Spans come in order."""
    start_ms, end_ms = np.reshape(spans_ms, (-1, 2)).T
    latest = np.searchsorted(start_ms, t_ms, side="right") - 1
    return np.where(t_ms < np.append(end_ms, -np.inf)[latest], latest, -1)
