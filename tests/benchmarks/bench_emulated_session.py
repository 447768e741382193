"""A whole study through the Pupil Core emulator and the Neon emulator, in real time, with a moving head.

The screen gaze of the saved session is compared with where the simulated person looked. With
`--errors none`, what remains is the error of the link, the clocks and the markers.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2]))

from gazeway.analysis.gaze.validations import measure_validations
from gazeway.core.bundled import bundled_experiment
from gazeway.core.clock import host_time_s
from gazeway.core.screen import Screen
from gazeway.simulation.glasses import SimulatedGlasses
from gazeway.trackers.cameras import default_camera
from tests.support.emulated_session import compare, record_through

CAMERAS = {"pupil": default_camera("core", 1280, 720), "neon": default_camera("neon", 1600, 1200)}


def report(device, options, folder):
    screen, camera = Screen(), CAMERAS[device]
    glasses = SimulatedGlasses(
        screen,
        host_time_s,
        seed=1,
        camera=camera,
        rate_hz=200,
        errors=options.errors,
        frame_rate_hz=options.frame_rate_hz,
    )
    session = record_through(device, glasses, screen, options.experiment, folder)
    sample_deg, look_deg, marker_loss = compare(session, glasses)
    duration_s = np.ptp(session.samples.t_ms) / 1000
    completed = sum(trial.outcome == "completed" for trial in session.trials)
    print(f"{device} (emulated), {camera.width_px}x{camera.height_px}, tracker errors: {options.errors}")
    print(f"  {completed} of {len(session.header.plan.trials)} trials in {duration_s:.0f} s")
    sample_hz, frame_hz = (len(each.t_ms) / duration_s for each in (session.samples, session.marker_frames))
    print(f"  {sample_hz:.0f} samples and {frame_hz:.1f} frames a second")
    print(f"  {len(session.gaps)} gaps, {marker_loss:.2%} of the gaze lost to markers")
    for name, errors_deg in {"samples": sample_deg, "looks": look_deg}.items():
        median, p95 = np.percentile(errors_deg, (50, 95))
        print(f"  error of {len(errors_deg)} {name}: median {median:.3f} deg, 95% under {p95:.3f} deg")
    for each in measure_validations(session):
        print(f"  validation {each.stored.kind}: {each.corrected.mean_deg:.2f} deg, {each.corrected.verdict}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=CAMERAS, help="default: both, one after the other")
    parser.add_argument("--experiment", type=Path, default=bundled_experiment("road-inspection"))
    parser.add_argument("--errors", choices=["none", "head"], default="none")
    parser.add_argument("--frame-rate-hz", type=float, default=30)
    parser.add_argument("--out", type=Path, help="a folder in which to keep the sessions")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for device in [options.device] if options.device else CAMERAS:
            report(device, options, options.out or Path(scratch))
