"""Looks for the draft's mistakes after each change, and lists them."""

from contextlib import suppress
from functools import partial

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from gazeway.core.errors import GazewayError
from gazeway.core.markers import MarkerLayout
from gazeway.core.screen import Screen
from gazeway.experiment.arranging import stimulus_kinds
from gazeway.experiment.draft import Draft, named_files
from gazeway.experiment.mistakes import Mistakes, Place, in_words
from gazeway.experiment.restyling import in_effect
from gazeway.experiment.tasks import task_mistakes
from gazeway.gui.jobs import Latest
from gazeway.gui.widgets import explain, icon
from gazeway.markers.layout import clear_viewport_px
from gazeway.recording.preparation import file_stamp
from gazeway.rendering.catalogs import check_catalog
from gazeway.rendering.displays import render_stimulus
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.displays import Stimulus
from gazeway.stimuli.files import keeping_files
from gazeway.stimuli.pictures import PictureStimulus

Lines = list[tuple[Place, str]]

_PAUSE_MS = 200
_MOST_LISTED = 100
_MOST_ROWS_HIGH = 4


def in_lines(error: Exception, place: Place = ()) -> Lines:
    """The loader's words, without the file and the line, which the forms do not show."""
    if not isinstance(error, Mistakes):
        text = ": ".join(filter(None, (in_words(place), explain(error))))
        return [(place, text[:1].upper() + text[1:] if place else text)]
    return [line for each in error.each for line in in_lines(GazewayError(str(each)), each.place)]


def in_plain_words(error: Exception) -> str:
    return "\n".join(text for _, text in in_lines(error))


def _stamps(draft: Draft, kind: str, name: str) -> list[object]:
    """They change when another program changes a stimulus's files."""
    files = (draft.file_at(keys[key]) for keys, key in named_files({kind: {name: draft.get(kind, name)}}))
    with suppress(OSError, ValueError):
        return list(map(file_stamp, files))
    return []


class MistakeList(QListWidget):
    """Hidden while there are none."""

    checked = Signal()
    chosen = Signal(object)  # a mistake's place

    def __init__(self) -> None:
        super().__init__()
        self.hide()
        self.setWordWrap(True)
        self.setSpacing(2)
        self.setAccessibleName("Mistakes")
        self.setIconSize(QSize(16, 16))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.lines: Lines = []
        self.is_checking = False
        # Preparing a map is slow, so a stimulus that is right is kept, with its key, until it changes.
        self._right: dict[str, tuple[str, Stimulus]] = {}
        self._wanted: tuple[Draft, Screen, MarkerLayout | None] | None = None
        self._jobs = Latest(self)
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._timer.timeout.connect(self._start)
        for signal in (self.itemClicked, self.itemActivated):
            signal.connect(lambda item: self.chosen.emit(self.lines[self.row(item)][0]))

    def check(self, draft: Draft, screen: Screen, markers: MarkerLayout | None) -> None:
        self._wanted, self.is_checking = (draft.copy(), screen, markers), True
        self._jobs.cancel()
        self._timer.start()

    def stop(self) -> None:
        self._wanted, self.is_checking = None, False
        self._jobs.cancel()

    def _start(self) -> None:
        if self._wanted:
            work = partial(self._find, self._wanted)
            self._jobs.run(work, self._show, lambda error: self._show(in_lines(error)))

    def _find(self, wanted: tuple[Draft, Screen, MarkerLayout | None]) -> Lines:
        (draft, screen, markers), right, lines = wanted, self._right, []
        experiment, stimuli = None, {}
        try:
            experiment = draft.experiment()
        except GazewayError as error:
            # An empty study is a beginning, not a mistake.
            lines = [line for line in in_lines(error) if line[0]]
        for name, kind in stimulus_kinds(draft.get()).items():
            if wanted is not self._wanted:
                return []
            try:
                keys = in_effect(draft.get(kind), name) if kind == "maps" else draft.get(kind, name)
                key = repr((keys, draft.folder, screen, markers, _stamps(draft, kind, name)))
                if name in right and right[name][0] == key:
                    stimuli[name] = right[name][1]
                    continue
                with keeping_files():
                    stimulus = draft.stimulus(name, screen, clear_viewport_px(screen, markers))
                if isinstance(stimulus, CatalogStimulus):
                    check_catalog(stimulus, screen)
                elif isinstance(stimulus, PictureStimulus):
                    render_stimulus(stimulus, screen)
                right[name], stimuli[name] = (key, stimulus), stimulus
            except GazewayError as error:
                lines += in_lines(error, (kind, name))
        if experiment:
            for mistake in task_mistakes(experiment.keys, stimuli, screen):
                lines += in_lines(GazewayError(str(mistake)), mistake.place)
        return list(dict.fromkeys(lines))

    def _height(self) -> int:
        """In whole lines, with room for a long message to wrap."""
        metrics, width = self.fontMetrics(), max(200, self.window().width() - 80)
        parts = [part for _, text in self.lines[:_MOST_ROWS_HIGH] for part in text.split("\n")]
        rows = sum(1 + metrics.horizontalAdvance(part) // width for part in parts)
        line = min(map(self.sizeHintForRow, range(self.count())), default=0)
        line = min(line, metrics.height() + 10)
        return min(rows, _MOST_ROWS_HIGH) * (line + 2 * self.spacing()) + 4

    def _show(self, lines: Lines) -> None:
        self.lines, self.is_checking = lines, False
        self.clear()
        for _, text in lines[:_MOST_LISTED]:
            QListWidgetItem(icon("alert-circle", "danger"), text, self)
        self.setVisible(bool(lines))
        self.setFixedHeight(self._height())
        self.checked.emit()
