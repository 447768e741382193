"""The row of tools that stands beside the tabs, so that it takes no height from the stimulus."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QTabWidget, QToolButton, QWidget

from gazeway.gui.widgets import hbox

# Kept free for a trial's matcher and score.
_HEAD_WIDTH = 345


class TabTools(QWidget):
    """Takes all the width that the tabs leave. `tools` show only with the first tab."""

    def __init__(self, tabs: QTabWidget, tools: QWidget, always: QToolButton) -> None:
        super().__init__()
        self._tabs = tabs
        row = hbox(self, spacing=2, margins=(12, 0, 4, 1))
        row.addWidget(tools, 1)
        row.addWidget(always, 0, Qt.AlignmentFlag.AlignRight)
        self._buttons = self.findChildren(QToolButton)
        self._named = [
            b for b in self._buttons if b.toolButtonStyle() != Qt.ToolButtonStyle.ToolButtonIconOnly
        ]
        tabs.setCornerWidget(self)
        tabs.currentChanged.connect(lambda index: tools.setVisible(index == 0))

    def sizeHint(self) -> QSize:
        bar = self._tabs.tabBar().sizeHint()
        return QSize(max(self._tabs.width() - bar.width() - 2, 0), bar.height())

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit()

    def fit(self) -> None:
        """Drop the buttons' names until the row fits, the last buttons' first."""
        for button in self._named:
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for button in reversed(self._named):
            shown = (each for each in self._buttons if not each.isHidden())
            if sum(each.sizeHint().width() + 2 for each in shown) + _HEAD_WIDTH > self.width():
                button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
