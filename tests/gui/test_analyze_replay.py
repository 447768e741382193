"""How Analyze first shows a trial, and the videos that it shows and writes."""

from dataclasses import replace

import numpy as np
import shapely
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from gazeway.exports import video
from gazeway.gui.progress import ProgressRow
from gazeway.rendering.overlay import Layers
from gazeway.rendering.responses import WAY_COLOR
from tests.support.analyze import (
    WAIT_MS,
    click,
    color_at,
    known_session,
    looks,
    new_window,
    opened,
    settle,
    shown,
)
from tests.support.replays import clicking_session, filmed_session, video_frames
from tests.support.sessions import build_session, tiny_map


def press(window, key):
    QTest.keyClick(window.windowHandle(), key)


def export(window, what, out):
    next(each for each in window.analyze.export_menu.actions() if each.data() == what).trigger()
    dialog = shown(window, QFileDialog)
    dialog.selectFile(str(out))
    dialog.accept()


def test_it_opens_on_one_large_view_and_compares_only_where_there_are_roads(qtbot, tmp_path):
    roads = tiny_map().layers[0]
    areas = replace(roads, name="districts", style="landuse", geometries=shapely.buffer(roads.geometries, 90))
    choropleth = replace(tiny_map("districts"), layers=(areas,), route=None)
    window = new_window(qtbot)
    window.resize(1366, 768)
    window.open_paths(
        [known_session(tmp_path), build_session(tmp_path, [looks()], participant="P02", stimulus=choropleth)]
    )
    state, panes = settle(qtbot, window), window.analyze.centre.panes
    assert list(state.inspection.overlays) == ["auto"] and not panes[1].isVisible()
    assert not state.layers & (Layers.GAZE | Layers.SEQUENCE | Layers.OFFSET | Layers.DISAGREEMENTS)
    assert panes[0].stage.width() * panes[0].stage.height() > 1366 * 768 / 2

    press(window, Qt.Key.Key_C)
    assert list(settle(qtbot, window).inspection.overlays) == ["hmm", "auto"] and panes[1].isVisible()
    window.analyze.model.step_trial(2)
    assert list(settle(qtbot, window).inspection.overlays) == ["auto"]
    assert not panes[1].isVisible() and not panes[0].method.isVisible()


def test_a_drawn_way_grows_with_the_replay_and_the_video_has_the_speed_on_screen(qtbot, tmp_path):
    window = opened(qtbot, clicking_session(tmp_path), speed=4.0)
    model, stage = window.analyze.model, window.analyze.centre.panes[0].stage
    assert color_at(stage, (280, 200)) == WAY_COLOR
    assert "Click on the target" in [
        e.title for e in window.analyze.trial_page.timeline.marks_legend.entries()
    ]
    for t_ms, drawn in ((400, False), (600, True)):
        model.seek(t_ms)
        assert (color_at(stage, (280, 200)) == WAY_COLOR) == drawn
    export(window, "replay", tmp_path / "a.mp4")
    qtbot.waitUntil(lambda: not window.analyze.export_menu.progress.busy, timeout=WAIT_MS)
    assert len(video_frames(tmp_path / "a.mp4")) == 8 + 30


def test_a_video_shows_its_progress_and_can_be_cancelled(qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr(video, "_HOLD_S", 600)
    window = opened(qtbot, clicking_session(tmp_path / "in"))
    progress = window.analyze.export_menu.progress
    export(window, "replay", tmp_path / "a.mp4")
    qtbot.waitUntil(lambda: len(list(tmp_path.iterdir())) > 1, timeout=WAIT_MS)
    assert progress.isVisible()
    click(progress.findChild(ProgressRow).cancel_button)
    qtbot.waitUntil(lambda: not progress.busy, timeout=WAIT_MS)
    assert [each.name for each in tmp_path.iterdir()] == ["in"]


def test_the_scene_video_follows_the_playhead(qtbot, tmp_path):
    window = opened(qtbot, filmed_session(tmp_path))
    scene = window.analyze.centre.scene
    for t_ms, gray in ((350, 100), (1900, None), (850, 200)):
        window.analyze.model.seek(t_ms)
        qtbot.waitUntil(lambda: not scene.busy, timeout=WAIT_MS)
        assert (scene.frame and scene.frame.gray[0, 0]) == gray
    assert np.isfinite(scene.frame.gaze_px).all()
    assert scene.grab().toImage().pixelColor(scene.rect().center()).name() == "#c8c8c8"
    press(window, Qt.Key.Key_V)
    assert not scene.isVisible()
    window.analyze.model.change(speed=10.0)
    export(window, "scene_video", tmp_path / "scene.mp4")
    qtbot.waitUntil(lambda: not window.analyze.export_menu.progress.busy, timeout=WAIT_MS)
    assert len(video_frames(tmp_path / "scene.mp4")) == 6 + 30
