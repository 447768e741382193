"""The tutorial's files and commands, run as they are printed."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from gazeway.cli import main

PROJECT = Path(__file__).parents[1]
MAP = Path("stimuli/road-inspection/helsinki.gpkg")


def blocks(language):
    tutorial = (PROJECT / "docs/tutorial.md").read_text("utf-8")
    return re.findall(rf"```{language}\n(.*?)```", tutorial, re.S)


def run(commands):
    for line in commands.splitlines():
        assert line.startswith("python main.py ")
        with pytest.raises(SystemExit) as ended:
            main(shlex.split(line)[2:])
        assert not ended.value.code, line


def test_the_tutorial_leads_to_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    MAP.parent.mkdir(parents=True)
    shutil.copy(PROJECT / MAP, MAP)
    (experiment, exclusion), (simulating, analysing) = blocks("toml"), blocks("sh")

    Path("tutorial.toml").write_text(experiment, "utf-8")
    run(simulating)
    Path("recordings/tutorial/study.toml").write_text(exclusion, "utf-8")
    run(analysing)

    results = Path("recordings/tutorial-results")
    assert "The phone rang" in (results / "report.html").read_text("utf-8")
    streets = pd.read_csv(results / "study_streets.csv").query("phase == 'follow'")
    assert streets.groupby("stimulus")["participants"].max().to_dict() == {"helsinki": 3, "helsinki-2": 2}
    assert "Eteläesplanadi" in set(streets.nlargest(3, "mean_dwell_ms")["street"])
    assert pd.read_csv(results / "answers.csv")["included"].value_counts().to_dict() == {True: 5, False: 1}
    assert Path("recordings/helsinki.png").read_bytes().startswith(b"\x89PNG")
    assert list(Path("recordings/for-the-lab").rglob(MAP.name))
