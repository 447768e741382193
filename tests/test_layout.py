"""Rules of the layout that import-linter cannot see."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "app" / "gazeway"


def test_only_gui_uses_widgets():
    # import-linter treats PySide6 as one module.
    users = {
        path.relative_to(PACKAGE).parts[0]
        for path in PACKAGE.rglob("*.py")
        if "QtWidgets" in path.read_text(encoding="utf-8")
    }
    assert users == {"gui"}


def test_no_widget_is_asked_for_its_monitor():
    # PySide would delete the monitor with the widget, and a running session would pause.
    assert not [path for path in PACKAGE.rglob("*.py") if "self.screen()" in path.read_text(encoding="utf-8")]
