"""Who took part in a study, how good each trial is, and which trials count."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from gazeway.analysis.cache.slots import Slot
from gazeway.analysis.gaze.fingerprint import fingerprint
from gazeway.analysis.gaze.quality import trial_quality
from gazeway.analysis.gaze.validations import validation_rows
from gazeway.analysis.settings import Settings
from gazeway.analysis.study.selection import Selection
from gazeway.analysis.study.workers import Fault
from gazeway.core.text import folded
from gazeway.sessions.filenames import natural_order
from gazeway.sessions.format.values import Record
from gazeway.sessions.model import Header, Session, Trial
from gazeway.sessions.reader import read_session


@dataclass(frozen=True, eq=False)
class Entry:
    """What a study keeps of a session."""

    path: Path
    header: Header
    # Its `trial_quality`.
    quality: pd.DataFrame = field(repr=False)
    # By trial number, of those with gaze, so that a copy is known under any name and id.
    fingerprints: dict[int, bytes] = field(repr=False)
    # Its `validation_rows`.
    validations: Sequence[Record] = field(default=(), repr=False)
    # It holds another program's fixations, and no samples.
    fixations_only: bool = False
    declined: bool = False

    def own_settings(self, settings: Settings) -> Settings:
        """Only what bears on this session's results, so that a change for another leaves them as they are."""
        who, shown = folded(self.header.participant), {each.stimulus for each in self.header.plan.trials}
        return replace(
            settings,
            selection=Selection(tuple(each for each in settings.selection.decisions if each.key[0] == who)),
            aois={name: own for name, own in settings.aois.items() if name in shown},
            same={name: own for name, own in settings.same.items() if name in shown},
            # Once anybody's fixations are edited, everybody's tables count the edited ones.
            edits=tuple(each for each in settings.edits if folded(each.participant) == who)
            or settings.edits[:1],
            color_figures=False,
            all_figures=False,
        )

    def counted(self, session: Session, settings: Settings) -> list[Trial]:
        """The session's trials that count if it stands alone. Among others, `Inclusion` may drop more."""
        judged = settings.selection.judge(self.header.participant, self.quality)
        return list(compress(session.trials, judged["included"]))


def entry_of(session: Session, settings: Settings) -> Entry:
    fingerprints = {each.number: found for each in session.trials if (found := fingerprint(session, each))}
    quality, validations = trial_quality(session, settings), validation_rows(session, settings)
    return Entry(
        session.path,
        session.header,
        quality,
        fingerprints,
        validations,
        session.imported_fixations is not None,
        session.declined,
    )


def read_entry(path: Path, settings: Settings, slot: Slot) -> Entry:
    # The cache names no file or folder.
    return replace(
        slot.value(lambda: replace(entry_of(read_session(path), settings), path=Path())), path=path
    )


class Inclusion:
    """Which sessions and trials count in a study, its states and its learned parameters.

    Make it from `read_entry` of each file. That is quick, so make it anew when `selection` changes.

    `entries` are the sessions that take part, each participant's together. `faults` are the files that could
    not be read. `left_out` has whole sentences on those and on other files that do not count, and `notes`
    adds what may mislead.
    """

    def __init__(self, read: Iterable[Entry | Fault], selection: Selection) -> None:
        self.read, self.selection = list(read), selection
        self.faults = [each for each in self.read if isinstance(each, Fault)]
        self.notes = [f"{each.path.name} is left out: {each.message}" for each in self.faults]
        entries = [each for each in self.read if isinstance(each, Entry)]
        self.simulated = all(each.header.tracker.simulated for each in entries if not each.declined)
        self._repeats: dict[Path, dict[int, str]] = {}
        self._judged: dict[Path, pd.DataFrame] = {}
        by_person: dict[str, list[Entry]] = {}
        for each in self._distinct([each for each in entries if self._belongs(each)]):
            by_person.setdefault(folded(each.header.participant), []).append(each)
        self.left_out = list(self.notes)
        self.entries = [each for own in by_person.values() for each in own]
        self._first = {who: own[0].header for who, own in by_person.items()}
        for own in by_person.values():
            if len(own) > 1:
                names = ", ".join(each.path.name for each in own)
                self.notes.append(f"{names} are all of {self.participant(own[0])}, who counts as one person.")
        self._note_unknown_names()

    def _belongs(self, entry: Entry) -> bool:
        if entry.declined:
            self.notes.append(f"{entry.path.name} is left out: the participant declined consent.")
            return False
        if entry.header.tracker.simulated and not self.simulated:
            self.notes.append(
                f"{entry.path.name} is left out: its gaze is simulated, and that of others is real."
            )
            return False
        return True

    def _distinct(self, entries: list[Entry]) -> list[Entry]:
        """Of copies, the fullest counts; then one that the study names; then one named after its id."""
        named = {each.key[0] for each in self.selection.decisions} | set(map(folded, self.selection.groups))

        def rank(entry: Entry) -> tuple[int, bool, bool]:
            who = folded(entry.header.participant)
            return -len(entry.fingerprints), who not in named, who != folded(entry.path.stem)

        holders: dict[bytes, str] = {}
        for entry in sorted(entries, key=rank):
            repeats = {trial: holders[mark] for trial, mark in entry.fingerprints.items() if mark in holders}
            if repeats and len(repeats) == len(entry.fingerprints):
                self.notes.append(f"{entry.path.name} is left out: it is a copy of {min(repeats.values())}.")
                continue
            if repeats:
                self.notes.append(f"{entry.path.name} repeats trials of another file. They count once.")
            self._repeats[entry.path] = repeats
            holders = dict.fromkeys(entry.fingerprints.values(), entry.path.name) | holders
        return [each for each in entries if each.path in self._repeats]

    def _note_unknown_names(self) -> None:
        known = {(who, "") for who in self._first} | {
            (folded(entry.header.participant), folded(name))
            for entry in self.entries
            for name in entry.quality["trial_name"]
        }
        unknown = [each.subject for each in self.selection.decisions if each.key not in known]
        attempts = {
            (folded(entry.header.participant), folded(name), attempt)
            for entry in self.entries
            for name, attempt in zip(entry.quality["trial_name"], entry.quality["attempt"], strict=True)
        }
        unknown += [
            f"attempt {each.attempt} at {each.subject}"
            for each in self.selection.decisions
            if each.attempt and each.key in known and (*each.key, each.attempt) not in attempts
        ]
        unknown += [who for who in self.selection.groups if folded(who) not in self._first]
        for subject in dict.fromkeys(unknown):
            self.notes.append(f"The study file names {subject}, but no session has that. Check the spelling.")

    def without(self, faults: dict[Path, Fault]) -> "Inclusion":
        """With files that failed later on. Their copies stay out, as nothing was made of them."""
        taking_part = {each.path for each in self.entries}
        read = [each for each in self.read if isinstance(each, Fault) or each.path in taking_part]
        inclusion = Inclusion([faults.get(each.path, each) for each in read], self.selection)
        inclusion.notes = list(dict.fromkeys([*self.notes, *inclusion.notes]))
        return inclusion

    def participant(self, entry: Entry) -> str:
        """The participant's id, in one spelling for all of their sessions."""
        return self._first[folded(entry.header.participant)].participant

    def group(self, entry: Entry) -> str:
        first = self._first[folded(entry.header.participant)]
        return self.selection.group_of(first.participant, first.plan.condition)

    def judged(self, entry: Entry) -> pd.DataFrame:
        """This session's rows of `trials`."""
        if entry.path not in self._judged:
            self._judged[entry.path] = self._judge(entry)
        return self._judged[entry.path]

    def _judge(self, entry: Entry) -> pd.DataFrame:
        rows = self.selection.judge(entry.header.participant, entry.quality)
        for trial, holder in self._repeats[entry.path].items():
            verdict = False, "design", f"also in {holder}"
            rows.loc[rows["trial"] == trial, ["included", "decided_by", "decision_reason"]] = verdict
        whose = {
            "participant": self.participant(entry),
            "condition": entry.header.plan.condition,
            "group": self.group(entry),
            "simulated": entry.header.tracker.simulated,
            "session": entry.path.name,
        }
        return rows.assign(**whose)[[*whose, *rows.columns]]

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row for each attempt: whose, its quality, `included`, `decided_by` and `decision_reason`."""
        parts = [self.judged(each) for each in self.entries if len(each.quality)]
        columns = "participant group session trial trial_name practice included decided_by decision_reason"
        empty = pd.DataFrame(columns=columns.split()).astype({"practice": bool, "included": bool})
        return pd.concat(parts, ignore_index=True) if parts else empty

    @property
    def counting(self) -> pd.DataFrame:
        """The rows of `trials` that are included."""
        return self.trials[self.trials["included"]]

    @property
    def counting_entries(self) -> list[Entry]:
        """The sessions that have an included trial."""
        return [each for each in self.entries if self.included(each.path)]

    def included(self, path: Path) -> frozenset[int]:
        """The numbers of a session's trials that count."""
        return self._included.get(path, frozenset())

    @cached_property
    def _included(self) -> dict[Path, frozenset[int]]:
        judged = ((each.path, self.judged(each)) for each in self.entries)
        return {path: frozenset(rows.loc[rows["included"], "trial"]) for path, rows in judged}

    @property
    def exclusion_notes(self) -> list[str]:
        """Whole sentences on the trials that a rule or a person excluded."""
        excluded = self.trials[~self.trials["included"] & (self.trials["decided_by"] != "design")]
        return [
            f"{session}: {', '.join(rows['trial_name'])} excluded ({reason})."
            for (session, reason), rows in excluded.groupby(["session", "decision_reason"], sort=False)
        ]

    @cached_property
    def tally(self) -> Counter[str]:
        """Every attempt but practice: "included", excluded by "rule" or "hand", "unfinished" or "replaced".

        A replaced one is an earlier attempt, or a copy, of a trial that is tallied once already.
        """
        rows = self.trials[~self.trials["practice"]]
        kinds = rows["decided_by"].mask(rows["included"], "included")
        by_design = np.where(rows.index.isin(self.cells.index), "unfinished", "replaced")
        return Counter(kinds.mask(kinds == "design", by_design))

    @property
    def trial_count(self) -> tuple[int, int]:
        """How many trials are included, and of how many. Practice and replaced attempts do not count."""
        return self.tally["included"], self.tally.total() - self.tally["replaced"]

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The row of `trials` that speaks for each participant and trial name, practice aside."""
        rows = self.trials[~self.trials["practice"]]
        ranked = rows.assign(_open=rows["decided_by"] != "design").sort_values(
            ["included", "_open"], kind="stable"
        )
        return rows.loc[sorted(ranked.drop_duplicates(["participant", "trial_name"], keep="last").index)]

    @cached_property
    def grid(self) -> pd.DataFrame:
        """Participants down and trial names across: "included", why not, or "not run"."""
        cells = self.cells.set_index(["participant", "trial_name"])
        texts = cells["decision_reason"].mask(cells["included"], "included")
        planned = (each for entry in self.entries for each in entry.header.plan.trials if not each.practice)
        names = sorted({*(each.name for each in planned), *self.cells["trial_name"]}, key=natural_order)
        people = pd.Index([each.participant for each in self._first.values()], name="participant")
        return (
            texts.unstack().reindex(index=people, columns=names).astype(object).fillna("not run").astype(str)
        )
