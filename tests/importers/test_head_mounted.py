"""Pupil and Dikablis exports, with a video of simulated glasses."""

import gzip
import json
import shutil
from dataclasses import replace

import cv2
import msgpack
import numpy as np
import pytest

from gazeway.analysis.gaze.on_screen import screen_gaze
from gazeway.cli import main
from gazeway.importers.importing import import_path, inspect_file
from gazeway.importers.recording import Answers
from gazeway.sessions.reader import read_session
from gazeway.sessions.writing.imported import write_imported
from gazeway.simulation.glasses import WIDE_CAMERA
from tests.support.glasses import DESKTOP, PRINTED, glasses_on
from tests.support.sessions import build_session, samples_at, tiny_header, tiny_stimuli
from tests.support.vendor_files import fault_of, gaze_px, sessions_of, trial_names, write_rows

ANSWERS = Answers(DESKTOP.size_px, (DESKTOP.width_mm, DESKTOP.height_mm), DESKTOP.distance_mm)
FRAMES_S, GAZE_S = np.arange(8) / 10, np.arange(70) / 100
TRUE_PX = np.linspace((300, 200), (1500, 400), len(GAZE_S))
SIZE_PX = WIDE_CAMERA.width_px, WIDE_CAMERA.height_px
LENS = {
    "camera_matrix": [
        [WIDE_CAMERA.fx_px, 0, WIDE_CAMERA.cx_px],
        [0, WIDE_CAMERA.fy_px, WIDE_CAMERA.cy_px],
        [0, 0, 1],
    ],
    "dist_coefs": [list(WIDE_CAMERA.distortion)],
}


def write_video(path, grays):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 10, SIZE_PX)
    for gray in grays:
        writer.write(cv2.cvtColor(gray, cv2.COLOR_GRAY2BGR))
    writer.release()
    return path


def film(path, **options):
    """The video, and where TRUE_PX lies in it."""
    glasses = glasses_on(**options)
    write_video(path, (glasses.frame_at(t_s).gray for t_s in FRAMES_S))
    return path, glasses.scene_from_screen(GAZE_S, TRUE_PX)


@pytest.fixture(scope="module")
def filmed(qapp, tmp_path_factory):
    return film(tmp_path_factory.mktemp("film") / "scene.mp4")


def assert_on_target(session, lost=()):
    errors_deg = DESKTOP.angle_deg(screen_gaze(session).xy_px, TRUE_PX)
    assert np.flatnonzero(np.isnan(errors_deg)).tolist() == list(lost)
    assert np.nanmax(errors_deg) < 0.15


def cloud_export(folder, video, scene_px, stamps_s=FRAMES_S):
    def stamp(t_s):
        return {
            "section id": "s",
            "recording id": "r",
            "timestamp [ns]": 1_700_000_000 * 10**9 + round(t_s * 1e9),
        }

    rows = [
        stamp(t_s) | {"gaze x [px]": x, "gaze y [px]": y, "worn": float(t_s != 0.05)}
        for t_s, (x, y) in zip(GAZE_S, scene_px, strict=True)
    ]
    path = write_rows(folder / "gaze.csv", rows, ",")
    write_rows(folder / "world_timestamps.csv", list(map(stamp, stamps_s)), ",")
    events = {0: "recording.begin", 0.1: "bern", 0.3: "bern end", 0.4: "zug"}
    write_rows(folder / "events.csv", [stamp(t_s) | {"name": name} for t_s, name in events.items()], ",")
    states = [stamp(t_s) | {"pupil diameter left [mm]": 4.25} for t_s in GAZE_S]
    write_rows(folder / "3d_eye_states.csv", states, ",")
    (folder / "scene_camera.json").write_text(json.dumps(LENS))
    (folder / "info.json").write_text(json.dumps({"wearer_name": "P4"}))
    shutil.copy(video, folder / "5f1c_0.0-0.8.mp4")
    return path


def test_pupil_cloud_with_its_video(tmp_path, filmed):
    shares = []
    (session,) = sessions_of(
        cloud_export(tmp_path / "Zürich", *filmed), tmp_path, ANSWERS, progress=shares.append
    )
    assert_on_target(session, lost=[5])
    assert (session.header.participant, trial_names(session)) == ("P4", ["bern", "zug"])
    assert session.samples.rows["left_pupil"][0] == 4.25
    assert shares == pytest.approx(np.arange(1, 9) / 8)


def test_pupil_core_finds_the_recording_above_its_export(tmp_path, filmed):
    video, scene_px = filmed
    recording = tmp_path / "P5" / "000"
    rows = [
        {
            "gaze_timestamp": 900 + t_s,
            "confidence": 0.5 if t_s == 0.05 else 0.9,
            "norm_pos_x": x,
            "norm_pos_y": 1 - y,
        }
        for t_s, (x, y) in zip(GAZE_S, scene_px / SIZE_PX, strict=True)
    ]
    rows.insert(9, rows.pop(5))
    path = write_rows(recording / "exports" / "000" / "gaze_positions.csv", rows, ",")
    assert "scene gaze without video" in fault_of(path)
    shutil.copy(video, recording / "world.mp4")
    assert "world_timestamps.npy" in fault_of(path)
    np.save(recording / "world_timestamps.npy", 900 + FRAMES_S)
    (recording / "world.intrinsics").write_bytes(msgpack.packb({"version": 1, str(SIZE_PX): LENS}))
    (session,) = sessions_of(path, tmp_path, ANSWERS)
    assert_on_target(session, lost=[5])
    assert session.header.participant == "P5-000"


def test_d_lab_with_printed_markers_from_the_command_line(qapp, tmp_path, capsys):
    start = "P6_1. Recording 3012024 101500 AM"
    _, scene_px = film(tmp_path / f"{start}_Dikablis Glasses 3_Scene Cam.mp4", markers=PRINTED)
    gaze = "Dikablis Glasses 3_Field Data_Scene Cam_Original_Gaze_Gaze"
    rows = []
    for t_s, (x, y) in zip(GAZE_S, scene_px * (GAZE_S != 0.05)[:, None], strict=True):
        rows.append({"rec_time": f"00:00:{t_s:06.3f}", "UTC": 1, f"{gaze} X": x, f"{gaze} Y": y})
        rows.append({"rec_time": f"00:00:{t_s + 0.002:06.3f}", "CAN_Speed": 50})
    path = write_rows(tmp_path / f"{start}_CsvData.txt", rows)
    (tmp_path / "lens.json").write_text(json.dumps(LENS))
    earlier = build_session(tmp_path / "earlier")
    assert "without markers" in fault_of(path, markers=earlier)
    earlier = session_with_printed_markers(tmp_path / "printed")
    assert "screen of 1920x1080" in fault_of(path, markers=earlier, screen_px=(1280, 1024))
    options = {"out": tmp_path / "P6.h5", "camera": tmp_path / "lens.json", "markers": earlier}
    options |= {"screen-px": "1920x1080", "screen-mm": "531x299", "distance-mm": 650}
    with pytest.raises(SystemExit, match="0"):
        main(["import", str(path), *(f"--{name}={value}" for name, value in options.items())])
    session = read_session(tmp_path / "P6.h5")
    assert_on_target(session, lost=[5])
    assert (session.header.participant, session.header.markers) == ("P6", PRINTED)
    said = "".join(capsys.readouterr())
    assert "100%" in said and "real D-Lab export" in " ".join(said.split())
    assert "--markers SESSION" in fault_of(path, screen_px=DESKTOP.size_px)


def glasses_3_recording(folder, video, scene_px):
    def write_lines(name, entries):
        (folder / name).write_bytes(
            gzip.compress("".join(f"{json.dumps(each)}\n" for each in entries).encode())
        )

    (folder / "meta").mkdir(parents=True)
    (folder / "meta" / "participant").write_text('{"name": "P7"}')
    seen = [
        {"gaze2d": xy, "eyeleft": {"pupildiameter": 3.5}, "eyeright": {}}
        for xy in (scene_px / SIZE_PX).tolist()
    ]
    seen[5] = {}
    write_lines(
        "gazedata.gz",
        ({"type": "gaze", "timestamp": t_s, "data": data} for t_s, data in zip(GAZE_S, seen, strict=True)),
    )
    write_lines("imudata.gz", [{"type": "imu", "timestamp": 0.1, "data": {"gyroscope": [0, 0, 0]}}])
    events = [
        ("syncport", 0.0, {"direction": "out", "value": 1}),
        ("event", 0.2, {"tag": "bern", "object": {}}),
    ]
    write_lines(
        "eventdata.gz", ({"type": kind, "timestamp": t_s, "data": data} for kind, t_s, data in events)
    )
    lens = {
        "focal-length": [WIDE_CAMERA.fx_px, WIDE_CAMERA.fy_px],
        "principal-point": [WIDE_CAMERA.cx_px, WIDE_CAMERA.cy_px],
        "radial-distortion": [*WIDE_CAMERA.distortion[:2], 0],
        "tangential-distortion": WIDE_CAMERA.distortion[2:],
        "resolution": SIZE_PX,
    }
    info = {"created": "2024-03-01T09:30:00.250000Z", "scenecamera": {"camera-calibration": lens}}
    (folder / "recording.g3").write_text(json.dumps(info))
    shutil.copy(video, folder / "scenevideo.mp4")
    return folder


def test_a_glasses_3_folder_gives_one_session_through_its_own_lens(tmp_path, filmed):
    folder = glasses_3_recording(tmp_path / "card" / "20240301T093000Z", *filmed)
    (made,) = [each for (each,) in import_path(folder.parent, tmp_path, ANSWERS) if not each.passed_over]
    session = read_session(made.session)
    assert_on_target(session, lost=[5])
    assert (session.header.participant, trial_names(session)) == ("P7", ["bern"])
    assert (session.started_utc[:23], session.samples.rows["left_pupil"][0]) == (
        "2024-03-01T09:30:00.250",
        3.5,
    )
    assert session.cameras[0].camera.distortion == (*WIDE_CAMERA.distortion, 0)


def test_a_glasses_3_recording_says_what_it_lacks(tmp_path, filmed):
    folder = glasses_3_recording(tmp_path / "a", *filmed)
    assert "gazedata.gz" in fault_of(folder / "recording.g3")
    (folder / "recording.g3").unlink()
    assert "lens is unknown" in " ".join(inspect_file(folder / "gazedata.gz").recordings[0].remarks)
    (folder / "scenevideo.mp4").unlink()
    assert "scenevideo.mp4" in fault_of(folder / "gazedata.gz")


def session_with_printed_markers(folder):
    header = replace(tiny_header(screen=DESKTOP), markers=PRINTED)
    write_imported(folder / "a.h5", header, tiny_stimuli(), {"samples": samples_at(GAZE_S)}, [], 0.0)
    return folder / "a.h5"


def test_videos_that_cannot_place_the_gaze_are_refused(tmp_path, filmed):
    assert "has 8 frames" in fault_of(cloud_export(tmp_path / "cut", *filmed, stamps_s=np.arange(30) / 10))
    path = cloud_export(tmp_path / "other", *filmed)
    blank = write_video(tmp_path / "blank.mp4", [np.full(SIZE_PX[::-1], 128, np.uint8)] * 8)
    assert "No frame" in fault_of(path, video=blank)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile blank.mp4\n")
    assert "no readable video" in fault_of(path, video=tmp_path / "list.mp4")


@pytest.mark.parametrize("flag", ["on_surf", "on_srf"])
def test_pupil_core_surfaces_count_y_upward(tmp_path, flag):
    cells = [(0.9, True), (0.59, True), (0.9, False), (0.6, True), (0.9, True)]
    rows = [
        {"gaze_timestamp": 50 + index / 200, "x_norm": 0.1, "y_norm": 0.8, flag: on, "confidence": confidence}
        for index, (confidence, on) in enumerate(cells)
    ]
    path = write_rows(tmp_path / "surfaces" / "gaze_positions_on_surface_map.csv", rows, ",")
    write_rows(tmp_path / "annotations.csv", [{"index": 1, "timestamp": 50.004, "label": "bern"}], ",")
    pupil = {"pupil_timestamp": 50, "eye_id": 0, "confidence": 1, "diameter_3d": 3.5}
    write_rows(tmp_path / "pupil_positions.csv", [pupil], ",")
    (session,) = sessions_of(path, tmp_path)
    np.testing.assert_allclose(
        gaze_px(session), [(100, 100), *[(np.nan, np.nan)] * 2, (100, 100), (100, 100)]
    )
    assert (trial_names(session), session.samples.rows["right_pupil"][0]) == (["bern"], 3.5)


def test_marker_mapper_sections_are_trials_and_count_y_downward(tmp_path):
    position = {
        f"gaze position on surface {axis} [normalized]": share for axis, share in (("x", 0.1), ("y", 0.2))
    }
    rows = [
        {"section id": section, "recording id": "r", "timestamp [ns]": 10**18 + index * 5 * 10**6, **position}
        for section, indices in (("b", range(10, 15)), ("a", range(5)))
        for index in indices
    ]
    sections = [{"section id": each, "recording id": "r", "start event name": f"map {each}"} for each in "ab"]
    write_rows(tmp_path / "sections.csv", sections, ",")
    (session,) = sessions_of(write_rows(tmp_path / "gaze.csv", rows, ","), tmp_path)
    assert trial_names(session) == ["map a", "map b"]
    np.testing.assert_allclose(gaze_px(session), [(100, 100)] * 10)
