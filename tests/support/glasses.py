"""Simulated scene frames, and how truly they are mapped."""

from unittest.mock import patch

import numpy as np

from gazeway.core.clock import ManualClock
from gazeway.core.markers import Camera, MarkerLayout
from gazeway.core.screen import Screen
from gazeway.markers.detection import _SEARCHES, MarkerDetector, _distinct
from gazeway.markers.edges import refine_corners
from gazeway.markers.layout import square
from gazeway.markers.mapping import ScreenMapping
from gazeway.rendering.displays import render_learning_markers
from gazeway.simulation.glasses import SimulatedGlasses

DESKTOP = Screen(1920, 1080, 531, 299, 650)
LARGE_CAMERA = Camera(
    1600, 1200, 890, 890, 812, 594, (-0.13, 0.11, 0, 0, 0, 0.17, 0.05, 0.03), source="device"
)
FISHEYE = Camera(1280, 720, 700, 700, 650, 350, (-0.04, 0.01, -0.003, 0.001), "fisheye", "device")
# Of 45 mm, around DESKTOP. One was stuck on askew.
PRINTED = MarkerLayout(
    "printed",
    (
        square(-200, -30, 163),
        square(1955, -10, 163),
        ((1990, 900), (2150, 930), (2120, 1090), (1960, 1060)),
        square(-195, 930, 163),
    ),
)


def glasses_on(screen=DESKTOP, seed=1, **options):
    return SimulatedGlasses(screen, ManualClock(), seed=seed, **options)


def detect(glasses, t_s):
    detector = MarkerDetector()
    return np.array([detector.find(glasses.frame_at(t).gray) for t in t_s])


def true_corners(glasses, t_s):
    points_px = np.tile(np.reshape(glasses.markers.squares_px, (16, 2)), (len(t_s), 1))
    return glasses.scene_from_screen(np.repeat(t_s, 16), points_px).reshape(-1, 4, 4, 2)


def mapping_errors_deg(glasses, t_s, corners, screen=DESKTOP, layout=None):
    """Of points all over the screen, at random times between the frames."""
    rng = np.random.default_rng(0)
    at_s, true_px = rng.uniform(t_s[0], t_s[-1], 2000), rng.uniform(0, screen.size_px, (2000, 2))
    mapping = ScreenMapping(t_s, corners, glasses.camera, layout or glasses.markers)
    mapped_px, _ = mapping.to_screen(at_s, glasses.scene_from_screen(at_s, true_px))
    return screen.angle_deg(mapped_px, true_px)


def find_tags(gray):
    """Every tag in one picture with its corners, whatever its id, by every kind of search."""
    tags = _distinct([tag for search in _SEARCHES for tag in search(gray)])
    return [(tag_id, refine_corners(gray, corners_px[None])[0]) for tag_id, corners_px in tags]


def helpers_on_screen(glasses):
    """A patch under which the glasses see the helpers from which printed markers are learnt."""
    picture = glasses._renderer.monitor(render_learning_markers(glasses._screen), glasses._covered)
    return patch.object(glasses, "_monitor_at", lambda _: picture)
