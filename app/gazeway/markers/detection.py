"""Finds AprilTag 36h11 markers in a scene camera's frames."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeway.core.arrays import Floats
from gazeway.markers.edges import refine_corners
from gazeway.markers.fitting import sides_of

Gray = NDArray[np.uint8]
# A marker's id, and its corners (4, 2).
Tag = tuple[int, Floats]

# Even while all four are followed, so that the detector cannot stay with a copy of them.
_WHOLE_SEARCH_EVERY = 15
# A marker that is gone is still sought in its old place for this many frames.
_REMEMBERED_FRAMES = 90
# A region is scaled so that the marker in it has this side.
_CLOSE_UP_SIDE_PX = 56
_MOST_COPIES = 3


class MarkerDetector:
    """Follows four markers, from `first_id` on, through the frames of one camera.

    It looks first where each was last seen, which is quick, and then at the whole frame. While a marker is
    missing, each frame gets one more kind of search, so that no frame takes long. One that helps is kept.
    """

    def __init__(self, first_id: int = 0) -> None:
        self._ids = range(first_id, first_id + 4)
        self._last_px = np.full((4, 4, 2), np.nan)
        self._missed = np.zeros(4, int)
        self._frames = self._searches = 0

    def find(self, gray: Gray) -> Floats:
        """Corners (marker, corner, xy) in scene pixels. NaN for a marker that was not found."""
        gray = np.ascontiguousarray(gray)
        found_px = np.full((4, 4, 2), np.nan)
        self._look_closely(gray, found_px)
        followed = _seen(found_px)
        if not followed.all() or self._frames % _WHOLE_SEARCH_EVERY == 0:
            tags = [(self._ids[marker], found_px[marker]) for marker in np.flatnonzero(followed).tolist()]
            found_px = _choose(tags + _SEARCHES[self._searches % len(_SEARCHES)](gray), self._ids)
            if not (_seen(found_px) & ~followed).any():
                self._searches += 1
        seen = _seen(found_px)
        if (again := seen & _seen(self._last_px)).any():
            # Those that are hidden have moved with the others.
            self._last_px += np.median((found_px - self._last_px)[again], axis=(0, 1))
        if (seen & ~followed).any():
            self._look_closely(gray, found_px)
            seen = _seen(found_px)
        if seen.any():
            found_px[seen] = refine_corners(gray, found_px[seen])
        self._frames += 1
        self._missed = np.where(seen, 0, self._missed + 1)
        self._last_px[seen] = found_px[seen]
        self._last_px[self._missed > _REMEMBERED_FRAMES] = np.nan
        return found_px

    def _look_closely(self, gray: Gray, found_px: Floats) -> None:
        for marker in np.flatnonzero(_seen(self._last_px) & ~_seen(found_px)).tolist():
            found_px[marker] = _find_near(gray, self._last_px[marker], self._ids[marker])


def _seen(corners_px: Floats) -> NDArray[np.bool_]:
    return np.isfinite(corners_px[:, 0, 0])


@cache
def _reader(window_px: int, contrast: int) -> cv2.aruco.ArucoDetector:
    """A pixel is black if it is darker, by `contrast`, than the mean of the window around it."""
    parameters = cv2.aruco.DetectorParameters()
    parameters.adaptiveThreshWinSizeMin = parameters.adaptiveThreshWinSizeMax = window_px
    parameters.adaptiveThreshConstant = contrast
    # Else the outline of the white margin, on a dark bezel, is taken for the marker's own.
    parameters.minMarkerDistanceRate = 0.05
    parameters.perspectiveRemovePixelPerCell = 6
    parameters.perspectiveRemoveIgnoredMarginPerCell = 0.25
    return cv2.aruco.ArucoDetector(
        cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_APRILTAG_36h11), parameters
    )


def _read(gray: Gray, window_px: int, contrast: int) -> list[Tag]:
    corners, ids, _ = _reader(window_px, contrast).detectMarkers(gray)
    if ids is None:
        return []
    return [(int(i), np.asarray(c, float).reshape(4, 2)) for i, c in zip(ids.ravel(), corners, strict=True)]


def _sharpened(gray: Gray) -> Gray:
    return np.asarray(cv2.addWeighted(gray, 2.5, cv2.GaussianBlur(gray, (0, 0), 3), -1.5, 0))


def _darkened(gray: Gray) -> Gray:
    """Gives back to the black cells what glare has taken from them."""
    return np.asarray(cv2.LUT(gray, (np.linspace(0, 1, 256) ** 3 * 255).astype(np.uint8)))


def _without_glints(gray: Gray) -> Gray:
    """Thin bright lines and specks break a marker's black border."""
    return np.asarray(cv2.morphologyEx(gray, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)))


# For whole frames: markers that are ordinary, large or blurred, scratched, small, faint.
_SEARCHES: tuple[Callable[[Gray], list[Tag]], ...] = (
    lambda gray: _read(gray, 15, 7),
    lambda gray: _read(gray, 41, 7),
    lambda gray: _read(_without_glints(gray), 15, 3),
    lambda gray: _read(gray, 7, 7),
    lambda gray: _read(gray, 23, 4),
)
_CLOSE_SEARCHES: tuple[Callable[[Gray], list[Tag]], ...] = (
    lambda gray: _read(gray, 23, 12),
    lambda gray: _read(_sharpened(gray), 23, 12),
    lambda gray: _read(_darkened(gray), 23, 12),
    lambda gray: _read(_without_glints(gray), 15, 4),
)


def _find_near(gray: Gray, expected_px: Floats, tag_id: int) -> Floats:
    """In a close-up with its contrast stretched."""
    side_px, centre_px = float(sides_of(expected_px)), expected_px.mean(axis=0)
    box_px = np.clip([centre_px - 1.2 * side_px, centre_px + 1.2 * side_px], 0, gray.shape[::-1])
    (left, top), (right, bottom) = box_px.astype(int).tolist()
    if min(right - left, bottom - top) > max(side_px / 2, 8):
        zoom = _CLOSE_UP_SIDE_PX / side_px
        region = cv2.resize(gray[top:bottom, left:right], None, fx=zoom, fy=zoom)
        close_up = np.asarray(cv2.normalize(region, region, 0, 255, cv2.NORM_MINMAX), np.uint8)
        for search in _CLOSE_SEARCHES:
            for found_id, corners_px in search(close_up):
                if found_id == tag_id:
                    return np.asarray((corners_px + 0.5) / zoom - 0.5 + (left, top))
    return np.full((4, 2), np.nan)


def _distinct(tags: Sequence[Tag]) -> list[Tag]:
    """Without those that were found twice."""
    kept: list[Tag] = []
    for tag_id, corners_px in tags:
        near_px = sides_of(corners_px) / 2
        if not any(i == tag_id and np.abs(other_px - corners_px).max() < near_px for i, other_px in kept):
            kept.append((tag_id, corners_px))
    return kept


def _choose(tags: Sequence[Tag], ids: range) -> Floats:
    """One tag for each id. Among copies, the set that looks most like the corners of one near screen."""
    tags = sorted(_distinct(tags), key=lambda tag: -float(sides_of(tag[1])))
    copies = [
        [px for i, px in tags if i == wanted][:_MOST_COPIES] or [np.full((4, 2), np.nan)] for wanted in ids
    ]
    sets = [np.array(choice) for choice in product(*copies)]
    return sets[0] if len(sets) == 1 else min(sets, key=_oddness)


def _oddness(corners_px: Floats) -> float:
    """Low for large markers of one size, each with an edge that points at the next marker."""
    sizes = np.log(sides_of(corners_px))
    centres_px, marker = corners_px.mean(axis=1), np.arange(4)
    to_next = (np.roll(centres_px, -1, axis=0) - centres_px) @ (1, 1j)
    edges = (corners_px[marker, (marker + 1) % 4] - corners_px[marker, marker]) @ (1, 1j)
    turns = np.abs(np.angle(to_next * edges.conj()))
    return float(np.nansum(turns) + 4 * np.nanstd(sizes) - np.nanmean(sizes))
