"""Sessions that go to a colleague, and those that come from one."""

import re
import time
from dataclasses import replace
from datetime import UTC, datetime

import h5py
import numpy as np
import pandas as pd
import pyproj
import pytest

import gazeway
from gazeway.cli import main
from gazeway.core.errors import GazewayError
from gazeway.core.samples import ClockJump, ClockOffset, TrackerInfo
from gazeway.sessions import events
from gazeway.sessions.anonymous import copy_anonymously
from gazeway.sessions.model import ShownStimulus
from gazeway.sessions.recovering.recovery import describe
from gazeway.sessions.writing.writer import resume_session, start_session
from tests.support.importing import session_of
from tests.support.sessions import (
    build_session,
    gaze_along_route,
    record_trial,
    tiny_header,
    tiny_map,
    tiny_stimuli,
)
from tests.support.validations import glasses_session, record_validation


def telling_session(folder):
    """Two parts whose clocks are Unix time, with a secret wherever text can be."""
    now_s, tracker = time.time(), TrackerInfo("secret serial", rate_hz=100.0)
    name = r"C:\Users\secret person\map.png"
    header = tiny_header("secret id", stimulus=name, tracker=tracker, welcome="secret phone")
    trials = (replace(header.plan.trials[0], name="/home/secret/a b.png"), *header.plan.trials[1:])
    header = replace(header, experiment_toml="# secret", plan=replace(header.plan, trials=trials))
    writer = start_session(folder, header, tiny_stimuli(tiny_map(name)), separate_process=False)
    end_s = record_trial(writer, 0, record_validation(writer, now_s, (0, 60)), gaze_along_route())
    writer.add_video_frame(end_s, b"secret face" * 500)
    for event in (
        events.Noted(end_s, "secret note"),
        events.GapStarted(end_s - 1, "secret address"),
        events.GapEnded(end_s - 0.5, "secret address"),
        events.Calibrated(now_s, True, "secret verdict"),
        ClockOffset(end_s, -now_s, 0.001),
        ClockJump(end_s, now_s, 34.0),
    ):
        writer.add(event)
    writer = resume_session(describe(writer.finish()), tracker, separate_process=False)
    record_trial(writer, 1, now_s + 100, gaze_along_route())
    return writer.finish()


def traces(path):
    """In the file's bytes and in what they unpack to."""
    found, texts, now_s = set(), [path.read_bytes()], time.time()
    with h5py.File(path) as file:
        names = ["/"]
        file.visit(names.append)
        for member in map(file.get, names):
            if h5py.h5g.get_objinfo(member.id).mtime or h5py.h5o.get_info(member.id).ctime:
                found.add("object time")
            if isinstance(member, h5py.Dataset):
                rows = member[()]
                texts.append(rows.tobytes())
                for column in (rows[name] for name in rows.dtype.names or ()):
                    if column.dtype.kind == "f" and (np.abs(np.abs(column) - now_s) < 1e6).any():
                        found.add("clock")
    patterns = {
        "text": "secret",
        "date": f"{datetime.now(UTC):%Y}-\\d\\d-|1970-01",
        "written clock": r"(?<![\d.])[12]\d{9}\.\d",
    }
    return found | {name for name, each in patterns.items() if re.search(each.encode(), b"\0".join(texts))}


def test_an_anonymous_copy_keeps_no_trace_and_gives_the_same_results(tmp_path):
    session, out = telling_session(tmp_path), tmp_path / "shared" / "A1.h5"
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["export", str(session), "anonymous", "--out", str(out), "--participant", "A1"])
    assert traces(session) >= {"text", "date", "clock", "written clock"}
    assert traces(out) == set()
    copy = gazeway.read_session(out)
    assert (copy.header.participant, copy.started_utc, copy.notes, copy.has_video) == ("A1", "", (), False)
    assert [(trial.name, trial.stimulus) for trial in copy.trials] == [
        ("a b.png", "map.png"),
        ("trial-2", "map.png"),
    ]
    for what in ("matches", "quality", "validations"):
        before, after = (
            gazeway.table(gazeway.analyze(each), what).drop(
                columns=["participant", "trial_name", "stimulus"], errors="ignore"
            )
            for each in (session, out)
        )
        pd.testing.assert_frame_equal(before, after, atol=0.001)


def test_an_anonymous_import_keeps_neither_its_files_name_nor_a_query(tmp_path):
    names = {
        "https://shop.example/gifts?user=secret": "gifts",
        "https://shop.example/map.html?next=/home/secret": "map.html",
        "https://secret:pw@town.example": "town.example",
        "https://shop.example/toys#secret": "toys",
        "cart;session=secret": "cart",
        "list?secret": "list",
        "Where is Bern?": "Where is Bern?",
        "Trial #3": "Trial #3",
    }
    lines = [f'{n * 10},100,200,"{name}"' for n, name in enumerate(np.repeat(list(names), 20))]
    table = "\n".join(["time_ms,x_px,y_px,trial", *lines])
    session = session_of(tmp_path, table, "Secret secret.csv", origin="top-left")
    assert "secret" in session.header.participant
    copy_anonymously(session.path, out := tmp_path / "A17.h5")
    copy = gazeway.read_session(out)
    assert copy.header.participant == "A17" and "text" not in traces(out)
    assert [trial.name for trial in copy.trials] == list(names.values())


def test_an_anonymous_copy_maps_scene_gaze_alike_and_replaces_no_file(tmp_path):
    session, out = glasses_session(tmp_path), tmp_path / "copy.h5"
    copy_anonymously(session, out)
    before, after = (gazeway.table(gazeway.analyze(each), "samples") for each in (session, out))
    pd.testing.assert_frame_equal(before.drop(columns="device_time_s"), after)
    for taken in (session, out):
        with pytest.raises(GazewayError, match="exists already"):
            copy_anonymously(session, taken)


def test_a_picture_that_could_show_other_files_is_refused(tmp_path):
    svg = b'<svg xmlns="http://www.w3.org/2000/svg"><image href="other.png"/></svg>'
    stimuli = {"tiny": ShownStimulus(tiny_map(), svg)}
    session = start_session(tmp_path, tiny_header(), stimuli, separate_process=False).finish()
    with pytest.raises(GazewayError, match="no PNG"):
        gazeway.read_session(session).stimuli["tiny"]


@pytest.mark.parametrize("form", [None, "WKT1_GDAL", "WKT2_2019", "json"])
def test_a_coordinate_system_cannot_name_a_file_to_read(tmp_path, form):
    crs = "+proj=utm +zone=35 +ellps=GRS80 +nadgrids=/elsewhere/grid.gsb"
    if form:
        crs = pyproj.CRS(crs).to_json() if form == "json" else pyproj.CRS(crs).to_wkt(form)
    assert "/elsewhere" in crs
    session = gazeway.read_session(build_session(tmp_path, stimulus=replace(tiny_map(), crs_wkt=crs)))
    assert "/elsewhere" not in session.stimuli["tiny"].stimulus.crs_wkt
    assert len(gazeway.table(gazeway.analyze(session), "fixations")) == 8
