"""Writing the parts of a recording as one ordinary file, a block at a time, and checking the copy."""

import errno
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import h5py
import numpy as np

from gazeway.core.arrays import Floats, Rows
from gazeway.sessions.format import datasets
from gazeway.sessions.format.layout import (
    FORMAT_VERSION,
    IMPORTED_FIXATIONS,
    PLACE,
    SAMPLES_FORMAT_VERSION,
    SESSION_FORMAT,
    STREAMS,
    TABLES,
    VIDEO,
    VIDEO_CHUNK_ROWS,
)
from gazeway.sessions.format.timeline import PartClock, is_complete, place_parts, tabulate, taken_at_s
from gazeway.sessions.format.values import Record, fields_of, to_json
from gazeway.sessions.model import Header
from gazeway.sessions.opening import DAMAGE
from gazeway.sessions.recovering.sources import PartSource, read_header, soundly_timed
from gazeway.sessions.writing.disk import writing_hdf5


def write_header(file: h5py.File, header: Header) -> None:
    datasets.write_text(file, "header_json", to_json(fields_of(header, "experiment_toml")))
    datasets.write_text(file, "experiment_toml", header.experiment_toml)


def join(sources: Sequence[PartSource], path: Path) -> None:
    """Write a finished session. Raises OSError if that fails, or it does not read back as it was written."""
    header = read_header(sources[0].file)
    if not header.imported_from:
        sources = list(map(soundly_timed, sources))
    simulated = any(source.info.tracker.simulated for source in sources)
    header = replace(header, tracker=replace(sources[0].info.tracker, simulated=simulated))
    clocks = place_parts(sources)
    tables = tabulate(header.plan, sources, clocks)
    for part in tables["parts"] if header.anonymous else ():
        part["started_utc"] = ""
    has_fixations = any(map(len, sources[0].blocks(IMPORTED_FIXATIONS)))
    with writing_hdf5(path, "w") as file:
        file.attrs.update(
            format=np.bytes_(SESSION_FORMAT),
            format_version=FORMAT_VERSION if has_fixations else SAMPLES_FORMAT_VERSION,
            software_version=version("gazeway"),
            participant=header.participant,
            started_utc=tables["parts"][0]["started_utc"],
            complete=int(is_complete(header.plan, tables)),
            simulated=int(simulated),
            **{f"screen_{name}": value for name, value in fields_of(header.screen).items()},
        )
        write_header(file, header)
        for name, columns in TABLES.items():
            datasets.write_array(file, name, datasets.table_from_records(columns, tables[name]))
        for number, source in enumerate(sources, 1):
            datasets.write_text(file, f"raw/{number}/part_json", to_json(source.info))
            datasets.write_array(file, f"raw/{number}/events_jsonl", np.frombuffer(source.journal, np.uint8))
        stimuli = _datasets_in(sources[0].file["stimuli"])
        for dataset in stimuli:
            datasets.write_array(file, dataset.name, dataset[...])
        expected = {dataset.name: _checksum(dataset) for dataset in stimuli}
        for stream in STREAMS:
            expected[f"/{stream}"] = _write_stream(file, stream, sources, clocks, tables["trials"])
    row_count = sum(map(PartSource.count_rows, sources))
    if not _reads_back(path, expected, row_count):
        raise OSError(errno.EIO, "the copy differs from the recording")


def _reads_back(path: Path, checksums: dict[str, int], row_count: int) -> bool:
    with suppress(*DAMAGE), h5py.File(path, "r", locking=False) as file:
        # Reading a dataset also tests HDF5's checksum of each chunk.
        found = {dataset.name: _checksum(dataset) for dataset in _datasets_in(file)}
        return checksums.items() <= found.items() and row_count == sum(len(file[name]) for name in STREAMS)
    return False


def _datasets_in(group: h5py.Group) -> list[h5py.Dataset]:
    names: list[str] = []
    group.visit(names.append)
    return [group[name] for name in names if isinstance(group[name], h5py.Dataset)]


def _checksum(dataset: h5py.Dataset) -> int:
    checksum = 0
    for block in datasets.blocks_of(dataset) if dataset.dtype.names else [dataset[...]]:
        checksum = zlib.crc32(block.data, checksum)
    return checksum


def _write_stream(
    file: h5py.File,
    stream: str,
    sources: Sequence[PartSource],
    clocks: Sequence[PartClock],
    trials: list[Record],
) -> int:
    """Returns the checksum of the rows written."""
    dtype = np.dtype(PLACE + STREAMS[stream].descr)
    # JPEG gains nothing from a second packing.
    chunk_rows, storage = (
        (VIDEO_CHUNK_ROWS, {"fletcher32": True}) if stream == VIDEO else (2048, datasets.COMPRESSED)
    )
    table = file.create_dataset(stream, (0,), dtype, maxshape=(None,), chunks=(chunk_rows,), **storage)
    starts_ms = [trial["start_ms"] for trial in trials]
    ends_ms = np.array([-np.inf, *(trial["end_ms"] for trial in trials)])
    checksum = 0
    for number, (source, clock) in enumerate(zip(sources, clocks, strict=True), 1):
        for rows in _in_order_of_time(source, stream, clock, dtype):
            latest_trial = np.searchsorted(starts_ms, rows["t_ms"], side="right")
            rows["trial"] = np.where(rows["t_ms"] < ends_ms[latest_trial], latest_trial, 0)
            rows["part"] = number
            datasets.append_rows(table, rows)
            checksum = zlib.crc32(rows.data, checksum)
    return checksum


def _in_order_of_time(
    source: PartSource, stream: str, clock: PartClock, dtype: np.dtype[np.void]
) -> Iterator[Rows]:
    """Holds back only the rows that a later block has yet to get in front of."""

    def t_ms(rows: Rows) -> Floats:
        return clock.t_ms(np.nan_to_num(taken_at_s(rows), nan=clock.last_host_s))

    earliest_ms = [t_ms(rows).min(initial=np.inf) for rows in source.blocks(stream)]
    earliest_to_come_ms = np.minimum.accumulate([np.inf, *earliest_ms[:0:-1]])[::-1]
    held: list[Rows] = []
    held_from_ms = np.inf
    for index, block in enumerate(source.blocks(stream)):
        held.append(datasets.conform(block, dtype))
        held[-1]["t_ms"] = t_ms(block)
        if "sequence" not in (block.dtype.names or ()):  # An import's rows are numbered as they come.
            held[-1]["sequence"] = np.arange(len(block)) + index * datasets.BLOCK_ROWS + 1
        held_from_ms = min(held_from_ms, earliest_ms[index])
        if held_from_ms <= earliest_to_come_ms[index]:
            rows = np.concatenate(held) if len(held) > 1 else held[0]
            if not (np.diff(rows["t_ms"]) >= 0).all():
                rows = rows[np.argsort(rows["t_ms"], kind="stable")]
            ready = np.searchsorted(rows["t_ms"], earliest_to_come_ms[index], side="right")
            held, held_from_ms = (
                [rows[ready:]] * int(ready < len(rows)),
                rows["t_ms"][ready:].min(initial=np.inf),
            )
            if ready:
                yield rows[:ready]
