"""Which of two map designs works better? From the Start page to the report, with simulated participants."""

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog
from scipy.stats import ttest_rel
from shapely import Point

from gazeway.exports.video import FRAME_RATE_HZ
from gazeway.gui.asking import TextQuestion
from gazeway.sessions.reader import find_sessions, read_session
from tests.support.analyze import shown
from tests.support.replays import video_frames
from tests.support.studies import corner, write_grid, write_layer
from tests.support.user import Key, found, type_into

HOTELS = {"Hotel Kämp": corner(3, 2), "Hotel Finn": corner(1, 1), "Hotel Haven": corner(0, 3)}
REASON = "Was reading the street's name"


def design(user, folder):
    town = write_grid(folder)
    write_layer(town, [Point(xy) for xy in HOTELS.values()], layer="hotels", name=list(HOTELS))
    user.push("New study")
    user.push("Empty study")
    user.push("Add a map")
    user.choose(town)
    user.tab("Style")
    user.pick("The layer to style", "hotels")
    user.fill("In the legend", "Hotel")
    user.tab("Options")
    user.push("Add a restyled copy")
    user.pick("Theme", "Night")

    def counterbalance_search(hotel):
        user.fill("Target", hotel)
        user.from_menu("Counterbalance", "With grid restyled")
        found(lambda: shown(user.window, TextQuestion))
        user.push("Counterbalance")

    user.select("1.  grid")
    counterbalance_search("Hotel Kämp")
    user.from_menu("Add", "Add a trial")
    counterbalance_search("Hotel Finn")
    user.select("Trials")
    user.fill("Shown for", "0.5")
    user.select("Study")
    user.fill("Title", "Day and night")


def mend_a_fixation(user):
    model = user.window.analyze.model
    found(lambda: model.state.settled and model.state.inspection and not model.state.computing)
    user.push("Next fixation")
    user.push("Reassign")
    offered = user.field("What the fixation was on")
    road = next(text for text in map(offered.itemText, range(offered.count())) if "(roads " in text)
    user.pick("What the fixation was on", road)
    type_into(reason := user.field("The reason for the edit"), REASON)
    QTest.keyClick(reason, Key.Key_Return)
    found(lambda: model.state.settings.edits and not model.state.computing)
    return road


def test_the_map_study(user, tmp_path):
    design(user, tmp_path)
    user.from_menu("Whole study", "Simulate participants")
    found(lambda: shown(user.window, QInputDialog)).setIntValue(3)
    user.push("Simulate")
    user.push("Look at it in Analyze")
    road = mend_a_fixation(user)
    user.from_menu("Export", "This trial's replay")
    user.choose(video := tmp_path / "talk.mp4")
    found(video.exists)

    page = user.window.analyze.study
    user.tab("Study")
    user.push("Analyze")
    user.pick("Measure", "Response time")
    assert page.title.text() == "Pilot of Day and night"
    assert user.figure(page.compare).title == "Response time by design"
    user.tab("All measures")
    on_screen = user.rows(page.compare)
    user.push("Stimuli in colour")
    user.tab("Heat maps")
    assert user.figure(page.heat).body.panels[0].ground.image.depth() == 32
    user.tab("Stimuli")
    user.pick("Rows", "By road class")
    assert set(user.rows(page.view)) == {"residential", "secondary"}
    report, sheets = user.export_all()

    trials = sheets["trial_summary"].set_index(["participant", "trial_name"])
    assert "".join(trials["design"]) == "ABBAAB"
    sessions = list(map(read_session, find_sessions(page.results.folder)))
    for session in sessions:
        for trial in session.trials:
            row, click = trials.loc[session.header.participant, trial.name], trial.responses[-1]
            assert trial.stimulus == {"A": "grid", "B": "grid restyled"}[row["design"]]
            assert row["correct"] == (click.hit == trial.name)
            assert row["response_time_ms"] == pytest.approx(click.t_ms - trial.phases[0].start_ms, abs=0.01)
    assert trials["target_first_look_ms"].notna().any()
    assert not (trials["target_first_look_ms"] > trials["response_time_ms"]).any()

    times_ms = trials.reset_index().pivot(index="participant", columns="design", values="response_time_ms")
    test, difference_ms = ttest_rel(times_ms["A"], times_ms["B"]), (times_ms["A"] - times_ms["B"]).mean()
    contrast = sheets["contrasts"].set_index(["factor", "measure"]).loc["design", "response_time_ms"]
    assert contrast[["difference", "low", "high", "p_value"]].tolist() == pytest.approx(
        [difference_ms, *test.confidence_interval(), test.pvalue], rel=1e-3
    )
    shown_s = float(on_screen["Response time (s)"][2].replace("−", "-"))
    assert shown_s == pytest.approx(difference_ms / 1000, abs=0.06)

    dwell_ms = sheets["aois"].groupby(["level", "aoi"])["dwell_ms"].sum()
    assert (
        0
        < dwell_ms["road class", "secondary"]
        == pytest.approx(dwell_ms["street"].filter(like="Avenue").sum())
    )
    assert trials["dwell_legend_ms"].sum() == pytest.approx(dwell_ms["furniture", "legend"])
    (mended,) = sheets["matches"].query("reassigned == True")["feature_id"]
    assert road.endswith(f"(roads {mended})") and trials["edited_fixations"].sum() == 1
    assert sheets["edits"]["edit_reason"].tolist() == [REASON] and "design: A against B" in report
    phase = sessions[0].trials[0].phases[0]
    assert len(video_frames(video)) >= (phase.end_ms - phase.start_ms) / 1000 * FRAME_RATE_HZ
