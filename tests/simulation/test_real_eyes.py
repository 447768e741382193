import numpy as np
import pytest

from gazeway.core.screen import Screen
from gazeway.simulation.errors import PRESETS, Sensor
from gazeway.simulation.tracing import Tracing, trace
from tests.support import real_eyes


def test_simulated_eyes_trace_a_maze_like_the_real_ones_they_were_fitted_to(reference_data):
    trials = real_eyes.maze_trials(reference_data)
    simulated = real_eyes.tracing_measures(real_eyes.traced(trials, Tracing()))
    assert simulated == pytest.approx(real_eyes.tracing_measures(trials), rel=0.15)


def test_simulated_glasses_err_like_the_real_ones_they_were_fitted_to(reference_data):
    validations = real_eyes.real_validations(reference_data)
    simulated = real_eyes.glasses_measures(
        real_eyes.simulated_validations(PRESETS["head"], validations[0][0])
    )
    real = real_eyes.glasses_measures(validations)
    middle = "error in the middle (deg)"
    assert simulated.pop(middle) == pytest.approx(real.pop(middle), abs=0.3)
    assert simulated == pytest.approx(real, rel=0.15)


def test_the_eyes_cut_a_corner_and_keep_to_a_straight():
    east, south = np.arange(500)[:, None] * [1.0, 0], np.arange(500)[:, None] * [0, 1.0]
    way_px = np.vstack([east, south + east[-1]])
    eyes = Tracing(step_deg=0.2, scatter_deg=0)
    xy_px, miss_deg = map(
        np.array, zip(*trace(way_px, lambda: 50, np.random.default_rng(1), eyes), strict=True)
    )
    from_corner_deg = np.hypot(*(xy_px - east[-1]).T) / 50
    assert np.abs(miss_deg[from_corner_deg > 3.1]).max() < 1e-9
    assert miss_deg[from_corner_deg.argmin()] == pytest.approx((-0.75, 0.75), abs=0.15)


def test_glasses_slip_at_once_and_then_stay():
    sensor = Sensor(PRESETS["head"], Screen(), np.random.default_rng(1))
    around_s = sensor.slips_s[0] + np.array([-0.02, -0.01, 0.01, 0.02])
    before, during, after = np.hypot(*np.diff(sensor.bias_px(around_s, np.zeros(2)), axis=0).T)
    assert during > 2 > 0.1 > max(before, after)
