"""What every interface is timed on. All gaze is simulated or made up.

| In the folder | At scale 1 | At scale 10 |
|---|---|---|
| experiment.toml | The road study | Its blocks ten times over |
| session.h5 | One participant of that, 14 trials | 140 trials |
| study/ | 4 participants of the road study | 40 |
| catalogs/ | 3 participants of the catalog study | 30 |
| gaze.csv, gaze.asc | Six minutes at 1000 Hz, as a table and as EyeLink text | An hour |
| imported.h5 | gaze.asc as a session | |

python -m tests.benchmarks.interfaces.inputs FOLDER SCALE
"""

import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np
import tomlkit

from gazeway.core.bundled import bundled_experiment
from gazeway.recording.simulate import simulate_sessions
from gazeway.sessions.format.datasets import read_json, write_text

SCREEN = "--screen-px", "1920x1080", "--screen-mm", "528x297", "--distance-mm", "650"
ROADS = bundled_experiment("road-inspection")
_TRIAL_MS = 30_000


def derive(source, folder, number):
    """Another participant: a copy of a session, with the gaze shifted by a few pixels."""
    participant = f"P{number:03}"
    with h5py.File(shutil.copyfile(source, folder / f"{participant}.h5"), "r+") as file:
        header = read_json(file["header_json"]) | {"participant": participant}
        del file["header_json"]
        write_text(file, "header_json", json.dumps(header))
        samples = file["samples"][()]
        for axis, shift_px in zip(
            ("x_px", "y_px"), np.random.default_rng(number).normal(0, 4, 2), strict=True
        ):
            samples[axis] += shift_px
        file["samples"][...] = samples


def write_study(experiment, folder, simulated, count, seed):
    folder.mkdir()
    with TemporaryDirectory() as scratch:
        sources = list(simulate_sessions(experiment, Path(scratch), participants=simulated, seed=seed))
        for number in range(count):
            derive(sources[number % simulated], folder, number + 1)


def write_experiment(path, scale):
    text = ROADS.read_text("utf-8").replace('"../', f'"{ROADS.parents[1].as_posix()}/')
    study = tomllib.loads(text)
    study["blocks"] = [
        block | {"name": f"{block['name']}-{turn + 1}"} for turn in range(scale) for block in study["blocks"]
    ]
    path.write_text(tomlkit.dumps(study), "utf-8")


def write_csv(path, rows):
    rng = np.random.default_rng(1)
    with path.open("w", newline="\n") as file:
        file.write("t_ms,x_px,y_px\n")
        for first in range(0, rows, 250):
            xy_px = rng.normal(rng.uniform((100, 100), (1800, 1000)), 1, (250, 2)).tolist()
            file.writelines(f"{first + index},{x:.1f},{y:.1f}\n" for index, (x, y) in enumerate(xy_px))


def write_asc(path, trials):
    rng = np.random.default_rng(1)
    with path.open("w", newline="\n") as file:
        file.write("** CONVERTED FROM gaze.edf\nMSG\t1 DISPLAY_COORDS 0 0 1919 1079\n")
        for trial in range(trials):
            start = 1_000_000 + trial * (_TRIAL_MS + 2000)
            file.write(
                f"MSG\t{start} TRIALID {trial}\nMSG\t{start} RECCFG CR 1000 2 1 L\n"
                f"MSG\t{start} GAZE_COORDS 0.00 0.00 1919.00 1079.00\n"
                f"START\t{start} \tLEFT\tSAMPLES\tEVENTS\n"
                "SAMPLES\tGAZE\tLEFT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2\n"
            )
            for first in range(start, start + _TRIAL_MS, 250):
                x, y = rng.uniform((100, 100), (1800, 1000))
                file.write(f"SFIX L   {first}\n")
                file.writelines(
                    f"{first + index}\t{x_px:7.1f}\t{y_px:7.1f}\t{pupil:7.0f}.0\t...\n"
                    for index, (x_px, y_px, pupil) in enumerate(rng.normal((x, y, 900), 1, (250, 3)).tolist())
                )
                file.write(f"EFIX L   {first}\t{first + 249}\t250\t{x:7.1f}\t{y:7.1f}\t    900\n")
            file.write(f"END\t{start + _TRIAL_MS} \tSAMPLES\tEVENTS\tRES\t  35.0\t  35.0\n")


def copy_studies(inputs, folder):
    """Copy both studies, without the results that an earlier run kept in them."""
    for name in ("study", "catalogs"):
        shutil.copytree(inputs / name, folder / name, ignore=shutil.ignore_patterns(".*"))


def make_inputs(folder, scale, seed=1):
    folder.mkdir(parents=True)
    write_experiment(folder / "experiment.toml", scale)
    (session,) = simulate_sessions(folder / "experiment.toml", folder, participants=1, seed=seed)
    session.rename(folder / "session.h5")
    write_study(ROADS, folder / "study", 4, 4 * scale, seed)
    write_study(bundled_experiment("catalog-browsing"), folder / "catalogs", 3, 3 * scale, seed)
    write_csv(folder / "gaze.csv", 12 * scale * _TRIAL_MS)
    write_asc(folder / "gaze.asc", 12 * scale)
    command = [sys.executable, "-m", "gazeway", "import", "gaze.asc", "--out", "imported.h5", *SCREEN]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


if __name__ == "__main__":
    make_inputs(Path(sys.argv[1]).absolute(), int(sys.argv[2]))
