"""Colleagues on a shared drive can open what was exported."""

import os
from dataclasses import replace
from pathlib import Path

import pyproj

import gazeway
from gazeway.sessions.writing.writer import start_session
from tests.support.sessions import gaze_along_route, record_trial, tiny_header, tiny_map, tiny_stimuli


def test_no_export_is_moved_out_of_a_private_folder(tmp_path, monkeypatch):
    """On Windows, a file keeps the rights of the folder that it was made in, and mode 0o700 is private."""
    georeferenced = replace(tiny_map("tiny"), crs_wkt=pyproj.CRS("EPSG:3067").to_wkt())
    writer = start_session(tmp_path / "study", tiny_header(), tiny_stimuli(georeferenced))
    record_trial(writer, 0, 1.0, gaze_along_route())
    session, out = writer.finish(), tmp_path / "shared"
    modes, moved = {}, {}

    def mkdir(path, mode=0o777, real=os.mkdir, **options):
        modes[Path(path)] = mode
        real(path, mode, **options)

    def move(source, target, real=os.replace, **options):
        moved[Path(target)] = Path(source).parents
        real(source, target, **options)

    monkeypatch.setattr(os, "mkdir", mkdir)
    monkeypatch.setattr(os, "replace", move)
    gazeway.analyze(session, matcher="closest").export("fixations", out / "fixations.gpkg")
    gazeway.analyze_study(session.parent, out / "results", matcher="closest", workers=1)

    assert {out / "fixations.gpkg", out / "results/report.html"} <= moved.keys()
    drafted_in = {folder for target in moved if out in target.parents for folder in moved[target]}
    assert {modes[folder] for folder in drafted_in & modes.keys()} == {0o777}
