from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazeway.analysis.settings import Settings
from gazeway.analysis.study.file import load_study, save_study, study_of
from gazeway.analysis.study.selection import Decision, Selection
from gazeway.core.errors import GazewayError

WRITTEN = """\
# Agreed on in the lab meeting.
version = 1
matcher = "hmm"  # as in the paper

[parameters.hmm]
sigma_px = 40  # from the pilot

[groups]
experts = ["P01", "P02"]  # surveyors

[[exclude]]
participant = "P03"  # see the lab book
reason = "fell asleep"

[[exclude]]
participant = "P04"
reason = "wrong glasses"
"""


def test_a_change_keeps_the_comments_and_the_rest(tmp_path):
    (file := tmp_path / "study.toml").write_text(WRITTEN, "utf-8-sig")
    study = load_study(tmp_path)
    assert (study.matcher, study.parameters("hmm").sigma_px) == ("hmm", 40)
    selection = study.selection.without_decision("p04").with_group("P02", "novices")
    selection = selection.with_decision(Decision("P05", "east", False, "phone rang"))
    selection = selection.with_decision(Decision("P06", "", True, "nystagmus is the subject"))
    changed = study.overruled(
        "box", {"hmm": {"radius_px": 70}, "quality": {"max_gap_ms": 9}}, correction=False
    )
    save_study(tmp_path, changed := replace(changed, selection=selection))
    assert load_study(tmp_path) == changed
    assert changed.parameters("hmm").sigma_px == 40
    for comment in ("lab meeting", "as in the paper", "from the pilot", "surveyors", "see the lab book"):
        assert comment in file.read_text("utf-8")


texts = st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=6).filter(str.strip)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(texts, texts, st.booleans(), texts), max_size=3))
def test_any_text_comes_back_as_it_was_saved(tmp_path_factory, entries):
    folder, selection = tmp_path_factory.mktemp("study"), Selection()
    for participant, trial, include, reason in entries:
        selection = selection.with_decision(Decision(participant, trial, include, reason))
        selection = selection.with_group(participant, reason)
        save_study(folder, Settings(selection=selection))
    loaded = load_study(folder).selection
    assert (set(loaded.decisions), loaded.groups) == (set(selection.decisions), selection.groups)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("version = 2", "newer Gazeway"),
        ("exclud = []", "exclude"),
        ('matcher = "hm"', "hmm"),
        ("[parameters.hmm]\nsigma = 3", "sigma_px"),
        ('[[exclude]]\nparticipant = "P1"', "Give the reason why P1 is excluded"),
        ('[[exclude]]\nparticipant = "P1"\ntrail = "a"\nreason = "x"', "exclude 1 trail"),
        ('exclude = [{participant="P1", reason="x"}]\ninclude = [{participant="p1", reason="y"}]', "once"),
        ('[groups]\na = ["P1"]\nb = ["p1"]', "more than once"),
        ('camera = "../camera.json"', "same folder"),
        ("matcher = ", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_and_the_file_is_not_overwritten(tmp_path, text, said):
    (file := tmp_path / "study.toml").write_text(text)
    with pytest.raises(GazewayError, match=f"study.toml.*{said}"):
        load_study(tmp_path)
    with pytest.raises(GazewayError):
        save_study(tmp_path, Settings())
    assert file.read_text() == text


def test_an_experiment_of_that_name_is_neither_followed_nor_overwritten(tmp_path):
    (tmp_path / "study.toml").write_text('title = "Maps"\ntrials = ["a"]')
    assert load_study(tmp_path) == Settings()
    with pytest.raises(GazewayError, match="is an experiment"):
        save_study(tmp_path, Settings())


def test_sessions_from_studies_that_differ_are_refused(tmp_path):
    save_study(tmp_path / "a", Settings(correction=False))
    with pytest.raises(GazewayError, match="differ"):
        study_of([tmp_path / "a" / "P1.h5", tmp_path / "b" / "P2.h5"])
