"""The files that a tracker records by itself during a session, such as an EyeLink's EDF."""

from pathlib import Path

from gazeway.core.errors import GazewayError
from gazeway.sessions.events import Noted
from gazeway.sessions.writing.writer import SessionWriter
from gazeway.trackers.protocol import SelfRecording


class TrackerFiles:
    """An Outlet for trial events. It notes each file's name in the session, so that a crash loses none."""

    def __init__(self, tracker: SelfRecording, writer: SessionWriter) -> None:
        self._tracker, self._writer = tracker, writer
        self._noted = 0

    def send(self, text: str, host_time_s: float) -> None:
        for name in self._tracker.own_files[self._noted :]:
            self._writer.add(Noted(host_time_s, f"The tracker's own computer records into {name}."))
            self._noted += 1
        self._tracker.send(text, host_time_s)

    def left_behind(self) -> str:
        """What to tell the operator of files that are not to be fetched, as consent was declined."""
        names = ", ".join(self._tracker.own_files)
        return names and f"The tracker's own computer still holds {names}. Delete it there."

    def fetch(self, session: Path) -> str:
        """Copy them beside the saved session. Returns what went wrong, or nothing."""
        try:
            self._tracker.fetch_files(session)
        except GazewayError as error:
            return str(error)
        return ""
