"""Keeps the model's sessions and results up with the user's choices, off the GUI thread."""

from functools import lru_cache

from PySide6.QtCore import QObject

from gazeway.analysis.aoi.hits import Hits
from gazeway.analysis.edits.making import unfit_text
from gazeway.analysis.gaze.fingerprint import fingerprint
from gazeway.analysis.gaze.scene import SceneVideo
from gazeway.analysis.results import analyze_trial
from gazeway.analysis.session_quality import session_quality
from gazeway.analysis.settings import AUTO, Settings
from gazeway.exports.overlays import nothing_to_show, offered_methods, trial_overlays
from gazeway.gui.analyze.in_memory import session_at
from gazeway.gui.analyze.model import Inspection, Listing, Model, TrialKey
from gazeway.gui.jobs import Latest, run_in_background
from gazeway.gui.widgets import explain
from gazeway.rendering.canvas import png_image


class Loader(QObject):
    """Reads the open files and analyses the current trial.

    Only the current session's samples stay in memory.
    """

    def __init__(self, model: Model, parent: QObject) -> None:
        super().__init__(parent)
        self._model = model
        self._reading = False
        self._analysis = Latest(self)
        # Holding it keeps it in memory for the others too.
        self._session = lru_cache(maxsize=1)(session_at)
        self._picture = lru_cache(maxsize=1)(png_image)
        self._fitting: object = None
        model.watch("unread", self._read_next)
        model.watch("current settings methods", self._analyze)

    @property
    def progress(self) -> tuple[str, float]:
        """What is being done, and the share of it that is done."""
        state, (text, share) = self._model.state, self._analysis.job.said
        if (state.computing and text) or not state.unread:
            return text, share
        read, count = len(state.sessions), len(state.sessions) + len(state.unread)
        return f"Opening session {read + 1} of {count}", read / count

    def _read_next(self) -> None:
        if self._reading or not self._model.state.unread:
            return
        path = self._model.state.unread[0]

        def enter(listing: Listing | str) -> None:
            self._model.add(path, listing)
            self._reading = False
            self._read_next()

        self._reading = True
        run_in_background(self, lambda: Listing.of(session_at(path)), enter, lambda e: enter(explain(e)))

    def _analyze(self) -> None:
        model, state = self._model, self._model.state
        key = state.current
        # Another trial of the same session builds on the work that is under way.
        fitting, self._fitting = self._fitting, key and (key.path, state.settings)
        if fitting != self._fitting:
            self._analysis.cancel()
        if key is None:
            self._session.cache_clear()
            model.show(None)
            return
        model.change(computing=True)
        self._analysis.run(
            lambda: self._inspect(key, state.settings, state.methods),
            model.show,
            lambda error: model.show(None, explain(error)),
        )

    def _inspect(self, key: TrialKey, settings: Settings, methods: tuple[str, ...]) -> Inspection:
        session = self._session(key.path)
        trial = next(trial for trial in session.trials if trial.number == key.number)
        result = analyze_trial(session, trial, settings)
        if not set(methods) <= set(offered_methods(result)):
            methods = (AUTO,)
        return Inspection(
            key,
            result,
            trial_overlays(result, methods),
            session_quality(session, settings),
            Hits([result], methods[-1:]),
            " ".join(filter(None, [nothing_to_show(result), unfit_text(result)])),
            fingerprint(session, trial),
            SceneVideo(session, settings.camera) if session.has_video else None,
            self._picture(result.shown.picture_png),
        )
