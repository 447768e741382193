"""Other programs delete, replace and hold a session's files."""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import h5py
import numpy as np
import pytest

from gazeway.core import held_files
from gazeway.core.errors import GazewayError
from gazeway.sessions.events import Noted
from gazeway.sessions.reader import read_session
from gazeway.sessions.recovering.recovery import find_incomplete, find_interrupted, recover_path
from gazeway.sessions.writing import spare
from gazeway.sessions.writing.parts import PartAppender, PartReader, creating_part, open_part
from gazeway.sessions.writing.writer import resume_session, start_session
from tests.support.recorder import numbered, wait_until
from tests.support.sessions import TRACKER, abandon, build_session, tiny_header, tiny_stimuli

deletes_open_files = pytest.mark.skipif(os.name == "nt", reason="Windows keeps an open file in its place")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def part(tmp_path):
    return tmp_path / "study" / "P01.h5.part"


def start(part, separate_process=False):
    return start_session(
        part.parent, tiny_header(trials=0), tiny_stimuli(), separate_process=separate_process
    )


def add_and_wait(writer, part, first, last):
    def rows_on_disk():
        with suppress(GazewayError), open_part(part) as file:
            return sum(map(len, PartReader(file).blocks("samples")))

    writer.add_samples(numbered(first, last - first))
    wait_until(lambda: rows_on_disk() == last, 20)


def holds(path, count):
    return read_session(path).samples.rows.tobytes() == numbered(0, count).tobytes()


def replace_by_copy(part, _):
    shutil.copy(part, part.with_name("copy")).replace(part)


MISHAPS = [
    pytest.param(lambda part, _: part.unlink(), id="deleted", marks=deletes_open_files),
    pytest.param(replace_by_copy, id="replaced", marks=deletes_open_files),
    pytest.param(lambda part, _: shutil.rmtree(part.parent), id="folder removed", marks=deletes_open_files),
    pytest.param(
        lambda part, _: part.parent.rename(part.parent.with_name("old")),
        id="folder renamed",
        marks=deletes_open_files,
    ),
    pytest.param(lambda part, older: part.write_bytes(older), id="overwritten"),
]


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_recording_survives_the_loss_of_its_file(part, mishap):
    writer = start(part, separate_process=mishap is replace_by_copy)
    writer.add(Noted(100.0, "before"))
    add_and_wait(writer, part, 0, 100)
    older = part.read_bytes()
    add_and_wait(writer, part, 100, 2000)
    mishap(part, older)
    add_and_wait(writer, part, 2000, 3000)
    assert str(part.parent) in wait_until(lambda: writer.notice) and writer.failure is None
    assert find_interrupted(part.parent) == [], "it is still known to be running"
    assert writer.finish() == part.with_suffix("") and holds(writer.path, 3000)
    assert [note.text for note in read_session(writer.path).notes] == ["before"]


@deletes_open_files
def test_a_long_recording_is_restored_again_and_again_and_no_other_file_is_lost(part, monkeypatch):
    monkeypatch.setattr(spare, "_REPLAY_BYTES", 50_000)
    writer = start(part)
    for number in range(3):
        add_and_wait(writer, part, number * 1000, (number + 1) * 1000)
        (other := part.with_name("other")).write_text(f"theirs {number}")
        other.replace(part)
    assert holds(writer.finish(), 3000)
    assert [file.read_text() for file in sorted(part.parent.glob("*.replaced-*"))] == [
        f"theirs {number}" for number in range(3)
    ]


def test_damage_that_leaves_the_size_alone_is_mended_at_the_end(part):
    writer = start(part)
    add_and_wait(writer, part, 0, 2000)
    with part.open("r+b") as file:
        file.seek(file.read().index(numbered(7, 1).tobytes()))
        file.write(bytes(500))
    assert holds(writer.finish(), 2000)


@deletes_open_files
def test_a_recording_whose_folder_is_out_of_reach_goes_on_in_the_home_folder(part, home):
    writer = start(part, separate_process=True)
    add_and_wait(writer, part, 0, 1000)
    # As with a drive that was pulled out, the folder cannot be made again.
    part.parent.rename(part.parent.with_name("gone"))
    with suppress(IsADirectoryError):
        part.parent.touch()
    writer.add_samples(numbered(1000, 1000))
    notice = wait_until(lambda: writer.notice)
    path = writer.finish()
    assert path.parent.parent == home / "Gazeway rescued" and str(path.parent) in notice
    assert holds(path, 2000)


@deletes_open_files
def test_a_resumed_session_keeps_its_earlier_trials_when_its_folder_is_removed(part):
    before = read_session(build_session(part.parent, trials=2))
    writer = resume_session(*find_incomplete(part.parent), TRACKER, separate_process=False)
    add_and_wait(writer, part.with_name("P01.h5.2.part"), 0, 100)
    shutil.rmtree(part.parent)
    after = read_session(writer.finish())
    assert after.trials == before.trials and len(after.samples.rows) == len(before.samples.rows) + 100


@deletes_open_files
def test_a_recording_that_cannot_be_restored_is_not_called_safe(part, monkeypatch):
    monkeypatch.setattr(spare, "_LEAST_FREE_BYTES", 2**62)
    writer = start(part)
    add_and_wait(writer, part, 0, 100)
    part.unlink()
    assert "safe" not in wait_until(lambda: writer.failure)
    with pytest.raises(GazewayError, match="could not be written again"):
        writer.finish()


def test_a_part_is_opened_as_binary(tmp_path):
    with creating_part(path := tmp_path / "P01.h5.part") as file:
        last = file.create_dataset("last", (5000,), np.uint8)
        file.flush()
        last[:] = 0x1A
    assert path.read_bytes().endswith(b"\x1a"), "which Windows' text mode cuts off"
    appender = PartAppender(path)
    appender.append({"samples": numbered(0)})
    appender.close()
    with open_part(path) as file:
        assert (file["last"][()] == 0x1A).all()


@pytest.mark.parametrize("count", [0, 100])
def test_a_part_that_the_first_release_cut_on_windows_is_recovered(part, count):
    part.parent.mkdir()
    shutil.copy(Path(__file__).parent / "stored" / "cut-on-windows" / f"{count}.h5.part", part)
    path = recover_path(part.with_suffix(""))
    assert holds(path, count)
    assert list(read_session(path).stimuli) == ["tiny", "map-1139"]
    assert not list(part.parent.glob("*.part*"))


@contextmanager
def held(path, monkeypatch):
    """Held open as by a scanner, with Windows' refusals on every system. Yields a function that lets go."""
    with path.open("rb") as file, monkeypatch.context() as patch:
        for name in ("unlink", "rename", "replace") if os.name != "nt" else ():

            def refusing(*names, step=getattr(os, name), **options):  # noqa: B008
                if not file.closed and path in map(Path, names):
                    raise PermissionError(13, "The file is being used by another process")
                return step(*names, **options)

            patch.setattr(os, name, refusing)
        yield file.close


def test_a_part_that_is_held_for_a_moment_is_removed_afterwards(part, monkeypatch):
    writer = start(part)
    writer.add_samples(numbered(0, 100))
    abandon(writer)
    with held(part, monkeypatch) as let_go:
        threading.Timer(1.0, let_go).start()
        assert holds(writer.finish(), 100)
    assert not part.exists()


@pytest.mark.parametrize("damaged", [False, True])
def test_a_part_that_stays_held_is_no_error_and_no_interrupted_recording(part, monkeypatch, damaged):
    monkeypatch.setattr(held_files, "PAUSES_S", (0.01,))
    writer = start(part)
    writer.add_samples(numbered(0, 100 + damaged))
    abandon(writer)
    if damaged:
        with h5py.File(part, "r+") as file:
            file["samples"][100, "crc32"] = 0
    with held(part, monkeypatch):
        path = writer.finish()
        assert holds(path, 100)
        assert part.exists() and find_interrupted(part.parent) == []
    before = path.read_bytes()
    assert find_interrupted(part.parent) == []
    assert not part.exists() and path.read_bytes() == before


def test_an_earlier_file_that_is_held_for_a_moment_does_not_stop_a_resumed_session(part, monkeypatch):
    path = build_session(part.parent, trials=2)
    writer = resume_session(*find_incomplete(part.parent), TRACKER, separate_process=False)
    writer.add_samples(numbered(0, 100))
    abandon(writer)
    with held(path, monkeypatch) as let_go:
        threading.Timer(1.0, let_go).start()
        assert len(read_session(writer.finish()).parts) == 2


@pytest.mark.parametrize(("mode", "locking"), [("r", None), ("r+", None), ("r", True), ("r+", False)])
def test_a_session_that_the_same_script_holds_in_h5py_opens(tmp_path, mode, locking):
    path = build_session(tmp_path)
    with h5py.File(path, mode, locking=locking) as file:
        samples = file["samples"]
        session = read_session(path)
        assert session.stimuli["tiny"].stimulus.name == "tiny"
        assert session.samples.t_ms.tolist() == samples["t_ms"].tolist()


def test_a_session_that_a_viewer_holds_for_writing_opens(tmp_path):
    path = build_session(tmp_path)
    hold = "import sys, h5py; f = h5py.File(sys.argv[1], 'r+', locking=False); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", hold, path], **pipes) as viewer:
        assert viewer.stdout.readline()
        assert len(read_session(path).trials) == 1
