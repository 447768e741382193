"""The speed of `hmm` and `nearest`, on simulated fixations over real roads.

python -m tests.benchmarks.bench_matching FOLDER, where FOLDER holds lausanne.gpkg and liege.gpkg.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import shapely

from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.matching.hmm import HmmParameters, match_hmm
from gazeway.matching.scene import Scene
from gazeway.stimuli.network import Network, build_network
from gazeway.stimuli.vectors import read_layers
from tests.support.networks import dense_log_emissions, dense_transitions, fixations_at, path_score

SCREEN = Screen()


def whole_scene(network):
    view = View.fitting(tuple(shapely.total_bounds(network.segments)), (0, 0, *SCREEN.size_px))
    return Scene(network, view, SCREEN)


def looks_px(scene, count):
    """Beside segments drawn at random, so that the densest parts get the most."""
    rng = np.random.default_rng(1)
    on_roads = shapely.get_coordinates(shapely.centroid(rng.choice(scene.segments_px, count)))
    return on_roads + rng.normal(0, 15, (count, 2))


def timed(work):
    start_s = time.perf_counter()
    result = work()
    return time.perf_counter() - start_s, result


def against_hmmlearn(path):
    from hmmlearn.base import BaseHMM

    class GivenEmissions(BaseHMM):
        def _compute_log_likelihood(self, log_emissions):
            return log_emissions

    # Every distinct line is a state; `build_network` would also drop the few that lie along others.
    (roads,), _ = read_layers(path, layer="roads")
    first = np.sort(np.unique(shapely.to_wkb(shapely.normalize(roads.geometries)), return_index=True)[1])
    lines, ids = roads.geometries[first], roads.ids[first]
    ends = shapely.get_coordinates(shapely.get_point(lines[:, None], [0, -1]))
    nodes = np.unique(ends, axis=0, return_inverse=True)[1].reshape(-1, 2)
    zeros, rows = np.zeros(len(ids)), np.arange(len(ids))
    scene = whole_scene(Network(lines, nodes, ids, ids, ids, ids, zeros, zeros == 0, ids, rows, zeros + 1))
    parameters, xy_px = HmmParameters(radius_px=10_000), looks_px(scene, 100)

    dense = GivenEmissions(len(lines))
    dense.startprob_ = np.full(len(lines), 1 / len(lines))
    dense.transmat_ = dense_transitions(scene, parameters)
    emissions = dense_log_emissions(scene, xy_px, parameters)
    dense_s, sparse_s = [], []
    for _ in range(3):
        took_s, (_, dense_path) = timed(lambda: dense.decode(emissions))
        dense_s.append(took_s)
        took_s, matches = timed(lambda: match_hmm(fixations_at(xy_px), scene, parameters))
        sparse_s.append(took_s)
    scores = [path_score(states, emissions, dense.transmat_) for states in (dense_path, matches.segment)]
    print(f"{path.name}: {len(lines)} segments, 100 fixations, medians of 3")
    print(f"  hmmlearn, given its distances: {median(dense_s):.2f} s, log probability {scores[0]:.6f}")
    print(f"  hmm, finding its own:          {median(sparse_s):.3f} s, log probability {scores[1]:.6f}")
    print(f"  {median(dense_s) / median(sparse_s):.0f} times faster (target: 100)")
    np.testing.assert_allclose(*scores, rtol=1e-9)


def whole_command(path, method):
    scene = whole_scene(build_network(read_layers(path, layer="roads")[0]))
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "fixations.csv")
        pd.DataFrame(looks_px(scene, 1000), columns=["x_px", "y_px"]).to_csv(table, index=False)
        command = [sys.executable, "-m", "gazeway", "match", table, "--map", path, "--method", method]
        command += ["--bounds", *map(str, scene.view.bounds_map), "--screen-px", "1280x1024"]
        start_s = time.perf_counter()
        with subprocess.Popen([*command, "--out", Path(folder, "out.csv")], stdout=subprocess.PIPE) as child:
            used = os.wait4(child.pid, 0)[2] if sys.platform == "linux" else None
        took_s = time.perf_counter() - start_s
        assert len(pd.read_csv(Path(folder, "out.csv"))) == 1000
    print(f"{path.name}: {len(scene.in_view)} segments in view, 1000 fixations, the whole command, {method}")
    print(f"  {took_s:.1f} s (target: 10)")
    if used:
        print(f"  {used.ru_utime + used.ru_stime:.1f} s of CPU")
        print(f"  {used.ru_maxrss / 1024:.0f} MB at the peak (target: 1000)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for method in ("hmm", "nearest"):
        whole_command(folder / "liege.gpkg", method)
    against_hmmlearn(folder / "lausanne.gpkg")
