"""Consent and typed answers in the Record workspace."""

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from tests.support.procedures import write_procedure
from tests.support.recording_desk import Desk, until


@pytest.fixture
def desk(qapp, tmp_path):
    desk = Desk(tmp_path)
    desk.set_up(write_procedure(tmp_path / "study"))
    desk.start()
    yield desk
    desk.close()


def click_choice(desk, index):
    left, top, *_ = desk.runner.step.display.choice_boxes_px[index]
    QTest.mouseClick(desk.window, Qt.MouseButton.LeftButton, pos=QPointF(left + 9, top + 9).toPoint())


def test_after_declined_consent_only_the_next_participant_is_offered(desk):
    click_choice(desk, 1)
    desk.space()
    assert desk.session().declined and not len(desk.session().samples.t_ms)
    page = desk.workspace.page
    assert page.title.text().endswith("declined consent") and list(page.buttons) == ["next"]


def test_a_half_typed_answer_outlasts_a_pause_and_the_operators_keys_still_work(desk):
    click_choice(desk, 0)
    desk.press(Qt.Key.Key_4)
    desk.press(Qt.Key.Key_P, ctrl=True)
    assert desk.runner.state == "paused" and not desk.live.answer_field.isVisible()
    desk.live.resume()
    until(desk.live.answer_field.isVisible)
    desk.press(Qt.Key.Key_2)
    click_choice(desk, 0)
    assert desk.live.answer_field.text() == ""
    desk.runner.stop()
    assert [each.answer for each in desk.session().answers] == ["Ich stimme zu", "42"]
