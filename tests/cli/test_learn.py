import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from gazeway.analysis.learning import HeldOut, LearningStudy, judgement
from gazeway.analysis.parameter_file import load_parameters, save_parameters
from gazeway.analysis.settings import Settings
from gazeway.cli import main
from gazeway.cli.options import parse_settings
from gazeway.core.errors import GazewayError
from gazeway.core.samples import TrackerInfo
from gazeway.matching.hmm import HmmParameters
from tests.support.sessions import build_session, gaze_along_route


def session(folder, participant, beside_px, **header):
    """Gaze on the route, this far beside it, and clear of the road that joins it."""
    xy_px = gaze_along_route()
    xy_px[:, 1] = 300 - beside_px
    return build_session(folder, [xy_px], participant=participant, **header)


@pytest.fixture
def study(tmp_path):
    for participant, beside_px in (("P01", 6), ("P02", 8)):
        session(tmp_path / "study", participant, beside_px)
    return tmp_path / "study"


@pytest.fixture
def run(capsys):
    def run(*words):
        """What was printed, or the message."""
        with pytest.raises(SystemExit) as ended:
            main(list(map(str, words)))
        return ended.value.code or capsys.readouterr().out

    return run


def test_the_file_holds_the_learned_values_and_what_they_are_worth(study, run, tmp_path):
    printed = run("learn", study, "--out", out := tmp_path / "learned.toml", "--set", "hmm.radius_px=45")
    for text in (printed, out.read_text("utf-8")):
        assert "gaze is simulated" in text
        assert "no better than the paper's" in text
    learned = load_parameters(out)["hmm"]
    assert learned["sigma_px"] == pytest.approx(np.hypot(6, 8) / np.sqrt(2), rel=0.03)
    assert learned["radius_px"] == 45


def test_no_participant_is_judged_on_their_own_gaze(study, monkeypatch):
    learning = LearningStudy(sorted(study.glob("*.h5")), Settings())
    sigmas_px = []
    monkeypatch.setattr(learning, "learn", lambda without, learn=learning.learn: spy(learn(without)))

    def spy(learned):
        sigmas_px.append(learned.sigma_px)
        return learned

    assert [each.participant for each in learning.held_out()] == ["P01", "P02"]
    assert sigmas_px == pytest.approx([8, 6], rel=0.03)


def test_copies_damaged_files_and_simulated_gaze_beside_real_gaze_are_left_out(study):
    real = {"tracker": TrackerInfo("test", rate_hz=100.0, simulated=False)}
    shutil.copy(session(study, "R01", 3, **real), study / "copy.h5")
    session(study, "R02", 4, **real)
    (study / "damaged.h5").write_text("no session")
    learning = LearningStudy(sorted(study.glob("*.h5")), Settings())
    assert {who: len(phases) for who, phases in learning.phases.items()} == {"R01": 1, "R02": 1}
    assert not learning.simulated
    assert len(learning.notes) == 4


@pytest.mark.parametrize(
    ("learned", "verdict"),
    [((0.6, 0.61, 0.62), "are better"), ((0.4, 0.6, 0.7), "not clearly"), ((0.5, 0.4, 0.55), "no better")],
)
def test_a_gain_counts_only_beyond_chance(learned, verdict):
    study = SimpleNamespace(detectors=["box"], px_per_deg=[50], simulated=False)
    assert verdict in judgement(study, [HeldOut("P", 9, 0.5, share) for share in learned])[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "hmm.sigma_px=9"], "is learned"),
        (["--set", "closest.radius_px=9"], "no effect"),
        (["--out", "learned.csv"], "End its name in .toml"),
        (["--out", "experiment.toml"], "not known as Gazeway's own"),
    ],
)
def test_mistakes_are_named_and_nothing_is_overwritten(study, run, monkeypatch, options, message):
    monkeypatch.chdir(study)
    (study / "experiment.toml").write_text('title = "Mine"')
    assert message in run("learn", study, "--out", "learned.toml", *options)
    assert [path.read_text() for path in study.glob("*.toml")] == ['title = "Mine"']


def test_one_participant_is_too_few(run, tmp_path):
    assert "at least two" in run("learn", session(tmp_path, "P01", 5), "--out", tmp_path / "learned.toml")


def test_an_export_takes_the_file_and_set_overrules_it(study, run, tmp_path):
    save_parameters(file := tmp_path / "narrow.toml", {"hmm": HmmParameters(radius_px=2)}, ["two\nlines"])
    export = "export", min(study.glob("*.h5")), "matches", "--out", tmp_path / "out.csv", "--parameters", file
    assert "Add --method hmm" in run(*export)
    run(*export, "--method", "hmm")
    assert pd.read_csv(tmp_path / "out.csv")["feature_id"].isna().all()
    run(*export, "--method", "hmm", "--set", "hmm.radius_px=9")
    assert set(pd.read_csv(tmp_path / "out.csv")["feature_id"]) == {"north"}


def test_a_file_as_notepad_saves_it_is_read(tmp_path):
    (tmp_path / "mine.toml").write_bytes(b"\xef\xbb\xbf[hmm]\r\nsigma_px = 40\r\n")
    assert parse_settings(None, tmp_path / "mine.toml") == {"hmm": {"sigma_px": 40}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot be read"),
        (b"", "holds no parameters"),
        (b"sigma_px = 4", "under no method"),
        (b"[hmm]\nsigma_px = 4,5", "line 2"),
        (b"[hmm]\nsigma = 4", "sigma_px"),
        (b"[hmm]\nsame_weight = 0.5", "same_weight cannot be"),
        (b"[hm]", "no method"),
        ("[hmm]".encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_faulty_file_is_named_with_its_fault(tmp_path, content, message):
    if content is not None:
        (tmp_path / "mine.toml").write_bytes(content)
    with pytest.raises(GazewayError, match=f"mine.toml.*{message}"):
        load_parameters(tmp_path / "mine.toml")
