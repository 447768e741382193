"""What the form or the command line has decided to record."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtGui import QScreen

from gazeway.core.clock import host_time_s
from gazeway.core.errors import GazewayError
from gazeway.core.samples import TrackerInfo
from gazeway.core.screen import Screen
from gazeway.gui.record.monitors import size_px
from gazeway.recording.connection import Connection
from gazeway.recording.preparation import PreparedStudy
from gazeway.recording.session import Recording
from gazeway.recording.specs import Setting, TrackerSpec
from gazeway.sessions.model import ShownStimulus
from gazeway.sessions.recovering.recovery import Interrupted

EVENT_STREAM = "Gazeway"
# Two measurements of one screen differ by this much.
_MEASURING_ERROR = 0.02


@dataclass(frozen=True, eq=False)
class NewSession:
    study: PreparedStudy
    folder: Path
    participant: str
    number: int

    @property
    def stimuli(self) -> Mapping[str, ShownStimulus]:
        return self.study.stimuli

    @property
    def setting(self) -> Setting:
        return Setting(self.study.screen, host_time_s, self.number, self.study.markers)

    def open(self, connection: Connection, keep_video: bool) -> Recording:
        return Recording.new(
            self.study, self.folder, self.participant, self.number, connection, keep_video=keep_video
        )


@dataclass(frozen=True, eq=False)
class ResumedSession:
    interrupted: Interrupted

    @property
    def stimuli(self) -> Mapping[str, ShownStimulus]:
        return self.interrupted.stimuli

    @property
    def folder(self) -> Path:
        return self.interrupted.path.parent

    @property
    def participant(self) -> str:
        return self.interrupted.header.participant

    @property
    def setting(self) -> Setting:
        header = self.interrupted.header
        return Setting(header.screen, host_time_s, header.plan.participant_number, header.markers)

    def open(self, connection: Connection, keep_video: bool) -> Recording:
        return Recording.resumed(self.interrupted, connection, keep_video=keep_video)

    def check_screen(self, screen: Screen) -> None:
        """Refuse a screen other than the session's own, from which all its angles are worked out."""
        own = self.interrupted.header.screen
        sizes_mm = [(each.width_mm, each.height_mm, each.distance_mm) for each in (own, screen)]
        agrees = all(math.isclose(*mm, rel_tol=_MEASURING_ERROR) for mm in zip(*sizes_mm, strict=True))
        if not agrees or screen.size_px != own.size_px:
            raise GazewayError(
                f"The session of {self.participant} was begun on {_described(own)}, and cannot go on with "
                f"{_described(screen)}. Set it up as it was, or record a new session under another id."
            )

    def wrong_tracker(self, info: TrackerInfo) -> str:
        """Say so if this is not the session's tracker, lest a slip mix simulated gaze into a real session."""
        begun_with = self.interrupted.header.tracker
        # What a name has in brackets, such as a version, may change.
        if len({(each.name.partition(" (")[0], each.simulated) for each in (info, begun_with)}) == 1:
            return ""
        return (
            f'The session of {self.participant} was begun with the tracker "{begun_with.name}". '
            f'Choose that one in place of "{info.name}" to resume it.'
        )


@dataclass(frozen=True, eq=False)
class Launch:
    session: NewSession | ResumedSession
    tracker: TrackerSpec
    monitor: QScreen | None  # None where there is no display
    unattended: bool = False
    keep_video: bool = False
    send_events: bool = False

    @property
    def is_watched(self) -> bool:
        """Whether anybody could see the operator's window."""
        return self.monitor is not None or not self.unattended

    def __post_init__(self) -> None:
        if self.monitor is not None:
            check_resolution(self.monitor, self.session.setting.screen.size_px)


def _described(screen: Screen) -> str:
    size = f"{screen.width_px}x{screen.height_px} px and {screen.width_mm:.0f}x{screen.height_mm:.0f} mm"
    return f"a screen of {size}, {screen.distance_mm:.0f} mm away"


def check_resolution(monitor: QScreen, wanted_px: tuple[int, int]) -> None:
    if size_px(monitor) != wanted_px:
        raise GazewayError(
            "This session needs a screen of {}x{} px, and the chosen monitor has {}x{} px. "
            "Choose another monitor, or change its resolution.".format(*wanted_px, *size_px(monitor))
        )
