"""The window's rows: for each feature, the time until its result shows and the longest standstill.

A standstill is the time between two turns of the event loop, counted until the feature's background work has
ended too. `gazeway` is started as a user starts it, with fresh settings. With no display it paints offscreen.
The first match is asked for at the first frame, in a process of its own.

python -m tests.benchmarks.interfaces.window INPUTS_FOLDER
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.interfaces.inputs import copy_studies

TOUR = sys.executable, "-m", "tests.benchmarks.interfaces.tour"


def take_tour(inputs, scratch, parts, **environment):
    scratch.mkdir()
    copy_studies(inputs, scratch)
    shutil.copy(inputs / "session.h5", scratch)
    environment = os.environ | {"GAZEWAY_LOG_DIR": str(scratch), "WAKEPY_FAKE_SUCCESS": "1"} | environment
    command = [*TOUR, inputs, scratch, str(time.time()), *parts]
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def measure(inputs):
    subprocess.run([sys.executable, "-m", "gazeway.matching.route.rehearsal"], check=True)
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        usual = ["start", "design", "record", "session", "study", "states", "importing", "help"]
        rows = take_tour(inputs, scratch / "usual", usual)
        first = take_tour(inputs, scratch / "first", ["first_match"], NUMBA_CACHE_DIR=str(scratch / "empty"))
    return rows | first


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]).absolute()), indent=1))
