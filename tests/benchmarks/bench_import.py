"""An hour of made-up 1000 Hz gaze, as CSV and as EyeLink text: `gazeway import` beside pymovements.

Each runs in a process of its own, start-up included. Gazeway also writes and checks the session file.
With --limit, a table of as many lines as one may have is imported too.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

TRIALS, TRIAL_MS = 120, 30_000
LIMIT_ROWS = 11_999_000
SCREEN = "--screen-px", "1920x1080", "--screen-mm", "528x297", "--distance-mm", "650"
PYMOVEMENTS = {
    ".asc": "from_asc(sys.argv[1])",
    ".csv": "from_csv(sys.argv[1], time_column='t_ms', time_unit='ms', pixel_columns=['x_px', 'y_px'])",
}
READ_ASC = "from gazeway.importers.importing import *; assert inspect_file(Path(sys.argv[1])).recordings"


def write_csv(path, rows=TRIALS * TRIAL_MS):
    rng = np.random.default_rng(1)
    with path.open("w", newline="\n") as file:
        file.write("t_ms,x_px,y_px\n")
        for first in range(0, rows, 250):
            xy_px = rng.normal(rng.uniform((100, 100), (1800, 1000)), 1, (250, 2)).tolist()
            file.writelines(f"{first + index},{x:.1f},{y:.1f}\n" for index, (x, y) in enumerate(xy_px))


def write_asc(path):
    rng = np.random.default_rng(1)
    with path.open("w", newline="\n") as file:
        file.write("** CONVERTED FROM hour.edf\nMSG\t1 DISPLAY_COORDS 0 0 1919 1079\n")
        for trial in range(TRIALS):
            start = 1_000_000 + trial * (TRIAL_MS + 2000)
            file.write(
                f"MSG\t{start} TRIALID {trial}\nMSG\t{start} RECCFG CR 1000 2 1 L\n"
                f"MSG\t{start} GAZE_COORDS 0.00 0.00 1919.00 1079.00\n"
                f"START\t{start} \tLEFT\tSAMPLES\tEVENTS\n"
                "SAMPLES\tGAZE\tLEFT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2\n"
            )
            for first in range(start, start + TRIAL_MS, 250):
                x, y = rng.uniform((100, 100), (1800, 1000))
                file.write(f"SFIX L   {first}\n")
                file.writelines(
                    f"{first + index}\t{x_px:7.1f}\t{y_px:7.1f}\t{pupil:7.0f}.0\t...\n"
                    for index, (x_px, y_px, pupil) in enumerate(rng.normal((x, y, 900), 1, (250, 3)).tolist())
                )
                file.write(f"EFIX L   {first}\t{first + 249}\t250\t{x:7.1f}\t{y:7.1f}\t    900\n")
            file.write(f"END\t{start + TRIAL_MS} \tSAMPLES\tEVENTS\tRES\t  35.0\t  35.0\n")


def measure(title, *arguments):
    process = subprocess.Popen([sys.executable, "-Wignore", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    print(f"  {title}: {usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1e3:.0f} MB")


def compare(path):
    print(f"{path.name}, {path.stat().st_size / 1e6:.0f} MB")
    measure("gazeway import", "-m", "gazeway", "import", path, "--out", f"{path}.h5", *SCREEN)
    if path.suffix == ".asc":
        measure("gazeway, reading alone", "-c", f"import sys; {READ_ASC}", path)
    measure(
        "pymovements", "-c", f"import sys, pymovements; pymovements.gaze.{PYMOVEMENTS[path.suffix]}", path
    )


def main():
    with TemporaryDirectory() as folder:
        for name, write in (("hour.csv", write_csv), ("hour.asc", write_asc)):
            write(Path(folder, name))
            compare(Path(folder, name))
        if "--limit" in sys.argv:
            write_csv(Path(folder, "limit.csv"), LIMIT_ROWS)
            compare(Path(folder, "limit.csv"))


if __name__ == "__main__":
    main()
