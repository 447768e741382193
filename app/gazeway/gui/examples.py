"""The bundled studies, as the windows offer them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from gazeway.core.bundled import BUNDLED_STUDIES
from gazeway.gui.widgets import action, icon

_LOOKS = {
    "map-study": ("Map study", "map-legend", "Which of two map designs works better?"),
    "price-study": ("Price study", "tag-outline", "Does a discount change the choice? In German"),
    "road-inspection": ("Road study", "map-outline", "Which road is looked at while a route is followed?"),
    "catalog-browsing": (
        "Catalog study",
        "view-grid-outline",
        "How do looking, choosing and browsing differ?",
    ),
}


def example_actions(parent: QWidget, on_choose: Callable[[str], object]) -> list[QAction]:
    """An action for each bundled study, which passes its name to `on_choose`."""
    looks = [(name, *_LOOKS[name]) for name in BUNDLED_STUDIES]
    return [
        action(parent, title, picture, partial(on_choose, name), tip=tip)
        for name, title, picture, tip in looks
    ]


def examples_button(text: str, on_choose: Callable[[str], object]) -> QPushButton:
    """A button with a menu of the bundled studies."""
    made = QPushButton(icon("book-open-outline"), f" {text}")
    menu = QMenu(made, toolTipsVisible=True)
    menu.addActions(example_actions(made, on_choose))
    made.setMenu(menu)
    return made
