"""Constructed gaze on a shuffled catalog and on a scrolled page, from the experiment file to the tables."""

import shutil

import numpy as np
import pytest

import gazeway
from gazeway.analysis.settings import Settings
from gazeway.analysis.study.file import save_study
from gazeway.core.clock import ManualClock
from gazeway.core.navigation import ViewTrack
from gazeway.gui.record.pictures import decode_picture
from gazeway.recording.connection import Connection
from gazeway.recording.preparation import prepare_study
from gazeway.recording.session import Recording
from gazeway.recording.simulate import simulate_sessions
from gazeway.recording.specs import Setting
from gazeway.recording.survey import survey, version_warning
from gazeway.rendering.displays import render_display
from gazeway.rendering.pictures import whole_picture
from gazeway.rendering.scrolling import ScrolledPage
from gazeway.sessions.model import Header
from gazeway.sessions.reader import read_session
from gazeway.sessions.writing.writer import start_session
from gazeway.stimuli.aois import DrawnAOI
from gazeway.stimuli.displays import StimulusDisplay
from gazeway.trackers.mouse import MouseTracker
from tests.support.catalogs import picture_rgb
from tests.support.sessions import TRACKER, record_trial
from tests.support.shop import BANDS, CATALOG, PAGE, PRODUCTS, SCREEN, rgb_at, write_shop


def record(study, number, folder, looks_px, views=()):
    """Each look lasts 400 ms. `looks_px` gets the stimulus as this participant sees it."""
    plan = study.plan(number)
    stimuli = study.stimuli_for(plan)
    (shown,) = stimuli.values()
    writer = start_session(
        folder, Header(f"P{number}", SCREEN, TRACKER, plan, ""), stimuli, separate_process=False
    )
    record_trial(writer, 0, 1000.0, np.repeat(looks_px(shown), 40, axis=0), views=views)
    return writer.finish()


def at_the_tea(shown):
    """Finds the tea by its picture's colour, and looks at that and then at the card's last line but one."""
    image, boxes_px = decode_picture(shown), shown.stimulus.boxes_px.reshape(4, 5, 2, 2)
    (card,) = (each for each in boxes_px.mean(axis=2) if rgb_at(image, *each[0]) == picture_rgb(2))
    return card[[0, 3]]


@pytest.fixture(scope="module")
def shelves(qapp, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shelves")
    study = prepare_study(write_shop(folder, CATALOG), SCREEN)
    return study, [record(study, number, folder / "out", at_the_tea) for number in range(1, 5)]


def test_gaze_on_a_shuffled_page_lands_on_the_product_where_it_stood(shelves):
    positions = []
    for path, price in zip(shelves[1], (4, 2.5, 4, 2.5), strict=True):
        aois = gazeway.analyze(path).table("aois")
        seen = aois[aois["fixations"] > 0].groupby("level")["aoi"].agg(set)
        assert seen["region"] == {"Tea, picture", "Tea, price"}
        assert seen["attribute"] == {"picture", "price"}
        tea = aois[(aois["level"] == "item") & (aois["aoi"] == "Tea")].iloc[0]
        x_px, y_px = at_the_tea(read_session(path).stimuli["shelf"])[0]
        assert (tea["position"], tea["price"]) == (1 + (x_px > 512) + 2 * (y_px > 384), price)
        positions.append(tea["position"])
    assert sorted(positions) == [1, 2, 3, 4]


def test_a_study_takes_all_arrangements_for_one_stimulus(shelves):
    (stimulus,) = gazeway.analyze_study(shelves[1][0].parent).stimuli
    heat_ms = next(iter(stimulus.attention.values())).heat_ms
    cells_px = (np.argwhere(heat_ms) + 0.5)[:, ::-1] / heat_ms.shape[::-1] * SCREEN.size_px
    assert sorted(stimulus.shown.stimulus.region_at(cells_px)) == [10, 13]


def test_a_study_says_that_shapes_drawn_later_on_a_shuffled_page_measure_places(shelves, tmp_path):
    folder = shutil.copytree(shelves[1][0].parent, tmp_path / "out")
    save_study(folder, Settings(aois={"shelf": (DrawnAOI("top", "rectangle", ((0, 0), (900, 300))),)}))
    assert any("measure places" in note for note in gazeway.analyze_study(folder).notes)


@pytest.mark.parametrize(
    ("text", "products", "who"),
    [
        (CATALOG, PRODUCTS, None),
        (CATALOG, PRODUCTS.replace("$2.50", "$2.40"), "P2 and P4"),
        (CATALOG.replace("shuffle = true", ""), PRODUCTS, "P1, P2"),
    ],
)
def test_record_warns_of_a_changed_page_and_not_of_another_arrangement(
    shelves, tmp_path, text, products, who
):
    warning = version_warning(
        shelves[1][0].parent, prepare_study(write_shop(tmp_path, text, products), SCREEN)
    )
    assert f"differs from what {who}" in warning if who else not warning


@pytest.fixture(scope="module")
def tall(qapp, tmp_path_factory):
    return prepare_study(write_shop(tmp_path_factory.mktemp("tall"), PAGE), SCREEN)


def test_gaze_on_a_scrolled_page_lands_on_what_was_there(tall, tmp_path):
    page = tall.stimuli["page"].stimulus
    # A band is 504.5 px tall on the screen.
    views = [(0, page.view), (0.8, page.scrolled(1000)), (1.6, page.scrolled(page.hidden_px))]
    looks_px = [(300, 100), (600, 700), (300, 100), (600, 700), (300, 100), (600, 700), (1017, 300)]
    path = record(tall, 1, tmp_path, lambda shown: looks_px, views)
    aois = gazeway.analyze(path).table("aois")
    seen = aois[aois["fixations"] > 0].sort_values("first_look_ms", na_position="first")
    assert seen["aoi"].tolist() == [*(f"band {n}" for n in range(BANDS)), "scroll bar"]
    assert seen["dwell_ms"].tolist() == pytest.approx([400] * 7, abs=30)

    kept = read_session(path).stimuli["page"]
    whole = whole_picture(kept.stimulus, decode_picture(kept))
    assert [rgb_at(whole, 500, 250 + 504.5 * n) for n in range(BANDS)] == list(map(picture_rgb, range(BANDS)))


def test_eyes_that_follow_the_page_make_one_fixation(tall, tmp_path):
    page, down_px = tall.stimuli["page"].stimulus, np.clip(np.arange(-50, 150) * 5, 0, 500)
    writer = start_session(
        tmp_path, Header("P", SCREEN, TRACKER, tall.plan(1), ""), tall.stimuli, separate_process=False
    )
    views = [(row / 100, page.scrolled(each)) for row, each in enumerate(down_px.tolist())]
    record_trial(writer, 0, 1000.0, np.column_stack([np.full(200, 400), 700 - down_px]), views=views)
    aois = gazeway.analyze(writer.finish()).table("aois")
    assert aois.loc[aois["fixations"] > 0, ["aoi", "fixations"]].to_numpy().tolist() == [["band 1", 1]]


def test_the_simulated_person_scrolls_to_the_end_and_a_heat_map_holds_all_of_it(tall, tmp_path):
    (path,) = simulate_sessions(tall.experiment.path, tmp_path, participants=1, seed=1, screen=SCREEN)
    aois = gazeway.analyze(path).table("aois")
    assert (aois.loc[aois["level"] == "drawn", "fixations"] > 0).tolist() == [True] * BANDS
    (stimulus,) = gazeway.analyze_study(tmp_path).stimuli
    assert stimulus.heat_box_px == (0, 0, 1024, 3027)


def test_a_resumed_session_shows_the_page_that_it_began_with(shelves, tmp_path):
    study, clock = shelves[0], ManualClock(50)

    def connect():
        return Connection(MouseTracker(clock), Setting(SCREEN, clock))

    first = Recording.new(study, tmp_path, "P", 2, connect(), separate_process=False)
    first.start()
    first.runner.stop()
    first.finish()
    resumed = Recording.resumed(*survey(tmp_path, None).incomplete, connect())
    resumed.start()
    resumed.runner.stop()
    resumed.finish()
    before, after = (each.stimuli["shelf"] for each in (first, resumed))
    assert after.picture_png == before.picture_png != study.stimuli["shelf"].picture_png
    assert (after.stimulus.regions, after.stimulus.columns) == (
        before.stimulus.regions,
        before.stimulus.columns,
    )


def test_a_replay_shows_what_was_on_the_screen_with_its_scroll_bar(tall):
    page, phase = tall.stimuli["page"].stimulus, tall.plan(1).trials[0].phases[0]
    view = page.scrolled(1234)
    replayed = ScrolledPage(page, ViewTrack(page.view)).picture(view)
    assert replayed == render_display(StimulusDisplay(page, phase, view), SCREEN)
    assert rgb_at(replayed, 500, 0) == picture_rgb(2)
