"""Validation and calibration as steps of a session."""

import time

import numpy as np
import pytest

from gazeway.analysis.gaze.validations import measure_validations
from gazeway.core.errors import GazewayError
from gazeway.core.plan import PlannedValidation
from gazeway.core.screen import Screen
from gazeway.experiment.loading import load_experiment
from gazeway.experiment.ordering import plan_session
from gazeway.recording.preparation import prepare_study
from gazeway.recording.session import CALIBRATING
from gazeway.sessions.recovering.recovery import find_incomplete
from gazeway.stimuli.displays import TargetDisplay
from tests.support.sitting import Calibratable, Sitting, outcomes
from tests.support.studies import write_experiment, write_study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    path = write_study(tmp_path_factory.mktemp("study"), follow_s=1, validation="between = true")
    return prepare_study(path, Screen())


@pytest.fixture
def sitting(study, tmp_path):
    made = Sitting(study, tmp_path, Calibratable)
    made.tracker.offset_px = 100.0  # two degrees
    return made


def review(sitting):
    return sitting.until(lambda: sitting.recording.review)


def calibrate(sitting):
    """The calibration has a thread of its own, and so runs in real time."""
    calibration = sitting.until(lambda: sitting.recording.calibration)
    sitting.until(lambda: time.sleep(0.005) or not sitting.recording.calibration)
    return calibration


def history(session):
    return [(each.kind, len(each.targets), each.decision) for each in session.validations]


def test_the_experiment_file_sets_the_validations(tmp_path):
    def planned(text):
        path = write_experiment(tmp_path, f'[maps.a]\nlayers = "grid.gpkg"\n{text}')
        return plan_session(load_experiment(path), 1).validation

    assert planned("") == PlannedValidation(before=True, after=True, between=False)
    assert planned("[validation]\nafter = false\nbetween = true") == PlannedValidation(True, False, True)
    with pytest.raises(GazewayError, match=r'line 4.*Did you mean "between"'):
        planned("[validation]\nbetwen = true")


def test_the_verdict_waits_for_late_samples_and_agrees_with_the_saved_session(sitting):
    sitting.tracker.delay_s = 0.4
    recording = sitting.start()
    first = review(sitting)
    assert (first.validation.mean_deg, first.validation.verdict) == (pytest.approx(2, abs=0.2), "poor")
    sitting.wait(30)
    assert recording.review is first  # neither time nor the participant's key ends it
    recording.judge("accepted")
    live = sitting.connection.live()
    true_px = sitting.tracker.participant.gaze(sitting.clock() - live.age_s).xy_px
    assert np.nanmax(np.abs(live.xy_px - true_px)) < 10
    assert review(sitting).round.kind == "after"  # the check between the trials passed by itself
    recording.judge("accepted")

    session = sitting.finish()
    assert history(session) == [
        ("before", 9, "accepted"),
        ("between", 1, "accepted"),
        ("after", 9, "accepted"),
    ]
    before, check, _ = measure_validations(session)
    assert before.stored.correction == first.correction
    assert before.uncorrected.mean_deg == pytest.approx(first.validation.mean_deg, abs=0.002)
    assert before.uncorrected.loss == pytest.approx(first.validation.loss, abs=0.005)
    assert check.corrected.mean_deg == pytest.approx(recording.accepted[1].validation.mean_deg, abs=0.005)


def test_a_poor_check_waits_and_recalibrating_drops_the_correction(sitting):
    recording = sitting.start()
    review(sitting)
    recording.judge("repeated")
    review(sitting)
    recording.judge("accepted")
    sitting.tracker.offset_px = 250.0
    assert review(sitting).round.is_check and sitting.connection.correction
    recording.judge("recalibrated")
    assert calibrate(sitting).ok and TargetDisplay((10, 20)) in sitting.shown
    assert sitting.connection.correction is None and review(sitting).validation.verdict == "good"
    recording.judge("accepted")
    sitting.until_step("validation")
    sitting.runner.skip()
    session = sitting.finish()
    assert history(session) == [
        ("before", 9, "repeated"),
        ("before", 9, "accepted"),
        ("between", 1, "recalibrated"),
        ("between", 9, "accepted"),
    ]
    assert [each.text for each in session.calibrations] == ["Fine."] and session.complete and not session.gaps


def test_a_validation_called_for_in_a_trial_comes_after_it(sitting):
    recording = sitting.start(accepting=True)
    sitting.until_step("stimulus")
    recording.call_validation()
    assert sitting.runner.step.kind == "stimulus" and sitting.runner.validation_waits
    session = sitting.finish()
    assert outcomes(session) == [("east", "completed"), ("north", "completed")]
    assert history(session)[1:] == [("between", 9, "accepted"), ("after", 9, "accepted")]
    assert session.trials[0].end_ms < session.validations[1].start_ms < session.trials[1].start_ms


def test_a_pause_among_the_targets_starts_them_over_and_a_verdict_can_be_given_in_one(sitting):
    recording = sitting.start()
    sitting.until(lambda: len(sitting.runner.spans) == 3)
    sitting.runner.pause()
    sitting.runner.resume()
    sitting.until_step("verdict")
    sitting.runner.pause()
    review(sitting)
    recording.judge("accepted")
    assert (sitting.runner.state, sitting.runner.step.kind) == ("paused", "ready")
    assert history(sitting.finish(run_on=False)) == [("before", 3, None), ("before", 9, "accepted")]


def test_a_failed_calibration_pauses_and_keeps_the_correction(sitting):
    recording = sitting.start(accepting=True)
    sitting.until_step("ready")
    sitting.tracker.fails = True
    recording.call_calibration()
    assert calibrate(sitting).text == "No eyes." and sitting.connection.correction
    assert (sitting.runner.state, sitting.runner.pause_reason) == ("paused", CALIBRATING)
    assert not sitting.finish(run_on=False).calibrations[0].ok


def test_silence_in_a_calibration_is_no_alarm_and_skipping_cancels_it(sitting):
    recording = sitting.start()
    sitting.tracker.waits = True
    recording.call_calibration()
    sitting.until(lambda: time.sleep(0.005) or TargetDisplay((10, 20)) in sitting.shown)
    sitting.wait(3)
    assert not recording.alarm and sitting.runner.state == "running"
    sitting.runner.skip()
    assert calibrate(sitting).cancelled and sitting.runner.step.skips != "validation"
    sitting.finish(run_on=False)


def test_a_tracker_with_no_calibration_of_ours_pauses_for_its_own(study, tmp_path):
    sitting = Sitting(study, tmp_path)
    sitting.tracker.offset_px = 100.0
    recording = sitting.start(accepting=True)
    sitting.until_step("ready")
    recording.call_calibration()
    sitting.step()
    assert (sitting.runner.pause_reason, sitting.runner.step.kind) == (CALIBRATING, "validation")
    assert sitting.connection.correction is None and sitting.finish(run_on=False).calibrations[0].ok


def test_a_resumed_session_is_validated_again(sitting, study, tmp_path):
    sitting.start(unattended=True)
    sitting.until(lambda: sitting.runner.outcomes)
    sitting.finish(run_on=False)
    again = Sitting(study, tmp_path)
    again.start(find_incomplete(tmp_path)[0], unattended=True)
    session = again.finish()
    assert [(each.kind, len(each.targets)) for each in session.validations if each.part == 2] == [
        ("before", 9),
        ("after", 9),
    ]
