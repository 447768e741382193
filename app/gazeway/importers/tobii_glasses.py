"""A Tobii Pro Glasses 3 recording, as its folder lies on the card: scene gaze with its video."""

import json
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gazeway.core.arrays import Floats
from gazeway.core.decoding import read_whole
from gazeway.core.errors import GazewayError
from gazeway.core.samples import TrackerInfo
from gazeway.core.tables import are_few
from gazeway.core.text import counted
from gazeway.importers import vendor_tables as vendor
from gazeway.importers.recording import Answers, Imported, timed_samples

if TYPE_CHECKING:
    from gazeway.trackers.cameras import CameraFile

_MAX_INFO_BYTES = 1_000_000
_WRONG_SHAPE = (ValueError, TypeError, LookupError, AttributeError, RecursionError)
_NOT_SEEN = (np.nan, np.nan)


def is_glasses_3(_path: Path, head: str) -> bool:
    return bool(re.match(r'\{[^\n]*"type"\s*:\s*"gaze"', head)) and '"timestamp"' in head


def read_glasses_3(path: Path, answers: Answers) -> list[Imported]:
    """Read `gazedata.gz`. Its times, and those of the events, count from the video's start."""
    from gazeway.importers.scene_video import Video, find_screen, no_video

    if not (video := answers.video or path.with_name("scenevideo.mp4")).is_file() and not answers.video:
        raise no_video(path, "scenevideo.mp4")
    rows, remarks = _gaze_rows(path)
    info = _json(path.with_name("recording.g3"))
    scene, found = find_screen([Video(video)], _camera(info, path.with_name("recording.g3")), None, answers)
    samples = timed_samples(rows[:, 0])
    size_px = scene.camera.width_px, scene.camera.height_px
    vendor.set_gaze(samples, "", rows[:, 1:3] * size_px)
    samples["left_pupil"], samples["right_pupil"] = np.where(rows[:, 3:] > 0, rows[:, 3:], np.nan).T
    notes = _events(path.with_name("eventdata.gz"))
    started_unix_s = None
    with suppress(*_WRONG_SHAPE):
        started_unix_s = datetime.fromisoformat(info["created"]).timestamp()
    return [
        Imported(
            samples,
            TrackerInfo("Tobii Pro Glasses 3", "scene", pupil_unit="mm"),
            trials=vendor.annotated_spans(notes, samples["host_time_s"]),
            notes=notes,
            participant=str(_json(path.parent / "meta" / "participant").get("name") or ""),
            started_unix_s=started_unix_s,
            scene=scene,
            remarks=[*remarks, *found],
        )
    ]


def _gaze_rows(path: Path) -> tuple[Floats, list[str]]:
    """Time, x and y as fractions of the picture, and both pupils. A sample without gaze lacks them."""
    rows, broken = [], []
    for number, line in enumerate(read_whole(path, vendor.MAX_EXPORT_BYTES).splitlines(), 1):
        try:
            if line.strip() and (entry := json.loads(line))["type"] == "gaze":
                data = entry.get("data") or {}
                x, y = data.get("gaze2d") or _NOT_SEEN
                pupils = ((data.get(f"eye{eye}") or {}).get("pupildiameter", np.nan) for eye in vendor.EYES)
                rows.append(tuple(map(float, (entry["timestamp"], x, y, *pupils))))
        except _WRONG_SHAPE:
            broken.append(number)
    if not rows or not are_few(len(broken), len(rows)):
        raise GazewayError(
            f"{path} is damaged from line {min(broken, default=1)}. Copy it from the card again."
        )
    return np.array(rows), [f"{counted(len(broken), 'broken line')} left out."] * bool(broken)


def _events(path: Path) -> list[tuple[float, str]]:
    """Those that were sent through the glasses' API. The sync port's signals are passed over."""
    notes = []
    for line in read_whole(path, vendor.MAX_EXPORT_BYTES).splitlines() if path.is_file() else ():
        with suppress(*_WRONG_SHAPE):
            if (entry := json.loads(line))["type"] == "event":
                notes.append((float(entry["timestamp"]), str(entry["data"]["tag"])))
    return sorted(notes)


def _json(path: Path) -> dict[str, Any]:
    """Empty for a file that is absent. The recording can be read without it, but not with a wrong one."""
    try:
        return dict(json.loads(read_whole(path, _MAX_INFO_BYTES))) if path.is_file() else {}
    except _WRONG_SHAPE as error:
        raise GazewayError(f"{path} is damaged. Copy it from the card again, or remove it.") from error


def _camera(info: dict[str, Any], path: Path) -> "CameraFile | None":
    """The factory's calibration, in OpenCV's terms. Its skew is left out."""
    from gazeway.trackers.cameras import CameraFile, Lens

    try:
        lens = info["scenecamera"]["camera-calibration"]
        (fx, fy), (cx, cy), (width_px, height_px) = (
            lens[name] for name in ("focal-length", "principal-point", "resolution")
        )
        k1, k2, k3 = lens["radial-distortion"]
        opencv = {
            "camera_matrix": [fx, 0, cx, 0, fy, cy, 0, 0, 1],
            "dist_coefs": [k1, k2, *lens["tangential-distortion"], k3],
        }
        return CameraFile(path, {(int(width_px), int(height_px)): Lens.model_validate(opencv)})
    except _WRONG_SHAPE:
        return None  # The import says that the lens is unknown.
