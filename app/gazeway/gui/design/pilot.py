"""One trial or the whole study, run with the mouse as a participant would meet it."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QScreen

from gazeway.core.clock import host_time_s
from gazeway.core.errors import GazewayError
from gazeway.experiment.draft import Draft
from gazeway.gui.design.checking import in_plain_words
from gazeway.gui.design.saving import save_for_pilot
from gazeway.gui.jobs import run_in_background
from gazeway.gui.record import monitors
from gazeway.gui.record.live import LiveSession
from gazeway.gui.record.participant import ParticipantWindow
from gazeway.recording.connection import Connection
from gazeway.recording.preparation import prepare_study
from gazeway.recording.session import Recording
from gazeway.recording.specs import Setting, parse_spec


class Pilot(QObject):
    """Its sessions lie in a temporary folder, so they never mix with a real study's."""

    # The session's path or None, and what went wrong or "".
    ended = Signal(object, str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_running = False
        self.live: LiveSession | None = None
        self._stop_wanted = False
        self._folder: TemporaryDirectory[str] | None = None
        self._count = 0

    def start(self, study: Draft, monitor: QScreen, number: int = 1) -> None:
        """`study` is the pilot's own copy. It runs as for the participant of this number."""

        def work() -> Recording:
            folder = save_for_pilot(study, within)
            prepared = prepare_study(study.file, screen)
            setting = Setting(screen, host_time_s)
            connection = Connection(parse_spec("mouse").build(setting), setting).start()
            try:
                return Recording.new(prepared, folder, f"pilot-{self._count}", number, connection)
            except GazewayError:
                connection.close()
                raise

        self._folder = self._folder or TemporaryDirectory(prefix="gazeway-pilot-", ignore_cleanup_errors=True)
        within = self._folder.name
        screen = monitors.likely_screen(monitor)
        self.is_running, self._stop_wanted = True, False
        self._count += 1
        run_in_background(self, work, partial(self._run, monitor), partial(self._end, ""))

    def stop(self) -> None:
        self._stop_wanted = True
        if self.live:
            self.live.runner.stop()

    def _run(self, monitor: QScreen, recording: Recording) -> None:
        self.live = live = LiveSession(recording, ParticipantWindow(monitor, recording.header.screen), self)
        # Nobody else is at the keyboard, so Esc is enough.
        live.keyboard.commanded.connect(lambda key: self.stop() if key in ("cancel", "stop") else None)
        live.window.close_requested.connect(self.stop)
        live.made_way.connect(self.stop)
        live.ended.connect(partial(self._save, live))
        live.start()
        if self._stop_wanted:
            self.stop()

    def _save(self, live: LiveSession) -> None:
        self.live = None
        live.deleteLater()
        end = partial(self._end, live.recording.failure or live.trouble)
        run_in_background(self, live.recording.finish, end, end)

    def _end(self, trouble: str, result: Path | Exception) -> None:
        self.is_running = False
        if isinstance(result, Exception):
            self.ended.emit(None, in_plain_words(result))
        else:
            self.ended.emit(result, trouble)
