"""A program that records numbered samples for some minutes, for tests of what a crash leaves."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from gazeway.sessions.events import PhaseStarted, TrialStarted
from gazeway.sessions.writing.writer import start_session
from tests.support.sessions import (
    gaze_along_route,
    record_trial,
    samples_at,
    tiny_header,
    tiny_stimuli,
    writer_pid,
)

BATCH = 50
FIRST_TRIAL_SAMPLES = len(gaze_along_route())


def numbered(first, length=BATCH):
    """Samples at 1000 Hz whose x is their number."""
    numbers = np.arange(first, first + length, dtype=float)
    return samples_at(100 + numbers / 1000, np.column_stack([numbers, -numbers]))


def launch(folder, participant="P01", **options):
    """It prints its writer's process id, and then how many numbered samples it has handed over."""
    command = [sys.executable, "-m", __name__, folder, participant]
    root = Path(__file__).parents[2]
    return subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


def wait_until(condition, timeout_s=60):
    deadline_s = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline_s, "the condition never held"
        time.sleep(0.01)
    return result


if __name__ == "__main__":
    # A background job inherits SIGINT as ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    writer = start_session(Path(sys.argv[1]), tiny_header(sys.argv[2]), tiny_stimuli())
    record_trial(writer, 0, 50.0, gaze_along_route())
    writer.add(TrialStarted(100.0, 1))
    writer.add(PhaseStarted(100.0, 0))
    print(writer_pid(writer), flush=True)
    for first in range(0, 1_000_000, BATCH):
        writer.add_samples(numbered(first))
        time.sleep(0.005)
        print(first + BATCH, flush=True)
