"""The simulated eyes and glasses beside the real ones. With --fit, their constants are fitted anew.

python tests/benchmarks/bench_simulator.py [--fit]
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

PROJECT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(PROJECT))

from gazeway.simulation.errors import PRESETS  # noqa: E402
from gazeway.simulation.tracing import Tracing  # noqa: E402
from tests.support import real_eyes  # noqa: E402

EYE_STEPS = {
    "scatter_deg": 0.05,
    "persistence": 0.1,
    "step_deg": 0.2,
    "step_shape": 0.5,
    "stay_share": 0.05,
    "backward_share": 0.02,
}
GLASSES_STEPS = {"offset_deg": 0.05, "stretch": 0.005, "shear": 0.005, "warp_deg": 0.1, "slip_deg": 0.05}


def fitted(constants, steps, measure, real):
    """Steps one constant at a time, for as long as that brings the measures nearer in ratio to the real."""

    def cost(candidate):
        return sum(np.log(value / real[name]) ** 2 for name, value in measure(candidate).items())

    least, before = cost(constants), np.inf
    while least < before:
        before = least
        for name, step in steps.items():
            for value in np.round(getattr(constants, name) + np.array([-step, step]), 3).tolist():
                candidate = replace(constants, **{name: value})
                if (
                    value >= 0
                    and not (name == "persistence" and value >= 1)
                    and (found := cost(candidate)) < least
                ):
                    constants, least = candidate, found
                    break
    return constants


def report(constants, steps, measure, real):
    if "--fit" in sys.argv:
        constants = fitted(constants, steps, measure, real)
    print(constants, pd.DataFrame({"real": real, "simulated": measure(constants)}).round(3), "", sep="\n")


def main(data):
    trials = real_eyes.maze_trials(data)
    print(f"{len(trials)} maze trials. Log-likelihood by the reach of corner cutting:")
    print({reach_deg: round(real_eyes.corner_likelihood(trials, reach_deg)) for reach_deg in range(5)})
    report(
        Tracing(),
        EYE_STEPS,
        lambda eyes: real_eyes.tracing_measures(real_eyes.traced(trials, eyes)),
        real_eyes.tracing_measures(trials),
    )
    validations = real_eyes.real_validations(data)
    print(f"{len(validations)} recordings with glasses")
    report(
        PRESETS["head"],
        GLASSES_STEPS,
        lambda errors: real_eyes.glasses_measures(real_eyes.simulated_validations(errors, validations[0][0])),
        real_eyes.glasses_measures(validations),
    )


if __name__ == "__main__":
    main(PROJECT.parent / "shared" / "data")
