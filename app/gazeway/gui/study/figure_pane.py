"""One of a study's figures, drawn in the background at the size that the window has room for."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPixmap, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QScrollArea

from gazeway.core.files import writing_output
from gazeway.exports.figure_sheet import Figure
from gazeway.gui.jobs import Latest
from gazeway.gui.widgets import action, explain, plain_label
from gazeway.rendering.canvas import png_image

# Lettering is too small below the first, so a tall figure scrolls instead.
_LEAST_SCALE, _MOST_SCALE = 0.7, 1.3


def _draw(lay_out: Callable[[], Figure], room: QSize, ratio: float) -> tuple[Figure, QImage]:
    size = (figure := lay_out()).size
    scale = min(room.width() / size.width(), max(room.height() / size.height(), _LEAST_SCALE), _MOST_SCALE)
    image = png_image(figure.png(max(round(size.width() * scale * ratio), 50)))
    image.setDevicePixelRatio(ratio)
    return figure, image


def _save(figure: Figure, out: Path) -> None:
    with writing_output(out) as draft:
        draft.write_bytes({".svg": figure.svg, ".pdf": figure.pdf}.get(out.suffix.lower(), figure.png)())


class FigurePane(QScrollArea):
    # A name for the file, its endings, and the function that writes it.
    save_wanted = Signal(str, object, object)

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.figure: Figure | None = None
        self._lay_out: Callable[[], Figure] | None = None
        self._jobs = Latest(self)
        self.picture = plain_label(role="muted", wrap=True)
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWidget(self.picture)
        self.save_action = action(self, "Save the figure…", "tray-arrow-down", self._ask_save)
        self._resized = QTimer(self, singleShot=True, interval=120)
        self._resized.timeout.connect(self._redraw)
        self._drawn_for = QSize()

    def show_figure(self, lay_out: Callable[[], Figure] | None) -> None:
        """`lay_out` is called on another thread, and only once the pane is on show."""
        self._lay_out, self.figure, self._drawn_for = lay_out, None, QSize()
        self.save_action.setEnabled(False)
        self._jobs.cancel()
        self.picture.setText("Drawing…")
        self._redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._resized.start()

    def showEvent(self, event: QShowEvent) -> None:
        self._resized.start()

    def _redraw(self) -> None:
        if self._lay_out and self.isVisible() and self._drawn_for != self.size():
            self._drawn_for = self.size()
            work = partial(_draw, self._lay_out, self.size() - QSize(16, 2), self.devicePixelRatioF())
            self._jobs.run(work, self._enter, lambda error: self.picture.setText(explain(error)))

    def _enter(self, drawn: tuple[Figure, QImage]) -> None:
        self.figure, image = drawn
        self.picture.setPixmap(QPixmap.fromImage(image))
        self.picture.setAccessibleName(f"{self.figure.title}. {self.figure.subtitle}")
        self.save_action.setEnabled(True)

    def _ask_save(self) -> None:
        if self.figure:
            self.save_wanted.emit(self.figure.title, (".png", ".svg", ".pdf"), partial(_save, self.figure))
