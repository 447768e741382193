"""Times one process, with all that it starts."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    # The peak of the main process, and of all together.
    main_mb: float
    all_mb: float


def python(*arguments, cwd, source=None):
    """Run Python to its end. `source` is another folder to take Gazeway from."""
    environment = os.environ | ({"PYTHONPATH": str(source)} if source else {})
    with (cwd / "said.txt").open("w+") as said:
        started_s, all_bytes = time.perf_counter(), 0
        command = [sys.executable, "-Wignore", *map(str, arguments)]
        process = psutil.Popen(command, cwd=cwd, env=environment, stdout=said, stderr=subprocess.STDOUT)
        for turn in range(sys.maxsize):
            ended, status, usage = os.wait4(process.pid, os.WNOHANG)
            if ended:
                break
            if turn % 50 == 49:
                with suppress(psutil.Error):
                    family = process, *process.children(recursive=True)
                    all_bytes = max(all_bytes, sum(each.memory_info().rss for each in family))
            time.sleep(0.01)
        wall_s = time.perf_counter() - started_s
        if status:
            said.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{said.read()}")
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3, all_bytes / 1e6)


def gazeway(*arguments, **where):
    return python("-m", "gazeway", *arguments, **where)
