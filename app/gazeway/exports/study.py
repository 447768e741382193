"""A whole study's results in one folder."""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from threading import Event

import pandas as pd

from gazeway.analysis.cache.slots import Slot
from gazeway.analysis.parameter_file import save_parameters
from gazeway.analysis.settings import Settings
from gazeway.analysis.study.file import session_paths
from gazeway.analysis.study.run import Progress, StudyResults, run_study
from gazeway.analysis.study.session_tables import WRITTEN
from gazeway.analysis.study.tables import STUDY_TABLES, study_parts
from gazeway.analysis.study.workers import Workers
from gazeway.analysis.tables.columns import Column, describe
from gazeway.core.files import users_path, without_folders
from gazeway.core.tables import write_csv
from gazeway.exports.descriptions import write_descriptions
from gazeway.exports.formats import TABLE_ENDINGS, write_parts
from gazeway.exports.gis import appending_layers, feature_shapes, fixation_points, scan_paths
from gazeway.exports.index import index_text, table_contents
from gazeway.exports.states import states_json
from gazeway.exports.study_folder import (
    FIGURE_FOLDER,
    INDEX,
    PARAMETERS,
    RECORD,
    REPORT,
    WORKBOOK,
    Outcome,
    files_of,
    replacing,
    results_slot,
)
from gazeway.exports.workbook import Workbook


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
    with replacing(users_path(out)) as draft, Workers(workers, len(session_paths(folder)), cancel) as pool:
        results = run_study(folder, settings, workers=pool, progress=progress, tables=WRITTEN)
        _write_all(results, draft, progress, pool)
    return results


def write_study(results: StudyResults, out: str | PathLike[str]) -> None:
    kept = results.session_tables
    with replacing(users_path(out)) as draft, Workers(kept.workers, len(results.stimuli)) as pool:
        kept.make(WRITTEN)
        _write_all(results, draft, lambda *_: None, pool)


def outcome_of(results: StudyResults) -> Outcome:
    inclusion = results.inclusion
    cells, tally, (included, run) = inclusion.cells, inclusion.tally, inclusion.trial_count
    people = cells.loc[cells["included"], "participant"].nunique()
    summary = [
        f"Participants included: {people} of {len(inclusion.grid)}.",
        f"Trials included: {included} of {run}. Excluded by rule: {tally['rule']}, by hand: {tally['hand']}, "
        f"unfinished or duplicate: {tally['unfinished']}.",
    ]
    if results.simulated:
        summary.append(
            "The gaze is simulated: these results check the pipeline, and say nothing about people."
        )
    return Outcome(results.notes, summary, results.methods)


def _write_all(results: StudyResults, folder: Path, progress: Progress, pool: Workers) -> None:
    """Fill an empty folder, with the kept files if there are any."""
    slot = results_slot(results.folder, results.settings, results.cache)
    if slot.read(folder) is None:
        # A kept file that proved damaged may have left others.
        for path in files_of(folder):
            path.unlink()
        figures = _write_anew(results, folder, progress, pool)
        # A file that could not be read or analysed may do better next time.
        if not results.inclusion.faults:
            files = {path.relative_to(folder).as_posix(): path for path in files_of(folder)}
            slot.keep(outcome_of(results), files, figures)
    progress("Writing", 2, 2)


def _write_anew(results: StudyResults, folder: Path, progress: Progress, pool: Workers) -> list[Slot]:
    """Give the slots in which figures are kept."""
    # Only the figures need Qt.
    from gazeway.exports.report import write_report

    pool.check()
    progress("Writing", 0, 2)
    # The tables are written while the workers draw.
    with ThreadPoolExecutor(1) as beside:
        tables = beside.submit(_write_tables, results, folder, pool.check)
        figures = write_report(results, folder / REPORT, folder / FIGURE_FOLDER, pool, progress)
        progress("Writing", 1, 2)
        written = tables.result()
    files = {*(path.name for path in folder.iterdir()), RECORD, PARAMETERS}
    (folder / INDEX).write_text(index_text(written, files), "utf-8")
    _write_record(results, folder)
    pool.check()
    return figures


def _write_tables(results: StudyResults, folder: Path, check: Callable[[], None]) -> dict[str, int]:
    """Write each table that has rows, the workbook and the GIS files. Give each table's number of rows."""
    workbook = Workbook()
    stimuli = {each.name: each.shown.stimulus for each in results.stimuli}
    # By table: the layers that it gives.
    layers: dict[str, dict[str, Callable[[pd.DataFrame], pd.DataFrame]]] = {
        "matches": {"fixations": fixation_points, "scan_paths": scan_paths},
        "study_features": {
            "study_features": lambda rows: feature_shapes(rows.drop(columns="category"), stimuli)
        },
    }
    geojson = {name: folder / f"{name}.geojson" for own in layers.values() for name in own}
    with appending_layers(
        {folder / "study.gpkg": [*geojson]} | {path: [name] for name, path in geojson.items()}
    ) as append:

        def pass_on(table: str, columns: list[Column], rows: pd.DataFrame) -> None:
            check()
            workbook.add(table, columns, rows)
            for name, shapes_of in layers.get(table, {}).items():
                if len(shapes := shapes_of(rows)):
                    append(name, shapes)

        for name in (*WRITTEN, *STUDY_TABLES):
            columns, parts = study_parts(results, name)
            if columns:
                paths = (folder / f"{name}{ending}" for ending in TABLE_ENDINGS)
                write_parts(columns, parts, *paths, also=partial(pass_on, name, columns))
    workbook.save(folder / WORKBOOK, table_contents(workbook.rows))
    _write_grid(results.inclusion.grid, folder / "quality_grid.csv")
    if results.states:
        (folder / "states.json").write_text(states_json(results.states), "utf-8")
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
    save_parameters(folder / PARAMETERS, parameters, ["Every value that this analysis used."])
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
        "files": [path.relative_to(folder).as_posix() for path in files_of(folder)],
    }
    (folder / RECORD).write_text(json.dumps(record, indent=2, ensure_ascii=False), "utf-8")
