"""How a format is described, and how a file's columns are found from that."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from gazeway.core.arrays import Bools, Objects
from gazeway.core.samples import GAZE_PREFIXES, PupilUnit
from gazeway.core.tables import Table, header_key, read_table
from gazeway.core.timing import TimeUnit
from gazeway.importers.recording import Answers, Imported, Origin, PositionUnit
from gazeway.importers.vendor_tables import EYES, MAX_EXPORT_BYTES, Export

# The columns that a user can name. `time` is also a fixation's start.
ROLES = (
    *("time", "x", "y", "trial", "participant", "phase", "duration", "end"),
    *("left_x", "left_y", "right_x", "right_y", "valid", "left_valid", "right_valid"),
)
POSITIONS = tuple(f"{eye}{axis}" for eye in GAZE_PREFIXES for axis in "xy")


@dataclass(frozen=True)
class Layout:
    """A format's columns and codes. Patterns are regular expressions for a header's letters and digits."""

    title: str
    # Each must fit a cell near the file's start, or with a leading "!" none. No other format has all.
    signs: tuple[str, ...]
    # For each role, its patterns with spaces between, the best first. "xy" stands for x and y, with @ for the
    # axis. A role that begins with "eye_" stands for each eye, with <eye> for its side and <e> for l or r.
    columns: Mapping[str, str]
    tracker: str = ""
    # Each row is a fixation. None leaves that to the table.
    fixations: bool | None = False
    # Those that the format uses, where a header names none. With none here, any.
    time_units: tuple[TimeUnit, ...] = ()
    # None leaves it to the header and the size of the numbers.
    unit: PositionUnit | None = "px"
    origin: Origin = "top-left"
    pupil_unit: PupilUnit | None = None
    # A pattern for the codes of good gaze, in the columns of validity. Empty leaves it to the column.
    good: str = ""
    # Values of a trial's name that stand for no trial.
    no_trial: tuple[str, ...] = ()
    # For screen_px, screen_mm, distance_mm, rate_hz, participant and name: its label above the header.
    stated: Mapping[str, str] = field(default_factory=dict)
    # Patterns for further columns that the functions below read.
    also: str = ""

    # Reads a file of this format that is no delimited table, and gives None for one that is.
    load: Callable[[Path], Table | None] | None = None
    # Makes the table or the description fit a variant of the format, or refuses it.
    adapt: Callable[["Source", Answers], "Source"] | None = None
    # Which rows are gaze, where other sensors or events have rows too.
    is_gaze: Callable[[Export], Bools] | None = None
    # Each row's message, if not that of the role "message".
    messages: Callable[[Export], Objects] | None = None
    # Adds what is the format's own to a recording. The source has a row for each of its samples.
    finish: Callable[[Imported, "Source", Answers], Imported] | None = None

    @property
    def patterns(self) -> dict[str, list[str]]:
        """The headers' patterns by role, with each axis and each eye spelt out."""
        return {
            role.replace("xy", axis).replace("eye_", f"{eye}_"): patterns.replace("@", axis)
            .replace("<eye>", eye)
            .replace("<e>", eye[0])
            .split()
            for role, patterns in self.columns.items()
            for axis in "xy"
            for eye in EYES
        }

    def having(self, **columns: str) -> "Layout":
        return replace(self, columns={**self.columns, **columns})


@dataclass(frozen=True)
class Source:
    """A table, with the header that each role has in it."""

    export: Export
    layout: Layout
    chosen: Mapping[str, str] = field(default_factory=dict)  # by the user, with "" for none

    @property
    def table(self) -> Table:
        return self.export.table

    @cached_property
    def own_headers(self) -> dict[str, str]:
        """Each role's header, as the format alone gives it."""
        found = {role: self.export.header(*each) for role, each in self.layout.patterns.items()}
        return {role: header for role, header in found.items() if header}

    @cached_property
    def headers(self) -> dict[str, str]:
        """The user's choice of any position sets aside the other pairs of positions."""
        own = self.own_headers
        pairs = {role[:-1] for role in POSITIONS if self.chosen.get(role)}
        headers = {
            role: header
            for role, header in own.items()
            if not (pairs and role in POSITIONS and role[:-1] not in pairs)
        }
        if "trial" in self.chosen:
            headers.pop("trial_name", None)
        if "valid" in self.chosen:
            headers = {role: header for role, header in headers.items() if not role.endswith("_valid")}
        for eye in EYES:
            # One eye's columns, named as the gaze, keep that eye's validity.
            if self.chosen.get("x", "") == own.get(f"{eye}_x") and f"{eye}_valid" in headers:
                headers["valid"] = headers[f"{eye}_valid"]
        return {role: header for role, header in {**headers, **self.chosen}.items() if header}

    @property
    def has_own_gaze(self) -> bool:
        """Whether the positions are columns that the format describes."""
        own = self.own_headers.values()
        return all(header in own for role, header in self.chosen.items() if header and role in POSITIONS)

    def key(self, role: str) -> str:
        """The name by which the table finds a role's column. Empty if it has none."""
        return header_key(self.headers.get(role, ""))

    def with_table(self, table: Table) -> "Source":
        return replace(self, export=Export(table))


def open_source(layout: Layout, path: Path, answers: Answers, most_lines: int | None = None) -> Source:
    """Read the table, and find the user's columns by their header or by their number from 1."""
    table = (layout.load and layout.load(path)) or _read(layout, path, answers.columns, most_lines)
    source = Source(Export(table), layout)
    source = layout.adapt(source, answers) if layout.adapt else source
    headers = list(source.table.cells.columns)

    def find(name: str) -> str:
        is_number = name.isdecimal() and name not in source.table and 0 < int(name) <= len(headers)
        return str(headers[int(name) - 1]) if is_number else source.table.header(name.replace("|", " "))

    return replace(source, chosen={role: name and find(name) for role, name in answers.columns.items()})


def _read(layout: Layout, path: Path, chosen: Mapping[str, str], most_lines: int | None) -> Table:
    patterns = layout.patterns
    sought = [
        re.compile(
            "|".join(
                [
                    *(header_key(chosen[role]) for role in roles if chosen.get(role)),
                    *(pattern for role in roles for pattern in patterns.get(role, ())),
                ]
            )
        )
        for roles in (("time",), POSITIONS[::2], POSITIONS[1::2])
    ]
    wanted = [*map(header_key, chosen.values()), *layout.also.split()]
    wanted += [pattern for each in patterns.values() for pattern in each]
    # The user chooses among all columns, and may count them.
    takes_all = most_lines or not layout.signs or any(name.isdecimal() for name in chosen.values())
    return read_table(
        path,
        sought,
        wanted=None if takes_all else re.compile("|".join(wanted)).fullmatch,
        max_bytes=MAX_EXPORT_BYTES,
        may_lack=True,
        may_break=True,
        most_lines=most_lines,
    )
