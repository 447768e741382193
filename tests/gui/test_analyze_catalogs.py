import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDoubleSpinBox, QFileDialog, QLabel, QPushButton

from gazeway import analyze, analyze_states
from gazeway.analysis.trials import detect_fixations
from gazeway.core.errors import GazewayError
from gazeway.exports.pictures import save_overlay
from gazeway.gui.analyze import kinds, learning, loading
from gazeway.gui.analyze.model import Learned
from gazeway.rendering.overlay import Layers
from tests.support.analyze import WAIT_MS, opened, pick, point_on, settle
from tests.support.browsing import CATALOG, gaze_on, place_px
from tests.support.catalog_sessions import browsing_session, catalog_session

LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key


@pytest.fixture
def known(tmp_path):
    """A has 2 s in two visits, E 3 s and B 4 s. B is chosen. A map follows."""
    phases = [gaze_on("AaEA", [500, 500, 3000, 1000]), gaze_on("B-b", [2000, 500, 2000])]
    return catalog_session(tmp_path, [phases], with_map=True)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return [browsing_session(folder, number) for number in (1, 2, 3)]


def press(window, key):
    QTest.keyClick(window.windowHandle(), key)


def texts(widget):
    return "\n".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())


def rows(table):
    return [[table.item(r, c).text() for c in range(table.columnCount())] for r in range(table.rowCount())]


def click_cell(table, row, column):
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualItemRect(table.item(row, column)).center())


def click_tab(tabs, page):
    QTest.mouseClick(tabs.tabBar(), LEFT, pos=tabs.tabBar().tabRect(tabs.indexOf(page)).center())


def tab_names(tabs):
    return [tabs.tabText(index) for index in range(tabs.count()) if tabs.isTabVisible(index)]


def exports(window):
    return {each.data() for each in window.analyze.export_menu.actions() if each.isVisible()}


def lightness(window, letter):
    """Near a corner of the region, where no mark lies."""
    stage = window.analyze.centre.panes[0].stage
    x_px, y_px = place_px(letter)
    at = point_on(stage, (x_px + 60, y_px))
    return stage.viewport().grab().toImage().pixelColor(at).lightness()


def test_the_table_has_dwell_visits_and_first_look_and_sorts_by_value(qtbot, known):
    window = opened(qtbot, known)
    table = window.analyze.dwell.table
    assert [(name, visits) for name, _, visits, _ in rows(table)[:3]] == [("B", "2"), ("E", "1"), ("A", "2")]
    assert [float(row[1][:-2]) for row in rows(table)[:4]] == pytest.approx([4, 3, 2, 0], abs=0.25)
    assert [table.item(row, 0).font().bold() for row in range(3)] == [True, False, False]
    assert window.analyze.centre.panes[0].score.text() == "Chose B after 4.5 s"
    assert window.analyze.dwell.chart.bins["share"].min() == 1

    header = table.horizontalHeader()
    QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(3) + 20, 10))
    assert [(row[0], row[3]) for row in rows(table)[:3]] == [("A", "0.5 s"), ("E", "1.0 s"), ("B", "5.0 s")]

    window.analyze.model.show_phase(1)
    assert [row[3] for row in rows(table)[:2]] == ["0.0 s", "–"]
    by = window.analyze.dwell.by
    pick(by, by.itemText(by.findData("category")))
    assert len(rows(table)) == 4 and rows(table)[0][0] == "Toys"
    click_cell(table, 0, 0)
    assert len(window.analyze.model.state.highlight.parts_px) == 8


def test_an_interval_lights_up_its_regions_until_escape(qtbot, known):
    window = opened(qtbot, known, intervals=True)
    model, view = window.analyze.model, window.analyze.trial_page.timeline.view
    before = lightness(window, "E"), lightness(window, "P")
    finest = [lane.title for lane in view.lanes].index("Scale 10 ms")
    QTest.mouseClick(
        view.viewport(), LEFT, pos=QPoint(int(view.x_at(2500)), int(view.track(finest).center().y()))
    )
    assert [box.tolist() for box in model.state.highlight.parts_px] == [CATALOG.boxes_px[8].tolist()]
    assert model.state.trail_span_ms == pytest.approx((1000, 4000), abs=20)
    assert window.analyze.centre.caption.text().startswith("E, picture: ")
    assert lightness(window, "E") == before[0] and lightness(window, "P") != before[1]
    press(window, Key.Key_Escape)
    assert model.state.highlight is None and lightness(window, "P") == before[1]


def test_a_fixation_names_its_item_and_the_dwell_can_be_switched_off(qtbot, known):
    window = opened(qtbot, known)
    stage = window.analyze.centre.panes[0].stage
    click_tab(window.analyze.side, window.analyze.details)
    QTest.mouseClick(stage.viewport(), LEFT, pos=point_on(stage, place_px("E")))
    qtbot.waitUntil(lambda: "E, picture\nHome" in texts(window.analyze.details), timeout=WAIT_MS)
    assert lightness(window, "e") != lightness(window, "p")
    press(window, Key.Key_1)
    assert lightness(window, "e") == lightness(window, "p")


def test_what_is_offered_follows_the_kind_of_trial(qtbot, known, study):
    window = opened(qtbot, known)
    analysis = window.analyze
    assert tab_names(analysis.pages) == ["Trial", "Study", "Scores", "States", "Quality"]
    assert "Dwell" in tab_names(analysis.side) and not analysis.centre.panes[1].isVisible()
    assert Layers.GAZE not in analysis.model.state.layers
    for title in ("Fixations", "States"):
        assert analysis.trial_page.timeline.view.lanes[-3].title == title
        press(window, Key.Key_I)
    analysis.sessions.setFocus()
    press(window, Key.Key_PageDown)
    assert Layers.MATCHES in settle(qtbot, window).layers
    assert analysis.side.currentWidget() is analysis.details and analysis.centre.panes[0].method.isVisible()
    assert {"matches", "items"} <= exports(window)

    window.open_paths(study[:1])
    analysis.model.close([known])
    settle(qtbot, window)
    assert tab_names(analysis.pages) == ["Trial", "Study", "States", "Quality"]
    assert exports(window) & {"streets", "scores", "items"} == {"items"}
    click_tab(analysis.side, analysis.parameters)
    assert window.findChild(QDoubleSpinBox, "states.window_s").isVisible()
    assert "Matchers" not in texts(analysis.parameters)


def test_a_kind_of_trial_with_no_panels_of_its_own_shows_gaze_and_fixations(qtbot, known, monkeypatch):
    monkeypatch.delitem(kinds.KINDS, type(CATALOG))
    monkeypatch.setattr(loading, "analyze_trial", detect_fixations)
    window = opened(qtbot, known)
    press(window, Key.Key_Right)
    lanes = window.analyze.trial_page.timeline.view.lanes
    assert [lane.title for lane in lanes] == ["Phases", "Fixations", "Loss", "Notes and gaps"]
    assert [entry.title for entry in window.analyze.trial_page.timeline.marks_legend.entries()] == [
        "Fixation",
        "Click",
    ]
    assert tab_names(window.analyze.side) == ["Fixation", "Parameters"]


def test_table_1_is_the_study_s_and_the_permutation_test_waits_to_be_asked(qtbot, study, tmp_path):
    window = opened(qtbot, *study)
    page, expected = window.analyze.states, list(analyze_states(study).compare())
    click_tab(window.analyze.pages, page)
    qtbot.waitUntil(page.table.isVisible, timeout=WAIT_MS)
    shown = [cell for row in rows(page.table) for cell in row[:4]]
    assert [cell.split()[0] for cell in shown] == [f"{100 * c.evaluation.accuracy:.1f}" for c in expected]
    assert not any("p =" in cell for cell in shown)
    assert "simulated" in texts(page) and "comparing within a category" in texts(page.cards)

    click_cell(page.table, 1, 1)
    counts = [[int(cell.split("(")[1][:-1]) for cell in row] for row in rows(page.confusion)]
    assert counts == expected[5].evaluation.confusion.tolist()

    QTest.mouseClick(page.test_button, LEFT)
    qtbot.waitUntil(lambda: "p =" in rows(page.table)[0][0], timeout=WAIT_MS)
    QTest.keyClick(page.table, Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert len(QGuiApplication.clipboard().text().splitlines()) == len(expected) + 1
    page.save_menu.actions()[0].trigger()
    dialog, out = window.findChild(QFileDialog), tmp_path / "accuracy.csv"
    dialog.selectFile(str(out))
    dialog.accept()
    qtbot.waitUntil(out.exists, timeout=WAIT_MS)
    assert pd.read_csv(out)["p_value"].tolist() == pytest.approx([c.evaluation.p_value for c in expected])


def test_one_participant_has_states_and_is_told_how_to_get_accuracies(qtbot, study, monkeypatch):
    window = opened(qtbot, study[0], intervals=True)
    page, view = window.analyze.states, window.analyze.trial_page.timeline.view
    click_tab(window.analyze.pages, page)
    qtbot.waitUntil(lambda: "need a second participant" in texts(page), timeout=WAIT_MS)
    mixture = next(lane for lane in view.lanes if lane.title == "States").stretches
    assert sum(each.height for each in mixture[:3]) == pytest.approx(1)

    monkeypatch.setattr(learning, "read_windows", None)  # the windows are the same, so none is read again
    QTest.mouseClick(page.no_table.findChild(QPushButton), LEFT)
    qtbot.waitUntil(page.table.isVisible, timeout=WAIT_MS)
    assert "one phase held out" in page.caption.text()


def test_a_window_longer_than_every_phase_is_explained(qtbot, study):
    window = opened(qtbot, study[0])
    model = window.analyze.model
    qtbot.waitUntil(lambda: isinstance(model.state.learned, Learned), timeout=WAIT_MS)
    click_tab(window.analyze.side, window.analyze.parameters)
    box = window.findChild(QDoubleSpinBox, "states.window_s")
    box.selectAll()
    QTest.keyClicks(box, "100\r")
    click_tab(window.analyze.pages, window.analyze.states)
    qtbot.waitUntil(lambda: "shorter window" in texts(window.analyze.states), timeout=WAIT_MS)
    settle(qtbot, window)


def test_a_catalog_s_overlay_is_exported_with_its_dwell_and_its_choice(qapp, known, tmp_path):
    result = analyze(known).trial(1)
    decision = result.trial.phases[1]
    save_overlay(result, ["closest", "hmm"], tmp_path / "new" / "page.png")
    save_overlay(result, [], tmp_path / "page.svg", span_ms=(decision.start_ms, decision.end_ms))
    picture, svg = QImage(str(tmp_path / "new" / "page.png")), (tmp_path / "page.svg").read_text("utf-8")
    assert 1 < picture.width() / picture.height() < 1.25  # one panel
    assert all(text in svg for text in (">Chosen<", "Chose B after 4.5 s", "phase: decision"))
    assert svg.count(">0.0 s<") == 15
    with pytest.raises(GazewayError, match="is a file"):
        save_overlay(result, [], tmp_path / "page.svg" / "page.png")


def test_a_catalog_trial_with_no_gaze_or_no_phase_says_so(qtbot, tmp_path):
    lost = gaze_on("AB", 3000)
    lost.xy_px[:] = float("nan")
    window = opened(qtbot, catalog_session(tmp_path, [[lost, lost], []]), intervals=True)
    assert "did not find the eyes" in window.analyze.trial_page.notice.text()
    assert {row[1] for row in rows(window.analyze.dwell.table)} == {"0.0 s"}
    press(window, Key.Key_PageDown)
    settle(qtbot, window)
    assert "before its stimulus was shown" in window.analyze.trial_page.notice.text()
