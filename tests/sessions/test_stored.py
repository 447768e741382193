"""What users stored with the first release opens, gives the same values, and can be exported.

stored/study-1 holds that release's own files, with simulated gaze on the bundled stimuli.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gazeway
from gazeway.analysis.study.file import load_study
from gazeway.core.screen import Screen
from gazeway.experiment.loading import load_experiment, parse_experiment, prepare_stimuli
from gazeway.exports.files import EXPORTS
from gazeway.exports.video import ReplayStyle, save_replay
from gazeway.sessions.recovering.recovery import find_interrupted, recover_path
from gazeway.sessions.writing.writer import resume_session
from tests.support.sessions import gaze_along_route, record_trial

STORED = Path(__file__).parent / "stored"
# The participant, the number of samples, their mean as stored, and each phase's length in ms.
SESSIONS = {
    "route": ("sim01", 2861, (618.81, 494.76), [2017, 5833]),
    "moving": ("sim02", 805, (749.44, 521.05), [10367]),
    "catalog": ("sim03", 2544, (680.19, 636.22), [6017, 32933]),
    "glasses": ("sim04", 1443, (466.71, 341.90), [3683]),
    "import": ("sim05", 349, (691.23, 481.85), [5817]),
    "cut": ("sim06", 780, (593.98, 529.53), [6183, 6517]),
}
MAPS = [name for name in SESSIONS if name != "catalog"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = shutil.copytree(STORED / "study-1", tmp_path_factory.mktemp("stored") / "study")
    recover_path(folder / "cut.h5")
    return folder


@pytest.fixture(scope="module")
def results(study):
    return {name: gazeway.analyze(study / f"{name}.h5") for name in SESSIONS}


@pytest.mark.parametrize("name", SESSIONS)
def test_samples_and_phases_are_as_recorded(study, name):
    participant, count, mean_px, phases_ms = SESSIONS[name]
    session = gazeway.read_session(study / f"{name}.h5")
    rows, phases = session.samples.rows, [phase for trial in session.trials for phase in trial.phases]
    assert (session.header.participant, len(rows)) == (participant, count)
    assert np.nanmean([rows["x_px"], rows["y_px"]], axis=1) == pytest.approx(mean_px, abs=0.01)
    assert session.samples.t_ms == pytest.approx(np.arange(count) * 1000 / 60, abs=0.1)
    assert [round(phase.end_ms - phase.start_ms) for phase in phases] == phases_ms


def test_each_kind_of_session_keeps_what_is_special_to_it(results):
    route, moving, glasses = (results[name].session for name in ("route", "moving", "glasses"))
    assert [(each.question, each.answer) for each in route.trials[0].answers] == [("effort", "2")]
    assert [len(each.targets) for each in route.validations] == [9, 9]
    assert len(moving.trials[0].views) == 121
    assert glasses.header.head_mounted and len(glasses.marker_frames.t_ms) == 361
    assert results["import"].session.header.imported_from
    assert [trial.outcome for trial in results["cut"].session.trials] == ["completed", "interrupted"]
    items = gazeway.table(results["catalog"], "items")
    assert set(items[items["chosen"]]["item"]) == {"Wristwatch"}
    assert items[items["phase"] == "input"].set_index("item")["dwell_ms"].idxmax() == "Sailboat"


@pytest.mark.parametrize("name", MAPS)
def test_the_gaze_still_lies_on_the_route(results, name):
    assert gazeway.table(results[name], "scores")["closest"].iloc[0] >= 0.7


@pytest.mark.parametrize("name", SESSIONS)
def test_every_export_runs(results, name, tmp_path):
    for what, endings in EXPORTS.items():
        for ending in endings or [""]:
            out = tmp_path / f"{what}{ending}"
            if name not in MAPS and ending in (".gpkg", ".geojson"):
                with pytest.raises(gazeway.GazewayError, match="no trial with a map"):
                    gazeway.export(results[name], what, out)
            elif what == "scene_video" and not results[name].session.has_video:
                with pytest.raises(gazeway.GazewayError, match="no scene video"):
                    gazeway.export(results[name], what, out)
            elif what == "replay":
                # At its own speed, it would take most of this file's time.
                save_replay(results[name].trials[0], out, look=ReplayStyle(speed=20))
                assert out.stat().st_size
            else:
                gazeway.export(results[name], what, out)
                assert any(out.iterdir()) if out.is_dir() else out.stat().st_size
    count = SESSIONS[name][1]
    assert len(pd.read_parquet(tmp_path / "samples.parquet")) == count
    for copy in ("session.h5", "anonymous.h5"):
        assert len(gazeway.read_session(tmp_path / copy).samples.rows) == count


def test_a_part_is_resumed(tmp_path):
    shutil.copy(STORED / "study-1" / "cut.h5.part", tmp_path)
    [interrupted] = find_interrupted(tmp_path)
    assert interrupted.next_plan_index == 1
    writer = resume_session(interrupted, interrupted.header.tracker, separate_process=False)
    record_trial(writer, 1, 5.0, gaze := gaze_along_route())
    session = gazeway.read_session(writer.finish())
    assert session.complete and len(session.samples.rows) == SESSIONS["cut"][1] + len(gaze)


def test_a_study_file_keeps_its_settings_and_decisions(study, tmp_path):
    settings = load_study(study)
    assert (settings.detector, settings.changed["hmm"].sigma_px) == ("adaptive", 40)
    assert settings.changed["quality"].max_eye_loss_percent == 30
    assert settings.selection.groups == {"sim01": "experts", "sim04": "experts"}
    assert [(each.participant, each.trial, each.include) for each in settings.selection.decisions] == [
        ("sim02", "", False),
        ("sim04", "crossings", True),
    ]
    # An import counts as real gaze, which no study mixes with simulated gaze.
    simulated = shutil.copytree(study, tmp_path / "simulated", ignore=shutil.ignore_patterns("import.h5"))
    gazeway.analyze_study(simulated, tmp_path / "out", workers=1)
    assert "Did not understand the task" in (tmp_path / "out" / "report.html").read_text("utf-8")


@pytest.fixture(scope="module")
def experiments(tmp_path_factory):
    """With the bundled stimuli beside them, where they expect those."""
    folder = tmp_path_factory.mktemp("experiments")
    shutil.copytree(Path(__file__).parents[2] / "stimuli", folder / "stimuli")
    return shutil.copytree(STORED / "experiments-1", folder / "experiments")


@pytest.mark.parametrize(("name", "count"), [("road-inspection", 14), ("catalog-browsing", 10)])
def test_an_experiment_file_opens_with_all_its_stimuli(experiments, name, count):
    assert len(prepare_stimuli(load_experiment(experiments / f"{name}.toml"), Screen())) == count


@pytest.mark.parametrize("name", ["route", "moving", "catalog", "glasses"])
def test_the_experiment_inside_a_session_opens(experiments, results, name):
    header = results[name].session.header
    experiment = parse_experiment(experiments / "inside.toml", header.experiment_toml)
    assert set(prepare_stimuli(experiment, header.screen)) == {header.plan.trials[0].stimulus}
