"""Are samples dropped at 1000 Hz while both windows draw?

An emulated Gazepoint, in a process of its own, feeds the Record workspace over TCP on loopback.
The windows are drawn offscreen, on two monitors of 1920x1080. With --display they use the real two.
Run from the project's folder: python -m tests.benchmarks.bench_acquisition
"""

import argparse
import json
import multiprocessing
import os
import sys
import time
from collections import Counter
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PySide6.QtCore import QEvent, QObject, QTimer

from gazeway.core.clock import host_time_s
from gazeway.gui.application import application
from gazeway.simulation.tracker import SimulatedTracker
from tests.support.devices.gazepoint import GazepointEmulator
from tests.support.recording_desk import Desk
from tests.support.studies import write_study

RATE_HZ = 1000


class PaintCounter(QObject):
    def __init__(self, *widgets):
        super().__init__()
        self.counts = Counter()
        for widget in widgets:
            widget.installEventFilter(self)

    def eventFilter(self, watched, event):
        self.counts[watched] += event.type() == QEvent.Type.Paint
        return False


def emulate(screen, pipe):
    source = SimulatedTracker(screen, host_time_s, seed=1, rate_hz=RATE_HZ, errors="none")
    with GazepointEmulator(source, screen) as emulator:
        pipe.send(emulator.spec)
        pipe.recv()


def two_offscreen_monitors(folder):
    size = {"y": 0, "width": 1920, "height": 1080, "logicalDpi": 96}
    screens = [{"name": "operator", "x": 0, **size}, {"name": "lab", "x": 1920, **size}]
    (folder / "screens.json").write_text(json.dumps({"screens": screens}))
    # Qt cannot take a path with a colon in it.
    os.environ["QT_QPA_PLATFORM"] = "offscreen:configfile=screens.json"
    with chdir(folder):
        application()


def record(folder, seconds):
    desk = Desk(folder)
    if len(application().screens()) < 2:
        sys.exit("Both windows draw only on two monitors.")
    desk.workspace.showMaximized()
    screen = desk.form.monitor_form.participant_screen()
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    device = context.Process(target=emulate, args=(screen, theirs), daemon=True)
    device.start()
    desk.form.tracker_form.set_spec(ours.recv())
    desk.set_up(write_study(folder, overview_s=seconds + 60))
    desk.start()
    desk.space()
    counter = PaintCounter(desk.window, desk.view.views.mirror)
    # A still map is drawn once. This asks of the window what a moving one would.
    redraw = QTimer(interval=16)
    redraw.timeout.connect(desk.window.repaint)
    redraw.start()
    QTimer.singleShot(round(seconds * 1000), application().exit)
    begun_s = time.perf_counter()
    application().exec()
    redraw.stop()
    rates_hz = [
        counter.counts[each] / (time.perf_counter() - begun_s)
        for each in (desk.window, desk.view.views.mirror)
    ]
    desk.workspace.stop()
    session = desk.session()
    rows, gaps = session.samples.rows, len(session.gaps)
    ours.send("stop")
    device.join()
    desk.close()
    return rows, gaps, rates_hz


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--display", action="store_true")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        if not options.display:
            two_offscreen_monitors(Path(name))
        rows, gaps, rates_hz = record(Path(name), options.seconds)
    # The emulator takes a sample every millisecond of its own clock.
    ticks = np.round((rows["device_time_s"] - rows["device_time_s"][0]) * RATE_HZ)
    due, stored = int(np.ptp(ticks)) + 1, len(np.unique(ticks))
    delays_ms = np.percentile(rows["arrival_time_s"] - rows["host_time_s"], [50, 99, 100]) * 1000
    print(f"{due} samples due, {due - stored} dropped, {len(rows) - stored} stored twice, {gaps} gaps")
    print("frames a second: participant's window {:.0f}, operator's {:.0f}".format(*rates_hz))
    print("delay of arrival: median {:.1f} ms, 99% {:.1f} ms, longest {:.1f} ms".format(*delays_ms))
    if due != stored or due < options.seconds * RATE_HZ:
        sys.exit("Samples were dropped.")


if __name__ == "__main__":
    main()
