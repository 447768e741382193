"""The wheel scrolls a form, and changes none of its fields."""

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QComboBox, QScrollArea, QSpinBox, QWidget

from gazeway.gui.widgets import vbox
from tests.support.analyze import known_session, opened
from tests.support.studies import write_study


def shown_in(field):
    return field.currentText() if isinstance(field, QComboBox) else field.text()


def test_no_field_of_any_workspace_changes_under_the_wheel(qtbot, tmp_path):
    window = opened(qtbot, known_session(tmp_path))
    window.design.open_experiment(write_study(tmp_path / "study"))
    fields = [
        field
        for workspace in (window.design, window.record, window.analyze)
        for kind in (QAbstractSpinBox, QComboBox)
        for field in workspace.findChildren(kind)
    ]
    assert len(fields) > 50
    for field in fields:
        field.ensurePolished()
        field.setFocus()
        before = shown_in(field)
        for notches in (1, -1):
            turn = QPoint(), QPoint(0, 120 * notches), Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
            event = QWheelEvent(QPointF(), QPointF(), *turn, Qt.ScrollPhase.NoScrollPhase, False)
            QApplication.sendEvent(field, event)
            assert shown_in(field) == before, field.accessibleName()


def test_the_wheel_over_a_field_that_has_the_focus_scrolls_its_form(qtbot):
    scroller, form = QScrollArea(), QWidget()
    qtbot.addWidget(scroller)
    column, fields = vbox(form), [QSpinBox(value=50) for _ in range(60)]
    for field in fields:
        column.addWidget(field)
    scroller.setWidget(form)
    with qtbot.waitActive(scroller):
        scroller.show()
    fields[1].setFocus()
    QTest.wheelEvent(scroller.windowHandle(), fields[1].mapTo(scroller, QPointF(8, 8)), QPoint(0, -120))
    qtbot.waitUntil(lambda: scroller.verticalScrollBar().value() > 0)
    assert {field.value() for field in fields} == {50}
