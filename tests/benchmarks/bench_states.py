"""A study of the 2013 paper's size: the time to analyse it, and its accuracies. The gaze is simulated.

python tests/benchmarks/bench_states.py [SEED]
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import gazeway
from gazeway.recording.simulate import simulate_sessions

EXPERIMENT = Path(__file__).parents[2] / "experiments/catalog-browsing.toml"
TARGET_S = 30


def analysed(folder, permutations):
    started_s = time.perf_counter()
    study = gazeway.analyze_states(folder, states={"permutations": permutations})
    table, _ = gazeway.table(study, "accuracy"), study.learned_states
    took_s = time.perf_counter() - started_s
    print(f"  with {permutations} permutations: {took_s:.1f} s")
    return study, table, took_s


def main(seed):
    slowest_s = 0
    for tracker in ("simulated", "simulated?browsing=alike"):
        print(f"{tracker}: 8 participants, 10 catalogs, seed {seed}")
        with TemporaryDirectory() as folder:
            list(simulate_sessions(EXPERIMENT, Path(folder), participants=8, seed=seed, tracker=tracker))
            slowest_s = max(slowest_s, analysed(folder, 0)[2])
            study, table, _ = analysed(folder, 199)
        table["shuffled"] = [each.evaluation.permuted.mean() for each in study.compare()]
        print(*study.notes, table.drop(columns="simulated").round(3).to_string(index=False), "", sep="\n")
    if slowest_s >= TARGET_S:
        sys.exit(f"Slower than the target of {TARGET_S} s.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1)
