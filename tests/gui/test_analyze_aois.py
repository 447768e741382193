"""AOIs that are drawn after recording, with gaze whose dwell is known on paper."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMessageBox, QToolButton

from gazeway import analyze
from gazeway.analysis.study.file import STUDY_FILE, load_study
from gazeway.core.screen import Screen
from gazeway.exports.pictures import save_overlay
from gazeway.gui.analyze import aois
from gazeway.stimuli.pictures import PictureStimulus
from tests.support.analyze import WAIT_MS, click, color_at, looks, opened, settle, shown
from tests.support.aoi_editor import Hand
from tests.support.importing import session_of
from tests.support.sessions import build_session

LARGE, SMALL = Screen(1600, 900), Screen(1200, 600)
# In the poster's own pixels. Each look lasts 400 ms.
TITLE, LEGEND, MAP = (1200, 150), (2100, 1500), (800, 900)


def record(folder, participant, screen, *places):
    Image.new("RGB", (2400, 1800), "white").save(picture := io.BytesIO(), "PNG")
    poster = PictureStimulus("poster", (0, 0, *screen.size_px), picture.getvalue())
    gaze_px = looks(poster.screen_from_own(np.array(places, float)))
    return build_session(folder, [gaze_px], participant=participant, stimulus=poster, screen=screen)


@pytest.fixture
def sessions(tmp_path):
    """The poster is shown at half its size to P01, and at a third to P02."""
    return [
        record(tmp_path, "P01", LARGE, TITLE, MAP, LEGEND, MAP, LEGEND),
        record(tmp_path, "P02", SMALL, LEGEND, TITLE, LEGEND, MAP, LEGEND, MAP, LEGEND),
    ]


def start(qtbot, window):
    click(
        next(each for each in window.findChildren(QToolButton) if each.isVisible() and "Draw" in each.text())
    )
    return Hand(qtbot, window)


def dwell_on_show(qtbot, window):
    table = settle(qtbot, window) and window.analyze.dwell.table
    return {table.item(row, 0).text(): table.item(row, 1).text() for row in range(table.rowCount())}


def test_a_legend_and_a_title_are_drawn_after_recording_and_their_dwell_is_in_the_report(
    qtbot, tmp_path, sessions
):
    recorded = [path.read_bytes() for path in sessions]
    window = opened(qtbot, tmp_path)
    hand = start(qtbot, window)
    assert hand.editor.gaze_note.text() == "The dots are 12 fixations from 2 sessions."
    # P02 looked there too, but at another place of its smaller screen.
    picture = hand.canvas.grab().toImage()
    assert picture.pixelColor(*hand.canvas.on_widget(np.array([1250, 750])).astype(int).tolist()).red() < 20
    hand.draw("title", (500, 20), (1100, 140))
    hand.draw("legend", (1130, 620), (1380, 880))
    hand.done()
    assert dwell_on_show(qtbot, window) == {"legend": "0.8 s", "title": "0.4 s"}

    stage = window.analyze.centre.panes[0].stage
    assert color_at(stage, (1350, 850)) != "#ffffff"
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    stage.setFocus()
    QTest.keySequence(window.windowHandle(), QKeySequence("9"))
    assert color_at(stage, (1350, 850)) == "#ffffff"

    click(window.analyze.study.export_button)
    name = shown(window, QFileDialog).findChild(QLineEdit, "fileNameEdit")
    name.setText(str(tmp_path))
    QTest.keyClick(name, Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: shown(window, QMessageBox) is not None, timeout=4 * WAIT_MS)
    table = pd.read_csv(tmp_path / "results" / "aois.csv").set_index(["participant", "aoi"])
    assert table["dwell_ms"].to_dict() == pytest.approx(
        {("P01", "title"): 400, ("P01", "legend"): 800, ("P02", "title"): 400, ("P02", "legend"): 1600},
        rel=0.05,
    )
    report = (tmp_path / "results" / "report.html").read_text(encoding="utf-8")
    rows = [re.findall(r"<t[dh][^>]*>\s*(.*?)\s*</t[dh]>", row, re.DOTALL) for row in report.split("<tr")]
    column = next(row for row in rows if "<span>AOI</span>" in row).index("<span>Dwell (s)</span>")
    dwell_s = {row[0]: float(row[column]) for row in rows if row[:1] in (["legend"], ["title"])}
    assert dwell_s == pytest.approx({"legend": 1.2, "title": 0.4}, rel=0.05)
    assert [path.read_bytes() for path in sessions] == recorded


def test_the_studys_results_follow_a_change_at_once(qtbot, tmp_path, sessions):
    window = opened(qtbot, tmp_path)
    study = window.analyze.study
    study.run_action.trigger()
    qtbot.waitUntil(lambda: study.results is not None, timeout=4 * WAIT_MS)
    QTest.keySequence(window.windowHandle(), QKeySequence("F4"))
    hand = Hand(qtbot, window)
    hand.draw("title", (500, 20), (1100, 140))
    hand.done()
    qtbot.waitUntil(lambda: "poster" in study.results.settings.aois, timeout=4 * WAIT_MS)
    assert not study.stale.isVisible()


def test_aois_on_a_single_imported_session_are_kept_and_stay_in_their_folder(qtbot, tmp_path, sessions):
    gaze = pd.DataFrame(looks([(200, 200), (900, 500), (210, 190)]), columns=["x_px", "y_px"])
    (tmp_path / "other").mkdir()
    imported = session_of(tmp_path / "other", gaze.assign(time_ms=gaze.index * 10).to_csv(index=False)).path
    (imported.parent / STUDY_FILE).write_text("# Mine\n")
    window = opened(qtbot, imported)
    hand = start(qtbot, window)
    hand.draw("logo", (100, 100), (400, 300))
    hand.done()
    assert dwell_on_show(qtbot, window) == {"logo": "0.8 s"}
    ((logo,),) = load_study(imported.parent).aois.values()
    assert (logo.frame, logo.screen_px) == ("screen", (1600, 900))
    assert (imported.parent / STUDY_FILE).read_text().startswith("# Mine")

    window.menus.close_all.trigger()
    window.open_paths(sessions[:1])
    assert settle(qtbot, window).settings.aois == {}


def test_aois_that_cannot_be_saved_stay_in_the_window_with_a_warning(qtbot, tmp_path, sessions):
    window = opened(qtbot, sessions[0])
    (tmp_path / STUDY_FILE).write_text('[pictures]\nposter = "poster.png"\n')
    hand = start(qtbot, window)
    hand.draw("title", (500, 20), (1100, 140))
    hand.done()
    assert dwell_on_show(qtbot, window) == {"title": "0.4 s"}
    assert "is an experiment" in window.analyze.banners.unsaved.text()


def test_no_study_file_is_written_that_would_be_too_large_to_read(qtbot, tmp_path, sessions, monkeypatch):
    monkeypatch.setattr(aois, "MAX_TOML_BYTES", 100)
    hand = start(qtbot, opened(qtbot, tmp_path))
    hand.draw("title", (500, 20), (1100, 140))
    hand.done()
    assert "cannot hold this many" in shown(hand.editor, QMessageBox).text()
    assert hand.editor.isVisible() and not (tmp_path / STUDY_FILE).exists()


def test_beside_a_session_that_knows_no_picture_size_an_aoi_is_fixed_to_the_screen(qtbot, tmp_path, sessions):
    poster = PictureStimulus("poster", (0, 0, *LARGE.size_px))
    older = build_session(
        tmp_path, [looks([(800, 75), (600, 450)])], participant="P03", stimulus=poster, screen=LARGE
    )
    hand = start(qtbot, opened(qtbot, tmp_path))
    hand.draw("title", (500, 20), (1100, 140))
    hand.done()
    for path in (*sessions, older):
        assert (analyze(path).trials[0].drawn_shape == 0).sum() == 1
    save_overlay(analyze(older).trials[0], [], tmp_path / "overlay.svg")
    assert ">title</text>" in (tmp_path / "overlay.svg").read_text(encoding="utf-8")
