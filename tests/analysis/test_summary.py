from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gazeway
from gazeway.analysis.results import Results
from gazeway.analysis.tables.columns import describe
from gazeway.analysis.tables.registry import session_table
from gazeway.core.gaze import Fixations
from gazeway.core.navigation import PanZoom
from gazeway.sessions.model import Answer, Phase, Response
from gazeway.sessions.reader import read_session
from gazeway.stimuli.aois import DrawnAOI
from tests.support.browsing import SCREEN, place_px
from tests.support.planted import PRICED, Played, play
from tests.support.sessions import build_session, tiny_map
from tests.support.study_sessions import LINK, NORTH, SOUTH


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    trials = [
        Played("AB", "A", practice=True),
        Played(
            "DCaBbFB",
            "B",
            [200, 200, 900, 300, 300, 400, 200],
            {"task": "x", "stimulus": "y"},
            {"confidence": "6"},
            "F",
        ),
        Played("ABC", "C", answers={"confidence": "2", "code": "007"}, eyes_lost=True),
    ]
    return read_session(play(tmp_path_factory.mktemp("one"), "P1", trials, page_answers={"age": "31"}))


def summary_of(session, places_px, *, start_ms=0, durations_ms=200, table="trial_summary", **trial):
    """Of one trial from 1000 to 3000 ms, with imported fixations that follow each other from its onset."""
    durations_ms = np.broadcast_to(durations_ms, len(places_px)).astype(float)
    fixations = Fixations(
        1000 + start_ms + np.cumsum(durations_ms) - durations_ms, durations_ms, np.array(places_px, float)
    )
    usual = {
        "start_ms": 0,
        "end_ms": 3000,
        "phases": (Phase("decide", "choose", 1000, 3000),),
        "practice": False,
    }
    only = replace(session.trials[0], **usual | {"responses": (), "answers": ()} | trial)
    return session_table(Results(replace(session, trials=(only,), imported_fixations=fixations)), table)


def click(value, t_ms=3000, **more):
    return (Response(t_ms, "click", value, (1.0, 1.0) if value == "left" else None, **more),)


def test_a_row_has_the_factors_the_response_the_answers_and_the_gaze(session):
    rows = gazeway.analyze(session).table("trial_summary")
    row = rows.iloc[1]
    wanted = {"task": "x", "stimulus_factor": "y", "stimulus": "grid", "confidence": 6, "age": 31}
    wanted |= {
        "chosen": "B",
        "chosen_position": 2,
        "chosen_price": 2.5,
        "chosen_category": "Toys",
        "offered": 16,
    }
    wanted |= {
        "first_aoi": "C",
        "last_aoi": "B",
        "longest_aoi": "A",
        "last_is_chosen": True,
        "correct": False,
    }
    assert row[list(wanted)].to_dict() == wanted
    assert (row["fixations"], row["mean_pupil_mm"], row["response_time_ms"]) == (7, 3.5, pytest.approx(2500))
    assert row["target_first_look_ms"] == pytest.approx(1900, abs=30)
    assert (row["dwell_caption_ms"], row["dwell_Bags_ms"]) == (pytest.approx(1200, abs=110), 0)
    meanings = {each.name: each for each in describe(rows, "trial_summary")}
    assert (meanings["confidence"].role, meanings["task"].role) == ("answer", "factor")


def test_poor_gaze_empties_the_gaze_and_keeps_the_rest(session):
    rows = gazeway.analyze(session).table("trial_summary")
    assert rows[["included", "response_included"]].to_numpy().tolist() == [[0, 0], [1, 1], [0, 1]]
    assert rows.loc[2, ["chosen", "chosen_price", "confidence", "code"]].tolist() == ["C", 3.5, 2, "007"]
    assert rows.loc[2, ["fixations", "first_aoi", "dwell_picture_ms", "scan_path_deg"]].isna().all()
    assert rows.loc[0, "fixations"] == 2


def test_a_fixation_from_before_the_onset_is_dwell_but_no_first_look(session):
    places = [place_px(each) for each in "ABA"]
    row = summary_of(session, places, start_ms=-100, responses=click("A"), target="A").iloc[0]
    assert (row["first_aoi"], row["longest_aoi"], row["target_first_look_ms"]) == ("B", "A", 300)
    assert row["target_dwell_ms"] == 300


def test_looks_after_the_choice_did_not_lead_to_it(session):
    phases = Phase("decide", "choose", 1000, 1400), Phase("after", "view", 1400, 3000)
    responses = (*click("B", 1400), Response(3000, "key", "space", None))
    places = [place_px(each) for each in "BACC"]
    row = summary_of(session, places, phases=phases, responses=responses).iloc[0]
    assert (row["last_aoi"], row["longest_aoi"], row["response_time_ms"], row["fixations"]) == (
        "A",
        "A",
        400,
        4,
    )


def test_a_drawn_aoi_can_be_chosen_and_a_click_on_nothing_chooses_nothing(session):
    banner = DrawnAOI("Banner", "rectangle", ((0, 0), (1280, 40)), attributes={"size": 3.0})
    shown = replace(session.stimuli["grid"], stimulus=replace(PRICED, drawn=(banner,)))
    session, places = replace(session, stimuli={"grid": shown}), [place_px("A"), place_px("-")]
    row = summary_of(session, places, responses=click("banner")).iloc[0]
    assert (row["first_aoi"], row["chosen_size"], row["dwell_Banner_ms"]) == ("Banner", 3, 200)
    row = summary_of(session, places, responses=click("left")).iloc[0]
    assert pd.isna(row["chosen"]) and pd.isna(row["last_is_chosen"]) and row["last_aoi"] == "A"


def test_imported_responses_may_say_whether_they_were_right(session):
    rows = summary_of(session, [place_px("A")], answers=(Answer(3000, "correct", "TRUE", 0, np.nan),))
    assert rows.filter(like="correct").to_dict("records") == [{"correct": True}]


def test_the_cascade_counts_back_from_the_choice(session):
    places = [place_px(each) for each in "A-BA"]
    rows = summary_of(
        session, places, durations_ms=[1600, 150, 200, 50], responses=click("B"), table="cascade"
    )
    assert rows["before_choice_ms"].tolist() == list(range(1900, -1, -100)) and set(rows["chance"]) == {
        1 / 16
    }
    np.testing.assert_allclose(rows["share"][-5:], [0, np.nan, 1, 1, 0.5])


def test_saccades_have_their_angles_and_a_long_gap_is_none(session):
    places = [(640, 512), (640, 412), (540, 412)]
    rows = summary_of(session, places, table="saccades")
    assert rows["direction_deg"].tolist() == [90, 180] and not rows["interrupted"].any()
    assert rows["amplitude_deg"].tolist() == pytest.approx([100 / SCREEN.px_per_deg] * 2, rel=0.01)
    assert gazeway.analyze(session).table("saccades").groupby("trial").size()[2] == 6
    apart = Fixations(
        np.array([0.0, 600]) + session.trials[1].start_ms, np.full(2, 200.0), np.array(places[:2], float)
    )
    results = Results(replace(session, imported_fixations=apart))
    row = session_table(results, "trial_summary").iloc[1]
    assert np.isnan(row["mean_saccade_deg"]) and row["scan_path_deg"] == pytest.approx(2, rel=0.01)


def test_a_map_gives_its_clicked_feature_and_its_views(tmp_path):
    first = tiny_map().view
    stimulus = replace(tiny_map(), pan_zoom=PanZoom(first.bounds_map, 1, 8))
    session = read_session(build_session(tmp_path, stimulus=stimulus))
    search = {"phases": (Phase("find", "search", 1000, 3000),), "target": "link"}
    responses = click("left", hit="Link Street", hit_id="link")
    row = summary_of(session, [NORTH, SOUTH, LINK], responses=responses, **search).iloc[0]
    assert row[["chosen", "chosen_feature_id", "chosen_class"]].tolist() == ["Link Street", "link", "primary"]
    assert (row["first_aoi"], row["target_first_look_ms"], row["dwell_roads_ms"]) == (
        "North Street",
        400,
        600,
    )
    assert pd.isna(row["last_is_chosen"])

    closer = stimulus.pan_zoom.moved(first, first, np.zeros(2), 2)
    rows = summary_of(session, [NORTH] * 3, views=((1000, first), (1400, closer)), table="views", **search)
    assert rows[["duration_ms", "zoom", "fixations"]].to_numpy().tolist() == [[400, 1, 2], [1600, 2, 1]]
    assert tuple(rows.loc[1, "xmin_map":"ymax_map"]) == closer.bounds_map
