"""Every measure at every level, on gaze whose results were worked out on paper."""

import io
from dataclasses import replace

import fiona
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import gazeway
from gazeway.analysis.aoi.hits import Hits
from gazeway.analysis.aoi.measures import measure_spans
from gazeway.analysis.aoi.model import reading_order
from gazeway.analysis.results import Results
from gazeway.analysis.settings import Settings
from gazeway.analysis.study.file import save_study
from gazeway.core.gaze import Fixations
from gazeway.core.navigation import PanZoom
from gazeway.core.view import View
from gazeway.markers.layout import drawn_layout
from gazeway.sessions.model import Response
from gazeway.sessions.writing.writer import start_session
from gazeway.stimuli.aoi_tables import read_aois
from gazeway.stimuli.aois import DrawnAOI
from gazeway.stimuli.maps import Layer
from gazeway.stimuli.pictures import PictureStimulus
from tests.support.browsing import CATALOG, place_px
from tests.support.sessions import (
    SCREEN,
    build_session,
    objects,
    record_trial,
    samples_at,
    tiny_header,
    tiny_map,
    tiny_stimuli,
)
from tests.support.study_sessions import EXACT, LINK, NORTH, SOUTH, looks

MEASURES = ["dwell_ms", "dwell_share", "fixations", "visits", "first_look_ms"]
NOWHERE = (1200, 500)


def rows(table):
    return [tuple(row) for row in table.astype(object).fillna("").itertuples(index=False)]


def at(table, level, columns=MEASURES):
    own = table[table["level"] == level]
    return dict(zip(own["aoi"], rows(own[columns]), strict=True))


@pytest.fixture(scope="module")
def catalog_session(tmp_path_factory):
    return gazeway.read_session(
        build_session(tmp_path_factory.mktemp("s"), [looks(NOWHERE)], stimulus=CATALOG)
    )


def browsed(session, letters, start_ms=1000, end_ms=3000, chosen=None):
    """A fixation of 200 ms every 250 ms, from 1000 ms on."""
    xy_px = np.reshape([place_px(letter) for letter in letters], (-1, 2))
    fixations = Fixations(1000 + 250.0 * np.arange(len(letters)), np.full(len(letters), 200.0), xy_px)
    (trial,) = session.trials
    phase = replace(trial.phases[0], task="choose", start_ms=start_ms, end_ms=end_ms)
    responses = (Response(end_ms, "click", chosen, None),) if chosen else ()
    trial = replace(trial, start_ms=0, end_ms=end_ms, phases=(phase,), responses=responses)
    return Results(replace(session, trials=(trial,), imported_fixations=fixations))


def test_a_catalog_is_measured_at_every_level(catalog_session):
    aois = gazeway.table(browsed(catalog_session, "AaB-BAEA"), "aois")
    assert aois["level"].value_counts().to_dict() == {"region": 32, "item": 16, "category": 4, "attribute": 2}
    assert not aois.loc[aois["first_look_ms"].isna(), MEASURES[:4]].to_numpy().any()
    seen = aois[aois["visits"] > 0]
    assert at(seen, "region") == {
        "A, picture": (600, 3 / 8, 3, 3, 0),
        "A, caption": (200, 1 / 8, 1, 1, 250),
        "B, picture": (400, 2 / 8, 2, 2, 500),
        "E, picture": (200, 1 / 8, 1, 1, 1500),
    }
    assert at(seen, "item") == {
        "A": (800, 4 / 8, 4, 3, 0),
        "B": (400, 2 / 8, 2, 2, 500),
        "E": (200, 1 / 8, 1, 1, 1500),
    }
    assert at(seen, "category") == {"Toys": (1200, 6 / 8, 6, 3, 0), "Home": (200, 1 / 8, 1, 1, 1500)}
    assert at(seen, "attribute") == {"picture": (1200, 6 / 8, 6, 3, 0), "caption": (200, 1 / 8, 1, 1, 250)}
    assert sorted(aois.loc[aois["level"] == "item", "position"]) == list(range(1, 17))


def test_fixations_are_cut_to_their_phase_and_one_from_before_it_is_no_first_look(catalog_session):
    items = gazeway.table(browsed(catalog_session, "ABCD", 1100, 1550), "items")[:4]
    assert items["dwell_ms"].tolist() == [100, 200, 50, 0]
    assert rows(items[["first_fixation_ms"]]) == [("",), (200,), (50,), ("",)]
    assert rows(items[["first_look_ms", "carried_over"]]) == [
        ("", True),
        (150, False),
        (400, False),
        ("", False),
    ]


def test_transitions_pass_over_stray_looks(catalog_session):
    moves = gazeway.table(browsed(catalog_session, "AaB-BA-B"), "transitions")
    of_items = moves.loc[moves["level"] == "item", ["from_item", "to_item", "transitions"]]
    assert rows(of_items) == [("A", "B", 2), ("B", "A", 1)]


@pytest.mark.parametrize(
    ("letters", "found"),
    [
        ("AaB-BAEA", [("A", "B", True, 1000, 2250), ("A", "E", False, 2250, 2750)]),
        ("ABAB", [("A", "B", True, 1000, 1500), ("B", "A", True, 1250, 1750)]),
        ("ABCA", []),
        ("", []),
    ],
)
def test_comparisons_are_returns_after_one_other_item(catalog_session, letters, found):
    table = gazeway.table(browsed(catalog_session, letters), "comparisons")
    assert rows(table[["x_item", "y_item", "same_category", "start_ms", "return_ms"]]) == found


def test_the_share_on_an_item_is_binned_back_from_the_choice(catalog_session):
    table = gazeway.table(browsed(catalog_session, "BB--BAA", end_ms=2600, chosen="A"), "choice_share")
    assert rows(table[["start_ms", "end_ms", "before_end_ms", "share"]]) == [
        (1000, 1100, 1500, 0),
        (1100, 1600, 1000, 0),
        (1600, 2100, 500, 0),
        (2100, 2600, 0, 300 / 400),
    ]
    assert np.isnan(gazeway.table(browsed(catalog_session, "AA--AA", chosen="A"), "choice_share")["share"][1])


def test_with_no_fixation_there_is_no_share(catalog_session):
    items = gazeway.table(browsed(catalog_session, ""), "items")
    assert len(items) == 16 and items[["dwell_share", "first_look_ms"]].isna().all(axis=None)


@given(st.text("ABEae-", max_size=8))
def test_each_level_holds_the_same_dwell_and_a_wider_one_no_more_visits(catalog_session, letters):
    hits = Hits(browsed(catalog_session, letters).trials)
    found = measure_spans(hits)
    sums = found.groupby(hits.aois["level"].to_numpy()[found["aoi"]]).sum()
    assert set(sums["dwell_ms"]) == set(sums["expected_dwell_ms"]) == {200 * len(letters.replace("-", ""))}
    assert sums.loc[["region", "item", "category"], "visits"].is_monotonic_decreasing


def test_positions_follow_the_reading_order_of_a_ragged_grid():
    boxes_px = np.array([(200, 5, 300, 100), (0, 130, 100, 230), (0, 10, 100, 100), (200, 120, 300, 220)])
    assert reading_order(boxes_px).tolist() == [2, 3, 1, 4]


def scaled_picture(drawn=()):
    """640x320 px, shown twice as large from y = 192."""
    file = io.BytesIO()
    Image.new("RGB", (640, 320), "white").save(file, "PNG")
    return PictureStimulus("layout", (0, 0, 1280, 1024), file.getvalue(), drawn=drawn)


LEGEND = DrawnAOI("legend", "rectangle", ((500, 200), (640, 320)), "margin", "picture", {"ink": 2.5})
TITLE = DrawnAOI("title", "ellipse", ((100, 0), (400, 40)), "margin", "picture", {"ink": 2.5})
ON_LEGEND, ON_TITLE, ON_MAP = (1100, 700), (500, 232), (600, 600)


@pytest.mark.parametrize("when", ["before", "after"])
def test_drawn_aois_on_a_scaled_picture(tmp_path, when):
    gaze = looks(ON_MAP, ON_TITLE, ON_LEGEND, (1200, 800), ON_MAP, ON_LEGEND)
    path = build_session(tmp_path, [gaze], stimulus=scaled_picture((LEGEND, TITLE) * (when == "before")))
    if when == "after":
        save_study(tmp_path, Settings(aois={"layout": (LEGEND, TITLE)}))
    results = gazeway.analyze(path, fixations="box")
    aois = results.table("aois")
    assert at(aois, "drawn") == {
        "legend": (450, pytest.approx(0.5), 3, 2, 600),
        "title": (150, pytest.approx(1 / 6), 1, 1, 300),
    }
    assert at(aois, "group", ["dwell_ms", "visits"]) == {"margin": (600, 2)}
    assert at(aois, "ink", ["dwell_ms"]) == {"2.5": (600,)}
    assert at(aois, "drawn", ["parent", "position", "ink"])["legend"] == ("margin", 2, 2.5)
    assert results.table("fixations")["aoi"].fillna("").tolist() == [
        "",
        "title",
        "legend",
        "legend",
        "",
        "legend",
    ]
    means = gazeway.analyze_study(tmp_path, fixations="box", workers=1).table("study_aois")
    assert at(means, "drawn", ["mean_dwell_ms", "mean_visits", "mean_first_look_ms"])["legend"] == (
        450,
        2,
        600,
    )


def test_the_margin_widens_drawn_aois(tmp_path):
    path = build_session(tmp_path, [looks(ON_MAP, (980, 700))], stimulus=scaled_picture((LEGEND,)))
    dwell_ms = [
        gazeway.analyze(path, fixations="box", aois={"margin_deg": margin}).table("aois")["dwell_ms"][0]
        for margin in (0, 0.3, 0.5)
    ]
    assert dwell_ms == [0, 0, 150]


@pytest.mark.parametrize("detector", ["adaptive", "box"])
@pytest.mark.parametrize(
    ("before_px", "first_look_ms"), [(ON_LEGEND, 1200), (ON_MAP, 0), ((np.nan, np.nan), 1200)]
)
def test_what_the_eyes_rested_on_before_the_onset_is_dwell_but_no_first_look(
    tmp_path, detector, before_px, first_look_ms
):
    stimuli = tiny_stimuli(scaled_picture((LEGEND,)))
    writer = start_session(
        tmp_path, tiny_header(stimulus="layout", trials=1), stimuli, separate_process=False
    )
    writer.add_samples(samples_at(99.5 + np.arange(50) / 100, before_px))
    record_trial(writer, 0, 100.0, looks(ON_LEGEND, ON_LEGEND, ON_MAP, ON_TITLE, ON_LEGEND))
    results = gazeway.analyze(writer.finish(), fixations=detector)
    (row,) = results.table("aois").query("level == 'drawn'").to_dict("records")
    assert row["first_look_ms"] == pytest.approx(first_look_ms, abs=20)
    assert (row["visits"], row["carried_over"]) == (2, first_look_ms > 0)
    assert results.table("fixations")["carried_over"][0] == (first_look_ms > 0)


def test_long_codes_that_differ_in_their_last_digit_are_different_values(tmp_path):
    (table := tmp_path / "aois.csv").write_text(
        "name,left_px,top_px,right_px,bottom_px,ean,serial\n"
        "tea,0,0,200,200,4006381333931,12345678901234567891\n"
        "jam,300,0,500,200,4006381333932,12345678901234567892\n"
    )
    stimulus = replace(tiny_map(), drawn=read_aois(table))
    path = build_session(tmp_path, [looks((100, 100), (400, 100), (100, 100))], stimulus=stimulus)
    aois = gazeway.analyze(path, correction=False, **EXACT).table("aois")
    assert at(aois, "ean", ["visits"]) == {"4006381333931": (2,), "4006381333932": (1,)}
    assert at(aois, "serial", ["visits"]) == {"12345678901234567891": (2,), "12345678901234567892": (1,)}


def test_attributes_that_differ_between_maps_in_type_or_letter_case_reach_a_studys_files(tmp_path):
    for name, attributes in {
        "first": {"lanes": np.array([1.0, 2, 2]), "WIDTH": np.array([3.0, 4, 5])},
        "second": {"lanes": objects(["2", "2", "many"]), "width": np.array([6.0, 7, 8])},
    }.items():
        stimulus = tiny_map(name)
        stimulus = replace(stimulus, layers=(replace(stimulus.layers[0], attributes=attributes),))
        build_session(tmp_path, [looks(*[NORTH] * len(name))], participant=name, stimulus=stimulus)
    study = gazeway.analyze_study(tmp_path, workers=1, correction=False, **EXACT)
    study.export(out := tmp_path / "results")
    for table in (study.table("features"), pd.read_parquet(out / "study_features.parquet")):
        assert sorted(table["lanes"]) == ["1", "2", "2", "2", "2", "many"]
    with fiona.open(out / "study.gpkg", layer="study_features") as layer:
        widths = [each.properties["WIDTH"] or each.properties["width_attribute"] for each in layer]
    assert sorted(widths) == [3, 4, 5, 6, 7, 8]


def test_a_map_is_measured_by_layer_class_and_attribute(tmp_path):
    stimulus = tiny_map()
    attributes = {"lanes": np.array([2, np.nan, 2]), "layer": objects(["1", "", "0"])}
    roads = replace(
        stimulus.layers[0], classes=objects(["primary", "primary", "path"]), attributes=attributes
    )
    corner = shapely.Point(stimulus.view.map_from_screen(np.array([1200.0, 100.0]))).buffer(40)
    land = Layer("land", "landuse", *(objects([each]) for each in (corner, "lot", "", "primary")))
    gaze = looks(SOUTH, NORTH, LINK, NORTH)
    path = build_session(tmp_path, [gaze], stimulus=replace(stimulus, layers=(roads, land)))
    results = gazeway.analyze(path, **EXACT)
    aois, dwell = results.table("aois"), ["dwell_ms", "visits"]
    assert at(aois, "layer", dwell) == {"roads": (600, 1), "land": (0, 0)}
    assert at(aois, "road class", dwell) == {"primary": (450, 2), "path": (150, 1)}
    assert at(aois, "class", dwell) == {"primary": (0, 0)}
    assert at(aois, "lanes", dwell) == {"2": (450, 1)}
    assert at(aois, "layer (attribute)", dwell) == {"1": (300, 2), "0": (150, 1)}
    features = results.table("features")[["feature_id", "layer", "lanes", "layer_attribute"]]
    assert rows(features) == [
        ("north", "roads", 2, "1"),
        ("south", "roads", "", ""),
        ("link", "roads", 2, "0"),
        ("lot", "land", "", ""),
    ]
    moves = results.table("transitions").query("level == 'street'")
    assert rows(moves[["from_aoi", "to_aoi"]]) == [
        ("North Street", "Link Street"),
        ("South Street", "North Street"),
        ("Link Street", "North Street"),
    ]


@pytest.mark.parametrize("matcher", ["nearest", "route"])
def test_a_look_at_the_furniture_is_none_at_what_lies_beneath(tmp_path, matcher):
    stimulus, places_px = tiny_map(), np.array([(220, 1000), (1040, 1012), (60, 60), (640, 900)], float)
    names = objects(["by the scale", "by the credit", "by a marker", "in the open"])
    shops = Layer(
        "shops", "places", shapely.points(stimulus.view.map_from_screen(places_px)), names, names, names
    )
    stimulus = replace(
        stimulus, layers=(*stimulus.layers, shops), credit="© The makers of this map and of all the others"
    )
    header = replace(tiny_header(trials=1), markers=drawn_layout(SCREEN))
    writer = start_session(tmp_path, header, tiny_stimuli(stimulus), separate_process=False)
    record_trial(writer, 0, 100.0, looks((220, 1000), (1040, 1012), *places_px[2:]))
    results = gazeway.analyze(writer.finish(), fixations="box", matcher=matcher)
    matches = results.table("matches")
    assert matches["aoi"].fillna("").tolist() == ["scale bar", "credit", "markers", ""]
    assert matches["feature_id"][:3].isna().all()
    assert at(results.table("aois"), "furniture", ["dwell_ms"]) == {
        "markers": (150,),
        "scale bar": (150,),
        "credit": (150,),
    }


def test_on_a_map_that_pans_an_aoi_is_fixed_to_the_ground_or_to_the_screen(tmp_path):
    first = tiny_map().view
    moved = View(tuple(np.add(first.bounds_map, (400, 0, 400, 0))), first.viewport_px)
    corners_px = ((650, 250), (750, 350))
    drawn = (
        DrawnAOI("park", "rectangle", tuple(map(tuple, first.map_from_screen(corners_px))), frame="ground"),
        DrawnAOI("panel", "rectangle", ((250, 650), (350, 750))),
    )
    reach = tuple(np.add(first.bounds_map, (0, 0, 400, 0)))
    stimulus = replace(tiny_map(), drawn=drawn, pan_zoom=PanZoom(reach, 1, 1))
    writer = start_session(tmp_path, tiny_header(trials=1), tiny_stimuli(stimulus), separate_process=False)
    gaze = looks((700, 300), (300, 700), (700, 300), (300, 300), (300, 700))
    record_trial(writer, 0, 100.0, gaze, views=[(0, first), (0.59, moved)])
    found = gazeway.analyze(writer.finish(), fixations="box").table("fixations")["aoi"]
    assert found.fillna("").tolist() == ["park", "panel", "", "park", "panel"]


def test_results_answer_alike_and_print_short(tmp_path):
    build_session(tmp_path, [looks(NORTH, NOWHERE)])
    session = gazeway.analyze(tmp_path / "P01.h5", workers=1, **EXACT)
    study = gazeway.analyze_study(tmp_path, workers=1, **EXACT)
    assert session.table("matches", methods="hmm")["method"].unique().tolist() == ["hmm"]
    for results in (session, study):
        assert results.table("matches")["feature_id"].isna().tolist() == [False, True]
        pd.testing.assert_frame_equal(gazeway.table(results, "aois"), results.table("aois"))
        results.export("aois", tmp_path / "aois.csv")
        assert (
            pd.read_csv(tmp_path / "aois.csv")["dwell_ms"].tolist()
            == results.table("aois")["dwell_ms"].tolist()
        )
        assert len(repr(results)) < 110
    assert len(study.table("samples")) == 60 and study.table("session_features")["feature_id"].tolist() == [
        "north"
    ]
