"""A tracker's stamps that tell no time do not take a session's gaze out of its trials."""

import h5py
import numpy as np
import pytest

from gazeway.sessions.anonymous import copy_anonymously
from gazeway.sessions.events import PhaseEnded, PhaseStarted, TrialEnded, TrialStarted
from gazeway.sessions.reader import read_session
from gazeway.sessions.recovering import joining
from gazeway.sessions.writing.writer import start_session
from gazeway.trackers.clocks import DeviceClock
from tests.support.sessions import samples_at, tiny_header, tiny_stimuli

TRUE_S = 100 + np.arange(1200) / 100
BROKEN = {"packed": TRUE_S / 1000, "constant": TRUE_S * 0, "whole seconds": np.floor(TRUE_S)}


def record(folder, device_s, arrival_s, host_s=None):
    """Twelve seconds at 100 Hz, with a trial from the fourth to the ninth. A sample's x is its number."""
    rows, clock = samples_at(TRUE_S, [(x, 0) for x in range(len(TRUE_S))]), DeviceClock(lambda: 0.0)
    rows["device_time_s"], rows["arrival_time_s"] = device_s, arrival_s
    for moment_s in np.unique(arrival_s):
        burst = arrival_s == moment_s
        rows["host_time_s"][burst] = (
            clock.stamp(device_s[burst], moment_s) if host_s is None else host_s[burst]
        )
    writer = start_session(folder, tiny_header(trials=1), tiny_stimuli(), separate_process=False)
    writer.add_samples(rows)
    for event in (TrialStarted(103.995, 0), PhaseStarted(103.995, 0), PhaseEnded(108.995)):
        writer.add(event)
    writer.add(TrialEnded(108.995, "completed"))
    return writer.finish()


def in_bursts(size):
    return np.repeat(TRUE_S[size - 1 :: size], size)


def assert_truly_timed(path):
    session = read_session(path)
    (trial,), samples = session.trials, session.samples
    assert samples.rows["x_px"].tolist() == list(range(1200))
    assert samples.t_ms - trial.start_ms == pytest.approx((TRUE_S - 103.995) * 1000, abs=0.01)
    return session


@pytest.mark.parametrize("burst", [1, 5])
@pytest.mark.parametrize("stamps", BROKEN)
def test_a_stored_session_is_timed_by_arrival_and_says_so(tmp_path, monkeypatch, stamps, burst):
    # As the first release finished it.
    with monkeypatch.context() as patch:
        patch.setattr(joining, "soundly_timed", lambda source: source, raising=False)
        host_s = BROKEN[stamps] - BROKEN[stamps][0] + 100
        path = record(tmp_path, BROKEN[stamps], in_bursts(burst), host_s)
    session = assert_truly_timed(path)
    assert "timed by their arrival" in session.notes[0].text
    assert session.samples.rows["device_time_s"].tolist() == BROKEN[stamps].tolist()
    copy_anonymously(path, tmp_path / "copy.h5")
    assert_truly_timed(tmp_path / "copy.h5")


@pytest.mark.parametrize("stamps", BROKEN)
def test_a_new_session_is_right_for_those_who_read_it_without_gazeway(tmp_path, stamps):
    assert_truly_timed(path := record(tmp_path, BROKEN[stamps], in_bursts(4)))
    with h5py.File(path) as file:
        assert np.flatnonzero(file["samples"]["trial"]).tolist() == list(range(400, 900))


@pytest.mark.parametrize(
    ("device_s", "arrival_s"),
    [
        pytest.param(TRUE_S, in_bursts(200) + 0.03, id="long bursts"),
        pytest.param(TRUE_S, np.where((TRUE_S > 102) & (TRUE_S < 110), 110, TRUE_S), id="a stall"),
        pytest.param(TRUE_S, 100 + (TRUE_S - 100) * 2, id="a growing backlog"),
        pytest.param(np.where(TRUE_S < 106, TRUE_S + 74_000, TRUE_S - 72), TRUE_S + 0.03, id="a reset"),
        pytest.param(np.repeat(TRUE_S[::2], 2), TRUE_S + 0.03, id="stamps in pairs"),
    ],
)
def test_stamps_that_keep_time_are_trusted_however_they_arrive(tmp_path, device_s, arrival_s):
    assert assert_truly_timed(record(tmp_path, device_s, arrival_s, TRUE_S)).notes == ()
