"""Turns drafts into edits, keeps them in the study file, and takes them back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from gazeway.analysis.edits.making import make_reassignment, make_shift, replaced_by
from gazeway.analysis.edits.model import Edit, in_order
from gazeway.analysis.settings import Settings
from gazeway.analysis.study.file import STUDY_FILE, load_study, save_study
from gazeway.core.errors import GazewayError
from gazeway.gui.analyze.drafts import ReassignDraft, ShiftDraft
from gazeway.gui.analyze.model import Model, TrialKey
from gazeway.gui.widgets import action


@dataclass(frozen=True)
class _Change:
    """One step of the history. It names only its own edits, so it holds whatever else has changed."""

    key: TrialKey
    added: Sequence[Edit]
    removed: Sequence[Edit]

    @property
    def inverse(self) -> "_Change":
        return _Change(self.key, self.removed, self.added)

    def applied_to(self, settings: Settings) -> Settings:
        edits = list(settings.edits)
        for edit in self.removed:
            if edit in edits:
                edits.remove(edit)
        return replace(settings, edits=in_order([*edits, *self.added]))


class Mender(QObject):
    said = Signal(str)

    def __init__(self, model: Model, parent: QWidget) -> None:
        super().__init__(parent)
        self._model = model
        self._done: list[_Change] = []
        self._undone: list[_Change] = []
        self.reassign = action(
            parent, "Reassign…", "target", self._begin_reassigning, "R", "Say what a fixation was on"
        )
        self.shift = action(
            parent, "Shift…", "arrow-all", self._begin_shifting, "S", "Move the gaze of a trial or a stretch"
        )
        self.undo = action(parent, "Undo the edit", "undo", self._undo, "Ctrl+Z")
        self.redo = action(parent, "Redo the edit", "redo", self._redo, "Ctrl+Shift+Z; Ctrl+Y")
        model.watch("current inspection phase sessions", self._offer)

    def keep(self, reason: str) -> None:
        """Make an edit of the draft."""
        inspection, draft = self._model.state.inspection, self._model.state.draft
        if inspection is None or draft is None:
            return
        result, own = inspection.result, inspection.fingerprint
        if isinstance(draft, ShiftDraft):
            edit: Edit = make_shift(result, own, draft.first, draft.last, draft.by_px, reason)
            replaced = []
        else:
            edit = make_reassignment(result, own, draft.fixation, draft.aoi, reason)
            replaced = replaced_by(result, draft.fixation, draft.aoi)
        self._do(_Change(inspection.key, [edit], replaced), "The edit is kept")

    def remove(self, edit: Edit) -> None:
        if inspection := self._model.state.inspection:
            self._do(_Change(inspection.key, [], [edit]), "The edit is taken back")

    def _begin_reassigning(self) -> None:
        state = self._model.state
        if state.inspection and state.selected is not None:
            result = state.inspection.result
            xy_px = result.fixations.xy_px[state.selected]
            self._model.draft(ReassignDraft.near(result, state.selected, xy_px))
        else:
            self.said.emit("First click the fixation to reassign, or select it with ← and →.")

    def _begin_shifting(self) -> None:
        if len(shown := self._model.state.fixations()):
            self._model.draft(ShiftDraft(int(shown[0]), int(shown[-1])))

    def _do(self, change: _Change, text: str) -> None:
        self._done.append(change)
        self._undone.clear()
        self._apply(change, text)

    def _undo(self) -> None:
        self._undone.append(change := self._done.pop())
        self._apply(change.inverse, "Undone")

    def _redo(self) -> None:
        self._done.append(change := self._undone.pop())
        self._apply(change, "Redone")

    def _apply(self, change: _Change, text: str) -> None:
        """A study saves its own settings. A single session's edit goes into its folder's study file."""
        model, folder = self._model, change.key.path.parent
        model.change(draft=None, current=change.key, settings=change.applied_to(model.state.settings))
        if model.state.study is None:
            try:
                save_study(folder, change.applied_to(load_study(folder)))
            except GazewayError as error:
                model.change(unsaved=f"Your edit holds in this window, but is not saved. {error}")
            else:
                model.change(unsaved="")
        self.said.emit("" if model.state.unsaved else f"{text}, and {STUDY_FILE} is saved.")
        self._offer()

    def _offer(self) -> None:
        state = self._model.state
        for history in (self._done, self._undone):
            history[:] = [each for each in history if each.key.path in state.sessions]
        for each in (self.reassign, self.shift):
            each.setEnabled(state.mendable)
        self.undo.setEnabled(bool(self._done))
        self.redo.setEnabled(bool(self._undone))
