"""Everything that can be exported from a session, for the window and the command line alike."""

import json
import os
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from gazeway.analysis.maps import MapResult
from gazeway.analysis.results import Results
from gazeway.analysis.settings import AUTO
from gazeway.analysis.tables.registry import TABLES, matchers_named, session_table
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.files import check_replaceable, enter_in_ledger, saving
from gazeway.exports.bids import export_bids
from gazeway.exports.formats import TABLE_ENDINGS, write_table
from gazeway.exports.gis import GIS_ENDINGS, feature_shapes, fixation_points, scan_paths, write_layers
from gazeway.matching.methods import MATCHERS
from gazeway.sessions.anonymous import copy_anonymously
from gazeway.sessions.results import copy_with_results

# What can be exported, and the file endings that it can have.
EXPORTS: dict[str, tuple[str, ...]] = {
    "session": (".h5", ".hdf5"),
    **dict.fromkeys(TABLES, TABLE_ENDINGS),
    **dict.fromkeys(("fixations", "matches", "features"), TABLE_ENDINGS + GIS_ENDINGS),
    "scan_paths": GIS_ENDINGS,
    "overlay": (".png", ".svg"),
    "anonymous": (".h5",),
    "bids": (),  # a folder
}
_ALWAYS_IN_COPY = ("fixations", "matches", "scores", "quality", "validations")


def users_path(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib refuses a name like "~old.csv")


def export_session(
    results: Results,
    what: str,
    out: str | os.PathLike[str],
    *,
    methods: str | Sequence[str] = (),
    trial: int | str | None = None,
    participant: str | None = None,
) -> None:
    """Write `what` in the format of `out`'s ending.

    An overlay shows one `trial`, a panel for each method. An anonymous copy may name another `participant`.
    """
    out = users_path(out)
    if what not in EXPORTS:
        raise GazewayError(f'"{what}" cannot be exported. {suggest(what, EXPORTS, most=len(EXPORTS))}')
    if EXPORTS[what] and out.suffix.lower() not in EXPORTS[what]:
        raise GazewayError(f"{out}: to export {what}, end the file's name in {' or '.join(EXPORTS[what])}.")
    if trial is not None and what != "overlay":
        raise GazewayError(
            f"Only an overlay is exported for one trial. Leave the trial out to export {what}."
        )
    if participant is not None and what != "anonymous":
        raise GazewayError("Only an anonymous copy takes another id. Make one, and export from that.")
    methods = matchers_named(methods)
    if what == "session":
        _export_session(results, out)
    elif what == "anonymous":
        copy_anonymously(results.session.path, out, participant)
    elif what == "bids":
        export_bids(results, out)
    elif what == "overlay":
        _export_overlay(results, out, methods or [AUTO], trial)
    elif out.suffix.lower() in GIS_ENDINGS:
        _export_layer(results, what, out, methods)
    else:
        write_table(session_table(results, what, methods), out, what)


def _export_layer(results: Results, what: str, out: Path, methods: Sequence[str]) -> None:
    if not any(isinstance(result, MapResult) for result in results.trials):
        raise GazewayError(
            f"{results.session.path} has no trial with a map, so a GIS has nothing to show. Export a table."
        )
    if what == "scan_paths":
        rows = scan_paths(session_table(results, "fixations"))
    elif what == "features":
        stimuli = {result.trial.stimulus: result.shown.stimulus for result in results.trials}
        rows = feature_shapes(session_table(results, what, methods).drop(columns="category"), stimuli)
    else:
        rows = fixation_points(session_table(results, what, methods))
    write_layers({what: rows}, out)


def _export_session(results: Results, out: Path) -> None:
    # The copy holds the samples and the trials already. A map's dwell only sums up its matches.
    tables = {
        name: table.build(results, list(MATCHERS) if name == "matches" else ())
        for name, table in TABLES.items()
        if name not in ("samples", "trials", "answers", "features", "streets")
    }
    tables = {name: rows for name, rows in tables.items() if len(rows) or name in _ALWAYS_IN_COPY}
    record = {"software_version": version("gazeway"), **results.settings.record(results.session.header.plan)}
    with saving(out):
        # The copy itself replaces nothing but an export of the same recording.
        check_replaceable(out, recognised=True)
        copy_with_results(results.session.path, out, tables, json.dumps(record))
        enter_in_ledger(out)


def _export_overlay(results: Results, out: Path, methods: Sequence[str], trial: int | str | None) -> None:
    # Only pictures need Qt.
    from gazeway.exports.pictures import save_overlay

    if not results.session.trials:
        raise GazewayError(f"{results.session.path} ended before its first trial, so it has no overlay.")
    result = results.trial(results.session.trials[0].name if trial is None else trial)
    save_overlay(result, methods, out)
