"""What each learned state consists of, in words."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame, QGridLayout, QProgressBar, QWidget

from gazeway.catalog.states import LearnedState
from gazeway.gui.analyze.replay.catalog_lanes import STATE_COLORS, state_title
from gazeway.gui.widgets import hbox, plain_label, themed_frame, vbox

_ACTIVITIES = 4
_COLUMNS = 3


def _card(state: LearnedState, color: str) -> QFrame:
    card = themed_frame("card")
    card.setStyleSheet(f"QProgressBar::chunk {{ background: {color} }}")
    column = vbox(card, spacing=2, margins=(12, 10, 12, 12))
    column.addWidget(plain_label(state_title(state), "heading", wrap=True))
    column.addWidget(
        plain_label(f"{100 * state.share:.0f} % of all triplets. It consists of:", "muted", wrap=True)
    )
    for activity, share in state.activities[:_ACTIVITIES]:
        if percent := round(100 * share):
            row = hbox(spacing=6, margins=(0, 4, 0, 0))
            row.addWidget(plain_label(activity, wrap=True), 1)
            row.addWidget(plain_label(f"{percent} %", "muted"))
            bar = QProgressBar(value=percent, textVisible=False)
            bar.setFixedHeight(6)
            bar.setAccessibleName(activity)
            column.addLayout(row)
            column.addWidget(bar)
    column.addStretch()
    return card


def state_cards(states: Sequence[LearnedState]) -> QWidget:
    cards = QWidget()
    grid = QGridLayout(cards)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setSpacing(10)
    for index, (state, color) in enumerate(zip(states, STATE_COLORS, strict=False)):
        grid.addWidget(_card(state, color), *divmod(index, _COLUMNS))
        grid.setColumnStretch(index % _COLUMNS, 1)
    return cards
