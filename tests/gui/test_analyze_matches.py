"""Doubt, rivals, places and moving maps, in the window and in the exports."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from PySide6.QtGui import QImage

import gazeway
from gazeway import table
from gazeway.core.navigation import PanZoom
from gazeway.exports.pictures import save_overlay
from gazeway.gui.analyze.panels import parameter_files
from gazeway.rendering.overlay import Layers
from gazeway.rendering.overlay_marks import MARKS, MatchGrade, pale
from gazeway.sessions.writing.writer import start_session
from gazeway.stimuli.maps import Layer
from tests.support.analyze import LOOK_MS, WAIT_MS, color_at, known_session, looks, opened, settle, texts
from tests.support.sessions import (
    build_session,
    gaze_along_route,
    objects,
    record_trial,
    tiny_header,
    tiny_map,
    tiny_stimuli,
)

RIGHT = MARKS[MatchGrade.RIGHT].fill


def with_layer(style, shapes_px, **look):
    """The tiny map and a layer of shapes by their names."""
    stimulus, names = tiny_map(), objects(list(shapes_px))
    shapes = shapely.transform(objects(list(shapes_px.values())), stimulus.view.map_from_screen)
    layer = Layer("more", style, shapes, names, names, objects([""] * len(names)), **look)
    return replace(stimulus, layers=(*stimulus.layers, layer))


def svg_of(result, method, folder):
    save_overlay(result, [method], folder / "o.svg")
    return (folder / "o.svg").read_text(encoding="utf-8")


def twin_streets_session(folder):
    """The first trial runs midway between the route and its twin, and the second along a lone street."""
    stimulus = with_layer("roads", {"Twin Street": shapely.LineString([(100, 350), (600, 350), (1100, 350)])})
    trials = [gaze_along_route(16) + np.array([0, down_px]) for down_px in (20, 397)]
    return build_session(folder, trials, stimulus=stimulus)


def test_a_rival_is_flagged_in_the_list_the_view_the_scores_and_the_exports(qtbot, tmp_path):
    path = twin_streets_session(tmp_path)
    workspace = (window := opened(qtbot, path, methods=("hmm", "auto"))).analyze
    session, overlay = workspace.sessions.topLevelItem(0), workspace.centre.panes[1].stage.overlay
    assert list(workspace.model.state.inspection.overlays) == ["hmm", "auto"]
    assert [session.child(row).text(1) for row in (0, 1)] == ["rival", ""]

    workspace.model.change(layers=Layers.FIXATIONS)
    shown = color_at(workspace.centre.panes[1].stage, overlay.fixations.xy_px[9])
    assert shown == pale(MARKS[MatchGrade(overlay.verdict[9])].fill)
    workspace.model.select(9)
    for expected in ("doubtful", "Runner-up: ", "Twin Street", "Another path", "Corrected by"):
        assert expected in texts(window.analyze.details.widget())

    workspace.pages.setCurrentWidget(scores := workspace.scores)
    qtbot.waitUntil(lambda: scores.finished, timeout=WAIT_MS)
    assert ["?" in scores.table.item(row, 3).text() for row in range(3)] == [True, False, False]
    assert scores.flat()["Rival explanation"].tolist() == ["P01 (simulated)", "", ""]

    results = gazeway.analyze(path)
    assert table(results, "scores")["rival"].tolist() == [True, False]
    matches = table(results, "matches")
    assert matches["trial_rival"].tolist() == (matches["trial"] == 1).tolist()
    assert {matches.at[9, "feature_name"], matches.at[9, "runner_up_name"]} == {"North Street", "Twin Street"}
    assert ["Rival explanation" in svg_of(each, "auto", tmp_path) for each in results.trials] == [True, False]


def test_points_and_areas_are_outlined_and_named(qtbot, tmp_path):
    places = {"Pond": shapely.box(200, 430, 400, 570), "Kiosk <b>": shapely.Point(900, 500)}
    path = build_session(tmp_path, [looks([(300, 500), (905, 505)])], stimulus=with_layer("plain", places))
    window = opened(qtbot, path, methods=("nearest",), layers=Layers.MATCHES)
    stage = window.analyze.centre.panes[0].stage
    assert color_at(stage, (200, 460)) != color_at(stage, (230, 460)) == "#ffffff"
    svg = svg_of(window.analyze.model.state.inspection.result, "nearest", tmp_path)
    assert "Pond" in svg and "Kiosk &lt;b&gt;" in svg


@pytest.fixture
def panned(tmp_path):
    """Two looks at the route. The map is then dragged 700 px left, to a red lake beyond the first view."""
    stimulus = with_layer("water", {"Lake": shapely.box(1500, 600, 1800, 900)}, color="#ff0000")
    first, (xmin, ymin, xmax, ymax) = stimulus.view, stimulus.view.bounds_map
    stimulus = replace(stimulus, pan_zoom=PanZoom((xmin, ymin, xmax + 1000, ymax), 1, 2))
    later = stimulus.pan_zoom.moved(first, first, np.array([-700.0, 0]))
    writer = start_session(tmp_path, tiny_header(trials=1), tiny_stimuli(stimulus), separate_process=False)
    gaze_px = looks([(400, 305), (800, 305), (np.nan, np.nan), (300, 305), (950, 750)])
    record_trial(writer, 0, 0.0, gaze_px, views=[(0, first), (2.5 * LOOK_MS / 1000, later)])
    return writer.finish()


def test_a_replay_follows_the_view_and_marks_stick_to_the_map(qtbot, panned):
    window = opened(qtbot, panned, methods=("closest",))
    model, stage = window.analyze.model, window.analyze.centre.panes[0].stage
    lake_px, second_look_px = (1550, 850), (800, 305)

    def drawn():
        stage.viewport().grab()
        return not stage.rendering

    qtbot.waitUntil(drawn, timeout=WAIT_MS)
    assert [color_at(stage, each) for each in (lake_px, (400, 305), (1000, 305))] == ["#ff0000", RIGHT, RIGHT]

    model.seek(1.5 * LOOK_MS)
    before = stage.placement(np.array(second_look_px))
    model.seek(4.5 * LOOK_MS)
    assert stage.placement(np.array(second_look_px)) == pytest.approx(
        before - (700 * stage.placement.zoom, 0)
    )
    # At once, from the overview, and again when the view itself has been drawn.
    for _ in range(2):
        assert [color_at(stage, each) for each in (lake_px, second_look_px)] == ["#ff0000", RIGHT]
        qtbot.waitUntil(drawn, timeout=WAIT_MS)
    lane = next(
        each for each in window.analyze.trial_page.timeline.view.lanes if each.title == "Pan and zoom"
    )
    assert [each.start_ms for each in lane.stretches if each.tip == "Pan"] == [pytest.approx(2.5 * LOOK_MS)]


def test_exports_of_a_moving_map_hold_all_that_was_visited(qapp, panned, tmp_path):
    results = gazeway.analyze(panned)
    assert table(results, "fixations")["x_map"].tolist() == [385_400, 385_800, 386_000, 386_650]
    save_overlay(results.trial(1), ["closest"], tmp_path / "o.png")
    image, zoom = QImage(str(tmp_path / "o.png")), 2560 / 1980

    def color(x_px, y_px):
        """The panel is 2560 px wide, and 1980 px of the map fill it."""
        left, middle = 20 * 2560 / 900, 88 * 2560 / 900 + 1024
        return image.pixelColor(round(left + x_px * zoom), round(middle + (y_px - 512) * zoom)).name()

    assert [color(1550, 850), color(400, 305), color(1000, 305)] == ["#ff0000", RIGHT, RIGHT]


def test_parameters_are_saved_and_loaded_and_a_bad_file_changes_nothing(qtbot, tmp_path, monkeypatch):
    window = opened(qtbot, known_session(tmp_path), methods=("hmm",))
    files, model, errors = window.analyze.parameters.files, window.analyze.model, []
    monkeypatch.setattr(parameter_files, "show_error", lambda _, message: errors.append(message))
    files.save(tmp_path / "defaults.toml")
    for name, text in (("good", "[hmm]\nsigma_px = 41"), ("bad", "[hmm]\nsigma = 7")):
        (tmp_path / f"{name}.toml").write_text(text)
        files.load(tmp_path / f"{name}.toml")
        assert model.state.settings.parameters("hmm").sigma_px == 41
    assert len(errors) == 1 and 'Did you mean "sigma_px"' in errors[0]
    files.load(tmp_path / "defaults.toml")
    assert settle(qtbot, window).settings.parameters("hmm").sigma_px == 60
