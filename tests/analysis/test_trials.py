import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gazeway
from gazeway.analysis.gaze.on_screen import span_at
from gazeway.analysis.scores import score_table
from gazeway.core.plan import Plan, PlannedPhase, PlannedTrial
from gazeway.sessions.events import PhaseEnded, PhaseStarted, TrialEnded, TrialStarted
from gazeway.sessions.model import Header
from gazeway.sessions.writing.writer import start_session
from tests.support.sessions import (
    SCREEN,
    TRACKER,
    build_session,
    gaze_along_route,
    record_trial,
    samples_at,
    tiny_header,
    tiny_stimuli,
)

ON_ROUTE, OTHER_ROAD, NOWHERE = (300, 305), (300, 695), (900, 500)


def looks(*points_px):
    return np.repeat(np.array(points_px, float), 30, axis=0)


def test_the_score_counts_wrong_and_unmatched_fixations_against_the_route(tmp_path):
    path = build_session(tmp_path, [looks(ON_ROUTE, (500, 295), OTHER_ROAD, NOWHERE)])
    result = gazeway.analyze(path).trial(1)
    assert list(result.matches["closest"].pick(result.map.scene.network.feature_ids)) == [
        "north",
        "north",
        "south",
        "",
    ]
    assert result.score("closest") == 0.5


def test_parameters_reach_their_method(tmp_path):
    path = build_session(tmp_path)
    assert gazeway.analyze(path).trial(1).score("closest") == 1
    assert gazeway.analyze(path, closest={"radius_px": 4}).trial(1).score("closest") == 0


def test_the_study_picks_the_detector_unless_the_user_does(tmp_path):
    path = build_session(tmp_path, [np.full((100, 2), ON_ROUTE)], fixation_method="box")
    assert len(gazeway.analyze(path).trial(1).fixations) == 6
    assert len(gazeway.analyze(path, fixations="adaptive").trial(1).fixations) == 1


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"fixations": "boxes"}, 'Did you mean "box"'),
        ({"hmmm": {}}, 'Did you mean "hmm"'),
        ({"hmm": {"sigma": 1}}, 'Did you mean "sigma_px"'),
        ({"hmm": {"sigma_px": -1}}, "sigma_px cannot be"),
    ],
)
def test_a_mistyped_choice_is_refused(tmp_path, choices, message):
    with pytest.raises(gazeway.GazewayError, match=message):
        gazeway.analyze(build_session(tmp_path), **choices)


def test_only_the_follow_phase_is_scored_and_gaze_between_phases_is_not_matched(tmp_path):
    phases = PlannedPhase("overview", "view", 0.3, "time"), PlannedPhase("follow", "follow", None, "key")
    header = Header("P01", SCREEN, TRACKER, Plan("Two phases", (PlannedTrial("a", "tiny", phases),)), "")
    writer = start_session(tmp_path, header, tiny_stimuli(), separate_process=False)
    writer.add_samples(samples_at(np.arange(90) / 100, looks(OTHER_ROAD, NOWHERE, ON_ROUTE)))
    for event in (TrialStarted(0, 0), PhaseStarted(0, 0), PhaseEnded(0.295), PhaseStarted(0.595, 1)):
        writer.add(event)
    writer.add(PhaseEnded(0.9))
    writer.add(TrialEnded(0.9, "completed"))
    result = gazeway.analyze(writer.finish()).trial("a")
    np.testing.assert_allclose(result.fixations.xy_px, [OTHER_ROAD, ON_ROUTE])
    assert list(result.scored) == [False, True]
    assert result.score("hmm") == 1


def test_a_repeated_trial_is_known_by_its_completed_attempt(tmp_path):
    writer = start_session(tmp_path, tiny_header(), tiny_stimuli(), separate_process=False)
    record_trial(writer, 0, 0.0, looks(OTHER_ROAD), outcome="repeated")
    record_trial(writer, 0, 5.0, gaze_along_route())
    results = gazeway.analyze(writer.finish())
    assert results.trial("trial-1").trial.attempt == 2
    assert score_table(results.trials)["hmm"].tolist() == [1.0]


@pytest.mark.parametrize(
    "xy_px", [np.empty((0, 2)), np.full((50, 2), np.nan)], ids=["no samples", "all lost"]
)
def test_a_trial_with_no_gaze_has_no_score(tmp_path, xy_px):
    scores = score_table(gazeway.analyze(build_session(tmp_path, [gaze_along_route(), xy_px])).trials)
    assert scores["fixations"].tolist() == [8, 0]
    assert scores["hmm"].isna().tolist() == [False, True]


@given(st.lists(st.integers(0, 20), max_size=8).map(sorted), st.lists(st.integers(-1, 21), max_size=10))
def test_a_time_belongs_to_the_span_that_holds_it(edges, times):
    spans = list(zip(edges[::2], edges[1::2], strict=False))
    expected = [next((i for i, (start, end) in enumerate(spans) if start <= t < end), -1) for t in times]
    assert span_at(np.array(times, float), spans).tolist() == expected


def test_one_poor_eye_costs_no_fixation_and_its_samples_are_still_exported(tmp_path):
    rows = samples_at(np.arange(400) / 400, ON_ROUTE)
    rows["confidence"], rows["right_x_px"][::2], rows["left_x_px"][1::2] = 0.9, 300, 900
    rows["confidence"][1::2], rows["x_px"][1::2], rows["y_px"][1::2] = 0.2, np.nan, np.nan
    writer = start_session(
        tmp_path, tiny_header(fixation_method="box"), tiny_stimuli(), separate_process=False
    )
    writer.add_samples(rows)
    record_trial(writer, 0, 0.0, [])
    results = gazeway.analyze(writer.finish())
    assert len(results.trial(1).fixations) == 6
    assert gazeway.table(results, "samples")["x_px"].isna().tolist() == [False, True] * 200
