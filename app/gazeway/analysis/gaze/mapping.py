"""A whole session's samples on the screen, before any correction."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from weakref import WeakKeyDictionary

import numpy as np

from gazeway.core.arrays import Bools, Ints, within
from gazeway.core.artefacts import frozen
from gazeway.core.gaze import Gaze
from gazeway.core.markers import Camera
from gazeway.core.timing import sample_interval_ms
from gazeway.sessions.model import Session
from gazeway.trackers.cameras import CameraFile
from gazeway.trackers.eyes import covered_by_other_eye


@dataclass(frozen=True, eq=False)
class MappedSession:
    # The raw samples that `gaze` holds: all but one eye's poor ones beside the other's good ones.
    rows: Ints
    gaze: Gaze
    # For each sample: whether the tracker gave gaze, and with a head-mounted one, the markers that placed it.
    eye_seen: Bools
    marker_count: Ints | None
    # The tracker only repeated its last position. Such a sample has none in `gaze`.
    frozen: Bools
    # For each part.
    intervals_ms: tuple[float, ...]
    # How far the lens model leaves the markers from their places, in the median frame. NaN without markers.
    fit_error_px: float


_mapped: WeakKeyDictionary[Session, tuple[CameraFile | None, MappedSession]] = WeakKeyDictionary()


def mapped_session(session: Session, camera_file: CameraFile | None) -> MappedSession:
    """Kept with the session in memory, so that every trial and export draws on one mapping."""
    kept = _mapped.get(session)
    if kept is None or kept[0] != camera_file:
        kept = _mapped[session] = camera_file, _map(session, camera_file)
    return kept[1]


def part_spans_ms(session: Session) -> list[tuple[float, float]]:
    """Each part, up to the start of the next."""
    starts_ms = [part.start_ms for part in session.parts[1:]]
    return list(zip([-np.inf, *starts_ms], [*starts_ms, np.inf], strict=True))


def _map(session: Session, camera_file: CameraFile | None) -> MappedSession:
    samples = session.samples
    rows = np.flatnonzero(~covered_by_other_eye(samples.rows))
    # Mostly all count, and then need no copy.
    kept = rows if len(rows) < len(samples.t_ms) else slice(None)
    t_ms = samples.t_ms[kept]
    raw = Gaze(t_ms, np.column_stack([samples.rows["x_px"][kept], samples.rows["y_px"][kept]]))
    intervals_ms = tuple(sample_interval_ms(t_ms[within(t_ms, *span)]) for span in part_spans_ms(session))
    eye_seen = raw.valid
    # A mouse does keep still. An anonymous copy does not say which simulated tracker it had.
    tracker = session.header.tracker
    may_rest = tracker.name == "mouse" or (tracker.simulated and session.header.anonymous)
    stuck = frozen(t_ms, raw.xy_px) & (not may_rest)
    raw.xy_px[stuck] = np.nan
    if not session.header.head_mounted:
        return MappedSession(rows, raw, eye_seen, None, stuck, intervals_ms, np.nan)

    # Only this needs OpenCV.
    from gazeway.markers.mapping import ScreenMapping

    xy_px, marker_count = np.full_like(raw.xy_px, np.nan), np.zeros(len(raw), np.int64)
    frames, layout = session.marker_frames, session.header.markers
    errors_px: list[float] = []
    for start_ms, end_ms, camera in camera_spans(session, camera_file):
        seen, taken = within(frames.t_ms, start_ms, end_ms), within(t_ms, start_ms, end_ms)
        if layout and seen.stop > seen.start:
            mapping = ScreenMapping(frames.t_ms[seen] / 1000, frames.corners_scene_px[seen], camera, layout)
            xy_px[taken], marker_count[taken] = mapping.to_screen(t_ms[taken] / 1000, raw.xy_px[taken])
            errors_px += mapping.fit_error_px[np.isfinite(mapping.fit_error_px)].tolist()
    fit_error_px = float(np.median(errors_px)) if errors_px else np.nan
    return MappedSession(rows, Gaze(t_ms, xy_px), eye_seen, marker_count, stuck, intervals_ms, fit_error_px)


def camera_spans(session: Session, camera_file: CameraFile | None) -> Iterator[tuple[float, float, Camera]]:
    """From when to when each model of the scene camera holds: the stored ones, or else the file's."""
    for part, (start_ms, end_ms) in enumerate(part_spans_ms(session), 1):
        seen = (change for change in session.cameras if change.part == part)
        changes = [next(same) for _, same in groupby(seen, lambda change: change.camera)]
        edges_ms = [start_ms, *(change.t_ms for change in changes[1:]), end_ms]
        for index, change in enumerate(changes):
            size_px = change.camera.width_px, change.camera.height_px
            camera = camera_file.camera(*size_px) if camera_file else change.camera
            yield edges_ms[index], edges_ms[index + 1], camera
