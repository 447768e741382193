"""Edits by hand: what they change, where they are told of, and when they no longer fit."""

import shutil
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gazeway
from gazeway.analysis.aoi.model import AOIs
from gazeway.analysis.edits.fitting import fit_edits
from gazeway.analysis.edits.making import aoi_text, aois_near, make_reassignment, make_shift
from gazeway.analysis.edits.model import Reassignment, Shift
from gazeway.analysis.gaze.fingerprint import fingerprint
from gazeway.analysis.results import Results
from gazeway.analysis.settings import Settings
from gazeway.analysis.study.file import load_study, save_study, study_of
from gazeway.analysis.tables.registry import session_table
from gazeway.cli import main
from gazeway.core.errors import GazewayError
from gazeway.core.gaze import Fixations
from gazeway.exports.report_methods import methods_text
from gazeway.sessions.reader import read_session
from gazeway.stimuli.aois import DrawnAOI
from tests.support.sessions import build_session

LOOKS_PX = [(200, 305), (400, 305), (800, 305), (900, 500), (300, 690)]
WHOSE = {"participant": "p01", "trial": "trial-1", "reason": "Seen in the replay"}
NEAREST = Settings(matcher="nearest")
LEGEND = DrawnAOI("Key", "rectangle", ((1000, 800), (1200, 900)))


def looks(points_px=LOOKS_PX):
    return np.repeat(np.array(points_px, float), 40, axis=0)


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return read_session(build_session(tmp_path_factory.mktemp("edits"), [looks(), looks()]))


def reassign(session, index, to, name="", **more):
    found = Results(session).trial(1).fixations
    times = {"start_ms": found.start_ms[index], "duration_ms": found.duration_ms[index]}
    return Reassignment(**WHOSE | times | more, to=to, name=name)


def table(session, name, *edits, base=NEAREST, trial=1):
    return session_table(Results(session, replace(base, edits=edits)), name).query(f"trial == {trial}")


def features(session, *edits, **more):
    return table(session, "matches", *edits, **more)["feature_id"].fillna("").tolist()


def test_a_reassignment_changes_one_fixation_of_one_trial_in_every_table(session):
    edit = reassign(session, 1, "feature", "link")
    assert features(session) == ["north", "north", "north", "", "south"] == features(session, edit, trial=2)
    rows = table(session, "matches", edit)
    assert features(session, edit) == ["north", "link", "north", "", "south"]
    assert rows["reassigned"].tolist() == [False, True, False, False, False]
    row = rows.iloc[1]
    assert (row["street"], row["distance_px"], row["edit_reason"]) == ("Link Street", 200, WHOSE["reason"])
    assert pd.isna(row["confidence"]) and not row["on_route"]
    link = table(session, "features", edit).set_index("feature_id").loc["link"]
    assert link["dwell_ms"] == row["duration_ms"] == pytest.approx(link["expected_dwell_ms"])


def test_the_scores_stay_the_matchers_own(session):
    edited = Results(session, Settings(edits=(reassign(session, 4, "feature", "north"),))).trial(1)
    assert edited.on_route("closest")[4]
    assert edited.score("closest") == Results(session).trial(1).score("closest") < 1


def test_a_drawn_aoi_leaves_the_feature_and_nothing_clears_both(session):
    base = replace(NEAREST, aois={"tiny": (LEGEND,)})
    drawn, nothing = reassign(session, 0, "drawn", "Key"), reassign(session, 0, "nothing")
    assert table(session, "matches", drawn, base=base).iloc[0][["aoi", "feature_id"]].tolist() == [
        "Key",
        "north",
    ]
    row = table(session, "matches", drawn, nothing, base=base).iloc[0]
    assert not row[["aoi", "feature_id"]].fillna("").any()
    assert table(session, "edits", drawn, nothing, base=base)["applied"].tolist() == [False, True]
    assert table(session, "edits", drawn)["problem"].item() == 'the stimulus has no drawn AOI "Key"'


def test_shifts_add_up_and_keep_the_fixations_times_and_the_samples(session):
    before = Results(session).trial(1)
    whole, stretch = Shift(**WHOSE, right_px=3), make_shift(before, None, 1, 2, (0, 390), "Slipped")
    rows = table(session, "fixations", whole, stretch)
    assert rows["start_ms"].tolist() == pytest.approx(before.fixations.start_ms)
    by_px = [[3, 0], [3, 390], [3, 390], [3, 0], [3, 0]]
    assert rows[["shift_x_px", "shift_y_px"]].to_numpy().tolist() == by_px
    assert rows[["x_px", "y_px"]].to_numpy(float) == pytest.approx(np.add(LOOKS_PX, by_px))
    assert rows["edit_reason"].iloc[1] == "Seen in the replay; Slipped"
    assert features(session, stretch) == ["north", "south", "south", "", "south"]
    assert Results(session, Settings(edits=(stretch,))).trial(1).gaze.xy_px[60].tolist() == [400, 695]
    pd.testing.assert_frame_equal(table(session, "samples", whole), table(session, "samples"))


def test_an_edit_holds_under_another_detector_or_is_reported(session):
    edit = reassign(session, 1, "feature", "link")
    assert features(session, edit, base=NEAREST.overruled("box", {"box": {"duration_ms": 380}}))[1] == "link"
    splitting = replace(NEAREST, detector="box")
    assert not table(session, "matches", edit, base=splitting)["reassigned"].any()
    row = table(session, "edits", edit, base=splitting).iloc[0]
    assert (row["applied"], row["problem"]) == (False, "no single fixation has its time")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 600), min_size=2, max_size=12), st.integers(0, 2000), st.integers(50, 900))
def test_a_reassignment_lands_only_on_a_fixation_of_nearly_its_own_time(steps_ms, start_ms, duration_ms):
    edges_ms = np.cumsum(steps_ms, dtype=float)
    found = Fixations(edges_ms[:-1], np.diff(edges_ms), np.zeros((len(edges_ms) - 1, 2)))
    edit = Reassignment(**WHOSE, start_ms=start_ms, duration_ms=duration_ms, to="nothing")
    (fit,) = fit_edits([edit], found, AOIs([]))
    assert len(fit.fixations) == (not fit.problem)
    for index in fit.fixations:
        assert abs(found.start_ms[index] - start_ms) <= duration_ms / 3
        assert abs(found.end_ms[index] - start_ms - duration_ms) <= duration_ms / 3
    own = replace(found, start_ms=np.array([start_ms]), duration_ms=np.array([duration_ms]))
    assert not fit_edits([edit], own, AOIs([]))[0].problem


def test_an_edit_follows_a_renamed_file_but_no_other_recording_under_its_id(session, tmp_path):
    result = Results(session).trial(1)
    edit = make_shift(result, fingerprint(session, result.trial), 0, 4, (9, 0), "Drift")
    renamed = read_session(shutil.copyfile(session.path, tmp_path / "renamed.h5"))
    assert table(renamed, "fixations", edit)["shift_x_px"].eq(9).all()
    other = read_session(build_session(tmp_path / "other", [looks(LOOKS_PX[::-1])]))
    assert table(other, "fixations", edit)["shift_x_px"].eq(0).all()


def test_the_nearest_aois_are_offered_first(session):
    result = Results(session, Settings(aois={"tiny": (LEGEND,)})).trial(1)
    near = aois_near(result, 0, np.array([1010.0, 810]), 2)
    assert [aoi_text(result, aoi) for aoi in near] == ["Key (drawn)", "South Street (roads south)"]
    edit = make_reassignment(result, None, 0, near[1], "Why")
    assert features(session, edit)[0] == "south"


def test_the_study_the_command_line_and_python_agree_and_tell_of_every_edit(session, tmp_path, capsys):
    path = shutil.copyfile(session.path, tmp_path / "P01.h5")
    edits = (
        Shift(**WHOSE | {"trial": "trial-2"}, down_px=-4),
        Shift(**WHOSE | {"participant": "P99"}, down_px=1),
        reassign(session, 1, "street", "Link Street"),
        reassign(session, 2, "feature", "gone"),
    )
    save_study(tmp_path, replace(NEAREST, edits=edits))
    assert load_study(tmp_path).edits == edits
    assert path.read_bytes() == session.path.read_bytes()
    out = tmp_path / "out" / "matches.csv"
    with suppress(SystemExit):
        main(["export", str(path), "matches", "--out", str(out)])
    study = gazeway.analyze_study(tmp_path, workers=1)
    assert "1 edit by hand no longer fits" in capsys.readouterr().err
    with pytest.warns(UserWarning, match="1 edit by hand no longer fits"):
        alone = gazeway.analyze(path).table("matches")
    for rows in (pd.read_csv(out), alone, study.table("matches")):
        assert rows["feature_id"].tolist()[:3] == ["north", "link", "north"]
        assert rows["shift_y_px"].tolist() == [0] * 5 + [-4] * 5
    assert study.table("edits")["applied"].tolist() == [True, False, True]
    text, notes = " ".join(methods_text(study)), " ".join(study.notes)
    assert (
        f"in 1 trial (1 shift, by at most {4 / session.header.screen.px_per_deg:.2f}°), which moved 5 of 10"
        in text
    )
    assert "Of 10 fixations, 1 was reassigned by hand, in 1 trial." in text
    assert "no longer fitting the fixations or the stimulus: 1 edit." in text
    assert 'has no feature "gone"' in notes and 'trial "trial-1" of P99' in notes


def test_sessions_of_several_folders_bring_their_edits_once(tmp_path):
    first, second = Shift(**WHOSE, right_px=1), Shift(**WHOSE | {"participant": "P02"}, right_px=1)
    for name, edits in {"a": (first, first), "b": (second,), "copy": (second,)}.items():
        (tmp_path / name).mkdir()
        save_study(tmp_path / name, Settings(edits=edits))
    assert study_of(tmp_path / name / "x.h5" for name in ("a", "b", "copy")).edits == (first, first, second)


def test_imported_fixations_can_be_mended(session):
    given = Fixations(np.array([100.0, 500]), np.array([300.0, 200]), np.array([[200.0, 300], [300, 300]]))
    imported = replace(session, imported_fixations=given)
    edits = Shift(**WHOSE, end_ms=400, down_px=400), reassign(imported, 1, "feature", "link")
    assert features(imported, *edits) == ["south", "link"]
    assert given.xy_px[0].tolist() == [200, 300]


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ('[[shift]]\nright_px = 3\nreason = " "', "shift 1 reason"),
        ('[[shift]]\nreason = "x"', "needs right_px or down_px"),
        ('[[shift]]\nreason = "x"\nright_px = nan', "shift 1 right_px"),
        ('[[shift]]\nreason = "x"\nright_px = 1\nstart_ms = 5\nend_ms = 5', "later than start_ms"),
        ('[[reassign]]\nreason = "x"\nstart_ms = 5\nduration_ms = 9\nto = "item"', "give a name"),
    ],
)
def test_a_faulty_edit_is_refused_with_its_place(tmp_path, entry, said):
    (tmp_path / "study.toml").write_text(f'{entry}\nparticipant = "P01"\ntrial = "a"\n')
    with pytest.raises(GazewayError, match=said):
        load_study(tmp_path)
