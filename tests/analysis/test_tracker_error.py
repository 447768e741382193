"""One fit of the tracker's error for a session, and who gets its correction."""

from dataclasses import replace

import numpy as np
import pytest

import gazeway
from gazeway.analysis.session_quality import session_quality
from gazeway.analysis.settings import Settings
from gazeway.analysis.tracker_error import tracker_fit
from gazeway.analysis.trials import joined
from gazeway.gui.analyze.pages.error_chart import course_text
from gazeway.sessions.model import Response
from tests.support.sessions import build_session

SLIP_PX = np.array([45, -60])
# East along the tiny map's first road, and down its link.
PATH_PX = np.array([*((x, 300) for x in range(120, 600, 80)), *((600, y) for y in range(300, 701, 80))])
SPOT_PX = np.array([800, 700])


def gaze(points_px, error_px, seed):
    scatter_px = np.random.default_rng(seed).normal(0, 5, np.shape(points_px))
    return np.repeat(points_px + error_px + scatter_px, 30, axis=0)


def session_with(folder, errors_px):
    """A route for each error, and then a look at one spot of the lower road under the last error."""
    trials = [gaze(PATH_PX, error_px, seed) for seed, error_px in enumerate(errors_px)]
    spot = np.tile(SPOT_PX + errors_px[-1], (60, 1))
    return viewing(gazeway.read_session(build_session(folder, [*trials, spot])), len(trials))


def viewing(session, first):
    """With nothing to follow from one trial on."""
    free = [replace(each, phases=(replace(each.phases[0], task="view"),)) for each in session.trials[first:]]
    return replace(session, trials=(*session.trials[:first], *free))


@pytest.fixture(scope="module")
def slipped(tmp_path_factory):
    return session_with(tmp_path_factory.mktemp("slipped"), [0 * SLIP_PX] * 4 + [SLIP_PX] * 4)


def test_following_lines_corrects_the_other_trials_but_not_the_2012_matchers(slipped):
    last = gazeway.analyze(slipped).trials[-1]
    assert np.hypot(*(last.fixations.xy_px[0] - SPOT_PX)) < 20
    assert np.hypot(*(last.gaze.xy_px[30] - SPOT_PX)) < 20
    np.testing.assert_allclose(last.measured_px[0], SPOT_PX + SLIP_PX)
    assert last.matches["nearest"].distance_px[0] < 20
    assert not last.matches["closest"].matched.any()


def test_the_trials_before_a_slip_are_left_alone(slipped):
    for result in gazeway.analyze(slipped).trials[:4]:
        np.testing.assert_array_equal(result.fixations.xy_px, result.measured_px)


def test_corrections_can_be_switched_off(slipped):
    last = gazeway.analyze(slipped, correction=False).trials[-1]
    np.testing.assert_allclose(last.fixations.xy_px[0], SPOT_PX + SLIP_PX)


def test_quality_has_the_error_and_the_slip(slipped):
    course = session_quality(slipped).error
    (slip_ms,) = course.slips_ms
    assert slip_ms == pytest.approx(slipped.trials[4].start_ms, abs=1000)
    assert course.size_deg[course.t_ms < slip_ms].max() < 0.3
    np.testing.assert_allclose(course.size_deg[course.t_ms > slip_ms], 1.5, atol=0.3)


def test_a_well_calibrated_tracker_is_not_touched(tmp_path):
    session = session_with(tmp_path, [np.array([6, -6])] * 6)
    for result in gazeway.analyze(session).trials:
        np.testing.assert_array_equal(result.fixations.xy_px, result.measured_px)
    assert not len(session_quality(session).error.slips_ms)


@pytest.mark.parametrize("trials", [1, 4])
def test_a_few_looks_away_from_the_lines_correct_nothing(tmp_path, trials):
    elsewhere = gaze(np.array([(100, 100), (400, 100), (100, 100)]), 0, 0)
    for result in gazeway.analyze(build_session(tmp_path, [elsewhere] * trials)).trials:
        assert len(result.fixations) == 3
        np.testing.assert_array_equal(result.fixations.xy_px, result.measured_px)


def test_the_fit_is_shared_until_a_setting_changes_that_it_rests_on(slipped):
    fit = tracker_fit(slipped, Settings())
    assert tracker_fit(slipped, Settings.parse(None, {"hmm": {"sigma_px": 9}})) is fit
    assert tracker_fit(slipped, Settings.parse(None, {"route": {"drift_deg": 0.2}})) is not fit


def clicked(folder, clicks_px):
    """Trials with nothing to follow, the gaze resting 3° beside the spot, and a click at each one's end."""
    spot = np.random.default_rng(0).normal(SPOT_PX + 2 * SLIP_PX, 0.5, (60, 2))
    session = viewing(gazeway.read_session(build_session(folder, [spot] * len(clicks_px))), 0)
    trials = [
        replace(trial, responses=(Response(trial.end_ms, "click", "", tuple(xy_px)),))
        for trial, xy_px in zip(session.trials, clicks_px, strict=True)
    ]
    return replace(session, trials=tuple(trials))


def test_clicks_that_agree_show_an_error(tmp_path):
    found_px = gazeway.analyze(clicked(tmp_path, [SPOT_PX] * 8)).trials[3].fixations.xy_px[0]
    assert np.hypot(*(found_px - SPOT_PX)) < 20


@pytest.mark.parametrize(
    "clicks_px",
    [[SPOT_PX, *[SPOT_PX + 2 * SLIP_PX] * 7], [(0, 0)] * 8],
    ids=["one astray", "never looked at"],
)
def test_other_clicks_correct_nothing(tmp_path, clicks_px):
    for result in gazeway.analyze(clicked(tmp_path, clicks_px)).trials:
        np.testing.assert_array_equal(result.fixations.xy_px, result.measured_px)


def test_imported_fixations_stay_as_they_are(slipped):
    given = joined([each.fixations for each in gazeway.analyze(slipped, correction=False).trials])
    found = joined(
        [each.fixations for each in gazeway.analyze(replace(slipped, imported_fixations=given)).trials]
    )
    np.testing.assert_array_equal(found.xy_px, given.xy_px)


def test_the_chart_is_told_in_words(slipped):
    assert "1 slip, at 0:18." in course_text(session_quality(slipped).error)
