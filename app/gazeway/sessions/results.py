"""A copy of a session that also holds the results of an analysis."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np
import tomlkit
from numpy.typing import NDArray

from gazeway.core.errors import GazewayError
from gazeway.core.files import explaining_disk_errors
from gazeway.core.text import folded
from gazeway.sessions.events import STOPPED_BY_ITSELF
from gazeway.sessions.filenames import unfinished
from gazeway.sessions.format.datasets import read_text, rows_of, text_array, write_array, write_text
from gazeway.sessions.opening import open_session
from gazeway.sessions.recovering.sources import read_part_infos
from gazeway.sessions.writing.disk import draft_of, replace_file, writing_hdf5

if TYPE_CHECKING:
    from pandas import DataFrame, Series

_OUTSIDE_FOLDERS = re.compile(r"(?:[A-Za-z]:|\.\.|~)?[\\/](?=\S)(?:.*[\\/])?")


def copy_with_results(
    session_path: Path, out: Path, tables: Mapping[str, "DataFrame"], parameters_json: str
) -> None:
    """The only file that `out` may replace is an earlier export of the same recording."""
    if odd := [name for name in tables if not re.fullmatch(r"[\w-]+", name)]:
        raise ValueError(f"Not names for tables: {odd}")
    with open_session(session_path) as file:
        part_ids = {info.part_id for info in read_part_infos(file)}
    taken = out.exists() and (out.samefile(session_path) or not _is_export_of(out, part_ids))
    if taken or folded(out.name) in (folded(path.name) for path in unfinished(out.parent)):
        raise GazewayError(f"{out} may hold a recording, so it was not replaced. Choose another name.")
    with explaining_disk_errors(f"Could not write {out}", "Choose another place, or make room there."):
        out.parent.mkdir(parents=True, exist_ok=True)
        with draft_of(out) as draft:
            shutil.copyfile(session_path, draft)
            with writing_hdf5(draft, "r+") as file:
                if "results" in file:
                    del file["results"]
                _cut_paths(file)
                _cut_causes(file)
                write_text(file, "results/parameters_json", parameters_json)
                for name, frame in tables.items():
                    if columns := {str(label): _stored(column) for label, column in frame.items()}:
                        write_array(file, f"results/{name}", rows_of(columns))
            replace_file(draft, out)


def _cut_paths(file: h5py.File) -> None:
    """Cut the experiment's paths that lead out of the study's folder down to their files' names."""

    def cut(values: Any) -> None:
        for key, value in list(values.items() if isinstance(values, dict) else enumerate(values)):
            if isinstance(value, dict | list):
                cut(value)
            elif isinstance(value, str) and (folders := _OUTSIDE_FOLDERS.match(value)):
                values[key] = value[folders.end() :] or "."

    text = read_text(file["experiment_toml"])
    cut(document := tomlkit.parse(text))
    if (bare := tomlkit.dumps(document)) != text:
        _wipe(file, "experiment_toml")
        write_text(file, "experiment_toml", bare)


def _cut_causes(file: h5py.File) -> None:
    """Leave out why a recording stopped by itself, as the note may name any folder."""
    notes, stopped = file["notes"][()], STOPPED_BY_ITSELF.encode()
    if (stops := np.char.startswith(notes["text"], stopped)).any():
        notes["text"][stops] = stopped
        bare = {"notes": notes}
        for name in (f"raw/{part}/events_jsonl" for part in file["raw"]):
            journal = re.sub(rb'(%b)(?:[^"\\]|\\.)*' % re.escape(stopped), rb"\1", file[name][()].tobytes())
            bare[name] = np.frombuffer(journal, np.uint8)
        for name, rows in bare.items():
            _wipe(file, name)
            write_array(file, name, rows)


def _wipe(file: h5py.File, name: str) -> None:
    """Overwrite a dataset and delete it. Its bytes would otherwise stay in the file."""
    stored = file[name].id
    for chunk in map(stored.get_chunk_info, range(stored.get_num_chunks() if file[name].chunks else 0)):
        stored.write_direct_chunk(chunk.chunk_offset, bytes(chunk.size))
    del file[name]


def _is_export_of(path: Path, part_ids: set[str]) -> bool:
    if path.is_file() and path.stat().st_size == 0:
        return True
    try:
        with open_session(path) as file:
            return "results" in file and part_ids.issuperset(info.part_id for info in read_part_infos(file))
    except GazewayError:
        return False


def _stored(column: "Series") -> NDArray[Any]:
    """Yes and no are 1 and 0. A missing number is NaN, and missing text is empty."""
    missing = column.isna()
    if column.dtype == object and not missing.all():
        column = column.convert_dtypes()
    if column.dtype.kind not in "biuf":
        return text_array("" if gone else str(value) for value, gone in zip(column, missing, strict=True))
    if missing.any() or column.dtype.kind == "f":
        return np.asarray(column.to_numpy("f8", na_value=np.nan))
    return np.asarray(column.to_numpy("u1" if column.dtype.kind == "b" else "i8"))
