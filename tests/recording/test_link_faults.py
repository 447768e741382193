"""A tracker that sends nothing, falls silent, or loses the eyes or the markers."""

from collections import namedtuple
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest

from gazeway.analysis.gaze.on_screen import screen_gaze
from gazeway.core.errors import GazewayError
from gazeway.core.samples import ClockJump
from gazeway.core.screen import Screen
from gazeway.markers.layout import clear_viewport_px, drawn_layout
from gazeway.recording.checks import disk_check, monitor_check, tracker_checks
from gazeway.recording.preparation import prepare_study
from gazeway.recording.session import GIVE_UP_S
from gazeway.simulation.glasses import SimulatedGlasses
from tests.support.glasses import helpers_on_screen
from tests.support.sitting import Sitting, outcomes
from tests.support.studies import write_study

SCREEN = Screen()
GLASSES = partial(SimulatedGlasses, seed=1, errors="none")
TWICE = [("east", "interrupted"), ("east", "completed"), ("north", "completed")]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("study"), overview_s=2, follow_s=2)


@pytest.fixture(scope="module")
def study(path):
    return prepare_study(path, SCREEN)


@pytest.fixture(scope="module")
def marked_study(path):
    return prepare_study(path, SCREEN, drawn_layout(SCREEN))


@pytest.fixture
def sitting(study, tmp_path):
    return Sitting(study, tmp_path)


def statuses(sitting):
    return {check.name: check.status for check in tracker_checks(sitting.connection)}


@pytest.mark.parametrize(
    ("fault", "value", "cause"), [("unplugged", True, "Plug it in"), ("offset_px", np.nan, "in front of")]
)
def test_no_session_starts_without_gaze_and_one_can_once_it_comes(sitting, tmp_path, fault, value, cause):
    setattr(sitting.tracker, fault, value)
    with pytest.raises(GazewayError, match=cause):
        sitting.start(unattended=True)
    assert not list(tmp_path.iterdir()) and statuses(sitting)["link"] == "failed"
    setattr(sitting.tracker, fault, 0)
    sitting.start()
    assert sitting.finish().complete


def test_silence_raises_the_alarm_within_a_second_and_the_trial_is_offered_again(sitting):
    recording = sitting.start()
    sitting.until_step("stimulus")
    sitting.wait(0.5)
    sitting.tracker.unplugged = True
    sitting.wait(0.9)
    assert "Plug it in" in recording.alarm and sitting.runner.state == "paused"
    sitting.runner.resume()
    sitting.wait(2 * GIVE_UP_S)
    sitting.tracker.unplugged = False
    sitting.wait(1)
    assert (recording.alarm, sitting.runner.state) == ("", "paused")
    sitting.runner.resume()
    session = sitting.finish()
    assert outcomes(session) == TWICE
    (gap,) = (gap for gap in session.gaps if gap.reason == "tracker silent")
    t_ms = session.samples.t_ms
    hole = np.diff(t_ms).argmax()
    assert (gap.start_ms, gap.end_ms) == pytest.approx(t_ms[hole : hole + 2], abs=60)


def test_unattended_it_goes_on_by_itself(sitting):
    sitting.start(unattended=True)
    sitting.until_step("stimulus")
    sitting.tracker.unplugged = True
    sitting.wait(5)
    sitting.tracker.unplugged = False
    assert outcomes(sitting.finish()) == TWICE and not sitting.recording.failure


def test_unattended_it_saves_the_session_if_the_tracker_stays_away(sitting):
    recording = sitting.start(unattended=True)
    sitting.until_step("stimulus")
    sitting.tracker.unplugged = True
    session = sitting.finish()
    assert outcomes(session) == TWICE[:1] and "30 s. Plug it in" in recording.failure


def test_a_stall_of_our_own_is_no_alarm(sitting):
    recording = sitting.start()
    sitting.tracker.unplugged = True
    sitting.clock.advance(5)
    sitting.step()
    assert not recording.alarm
    sitting.finish(run_on=False)


def test_lost_eyes_only_warn_and_clock_jumps_and_skipped_messages_are_stored(sitting):
    recording = sitting.start()
    sitting.until_step("stimulus")
    assert not recording.warnings() and set(statuses(sitting).values()) == {"ok"}
    sitting.tracker.offset_px = np.nan
    sitting.tracker.once = {"skipped": 3, "clock_jumps": (ClockJump(sitting.clock(), 74_701, 34),)}
    sitting.wait(1.5)
    assert "eyes are lost" in recording.warnings()[0] and statuses(sitting)["clock"] == "warning"
    session = sitting.finish()
    assert outcomes(session) == TWICE[1:] and not session.gaps
    assert (session.skipped_messages, session.clock_jumps[0].to_device_s) == (3, 34)


def test_trial_events_reach_an_outlet_and_a_broken_one_stops_nothing(sitting):
    outlet = Mock()
    outlet.send.side_effect = [None] * 6 + [OSError("gone")] * 6
    recording = sitting.start(outlet=outlet)
    session = sitting.finish()
    texts, times_s = zip(*(call.args for call in outlet.send.call_args_list), strict=True)
    assert texts[:2] == ("trial_start/east", "phase_start/east/overview")
    assert texts[5] == "trial_end/east/completed" and session.complete and "gone" in recording.warnings()[0]
    first = session.trials[0]
    assert (times_s[5] - times_s[0]) * 1000 == pytest.approx(first.end_ms - first.start_ms)


@pytest.mark.parametrize("keep_video", [False, True])
def test_glasses_give_the_same_screen_gaze_live_and_from_the_file(marked_study, tmp_path, keep_video):
    sitting = Sitting(marked_study, tmp_path, GLASSES)
    recording = sitting.start(keep_video=keep_video)
    sitting.until(lambda: sitting.runner.step.kind == "stimulus" and sitting.connection.live())
    view = sitting.connection.scene.view
    assert view.marker_count == 4 and view.outline_scene_px is not None
    assert (
        sitting.runner.step.display.stimulus.view.viewport_px[0] >= clear_viewport_px(SCREEN, view.layout)[0]
    )
    for _ in range(40):
        sitting.step()
        live = sitting.connection.live()
    true_px = sitting.tracker.participant.gaze(sitting.clock() - live.age_s).xy_px
    assert len(true_px) > 200 and np.nanmedian(SCREEN.angle_deg(live.xy_px, true_px)) < 0.1
    assert live.marker_loss == 0 and live.loss == pytest.approx(live.eye_loss, abs=0.05)

    sitting.tracker.cover(1)
    sitting.until(lambda: "top right" in "".join(recording.warnings()))
    assert sitting.runner.state == "running" and statuses(sitting)["markers"] == "warning"
    session = sitting.finish(run_on=False)
    true_px = sitting.tracker.participant.gaze(session.samples.rows["host_time_s"]).xy_px
    assert np.nanmedian(SCREEN.angle_deg(screen_gaze(session).xy_px, true_px)) < 0.1
    assert session.has_video == keep_video


def test_marker_loss_is_told_apart_from_eye_loss(marked_study, tmp_path):
    sitting = Sitting(marked_study, tmp_path, GLASSES)
    recording = sitting.start()
    helpers_on_screen(sitting.tracker).start()  # in place of the markers
    sitting.wait(2.5)
    live = sitting.connection.live()
    assert live.marker_loss == live.loss == 1 and live.eye_loss < 0.3
    assert "Too few markers" in recording.warnings()[0] and not recording.alarm
    sitting.finish(run_on=False)


def test_glasses_without_video_start_no_session(marked_study, tmp_path):
    sitting = Sitting(marked_study, tmp_path, GLASSES)
    sitting.tracker.latest_frame = lambda: None
    with pytest.raises(GazewayError, match="No scene video"):
        sitting.start()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("free_bytes", "status"), [(1e6, "failed"), (3e8, "warning"), (5e9, "ok")])
def test_the_disk_is_checked_before_the_folder_exists(tmp_path, monkeypatch, free_bytes, status):
    monkeypatch.setattr("shutil.disk_usage", lambda _: namedtuple("Usage", "free")(free_bytes))
    assert disk_check(tmp_path / "new" / "folder").status == status
    assert disk_check(tmp_path, keep_video=True).status != "ok" and not list(tmp_path.iterdir())


def test_the_operator_is_told_if_the_systems_disk_has_no_room_for_a_spare_copy(tmp_path, monkeypatch):
    usage = namedtuple("Usage", "free")
    monkeypatch.setattr("shutil.disk_usage", lambda folder: usage(5e9 if folder == tmp_path else 1e8))
    check = disk_check(tmp_path)
    assert check.status == "warning" and "spare copy" in check.text


def test_the_monitor_must_be_the_one_described():
    assert monitor_check(SCREEN, (1280, 1024), confirmed=True).status == "ok"
    assert monitor_check(SCREEN, (1280, 1024), confirmed=False).status == "warning"
    assert monitor_check(SCREEN, (1920, 1080), confirmed=True).status == "failed"
    assert "square" in monitor_check(Screen(1920, 1080), None, confirmed=True).text
