"""Frames a second while the playhead is dragged through a 10-minute, 1000 Hz trial of simulated gaze.

Two views and every layer are on, in a window of 1920x1080. A frame is a mouse move on the timeline and
the repaint that follows, and it counts only if both views were painted. Then the same is done
for a minute on a map that pans and zooms, where every frame has another view.

    python tests/benchmarks/bench_scrubbing.py
"""

import os
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtTest import QTest

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from gazeway.core.bundled import bundled_experiment
from gazeway.core.clock import ManualClock
from gazeway.core.navigation import PanZoom, ViewTrack
from gazeway.core.plan import PlannedPhase
from gazeway.core.screen import Screen
from gazeway.experiment.loading import load_experiment, prepare_stimuli
from gazeway.gui.application import application, has_display
from gazeway.gui.window import MainWindow
from gazeway.rendering.canvas import png_bytes
from gazeway.rendering.displays import render_stimulus
from gazeway.rendering.overlay import Layers
from gazeway.sessions.model import ShownStimulus
from gazeway.sessions.writing.writer import start_session
from gazeway.simulation.tracker import SimulatedTracker
from gazeway.stimuli.displays import StimulusDisplay
from tests.support.sessions import record_trial, tiny_header

DURATION_S, RATE_HZ, FRAMES = 600, 1000.0, 300


def long_session(folder, duration_s, moving=False):
    screen, clock = Screen(), ManualClock()
    stimulus = prepare_stimuli(load_experiment(bundled_experiment("road-inspection")), screen)["case-08"]
    first, limits = stimulus.view, PanZoom(stimulus.view.bounds_map, 1, 4)
    tracker = SimulatedTracker(screen, clock, seed=1, rate_hz=RATE_HZ)
    tracker.open()
    parts = []
    for _ in range(duration_s // 15):
        tracker.show(StimulusDisplay(stimulus, PlannedPhase("follow", "follow", 15, "time")), clock())
        clock.advance(15)
        parts.append(tracker.read().samples)
    rows = np.concatenate(parts)
    xy_px, views = np.column_stack([rows["x_px"], rows["y_px"]]), []
    if moving:
        stimulus = replace(stimulus, pan_zoom=limits)
        for t_s in np.arange(0, duration_s, 1 / 60):
            by_px = 200 * np.array([np.sin(t_s / 2), np.cos(t_s / 3)])
            views.append((t_s, limits.moved(first, first, by_px, 1.6 + np.sin(t_s / 5) / 2)))
        xy_px = ViewTrack(first, views).from_first(np.arange(len(rows)) / RATE_HZ, xy_px)
    shown = {stimulus.name: ShownStimulus(stimulus, png_bytes(render_stimulus(stimulus, screen)))}
    header = tiny_header(trials=1, stimulus=stimulus.name)
    writer = start_session(folder, header, shown, separate_process=False)
    record_trial(writer, 0, 0.0, xy_px, rate_hz=RATE_HZ, views=views)
    return writer.finish()


class PaintCounter(QObject):
    count = 0

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


def scrub(app, view, stages):
    """Seconds for each frame. Each jumps about two seconds, so none can reuse the last one's trail."""
    counters = [PaintCounter(stage) for stage in stages]
    for stage, counter in zip(stages, counters, strict=True):
        stage.viewport().installEventFilter(counter)
    area = view.box.geometry()
    points = [QPoint(round(x), 8) for x in np.linspace(area.left() + 1, area.right() - 1, FRAMES + 1)]
    QTest.mousePress(view.viewport(), Qt.MouseButton.LeftButton, pos=points[0])
    app.processEvents()
    frames_s = []
    for point in points[1:]:
        before, start_s = [counter.count for counter in counters], time.perf_counter()
        QTest.mouseMove(view.viewport(), point)
        while any(counter.count == count for counter, count in zip(counters, before, strict=True)):
            app.processEvents()
            if time.perf_counter() - start_s > 10:
                sys.exit("A move of the playhead was never painted.")
        frames_s.append(time.perf_counter() - start_s)
    QTest.mouseRelease(view.viewport(), Qt.MouseButton.LeftButton, pos=points[-1])
    return np.array(frames_s)


def measure(app, path):
    window = MainWindow()
    window.resize(1920, 1080)
    window.show()
    model, stages = window.analyze.model, [pane.stage for pane in window.analyze.centre.panes]
    rivals, start_s = window.analyze.sessions.rivals, time.perf_counter()
    model.change(methods=("hmm", "auto"))
    window.open_paths([path])
    while model.state.inspection is None or any(stage.rendering for stage in stages) or rivals.busy:
        if model.state.failure:
            sys.exit(model.state.failure)
        time.sleep(0.005)
        app.processEvents()
        app.processEvents()
    result = model.state.inspection.result
    model.change(layers=Layers.ALL)
    while window.grab() and any(stage.rendering for stage in stages):
        app.processEvents()
    assert all(stage.isVisible() for stage in stages)
    print(f"{len(result.gaze)} samples, {len(result.fixations)} fixations, platform {app.platformName()}")
    print(f"opened, analysed and drawn in {time.perf_counter() - start_s:.1f} s")
    for trail_s in (3, 10):
        model.change(trail_ms=1000.0 * trail_s)
        cpu_s = time.process_time()
        frames_s = scrub(app, window.analyze.trial_page.timeline.view, stages)
        print(
            f"{trail_s:2} s trail: {1 / frames_s.mean():.0f} frames a second; "
            f"95 % of them within {1000 * np.quantile(frames_s, 0.95):.0f} ms; "
            f"{1000 * (time.process_time() - cpu_s) / FRAMES:.0f} ms of processor time each"
        )
    window.close()


if __name__ == "__main__":
    if not has_display():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with tempfile.TemporaryDirectory() as scratch:
        app = application()
        print("A still map:")
        measure(app, long_session(Path(scratch, "still"), DURATION_S))
        print("A moving map:")
        measure(app, long_session(Path(scratch, "moving"), 60, moving=True))
