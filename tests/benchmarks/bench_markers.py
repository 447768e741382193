"""Accuracy and speed of the way from a scene frame to the screen, on one core.

Frames are simulated, but for the pictures in a folder that is given.

    python tests/benchmarks/bench_markers.py [FOLDER OF PICTURES]
"""

import sys
import time
from pathlib import Path

import cv2
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from gazeway.experiment.loading import load_experiment, prepare_stimuli
from gazeway.experiment.ordering import plan_session
from gazeway.markers.detection import MarkerDetector
from gazeway.markers.diagnosis import MarkerWatch
from gazeway.markers.layout import clear_viewport_px, drawn_layout
from gazeway.markers.mapping import ScreenMapping
from gazeway.simulation.glasses import WIDE_CAMERA
from gazeway.simulation.scene import Filming
from gazeway.stimuli.displays import StimulusDisplay
from tests.support.glasses import (
    DESKTOP,
    FISHEYE,
    LARGE_CAMERA,
    detect,
    find_tags,
    glasses_on,
    mapping_errors_deg,
    true_corners,
)

ROOT = Path(__file__).parents[2]
T_S = np.arange(60) / 30


def busiest_map():
    experiment = load_experiment(ROOT / "experiments" / "road-inspection.toml")
    stimuli = prepare_stimuli(experiment, DESKTOP, clear_viewport_px(DESKTOP, drawn_layout(DESKTOP)))
    stimulus = max(stimuli.values(), key=lambda each: sum(map(len, each.layers)))
    phase = next(p for trial in plan_session(experiment, 1).trials for p in trial.phases)
    return StimulusDisplay(stimulus, phase)


def watching(display, covered=None, **options):
    glasses = glasses_on(**options)
    glasses.show(display, 0)
    glasses.cover(covered)
    return glasses


def accuracy(display):
    print("Mapping error in degrees, median / 95th percentile, at 30 frames a second")
    restless = Filming(turn_deg=6, blur_px=1.3, exposure_s=0.025, noise=6, black=60, white=330)
    cases = [(camera, "ordinary", None) for camera in (WIDE_CAMERA, FISHEYE, LARGE_CAMERA)]
    for camera, name, filming in [*cases, (WIDE_CAMERA, "restless, blurred, overexposed", restless)]:
        errors_deg = {4: [], 3: [], 2: []}
        for marker in range(4):
            for count, covered in ((4, None), (3, marker)):
                glasses = watching(display, covered, seed=marker, camera=camera, filming=filming)
                corners = detect(glasses, T_S)
                errors_deg[count].append(mapping_errors_deg(glasses, T_S, corners))
            corners[:, marker - 1] = np.nan
            errors_deg[2].append(mapping_errors_deg(glasses, T_S, corners))
        print(f"  {camera.width_px}x{camera.height_px} {camera.model}, {name}")
        for count, errors in errors_deg.items():
            median, high = np.nanpercentile(errors, [50, 95])
            print(f"    {count} markers: {median:.3f} / {high:.3f}, {np.isnan(errors).mean():.1%} unmapped")


def speed(display):
    print("Frames a second at 1600x1200, with detection and diagnosis, before a cluttered wall")
    rng = np.random.default_rng(0)
    clutter = cv2.resize(rng.integers(256, size=(60, 80), dtype=np.uint8), (1600, 1200))
    clutter[330:860, 400:1220] = 0
    for name, covered, turned_away in (("all four", None, 0), ("one covered", 1, 0), ("all lost", None, 1)):
        glasses = watching(display, covered, camera=LARGE_CAMERA, filming=Filming(turn_deg=1))
        detector, watch, spent_s = MarkerDetector(), MarkerWatch(glasses.markers, DESKTOP), []
        for t_s in T_S:
            frame = glasses.frame_at(t_s)
            cv2.addWeighted(frame.gray, 1, clutter, 0.5, 0, dst=frame.gray)
            if turned_away and t_s > 0.5:
                frame.gray[:] = frame.gray[:, ::-1]
            start_s = time.process_time()
            watch.see(frame, detector.find(frame.gray))
            spent_s.append(time.process_time() - start_s)
        print(f"  {name}: {1 / np.mean(spent_s[15:]):.0f}; slowest frame {1000 * max(spent_s[15:]):.0f} ms")


def mapping_speed():
    glasses = glasses_on(camera=LARGE_CAMERA)
    for name, seconds in (("An hour", 3600), ("A third of a second", 1 / 3)):
        t_s, at_s = np.arange(0, seconds, 1 / 30), np.arange(0, seconds, 1 / 200)
        corners = true_corners(glasses, t_s)
        gaze_px = glasses.scene_from_screen(at_s, np.full((len(at_s), 2), 500.0))
        start_s = time.process_time()
        ScreenMapping(t_s, corners, glasses.camera, glasses.markers).to_screen(at_s, gaze_px)
        print(f"{name} of frames and 200 Hz gaze is mapped in {time.process_time() - start_s:.4f} s")


def real_pictures(folder):
    for path in sorted(folder.glob("*.[pj][np]g")):
        ids = sorted(tag_id for tag_id, _ in find_tags(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)))
        print(f"{path.name}: 36h11 tags {ids}")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    shown = busiest_map()
    accuracy(shown)
    speed(shown)
    mapping_speed()
    for argument in sys.argv[1:]:
        real_pictures(Path(argument))
