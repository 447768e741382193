"""Floors under `route`'s scores on the reference data. The gaze of `routes` and of the city is simulated."""

from dataclasses import replace

import numpy as np
import pytest

from tests.benchmarks.bench_route import offline, summary
from tests.benchmarks.bench_route_sessions import Sessions
from tests.support.route_trials import TUNING, folder_trials, simulated_trials

LINE_PX = 64


def trials_of(folders):
    return [trial for folder in sorted(folders) for trial in folder_trials(folder)]


def scores(trials):
    return summary([{"condition": trial.condition} | offline(trial, "route") for trial in trials])


def assert_honest(table):
    assert (table["sure"] >= 1 / 3).all()
    assert (table["right"] >= 0.95).all()


def test_routes_are_followed(reference_data):
    table = scores(trials_of(reference_data.glob("routes/*/")))
    assert (table["on route"] >= 0.96).all()
    assert (table["away"] >= 0.95).all()
    assert_honest(table)


@pytest.mark.parametrize(("shifts", "least"), [([0], 0.97), ([-0.6, 0.6], 0.95)])
def test_real_readers_keep_their_lines_also_when_shifted(reference_data, shifts, least):
    table = scores(
        replace(trial, fixations=replace(trial.fixations, xy_px=trial.fixations.xy_px + shift_px))
        for trial in trials_of(reference_data.glob("lines/*/"))
        for shift_px in np.outer(shifts, (0, LINE_PX))
    )
    assert table.loc["lines", "exact"] >= least
    assert_honest(table)


@pytest.mark.parametrize(("name", "participant"), [("maze-glasses", "S2"), ("city-glasses", "C6")])
def test_a_session_with_slipping_glasses_is_matched_far_better_than_by_hmm(reference_data, name, participant):
    sessions = Sessions.read(reference_data / "sessions" / name, [participant])
    found = sessions.offline("route")
    assert found["right"] > sessions.offline("hmm", radius_px=150)["right"] + 0.1
    assert found["too sure"] < 0.1


def test_few_fixations_are_sure_and_wrong_on_a_dense_map(reference_data):
    views = {"monaco": TUNING["monaco"]}
    found = [
        offline(trial, "route")
        for trial in simulated_trials(reference_data, views, ["head", "curved", "slip"], 6)
    ]
    fixations, sure, right = (sum(each[count] for each in found) for count in ("fixations", "sure", "right"))
    assert sure - right <= 0.02 * fixations, (sure, right, fixations)
