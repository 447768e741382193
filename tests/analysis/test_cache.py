import os
import pickle
import shutil
import subprocess
import sys
import zipfile
from collections import Counter
from dataclasses import replace

import msgpack
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from gazeway.analysis import tracker_error
from gazeway.analysis.cache import slots
from gazeway.analysis.cache.packing import packed, unpacked
from gazeway.analysis.cache.slots import CACHE_FOLDER, Cache, Slot
from gazeway.analysis.settings import Settings
from gazeway.analysis.study import inclusion, run
from gazeway.analysis.study.selection import Decision, Selection
from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.exports import report_figures, study
from gazeway.exports.study import export_study
from gazeway.exports.study_folder import files_of
from gazeway.stimuli.aois import DrawnAOI
from tests.support.sessions import build_session, gaze_along_route

plain = st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats(allow_nan=False) | st.text()
values = st.recursive(
    plain | st.binary() | st.frozensets(st.integers(0, 9)),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(st.tuples(plain), inner),
    max_leaves=12,
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(values)
def test_plain_values_come_back_with_their_types(value):
    assert (back := unpacked(packed(value))) == value and packed(back) == packed(value)


def test_frames_arrays_and_records_come_back_as_they_were():
    frame = pd.DataFrame(
        {
            "text": ["Zoë", None],
            "whole": pd.array([1, None], "Int64"),
            "mixed": np.array([1.5, "x"], object),
            "flag": [True, False],
        },
        pd.MultiIndex.from_tuples([(1, "a"), (2, "b")], names=["trial", "aoi"]),
    )
    for each in (frame, frame[:0], frame[[]], frame.reset_index(), pd.DataFrame()):
        pd.testing.assert_frame_equal(unpacked(packed(each)), each)
    lines, screen = unpacked(packed([np.array([shapely.LineString([(0, 0), (1, 2)]), None]), Screen()]))
    assert lines[0].wkt == "LINESTRING (0 0, 1 2)" and lines[1] is None and screen == Screen()


@pytest.mark.parametrize("kind", ["record", "row", "model"])
@pytest.mark.parametrize("name", [("os", "system"), ("gazeway.analysis.cache.slots", "Path")])
def test_only_gazeways_own_records_are_ever_made(kind, name):
    with pytest.raises(ValueError, match="no result"):
        unpacked(msgpack.packb(msgpack.ExtType(0, msgpack.packb([kind, *name, {}]))))


def record(folder, number):
    build_session(folder, [gaze_along_route() + number], participant=f"P{number}")


@pytest.fixture
def sessions(tmp_path):
    (folder := tmp_path / "sessions").mkdir()
    for number in (1, 2):
        record(folder, number)
    return folder


@pytest.fixture
def analyse(monkeypatch, sessions, tmp_path):
    """Analyses into a new folder. Gives what was computed, having checked the files against uncached ones."""
    computed = Counter()

    def counting(name, function):
        return lambda *given, **named: (computed.update([name]), function(*given, **named))[1]

    for name, module, function in (
        ("quality", inclusion, "entry_of"),
        ("fit", tracker_error, "_fit"),
        ("tables", run, "_analyse"),
        ("files", study, "_write_anew"),
    ):
        monkeypatch.setattr(module, function, counting(name, getattr(module, function)))
    monkeypatch.setattr(report_figures, "study_figure", counting("figures", report_figures.study_figure))

    def contents(folder, chosen):
        shutil.rmtree(out := tmp_path / "out", ignore_errors=True)
        export_study(folder, out, chosen, workers=1)
        # A GeoPackage and a workbook hold the time of their writing.
        with zipfile.ZipFile(out / "results.xlsx") as book:
            sheets = {name: book.read(name) for name in book.namelist() if name.startswith("xl/")}
        files = (path for path in files_of(out) if path.suffix not in (".gpkg", ".xlsx"))
        return sheets | {path.name: path.read_bytes() for path in files}

    def analyse(chosen=Settings(), *, check=True):  # noqa: B008
        computed.clear()
        found, counts = contents(sessions, chosen), dict(computed)
        if check:
            shutil.rmtree(copy := tmp_path / "copy" / "sessions", ignore_errors=True)
            fresh = contents(shutil.copytree(sessions, copy, ignore=lambda *_: [CACHE_FOLDER]), chosen)
            assert [name for name in found.keys() | fresh.keys() if found.get(name) != fresh.get(name)] == []
        return counts | ({"figures": True} if "figures" in counts else {})

    return analyse


def test_only_what_changed_is_computed_and_the_files_are_those_of_a_fresh_analysis(sessions, analyse):
    written = {"files": 1, "figures": True}
    assert analyse(check=False) == {"quality": 2, "fit": 2, "tables": 2} | written
    assert analyse() == {}
    record(sessions, 3)
    assert analyse() == {"quality": 1, "fit": 1, "tables": 1} | written
    chosen = Settings(selection=Selection((Decision("p2", "", False, "Asleep"),)))
    assert analyse(chosen) == {"tables": 1} | written
    (stimulus,) = run.run_study(sessions, chosen, workers=1).stimuli
    chosen = replace(chosen, aois={stimulus.name: (DrawnAOI("West", "rectangle", ((0, 0), (500, 500))),)})
    assert analyse(chosen) == {"tables": 3} | written
    assert analyse(replace(chosen, factors=("age",)), check=False) == {"tables": 3, "files": 1}


def test_other_data_parameters_or_software_are_never_answered_from_the_cache(sessions, analyse, monkeypatch):
    analyse(check=False)
    before = (path := sessions / "P1.h5").stat()
    path.unlink()
    build_session(sessions, [gaze_along_route()[::-1]], participant="P1")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert analyse()["tables"] == 1
    chosen = Settings.parse(None, {"route": {"offset_deg": 2}})
    assert analyse(chosen, check=False)["fit"] == 2
    monkeypatch.setattr(slots, "_software", lambda: "the next release")
    assert (
        analyse(chosen, check=False).items() >= {"quality": 2, "fit": 2, "tables": 2, "figures": True}.items()
    )


def test_a_damaged_or_missing_cache_changes_no_result(sessions, analyse):
    analyse(check=False)
    for path in (sessions / CACHE_FOLDER).iterdir():
        with zipfile.ZipFile(path) as archive:
            with pytest.raises(Exception):  # noqa: B017
                pickle.loads(archive.read(".value"))
            last = archive.infolist()[-1]
        content = bytearray(path.read_bytes())
        content[last.header_offset + 30 + len(last.filename) + last.file_size // 2] ^= 1
        path.write_bytes(content)
    assert analyse()["fit"] == 2
    results = run.run_study(sessions, workers=1, tables=["fixations"])
    shutil.rmtree(sessions / CACHE_FOLDER)
    # As in a folder that cannot be written to.
    (sessions / CACHE_FOLDER).touch()
    assert len(pd.concat(results.session_tables.parts("fixations")))
    assert analyse()["fit"] == 2


def test_figures_are_kept_once_and_drawn_again_if_they_are_gone(sessions, analyse):
    analyse(check=False)
    with zipfile.ZipFile(sessions / CACHE_FOLDER / "study-results.zip") as archive:
        assert "report.html" in archive.namelist() and "_heat" not in "".join(archive.namelist())
    (figures,) = (sessions / CACHE_FOLDER).glob("study-figures-*")
    figures.unlink()
    assert analyse() == {"files": 1, "figures": True}


def test_a_study_of_which_no_session_can_be_analysed_says_why(sessions, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "_analyse", lambda *_: 1 / 0)
    with pytest.raises(GazewayError, match=r"No session .* P1\.h5 is left out: .*ZeroDivisionError"):
        export_study(sessions, tmp_path / "out", workers=1)
    assert not (tmp_path / "out").exists()


def test_nothing_stays_of_a_deleted_session_and_no_folder_is_named(sessions, analyse, tmp_path):
    def kept():
        return b"".join(path.read_bytes() for path in (sessions / CACHE_FOLDER).iterdir())

    build_session(sessions, [gaze_along_route() - 3], participant="Withdrawn")
    analyse(check=False)
    assert b"Withdrawn" in kept() and tmp_path.name.encode() not in kept()
    (sessions / "Withdrawn.h5").unlink()
    run.read_inclusion(sessions, Settings())
    assert b"Withdrawn" not in kept() and b"P1" in kept()


def test_the_command_says_and_writes_the_same_a_second_time_and_loads_no_analysis(sessions, tmp_path):
    def said_and_written(first_line):
        code = f"import sys; {first_line}; from gazeway.cli import main; main()"
        command = "analyze", sessions, "--out", tmp_path / "out", "--workers", "1"
        done = subprocess.run([sys.executable, "-c", code, *command], capture_output=True)
        assert not done.returncode, done.stderr
        return done.stdout, done.stderr, {path: path.read_bytes() for path in files_of(tmp_path / "out")}

    first = said_and_written("pass")
    (tmp_path / "out" / "trials.csv").unlink()
    assert said_and_written("sys.modules['gazeway.exports.study'] = None") == first


def test_a_file_with_video_is_read_again_once_it_has_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(slots, "_ALWAYS_READ_BYTES", 0)
    (path := tmp_path / "P1.h5").write_bytes(b"one")
    first = Cache(tmp_path, [path]).contents
    monkeypatch.setattr(Slot, "keep", lambda *_: pytest.fail("read again"))
    assert Cache(tmp_path, [path]).contents == first
    monkeypatch.setattr(Slot, "keep", lambda *_: None)
    path.write_bytes(b"another")
    assert Cache(tmp_path, [path]).contents != first
