from PySide6.QtGui import QGuiApplication

from gazeway.analysis.study import workers
from gazeway.analysis.study.file import load_study
from tests.support.analyze import WAIT_MS, click, opened, pick
from tests.support.planted import write_planted_study


def test_a_study_opens_on_its_comparison_and_shows_choices_and_heat(qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "cpu_count", lambda **_: 1)
    window = opened(qtbot, write_planted_study(tmp_path, people=4))
    page = window.analyze.study
    window.analyze.pages.setCurrentWidget(page)

    def title(view):
        page.tabs.setCurrentWidget(view)
        qtbot.waitUntil(lambda: view.pane.figure is not None, timeout=WAIT_MS)
        return view.pane.figure.title

    click(page.run_button)
    qtbot.waitUntil(page.compare.isVisible, timeout=WAIT_MS)
    compare = page.compare
    assert title(compare) == "Response time by design"
    pick(compare.factor, "condition")
    pick(compare.measure, "Chosen price")
    assert title(compare) == "Chosen price by condition"
    compare.views.setCurrentIndex(1)
    row = page.results.findings.contrasts.set_index(["factor", "measure"]).loc["condition", "chosen_price"]
    on_screen = [compare.table.item(1, column).text() for column in (0, 3)]
    assert (
        on_screen[0] == "Chosen price"
        and abs(float(on_screen[1].replace("−", "-")) - row["difference"]) <= 0.05
    )
    compare.views.setCurrentIndex(2)
    compare.table.copy_wanted.emit()
    assert QGuiApplication.clipboard().text().startswith("participant\tcontrol\tdiscount\nP1\t\t")

    assert title(page.choices) == "Choices by alternative and condition"
    page.choices.views.setCurrentIndex(3)
    assert title(page.choices) == "Gaze cascade, by condition"
    assert title(page.heat) == "grid: heat maps by design"
    page.color.click()
    assert title(page.heat) and page.heat.pane.figure.body.panels[0].ground.image.depth() == 32
    assert not page.stale.isVisible() and load_study(tmp_path).color_figures

    next(each for each in compare.answers.actions() if each.text() == "hand").trigger()
    qtbot.waitUntil(lambda: compare.factor.findText("hand") >= 0, timeout=WAIT_MS)
    assert load_study(tmp_path).factors == ("hand",)
