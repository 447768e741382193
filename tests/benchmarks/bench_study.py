"""`gazeway analyze` on the 14 bundled maps, with 30 and with 300 participants. Arguments give other counts.

The gaze is simulated: three participants in full, and the others from them with gaze shifted by a few pixels.
Time includes start-up, every file and the report. Memory is the peak of all processes together.
"""

import json
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np
import pandas as pd
import psutil

from gazeway.recording.simulate import simulate_sessions
from gazeway.sessions.format.datasets import read_json, write_text

EXPERIMENT = Path(__file__).parents[2] / "experiments" / "road-inspection.toml"
SIMULATED = 3


def derive(source, folder, number):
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


def measure(folder, out):
    """Seconds, and the peak in MB of the main process and of all."""
    started, main_bytes, all_bytes = time.perf_counter(), 0, 0
    command = [sys.executable, "-m", "gazeway", "analyze", folder, "--out", out]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            sizes = [each.memory_info().rss for each in (process, *process.children(recursive=True))]
            main_bytes, all_bytes = max(main_bytes, sizes[0]), max(all_bytes, sum(sizes))
        time.sleep(0.2)
    if process.returncode:
        sys.exit("The analysis failed.")
    return time.perf_counter() - started, main_bytes / 1e6, all_bytes / 1e6


def main(counts):
    with TemporaryDirectory() as name:
        root = Path(name)
        sources = list(simulate_sessions(EXPERIMENT, root / "simulated", participants=SIMULATED, seed=1))
        (folder := root / "study").mkdir()
        print(f"Simulated gaze, {psutil.cpu_count()} cores")
        print("participants  trials  fixations  seconds  s each  main MB  all MB")
        made = 0
        for count in sorted(counts):
            for number in range(made, made := count):
                derive(sources[number % SIMULATED], folder, number + 1)
            seconds, main_mb, all_mb = measure(folder, out := root / f"results-{count}")
            rows = pd.read_parquet(out / "fixations.parquet", columns=["participant", "trial"])
            people, trials = rows["participant"].nunique(), len(rows.drop_duplicates())
            print(
                f"{people:12}{trials:8}{len(rows):11}{seconds:9.1f}{seconds / count:8.2f}"
                f"{main_mb:9.0f}{all_mb:8.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main([int(count) for count in sys.argv[1:]] or [30, 300])
