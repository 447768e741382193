"""A whole study's results in one folder."""

import json
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from threading import Event

import pandas as pd

from gazeway.analysis.parameter_file import save_parameters
from gazeway.analysis.settings import Settings
from gazeway.analysis.study.file import session_paths
from gazeway.analysis.study.run import Progress, StudyResults, run_study
from gazeway.analysis.study.session_tables import WRITTEN
from gazeway.analysis.study.tables import STUDY_TABLES, study_parts
from gazeway.analysis.study.workers import Workers
from gazeway.analysis.tables.columns import Column, describe, typed
from gazeway.core.files import (
    LEDGER,
    check_replaceable,
    draft_folder,
    enter_in_ledger,
    saving,
    without_folders,
)
from gazeway.core.held_files import when_free
from gazeway.core.tables import write_csv
from gazeway.exports.descriptions import write_descriptions
from gazeway.exports.files import users_path
from gazeway.exports.formats import TABLE_ENDINGS, write_parts
from gazeway.exports.gis import appending_layers, feature_shapes, fixation_points, scan_paths
from gazeway.exports.index import index_text, table_contents
from gazeway.exports.states import states_json
from gazeway.exports.workbook import Workbook

REPORT, FIGURE_FOLDER = "report.html", "figures"
_RECORD, _PARAMETERS, _WORKBOOK, _INDEX = "analysis.json", "parameters.toml", "results.xlsx", "index.txt"
# Checked before the analysis starts. What else it writes is known only at its end, and is checked then.
_ALWAYS_WRITTEN = (
    REPORT,
    _RECORD,
    _PARAMETERS,
    _WORKBOOK,
    _INDEX,
    "trials.csv",
    "fixations.csv",
    "quality.csv",
)


def export_study(
    folder: str | PathLike[str],
    out: str | PathLike[str],
    settings: Settings | None = None,
    *,
    workers: int | None = None,
    progress: Progress = lambda *_: None,
    cancel: Event | None = None,
) -> StudyResults:
    """Analyse a study and write every file. If that fails or is cancelled, `out` stays as it was."""
    with _replacing(users_path(out)) as draft, Workers(workers, len(session_paths(folder)), cancel) as pool:
        results = run_study(folder, settings, workers=pool, progress=progress, tables=WRITTEN)
        _write_all(results, draft, progress, pool)
    return results


def write_study(results: StudyResults, out: str | PathLike[str]) -> None:
    kept = results.session_tables
    with _replacing(users_path(out)) as draft, Workers(kept.workers, len(results.stimuli)) as pool:
        kept.make(WRITTEN)
        _write_all(results, draft, lambda *_: None, pool)


def _write_all(results: StudyResults, folder: Path, progress: Progress, pool: Workers) -> None:
    # Only the figures need Qt.
    from gazeway.exports.report import write_report

    pool.check()
    progress("Writing", 0, 2)
    with ThreadPoolExecutor(1) as beside:
        tables = beside.submit(_write_tables, results, folder, pool.check)
        write_report(results, folder / REPORT, folder / FIGURE_FOLDER, pool)
        progress("Writing", 1, 2)
        written = tables.result()
    files = {*(path.name for path in folder.iterdir()), _RECORD, _PARAMETERS}
    (folder / _INDEX).write_text(index_text(written, files), "utf-8")
    _write_record(results, folder)
    pool.check()
    progress("Writing", 2, 2)


def _write_tables(results: StudyResults, folder: Path, check: Callable[[], None]) -> dict[str, int]:
    """Write each table that has rows, the GIS layers and the workbook. Give each table's number of rows."""
    workbook = Workbook()
    stimuli = {each.name: each.shown.stimulus for each in results.stimuli}
    # By table: the layers that it gives.
    layers: dict[str, dict[str, Callable[[pd.DataFrame], pd.DataFrame]]] = {
        "matches": {"fixations": fixation_points, "scan_paths": scan_paths},
        "study_features": {
            "study_features": lambda rows: feature_shapes(rows.drop(columns="category"), stimuli)
        },
    }
    with ExitStack() as stack:
        package = stack.enter_context(appending_layers(folder / "study.gpkg"))
        geojson = {
            name: stack.enter_context(appending_layers(folder / f"{name}.geojson"))
            for own in layers.values()
            for name in own
        }

        def with_layers(
            table: str, columns: list[Column], parts: Iterable[pd.DataFrame]
        ) -> Iterator[pd.DataFrame]:
            for rows in parts:
                check()
                for name, shapes_of in layers.get(table, {}).items():
                    if len(shapes := shapes_of(typed(rows, columns))):
                        package(name, shapes)
                        geojson[name](name, shapes)
                yield rows

        for name in (*WRITTEN, *STUDY_TABLES):
            columns, parts = study_parts(results, name)
            if columns:
                paths = (folder / f"{name}{ending}" for ending in TABLE_ENDINGS)
                write_parts(
                    columns, with_layers(name, columns, workbook.passing(name, columns, parts)), *paths
                )
    _write_grid(results.inclusion.grid, folder / "quality_grid.csv")
    if results.states:
        (folder / "states.json").write_text(states_json(results.states), "utf-8")
    check()
    workbook.save(folder / _WORKBOOK, table_contents(workbook.rows))
    return workbook.rows


def _write_grid(grid: pd.DataFrame, path: Path) -> None:
    """Its columns are named after the study's trials."""
    write_csv(grid.reset_index(allow_duplicates=True), path)
    meaning = "For the trial of this name: included, the reason why not, or not run"
    trials = [Column(name, "text", meaning) for name in grid.columns]
    write_descriptions([*describe(pd.DataFrame(columns=["participant"])), *trials], path)


def _write_record(results: StudyResults, folder: Path) -> None:
    settings = results.settings
    parameters = {method: settings.parameters(method) for method in results.methods}
    save_parameters(folder / _PARAMETERS, parameters, ["Every value that this analysis used."])
    record = {
        "software_version": version("gazeway"),
        "simulated": results.simulated,
        "sessions": [each.path.name for each in results.inclusion.entries],
        "fixations": results.detectors,
        "matcher": settings.matcher,
        "correction": settings.correction,
        "camera": settings.camera and settings.camera.path.name,
        "parameters": {method: values.model_dump(mode="json") for method, values in parameters.items()},
        **asdict(settings.selection),
        "factors": list(results.findings.factors.columns),
        "same": settings.same,
        "aois": {name: list(map(asdict, drawn)) for name, drawn in settings.aois.items()},
        "notes": [without_folders(note, results.folder) for note in results.notes],
        "files": [path.relative_to(folder).as_posix() for path in _files(folder)],
    }
    (folder / _RECORD).write_text(json.dumps(record, indent=2, ensure_ascii=False), "utf-8")


@contextmanager
def _replacing(out: Path) -> Iterator[Path]:
    """Yield a folder for drafts, which then take the place of an earlier analysis's files."""
    is_new = not out.exists()
    try:
        with saving(out / REPORT):
            earlier = _earlier_files(out)
            _check_free([*earlier, *(out / name for name in _ALWAYS_WRITTEN)])
            with draft_folder(out) as folder:
                yield folder
                drafts = {out / each.relative_to(folder): each for each in _files(folder)}
                _check_free([*earlier, *drafts])
                for path, draft in drafts.items():
                    path.parent.mkdir(exist_ok=True)
                    enter_in_ledger(path, draft)
                # First, since a file that differs from a draft only in letter case may be the same file.
                for path in set(earlier) - drafts.keys():
                    when_free(path.unlink)
                for path, draft in drafts.items():
                    when_free(partial(draft.replace, path))
    finally:
        if is_new:
            with suppress(OSError):
                out.rmdir()  # only if it is still empty


def _files(folder: Path) -> list[Path]:
    found = [*folder.glob("*"), *folder.glob(f"{FIGURE_FOLDER}/*")]
    return sorted(path for path in found if path.is_file() and path.name != LEDGER)


def _earlier_files(out: Path) -> list[Path]:
    """The files of the last analysis here. Left among new results, they would pass for those."""
    try:
        listed = set(json.loads((out / _RECORD).read_text("utf-8"))["files"])
    except (OSError, ValueError, LookupError, TypeError):
        return []
    return [path for path in _files(out) if path.relative_to(out).as_posix() in listed]


def _check_free(paths: list[Path]) -> None:
    """Refuse all if one is the user's, or is open in a spreadsheet, which on Windows keeps it in place."""
    check_replaceable(*dict.fromkeys(paths))
    for path in filter(Path.exists, paths):
        with saving(path):
            path.open("ab").close()
