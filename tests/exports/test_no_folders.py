"""A session's export says nothing of where its experiment's files lay."""

import tomllib
from dataclasses import replace

import h5py

import gazeway
from gazeway.sessions.events import STOPPED_BY_ITSELF, Noted
from gazeway.sessions.writing.writer import start_session
from tests.support.sessions import gaze_along_route, record_trial, tiny_header, tiny_stimuli

EXPERIMENT = r"""
title = "Roads / rails"  # mine
[maps.town]
layers = ["/home/Anna O'Neil/roads.gpkg", { path = 'C:\Users\Anna\parks.shp' }, "maps/rails.gpkg"]
aois = "../../Anna/aois.csv"
"""


def test_paths_that_lead_out_of_the_study_are_cut_to_their_files_names(tmp_path):
    writer = start_session(tmp_path, replace(tiny_header(), experiment_toml=EXPERIMENT), tiny_stimuli())
    record_trial(writer, 0, 1.0, gaze_along_route())
    path, out = writer.finish(), tmp_path / "shared" / "copy.h5"
    gazeway.analyze(path).export("session", out)
    text = gazeway.read_session(out).header.experiment_toml
    town = {"layers": ["roads.gpkg", {"path": "parks.shp"}, "maps/rails.gpkg"], "aois": "aois.csv"}
    assert tomllib.loads(text) == {"title": "Roads / rails", "maps": {"town": town}} and "# mine" in text
    with h5py.File(path) as file:
        _, packed = file["experiment_toml"].id.read_direct_chunk((0,))
    assert packed in path.read_bytes() and packed[-40:] not in out.read_bytes()


def test_an_exported_session_does_not_say_why_the_recording_stopped(tmp_path):
    writer = start_session(tmp_path, tiny_header(), tiny_stimuli(), separate_process=False)
    record_trial(writer, 0, 1.0, gaze_along_route())
    writer.add(Noted(50.0, "She sneezed."))
    writer.add(Noted(51.0, f'{STOPPED_BY_ITSELF} The disk that holds C:\\"Jane Doe" has stopped answering.'))
    path, out = writer.finish(), tmp_path / "shared" / "copy.h5"
    gazeway.analyze(path).export("session", out)
    assert [note.text for note in gazeway.read_session(out).notes] == ["She sneezed.", STOPPED_BY_ITSELF]
    with h5py.File(path) as file, h5py.File(out) as copy:
        for name in ("notes", "raw/1/events_jsonl"):
            assert b"Jane" in file[name][()].tobytes() and b"Jane" not in copy[name][()].tobytes()
            assert file[name].id.read_direct_chunk((0,))[1][-40:] not in out.read_bytes()
    gazeway.analyze(out).export("anonymous", tmp_path / "shared" / "anonymous.h5")
