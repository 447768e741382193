"""Keeps the settings on screen, the folder's study file and the inclusion in step."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from gazeway.analysis.settings import Settings
from gazeway.analysis.study.file import STUDY_FILE, load_study, save_study, study_of
from gazeway.analysis.study.inclusion import Entry, Inclusion
from gazeway.analysis.study.run import read_inclusion
from gazeway.analysis.study.selection import Selection
from gazeway.analysis.study.workers import Fault
from gazeway.core.errors import GazewayError
from gazeway.gui.analyze.model import Model
from gazeway.gui.jobs import Latest
from gazeway.gui.widgets import explain, show_error
from gazeway.sessions.reader import find_sessions


def _stored(folder: Path) -> bytes | None:
    with suppress(OSError):
        return (folder / STUDY_FILE).read_bytes()
    return None


def _judge(
    folder: Path, settings: Settings, read: Sequence[Entry | Fault] | None, cancel: Event
) -> Inclusion:
    inclusion = (
        read_inclusion(folder, settings, cancel=cancel)
        if read is None
        else Inclusion(read, settings.selection)
    )
    # Asking makes the tables, which must not be left to the GUI thread.
    _ = inclusion.grid
    return inclusion


class StudyController(QObject):
    """The open sessions are a study for as long as they are exactly those of the opened folder."""

    def __init__(self, model: Model, parent: QWidget) -> None:
        super().__init__(parent)
        self._model, self._parent = model, parent
        self._jobs = Latest(self)
        self._paths: set[Path] = set()
        self._saved = Settings()
        self._stored: bytes | None = None
        self._basis: object = None
        self._selection = Selection()
        self._read: Sequence[Entry | Fault] | None = None
        model.watch("settings", self._save)
        model.watch("study settings unread sessions", self._judge)

    def open_study(self, folder: Path, trial: str = "") -> None:
        """In place of what is open."""
        model, paths = self._model, find_sessions(folder)
        model.close(model.state.paths)
        try:
            stored, settings = _stored(folder), load_study(folder)
        except GazewayError as error:
            show_error(self._parent, f"{error}\n\nThe sessions open with the defaults, and not as a study.")
            model.change(settings=Settings())
            model.open(paths, enter=True, trial=trial)
            return
        model.change(settings=settings)
        model.open(paths, enter=True, trial=trial)
        self._begin(folder, settings, stored)

    def open_sessions(self, paths: list[Path], *, enter: bool = False, trial: str = "") -> None:
        """Those of another folder bring its study file's settings, as they do on the command line."""
        model, state = self._model, self._model.state
        before = state.paths
        if {path.parent for path in paths} - {path.parent for path in before}:
            settings = replace(state.settings, selection=Selection())
            # What was drawn or mended in a closed folder is not meant for namesakes in another.
            settings = settings if before else replace(settings, aois={}, edits=())
            if any(_stored(folder) for folder in {path.parent for path in (*before, *paths)}):
                try:
                    settings = study_of([*before, *paths])
                except GazewayError as error:
                    show_error(
                        self._parent, f"{error}\n\nThe parameters on screen stay, with no exclusions by hand."
                    )
            model.change(study=None, settings=settings)
        elif state.study:
            self._paths |= set(paths) & set(find_sessions(state.study))
        model.open(paths, enter=enter, trial=trial)

    def adopt(self, folder: Path) -> None:
        """Make a study of a new folder whose sessions are open already, if no others are."""
        state = self._model.state
        if set(state.paths) == set(find_sessions(folder)):
            self._begin(folder, Settings(), None)
            self._save()

    def _begin(self, folder: Path, saved: Settings, stored: bytes | None) -> None:
        state = self._model.state
        self._paths, self._saved, self._stored = set(state.paths), saved, stored
        self._model.change(study=folder, unsaved="")

    def _save(self) -> None:
        model, state = self._model, self._model.state
        if state.study is None:
            return
        try:
            if state.settings != self._saved and (stored := _stored(state.study)) not in (self._stored, None):
                self._saved, self._stored = load_study(state.study), stored
                model.change(settings=self._saved)
                changed = f"{STUDY_FILE} was changed outside this window, and has been read again."
                show_error(self._parent, f"{changed} Make your last change once more.")
            elif state.settings != self._saved:
                save_study(state.study, state.settings)
                self._saved, self._stored = state.settings, _stored(state.study)
        except GazewayError as error:
            model.change(unsaved=f"Your changes hold in this window, but are not saved. {error}")
        else:
            model.change(unsaved="")

    def _judge(self) -> None:
        model, state, settings = self._model, self._model.state, self._model.state.settings
        if state.study and set(state.paths) != self._paths:
            model.change(study=None, unsaved="")
            return
        ready = state.study and not state.unread
        basis = (
            (state.study, state.sessions, settings.correction, settings.camera, settings.limits)
            if ready
            else None
        )
        if (basis, settings.selection) == (self._basis, self._selection):
            return
        self._read = self._read if basis == self._basis else None
        self._basis, self._selection = basis, settings.selection
        self._jobs.cancel()
        model.change(inclusion=None)
        if state.study and ready:
            work = partial(_judge, state.study, settings, self._read, self._jobs.job.cancel)
            self._jobs.run(work, self._enter, self._fail)

    def _enter(self, inclusion: Inclusion) -> None:
        self._read = inclusion.read
        if {each.path for each in inclusion.read} == self._paths or self._model.state.study is None:
            self._model.change(inclusion=inclusion)
        else:
            self.open_study(self._model.state.study)  # The folder has gained or lost a session.

    def _fail(self, error: Exception) -> None:
        self._model.change(study=None)
        show_error(self._parent, explain(error))
