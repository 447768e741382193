"""The Export menu: everything that `gazeway export` writes, with the parameters on screen."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from gazeway.analysis.results import Results
from gazeway.analysis.tables.registry import TABLES
from gazeway.core.progress import report
from gazeway.core.tables import write_csv
from gazeway.exports.files import EXPORTS, OF_A_TRIAL, check_ending, export_session
from gazeway.exports.gis import GIS_ENDINGS
from gazeway.exports.pictures import save_overlay
from gazeway.gui.analyze.in_memory import session_at
from gazeway.gui.analyze.model import Model, State, TrialKey
from gazeway.gui.asking import TextQuestion
from gazeway.gui.choosing import choose_destination, choose_folder
from gazeway.gui.progress import ProgressRows
from gazeway.gui.widgets import action
from gazeway.stimuli.maps import MapStimulus

# Each export's title, its icon and its keys.
_OFFERS = {
    "overlay": ("This trial's &overlay…", "image-outline", "Ctrl+E"),
    "replay": ("This trial's replay as a &video…", "movie-open-outline", ""),
    "scene_video": ("This trial's s&cene video…", "video-outline", ""),
    **{name: (f"{table.title}…", "", "Ctrl+Shift+E" * (name == "matches")) for name, table in TABLES.items()},
    "scan_paths": ("Scan paths for a &GIS…", "vector-polyline", ""),
    "session": ("Session with its &results…", "database-outline", ""),
    "bids": ("Add to a &BIDS data set…", "folder-outline", ""),
    "anonymous": ("Anon&ymous copy…", "incognito", ""),
}
# Offered only for a session with a trial on this class of stimulus.
_NEEDS = {"scan_paths": MapStimulus, **{name: table.needs for name, table in TABLES.items()}}
_SEPARATED = ("samples", "aois", "trials", "regions", "scan_paths")
_VIDEOS = ("replay", "scene_video")
_FORMATS = {".mp4": "MP4 video", ".parquet": "Parquet", ".gpkg": "GeoPackage", ".geojson": "GeoJSON"}


class ExportMenu(QMenu):
    said = Signal(str)

    def __init__(self, model: Model, parent: QWidget) -> None:
        super().__init__("&Export", parent)
        self._model, self._parent = model, parent
        self._folder = Path.cwd()
        # The workspace shows it.
        self.progress = ProgressRows()
        for what, (title, icon_name, keys) in _OFFERS.items():
            if what in _SEPARATED:
                self.addSeparator()
            offer = action(self, title, icon_name, partial(self._offer, what), keys)
            offer.setData(what)
            self.addAction(offer)
        model.watch("current", self._refresh)

    def save_table(self, table: pd.DataFrame, name: str) -> None:
        self.ask("Save the table", name, (".csv",), partial(write_csv, table))

    def _refresh(self) -> None:
        state = self._model.state
        for each in filter(QAction.data, self.actions()):
            kind = _NEEDS.get(each.data())
            each.setVisible(
                kind is None or (state.current is not None and state.current.path in state.having(kind))
            )
            each.setEnabled(state.current is not None)
            if each.data() == "scene_video":
                listing = state.listings.get(state.current.path) if state.current else None
                each.setVisible(bool(listing and listing.has_video))

    def _offer(self, what: str) -> None:
        state = self._model.state
        if (key := state.current) is None:
            return
        listing = state.listings[key.path]
        trial = next(trial for trial in listing.trials if trial.number == key.number)
        on_show = tuple(filter(None, state.inspection.overlays)) if state.inspection else ()

        def write(out: Path, new_id: str | None = None) -> None:
            results = Results(session_at(key.path), self._model.state.settings)
            if what == "overlay":
                save_overlay(
                    results.trial(trial.number), on_show or state.methods, out, state.layers, state.span_ms
                )
            else:
                export_session(results, what, out, methods=state.methods, participant=new_id)

        name = f"{key.path.stem}-{trial.name if what in OF_A_TRIAL else what}" + "-scene" * (
            what == "scene_video"
        )
        title = f"Export {what.replace('_', ' ')} of {listing.header.participant}"
        endings = tuple(each for each in EXPORTS[what] if listing.has(MapStimulus) or each not in GIS_ENDINGS)

        def name_copy(new_id: str) -> None:
            self.ask(title, new_id or "anonymous", endings, partial(write, new_id=new_id or None))

        if what == "anonymous":
            header = listing.header
            otherwise = "use the new file's name" if header.imported_from else f"keep {header.participant}"
            question = f"The copy has no dates, notes or video. Give it a new id, or none to {otherwise}."
            TextQuestion(self._parent, "Make a copy", question, name_copy, required=False)
        elif what in _VIDEOS:
            method = (on_show or state.methods)[-1]
            self.ask(title, name, endings, partial(self._write_video, what, state, key, method))
        else:
            self.ask(title, name, endings, write)

    def _write_video(self, what: str, state: State, key: TrialKey, method: str, out: Path) -> None:
        """With the phase, layers, speed and trail on screen."""
        # The encoder takes a while to load.
        from gazeway.exports.video import ReplayStyle, save_replay, save_scene_video

        check_ending(what, out)
        results = Results(session_at(key.path), state.settings, [key.number])
        look = ReplayStyle(state.layers, state.span_ms, state.speed, state.trail_ms, state.faded)
        progress = partial(report, "Drawing the frames")
        if what == "replay":
            save_replay(results.trials[0], out, method, look, progress)
        else:
            save_scene_video(
                results.session, results.trials[0].trial, out, state.settings.camera, look, progress
            )

    def ask(self, title: str, name: str, endings: tuple[str, ...], write: Callable[[Path], None]) -> None:
        """Ask where to save, and write there in the background."""
        take = partial(self._write, write=write)
        if formats := {ending: _FORMATS.get(ending, ending[1:].upper()) for ending in endings}:
            offered = self._folder / (re.sub(r"[^\w-]+", "-", name) + endings[0])
            choose_destination(self._parent, title, offered, take, formats)
        else:
            choose_folder(self._parent, title, self._folder, take)

    def _write(self, out: Path, write: Callable[[Path], None]) -> None:
        self._folder = out.parent
        self.said.emit("")
        row = self.progress.add(f"Writing {out.name}")
        row.cancelled.connect(lambda: self.said.emit(f"{out.name} was not written."))
        row.run(lambda job: job.do(partial(write, out)), lambda _: self.said.emit(f"Saved {out}"))
