"""The rows of the command line and of Python. A command's time includes its start, and a call's does not."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from tests.benchmarks.interfaces.inputs import ROADS, SCREEN, copy_studies, derive
from tests.benchmarks.interfaces.running import gazeway, python

HELSINKI = ROADS.parents[1] / "stimuli" / "road-inspection" / "helsinki.gpkg"
MATCH = f"match looks.csv --layer roads --bounds 385588 6672286 386420 6672754 --map {HELSINKI}"
SESSION = 'gazeway.analyze("session.h5")'
STUDY = "analyze study --out results", 'gazeway.analyze_study("study", "results")'
# By the feature's name in the window's rows: the command and the call, in the order in which they run.
FEATURES = {
    "Start": ("--version", ""),
    "Pack a study": ("pack experiment.toml --out packed", ""),
    "Simulate a participant": ("simulate experiment.toml --out simulated", ""),
    "Say what a session holds": ("info session.h5", 'gazeway.read_session("session.h5")'),
    "Export a table": (
        "export session.h5 fixations --out fixations.csv",
        f'{SESSION}.export("fixations", "fixations.csv")',
    ),
    "Export samples at 1000 Hz": (
        "export imported.h5 samples --out samples.csv",
        'gazeway.analyze("imported.h5").export("samples", "samples.csv")',
    ),
    "Export a GIS layer": (
        "export session.h5 matches --out matches.gpkg",
        f'{SESSION}.export("matches", "matches.gpkg")',
    ),
    "Export a figure": (
        "export session.h5 overlay --trial 8 --out overlay.png",
        f'{SESSION}.export("overlay", "overlay.png", trial=8)',
    ),
    "Export a video": (
        "export session.h5 replay --trial 8 --out replay.mp4",
        f'{SESSION}.export("replay", "replay.mp4", trial=8)',
    ),
    "Export BIDS": ("export session.h5 bids --out bids", f'{SESSION}.export("bids", "bids")'),
    "Analyse a study": STUDY,
    "Analyse it again": STUDY,
    "Analyse it with one more participant": STUDY,
    "Learn the parameters of hmm": ("learn study --out learned.toml", ""),
    "Compare the states": ("states catalogs", 'list(gazeway.analyze_states("catalogs").compare())'),
    "Match a table of fixations": (f"{MATCH} --screen-px 1280x720 --out matched.csv", ""),
    "Import EyeLink text, and show it": (f"import gaze.asc --out eyelink.h5 {' '.join(SCREEN)}", ""),
    "Import a CSV table": (f"import gaze.csv --out table.h5 {' '.join(SCREEN)}", ""),
}
TIMED_CALL = """
import gazeway.api, pathlib, time
started_s = time.perf_counter()
{}
pathlib.Path("took.txt").write_text(str(time.perf_counter() - started_s))
"""


def prepare(feature, folder):
    if feature.endswith("one more participant"):
        derive(folder / "study" / "P001.h5", folder / "study", 999)
    elif feature.startswith("Match"):
        looks = pd.read_csv(folder / "fixations.csv").query("stimulus == 'case-10' and phase == 'follow'")
        looks = looks.assign(x_px=(looks["x_map"] - 385588) / 0.65, y_px=(6672754 - looks["y_map"]) / 0.65)
        looks[["trial", "start_ms", "duration_ms", "x_px", "y_px"]].to_csv(folder / "looks.csv", index=False)


def measure(inputs, *, calls):
    """Seconds by feature, for the commands or for the calls."""
    found = {}
    with TemporaryDirectory() as name:
        copy_studies(inputs, folder := Path(name))
        for file in filter(Path.is_file, inputs.iterdir()):
            shutil.copy(file, folder)
        for feature, (command, call) in FEATURES.items():
            if not calls:
                prepare(feature, folder)
                found[feature] = gazeway(*command.split(), cwd=folder).wall_s
            elif call:
                prepare(feature, folder)
                python("-c", TIMED_CALL.format(call), cwd=folder)
                found[feature] = float((folder / "took.txt").read_text())
    return found
