"""Everything that can be exported from a session, for the window and the command line alike."""

import json
import os
from collections.abc import Sequence
from importlib.metadata import version
from itertools import chain
from pathlib import Path

from gazeway.analysis.maps import MapResult
from gazeway.analysis.results import Results
from gazeway.analysis.settings import AUTO
from gazeway.analysis.tables.columns import describe
from gazeway.analysis.tables.gaze import sample_parts
from gazeway.analysis.tables.registry import TABLES, matchers_named, session_table
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.files import check_replaceable, enter_in_ledger, saving, users_path
from gazeway.exports.bids import export_bids
from gazeway.exports.formats import TABLE_ENDINGS, write_parts, write_table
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
    "replay": (".mp4",),
    "scene_video": (".mp4",),
    "anonymous": (".h5",),
    "bids": (),  # a folder
}
OF_A_TRIAL = ("overlay", "replay", "scene_video")
_ALWAYS_IN_COPY = ("fixations", "matches", "scores", "quality", "validations")


def check_ending(what: str, out: Path) -> None:
    if EXPORTS[what] and out.suffix.lower() not in EXPORTS[what]:
        raise GazewayError(f"{out}: to export {what}, end the file's name in {' or '.join(EXPORTS[what])}.")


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

    An overlay or a video shows one `trial`. An anonymous copy may name another `participant`.
    """
    out = users_path(out)
    if what not in EXPORTS:
        raise GazewayError(f'"{what}" cannot be exported. {suggest(what, EXPORTS, most=len(EXPORTS))}')
    check_ending(what, out)
    if trial is not None and what not in OF_A_TRIAL:
        raise GazewayError(
            f"Only an overlay or a video is of one trial. Leave the trial out to export {what}."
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
    elif what == "scene_video":
        _export_scene_video(results, out, trial)
    elif what in OF_A_TRIAL:
        _export_trial(results, what, out, methods or [AUTO], trial)
    elif out.suffix.lower() in GIS_ENDINGS:
        _export_layer(results, what, out, methods)
    elif what == "samples":
        first = next(parts := sample_parts(results))
        write_parts(describe(first, what), chain([first], parts), out)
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


def _export_trial(
    results: Results, what: str, out: Path, methods: Sequence[str], trial: int | str | None
) -> None:
    # Only pictures and videos need Qt.
    from gazeway.exports.pictures import save_overlay
    from gazeway.exports.video import save_replay

    if not results.session.trials:
        raise GazewayError(f"{results.session.path} ended before its first trial, so it has no {what}.")
    result = results.trial(results.session.trials[0].name if trial is None else trial)
    if what == "overlay":
        save_overlay(result, methods, out)
    elif len(methods) > 1:
        raise GazewayError("A replay shows one matcher. Name one, and export another video for the other.")
    else:
        save_replay(result, out, methods[0])


def _export_scene_video(results: Results, out: Path, trial: int | str | None) -> None:
    from gazeway.exports.video import save_scene_video

    chosen = None if trial is None else results.trial(trial).trial
    save_scene_video(results.session, chosen, out, results.settings.camera)
