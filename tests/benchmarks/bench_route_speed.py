"""`route` against LeuvenMapMatching, on the same trials of simulated gaze, side by side.

python -m tests.benchmarks.bench_route_speed FOLDER..., each as in `route_trials.folder_trials`.
It needs `pip install leuvenmapmatching`. Neither is timed on reading the map, indexing it or compiling.
"""

import argparse
import logging
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from leuvenmapmatching.map.inmem import InMemMap
from leuvenmapmatching.matcher.distance import DistanceMatcher

from gazeway.matching.methods import MATCHERS
from gazeway.matching.scene import UNMATCHED
from tests.benchmarks.bench_route import scores, show
from tests.support.route_trials import folder_trials


class Leuven:
    """Its Newson and Krumm matcher in screen pixels, with an rtree, on roads simplified to a pixel."""

    def __init__(self, scene, noise_deg, width):
        self.noise_px, self.width = noise_deg * scene.screen.px_per_deg, width
        self.segment_of_edge, numbers = {}, {}
        for row in scene.lines_in_view:
            corners = map(tuple, shapely.get_coordinates(scene.segments_px[row].simplify(1)).tolist())
            for a, b in pairwise(numbers.setdefault(corner, len(numbers)) for corner in corners):
                if a != b:
                    self.segment_of_edge[a, b] = self.segment_of_edge[b, a] = row
        graph = {number: (corner, []) for corner, number in numbers.items()}
        for a, b in self.segment_of_edge:
            graph[a][1].append(b)
        self.map = InMemMap("roads", use_latlon=False, use_rtree=True, index_edges=True, graph=graph)

    def __call__(self, trial):
        path = list(map(tuple, trial.fixations.xy_px.tolist()))
        segments, first = np.full(len(path), UNMATCHED), 0
        # It stops where no road leads on, as at a glance away. It is then started again from there.
        while first < len(path):
            matcher = DistanceMatcher(
                self.map,
                obs_noise=self.noise_px,
                max_dist=3 * self.noise_px,
                non_emitting_states=True,
                max_lattice_width=self.width,
            )
            states, last = matcher.match(path[first:])
            for step in matcher.lattice_best if states else []:
                if step.is_emitting():
                    segments[first + step.obs] = self.segment_of_edge[step.edge_m.l1, step.edge_m.l2]
            first += last + 1
        return segments


def route(trial):
    return MATCHERS["route"].match(trial.fixations, trial.scene, MATCHERS["route"].parameters()).segment


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take only every nth trial")
    parser.add_argument("--noise-deg", type=float, default=0.5, help="Leuven's observation noise")
    parser.add_argument("--width", type=int, default=10, help="Leuven's lattice width")
    given = parser.parse_args()
    logging.getLogger("be.kuleuven.cs.dtai.mapmatching").setLevel(logging.ERROR)
    rows = []
    for folder in given.folders:
        trials = list(folder_trials(folder))
        matchers = {"Leuven": Leuven(trials[0].scene, given.noise_deg, given.width), "route": route}
        route(trials[0])
        for trial in trials[:: given.every]:
            for name, match in matchers.items():
                clock_s, cpu_s = time.perf_counter(), time.process_time()
                segments = match(trial)
                took = {"s a trial": time.perf_counter() - clock_s, "of CPU": time.process_time() - cpu_s}
                rows.append({"matcher": name, **took, **scores(trial, segments)})
    by = pd.DataFrame(rows).groupby("matcher")
    means = by[["s a trial", "of CPU", "on route", "exact"]].mean()
    show(f"Means of {by.size().max()} trials of simulated gaze", means)
    ratio = means.loc["Leuven"] / means.loc["route"]
    print(f"route is {ratio['s a trial']:.1f} times as fast, {ratio['of CPU']:.1f} by CPU time (target: 20)")


if __name__ == "__main__":
    main()
