"""The AOI editor's commands, for its tool bar, its context menu and the keyboard."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import takewhile
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, QPoint, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from gazeway.core.text import counted
from gazeway.gui.aois.canvas import AOICanvas
from gazeway.gui.aois.dialogs import CopyDialog, GridDialog
from gazeway.gui.aois.document import Document, Drawn
from gazeway.gui.aois.library import Library, load_surfaces, read_table_for, stimuli_named_in, write_aoi_table
from gazeway.gui.aois.surface import Surface
from gazeway.gui.choosing import choose_destination, choose_file
from gazeway.gui.jobs import Job
from gazeway.gui.progress import ProgressRow
from gazeway.gui.widgets import action, attempt
from gazeway.sessions.filenames import file_stem
from gazeway.stimuli.aois import DrawnAOI

Surfaces = dict[str, Surface]
_COPY_SHIFT = 16
_BELOW_BAR = QPoint(-8, 50)


class Commands(QObject):
    said = Signal(str)

    def __init__(
        self,
        window: QWidget,
        library: Library,
        document: Document,
        canvas: AOICanvas,
        flush: Callable[[], None],
    ) -> None:
        """`flush` takes what is still being typed."""
        super().__init__(window)
        self._window, self._library, self._document, self._canvas = window, library, document, canvas
        self._flush = flush
        self._clipboard: tuple[Surface, list[DrawnAOI]] | None = None
        self.progress = ProgressRow()
        self.by_name: dict[str, QAction] = {}
        copying = "Give the selected AOIs, or else all, to other stimuli"
        for name, title, icon_name, work, keys, tip in (
            ("undo", "Undo", "undo", document.undo, "Ctrl+Z", ""),
            ("redo", "Redo", "redo", document.redo, "Ctrl+Y; Ctrl+Shift+Z", ""),
            ("new", "New shape", "plus", canvas.add_in_middle, "N; Ins", ""),
            ("rename", "Rename", "rename-box", canvas.ask_name, "F2", ""),
            ("duplicate", "Duplicate", "content-duplicate", self._duplicate, "Ctrl+D", ""),
            ("delete", "Delete", "trash-can-outline", document.remove, "Del; Backspace", ""),
            ("copy", "Copy", "content-copy", self._copy, "Ctrl+C", ""),
            ("paste", "Paste", "content-paste", self._paste, "Ctrl+V", ""),
            ("all", "Select all", "select-all", self._select_all, "Ctrl+A", ""),
            (
                "grid",
                "Grid…",
                "grid",
                self._ask_grid,
                "G",
                "Divide the selected AOI, or the stimulus, into cells",
            ),
            ("copy to", "Copy to…", "file-multiple-outline", self._ask_targets, "Ctrl+Shift+C", copying),
            ("read", "Read a table…", "tray-arrow-down", self._ask_table, "Ctrl+O", ""),
            ("write", "Write this stimulus's AOIs…", "tray-arrow-up", self._ask_destination, "", ""),
            (
                "write all",
                "Write those of all stimuli…",
                "",
                partial(self._ask_destination, whole=True),
                "",
                "",
            ),
        ):
            self.by_name[name] = action(window, title, icon_name, partial(self._run, name, work), keys, tip)
        window.addActions(list(self.by_name.values()))
        document.watch(self._refresh)
        canvas.mode_changed.connect(self._refresh)
        self.progress.busy_changed.connect(self._refresh)
        self._refresh()

    def _run(self, name: str, work: Callable[[], object]) -> None:
        if not (name in ("undo", "delete") and self._canvas.take_back_corner()):
            self._flush()
            attempt(self._window, work)

    def _refresh(self) -> None:
        document, several = self._document, len(self._library.icons) > 1
        has_corners = bool(self._canvas.corners_px)
        possible = dict.fromkeys(("rename", "duplicate", "copy"), bool(document.selected)) | {
            "delete": bool(document.selected) or has_corners,
            "undo": document.can_undo or has_corners,
            "redo": document.can_redo,
            "paste": self._clipboard is not None,
            "all": bool(document.aois),
            "copy to": bool(document.aois) and several,
            "write": bool(document.aois),
            "write all": several,
        }
        for name, each in self.by_name.items():
            each.setEnabled(document.is_ready and not self.progress.busy and possible.get(name, True))

    def _select_all(self) -> None:
        self._document.select(range(len(self._document.aois)))

    def _duplicate(self) -> None:
        self._add_beside(self._document.chosen)

    def _copy(self) -> None:
        self._clipboard = self._document.surface, self._document.chosen
        self._refresh()

    def _paste(self) -> None:
        if self._clipboard:
            (source, aois), document = self._clipboard, self._document
            aois = [document.surface.taken_from(source, aoi) for aoi in aois]
            if source is document.surface:
                self._add_beside(aois)
            else:
                document.add_copies(
                    self._in_sight({document.stimulus: tuple(aois)}, "Pasted")[document.stimulus]
                )

    def _add_beside(self, aois: list[DrawnAOI]) -> None:
        """Shifted towards the middle, so that each copy is seen and stays on the stimulus."""
        surface = self._document.surface
        inward = np.where(surface.box_px(aois).mean(axis=0) <= surface.content_px.mean(axis=0), 1, -1)
        self._document.add_copies(
            [surface.moved(aoi, inward * _COPY_SHIFT / self._canvas.zoom) for aoi in aois]
        )

    def _ask_grid(self) -> None:
        dialog = GridDialog(self._window, self._document)
        dialog.adjustSize()
        # Over the list, so that the cells can be seen.
        dialog.move(
            self._window.mapToGlobal(self._window.rect().topRight()) - dialog.rect().topRight() + _BELOW_BAR
        )
        dialog.open()

    def _ask_targets(self) -> None:
        document = self._document
        source, aois = document.surface, document.chosen or document.aois
        names = list(dict.fromkeys(aoi.name for aoi in aois))
        # An AOI goes with all its parts.
        aois = [aoi for aoi in document.aois if aoi.name in names]

        def copy(surfaces: Surfaces) -> None:
            copies = {
                name: tuple(each.taken_from(source, aoi) for aoi in aois) for name, each in surfaces.items()
            }
            document.merge(self._in_sight(copies, "Copied"))

        others = {name: each for name, each in self._library.icons.items() if name != document.stimulus}
        what = f"“{names[0]}”" if len(names) == 1 else f"these {len(names)} AOIs"
        CopyDialog(self._window, what, others, lambda chosen: self._with_surfaces(chosen, copy)).open()

    def _in_sight(self, copies: dict[str, Drawn], verb: str) -> dict[str, Drawn]:
        """Leave out the shapes that would lie off their stimulus, and say what happens."""
        surfaces = self._document.surfaces
        kept = {name: tuple(filter(surfaces[name].is_in_sight, aois)) for name, aois in copies.items()}
        lacking = [name for name in copies if len(kept[name]) < len(copies[name])]
        text = f"{verb} {counted(sum(map(len, kept.values())), 'shape')}{_spread(kept, 'to')}."
        if lacking:
            text += f" Those that would lie off the stimulus were left out on: {', '.join(lacking[:8])}"
        # After the change, which clears what was said before.
        QTimer.singleShot(0, self, partial(self.said.emit, text))
        return kept

    def _ask_table(self) -> None:
        def read(path: Path, surfaces: Surfaces) -> None:
            self._document.merge(found := read_table_for(path, surfaces))
            shapes = counted(sum(map(len, found.values())), "shape")
            self.said.emit(f"Read {shapes}{_spread(found, 'for')} from {path.name}.")

        def take(path: Path) -> None:
            names = stimuli_named_in(path, self._library.icons, self._document.stimulus)
            self._with_surfaces(names, partial(read, path))

        tables = "Tables (*.csv *.tsv *.txt *.xlsx *.xls *.ods);;All files (*)"
        choose_file(
            self._window,
            "Read AOIs",
            self._library.folder,
            lambda p: attempt(self._window, partial(take, p)),
            tables,
        )

    def _ask_destination(self, *, whole: bool = False) -> None:
        document = self._document

        def write(path: Path, surfaces: Surfaces) -> None:
            write_aoi_table(path, {name: document.aois_of(name) for name in surfaces})
            self.said.emit(f"Wrote {path}")

        def take(path: Path) -> None:
            self._with_surfaces(self._library.icons if whole else [document.stimulus], partial(write, path))

        name = "drawn-aois.csv" if whole else f"{file_stem(document.stimulus)}-aois.csv"
        choose_destination(self._window, "Write the AOIs", self._library.folder / name, take, {".csv": "CSV"})

    def _with_surfaces(self, names: Iterable[str], use: Callable[[Surfaces], None]) -> None:
        """Load in the background the stimuli that have not been shown yet."""
        wanted, known = list(names), dict(self._document.surfaces)

        def load(job: Job) -> Surfaces:
            loaded: Surfaces = {}
            for done, name in enumerate(takewhile(lambda _: not job.cancel.is_set(), wanted)):
                job.say(f"Opening {name}", done / len(wanted))
                loaded |= load_surfaces(self._library, [name], known)
            return loaded

        def go_on(loaded: Surfaces) -> None:
            if len(loaded) == len(wanted):
                surfaces = {
                    name: self._document.surfaces.setdefault(name, each) for name, each in loaded.items()
                }
                attempt(self._window, partial(use, surfaces))

        if known.keys() >= set(wanted):
            go_on({name: known[name] for name in wanted})
        else:
            self.progress.run(load, go_on)


def _spread(by_stimulus: dict[str, Drawn], preposition: str) -> str:
    names = [name for name, aois in by_stimulus.items() if aois]
    return f" {preposition} {f'{len(names)} stimuli' if len(names) > 1 else f'“{names[0]}”'}" if names else ""
