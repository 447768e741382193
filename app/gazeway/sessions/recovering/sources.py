"""The parts of a recording, from .part files and from a finished file alike."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import h5py

from gazeway.core.arrays import Rows
from gazeway.core.samples import TrackerInfo
from gazeway.sessions.format.datasets import blocks_of, read_json, read_records, read_text
from gazeway.sessions.format.journal import Entry, decode_journal
from gazeway.sessions.format.layout import STREAMS
from gazeway.sessions.format.stamps import stamps_tell_time, times_by_arrival_s
from gazeway.sessions.format.values import restore
from gazeway.sessions.model import Header
from gazeway.sessions.writing.parts import PartReader


@dataclass(frozen=True)
class PartInfo:
    session_id: str
    part_id: str
    number: int  # from 1
    created_unix_s: float
    software_version: str
    tracker: TrackerInfo


@dataclass(frozen=True, eq=False)
class PartSource:
    file: h5py.File
    info: PartInfo
    journal: bytes
    # A stream's rows in blocks, each row with its sequence number.
    blocks: Callable[[str], Iterator[Rows]]

    @cached_property
    def entries(self) -> list[Entry]:
        return decode_journal(self.journal)

    def count_rows(self) -> int:
        return sum(len(block) for stream in STREAMS for block in self.blocks(stream))


def soundly_timed(source: PartSource) -> PartSource:
    """The same part, with its samples timed by their arrival if the tracker's stamps tell no time."""

    def blocks(stream: str) -> Iterator[Rows]:
        for rows in source.blocks(stream):
            if stream == "samples":
                rows["host_time_s"] = times_by_arrival_s(rows)
            yield rows

    return source if stamps_tell_time(source.blocks("samples")) else replace(source, blocks=blocks)


def read_header(file: h5py.File) -> Header:
    return restore(Header, read_json(file["header_json"]), experiment_toml=read_text(file["experiment_toml"]))


def read_part_infos(file: h5py.File) -> list[PartInfo]:
    """Read what a finished file says of its parts."""
    numbers = [int(row["part"]) for row in read_records(file, "parts")]
    return [restore(PartInfo, read_json(file[f"raw/{number}/part_json"])) for number in numbers]


def source_of_part(part: PartReader) -> PartSource:
    return PartSource(
        part.file, restore(PartInfo, read_json(part.file["part_json"])), part.journal(), part.blocks
    )


def sources_of_session(file: h5py.File) -> list[PartSource]:
    def source(number: int, info: PartInfo) -> PartSource:
        def blocks(stream: str) -> Iterator[Rows]:
            if stream in file:
                yield from (rows[rows["part"] == number] for rows in blocks_of(file[stream]))

        return PartSource(file, info, file[f"raw/{number}/events_jsonl"][()].tobytes(), blocks)

    return [source(number, info) for number, info in enumerate(read_part_infos(file), 1)]
