"""The start screen: what one can do, and what was opened lately."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QPushButton, QStackedLayout, QTreeWidget, QTreeWidgetItem, QWidget

from gazeway.gui import theme
from gazeway.gui.memory import recent_paths
from gazeway.gui.widgets import (
    EmptyPanel,
    ShrinkingLabel,
    button,
    hbox,
    icon,
    plain_label,
    plain_tooltip,
    themed_frame,
    vbox,
)

_ICONS = {".toml": "file-document-edit-outline", ".h5": "eye-outline", ".hdf5": "eye-outline"}


class StartPage(QWidget):
    """Each of `offers` is a button's title, its action and the words beside it. `examples` open studies."""

    chosen = Signal(Path)

    def __init__(self, offers: Sequence[tuple[str, QAction, str]], examples: Sequence[QAction]) -> None:
        super().__init__()
        self.buttons = {title: _button(title, offer) for title, offer, _ in offers}
        self.examples = {each.text(): _button(each.text(), each) for each in examples}
        self.recent = QTreeWidget(columnCount=2)
        self.recent.setHeaderHidden(True)
        self.recent.setRootIsDecorated(False)
        self.recent.setAccessibleName("Recent studies and folders")
        self.recent.setIconSize(QSize(20, 26))
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setCursor(Qt.CursorShape.PointingHandCursor)
        self.recent.setStyleSheet("QTreeView { activate-on-singleclick: 1; }")
        self.recent.itemActivated.connect(lambda row: self.chosen.emit(Path(row.text(1), row.text(0))))
        self._lay_out([words for _, _, words in offers])

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange) and self.isVisible():
            self.refresh()

    def refresh(self) -> None:
        self.recent.clear()
        for path in recent_paths():
            row = QTreeWidgetItem(self.recent, [path.name, str(path.parent)])
            row.setIcon(0, icon(_ICONS.get(path.suffix.lower(), "folder-outline"), "accent"))
            row.setForeground(1, theme.color("muted"))
            for column in range(2):
                row.setToolTip(column, plain_tooltip(str(path)))
        self.recent.setColumnWidth(0, min(self.recent.sizeHintForColumn(0) + 16, 240))
        self._recent_or_none.setCurrentIndex(self.recent.topLevelItemCount() > 0)

    def _lay_out(self, captions: Sequence[str]) -> None:
        begin = vbox(spacing=8)
        begin.addWidget(plain_label("Begin", "heading"))
        width = max(each.sizeHint().width() for each in self.buttons.values())
        for made, words in zip(self.buttons.values(), captions, strict=True):
            made.setFixedWidth(width)
            row = hbox(spacing=12)
            row.addWidget(made)
            row.addWidget(ShrinkingLabel(words, "muted"), 1)
            begin.addLayout(row)
        begin.addStretch()

        card = themed_frame("card")
        card.setMaximumHeight(290)
        self._recent_or_none = QStackedLayout()
        vbox(card, margins=(6, 6, 6, 6)).addLayout(self._recent_or_none)
        none = "Studies and folders that you open appear here.\nNew to Gazeway? Run the demo."
        self._recent_or_none.addWidget(EmptyPanel("history", "Nothing yet", none, small=True))
        self._recent_or_none.addWidget(self.recent)
        lately = vbox(spacing=8)
        lately.addWidget(plain_label("Recent", "heading"))
        lately.addWidget(card, 1)

        both = hbox(spacing=24)
        both.addLayout(begin, 6)
        both.addLayout(lately, 5)
        middle = QWidget(maximumWidth=1080)
        column = vbox(middle, spacing=4)
        column.addStretch(2)
        column.addWidget(plain_label("See what people looked at", "title"))
        column.addWidget(ShrinkingLabel("Drop a study, sessions or another tracker's files here.", "muted"))
        column.addSpacing(20)
        column.addLayout(both)
        column.addSpacing(20)
        column.addWidget(plain_label("Examples to try and change", "heading"))
        examples = hbox(spacing=8, margins=(0, 4, 0, 0))
        for made in self.examples.values():
            examples.addWidget(made)
        column.addLayout(examples)
        column.addStretch(3)
        centred = hbox(self, margins=(24, 12, 24, 12))
        centred.addStretch(1)
        centred.addWidget(middle, 1000)
        centred.addStretch(1)


def _button(title: str, offer: QAction) -> QPushButton:
    made = button(title, "play", offer.trigger)
    made.setIcon(offer.icon())
    made.setIconSize(QSize(20, 20))
    made.setStyleSheet("QPushButton { text-align: left; padding: 9px 14px; }")
    made.setToolTip(offer.toolTip())
    offer.enabledChanged.connect(made.setEnabled)
    return made
