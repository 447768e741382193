import json
import subprocess
import sys

import pytest

from gazeway.core.samples import TrackerInfo
from gazeway.sessions.reader import read_session
from tests.support.sessions import build_session


def gazeway(*arguments):
    subprocess.run([sys.executable, "-m", "gazeway", *arguments], check=True, timeout=120)


@pytest.mark.parametrize(
    ("stated_hz", "kept_hz", "read_hz"), [(600, 60, 60), (None, 150, 150), (60, 59.9, 60)]
)
def test_a_session_has_the_rate_that_its_samples_keep(tmp_path, stated_hz, kept_hz, read_hz):
    path = build_session(tmp_path, rate_hz=kept_hz, tracker=TrackerInfo("lsl Tobii", rate_hz=stated_hz))
    assert read_session(path).header.tracker.rate_hz == read_hz


def test_bids_and_the_methods_text_give_the_measured_rate(tmp_path):
    path = build_session(tmp_path / "study", rate_hz=60, tracker=TrackerInfo("lsl Tobii", rate_hz=600))
    gazeway("export", path, "bids", "--out", tmp_path / "bids")
    sidecars = [json.loads(each.read_bytes()) for each in (tmp_path / "bids").rglob("*_physio.json")]
    assert {sidecar["SamplingFrequency"] for sidecar in sidecars} == {60}
    gazeway("analyze", path.parent, "--out", tmp_path / "results")
    assert "at 60 Hz" in (tmp_path / "results" / "report.html").read_text("utf-8")
