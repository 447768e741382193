"""The participant's screens, made ahead of time so that showing one is only a copy."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from PySide6.QtGui import QImage, QPainter

from gazeway.core.markers import MarkerLayout
from gazeway.core.screen import Screen
from gazeway.gui.record.moving_picture import MovingPicture, sheet_view
from gazeway.rendering.canvas import png_image
from gazeway.rendering.displays import paint_over_stimulus, render_display
from gazeway.rendering.scrolling import PageFrames
from gazeway.rendering.sheets import SheetPress
from gazeway.sessions.model import ShownStimulus
from gazeway.stimuli.displays import Display, StimulusDisplay
from gazeway.stimuli.maps import MapStimulus
from gazeway.stimuli.pictures import PictureStimulus


def decode_picture(shown: ShownStimulus) -> QImage:
    return png_image(shown.picture_png).convertToFormat(QImage.Format.Format_RGB32)


class Pictures:
    """Draws the participant's screens ahead of time.

    Holds only the next few, since a long study's would not fit in memory.
    """

    def __init__(
        self, stimuli: Mapping[str, ShownStimulus], screen: Screen, markers: MarkerLayout | None
    ) -> None:
        self._stimuli, self._screen, self._markers = stimuli, screen, markers
        self._pool = ThreadPoolExecutor(1, "pictures")
        self._press = SheetPress(screen)
        self._first_sheets: dict[MapStimulus, Future[QImage]] = {}
        # Set while the picture last given is of a map or a page that may be moved.
        self.moving: MovingPicture | PageFrames | None = None
        self._held: dict[Display | str, Future[QImage]] = {}
        self._last: Display | None = None

    def get(self, display: Display) -> QImage:
        self._last = display
        return self._with_task(self._without_task(display))

    def sharpened(self) -> QImage | None:
        """The last frame of a moving map again, if it can now be drawn sharper."""
        sharper = self.moving.sharpened() if self.moving else None
        return sharper and self._with_task(sharper)

    def _with_task(self, picture: QImage) -> QImage:
        if isinstance(self._last, StimulusDisplay) and self._last.way:
            picture = picture.copy()
            with QPainter(picture) as painter:
                paint_over_stimulus(painter, self._last, self._screen)
        return picture

    def _without_task(self, display: Display) -> QImage:
        if isinstance(display, StimulusDisplay) and display.view and self.moving:
            return self.moving.frame(display.view)
        key = _key(display)
        picture = self._held[key].result() if key in self._held else self._make(key)
        self.moving = None
        if stimulus := movable_map(display):
            self.moving = MovingPicture(
                stimulus, self._screen, picture, self._first_sheet(stimulus), self._press
            )
        elif isinstance(display, StimulusDisplay) and isinstance(display.stimulus, PictureStimulus):
            self.moving = PageFrames(display.stimulus, picture) if display.pan_zoom else None
        return picture

    def hold(self, displays: Sequence[Display]) -> None:
        keys = dict.fromkeys(map(_key, displays))
        self._held = {key: self._held.get(key) or self._pool.submit(self._make, key) for key in keys}
        maps = dict.fromkeys(filter(None, map(movable_map, displays)))
        self._first_sheets = {stimulus: self._first_sheet(stimulus) for stimulus in maps}

    def _first_sheet(self, stimulus: MapStimulus) -> Future[QImage]:
        return self._first_sheets.get(stimulus) or self._press.draw(stimulus, sheet_view(stimulus.view))

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._press.close()
        self._held, self._first_sheets, self.moving = {}, {}, None

    def _make(self, key: Display | str) -> QImage:
        if not isinstance(key, str):
            return render_display(key, self._screen, self._markers)
        # The very picture that the session stores.
        return decode_picture(self._stimuli[key])


def movable_map(display: Display) -> MapStimulus | None:
    stimulus = display.stimulus if isinstance(display, StimulusDisplay) and display.pan_zoom else None
    return stimulus if isinstance(stimulus, MapStimulus) else None


def _key(display: Display) -> Display | str:
    return display.stimulus.name if isinstance(display, StimulusDisplay) else display
