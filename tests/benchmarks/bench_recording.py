"""Is a stimulus on screen within two frames, and memory flat for an hour?

It needs a display, and fills a monitor for a few minutes. Gaze is simulated. The hour runs through the
Record workspace, the acquisition thread and the writer's process on a clock that is sped up.
Run from the project's folder: python -m tests.benchmarks.bench_recording
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import psutil
from PySide6.QtCore import QEventLoop, QTimer

from gazeway.core.bundled import bundled_experiment
from gazeway.core.clock import host_time_s
from gazeway.gui.record import launch
from tests.support.recording_desk import Desk, until
from tests.support.studies import write_study

TWO_FRAMES_MS = 2000 / 60
MOST_GROWTH_MB = 20
RATE_HZ = 1000


def wait(duration_s):
    loop = QEventLoop()
    QTimer.singleShot(round(duration_s * 1000), loop.quit)
    loop.exec()


def cue_delays_ms(folder, name, count):
    """From a key press, or the end of a timed screen, until the next stimulus is handed to the display."""
    desk = Desk(folder)
    desk.form.tracker_form.set_spec("mouse")
    desk.set_up(bundled_experiment(name))
    desk.start()
    runner, delays_ms = desk.runner, []
    wait(0.7)
    while runner.state == "running" and len(delays_ms) < count:
        cue_s = host_time_s()
        if runner.step.duration_s is not None:
            # Cut short, but still ended by the session's own timer.
            cue_s += 0.05
            runner.onset_s = cue_s - runner.step.duration_s
        elif runner.step.until == "key":
            desk.space()
        else:
            runner.advance()
        wait(0.7)
        if runner.step.kind == "stimulus":
            assert runner.onset_s >= cue_s, "the screen did not change"
            delays_ms.append((runner.onset_s - cue_s) * 1000)
    desk.close()
    return delays_ms


def memory_over_an_hour(folder, speed):
    """Rows of minute, the window's MB and its child processes' MB; and the session."""
    study = write_study(folder, overview_s=10, follow_s=20)
    study.write_text(study.read_text().replace('["east", "north"]', str(["east", "north"] * 70)))
    fast_from_s = np.inf

    def clock():
        now_s = host_time_s()
        return now_s + max(0, now_s - fast_from_s) * (speed - 1)

    with patch.object(launch, "host_time_s", clock):
        desk = Desk(folder)
        desk.form.tracker_form.set_spec(f"simulated?rate_hz={RATE_HZ}")
        desk.set_up(study)
        desk.start()
    own, rows = psutil.Process(), []
    fast_from_s = begun_s = clock()
    while (minute := (clock() - begun_s) / 60) < 60:
        assert desk.runner.state == "running", desk.live.trouble or desk.live.recording.failure
        if desk.runner.step.duration_s is None:
            desk.space()
        wait(0.2)
        children = sum(each.memory_info().rss for each in own.children())
        rows.append((minute, own.memory_info().rss / 1e6, children / 1e6))
    desk.workspace.stop()
    until(lambda: not desk.workspace.is_recording, timeout_s=600)
    session = desk.session()
    desk.close()
    return np.array(rows), session


def check_cues(folder, _):
    longest_ms = 0
    for name in ("road-inspection", "catalog-browsing"):
        delays_ms = cue_delays_ms(folder / name, name, 20)
        longest_ms = max(longest_ms, *delays_ms)
        print(
            f"{name}, cue to frame: median {np.median(delays_ms):.1f} ms, longest {max(delays_ms):.1f} ms "
            f"of {len(delays_ms)} (two frames at 60 Hz are {TWO_FRAMES_MS:.1f} ms)"
        )
    return longest_ms <= TWO_FRAMES_MS


def check_memory(folder, options):
    rows, session = memory_over_an_hour(folder, options.speed)
    time_s = session.samples.rows["device_time_s"]
    # Step by step, as the simulated device's clock drifts.
    due = int(np.round(np.diff(time_s) * RATE_HZ).sum()) + 1
    print(
        f"an hour at {options.speed:g} times real speed: {len(session.trials)} trials, "
        f"{len(time_s)} of {due} samples stored"
    )
    early, middle, late = (np.median(rows[abs(rows[:, 0] - at) < 5, 1:], axis=0) for at in (15, 35, 55))
    for name, *sizes_mb in zip(("window", "writer"), early, middle, late, strict=True):
        print("  {} at minutes 15, 35 and 55: {:.0f}, {:.0f} and {:.0f} MB".format(name, *sizes_mb))
    return len(time_s) == due and max(late - early) <= MOST_GROWTH_MB


def main():
    checks = {"cues": check_cues, "memory": check_memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=checks)
    parser.add_argument("--speed", type=float, default=30, help="of the hour's clock; 1 is real time")
    options = parser.parse_args()
    missed = []
    for name in [options.only] if options.only else checks:
        with TemporaryDirectory() as folder:
            if not checks[name](Path(folder), options):
                missed.append(name)
    if missed:
        sys.exit(f"Missed: {', '.join(missed)}")


if __name__ == "__main__":
    main()
