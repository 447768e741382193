"""A whole study's results in one folder."""

import json
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from importlib.metadata import version
from os import PathLike
from os.path import expanduser
from pathlib import Path
from threading import Event

import pandas as pd

from gazeway.analysis.parameter_file import save_parameters
from gazeway.analysis.results import Results
from gazeway.analysis.settings import Settings
from gazeway.analysis.study.file import load_study
from gazeway.analysis.study.inclusion import Entry, Roll
from gazeway.analysis.study.run import Progress, StudyResults, run_study
from gazeway.analysis.study.workers import CancelledError
from gazeway.core.files import (
    LEDGER,
    check_replaceable,
    draft_folder,
    enter_in_ledger,
    saving,
    without_folders,
)
from gazeway.core.tables import as_spreadsheet_text, write_csv
from gazeway.core.text import printable
from gazeway.exports.attention_tables import attention_table
from gazeway.exports.catalog_tables import CATALOG_TABLES
from gazeway.exports.columns import Column, describe, write_descriptions
from gazeway.exports.formats import TABLE_ENDINGS, Append, appending_table
from gazeway.exports.gis import appending_layers, feature_shapes, fixation_points, scan_paths
from gazeway.exports.rows import labelled
from gazeway.exports.state_tables import STATE_TABLES, state_table, states_json
from gazeway.exports.tables import MATCH_COLUMNS, table
from gazeway.stimuli.catalogs import CatalogStimulus

REPORT, FIGURE_FOLDER = "report.html", "figures"
_RECORD, _PARAMETERS = "analysis.json", "parameters.toml"
# Checked before the analysis starts. What else it writes is known only at its end, and is checked then.
_ALWAYS_WRITTEN = (REPORT, _RECORD, _PARAMETERS, "trials.csv", "fixations.csv", "quality.csv")
# Rows wait until they are this many, since each write has a cost of its own.
_BATCH_ROWS = 10_000

Tables = dict[str, pd.DataFrame]


def analyze_study(
    folder: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    *,
    fixations: str | None = None,
    matcher: str | None = None,
    correction: bool | None = None,
    workers: int | None = None,
    **parameters: Mapping[str, object],
) -> StudyResults:
    """Analyse a folder as its study.toml says, but for what is given here. With `out`, write all results."""
    settings = load_study(folder).overruled(fixations, parameters, correction=correction, matcher=matcher)
    if out is None:
        return run_study(folder, settings, workers=workers)
    return export_study(folder, out, settings, workers=workers)


def export_study(
    folder: str | PathLike[str],
    out: str | PathLike[str],
    settings: Settings | None = None,
    *,
    workers: int | None = None,
    progress: Progress = lambda *_: None,
    cancel: Event | None = None,
) -> StudyResults:
    """`run_study`, and every file of docs/studies.md. If it fails or is cancelled, `out` stays as it was."""

    def step(done: int) -> None:
        if cancel and cancel.is_set():
            raise CancelledError
        progress("Writing", done, 2)

    with _replacing(Path(expanduser(out))) as draft:  # noqa: PTH111 (pathlib refuses a name like "~old")
        with _Files(draft) as files:
            results = run_study(
                folder,
                settings,
                workers=workers,
                progress=progress,
                cancel=cancel,
                extract=_session_tables,
                take=files.add_session,
            )
            step(0)
            # Only the figures need Qt.
            from gazeway.exports.report import write_report

            with ThreadPoolExecutor(1) as beside:
                finished = beside.submit(files.finish, results)
                write_report(results, draft / REPORT, draft / FIGURE_FOLDER, cancel)
                step(1)
                finished.result()
        _write_record(results, draft)
        step(2)
    return results


def _session_tables(results: Results) -> tuple[Tables, Tables]:
    """Its tables, and its layers."""
    tables = {name: table(results, name) for name in ("matches", "trials", "answers", "validations")}
    tables["fixations"] = tables["matches"].drop(columns=list(MATCH_COLUMNS))
    for level in ("features", "streets"):
        tables[level] = attention_table(results, (), level=level, unseen_on_maps=False)
    if any(isinstance(each.shown.stimulus, CatalogStimulus) for each in results.trials):
        tables |= {name: table(results, name) for name in CATALOG_TABLES}
    return tables, {
        "fixations": fixation_points(tables["matches"]),
        "scan_paths": scan_paths(tables["fixations"]),
    }


class _Files(ExitStack):
    """Tables and layers, each opened with its first rows."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._tables: dict[str, list[Append]] = {}
        self._waiting: dict[str, list[pd.DataFrame]] = {}
        self._package = self.enter_context(appending_layers(folder / "study.gpkg"))
        self._geojson = {
            name: self.enter_context(appending_layers(folder / f"{name}.geojson"))
            for name in ("fixations", "scan_paths", "study_features")
        }

    def add_session(self, entry: Entry, roll: Roll, made: tuple[Tables, Tables]) -> None:
        whose = {
            "participant": roll.participant(entry),
            "group": roll.group(entry),
            "session": entry.path.name,
        }
        for add, named in zip((self._add_rows, self._add_shapes), made, strict=True):
            for name, rows in named.items():
                add(name, labelled(rows, whose))

    def finish(self, results: StudyResults) -> None:
        """Add what is of the whole study, and close every file."""
        self._add_rows("quality", results.roll.trials)
        self._add_rows("scores", results.scores)
        _write_grid(results.roll.grid, self._folder / "quality_grid.csv")
        stimuli = {each.name: each.shown.stimulus for each in results.stimuli}
        for rows in results.parts("features"):
            self._add_rows("study_features", rows)
            self._add_shapes("study_features", feature_shapes(rows.drop(columns="category"), stimuli))
        for rows in results.parts("streets"):
            self._add_rows("study_streets", rows)
        if results.states:
            for name in STATE_TABLES:
                self._add_rows(f"states-{name}", state_table(results.states, name))
            (self._folder / "states.json").write_text(states_json(results.states), "utf-8")
        for name in self._waiting:
            self._write(name)
        self.close()

    def _add_rows(self, name: str, rows: pd.DataFrame) -> None:
        if name not in self._tables:
            described_as, columns = name.removeprefix("states-"), list(rows.columns)
            self._tables[name] = [
                self.enter_context(appending_table(self._folder / f"{name}{ending}", described_as, columns))
                for ending in TABLE_ENDINGS
            ]
        if len(rows):
            self._waiting.setdefault(name, []).append(rows)
            if sum(map(len, self._waiting[name])) >= _BATCH_ROWS:
                self._write(name)

    def _write(self, name: str) -> None:
        if waiting := self._waiting[name]:
            rows = pd.concat(waiting, ignore_index=True)
            for append in self._tables[name]:
                append(rows)
            waiting.clear()

    def _add_shapes(self, name: str, rows: pd.DataFrame) -> None:
        if len(rows):
            self._package(name, rows)
            self._geojson[name](name, rows)


def _write_grid(grid: pd.DataFrame, path: Path) -> None:
    """Its columns are named after the study's trials."""
    write_csv(grid.reset_index(allow_duplicates=True), path)
    meaning = "For the trial of this name: included, the reason why not, or not run"
    trials = [Column(as_spreadsheet_text(printable(name)), "text", meaning) for name in grid.columns]
    write_descriptions([*describe(["participant"]), *trials], path)


def _write_record(results: StudyResults, folder: Path) -> None:
    settings = results.settings
    parameters = {method: settings.parameters(method) for method in results.methods}
    save_parameters(folder / _PARAMETERS, parameters, ["Every value that this analysis used."])
    record = {
        "software_version": version("gazeway"),
        "simulated": results.simulated,
        "sessions": [each.path.name for each in results.roll.entries],
        "fixations": results.detectors,
        "matcher": settings.matcher,
        "correction": settings.correction,
        "camera": settings.camera and settings.camera.path.name,
        "parameters": {method: values.model_dump(mode="json") for method, values in parameters.items()},
        **asdict(settings.selection),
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
                    path.unlink()
                for path, draft in drafts.items():
                    draft.replace(path)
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
