"""Constructed gaze on labels, legends, classes and print layouts, through a stored session."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

import gazeway
from gazeway.exports.figures import study_figure
from gazeway.exports.gis import fixation_points, scan_paths
from gazeway.exports.overlays import segment_pieces
from gazeway.rendering.displays import render_stimulus
from gazeway.sessions.reader import read_session
from gazeway.sessions.writing.writer import start_session
from gazeway.stimuli.furniture import furniture_px
from gazeway.stimuli.labels import feature_named_at, shown_outlines_px
from tests.support.sessions import SCREEN, record_trial, tiny_header, tiny_stimuli
from tests.support.studies import corner
from tests.support.study_sessions import looks
from tests.support.themed_town import MAP_BOX, built, layers, write_page


def analysed(folder, stimulus, places_px):
    stimulus = replace(stimulus, name="tiny")
    writer = start_session(folder, tiny_header(trials=1), tiny_stimuli(stimulus), separate_process=False)
    record_trial(writer, 0, 100.0, looks(*places_px))
    path = writer.finish()
    assert render_stimulus(read_session(path).stimuli["tiny"].stimulus, SCREEN) == render_stimulus(
        stimulus, SCREEN
    )
    return gazeway.analyze(path, fixations="box", matcher="nearest")


def counts(results, level):
    aois = results.table("aois").query("level == @level and fixations > 0")
    return dict(zip(aois["aoi"], aois["fixations"], strict=True))


def middle(box):
    return np.reshape(box, (2, 2)).mean(axis=0)


def test_labels_furniture_and_classes_are_aois(tmp_path):
    keys = layers(
        districts='color_by = { field = "income", breaks = [30, 40000] }', roads="labels = true", hotels=""
    )
    town = built(
        tmp_path,
        f'{keys}title = "Town"\nnorth_arrow = true\nbounds = {[*corner(0, 0.1), *corner(4, 2.3)]}',
        SCREEN,
    )
    index, shapes_px = shown_outlines_px(town, town.view)
    names = dict(
        zip(town.labels.texts[index], shapely.get_coordinates(shapely.centroid(shapes_px)), strict=True)
    )
    boxes = dict(furniture_px(town, town.view, SCREEN))
    places_px = [
        names["Avenue 2"],
        names["Bristol"],
        *(middle(boxes[name]) for name in ("legend", "title", "north arrow")),
    ]
    places_px += list(town.view.screen_from_map(np.array([corner(1.5, 0.5), corner(3.5, 1.5)])))
    results = analysed(tmp_path, town, places_px)
    assert counts(results, "label") == {"Avenue 2": 1, "Bristol": 1}
    assert counts(results, "street") == {"Avenue 2": 1}
    assert counts(results, "furniture") == {"legend": 1, "title": 1, "north arrow": 1}
    assert results.table("matches")["feature_name"].fillna("").tolist() == [
        "Avenue 2",
        "Bristol",
        "",
        "",
        "",
        "Ward 1",
        "Ward 7",
    ]
    assert list(counts(results, "income class").items()) == [("30 – 39\u202f999", 1), ("≥ 40\u202f000", 1)]
    layer, row = feature_named_at(town, town.view, names["Bristol"])
    assert layer.names[row] == "Bristol"


def test_a_place_that_its_view_labels_is_an_aoi_too(tmp_path):
    town = built(tmp_path, layers(roads="", hotels=""), SCREEN)
    mark_px = town.view.screen_from_map(np.array(corner(2.7, 1.2)))
    assert counts(analysed(tmp_path, town, [mark_px - (0, 14), (900, 200)]), "label") == {"Bristol": 1}


def test_a_pages_legend_and_margin_hide_the_features_that_lie_there(tmp_path):
    write_page(tmp_path)
    page = f'print_layout = {{ path = "sheet.png", {MAP_BOX}, legend_box = [420, 280, 520, 320] }}\n'
    sheet = built(tmp_path, page + layers(roads=""), SCREEN)
    on_street_1 = sheet.view.screen_from_map(np.array([corner(0.5, 1), corner(3.7, 1), corner(3.5, 2)]))
    assert on_street_1[1] == pytest.approx(middle(sheet.view.box_on_screen(sheet.print_layout.legend_map)))
    results = analysed(tmp_path, sheet, on_street_1)
    assert counts(results, "street") == {"Street 1": 1}
    assert counts(results, "furniture") == {"legend": 1, "margin": 1}


def test_figures_draw_no_feature_past_a_pages_frame(tmp_path):
    write_page(tmp_path)
    sheet = built(
        tmp_path, f'print_layout = {{ path = "sheet.png", {MAP_BOX} }}\n' + layers(roads=""), SCREEN
    )
    results = analysed(tmp_path, sheet, sheet.view.screen_from_map(np.array([corner(2.9, 1)] * 2)))
    frame_px, (result,) = sheet.view.box_on_screen(sheet.print_layout.frame_map), results.trials
    pieces_px = [piece for row in result.map.scene.in_view for piece in segment_pieces(result, row)]
    assert np.concatenate(pieces_px)[:, 0].max() == pytest.approx(frame_px[2])
    (stimulus,) = gazeway.analyze_study(tmp_path).stimuli
    figure = study_figure("attention", next(iter(stimulus.attention.values())), simulated=True)
    assert figure.body.panels[0].ground.clip_px == pytest.approx(frame_px)


def test_a_pages_margin_also_takes_a_look_just_off_the_screen(tmp_path):
    write_page(tmp_path)
    page = f'print_layout = {{ path = "sheet.png", {MAP_BOX} }}\n'
    sheet = built(tmp_path, page + layers(roads=""), SCREEN)
    results = analysed(tmp_path, sheet, [(600, -5), (300, SCREEN.height_px + 5)])
    assert counts(results, "furniture") == {"margin": 2}
    assert results.table("matches")["feature_id"].isna().all()


@pytest.mark.parametrize("keys", ['raster = "sheet.png"\npan_zoom = true', 'print_layout = "sheet.png"'])
def test_gaze_on_a_picture_alone_has_map_coordinates(tmp_path, keys):
    write_page(tmp_path)
    sheet = built(tmp_path, keys, SCREEN)
    results = analysed(tmp_path, sheet, [sheet.view.screen_from_map(np.array(corner(1, 1)))])
    assert results.table("fixations")[["x_map", "y_map"]].to_numpy()[0] == pytest.approx(corner(1, 1), abs=1)
    assert results.table("matches")["feature_id"].isna().all()


def test_a_page_that_lies_nowhere_has_its_own_pixels_and_no_place_in_a_gis(tmp_path):
    write_page(tmp_path)
    (tmp_path / "sheet.wld").unlink()
    sheet = built(tmp_path, 'print_layout = "sheet.png"', SCREEN)
    fixations = analysed(tmp_path, sheet, [sheet.view.middle_px, (300, 300)]).table("fixations")
    assert fixations[["x_map", "y_map"]].to_numpy()[0] == pytest.approx((400, -250), abs=1)
    assert fixation_points(fixations).empty and scan_paths(fixations).empty
