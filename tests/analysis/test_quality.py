import json
from dataclasses import replace

import h5py
import numpy as np
import pandas as pd
import pytest

import gazeway
from gazeway.analysis.gaze.on_screen import screen_gaze
from gazeway.analysis.gaze.quality import trial_quality
from gazeway.analysis.settings import Settings
from gazeway.analysis.summary import summarize
from gazeway.cli import main
from gazeway.markers.layout import drawn_layout
from gazeway.sessions import events
from gazeway.sessions.model import CameraChange, MarkerFrames
from gazeway.sessions.recovering.recovery import describe
from gazeway.sessions.writing.writer import resume_session
from tests.support.sessions import SCREEN, TRACKER, record_trial, samples_at
from tests.support.validations import (
    CAMERA,
    GLASSES,
    NINE_PX,
    corrected_session,
    glasses_session,
    in_scene,
    new_writer,
    record_validation,
    steady,
)

LOW_PX = (400, 360)


def run_export(path, what, out, *options):
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["export", str(path), what, "--out", str(out), *map(str, options)])
    return out


def exported(path, what, *options):
    return pd.read_csv(run_export(path, what, path.with_suffix(".csv"), *options))


def camera_file(folder):
    file = folder / "camera.json"
    file.write_text(json.dumps({"camera_matrix": [800, 0, 640, 0, 800, 360, 0, 0, 1], "dist_coefs": [0] * 5}))
    return file


def first_y_px(path):
    session = gazeway.read_session(path)
    return [screen_gaze(session, trial.start_ms, trial.end_ms).xy_px[0, 1] for trial in session.trials]


@pytest.mark.parametrize(("options", "y_px"), [((), 300), (("--no-correction",), 360)])
def test_every_export_follows_the_correction_switch(tmp_path, options, y_px):
    path = corrected_session(tmp_path)
    samples = exported(path, "samples", *options).dropna(subset="trial")
    assert samples["y_px"].tolist() == pytest.approx([y_px] * 100)
    assert set(samples["uncorrected_y_px"]) == {360}
    assert exported(path, "matches", *options)["y_px"].tolist() == pytest.approx([y_px])
    assert gazeway.analyze(path, correction=not options).trial(1).gaze.xy_px[0, 1] == pytest.approx(y_px)
    assert exported(path, "quality", *options)["accuracy_deg"][0] == pytest.approx(
        (y_px - 300) / 50, abs=0.06
    )
    after = exported(path, "validations", *options).iloc[-1]
    assert (after["kind"], after["target"], after["verdict"]) == ("after", 9, "fair")
    assert after["corrected_mean_deg"] == pytest.approx((y_px - 300) / 50, abs=0.06)
    with h5py.File(run_export(path, "session", tmp_path / "copy.h5", *options)) as file:
        assert json.loads(file["results/parameters_json"][0])["correction"] == (not options)


def test_a_correction_outlasts_a_check_and_a_repeat_but_no_calibration(tmp_path):
    writer = new_writer(tmp_path)
    now_s = record_trial(writer, 0, 100.0, steady(LOW_PX))
    now_s = record_validation(writer, now_s, (0, 60))
    now_s = record_validation(writer, now_s, (0, 90), "between", targets_px=NINE_PX[4:5])
    now_s = record_validation(writer, now_s, (0, 200), "between", "repeated")
    now_s = record_trial(writer, 1, now_s, steady(LOW_PX))
    writer.add(events.Calibrated(now_s + 1, True, ""))
    record_trial(writer, 2, now_s + 2, steady(LOW_PX))
    path = writer.finish()
    assert first_y_px(path) == pytest.approx([360, 300, 360])
    accuracy_deg = trial_quality(gazeway.read_session(path))["accuracy_deg"].tolist()
    assert accuracy_deg == pytest.approx([1.15, 0.6, np.nan], abs=0.05, nan_ok=True)


def test_a_correction_ends_with_its_part(tmp_path):
    writer = resume_session(describe(corrected_session(tmp_path)), TRACKER, separate_process=False)
    record_trial(writer, 1, 7.0, steady(LOW_PX))
    assert first_y_px(writer.finish()) == pytest.approx([300, 360])


def test_drift_that_led_to_recalibration_counts_against_the_trials_before(tmp_path):
    writer = new_writer(tmp_path)
    now_s = record_trial(writer, 0, record_validation(writer, 100.0, (0, 0)), steady(LOW_PX))
    now_s = record_validation(writer, now_s, (0, 100), "between", "recalibrated", NINE_PX[4:5])
    record_trial(writer, 1, record_validation(writer, now_s, (0, 0)), steady(LOW_PX))
    quality = trial_quality(gazeway.read_session(writer.finish()))
    assert quality["reason"].tolist() == ["error of 2.00° in validation", ""]


def test_silence_is_loss_and_overlapping_gaps_are_one(tmp_path):
    writer = new_writer(tmp_path)
    record_trial(writer, 0, 100.0, steady(LOW_PX), outcome=None)
    for reason, start_s, end_s in (("silent", 101.0, 101.6), ("paused", 101.4, 102.0)):
        writer.add(events.GapStarted(start_s, reason))
        writer.add(events.GapEnded(end_s, reason))
    writer.add_samples(samples_at(102 + np.arange(100) / 100))
    writer.add(events.TrialEnded(103.0, "completed"))
    record_trial(writer, 1, 104.0, steady(LOW_PX), outcome="skipped")
    session = gazeway.read_session(writer.finish())
    quality = trial_quality(session)
    assert quality["reason"].tolist() == ["eyes lost for 33%; 1.0 s of gaps (silent, paused)", "skipped"]
    assert quality["gaps"].tolist() == [1, 0]
    lenient = Settings.parse(None, {"quality": {"max_eye_loss_percent": 40, "max_gap_ms": 2000}})
    assert trial_quality(session, lenient)["usable"].tolist() == [True, False]


def test_scene_gaze_reaches_the_screen_and_keeps_its_own_name(tmp_path):
    path = glasses_session(tmp_path)
    samples = exported(path, "samples")[70::100]
    assert samples["x_px"].tolist() == pytest.approx([200, 400, 600, np.nan, 1000], abs=0.1, nan_ok=True)
    assert samples["x_scene_px"].tolist() == [420, 520, 620, 720, 820]
    assert samples["marker_count"].tolist() == [4, 3, 2, 1, 4]
    fixations = exported(path, "fixations")
    assert fixations.loc[fixations["two_markers"], "x_px"].round().tolist()[-1] == 600
    assert fixations["two_markers"].tolist()[::3] == [False, False]


def test_no_scene_pixel_passes_for_a_screen_pixel(tmp_path):
    session = gazeway.read_session(glasses_session(tmp_path))
    session.samples.rows["left_x_px"] = 7
    samples = gazeway.table(gazeway.analyze(replace(session, cameras=())), "samples")
    assert samples["x_px"].isna().all()
    assert "left_x_px" not in samples
    assert set(samples["left_x_scene_px"]) == {7}


def test_marker_loss_is_counted_apart_from_eye_loss(tmp_path):
    summary = json.loads(
        json.dumps(summarize(gazeway.read_session(glasses_session(tmp_path))), allow_nan=False)
    )
    counts = [summary[f"{kind}_samples"] for kind in ("valid", "eye_lost", "marker_lost")]
    assert counts == pytest.approx([350, 50, 100], abs=1)
    (trial,) = summary["trials"]
    assert (trial["eye_loss"], trial["marker_loss"]) == pytest.approx((0.1, 0.2), abs=0.005)
    assert trial["reason"] == "markers lost for 20%"


def test_a_camera_file_mends_a_wrong_model(tmp_path):
    session = gazeway.read_session(glasses_session(tmp_path))
    wrong = replace(CAMERA, distortion=(-0.1, 0.0, 0.0, 0.0, 0.0))
    session = replace(session, cameras=(CameraChange(0.0, 1, wrong),))
    file = camera_file(tmp_path)
    assert abs(gazeway.analyze(session).trial(1).gaze.xy_px[50, 0] - 200) > 1
    assert gazeway.analyze(session, camera=file).trial(1).gaze.xy_px[50] == pytest.approx((200, 300), abs=0.1)
    assert exported(session.path, "samples", "--camera", file)["x_px"][50] == pytest.approx(200, abs=0.1)


def test_another_camera_gets_a_correction_of_its_own(tmp_path):
    session = gazeway.read_session(corrected_session(tmp_path))
    rows, layout = session.samples.rows, drawn_layout(SCREEN)
    rows["x_px"], rows["y_px"] = in_scene(np.column_stack([rows["x_px"], rows["y_px"] - 20])).T
    frames_ms = np.arange(0, 20_000, 50.0)
    session = replace(
        session,
        header=replace(session.header, tracker=GLASSES, markers=layout),
        marker_frames=MarkerFrames(
            frames_ms, np.tile(in_scene(layout.squares_px), (len(frames_ms), 1, 1, 1))
        ),
        cameras=(CameraChange(0.0, 1, CAMERA),),
    )
    # The stored correction takes off 60 px, but as mapped now the gaze is only 40 px too low.
    for camera, y_px in ((None, 280), (camera_file(tmp_path), 300)):
        assert gazeway.analyze(session, camera=camera).trial(1).gaze.xy_px[0, 1] == pytest.approx(
            y_px, abs=0.1
        )
