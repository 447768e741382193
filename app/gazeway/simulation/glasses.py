"""A head-mounted tracker on a simulated participant, with a scene camera that films the screen."""

import math
import threading
from collections import deque
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gazeway.core.arrays import Floats
from gazeway.core.clock import Clock
from gazeway.core.errors import GazewayError
from gazeway.core.markers import Camera, MarkerLayout, SceneFrame
from gazeway.core.samples import GAZE_PREFIXES, TrackerInfo
from gazeway.core.screen import Screen
from gazeway.markers.layout import drawn_layout
from gazeway.rendering.canvas import ensure_qt
from gazeway.rendering.displays import render_display
from gazeway.simulation.aims import Script
from gazeway.simulation.browsing import Browsing
from gazeway.simulation.errors import TrackerErrors
from gazeway.simulation.scene import Filming, Head, SceneRenderer, project
from gazeway.simulation.tracker import SimulatedTracker
from gazeway.stimuli.displays import Display, StimulusDisplay, TextDisplay
from gazeway.trackers.protocol import Reading

# A wide lens with strong barrel distortion, on few pixels so that a session is quick to film.
WIDE_CAMERA = Camera(960, 720, 640.0, 639.0, 474.0, 366.0, (-0.3, 0.1, 0.0004, -0.0003), source="device")
MAX_FRAME_RATE_HZ = 120


class SimulatedGlasses(SimulatedTracker):
    """Gaze is in the distorted pixels of the frames that `latest_frame` renders.

    `markers` are where the markers truly are: drawn in the screen's corners, unless given.
    """

    def __init__(
        self,
        screen: Screen,
        clock: Clock,
        *,
        seed: int,
        camera: Camera = WIDE_CAMERA,
        markers: MarkerLayout | None = None,
        rate_hz: float = 120.0,
        errors: str | TrackerErrors = "head",
        browsing: Browsing = "by-phase",
        frame_rate_hz: float = 10.0,
        filming: Filming | None = None,
    ) -> None:
        if not 0 < frame_rate_hz <= MAX_FRAME_RATE_HZ:
            raise GazewayError(
                f"The simulated scene camera cannot take {frame_rate_hz:g} frames a second. "
                f"Give a rate above 0, up to {MAX_FRAME_RATE_HZ}."
            )
        super().__init__(screen, clock, seed=seed, rate_hz=rate_hz, errors=errors, browsing=browsing)
        ensure_qt()
        self.camera, self.markers, self.frame_rate_hz = camera, markers or drawn_layout(screen), frame_rate_hz
        self._screen, self._filming = screen, filming or Filming()
        self._start_s = self._opened_s
        rng = np.random.default_rng([abs(seed), seed < 0, 2])
        self._head = Head(screen, self._filming, rng)
        self._renderer = SceneRenderer(screen, camera, self.markers, self._filming, rng)
        self._last_frame = -1
        self._covered: int | None = None
        self._lock = threading.Lock()
        self._shown: deque[tuple[float, Display]] = deque([(-math.inf, TextDisplay())], maxlen=16)
        self._monitor: tuple[object, NDArray[np.uint8]] | None = None

    def open(self) -> TrackerInfo:
        return replace(super().open(), name="simulated-glasses", gaze_frame="scene")

    def read(self) -> Reading:
        reading = super().read()
        samples = reading.samples
        if len(samples):
            poses = self._head.camera_from_screen(samples["host_time_s"] - self._start_s)
            for eye in GAZE_PREFIXES:
                xy_px = np.column_stack([samples[f"{eye}x_px"], samples[f"{eye}y_px"]])
                samples[f"{eye}x_px"], samples[f"{eye}y_px"] = project(xy_px, poses, self.camera).T
        return reading

    def show(self, display: Display, onset_s: float, script: Script | None = None) -> None:
        super().show(display, onset_s, script)
        with self._lock:
            self._shown.append((onset_s, display))

    def cover(self, marker: int | None) -> None:
        """Holds a hand over marker 0 to 3, or takes it away."""
        if marker not in (None, 0, 1, 2, 3):
            raise GazewayError(f"There is no marker {marker} to cover. Give a number from 0 to 3.")
        self._covered = marker

    def latest_frame(self) -> SceneFrame | None:
        due = math.floor((self._clock() - self._start_s + 1e-9) * self.frame_rate_hz)
        if due <= self._last_frame:
            return None
        self._last_frame = due
        return self.frame_at(self._start_s + due / self.frame_rate_hz)

    def frame_at(self, host_time_s: float) -> SceneFrame:
        """The frame whose exposure is centred on this time."""
        exposure_s = np.array([-0.5, 0, 0.5]) * self._filming.exposure_s
        poses = self._head.camera_from_screen(host_time_s - self._start_s + exposure_s)
        return SceneFrame(host_time_s, self._renderer.film(self._monitor_at(host_time_s), poses), self.camera)

    def scene_from_screen(self, host_time_s: Floats, xy_px: Floats) -> Floats:
        """The truth: where screen points (n, 2) are in the picture, each at its time."""
        return project(xy_px, self._head.camera_from_screen(host_time_s - self._start_s), self.camera)

    def _monitor_at(self, host_time_s: float) -> NDArray[np.uint8]:
        with self._lock:
            begun = [display for onset_s, display in self._shown if onset_s <= host_time_s]
            display = begun[-1] if begun else self._shown[0][1]
        covered = self._covered
        key = display.stimulus if isinstance(display, StimulusDisplay) else display, covered
        if self._monitor is None or self._monitor[0] != key:
            picture = render_display(display, self._screen, self.markers)
            self._monitor = key, self._renderer.monitor(picture, covered)
        return self._monitor[1]
