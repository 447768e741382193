"""A copy of a session to share. It is built anew from what is allowed, as deleted data stays in a file."""

import re
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

from gazeway.core.arrays import Rows
from gazeway.core.files import saving
from gazeway.core.plan import Plan, PlannedPhase, PlannedTrial
from gazeway.core.samples import TrackerInfo
from gazeway.sessions import events
from gazeway.sessions.filenames import session_path
from gazeway.sessions.format.datasets import conform
from gazeway.sessions.format.journal import Entry, WallClockRead, encode_entry
from gazeway.sessions.format.layout import IMPORTED_FIXATIONS, STREAMS
from gazeway.sessions.format.timeline import PartClock, place_parts
from gazeway.sessions.model import Header, ShownStimulus
from gazeway.sessions.opening import open_session
from gazeway.sessions.reader import read_session
from gazeway.sessions.recovering.joining import join
from gazeway.sessions.recovering.sources import PartInfo, PartSource, soundly_timed, sources_of_session
from gazeway.sessions.writing.disk import draft_of, rename_new
from gazeway.sessions.writing.imported import check_free, front_of

_STREAMS = ("samples", "marker_frames", IMPORTED_FIXATIONS)
_EVENTS = (
    events.TrialStarted
    | events.TrialEnded
    | events.TrialResumed
    | events.TrialSetAside
    | events.StepFinished
    | events.PhaseStarted
    | events.PhaseEnded
    | events.ViewChanged
    | events.Responded
    | events.WayDrawn
    | events.ConsentDeclined
    | events.CameraSeen
    | events.MessagesSkipped
    | events.ValidationEvent
)
# Other tools name a trial by its picture's whole path or address.
_FOLDERS = re.compile(r"(?:\b[A-Za-z]:[\\/]|\w+://|(?<!\S)[.~]*[\\/](?=\S)|[^\s\\]+\\)(?:.*[\\/])?")
# What follows a page's name in an address often says who asked for it. "Where?" and "Trial #3" have none.
_QUERY = re.compile(r"\?\S.*|[#;&][^\s=]+=.*", re.DOTALL)
_FRAGMENT = re.compile(r"(\w+://[^#]*)#.*", re.DOTALL)
_LOGIN = re.compile(r"(?<=://)[^/]*@")


def copy_anonymously(path: Path, out: Path, participant: str | None = None) -> None:
    """Write a copy to share as the new file `out`. Times from the first sample stay as they are.

    An import's id came from another tool's file, or from its name, so the copy takes that of `out` instead.
    """
    session = read_session(path)
    if participant is None and session.header.imported_from:
        participant = out.stem
    if participant is not None:
        session_path(out.parent, participant)  # refuses what cannot be an id
    names = _bare_names(session.stimuli)
    stimuli = {
        names[name]: ShownStimulus(replace(shown.stimulus, name=names[name]), shown.picture_png)
        for name, shown in session.stimuli.items()
    }
    header = _header(session.header, participant, names)
    with open_session(path) as file, front_of(header, stimuli) as front:
        sources = list(map(soundly_timed, sources_of_session(file)))
        clocks, session_id = place_parts(sources), uuid.uuid4().hex
        parts = [
            _part(source, front, session_id, clock, clocks[0].start_ms)
            for source, clock in zip(sources, clocks, strict=True)
        ]
        with saving(out), draft_of(out) as draft:
            check_free(out)
            join(parts, draft)
            rename_new(draft, out)


def _bare_names(names: Iterable[str]) -> dict[str, str]:
    """Each name without what a path or an address adds to it. Names that differed still do."""

    def shortened(name: str) -> str:
        # The folders go last, as a query may hold slashes too.
        return _FOLDERS.sub("", _LOGIN.sub("", _FRAGMENT.sub(r"\1", _QUERY.sub("", name)))).strip()

    short = {name: shortened(name) for name in names}
    taken = {name for name in short if short[name] == name}
    for name in [name for name in short if name not in taken]:
        while not short[name] or short[name] in taken:
            short[name] = f"_{short[name]}"
        taken.add(short[name])
    return short


def _tracker(tracker: TrackerInfo) -> TrackerInfo:
    """A tracker's name may hold its serial number, or a computer's name or address."""
    return TrackerInfo(
        "undisclosed", tracker.gaze_frame, tracker.rate_hz, tracker.pupil_unit, tracker.simulated
    )


def _header(header: Header, participant: str | None, stimulus_names: dict[str, str]) -> Header:
    plan = header.plan
    names = _bare_names(trial.name for trial in plan.trials)
    phase_names = _bare_names(phase.name for trial in plan.trials for phase in trial.phases)
    trials = tuple(
        PlannedTrial(
            names[trial.name],
            stimulus_names.get(trial.stimulus, ""),
            tuple(
                PlannedPhase(
                    phase_names[each.name], each.task, each.duration_s, each.until, pan_zoom=each.pan_zoom
                )
                for each in trial.phases
            ),
            trial.block,
            trial.practice,
            factors=trial.factors,
            target=trial.target,
            way=trial.way,
            cross_s=trial.cross_s,
            cross_waits=trial.cross_waits,
        )
        for trial in plan.trials
    )
    # The number would lead from a new id back to the list of participants.
    number = plan.participant_number if participant is None else 1
    plan = Plan(
        plan.title,
        trials,
        number,
        plan.condition,
        fixation_method=plan.fixation_method,
        validation=plan.validation,
        language=plan.language,
    )
    return Header(
        participant or header.participant,
        header.screen,
        _tracker(header.tracker),
        plan,
        "",
        header.markers,
        header.imported_from,
        anonymous=True,
    )


def _part(
    source: PartSource, front: h5py.File, session_id: str, clock: PartClock, first_ms: float
) -> PartSource:
    """Any clock may be Unix time, so the host's starts anew and the device's is left out."""
    zero_s, since_first_part_s = clock.origin_host_s, (clock.start_ms - first_ms) / 1000

    def blocks(stream: str) -> Iterator[Rows]:
        for block in source.blocks(stream) if stream in _STREAMS else ():
            rows = conform(block, np.dtype([("sequence", "i8"), *STREAMS[stream].descr]))
            rows["host_time_s"] -= zero_s
            if stream == "samples":
                rows["arrival_time_s"] -= zero_s
                rows["device_time_s"] = np.nan
            yield rows

    entries: list[Entry] = [
        WallClockRead(time_s, since_first_part_s + (time_s - clock.first_host_s))
        for time_s in (clock.first_host_s, clock.last_host_s)
    ]
    entries += _allowed(source.entries)
    journal = b"".join(encode_entry(replace(each, host_time_s=each.host_time_s - zero_s)) for each in entries)
    old = source.info
    info = PartInfo(
        session_id, uuid.uuid4().hex, old.number, 0.0, old.software_version, _tracker(old.tracker)
    )
    return PartSource(front, info, journal, blocks)


def _allowed(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Without free text or typed answers. The reasons of gaps, which tell them apart, become numbers."""
    reasons: dict[str, str] = {}
    for entry in entries:
        if isinstance(entry, _EVENTS):
            yield entry
        elif isinstance(entry, events.Answered):
            yield entry if entry.kind == "choice" else replace(entry, answer="")
        elif isinstance(entry, events.Calibrated):
            yield replace(entry, text="")
        elif isinstance(entry, events.GapStarted | events.GapEnded):
            yield replace(entry, reason=reasons.setdefault(entry.reason, f"reason {len(reasons) + 1}"))
