"""Simulated route-following trials with known truth, on real road networks.

The eyes and the tracker are written from how they behave, and share nothing with any matcher's model.
Tune on TUNING only: the networks of HELD_OUT are for the final figures.
"""

import json
import zlib
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
import shapely
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from gazeway.core.gaze import Fixations, Gaze
from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.fixations.box import BoxParameters, detect_box
from gazeway.matching.scene import Scene
from gazeway.stimuli.network import build_network
from gazeway.stimuli.vectors import crop_layer, read_layers

AWAY = -1
SMALL, WIDE = Screen(), Screen(1920, 1080, 531, 299, 650)


@dataclass(frozen=True)
class MapView:
    network: str
    centre_map: tuple[float, float]
    m_per_px: float
    screen: Screen = SMALL


TUNING = {
    "bern": MapView("bern", (2600100, 1199600), 2.0),
    "bern-dense": MapView("bern", (2600000, 1199800), 4.0, WIDE),
    "monaco": MapView("monaco", (372950, 4843850), 1.8),
    "bayreuth": MapView("bayreuth", (682400, 5542200), 6.0, WIDE),
}
HELD_OUT = {
    "helsinki-dense": MapView("helsinki", (385980, 6672250), 1.2),
    "heidelberg": MapView("heidelberg", (477000, 5472700), 2.0, WIDE),
    "heidelberg-dense": MapView("heidelberg", (476500, 5472700), 4.0),
    "liechtenstein": MapView("liechtenstein", (2757400, 1225500), 3.0),
}
TUNING_FOLDERS = ("lausanne-centre", "liege-region", "passage-1A", "passage-2A", "passage-3A")


@dataclass(frozen=True)
class Condition:
    """Sizes in degrees. Each trial draws its own errors around them."""

    offset: float = 0.8
    tilt: float = 0.3  # from gain, roll and shear, ten degrees from the centre
    drift: float = 0.25  # how far the offset wanders in a trial
    scatter: float = 0.15  # for each look, on each axis
    curve: float = 0.0
    slip: float = 0.0
    wild_share: float = 0.0  # looks measured through a half-closed lid or a reflection
    stray_share: float = 0.02  # for each of jumps and glances away


CONDITIONS = {
    "remote": Condition(offset=0.3, tilt=0.12, drift=0.08, scatter=0.11),
    "head": Condition(),
    "curved": Condition(curve=0.6),
    "slip": Condition(slip=1.0),
    "tails": Condition(wild_share=0.1),
    "rough": Condition(1.3, 0.45, 0.4, 0.22, curve=0.7, slip=1.2, wild_share=0.1, stray_share=0.04),
}


@dataclass(frozen=True, eq=False)
class KnownTrial:
    """`truth` and `route` are in terms of `labels`, which has one for each row of the scene's network."""

    name: str
    condition: str
    scene: Scene
    fixations: Fixations
    labels: np.ndarray
    truth: np.ndarray  # AWAY for a glance away, or a fixation that the data's authors discarded
    route: np.ndarray | None

    def labelled(self, segments):
        return np.append(self.labels, AWAY)[segments]


def simulated_trials(data, views=TUNING, conditions=CONDITIONS, count=4):
    """`count` for each view and condition. Odd ones are whole fixations; even ones are box fixations."""
    for view_name, view in views.items():
        scene = _scene(data, view)
        labels = np.arange(len(scene.network))
        for condition in conditions:
            for number in range(1, count + 1):
                name = f"{view_name}/{condition}-{number}"
                rng = np.random.default_rng(zlib.crc32(name.encode()))
                route, way, ends_px = _route(scene, rng)
                fixations, along_px = _watch(way, view.screen, CONDITIONS[condition], number % 2 == 0, rng)
                on = route[np.searchsorted(ends_px, along_px).clip(max=len(route) - 1)]
                truth = np.where(np.isnan(along_px), AWAY, on)
                yield KnownTrial(name, condition, scene, fixations, labels, truth, route)


def folder_trials(folder):
    """From roads.gpkg, view.json, fixations.csv, truth.csv and, if it is there, routes.json."""
    shown = json.loads((folder / "view.json").read_text())
    screen = Screen(*shown["screen_px"], *shown["screen_mm"], shown["distance_mm"])
    network = build_network(read_layers(folder / "roads.gpkg", id_field="id")[0])
    scene = Scene(network, View(tuple(shown["bounds"]), (0, 0, *screen.size_px)), screen)
    labels, ids = pd.factorize(pd.Index(network.feature_ids))
    table = pd.read_csv(folder / "fixations.csv")
    table["truth"] = ids.get_indexer(pd.read_csv(folder / "truth.csv", dtype=str)["feature_id"])
    routes = json.loads(path.read_text()) if (path := folder / "routes.json").exists() else {}
    for name, rows in table.groupby("trial", sort=False):
        columns = (
            rows[key].to_numpy(float, copy=True) for key in ("start_ms", "duration_ms", ["x_px", "y_px"])
        )
        route = ids.get_indexer(routes[name]) if routes else None
        condition = f"{folder.parent.name} {name.partition('-')[0]}" if routes else folder.parent.name
        fixations, truth = Fixations(*columns), rows["truth"].to_numpy()
        yield KnownTrial(f"{folder.name}/{name}", condition, scene, fixations, labels, truth, route)


def trial_set(data, held_out=False, count=4, conditions=CONDITIONS, folders=True):
    """The folders of `routes` and `lines`, then the simulated trials."""
    for folder in [*sorted(data.glob("routes/*/")), *sorted(data.glob("lines/*/"))] if folders else []:
        if (folder.name in TUNING_FOLDERS) != held_out:
            yield from folder_trials(folder)
    if count:
        yield from simulated_trials(data, HELD_OUT if held_out else TUNING, conditions, count)


def _scene(data, shown):
    view = View.centred(shown.centre_map, shown.m_per_px, (0, 0, *shown.screen.size_px))
    path = data / "maps" / "networks" / f"{shown.network}.gpkg"
    (roads,), _ = read_layers(path, layer="roads")
    return Scene(build_network([crop_layer(roads, view.bounds_map)]), view, shown.screen)


def _route(scene, rng):
    """A way of 16 to 36 degrees that is sensible but not the shortest: its segments, line, and their ends."""
    px_per_deg = scene.screen.px_per_deg
    inner = shapely.box(*scene.view.viewport_px).buffer(-px_per_deg)
    rows = np.flatnonzero(shapely.contains(inner, scene.segments_px))
    lengths_px, nodes = shapely.length(scene.segments_px), scene.network.nodes
    between = {tuple(sorted(nodes[row])): row for row in rows}
    rows = np.array(list(between.values()))
    for _ in range(500):
        costs = lengths_px[rows] * rng.lognormal(0, 0.7, len(rows))
        graph = csr_array((costs, nodes[rows].T), shape=(nodes.max() + 1,) * 2)
        reach, previous = dijkstra(graph, False, rng.choice(nodes[rows, 0]), return_predecessors=True)
        stops = [rng.choice(np.flatnonzero(np.isfinite(reach)))]
        while previous[stops[-1]] >= 0:
            stops.append(previous[stops[-1]])
        route = np.array([between[tuple(sorted(pair))] for pair in pairwise(stops)], int)
        if 16 <= lengths_px[route].sum() / px_per_deg <= 36:
            lines = scene.segments_px[route]
            lines = np.where(nodes[route, 0] == stops[:-1], lines, shapely.reverse(lines))
            return route, shapely.LineString(shapely.get_coordinates(lines)), lengths_px[route].cumsum()
    raise ValueError("This view has no route of the length wanted.")


def _looks(way, screen, stray_share, rng):
    """Where the eyes aim: positions, and distances along the way (NaN for a glance away)."""
    deg = screen.px_per_deg
    corners = shapely.points(shapely.get_coordinates(way.simplify(0.25 * deg)))
    corners_px = shapely.line_locate_point(way, corners)
    stride_px = rng.uniform(0.7, 1.6) * deg
    looks, at_px = [], rng.uniform(0, 0.2) * deg

    def look_at(along_px):
        along_px = float(np.clip(along_px, 0, way.length))
        looks.append((*way.interpolate(along_px).coords[0], along_px))

    while at_px < way.length:
        look_at(at_px)
        if rng.random() < stray_share:  # something else catches the eye
            for _ in range(20):
                spot_px = looks[-1][:2] + _direction(rng) * rng.uniform(3, 9) * deg
                on_screen = (spot_px > 0).all() and (spot_px < screen.size_px).all()
                if on_screen and way.distance(shapely.Point(spot_px)) > 2.5 * deg:
                    looks += [
                        (*spot_px + rng.normal(0, 0.3 * deg, 2), np.nan) for _ in range(rng.integers(1, 3))
                    ]
                    break
        chance = rng.random()
        if chance < stray_share / 2:  # a look far ahead, and back
            look_at(rng.uniform(at_px, way.length))
        elif chance < stray_share:  # a stretch is skipped
            at_px += rng.uniform(3, 7) * deg
        elif chance < stray_share + 0.08:  # a check of what was just passed
            at_px = max(0, at_px - rng.gamma(2, 0.4) * stride_px)
        elif chance < stray_share + 0.18:  # a corrective saccade
            at_px += abs(rng.normal(0, 0.2 * deg))
        else:
            step_px = stride_px * rng.lognormal(0, 0.4)
            # Corners draw the eyes, and saccades fall a little short.
            ahead_px = corners_px[corners_px > at_px + 0.4 * step_px]
            if len(ahead_px) and ahead_px[0] < at_px + 1.3 * step_px and rng.random() < 0.6:
                step_px = (ahead_px[0] - at_px) * rng.normal(0.95, 0.1)
            at_px += step_px
    looks = np.array(looks)
    return looks[:, :2], looks[:, 2]


def _watch(way, screen, condition, boxed, rng):
    """The fixations that a tracker reports, and for each how far along the way the eyes were."""
    aims_px, along_px = _looks(way, screen, condition.stray_share, rng)
    duration_ms = (rng.lognormal(np.log(400 if boxed else 280), 0.4, len(aims_px))).clip(90, 1500)
    start_ms = np.cumsum(duration_ms + 40) - duration_ms - 40
    from_centre_deg = (aims_px - np.divide(screen.size_px, 2)) / screen.px_per_deg
    xy_px = aims_px + _error_deg(from_centre_deg, start_ms, condition, rng) * screen.px_per_deg
    if not boxed:
        return Fixations(start_ms, duration_ms, xy_px), along_px
    t_ms = np.arange(0, start_ms[-1] + duration_ms[-1], 40.0)
    noise_px = rng.normal(0, 0.6 * condition.scatter * screen.px_per_deg, (len(t_ms), 2))
    samples_px = xy_px[np.searchsorted(start_ms, t_ms, "right") - 1] + noise_px
    fixations = detect_box(Gaze(t_ms, samples_px), screen, BoxParameters())
    return fixations, along_px[np.searchsorted(start_ms, fixations.start_ms + fixations.duration_ms / 2) - 1]


def _error_deg(at_deg, t_ms, condition, rng):
    count, time = len(t_ms), t_ms[:, None] / t_ms[-1]
    error = np.tile(_direction(rng) * condition.offset * rng.uniform(0.5, 1.5), (count, 1))
    error += at_deg / 10 @ rng.normal(0, condition.tilt / np.sqrt(2), (2, 2))
    # A steady creep, and the head's slow sway.
    error += condition.drift * time * _direction(rng)
    error += condition.drift / 3 * np.sin(t_ms[:, None] / rng.uniform(800, 3000, 2) + rng.uniform(0, 7, 2))
    # A lens's barrel, and the waves that a calibration leaves between its targets.
    barrel = at_deg / 14 * ((at_deg / 14) ** 2).sum(axis=1, keepdims=True)
    error += condition.curve * rng.uniform(-1, 1) * barrel
    for _ in range(2):
        phase = at_deg @ _direction(rng) * 2 * np.pi / rng.uniform(14, 30) + rng.uniform(0, 7)
        error += condition.curve * 0.7 * np.sin(phase)[:, None] * _direction(rng)
    error += condition.slip * rng.uniform(0.6, 1.4) * (time > rng.uniform(0.25, 0.75)) * _direction(rng)
    # Trackers are noisier up and down, and the eyes do not land on the very line.
    scatter = rng.normal(0, condition.scatter, (count, 2)) * (0.9, 1.1)
    wild = rng.random((count, 1)) < condition.wild_share
    return error + scatter + wild * 3 * condition.scatter * rng.standard_t(3, (count, 2))


def _direction(rng):
    angle = rng.uniform(0, 2 * np.pi)
    return np.array([np.cos(angle), np.sin(angle)])
