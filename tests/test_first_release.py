"""The Python examples of release 0.1.0, on a session that it recorded.

Its other two, of live matching and of reading the file, stand unchanged in today's manual and run from there.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import gazeway

STORED = Path(__file__).parent / "sessions/stored/study-1"


@pytest.fixture(autouse=True)
def recordings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("recordings").mkdir()
    shutil.copy(STORED / "route.h5", "recordings/P01.h5")


def test_one_session():
    results = gazeway.analyze("recordings/P01.h5", fixations="adaptive", hmm={"sigma_px": 40})
    matches = gazeway.table(results, "matches", methods=["hmm"])
    # The changelog's upgrade step, for a map like this one, whose roads have no names.
    dwell_ms = matches.groupby("feature_name", dropna=False)["duration_ms"].sum()
    gazeway.export(results, "fixations", "fixations.csv")

    assert dwell_ms.sum() == pytest.approx(6762, rel=0.02)
    assert len(pd.read_csv("fixations.csv")) == len(matches)


def test_a_whole_study():
    study = gazeway.analyze_study("recordings", quality={"max_eye_loss_percent": 30})
    assert len(study.table("streets")) == 0
    assert study.table("features")["mean_dwell_ms"].sum() > 1000
    assert not study.notes

    gazeway.analyze_study("recordings", "results")
    assert Path("results/report.html").stat().st_size
