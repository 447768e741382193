"""AOIs that are drawn after recording reach the disk while the editor is still open."""

import pytest
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from gazeway.analysis.study.file import load_study
from gazeway.gui.aois import editor
from tests.support.analyze import WAIT_MS, opened, shown
from tests.support.aoi_editor import Hand
from tests.support.sessions import build_session


@pytest.mark.parametrize("whole_study", [True, False])
def test_a_shape_is_written_soon_and_discarding_takes_it_back(qtbot, tmp_path, monkeypatch, whole_study):
    def stored():
        return [aoi.name for aois in load_study(tmp_path).aois.values() for aoi in aois]

    monkeypatch.setattr(editor, "_KEEP_MS", 10)
    session = build_session(tmp_path)
    window = opened(qtbot, tmp_path if whole_study else session)
    QTest.keySequence(window.windowHandle(), QKeySequence("F4"))
    hand = Hand(qtbot, window)
    hand.draw("title", (300, 100), (900, 300))
    qtbot.waitUntil(lambda: stored() == ["title"], timeout=WAIT_MS)
    assert hand.editor.isVisible()
    hand.editor.discard_button.click()
    next(each for each in shown(hand.editor, QMessageBox).buttons() if each.text() == "Discard").click()
    qtbot.waitUntil(lambda: not load_study(tmp_path).aois, timeout=WAIT_MS)
    assert window.analyze.model.state.settings.aois == {}
