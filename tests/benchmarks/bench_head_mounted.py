"""Pupil Core and Neon through their emulators: delivery, timing, and fixations with one eye always poor.

Run as `python -m tests.benchmarks.bench_head_mounted`. All gaze is simulated.
"""

import time

import numpy as np

from gazeway.core.clock import host_time_s
from gazeway.core.gaze import Gaze
from gazeway.fixations.methods import DETECTORS
from gazeway.trackers.cameras import default_camera
from gazeway.trackers.eyes import covered_by_other_eye
from tests.support.devices.neon import NeonEmulator
from tests.support.devices.pupil import PupilEmulator
from tests.support.drivers import build, listening
from tests.support.head_mounted import SCREEN, glasses_source

SECONDS = 8


def listen(name, emulator):
    with emulator, listening(build(emulator.spec)) as link:
        link.fresh()
        start_s, cpu_s, frames = host_time_s(), time.process_time(), []
        link.until(
            lambda: frames.append(bool(link.tracker.latest_frame())) or host_time_s() > start_s + SECONDS + 1
        )
        cores = (time.process_time() - cpu_s) / (SECONDS + 1)
    samples = np.sort(link.samples, order="host_time_s")
    samples = samples[(samples["host_time_s"] >= start_s) & (samples["host_time_s"] < start_s + SECONDS)]
    error_s = samples["host_time_s"] - samples["device_time_s"] - host_time_s() + emulator.device_time_s()
    print(
        f"{name}: {len(samples) / SECONDS:.1f} samples/s, {sum(frames) / (SECONDS + 1):.1f} frames/s, "
        f"worst time error {np.abs(error_s).max() * 1000:.2f} ms, {cores:.2f} cores with the emulator"
    )
    return samples


def detect(name, samples):
    gaze = Gaze(samples["host_time_s"] * 1000, np.column_stack([samples["x_px"], samples["y_px"]]))
    counts = {key: len(way.detect(gaze, SCREEN, way.parameters())) for key, way in DETECTORS.items()}
    print(f"  {name}: {1 - gaze.valid.mean():.0%} lost, fixations {counts}")


def main():
    core, neon = default_camera("core", 1280, 720), default_camera("neon", 1600, 1200)
    listen("Neon, 1600x1200", NeonEmulator(glasses_source(neon, 10)))
    for poor_eye in (None, "left"):
        emulator = PupilEmulator(glasses_source(core, 10), poor_eye=poor_eye)
        samples = listen(f"Pupil Core, 1280x720, poor eye {poor_eye}", emulator)
        detect("every sample", samples)
        detect("without covered samples", samples[~covered_by_other_eye(samples)])


if __name__ == "__main__":
    main()
