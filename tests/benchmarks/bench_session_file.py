"""Finishing and opening a 10-minute session of simulated gaze at 1000 Hz."""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2]))

from gazeway.sessions.reader import read_session
from gazeway.sessions.writing.writer import start_session
from tests.support.sessions import abandon, samples_at, tiny_header, tiny_stimuli


def recorded(folder, participant, minutes):
    """Every column holds noise, which packs worst."""
    rng = np.random.default_rng(1)
    writer = start_session(folder, tiny_header(participant), tiny_stimuli())
    for second in range(minutes * 60):
        rows = samples_at(second + np.arange(1000) / 1000)
        for column in rows.dtype.names[3:]:
            rows[column] = rng.normal(500, 100, len(rows))
        writer.add_samples(rows)
    abandon(writer)
    return writer


def timed(label, work):
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    result = work()
    print(f"{label}: {time.perf_counter() - wall_s:.2f} s ({time.process_time() - cpu_s:.2f} s of CPU)")
    return result


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        writer = recorded(folder, "P01", 10)
        part_mb = (folder / "P01.h5.part").stat().st_size / 1e6
        path = timed("finish", writer.finish)
        timed("open", lambda: read_session(path))
        print(f"size: part {part_mb:.0f} MB, session {path.stat().st_size / 1e6:.0f} MB")
        for minutes in (1, 10):
            writer = recorded(folder, f"{minutes}-minutes", minutes)
            tracemalloc.start()
            writer.finish()
            print(
                f"peak of arrays, finishing {minutes} min: {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB"
            )
            tracemalloc.stop()


if __name__ == "__main__":
    main()
