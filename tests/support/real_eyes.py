"""The same measures of real and of simulated eyes and glasses."""

import json

import numpy as np
import pandas as pd
import shapely
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from gazeway.core.screen import Screen
from gazeway.quality.limits import QualityLimits
from gazeway.simulation.errors import Sensor
from gazeway.simulation.tracing import DEGREES_OF_FREEDOM, aim_point, trace
from gazeway.stimuli.vectors import read_layers

# The others are left for scoring the matcher.
FITTED_PEOPLE = 3
# Farther than this from the path, a look is at something else.
AWAY_DEG = 2.5
POINTS_PER_DEG = 20


def maze_trials(reference_data):
    """Each trial's true path and fixations, in degrees, less each person's constant offset."""
    folder = reference_data / "sessions/maze-corridors"
    size = json.loads((folder / "screen.json").read_text())
    screen = Screen(*size["screen_px"], *size["screen_mm"], size["distance_mm"])
    looks = pd.read_csv(folder / "fixations.csv").assign(path=pd.read_csv(folder / "truth.csv").right_ids)
    looks = looks[looks.participant.isin(sorted(set(looks.participant))[:FITTED_PEOPLE])]
    (roads,), _ = read_layers(folder / "roads.gpkg", id_field="id")
    lines = dict(zip(roads.ids, roads.geometries, strict=True))
    trials = []
    for _, person in looks.groupby("participant"):
        own = []
        for _, trial in person.groupby("trial", sort=False):
            first = trial.iloc[0]
            # A map unit is a pixel.
            path_deg = (shapely.get_coordinates(lines[first.path]) - (first.xmin_map, first.ymax_map)) * (
                1,
                -1,
            )
            path, xy_deg = (
                path_deg / screen.px_per_deg,
                trial[["x_px", "y_px"]].to_numpy() / screen.px_per_deg,
            )
            ends = np.linalg.norm(path[[0, -1]] - xy_deg[0], axis=1)
            own.append((shapely.LineString(path[:: 1 if ends[0] <= ends[1] else -1]), xy_deg))
        offset_deg = _constant_offset(own)
        trials += [(path, xy_deg - offset_deg) for path, xy_deg in own]
    return trials


def _constant_offset(trials):
    paths = np.repeat([path for path, _ in trials], [len(xy) for _, xy in trials])
    xy_deg = np.vstack([xy for _, xy in trials])

    def miss_deg(offset_deg):
        return np.minimum(shapely.distance(paths, shapely.points(xy_deg - offset_deg)), AWAY_DEG).mean()

    return minimize(miss_deg, (0.1, 0.1), method="Nelder-Mead", options={"xatol": 0.005}).x


def _points(path):
    along = np.linspace(0, path.length, round(path.length * POINTS_PER_DEG))
    return shapely.get_coordinates(shapely.line_interpolate_point(path, along))


def corner_likelihood(trials, corner_deg):
    """The log-likelihood of this reach at its best scatter, if looks aim at any point of the path."""
    squares = []
    for path, xy_deg in trials:
        way = _points(path)
        aims = [aim_point(way, at, corner_deg * POINTS_PER_DEG) for at in range(0, len(way), 4)]
        squares.append(cdist(xy_deg, aims, "sqeuclidean"))

    def log_likelihood(scatter_deg):
        power, spread = -1 - DEGREES_OF_FREEDOM / 2, DEGREES_OF_FREEDOM * scatter_deg**2
        near = np.hstack([((1 + each / spread) ** power).mean(axis=1) for each in squares])
        # One look in fifty is anywhere in the maze, which is 14 degrees wide.
        return np.log(0.98 * near / (2 * np.pi * scatter_deg**2) + 0.02 / 14**2).sum()

    return max(map(log_likelihood, np.arange(0.3, 1, 0.025)))


def traced(trials, eyes, repeats=5):
    """The same paths, traced by simulated eyes."""
    rng, simulated = np.random.default_rng(1), []
    for path, _ in trials:
        way = _points(path) * POINTS_PER_DEG
        for _ in range(repeats):
            looks = trace(way, lambda: POINTS_PER_DEG, rng, eyes)
            simulated.append((path, np.array([xy / POINTS_PER_DEG + miss_deg for xy, miss_deg in looks])))
    return simulated


def tracing_measures(trials):
    paths = np.repeat([path for path, _ in trials], [len(xy) for _, xy in trials])
    trial = np.repeat(np.arange(len(trials)), [len(xy) for _, xy in trials])
    xy_deg = np.vstack([xy for _, xy in trials])
    miss_deg = shapely.distance(paths, shapely.points(xy_deg))
    paths, trial, xy_deg, miss_deg = (each[miss_deg < AWAY_DEG] for each in (paths, trial, xy_deg, miss_deg))
    along_deg = shapely.line_locate_point(paths, shapely.points(xy_deg))
    same_trial = np.diff(trial) == 0
    saccade_deg = np.linalg.norm(np.diff(xy_deg, axis=0), axis=1)[same_trial]
    return {
        "looks in a trial": len(trial) / len(trials),
        "miss, median (deg)": np.median(miss_deg),
        "miss, 90 % (deg)": np.quantile(miss_deg, 0.9),
        "saccade, 25 % (deg)": np.quantile(saccade_deg, 0.25),
        "saccade, median (deg)": np.median(saccade_deg),
        "saccade, 90 % (deg)": np.quantile(saccade_deg, 0.9),
        "steps back by over 1 deg (share)": (np.diff(along_deg)[same_trial] < -1).mean(),
    }


def real_validations(reference_data):
    """Of each recording that an operator would accept: targets, errors, and the slip by speaking."""
    folder = reference_data / "gaze/glasses"
    looks = pd.read_csv(folder / "validation_fixations.csv").query("phase == 'validation1'")
    samples = pd.read_csv(folder / "samples.csv.gz")
    rests_deg = samples.groupby(["tracker", "recording", "phase"])[["x_deg", "y_deg"]].median()
    found = []
    for key, recording in looks.groupby(["tracker", "recording"]):
        longest = recording.sort_values("duration_ms").groupby("target").tail(1)
        targets_deg = longest[["target_x_deg", "target_y_deg"]].to_numpy()
        errors_deg = longest[["x_deg", "y_deg"]].to_numpy() - targets_deg
        if len(longest) == 9 and np.hypot(*errors_deg.T).mean() <= QualityLimits().max_error_deg:
            slip_deg = rests_deg.loc[*key, "vowels"] - rests_deg.loc[*key, "baseline"]
            found.append((targets_deg, errors_deg, slip_deg.to_numpy()))
    return found


def simulated_validations(errors, targets_deg, count=300):
    screen, found = Screen(), []
    targets_px = np.divide(screen.size_px, 2) + targets_deg * screen.px_per_deg
    for seed in range(count):
        sensor = Sensor(errors, screen, np.random.default_rng(seed))
        errors_px = sensor.bias_px(np.zeros(len(targets_px)), targets_px)
        before_px, after_px = sensor.bias_px(sensor.slips_s[0] + np.array([-0.01, 0.01]), targets_px[:1])
        found.append((targets_deg, errors_px / screen.px_per_deg, (after_px - before_px) / screen.px_per_deg))
    return found


def glasses_measures(validations):
    """Medians over the recordings, of a plane fitted to each one's errors and of what that leaves."""
    rows = []
    for targets_deg, errors_deg, slip_deg in validations:
        terms = np.column_stack([np.ones(len(targets_deg)), targets_deg])
        plane = np.linalg.lstsq(terms, errors_deg, rcond=None)[0]
        rows.append(
            {
                "accuracy (deg)": np.hypot(*errors_deg.T).mean(),
                "error in the middle (deg)": np.hypot(*errors_deg[np.hypot(*targets_deg.T).argmin()]),
                "offset (deg)": np.hypot(*plane[0]),
                "stretch": np.sqrt((plane[1, 0] ** 2 + plane[2, 1] ** 2) / 2),
                "shear": np.sqrt((plane[1, 1] ** 2 + plane[2, 0] ** 2) / 2),
                "left by the plane (deg)": np.hypot(*(errors_deg - terms @ plane).T).mean(),
                "slip (deg)": np.hypot(*slip_deg),
            }
        )
    return pd.DataFrame(rows).median().to_dict()
