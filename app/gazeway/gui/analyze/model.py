"""What the Analyze workspace shows, apart from any widget."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtGui import QImage

from gazeway.analysis.aoi.hits import Hits
from gazeway.analysis.gaze.scene import SceneVideo
from gazeway.analysis.session_quality import SessionQuality
from gazeway.analysis.settings import AUTO, Settings
from gazeway.analysis.states import StateStudy
from gazeway.analysis.study.inclusion import Inclusion
from gazeway.analysis.trials import TrialResult
from gazeway.analysis.windows import SessionWindows
from gazeway.core.arrays import Floats, Ints
from gazeway.gui.analyze.drafts import EditDraft, ShiftDraft
from gazeway.rendering.map_overlay import MapOverlay
from gazeway.rendering.overlay import ALWAYS, Layers, Moving, Overlay, Span
from gazeway.rendering.replay import trail_span
from gazeway.sessions.model import Gap, Header, Note, Session, Trial
from gazeway.sessions.opening import stimulus_classes
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.pictures import PictureStimulus


@dataclass(frozen=True, eq=False)
class Listing:
    """What is kept of an open session: no samples and no stimuli."""

    header: Header
    complete: bool
    trials: tuple[Trial, ...]
    notes: tuple[Note, ...]
    gaps: tuple[Gap, ...]
    # The class of each stimulus, by its name.
    kinds: Mapping[str, type]
    # The pictures whose own size the session does not know.
    unsized: frozenset[str]
    has_video: bool

    @classmethod
    def of(cls, session: Session) -> "Listing":
        kinds = stimulus_classes(session.path)
        pictures = {name: session.stimuli[name].stimulus for name in kinds if kinds[name] is PictureStimulus}
        unsized = frozenset(
            name
            for name, each in pictures.items()
            if isinstance(each, PictureStimulus) and each.size_px is None
        )
        return cls(
            session.header,
            session.complete,
            session.trials,
            session.notes,
            session.gaps,
            kinds,
            unsized,
            session.has_video,
        )

    def has(self, kind: type) -> bool:
        return any(self.kinds.get(trial.stimulus) is kind for trial in self.trials)


class TrialKey(NamedTuple):
    path: Path
    number: int


@dataclass(frozen=True, eq=False)
class Inspection:
    """An analysed trial, with an overlay for each view: a map has one for each method on screen."""

    key: TrialKey
    result: TrialResult
    overlays: Mapping[str, Overlay]
    quality: SessionQuality
    # By the last method on screen.
    hits: Hits
    notice: str
    fingerprint: bytes | None
    video: SceneVideo | None
    # The screen as the participant saw it.
    picture: QImage

    @property
    def moving(self) -> Moving | None:
        return next(iter(self.overlays.values())).moving


@dataclass(frozen=True, eq=False)
class Highlight:
    """Parts of the stimulus that the user has picked out: a segment, an item, an interval's regions."""

    parts_px: Sequence[Floats]
    text: str = ""
    # The time to which it belongs, if any. The gaze outside it is drawn faintly.
    span_ms: Span | None = None


@dataclass(frozen=True, eq=False)
class Learned:
    """The states in the open sessions' catalog trials."""

    sessions: tuple[SessionWindows, ...]
    study: StateStudy


@dataclass(frozen=True, eq=False)
class State:
    # For a file that could not be read, the reason.
    sessions: Mapping[Path, Listing | str] = field(default_factory=dict)
    unread: tuple[Path, ...] = ()
    current: TrialKey | None = None
    settings: Settings = field(default_factory=Settings)
    methods: tuple[str, ...] = (AUTO,)
    # It lags behind the three choices above while `computing`.
    inspection: Inspection | None = None
    computing: bool = False
    failure: str = ""
    # The folder whose sessions are open as a study, its inclusion once that is read, and why it is not saved.
    study: Path | None = None
    inclusion: Inclusion | None = None
    unsaved: str = ""
    # None while they are being learned, or else why there are none.
    learned: Learned | str | None = None
    # Whether the States page has been shown. Only a catalog's timeline needs them sooner.
    states_wanted: bool = False
    layers: Layers = Layers.ALL
    faded: bool = False
    # Whether a catalog's timeline has its intervals and states, in place of its fixations.
    intervals: bool = False
    # An index into the trial's phases; None shows them all.
    phase: int | None = None
    selected: int | None = None
    highlight: Highlight | None = None
    # The edit by hand that is being made.
    draft: EditDraft | None = None
    # None shows the whole trial at once.
    playhead_ms: float | None = None
    playing: bool = False
    speed: float = 1.0
    trail_ms: float = 3000.0

    @property
    def paths(self) -> list[Path]:
        """All open files, whether read or not."""
        return [*self.sessions, *self.unread]

    @property
    def listings(self) -> dict[Path, Listing]:
        return {path: each for path, each in self.sessions.items() if isinstance(each, Listing)}

    def having(self, kind: type | None) -> dict[Path, Listing]:
        """The open sessions with a trial on this class of stimulus, or with None all of them."""
        return {path: each for path, each in self.listings.items() if kind is None or each.has(kind)}

    @property
    def has_states(self) -> bool:
        """Whether there are states to learn on a catalog, or two phases to tell apart on any stimulus."""
        names = {phase.name for each in self.listings.values() for t in each.trials for phase in t.phases}
        return len(names) > 1 or bool(self.having(CatalogStimulus))

    @property
    def settled(self) -> bool:
        """Whether it is known which sessions and trials count."""
        return not self.unread and (self.study is None or self.inclusion is not None)

    def counting(self, kind: type | None = None) -> dict[Path, Listing]:
        """As `having`, but in a study only those with an included trial, in the inclusion's order."""
        having = self.having(kind)
        if self.study is None:
            return having
        if self.inclusion is None:
            return {}
        names = self.inclusion.counting["session"].unique()
        return {path: having[path] for name in names if (path := self.study / name) in having}

    def included(self, path: Path) -> list[int] | None:
        """The numbers of a session's trials that count in the study, if there is one."""
        if self.inclusion is None:
            return None
        rows = self.inclusion.trials
        return list(rows.loc[rows["included"] & (rows["session"] == path.name), "trial"])

    @property
    def span_ms(self) -> Span:
        """The stretch of time that is on show."""
        if self.inspection is None or self.phase is None:
            return ALWAYS
        phase = self.inspection.result.trial.phases[self.phase]
        return phase.start_ms, phase.end_ms

    @property
    def playable_ms(self) -> Span:
        if self.inspection is None:
            return 0.0, 0.0
        trial = self.inspection.result.trial
        return max(trial.start_ms, self.span_ms[0]), min(trial.end_ms, self.span_ms[1])

    @property
    def trail_span_ms(self) -> Span:
        """What is drawn at full strength."""
        if self.playhead_ms is None:
            return (self.highlight and self.highlight.span_ms) or self.span_ms
        return trail_span(self.span_ms, self.playhead_ms, self.trail_ms)

    @property
    def mendable(self) -> bool:
        """Whether an edit can begin: not while another trial is on its way to take this one's place."""
        return bool(self.inspection and self.inspection.key == self.current and len(self.fixations()))

    def fixations(self, *, disputed: bool = False) -> Ints:
        """Those on show, or only those of them on which the methods disagree."""
        if self.inspection is None:
            return np.empty(0, np.int64)
        overlay = next(iter(self.inspection.overlays.values()))
        during = overlay.during(self.span_ms)
        if not disputed:
            return during
        return during[overlay.disputed[during]] if isinstance(overlay, MapOverlay) else during[:0]


def _same_fixations_and_aois(one: Inspection, other: Inspection) -> bool:
    same_times = np.array_equal(one.result.fixations.start_ms, other.result.fixations.start_ms)
    return one.key == other.key and one.result.aois is other.result.aois and same_times


class Model:
    """Holds the state, changes it as the user asks, and tells those who watch."""

    def __init__(self) -> None:
        self.state = State()
        self._wanted_trial = ""
        self._watchers: list[tuple[set[str], Callable[[], object]]] = []

    def watch(self, names: str, callback: Callable[[], object]) -> None:
        """Call back now, and whenever one of the state's fields changes that `names` lists."""
        watched = set(names.split())
        if unknown := watched - {each.name for each in fields(State)}:
            raise ValueError(f"The state has no {unknown}")
        self._watchers.append((watched, callback))
        callback()

    def change(self, **values: Any) -> None:
        changed = {name for name, value in values.items() if getattr(self.state, name) != value}
        self.state = replace(self.state, **values)
        for watched, callback in self._watchers:
            if watched & changed:
                callback()

    def change_settings(self, **values: Any) -> None:
        self.change(settings=replace(self.state.settings, **values))

    def open(self, paths: list[Path], *, enter: bool = False, trial: str = "") -> None:
        """Add session files, or read them again: a session may have been resumed since.

        With `enter`, the first of them takes the place of the trial on show, at `trial` if it has that.
        """
        state, self._wanted_trial = self.state, trial
        if enter or (state.current and state.current.path in paths):
            self.change(current=None)
        sessions = {path: each for path, each in state.sessions.items() if path not in paths}
        self.change(sessions=sessions, unread=tuple(dict.fromkeys([*state.unread, *paths])))

    def add(self, path: Path, listing: Listing | str) -> None:
        """Enter a file that has been read, unless it was closed meanwhile."""
        state = self.state
        if path in state.unread:
            unread = tuple(each for each in state.unread if each != path)
            self.change(sessions={**state.sessions, path: listing}, unread=unread)
            if self.state.current is None:
                self.enter_session(path)
            self._enter_any()

    def close(self, paths: list[Path]) -> None:
        state = self.state
        if state.current and state.current.path in paths:
            self.change(current=None)
        self.change(
            sessions={path: each for path, each in state.sessions.items() if path not in paths},
            unread=tuple(path for path in state.unread if path not in paths),
        )
        self._enter_any()

    def _enter_any(self) -> None:
        for path in self.state.listings:
            if self.state.current is None and not self.state.unread:
                self.enter_session(path)

    def enter_session(self, path: Path) -> None:
        """Show the trial that was asked for, or its first that counts, or else its first."""
        listing = self.state.listings.get(path)
        if listing and listing.trials:
            first = min(
                listing.trials,
                key=lambda t: (t.name != self._wanted_trial, t.practice, t.outcome != "completed"),
            )
            self.change(current=TrialKey(path, first.number))

    def step_trial(self, by: int) -> None:
        listings = self.state.listings.items()
        keys = [TrialKey(path, trial.number) for path, listing in listings for trial in listing.trials]
        if self.state.current in keys:
            self.change(current=keys[min(max(keys.index(self.state.current) + by, 0), len(keys) - 1)])

    def show(self, inspection: Inspection | None, failure: str = "") -> None:
        """New results of the same trial keep the user's place in it."""
        state, before = self.state, self.state.inspection
        place: dict[str, Any] = {"selected": None}
        if not (inspection and before and _same_fixations_and_aois(inspection, before)):
            place["draft"] = None
        if not (inspection and before and inspection.key == before.key):
            # The same phase stays on show from trial to trial.
            name = (
                before.result.trial.phases[state.phase].name if before and state.phase is not None else None
            )
            names = [phase.name for phase in inspection.result.trial.phases] if inspection else []
            place |= {"playhead_ms": None, "playing": False}
            place["phase"] = names.index(name) if name in names else None
        elif state.selected is not None:
            middle_ms = before.result.fixations.middle_ms[state.selected]
            holding = next(iter(inspection.overlays.values())).during((middle_ms, middle_ms))
            place["selected"] = int(holding[0]) if len(holding) else None
        self.change(inspection=inspection, failure=failure, computing=False, highlight=None, **place)

    def show_phase(self, phase: int | None) -> None:
        self.change(phase=phase, selected=None, highlight=None, playhead_ms=None, playing=False)

    def select(self, index: int | None) -> None:
        """During a replay, the playhead follows."""
        state = self.state
        self.change(selected=index, highlight=None)
        if index is not None and state.inspection and state.playhead_ms is not None:
            self.change(playing=False)
            self.seek(float(state.inspection.result.fixations.middle_ms[index]))

    def stretch_to(self, index: int) -> None:
        """Begin to shift the fixations from the selected one to this one, or set a draft's stretch so."""
        state = self.state
        first, last = sorted((index if state.selected is None else state.selected, index))
        by_px = state.draft.by_px if isinstance(state.draft, ShiftDraft) else (0, 0)
        self.draft(ShiftDraft(first, last, by_px))

    def draft(self, draft: EditDraft) -> None:
        """Begin an edit by hand, or change it. A replay pauses."""
        if self.state.mendable:
            self.change(draft=draft, playing=False)

    def step_fixation(self, by: int, *, disputed: bool = False) -> None:
        """Select the next fixation (1) or the previous (-1), from the playhead if there is one."""
        state = self.state
        if state.inspection is None:
            return
        choices = state.fixations(disputed=disputed)[::by]
        fixations = state.inspection.result.fixations
        if state.playhead_ms is not None:
            edge_ms = fixations.start_ms if by > 0 else fixations.end_ms
            choices = choices[(edge_ms[choices] - state.playhead_ms) * by > 0]
        elif state.selected is not None:
            choices = choices[(choices - state.selected) * by > 0]
        if len(choices):
            self.select(int(choices[0]))

    def seek(self, t_ms: float) -> None:
        if self.state.inspection:
            if self.state.highlight and self.state.highlight.span_ms:
                self.change(highlight=None)
            start_ms, end_ms = self.state.playable_ms
            self.change(playhead_ms=min(max(t_ms, start_ms), end_ms))

    def light(self, highlight: Highlight) -> None:
        """One with a time of its own takes the place of a replay."""
        if highlight.span_ms:
            self.change(playhead_ms=None, playing=False)
        self.change(highlight=highlight)

    def toggle_playing(self) -> None:
        """Play on from the playhead, or from the selected interval or fixation, or else from the start."""
        state = self.state
        if state.playing or state.inspection is None:
            self.change(playing=False)
            return
        if state.highlight and state.highlight.span_ms:
            self.seek(state.highlight.span_ms[0])
        elif state.playhead_ms is None and state.selected is not None:
            self.seek(float(state.inspection.result.fixations.start_ms[state.selected]))
        elif state.playhead_ms is None or state.playhead_ms >= state.playable_ms[1]:
            self.seek(-np.inf)
        self.change(playing=True)

    def advance(self, elapsed_ms: float) -> None:
        state = self.state
        if state.playing and state.playhead_ms is not None:
            to_ms = state.playhead_ms + elapsed_ms * state.speed
            self.seek(to_ms)
            self.change(playing=to_ms < state.playable_ms[1])

    def show_whole(self) -> None:
        """End a replay or a highlight. While an edit is being made, this only drops that."""
        if self.state.draft:
            self.change(draft=None)
        else:
            self.change(highlight=None, playhead_ms=None, playing=False)
