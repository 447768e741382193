"""Pictures of a map that pans and zooms, which keep up with the playhead."""

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QImage

from gazeway.core.view import View
from gazeway.gui.analyze.model import Model, TrialKey
from gazeway.gui.jobs import Latest
from gazeway.gui.widgets import explain
from gazeway.rendering.overlay import Moving

# Drawing a map takes longer than a frame, so it waits for a view that has held this long.
_REST_MS = 150


def _sizes(image: QImage) -> list[QImage]:
    smooth = Qt.TransformationMode.SmoothTransformation
    return [image.scaledToWidth(round(image.width() / 1.5**step), smooth) for step in range(5)]


class MapPictures(QObject):
    """Draws a moving map's views. Until the one on show is drawn, an enlarged overview stands in for it."""

    drawn = Signal()

    def __init__(self, model: Model, parent: QObject) -> None:
        super().__init__(parent)
        self._model = model
        self._trial: TrialKey | None = None
        self.moving: Moving | None = None
        self.view: View | None = None
        # The overview, ever smaller: a quick stretch keeps thin roads only if it shrinks little.
        self._bare: list[QImage] = []
        self._exact: dict[View, QImage] = {}
        self._drawing = Latest(self)
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._draw)
        model.watch("inspection playhead_ms", self._follow)

    @property
    def settled(self) -> bool:
        return self.view is None or self.view in self._exact

    def picture(self, zoom: float) -> tuple[View, QImage] | None:
        """The best there is for a screen shown at `zoom`, and the view that it was drawn for."""
        if self.view in self._exact:
            return self.view, self._exact[self.view]
        if not (self.moving and self.view and self._bare):
            return None
        width = self.moving.area_px(self.moving.overview, self.view).width() * zoom
        return self.moving.overview, min(self._bare, key=lambda image: abs(image.width() - width))

    def _follow(self) -> None:
        state = self._model.state
        trial, self.moving = (
            (state.inspection.key, state.inspection.moving) if state.inspection else (None, None)
        )
        if trial != self._trial:
            self._trial = trial
            self._drawing.cancel()
            self._bare, self._exact, self.view = [], {}, None
        view = self.moving.view_at(state.playhead_ms) if self.moving else None
        if view != self.view:
            self.view = view
            self._rest.start(_REST_MS if self._bare else 0)

    def _draw(self) -> None:
        moving, view, first_time = self.moving, self.view, not self._bare
        if moving is None or view is None or self.settled:
            return

        def work() -> tuple[QImage, list[QImage]]:
            return moving.picture(view), _sizes(
                moving.picture(moving.overview, bare=True)
            ) if first_time else []

        def keep(pictures: tuple[QImage, list[QImage]]) -> None:
            exact, bare = pictures
            self._bare = bare or self._bare
            self._exact = {each: self._exact[each] for each in self._exact.keys() & {moving.overview}}
            self._exact[view] = exact
            self.drawn.emit()

        self._drawing.run(work, keep, lambda error: self._model.show(None, explain(error)))
