"""Live matching for another program, which shows a map and wants to know what is looked at."""

import math
import time
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from gazeway.analysis.live import LiveTrial, Sighting
from gazeway.analysis.settings import Settings
from gazeway.core.clock import host_time_s
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.gaze import Gaze
from gazeway.core.plan import Task
from gazeway.core.screen import Screen
from gazeway.core.view import Box, View
from gazeway.matching.scene import Scene
from gazeway.recording.connection import Connection
from gazeway.recording.specs import Setting, parse_spec
from gazeway.stimuli.extents import around, overlap, with_margin
from gazeway.stimuli.network import build_network
from gazeway.stimuli.vectors import crop_layer, read_layers

_TURN_S = 0.03


class LiveMap:
    """A map file whose `bounds` fill the screen. docs/python.md describes it."""

    def __init__(
        self,
        path: str | PathLike[str],
        bounds: Box,
        screen_px: tuple[int, int],
        screen_mm: tuple[float, float],
        distance_mm: float,
        *,
        task: Task = "follow",
        layer: str | None = None,
        id_field: str | None = None,
        crs: str | None = None,
        reach: Box | None = None,
        fixations: str = "adaptive",
        earlier: "LiveMap | None" = None,
        **parameters: Mapping[str, object],
    ) -> None:
        if task not in get_args(Task):
            raise GazewayError(f'There is no task "{task}". {suggest(task, get_args(Task))}')
        settings = Settings.parse(fixations, parameters)
        self._screen = Screen(*screen_px, *screen_mm, distance_mm)
        self._first = self._view(bounds)
        self._reach = around(self._first.bounds_map, self._view(reach or bounds).bounds_map)
        layers, _ = read_layers(Path(path), layer=layer, id_field=id_field, target_crs=crs)
        network = build_network([crop_layer(each, self._reach) for each in layers])
        scene = Scene(network, self._first, self._screen, reach and self._reach)
        if not len(scene.in_view):
            raise GazewayError(
                f"No feature of {path} lies within the bounds. Give them as (xmin, ymin, xmax, ymax) in the "
                "file's CRS, or name theirs with crs."
            )
        self._trial: LiveTrial = LiveTrial(
            scene, task, fixations, settings=settings, earlier=earlier._trial if earlier else None
        )
        self._moved_ms = -math.inf

    def add(self, t_ms: ArrayLike, x_px: ArrayLike, y_px: ArrayLike) -> list[Sighting]:
        """Take one sample of gaze or several, NaN where it is lost. Returns the fixations that are new."""
        t_ms, x_px, y_px = (np.asarray(values, float).ravel() for values in (t_ms, x_px, y_px))
        if not (len(t_ms) == len(x_px) == len(y_px) and np.isfinite(t_ms).all()):
            raise GazewayError("Give each sample of gaze a time, an x and a y.")
        order = np.argsort(t_ms, kind="stable")
        return self._trial.add(Gaze(t_ms[order], np.column_stack([x_px, y_px])[order]))

    def move(self, bounds: Box, t_ms: float | None = None) -> None:
        """The screen shows `bounds` from `t_ms` on, by the gaze's clock; with `watch`, from now on."""
        view, t_ms = self._view(bounds), host_time_s() * 1000 if t_ms is None else t_ms
        if overlap(view.bounds_map, with_margin(self._reach, 1e-6)) != view.bounds_map:
            raise GazewayError("These bounds are out of reach. Give LiveMap a reach that holds every view.")
        zoom_x, zoom_y = view.px_per_map_unit / self._first.px_per_map_unit
        if not math.isclose(zoom_x, zoom_y, rel_tol=0.005):
            raise GazewayError("These bounds stretch the map. Give them the shape of the first bounds.")
        self._moved_ms = max(self._moved_ms, t_ms)
        self._trial.move([(self._moved_ms, view)])

    def watch(self, tracker: str, seconds: float = math.inf) -> Iterator[Sighting]:
        """Connect to a tracker by its SPEC, and yield each fixation's feature as it is looked at."""
        spec, setting = parse_spec(tracker), Setting(self._screen, host_time_s)
        if spec.name == "mouse" or spec.kind.head_mounted:
            raise GazewayError(
                f'The tracker "{tracker}" needs Gazeway\'s own window. Name one that reports gaze on the '
                "screen, or give positions to add()."
            )
        connection = Connection(spec.build(setting), setting).start()
        try:
            connection.wait_for_gaze()
            if trouble := connection.why_no_gaze():
                raise GazewayError(trouble)
            end_s = host_time_s() + seconds
            while host_time_s() < end_s:
                if failure := connection.acquisition.failure:
                    raise GazewayError(failure)
                yield from self._trial.add(connection.recent_gaze())
                time.sleep(_TURN_S)
        finally:
            connection.close()

    def finish(self) -> list[Sighting]:
        """Every fixation's feature, each judged with the few that followed it."""
        return self._trial.finish()

    def _view(self, bounds: Box) -> View:
        if len(bounds) != 4:
            raise GazewayError("Give bounds as four numbers: (xmin, ymin, xmax, ymax).")
        xmin, ymin, xmax, ymax = map(float, bounds)
        return View((xmin, ymin, xmax, ymax), self._screen.box_px)
