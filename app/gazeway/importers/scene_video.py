"""Finds the markers in another tool's scene video, so that its gaze can be mapped to the screen."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from gazeway.core.arrays import Floats, Rows
from gazeway.core.errors import GazewayError
from gazeway.core.files import explaining_disk_errors
from gazeway.core.markers import MARKER_FRAME, Camera, MarkerLayout
from gazeway.core.screen import Screen
from gazeway.importers.recording import Answers, SceneMarkers
from gazeway.markers.detection import MarkerDetector
from gazeway.markers.fitting import FEWEST_MARKERS, fit_frames
from gazeway.markers.layout import drawn_layout
from gazeway.sessions.reader import read_session
from gazeway.trackers.cameras import CameraFile, CameraName, default_camera, read_camera_file

MAX_VIDEO_SIDE_PX = 8192
# MP4 and QuickTime, AVI, Matroska, Motion JPEG. A playlist under such a name would open other files.
_CONTAINERS = re.compile(rb"....(ftyp|moov|mdat|wide)|RIFF....AVI |\x1a\x45\xdf\xa3|\xff\xd8\xff", re.DOTALL)
# Encoders drop this many frames at the end.
_SPARE_FRAMES = 2


@dataclass(frozen=True, eq=False)
class Video:
    path: Path
    # Each frame's time on the gaze's clock. With None, the video's own times count.
    times_s: Floats | None = None


def no_video(path: Path, expected: str) -> GazewayError:
    return GazewayError(
        f"{path} holds scene gaze without video: its positions are in the scene camera's picture, not on "
        f"the screen. Put the scene video ({expected}) beside it or name it with --video, or import gaze "
        "that the maker's software has mapped to a surface."
    )


def find_screen(
    videos: Sequence[Video],
    camera_file: Path | CameraFile | None,
    camera_name: CameraName | None,
    answers: Answers,
) -> tuple[SceneMarkers, list[str]]:
    """The markers in the parts of one video, and remarks for the user."""
    layout = _named_layout(answers.markers, answers.screen_px) if answers.markers else None
    with _opened(videos[0].path) as capture:
        size_px = _size_px(capture)
    file = answers.camera or camera_file
    lenses = read_camera_file(file) if isinstance(file, Path) else file
    camera = lenses.camera(*size_px) if lenses else default_camera(camera_name, *size_px)
    parts: list[Rows] = []
    for video in videos:
        parts.append(
            _marker_frames(video, size_px, lambda share: answers.progress((len(parts) + share) / len(videos)))
        )
    frames = np.concatenate(parts)
    placed = np.isfinite(frames["corners_scene_px"][:, :, 0, 0]).sum(axis=1) >= FEWEST_MARKERS
    if not placed.any():
        raise GazewayError(
            f"No frame of {videos[0].path} shows two of the screen's markers (AprilTag 36h11, ids 0 to 3), "
            "so its gaze cannot be placed on the screen. Map it to a surface in the maker's software."
        )
    if known := layout or (answers.screen_px and drawn_layout(Screen(*answers.screen_px))):
        _check_fit(videos[0].path, frames["corners_scene_px"].astype(float), camera, known)
    places = f"as in {answers.markers.name}" if answers.markers else "where Gazeway draws them on this screen"
    remarks = [
        f"Markers were found in {placed.sum()} of {len(frames)} scene frames, and taken to be {places}."
    ]
    if camera.source != "file":
        used = "the maker's usual model" if camera.source == "default" else "one without distortion"
        remarks.append(f"The camera's lens is unknown, so {used} is a guess. Name its file with --camera.")
    return SceneMarkers(frames, camera, layout), remarks


def _named_layout(session: Path, screen_px: tuple[int, int] | None) -> MarkerLayout:
    header = read_session(session).header
    if not header.markers:
        fault = "without markers"
    elif screen_px not in (None, header.screen.size_px):
        fault = f"on a screen of {header.screen.width_px}x{header.screen.height_px} px"
    else:
        return header.markers
    raise GazewayError(f"{session} was recorded {fault}. Name a session with the video's screen and markers.")


def _check_fit(video: Path, corners_scene_px: Floats, camera: Camera, layout: MarkerLayout) -> None:
    """Two markers fit many layouts, so a wrong one would give wrong gaze wherever only two are seen."""
    telling = corners_scene_px[np.isfinite(corners_scene_px[:, :, 0, 0]).sum(axis=1) > FEWEST_MARKERS]
    used = fit_frames(telling[:: len(telling) // 200 + 1], camera, layout).used.sum(axis=1)
    if len(used) and (used > FEWEST_MARKERS).mean() < 0.1:
        raise GazewayError(
            f"The markers in {video} do not stand where they were expected. Check the screen's size in "
            "pixels. If they are printed, name a session recorded with the same ones: --markers SESSION."
        )


@contextmanager
def _opened(path: Path) -> Iterator[cv2.VideoCapture]:
    unreadable = GazewayError(f"{path} is no readable video. Copy it again, or convert it to MP4.")
    with (
        explaining_disk_errors(f"{path} cannot be read", "Check its name and folder."),
        path.open("rb") as file,
    ):
        if not _CONTAINERS.match(file.read(12)):
            raise unreadable
    capture = cv2.VideoCapture(str(path.resolve()))
    try:
        if not capture.isOpened():
            raise unreadable
        if max(_size_px(capture)) > MAX_VIDEO_SIDE_PX:
            raise GazewayError(
                f"{path} is over {MAX_VIDEO_SIDE_PX} px wide or high. Give the scene camera's video."
            )
        yield capture
    finally:
        capture.release()


def _size_px(capture: cv2.VideoCapture) -> tuple[int, int]:
    return int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))


@dataclass(frozen=True)
class _Search:
    path: Path
    modified_ns: int
    progress: Callable[[float], object] = field(compare=False)


# The file is read again with each answer that the user gives, and a search takes minutes.
@lru_cache(maxsize=32)
def _searched(search: _Search) -> Rows:
    detector, found = MarkerDetector(), []
    with _opened(search.path) as capture:
        expected = max(1.0, capture.get(cv2.CAP_PROP_FRAME_COUNT))
        while (read := capture.read())[0]:
            gray = np.asarray(cv2.cvtColor(read[1], cv2.COLOR_BGR2GRAY), np.uint8)
            found.append((capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, detector.find(gray)))
            search.progress(min(1.0, len(found) / expected))
    return np.array(found, MARKER_FRAME)


def _marker_frames(video: Video, size_px: tuple[int, int], progress: Callable[[float], object]) -> Rows:
    with _opened(video.path) as capture:
        if _size_px(capture) != size_px:
            raise GazewayError(f"{video.path} differs in size from the first part. Import each with --video.")
    frames = _searched(_Search(video.path.resolve(), video.path.stat().st_mtime_ns, progress)).copy()
    if video.times_s is not None:
        if abs(len(frames) - len(video.times_s)) > _SPARE_FRAMES:
            raise GazewayError(
                f"{video.path} has {len(frames)} frames, but its timestamps are for {len(video.times_s)}. "
                "Give the video as it was recorded, not cut or converted, with its own timestamps."
            )
        frames = frames[: len(video.times_s)]
        frames["host_time_s"] = video.times_s[: len(frames)]
    return frames
