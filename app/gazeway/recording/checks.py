"""What the set-up screen and `gazeway check` say before a session starts."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from gazeway.core.screen import Screen
from gazeway.recording.connection import NO_VIDEO, Connection
from gazeway.recording.history import LIVE_S
from gazeway.recording.live import LiveGaze
from gazeway.sessions.writing.spare import has_room_for_spare

Status = Literal["ok", "warning", "failed"]

MOST_LOSS = 0.3
# Pixels are square. Past this, a side was mistyped or the picture is stretched.
_MOST_STRETCH = 0.03
_LEAST_RATE_SHARE = 0.8
_LEAST_RATE_HZ = 24.0
_LEAST_FRAME_RATE_HZ = 12.0
_LONGEST_ROUND_TRIP_S = 0.01
_LONGEST_DELAY_S = 0.5
# A sample that seems to arrive this long before it was taken shows that the clocks disagree.
_EARLIEST_ARRIVAL_S = -0.02
_LEAST_FREE_BYTES = 50e6
# An hour at 1000 Hz, and an hour of video. Twice, as finishing makes a copy.
_HOUR_BYTES, _VIDEO_HOUR_BYTES = 2 * 0.4e9, 2 * 15e9


@dataclass(frozen=True)
class Check:
    name: Literal["link", "rate", "clock", "markers", "disk", "monitor"]
    # A session should not start while a check has failed.
    status: Status
    text: str


def tracker_checks(connection: Connection) -> list[Check]:
    """Link, rate, clock and, for a head-mounted tracker, markers: all over the last two seconds."""
    live = connection.live()
    if trouble := connection.why_wrong_stamps():
        checks = [
            Check("link", "ok", "Samples arrive."),
            Check("rate", "warning", "It cannot be told from these time stamps."),
            Check("clock", "failed", trouble),
        ]
    else:
        checks = [_link(connection, live), _rate(connection, live), _clock(connection)]
    return [*checks, _markers(connection, live)] if connection.scene else checks


def disk_check(folder: Path, *, keep_video: bool = False) -> Check:
    """Check that a session can be saved in this folder.

    The folder need not exist yet. This touches the disk, which may be a slow one on a network.
    """
    try:
        existing = next(each for each in (folder.absolute(), *folder.absolute().parents) if each.exists())
        free_bytes = shutil.disk_usage(existing).free
    except (OSError, StopIteration):
        return Check("disk", "failed", f"{folder} cannot be reached. Choose another folder.")
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        return Check("disk", "failed", f"Nothing can be saved in {existing}. Choose another folder.")
    free = f"{free_bytes / 1e9:.1f} GB free" if free_bytes >= 1e9 else f"{free_bytes / 1e6:.0f} MB free"
    if free_bytes < _LEAST_FREE_BYTES:
        return Check("disk", "failed", f"Only {free}. Make room, or choose another folder.")
    hour_bytes = _VIDEO_HOUR_BYTES if keep_video else _HOUR_BYTES
    if free_bytes < hour_bytes:
        return Check("disk", "warning", f"Only {free}, which a long session may fill.")
    if not has_room_for_spare(hour_bytes / 2):
        text = "The system's disk is too full for the spare copy that saves a deleted recording. Free some."
        return Check("disk", "warning", text)
    return Check("disk", "ok", f"{free}.")


def monitor_check(screen: Screen, monitor_px: tuple[int, int] | None, *, confirmed: bool) -> Check:
    """Check the session's screen against the monitor.

    `monitor_px` is None if there is no display. `confirmed`: someone vouched for size and distance.
    """
    size = f"{screen.width_px}x{screen.height_px} px"
    described = f"{size}, {screen.width_mm:.0f}x{screen.height_mm:.0f} mm, {screen.distance_mm:.0f} mm away"
    if monitor_px not in (None, screen.size_px):
        text = f"The session needs {size}, which this monitor does not have. Choose another, or change it."
        return Check("monitor", "failed", text)
    if doubt := why_not_square(screen):
        return Check("monitor", "warning", doubt)
    if not confirmed:
        return Check("monitor", "warning", f"{described} is assumed. Angles are wrong unless it is right.")
    return Check("monitor", "ok", f"{described}.")


def why_not_square(screen: Screen) -> str:
    """Question a size in millimetres that does not have the resolution's shape. Empty if it has."""
    square_mm = screen.height_px * screen.mm_per_px
    if abs(screen.height_mm / square_mm - 1) <= _MOST_STRETCH:
        return ""
    return (
        f"With {screen.width_px}x{screen.height_px} px on {screen.width_mm:.0f}x{screen.height_mm:.0f} mm "
        f"the pixels are not square: at this width, the height would be {square_mm:.0f} mm. "
        "Measure again, or use the monitor's native resolution."
    )


def _link(connection: Connection, live: LiveGaze) -> Check:
    if trouble := connection.why_no_gaze():
        return Check("link", "failed", trouble)
    if connection.is_mouse:
        return Check("link", "ok", "The pointer stands in for the gaze.")
    if trouble := gaze_lost(connection, live):
        return Check("link", "warning", trouble)
    if skipped := connection.acquisition.skipped:
        return Check("link", "warning", f"Gaze arrives, but unreadable messages were skipped: {skipped}.")
    return Check("link", "ok", "Gaze arrives.")


def gaze_lost(connection: Connection, live: LiveGaze) -> str:
    """Name the main cause, if the tracker gives too little usable gaze. Markers have their own check."""
    size = "{}x{} px".format(*connection.screen.size_px)
    causes = {
        "The eyes are lost in {:.0%} of the samples. Check the participant's position.": live.eye_loss,
        "The gaze is frozen on one position in {:.0%} of the samples, which count as lost. "
        "Check the participant's position, and the tracker's software.": live.frozen_loss,
        f"The gaze is off the screen of {size} in {{:.0%}} of the samples, which count as lost. "
        "If the participant is looking at it, check the calibration and the units.": live.off_screen_loss,
    }
    if sum(causes.values()) <= MOST_LOSS or not len(live.age_s) or connection.is_mouse:
        return ""
    text, share = max(causes.items(), key=lambda cause: cause[1])
    return text.format(share)


def _rate(connection: Connection, live: LiveGaze) -> Check:
    stated_hz = connection.info.rate_hz
    if not live.rate_hz:
        return Check("rate", "warning", "There are no samples to count.")
    if stated_hz and live.rate_hz < _LEAST_RATE_SHARE * stated_hz:
        text = f"{live.rate_hz:.0f} Hz in place of {stated_hz:.0f}. Check the link, and close other programs."
        return Check("rate", "warning", text)
    if live.rate_hz < _LEAST_RATE_HZ:
        return Check("rate", "warning", f"{live.rate_hz:.0f} Hz is too slow to find fixations reliably.")
    return Check("rate", "ok", f"{live.rate_hz:.0f} Hz.")


def _clock(connection: Connection) -> Check:
    acquisition, since_s = connection.acquisition, connection.clock() - LIVE_S
    rows = acquisition.samples.since(since_s)
    delays_s = rows["arrival_time_s"] - rows["host_time_s"]
    if not np.isfinite(delays_s).any():
        return Check("clock", "warning", "There are no samples to time.")
    delay_s = float(np.nanmedian(delays_s))
    if not _EARLIEST_ARRIVAL_S < delay_s < _LONGEST_DELAY_S:
        text = f"Samples arrive {delay_s * 1000:.0f} ms after their time stamps. The clocks may disagree."
        return Check("clock", "warning", text)
    if any(jump.host_time_s > since_s for jump in acquisition.clock_jumps):
        return Check("clock", "warning", "The tracker's clock has just been reset. Times go on unbroken.")
    trips_s = [each.round_trip_s for each in acquisition.clock_offsets if each.round_trip_s > 0]
    if trips_s and min(trips_s) > _LONGEST_ROUND_TRIP_S:
        text = f"Times are known only to {min(trips_s) * 500:.0f} ms. Use a cable, or a quieter network."
        return Check("clock", "warning", text)
    return Check("clock", "ok", f"Samples arrive {max(delay_s, 0) * 1000:.0f} ms after they are taken.")


def _markers(connection: Connection, live: LiveGaze) -> Check:
    assert connection.scene
    view, rate_hz = connection.scene.view, connection.scene.rate_hz
    if view is None:
        return Check("markers", "failed", NO_VIDEO)
    if trouble := markers_lost(connection, live):
        return Check("markers", "warning", trouble)
    if view.marker_count < 4:
        return Check("markers", "warning", f"Only {view.marker_count} of the 4 markers can be seen.")
    if 0 < rate_hz < _LEAST_FRAME_RATE_HZ:
        text = f"Only {rate_hz:.0f} frames a second are searched, too few for a moving head."
        return Check("markers", "warning", f"{text} Close other programs.")
    return Check("markers", "ok", f"All 4 are seen, in {rate_hz:.0f} frames a second.")


def markers_lost(connection: Connection, live: LiveGaze) -> str:
    """Say which markers fail, and what that costs.

    Empty if all is well, as it always is with a tracker that needs no markers.
    """
    if connection.scene is None:
        return ""
    if (view := connection.scene.view) is None:
        return NO_VIDEO
    if view.marker_count <= 2:
        cause = "Too few markers are seen"
    elif connection.scene.rate_hz < _LEAST_FRAME_RATE_HZ:
        cause = "Too few frames are searched"
    else:
        cause = "The markers do not tell where the screen is"
    lost = f"{cause}, so {live.marker_loss:.0%} of the gaze is missing."
    return " ".join([lost] * (live.marker_loss > MOST_LOSS) + list(view.troubles))
