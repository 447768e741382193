"""Events as lines of JSON: the raw record from which a session's small tables are derived."""

import json
from dataclasses import dataclass

from gazeway.core.errors import GazewayError
from gazeway.core.samples import ClockJump, ClockOffset
from gazeway.sessions import events
from gazeway.sessions.format.values import fields_of, restore, to_json


@dataclass(frozen=True)
class WallClockRead:
    """One moment on both clocks. It anchors a part, as the host clock starts anew with the computer."""

    host_time_s: float
    unix_time_s: float


Entry = events.Event | WallClockRead

# The stored names, which stay when a class is renamed.
ENTRIES: dict[str, type[Entry]] = {
    "wall_clock_read": WallClockRead,
    "trial_started": events.TrialStarted,
    "trial_ended": events.TrialEnded,
    "phase_started": events.PhaseStarted,
    "phase_ended": events.PhaseEnded,
    "view_changed": events.ViewChanged,
    "responded": events.Responded,
    "answered": events.Answered,
    "way_drawn": events.WayDrawn,
    "consent_declined": events.ConsentDeclined,
    "noted": events.Noted,
    "gap_started": events.GapStarted,
    "gap_ended": events.GapEnded,
    "clock_offset": ClockOffset,
    "clock_jump": ClockJump,
    "trial_set_aside": events.TrialSetAside,
    "trial_resumed": events.TrialResumed,
    "step_finished": events.StepFinished,
    "camera_seen": events.CameraSeen,
    "messages_skipped": events.MessagesSkipped,
    "calibrated": events.Calibrated,
    "validation_started": events.ValidationStarted,
    "target_shown": events.TargetShown,
    "validation_ended": events.ValidationEnded,
    "validation_judged": events.ValidationJudged,
}
_NAMES = {kind: name for name, kind in ENTRIES.items()}


def encode_entry(entry: Entry) -> bytes:
    return to_json({"event": _NAMES[type(entry)], **fields_of(entry)}).encode() + b"\n"


def decode_journal(journal: bytes) -> list[Entry]:
    entries = []
    for stored in map(json.loads, journal.splitlines()):
        if stored["event"] not in ENTRIES:
            raise GazewayError("This recording was made by a newer Gazeway. Update Gazeway to go on with it.")
        entries.append(restore(ENTRIES[stored["event"]], stored))
    return entries
