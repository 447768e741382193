"""What goes into the writer comes out of the reader."""

from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazeway.core.errors import GazewayError
from gazeway.core.text import folded
from gazeway.sessions.events import Noted, PhaseStarted, Responded, TrialEnded, TrialSetAside, TrialStarted
from gazeway.sessions.filenames import session_path
from gazeway.sessions.format import datasets, layout
from gazeway.sessions.naming import check_participant_free, next_participant_number
from gazeway.sessions.reader import find_sessions, read_session
from gazeway.sessions.recovering.recovery import find_incomplete
from gazeway.sessions.writing.writer import start_session
from tests.support.sessions import build_session, record_trial, samples_at, tiny_header, tiny_stimuli


def start(folder, participant="P01", **header):
    return start_session(folder, tiny_header(participant, **header), tiny_stimuli(), separate_process=False)


def table(path, name):
    with h5py.File(path) as file:
        return file[name][()]


def test_late_samples_belong_to_the_trial_in_which_they_were_taken(tmp_path):
    writer = start(tmp_path)
    record_trial(writer, 0, 10.0, [])
    record_trial(writer, 1, 12.0, [])
    writer.add_samples(samples_at([12.5, 10.5, 11.0]))
    writer.add_samples(samples_at([12.0, 9.0, 10.0]))
    writer.add(Responded(10.75, "key", "space"))
    samples = table(path := writer.finish(), "samples")
    assert samples["t_ms"].tolist() == [0, 1000, 1500, 2000, 3000, 3500]
    assert samples["trial"].tolist() == [0, 1, 1, 0, 2, 2]
    assert samples["sequence"].tolist() == [5, 6, 2, 3, 4, 1]
    assert [len(trial.responses) for trial in read_session(path).trials] == [1, 0]


@settings(max_examples=12)
@given(st.lists(st.integers(0, 30), min_size=1, max_size=40))
def test_samples_in_any_order_are_sorted_across_blocks(tmp_path_factory, times_s):
    writer = start(tmp_path_factory.mktemp("any"))
    writer.add_samples(samples_at(times_s))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(datasets, "BLOCK_ROWS", 4)
        path = writer.finish()
    assert np.array_equal(table(path, "samples")["sequence"] - 1, np.argsort(times_s, kind="stable"))


def test_samples_without_a_host_time_are_kept(tmp_path):
    writer = start(tmp_path)
    rows = samples_at([np.nan, 1.0, np.inf, 3.0])
    rows["arrival_time_s"][2] = 2.0
    writer.add_samples(rows)
    samples = table(writer.finish(), "samples")
    assert samples[["t_ms", "sequence"]].tolist() == [(0, 2), (1000, 3), (2000, 1), (2000, 4)]


def test_a_trial_set_aside_after_its_end_is_the_one_to_resume_at(tmp_path):
    writer = start(tmp_path)
    writer.add(TrialSetAside(record_trial(writer, 0, 10.0, []) + 5))
    [trial] = read_session(writer.finish()).trials
    assert (trial.outcome, trial.end_ms - trial.start_ms) == ("repeated", 1000)
    assert find_incomplete(tmp_path)[0].next_plan_index == 0


def test_trials_keep_their_order_when_stamps_cross(tmp_path):
    writer = start(tmp_path, trials=2)
    for event in (TrialStarted(1, 0), TrialEnded(2.001, "completed"), TrialStarted(2, 1), PhaseStarted(2, 0)):
        writer.add(event)
    writer.add(TrialEnded(3, "skipped"))
    session = read_session(writer.finish())
    assert [(t.outcome, len(t.phases)) for t in session.trials] == [("completed", 0), ("skipped", 1)]
    assert session.complete


def test_threads_may_add_at_once_and_reuse_their_arrays(tmp_path):
    writer = start_session(tmp_path, tiny_header(), tiny_stimuli())

    def add(thread):
        rows = samples_at([0.0])
        for number in range(thread, 400, 4):
            rows["host_time_s"] = number
            writer.add_samples(rows)
            writer.add(Noted(number, "é\n" * number))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(4)))
    session = read_session(writer.finish())
    assert np.array_equal(session.samples.t_ms, np.arange(400) * 1000)
    assert [note.text for note in session.notes] == ["é\n" * number for number in range(400)]
    assert writer.finish() == session.path and writer.failure is None


def test_a_new_stream_needs_only_its_line_in_the_layout(tmp_path, monkeypatch):
    corners = np.dtype([("host_time_s", "f8"), ("corners_px", "f4", (4, 2))])
    monkeypatch.setitem(layout.STREAMS, "markers", corners)
    writer = start(tmp_path)
    record_trial(writer, 0, 10.0, np.ones((100, 2)))
    writer.add_rows("markers", np.array([(10.5, np.full((4, 2), 7))], corners))
    [row] = table(writer.finish(), "markers")
    assert (row["t_ms"], row["trial"], row["corners_px"].sum()) == (500, 1, 56)


@pytest.mark.parametrize(
    ("first", "second"),
    [("P01", "p01"), ("Zoë", "ZOE\u0308"), ("Straße", "STRASSE"), ("P1", " Ｐ１ "), ("a:b", "A:B")],
)
def test_an_id_is_taken_in_any_case_or_unicode_form(tmp_path, first, second):
    writer = start(tmp_path, first)
    with pytest.raises(GazewayError, match="running or was interrupted"):
        check_participant_free(tmp_path, second)
    before = writer.finish().read_bytes()
    with pytest.raises(GazewayError, match="already has a session"):
        start(tmp_path, second)
    assert [path.read_bytes() for path in find_sessions(tmp_path)] == [before]


def test_any_id_is_stored_as_typed_in_a_file_of_its_own(tmp_path):
    ids = ["../x", "..", "CON", "nul.txt", "a:b", "a/b", "a_b", "x.", "x", "x.h5.2", "参加者", "𠀀" * 200]
    paths = [build_session(tmp_path / "in", participant=participant) for participant in ids]
    assert [read_session(path).header.participant for path in paths] == ids
    assert sorted(paths) == sorted(find_sessions(tmp_path / "in"))
    assert list(tmp_path.iterdir()) == [tmp_path / "in"]
    assert not {path.name.split(".")[0].upper() for path in paths} & {"CON", "NUL"}


@given(st.text(st.characters(exclude_categories=["Cc", "Cs"]), min_size=1).filter(folded))
def test_every_file_name_is_allowed_on_windows(tmp_path_factory, participant):
    path = session_path(folder := tmp_path_factory.getbasetemp(), participant)
    assert path.parent == folder and not set(path.name) & set('<>:"/\\|?*')
    assert path.name[0] not in ". -" and len(path.name.encode()) < 230


@pytest.mark.parametrize("participant", ["", "  ", "a\0b", "x" * 201])
def test_an_impossible_id_is_refused(tmp_path, participant):
    with pytest.raises(GazewayError, match="printable characters"):
        start(tmp_path, participant)


def test_participant_numbers_count_this_experiments_recordings(tmp_path):
    assert next_participant_number(tmp_path / "new", "Tiny") == 1
    build_session(tmp_path, participant="P10", participant_number=2)
    build_session(tmp_path, participant="P9", participant_number=9, title="Another")
    (tmp_path / "junk.h5").write_text("junk")
    running = start(tmp_path, participant_number=3)
    assert next_participant_number(tmp_path, "Tiny") == 4
    running.finish()
    assert [path.stem for path in find_sessions(tmp_path)] == ["junk", "P01", "P9", "P10"]
