"""A catalog of columns and a tall page, in Design and in the participant's window."""

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from gazeway.experiment.draft import Draft
from gazeway.gui.design.forms.pages import form_for
from tests.support.catalogs import picture_rgb
from tests.support.recording_desk import Desk, until
from tests.support.shop import PAGE, rgb_at, write_shop

PLACE = "catalogs", "shelf"


def test_a_price_study_s_catalog_is_built_in_its_form(qtbot, tmp_path):
    draft = Draft.open(
        write_shop(tmp_path, 'conditions = ["a", "b"]\ncatalogs.shelf.products = "products.csv"')
    )

    def field(*key):
        qtbot.addWidget(form := form_for(draft, PLACE))
        forms.append(form)
        return form.fields[*PLACE, *key]

    def choose(box, text):
        box.setCurrentText(text)
        box.activated.emit(box.currentIndex())

    forms = []
    for key in (("show", "stars"), ("stars", "stars"), ("show", "price"), ("show", "brand")):
        field(*key).click()
    choose(field("shuffle"), "Shuffled for each person")
    choose(field("condition_columns", "b", "price"), "sale")
    assert draft.get(*PLACE) == {
        "products": "products.csv",
        "show": ["picture", "name", "stars", "price"],
        "stars": ["stars"],
        "shuffle": True,
        "condition_columns": {"b": {"price": "sale"}},
    }
    choose(field("condition_columns", "b", "price"), "Its own column")
    assert not draft.experiment().keys.catalogs["shelf"].conditions


def test_a_participant_scrolls_a_page_and_clicks_on_it(tmp_path):
    desk = Desk(tmp_path)
    try:
        desk.set_up(write_shop(tmp_path, PAGE))
        desk.start()
        while desk.runner.step.kind != "stimulus":
            desk.space()
        runner, page = desk.runner, desk.runner.step.display.stimulus
        at = QPointF(300, 400)
        plain = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
        QApplication.sendEvent(desk.window, QWheelEvent(at, at, QPoint(), QPoint(0, -120), *plain))
        until(lambda: page.down_px(runner.view) == round(0.11 * page.viewport_px[3]))
        desk.press(Qt.Key.Key_End)
        until(lambda: page.down_px(runner.view) == page.hidden_px)
        y_px = int(page.viewport_px[3]) - 20
        assert rgb_at(desk.window.picture, 300, y_px) == picture_rgb(5)
        QTest.mouseClick(desk.window.windowHandle(), Qt.MouseButton.LeftButton, pos=QPoint(300, y_px))
        desk.workspace.stop()
        (trial,) = desk.session().trials
        assert trial.views[-1][1] == page.scrolled(page.hidden_px)
        assert [(each.xy_px, each.hit) for each in trial.responses] == [((300, y_px), "band 5")]
    finally:
        desk.close()
