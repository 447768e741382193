"""The tables of a study's sessions. They wait on the disk, so that a large study fits in memory."""

import io
import shutil
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import mkdtemp

import pandas as pd

from gazeway.analysis.cache.slots import Slot
from gazeway.analysis.results import Results
from gazeway.analysis.settings import Settings
from gazeway.analysis.study.workers import Fault, Workers
from gazeway.analysis.tables.columns import Column, describe
from gazeway.analysis.tables.registry import TABLES
from gazeway.analysis.tables.rows import labelled, with_verdicts
from gazeway.analysis.tracker_error import tracker_fit
from gazeway.core.errors import GazewayError
from gazeway.core.files import saving
from gazeway.core.screen import Screen
from gazeway.sessions.model import ShownStimulus
from gazeway.sessions.reader import read_session, with_shared_stimuli
from gazeway.stimuli.maps import MapStimulus

# Those that a study writes. Its quality table is of all sessions at once, and samples are too many.
WRITTEN = tuple(name for name in TABLES if name not in ("samples", "quality"))
# What a participant did stands whatever their gaze was like, so these keep excluded trials.
_OF_EVERY_ATTEMPT = ("trials", "answers")
_OF_EVERY_TRIAL = ("trial_summary", "alternatives")
_VERDICTS: dict[str, tuple[str, ...]] = dict.fromkeys(_OF_EVERY_ATTEMPT, ("included",))
_VERDICTS |= dict.fromkeys(_OF_EVERY_TRIAL, ("included", "response_included"))
# A study's findings are made of these, so it never runs without them.
_ALWAYS_MADE = (*_OF_EVERY_TRIAL, "cascade")
_MOST_KEPT_STIMULI = 48
_MOST_KEPT_BYTES, _AOI_BYTES = 64_000_000, 100_000
_BATCH_ROWS = 50_000

# So that a process prepares each map once.
kept_stimuli: dict[tuple[bytes, Screen], ShownStimulus] = {}
# By a table's name, its columns and its rows as Arrow. A table with no rows is not there.
Packed = dict[str, tuple[list[Column], bytes]]


def open_results(
    path: Path, settings: Settings, included: frozenset[int], fit: Slot
) -> tuple[Results, dict[str, bytes]]:
    """Open a session's results for its included trials. Also give each stimulus's digest."""
    session, digests = with_shared_stimuli(read_session(path), kept_stimuli)
    room = _MOST_KEPT_BYTES
    for key in reversed(list(kept_stimuli)[: -max(_MOST_KEPT_STIMULI, len(digests))]):
        # A picture or a catalog takes little more room than its PNG and its AOIs.
        room -= len(kept_stimuli[key].picture_png) + _AOI_BYTES
        if room < 0 or isinstance(kept_stimuli[key].stimulus, MapStimulus):
            del kept_stimuli[key]
    results = Results(session, settings, included)
    if included:
        tracker_fit(results.session, settings, fit.given)
    return results, digests


def packed_tables(results: Results, names: Iterable[str]) -> Packed:
    """Build those of a session's tables that have rows."""
    found, kinds = {}, {type(result.shown.stimulus) for result in results.trials}
    for name in names:
        table = TABLES[name]
        if table.needs in (None, *kinds) and len(rows := (table.build_for_study or table.build)(results, ())):
            rows.reset_index(drop=True).to_feather(arrow := io.BytesIO())
            found[name] = describe(rows, name), arrow.getvalue()
    return found


def _pack_later(open_it: Callable[[], tuple[Results, object]], names: list[str]) -> Packed:
    return packed_tables(open_it()[0], names)


@dataclass(eq=False)
class _Session:
    path: Path
    stem: Path
    # Its rows of `Inclusion.trials`.
    judged: pd.DataFrame
    # The study's name for each stimulus.
    stimuli: Mapping[str, str]
    fit: Slot
    saved: dict[str, list[Column]] = field(default_factory=dict)

    def save(self, tables: Packed) -> None:
        for name, (columns, arrow) in tables.items():
            self.saved[name] = columns
            with saving(path := Path(f"{self.stem}-{name}.arrow")):
                path.write_bytes(arrow)

    @cached_property
    def _attempts(self) -> pd.DataFrame:
        judged = self.judged
        return judged[~judged["practice"] & ~judged["decision_reason"].str.startswith("also in ")]

    @cached_property
    def _speaking(self) -> pd.Series:
        """For each trial, the number of the attempt that can count, or else of the last."""
        ranked = self._attempts.sort_values("decided_by", key=lambda by: by != "design", kind="stable")
        return ranked.drop_duplicates("trial_name", keep="last")["trial"]

    def read(self, name: str) -> pd.DataFrame:
        rows, judged = pd.read_feather(f"{self.stem}-{name}.arrow"), self.judged
        if "stimulus" in rows and any(own != new for own, new in self.stimuli.items()):
            rows["stimulus"] = rows["stimulus"].map(lambda own: self.stimuli.get(own, own))
        if name in _OF_EVERY_ATTEMPT:
            # An answer on a page of its own has no trial.
            rows = rows[rows["trial"].isin(self._attempts["trial"]) | rows["trial"].isna()]
            rows = rows.merge(self._attempts[["trial", "included"]], "left", on="trial")
        elif name in _OF_EVERY_TRIAL:
            rows = with_verdicts(rows[rows["trial"].isin(self._speaking)], judged)
        return labelled(rows, {name: judged[name].iat[0] for name in ("participant", "group", "session")})


class SessionTables:
    """Each table's rows of all sessions. A table that was not made with the study is made when asked for."""

    def __init__(self, settings: Settings, names: Iterable[str], workers: int | None) -> None:
        self._settings, self.workers = settings, workers
        self.names = list(dict.fromkeys([*names, *_ALWAYS_MADE]))
        self._sessions: list[_Session] = []
        self._folder = Path(mkdtemp(prefix="gazeway-"))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)

    def add(
        self, path: Path, judged: pd.DataFrame, stimuli: Mapping[str, str], fit: Slot, tables: Packed
    ) -> None:
        self._sessions.append(_Session(path, self._folder / str(len(self._sessions)), judged, stimuli, fit))
        self._sessions[-1].save(tables)

    def make(self, names: Iterable[str]) -> None:
        """Make those of these tables that are still missing, in one pass over the sessions."""
        if not (missing := [name for name in names if name not in self.names]):
            return
        jobs = []
        for each in self._sessions:
            included = frozenset(each.judged.loc[each.judged["included"], "trial"])
            open_it = partial(open_results, each.path, self._settings, included, each.fit)
            jobs.append((each.path, partial(_pack_later, open_it, missing)))
        try:
            with Workers(self.workers, len(jobs)) as pool:
                for each, saved in zip(self._sessions, pool.run(jobs), strict=True):
                    if isinstance(saved, Fault):
                        raise GazewayError(f"{each.path.name} can no longer be analysed. {saved.message}")
                    each.save(saved)
        finally:
            kept_stimuli.clear()
        self.names += missing

    def _make_with(self, name: str) -> None:
        """Once the matchers have run again for one table, the others cost little."""
        if name not in self.names:
            self.make(WRITTEN if name in WRITTEN else [name])

    def columns(self, name: str) -> list[Column]:
        """Of all sessions, which may differ in the user's own. None if the table has no rows."""
        self._make_with(name)
        own = [each.saved[name] for each in self._sessions if name in each.saved]
        # Some tables lose rows on their way, such as those of practice.
        if not own or (
            name in _VERDICTS
            and not any(len(each.read(name)) for each in self._sessions if name in each.saved)
        ):
            return []
        first = describe(pd.DataFrame(columns=["participant", "group", "session"]))
        last = describe(pd.DataFrame(columns=list(_VERDICTS.get(name, ()))))
        return united([first, *own, last])

    def parts(self, name: str) -> Iterator[pd.DataFrame]:
        """The table in pieces of whole sessions, large enough to be written quickly."""
        self._make_with(name)
        return batched(each.read(name) for each in self._sessions if name in each.saved)


def united(columns: Iterable[list[Column]]) -> list[Column]:
    """The columns of several parts as one list. One whose type differs between them gets the wider."""
    found: dict[str, Column] = {}
    for column in (each for own in columns for each in own):
        if len(kinds := {found.setdefault(column.name, column).kind, column.kind}) > 1:
            found[column.name] = replace(column, kind="number" if kinds == {"integer", "number"} else "text")
    return list(found.values())


def batched(parts: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    waiting: list[pd.DataFrame] = []
    for part in filter(len, parts):
        waiting.append(part)
        if sum(map(len, waiting)) >= _BATCH_ROWS:
            yield pd.concat(waiting, ignore_index=True)
            waiting = []
    if waiting:
        yield pd.concat(waiting, ignore_index=True)
