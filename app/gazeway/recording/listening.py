"""What a tracker sends in a few seconds, with no session."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gazeway.core.arrays import Floats
from gazeway.core.artefacts import frozen, off_screen
from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.recording.checks import Check, disk_check, monitor_check, tracker_checks
from gazeway.recording.connection import GAZE_WAIT_S, Connection
from gazeway.recording.history import rate_of_hz
from gazeway.recording.live import LONGEST_HOLD_MS, taken_between
from gazeway.recording.specs import Setting, TrackerSpec
from gazeway.recording.stamps import TIMING_S
from gazeway.trackers.gazepoint import GazepointOptions, GazepointTracker, other_screen


@dataclass(frozen=True)
class Heard:
    """What a tracker sent. The fields are the keys of `gazeway check --json`."""

    tracker: str
    simulated: bool
    samples: int
    # Those in which the tracker found the eyes, less the frozen ones and those off the screen.
    valid_samples: int
    frozen_samples: int
    off_screen_samples: int
    rate_hz: float
    # On a screen of `screen_px`. Glasses have one only while they see the markers.
    median_px: tuple[float, float] | None
    screen_px: tuple[int, int]
    # Where glasses' markers were taken to be: "drawn" or "printed".
    markers: str | None
    median_scene_px: tuple[float, float] | None
    scene_rate_hz: float | None
    markers_seen: int | None
    skipped_messages: int
    clock_jumps: int
    checks: list[Check]

    @property
    def failure(self) -> str:
        return next((check.text for check in self.checks if check.status == "failed"), "")


def listen(
    spec: TrackerSpec,
    setting: Setting,
    duration_s: float,
    folder: Path,
    *,
    knows_px: bool,
    confirmed: bool,
    meanwhile: Callable[[], None] = lambda: None,
) -> Heard:
    """Listen for `duration_s`, from when a session could start. `folder` is where sessions would go.

    Unless the screen's resolution is known, a tracker that tells its own is taken at its word.
    """

    def wait(limit_s: float, done: Callable[[], object]) -> None:
        deadline_s = time.monotonic() + limit_s
        while not done() and time.monotonic() < deadline_s:
            meanwhile()
            time.sleep(0.02)

    if spec.name == "mouse":
        raise GazewayError("The mouse needs a window, and no check. Name a tracker, or use `gazeway record`.")
    # The screens are compared afterwards, so that the figures are given either way.
    compares = isinstance(spec.options, GazepointOptions) and spec.options.check_screen
    tracker = (replace(spec, options=GazepointOptions(check_screen=False)) if compares else spec).build(
        setting
    )
    connection = Connection(tracker, setting, keep_s=duration_s + 4 * GAZE_WAIT_S).start()
    try:
        samples, scene = connection.acquisition.samples, connection.scene
        # Video takes longer to start than gaze.
        wait(GAZE_WAIT_S, lambda: len(samples.since(-np.inf)) and (scene is None or scene.view))
        start_s = setting.clock()
        end_s = start_s + duration_s
        if len(samples.since(-np.inf)):
            wait(duration_s + GAZE_WAIT_S, lambda: connection.has_all_until(end_s))
            connection.wait_for_gaze(TIMING_S)
        checks = [*tracker_checks(connection), disk_check(folder)]
        view, scene_rate_hz = (scene.view, round(scene.rate_hz, 1)) if scene else (None, None)
    finally:
        connection.close()
    t_s = samples.since(-np.inf)["host_time_s"]
    if ((t_s >= start_s) & (t_s < end_s)).sum() < 2:
        # A sender that has already stopped, or whose stamps lag: all that came is counted.
        start_s, end_s = -np.inf, np.inf
    t_s = t_s[(t_s >= start_s) & (t_s < end_s)]
    taken_s, xy_px = taken_between(samples, start_s, end_s)
    screen, gaze_px = setting.screen, connection.gaze.between(start_s, end_s).xy_px
    tracked_px = tracker.tracked_px if isinstance(tracker, GazepointTracker) else None
    if tracked_px and not knows_px:
        gaze_px = gaze_px * tracked_px / screen.size_px
        screen = _with_resolution(screen, tracked_px)
    if compares and (trouble := other_screen(tracked_px, screen)):
        checks.append(Check("monitor", "failed", trouble))
    else:
        check = monitor_check(screen, None, confirmed=confirmed)
        if isinstance(tracker, GazepointTracker) and tracker.tracked_origin_px:
            place = "Gazepoint Control tracks the monitor at {}, {}.".format(*tracker.tracked_origin_px)
            check = replace(check, text=f"{check.text} {place}")
        checks.append(check)
    is_frozen = frozen(taken_s * 1000, xy_px, LONGEST_HOLD_MS)
    is_off = off_screen(gaze_px, screen) & ~is_frozen
    return Heard(
        tracker=connection.info.name,
        simulated=connection.info.simulated,
        samples=len(t_s),
        valid_samples=int((np.isfinite(xy_px).all(axis=1) & ~is_frozen & ~is_off).sum()),
        frozen_samples=int(is_frozen.sum()),
        off_screen_samples=int(is_off.sum()),
        rate_hz=round(rate_of_hz(t_s), 1),
        median_px=_median_px(gaze_px),
        screen_px=screen.size_px,
        markers=setting.markers.placement if setting.markers else None,
        median_scene_px=_median_px(xy_px) if scene and view else None,
        scene_rate_hz=scene_rate_hz,
        markers_seen=view.marker_count if view else None,
        skipped_messages=connection.acquisition.skipped,
        clock_jumps=len(connection.acquisition.clock_jumps),
        checks=checks,
    )


def _with_resolution(screen: Screen, size_px: tuple[int, int]) -> Screen:
    """As wide as before, with square pixels."""
    return Screen(*size_px, screen.width_mm, screen.width_mm * size_px[1] / size_px[0], screen.distance_mm)


def _median_px(xy_px: Floats) -> tuple[float, float] | None:
    valid_px = xy_px[np.isfinite(xy_px).all(axis=1)]
    if not len(valid_px):
        return None
    x_px, y_px = np.median(valid_px, axis=0).round(2).tolist()
    return x_px, y_px
