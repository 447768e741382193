"""Stored files, other people's files, and the file as its manual describes it."""

import json
import re
import shutil
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

from gazeway.cli import main
from gazeway.core.errors import GazewayError
from gazeway.core.plan import Interlude, Plan, PlannedPhase, PlannedTrial
from gazeway.core.samples import SAMPLE, ClockOffset, TrackerInfo
from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.sessions import events, model, reader
from gazeway.sessions.reader import read_session
from gazeway.sessions.recovering.recovery import recover_path
from gazeway.sessions.results import copy_with_results
from gazeway.sessions.writing.writer import start_session
from gazeway.stimuli.maps import Raster, Route
from tests.support.sessions import build_session, gaze_along_route, tiny_map

STORED = Path(__file__).parent / "stored"
MANUAL = (Path(__file__).parents[2] / "docs" / "session-file.md").read_text("utf-8")

# In the full session no field has its default, so a field that is no longer read shows.
NAME = "../Töölö/地図"
VIEW = View((1.0, 2.0, 3.0, 4.0), (5.0, 6.0, 7.0, 8.0))
PHASE = PlannedPhase("look", "search", 2.5, "click", "Find it")
TRIAL = PlannedTrial("first", NAME, (PHASE,), "block", True, (Interlude("Rest", 3.0),))
TRACKER = TrackerInfo("Trackér", "scene", 60.0, "mm", True)
PLAN = Plan("Study", (TRIAL,), 7, "b", "Hello", "Bye", "box")
HEADER = model.Header("Zoë", Screen(800, 600, 400.0, 300.0, 650.0), TRACKER, PLAN, 'title = "Stüdy"\n')
COLUMNS = [
    *("host_time_s", "device_time_s", "arrival_time_s", "x_px", "y_px", "left_x_px", "left_y_px"),
    *("right_x_px", "right_y_px", "left_pupil", "right_pupil", "confidence"),
]


def full_stimulus():
    tiny = tiny_map(NAME)
    layer = replace(tiny.layers[0], visible=False, matched=False, color="#123456", width_px=3.0, credit="Us")
    raster = Raster(np.arange(24, dtype=np.uint8).reshape(2, 3, 4), (1.0, 2.0, 3.0, 4.0))
    route = Route(layer.geometries[:2], layer.geometries[2:], "#654321", 4.0, False, False)
    changes = {"crs_wkt": "a CRS", "credit": "© Us", "scale_bar": False}
    return model.ShownStimulus(
        replace(tiny, layers=(layer,), raster=raster, route=route, **changes), b"\x89PNG\r\n\x1a\n\0png\0"
    )


def record_full_session(folder):
    writer = start_session(folder, HEADER, {NAME: full_stimulus()}, separate_process=False)
    rows = np.zeros(2, SAMPLE)
    for offset, column in enumerate(COLUMNS):
        rows[column] = 10 + offset, 12 + offset
    writer.add_samples(rows)
    for event in (
        ClockOffset(9.0, -1.0, np.nan),
        events.TrialStarted(10.0, 0),
        events.PhaseStarted(10.25, 0),
        events.ViewChanged(10.5, VIEW),
        events.Responded(10.75, "click", "left", (3.0, 4.0)),
        events.Responded(10.75, "key", "ä"),
        events.PhaseEnded(11.0),
        events.TrialEnded(11.25, "completed"),
        events.GapStarted(11.25, "paused"),
        events.GapStarted(11.5, "silent"),
        events.GapEnded(11.75, "paused"),
        events.Noted(11.75, "Sneezed 🤧"),
    ):
        writer.add(event)
    return writer


def plain(value):
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    return [plain(item) for item in value] if isinstance(value, tuple | np.ndarray) else value


@pytest.mark.parametrize("origin", ["today", "format-1.h5", "format-1.h5.part"])
def test_every_field_is_read_as_it_was_recorded(tmp_path, origin):
    if origin == "today":
        path = record_full_session(tmp_path).finish()
    else:
        shutil.copy(STORED / origin, tmp_path)
        path = recover_path(tmp_path / "format-1.h5")
    session = read_session(path)

    assert session.header == HEADER and session.complete
    phases = (model.Phase("look", "search", 250, 1000),)
    responses = model.Response(750, "click", "left", (3, 4)), model.Response(750, "key", "ä", None)
    assert session.trials == (
        model.Trial(
            1, "first", 1, NAME, "block", True, "completed", 0, 1250, phases, responses, ((500, VIEW),)
        ),
    )
    assert session.gaps == (model.Gap(1250, 1750, "paused"), model.Gap(1500, 2000, "silent"))
    assert session.notes == (model.Note(1750, "Sneezed 🤧"),)
    assert session.parts == (model.Part(-1000, 2000, session.started_utc, TRACKER),)
    assert session.samples.t_ms.tolist() == [0, 2000]
    assert session.samples.rows[COLUMNS].tolist() == [tuple(range(10, 22)), tuple(range(12, 24))]
    assert plain(session.stimuli[NAME]) == plain(full_stimulus())


@pytest.fixture
def path(tmp_path):
    return build_session(tmp_path)


def test_stimuli_are_read_once_and_only_when_asked_for(path, monkeypatch):
    reads = []
    monkeypatch.setattr(reader, "read_stimulus", lambda _, entry: reads.append(entry) or object())
    stimuli = read_session(path).stimuli
    assert "tiny" in stimuli and list(stimuli) == ["tiny"] and not reads
    assert stimuli["tiny"] is stimuli["tiny"] and len(reads) == 1


def test_a_stimulus_never_comes_from_another_session(path, tmp_path):
    session = read_session(path)
    build_session(tmp_path / "other").replace(path)
    with pytest.raises(GazewayError, match="another session"):
        session.stimuli["tiny"]


def virtual(file):
    layout = h5py.VirtualLayout((1,), "u1")
    layout[:] = h5py.VirtualSource("other.h5", "data", (1,))
    file.create_virtual_dataset("x", layout)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda file: file.attrs.modify("format_version", 99), "newer Gazeway"),
        (lambda file: file.attrs.pop("format"), "not a Gazeway session"),
        (lambda file: file.pop("samples"), "damaged"),
        (lambda file: file.update({"stimuli/1/x": h5py.ExternalLink("other.h5", "/")}), "link to somewhere"),
        (lambda file: file.update(x=h5py.SoftLink("/x")), "link to somewhere"),
        (lambda file: file.create_dataset("x", (9,), "u1", external=[("other", 0, 9)]), "another file"),
        (virtual, "another file"),
        (lambda file: file.create_dataset("x", data=[1], compression="lzf"), "unknown way"),
        (lambda file: file["samples"].resize((2**50,)), "larger than 4 GB"),
        (lambda file: file["samples"].resize((30_000_000,)), "more data than the file can hold"),
    ],
)
def test_a_file_that_gazeway_did_not_write_so_is_refused(path, change, message):
    with h5py.File(path, "r+") as file:
        change(file)
    with pytest.raises(GazewayError, match=message):
        read_session(path)


def test_what_is_not_a_finished_session_gets_its_own_message(path, tmp_path):
    (tmp_path / "text.h5").write_text("x,y\n")
    (tmp_path / "cut.h5").write_bytes(path.read_bytes()[:-100])
    shutil.copy(STORED / "format-1.h5.part", tmp_path / "a.h5.part")
    shutil.copy(STORED / "format-1.h5.part", tmp_path / "renamed.h5")
    for name, message in {
        "text.h5": "not a Gazeway session",
        "cut.h5": "not copied completely",
        "a.h5.part": "gazeway recover",
        "renamed.h5": "gazeway recover",
        "absent.h5": "does not exist",
        ".": "is a folder",
    }.items():
        with pytest.raises(GazewayError, match=message):
            read_session(tmp_path / name)


def test_a_flipped_bit_is_an_error_never_a_wrong_value(tmp_path):
    def content(path):
        session = read_session(path)
        read = replace(session, path=None, samples=session.samples.rows.tobytes(), stimuli=None)
        return plain(read), plain(session.stimuli[NAME])

    original = record_full_session(tmp_path).finish()
    expected, stored, refusals = content(original), np.fromfile(original, np.uint8), 0
    for offset in np.random.default_rng(1).choice(np.flatnonzero(stored), 60):
        damaged = stored.copy()
        damaged[offset] ^= 1 << offset % 8
        damaged.tofile(path := tmp_path / f"{offset}.h5")
        try:
            assert content(path) == expected
        except GazewayError:
            refusals += 1
    assert refusals > 30


def test_a_copy_with_results_is_a_session_and_replaces_only_such_a_copy(path, tmp_path):
    before, out = path.read_bytes(), tmp_path / "out" / "copy.h5"
    frame = pd.DataFrame({"id": ["é", None], "x_px": [1.5, np.nan], "n": [1, 2], "right": [True, None]})
    copy_with_results(path, out, {"old": frame}, "{}")
    copy_with_results(path, out, {"matches": frame, "fixations": frame[:0]}, '{"a": 1}')
    assert read_session(out).trials == read_session(path).trials
    with h5py.File(out) as file:
        assert set(file["results"]) == {"matches", "fixations", "parameters_json"}
        assert str(file["results/matches"][()].tolist()) == str(
            [("é".encode(), 1.5, 1, 1.0), (b"", np.nan, 2, np.nan)]
        )
    (tmp_path / "P03.h5.part").touch()
    for taken in (path, build_session(tmp_path, participant="P02"), tmp_path / "P03.h5"):
        with pytest.raises(GazewayError, match="not replaced"):
            copy_with_results(path, taken, {}, "{}")
    assert path.read_bytes() == before


def test_info_counts_samples_and_marks_simulated_gaze(tmp_path, capsys):
    gaze = gaze_along_route()
    gaze[:60] = np.nan
    path = build_session(tmp_path, [gaze, []], participant="[bold]P", trials=3)
    with pytest.raises(SystemExit, match="0"):
        main(["info", str(path), "--json"])
    summary = json.loads(capsys.readouterr().out)
    expected = {
        "format_version": 1,
        "complete": False,
        "simulated": True,
        "samples": 240,
        "valid_samples": 180,
    }
    assert expected.items() <= summary.items()
    assert [trial["valid_samples"] for trial in summary["trials"]] == [180, 0]
    with pytest.raises(SystemExit, match="0"):
        main(["info", str(path)])
    assert re.search(r"\[bold\]P \(simulated gaze\).*75%.*no samples", capsys.readouterr().out, re.S)


def test_the_manuals_example_runs(path, monkeypatch, capsys):
    monkeypatch.chdir(path.parent)
    exec(re.search(r"```python\n(.*?)```", MANUAL, re.S)[1], {})
    assert capsys.readouterr().out.splitlines() == [
        "P01",
        "trial-1 completed 240 samples",
        "North Street is 5 m away",
        "South Street is 395 m away",
        "Link Street is 450 m away",
    ]


def test_the_manual_names_everything_in_the_file(tmp_path):
    with h5py.File(record_full_session(tmp_path).finish()) as file:
        paths = []
        file.visit(paths.append)
        names = {*file.attrs, *"/".join(paths).split("/")}
        for item in map(file.get, paths):
            names.update((isinstance(item, h5py.Dataset) and item.dtype.names) or ())
    documented = {word for code in re.findall(r"`([\w/]+)`", MANUAL) for word in code.split("/")}
    assert names - documented == {"1"}
