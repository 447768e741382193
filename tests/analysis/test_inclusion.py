"""Gaze that is no look at the screen, blind validations, and which attempt counts."""

from dataclasses import replace

import numpy as np
import pytest

import gazeway
from gazeway.analysis.settings import Settings
from gazeway.analysis.study.file import load_study, save_study
from gazeway.analysis.study.selection import Decision, Selection
from gazeway.core.errors import GazewayError
from gazeway.core.samples import TrackerInfo
from gazeway.exports.report_methods import methods_text
from gazeway.exports.report_tables import exclusions
from gazeway.sessions import events
from gazeway.stimuli.aois import DrawnAOI
from tests.support.browsing import CATALOG, gaze_through, place_px
from tests.support.catalog_sessions import catalog_session
from tests.support.sessions import build_session, gaze_along_route, record_trial, samples_at
from tests.support.validations import NINE_PX, new_writer, record_validation

NOISE_PX = np.random.default_rng(3).normal(0, 2, (1000, 2))


def quality(path):
    return gazeway.table(gazeway.analyze(path), "quality")


@pytest.mark.parametrize(
    ("xy_px", "reason"),
    [
        (NOISE_PX + np.array([-400, 300]), "gaze off the screen for 100%"),
        (np.full((1000, 2), 300.0), "gaze frozen for 100%"),
        (np.vstack([NOISE_PX[:600] + 300, np.full((400, 2), 300.0)]), "gaze frozen for 40%"),
    ],
)
def test_gaze_that_is_no_look_at_the_screen_is_lost_under_its_own_reason(tmp_path, xy_px, reason):
    path = build_session(tmp_path, [xy_px], tracker=TrackerInfo("real", rate_hz=100.0))
    (row,) = quality(path).to_dict("records")
    assert (row["usable"], row["included"], row["reason"], row["eye_loss"]) == (False, False, reason, 0)
    results = gazeway.analyze(path)
    valid = 600 * reason.endswith("40%")
    assert gazeway.table(results, "trials")["valid_samples"].tolist() == [valid]
    assert gazeway.table(results, "fixations")["duration_ms"].sum() == pytest.approx(10 * valid, abs=30)


def test_a_mouse_may_keep_still(tmp_path):
    mouse = TrackerInfo("mouse", rate_hz=100.0, simulated=True)
    assert quality(build_session(tmp_path, [np.full((1000, 2), 300.0)], tracker=mouse))["usable"].all()


def blind_validation(writer, start_s, kind):
    writer.add(events.ValidationStarted(start_s, kind))
    for n, xy_px in enumerate(NINE_PX):
        writer.add(events.TargetShown(start_s + n, tuple(xy_px)))
        writer.add_samples(samples_at(start_s + n + np.arange(100) / 100, (np.nan, np.nan)))
    writer.add(events.ValidationEnded(start_s + 9))
    writer.add(events.ValidationJudged(start_s + 9.1, "accepted", None))
    return start_s + 10


@pytest.mark.parametrize(("sees_first", "reason"), [(False, "no gaze in validation"), (True, "")])
def test_a_trial_between_blind_validations_is_not_usable(tmp_path, sees_first, reason):
    writer = new_writer(tmp_path)
    now_s = record_validation(writer, 100, (0, 5)) if sees_first else blind_validation(writer, 100, "before")
    blind_validation(writer, record_trial(writer, 0, now_s, gaze_along_route()), "after")
    rows = quality(writer.finish())
    assert (rows["reason"].fillna("").tolist(), rows["usable"].tolist()) == ([reason], [sees_first])


def test_any_attempt_can_be_chosen(tmp_path):
    writer = new_writer(tmp_path)
    for start_s, outcome in ((100, "interrupted"), (110, "repeated"), (120, "completed")):
        record_trial(writer, 0, start_s, gaze_along_route(), outcome=outcome)
    path = writer.finish()
    assert quality(path)["included"].tolist() == [False, False, True]
    save_study(tmp_path, Settings(selection=Selection((Decision("P01", "trial-1", True, "first sight", 1),))))
    assert quality(path)["decision_reason"].tolist() == ["first sight", *["another attempt was chosen"] * 2]
    assert quality(path)["included"].tolist() == [True, False, False]
    with pytest.raises(GazewayError, match="Only a trial that is included"):
        Decision("P01", "", True, "why", 2)


def test_the_study_file_keeps_aois_in_their_order(tmp_path):
    legend = DrawnAOI(
        "legend", "rectangle", ((1, 2), (30.5, 40)), "margin", "picture", {"price": 2.5, "id": "07"}
    )
    park = DrawnAOI("park", "polygon", ((0, 0), (9, 0), (4, 7)), screen_px=(1920, 1080))
    for drawn in ((legend, park), (replace(legend, name="key"), park), (park,), (), (park, legend)):
        settings = Settings(aois={"town.png": drawn}, same={"gifts": {"Teddy": "Bear"}, "toys": {}})
        save_study(tmp_path, settings)
        assert load_study(tmp_path) == settings


def shop(folder, participant, catalog=CATALOG, lost=False):
    """Looks at A and B, and chooses B."""
    number = int(participant[1:])
    gaze = gaze_through([place_px("A") + number, place_px("B") + number], [1000, 1000], rate_hz=60)
    gaze.xy_px[:70] *= np.nan if lost else 1
    return catalog_session(folder, [[gaze, gaze]], participant=participant, catalog=catalog)


def test_poor_gaze_excludes_the_gaze_and_keeps_the_choice(tmp_path):
    shop(tmp_path, "P1"), shop(tmp_path, "P2", lost=True)
    study = gazeway.analyze_study(tmp_path, workers=1)
    choices = study.table("trials").query("phase == 'decision'")
    assert choices[["participant", "response", "included"]].to_numpy().tolist() == [
        ["P1", "B", True],
        ["P2", "B", False],
    ]
    assert set(study.table("items")["participant"]) == {"P1"}


def test_a_renamed_product_gives_two_stimuli_in_every_table_until_they_are_declared_one(tmp_path):
    renamed = replace(CATALOG, items=(replace(CATALOG.items[0], name="Ace"), *CATALOG.items[1:]))
    shop(tmp_path, "P1"), shop(tmp_path, "P2", renamed)
    study = gazeway.analyze_study(tmp_path, workers=1)
    for name in ("study_features", "study_aois", "items", "trials", "fixations", "transitions"):
        assert study.table(name)["stimulus"].unique().tolist() == ["grid", "grid (2)"]
    save_study(tmp_path, study.as_one("grid"))
    assert load_study(tmp_path).same == {"grid": {"Ace": "A"}}
    study = gazeway.analyze_study(tmp_path, workers=1)
    assert study.table("items")["item"].nunique() == 16 and set(study.table("items")["stimulus"]) == {"grid"}
    first = study.table("features").query("feature_id == 'A'")
    assert first[["participants", "participants_looked"]].to_numpy().tolist() == [[2, 2]] * 2
    assert "All versions of the stimulus “grid” were analysed as one." in methods_text(study)[1]


def test_the_methods_tell_of_every_attempt_that_the_report_lists(tmp_path):
    writer = new_writer(tmp_path)
    for start_s, outcome in ((100, "interrupted"), (120, "completed")):
        record_trial(writer, 0, start_s, gaze_along_route(), outcome=outcome)
    writer.finish()
    study = gazeway.analyze_study(tmp_path, workers=1, matcher="closest")
    assert exclusions(study.inclusion).rows == [["P01", "trial-1, attempt 1", "Not counted", "interrupted"]]
    text = methods_text(study)[0]
    assert "No trial was excluded" not in text and "another attempt at the same trial was: 1 attempt" in text
    assert "In 1 included trial, a phase that had been shown before was repeated." in text
    assert study.table("trials")[["repeat", "included"]].to_numpy().tolist() == [[False, False], [True, True]]
