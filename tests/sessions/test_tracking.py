"""What trackers, markers and validations add to a session."""

import numpy as np

from gazeway.core.samples import ClockJump
from gazeway.sessions import events
from gazeway.sessions.format.video import read_video, video_rows
from gazeway.sessions.model import DeviceClockJump, StoredCalibration
from gazeway.sessions.reader import read_session
from gazeway.sessions.recovering.recovery import describe, recover_path
from gazeway.sessions.writing.writer import resume_session
from tests.support.sessions import TRACKER, abandon, record_trial
from tests.support.validations import CAMERA, NINE_PX, glasses_session, new_writer, record_validation, steady


def test_validations_and_link_events_are_read_back(tmp_path):
    writer = new_writer(tmp_path)
    record_validation(writer, 100.0, (30, -40))
    writer.add(ClockJump(101.0, 74_701.0, 34.0))
    writer.add(events.MessagesSkipped(102.0, 2))
    writer.add(events.MessagesSkipped(103.0, 3))
    writer.add(events.TargetShown(110.0, (5.0, 5.0)))
    writer.add(events.Calibrated(111.0, True, "fine"))
    writer.add(events.ValidationStarted(112.0, "between"))
    writer.add(events.TargetShown(112.0, (1.0, 2.0)))
    abandon(writer)
    session = read_session(recover_path(writer.path))
    whole, broken_off = session.validations
    assert [target.xy_px for target in whole.targets] == list(map(tuple, NINE_PX))
    assert (whole.targets[-1].start_ms, whole.targets[-1].end_ms, whole.decision) == (8000, 9000, "accepted")
    np.testing.assert_allclose(whole.correction.apply([30, -40]), 0, atol=1e-6)
    assert (broken_off.decision, broken_off.correction, len(broken_off.targets)) == (None, None, 1)
    assert session.clock_jumps == (DeviceClockJump(1000, 74_701, 34),)
    assert session.calibrations == (StoredCalibration(11_000, True, "fine"),)
    assert (session.skipped_messages, session.has_video) == (5, False)


def test_the_camera_and_the_corners_are_read_back(tmp_path):
    session = read_session(glasses_session(tmp_path))
    assert [change.camera for change in session.cameras] == [CAMERA]
    found = np.isfinite(session.marker_frames.corners_scene_px).all(axis=(2, 3)).sum(axis=1)
    assert found[::30].tolist() == [4, 3, 2, 1, 4]


def test_video_survives_resuming_but_for_a_frame_cut_short(tmp_path):
    jpegs = [np.random.default_rng(size).bytes(size) + b"\0" for size in (10, 1999, 7000)]
    writer = new_writer(tmp_path)
    writer.add_video_frame(100.0, jpegs[0])
    writer.add_video_frame(100.1, jpegs[1])
    writer.add_rows("scene_video", video_rows(100.2, jpegs[2])[:2])
    writer = resume_session(describe(writer.finish()), TRACKER, separate_process=False)
    writer.add_video_frame(5.0, jpegs[2])
    assert [jpeg for _, jpeg in read_video(writer.finish())] == jpegs


def test_setting_aside_reaches_the_last_finished_trial(tmp_path):
    writer = new_writer(tmp_path)
    record_trial(writer, 0, 100.0, steady((1, 1)))
    record_trial(writer, 1, 102.0, steady((1, 1)))
    record_trial(writer, 1, 104.0, steady((1, 1)), outcome=None)
    writer.add(events.TrialSetAside(104.5))
    trials = read_session(writer.finish()).trials
    assert [trial.outcome for trial in trials] == ["completed", "repeated", "interrupted"]
    assert trials[1].end_ms == 3000


def test_setting_aside_at_a_trial_s_end_reaches_past_later_ones(tmp_path):
    writer = new_writer(tmp_path)
    end_s = record_trial(writer, 0, 100.0, steady((1, 1)))
    record_trial(writer, 1, end_s, steady((1, 1)), outcome="skipped")
    writer.add(events.TrialSetAside(end_s))
    assert [trial.outcome for trial in read_session(writer.finish()).trials] == ["repeated", "skipped"]
