"""`gazeway export`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gazeway.cli.options import Correction, ParameterFile, SetParameters, parse_settings
from gazeway.core.errors import GazewayError
from gazeway.core.text import printable

if TYPE_CHECKING:
    from gazeway.analysis.results import Results


def run(
    session: Annotated[Path, typer.Argument(help="A session's .h5 file. For bids, also a folder of them.")],
    what: Annotated[
        str,
        typer.Argument(
            help="A table, such as samples, fixations, matches, aois or trials; or scan_paths, overlay, "
            "replay, scene_video, session, bids or anonymous. An unknown name lists them all."
        ),
    ],
    out: Annotated[
        Path,
        typer.Option(
            help="Its ending picks the format: .csv, .parquet, .gpkg, .geojson, .h5, .png, .svg or .mp4. "
            "For bids, a folder."
        ),
    ],
    method: Annotated[
        list[str] | None, typer.Option(help="A matcher, if not the task's own; repeat it to compare several.")
    ] = None,
    fixations: Annotated[str | None, typer.Option(help="The fixation detector, if not the study's.")] = None,
    trial: Annotated[
        str | None, typer.Option(help="The trial of an overlay or video, by name or number.")
    ] = None,
    participant: Annotated[str | None, typer.Option(help="Another id for an anonymous copy.")] = None,
    settings: SetParameters = None,
    parameter_file: ParameterFile = None,
    correction: Correction = None,
    camera: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Map scene gaze again, with this camera model.")
    ] = None,
) -> None:
    """Export a session's data, results, overlay or video."""
    from gazeway.analysis.edits.tally import session_notes
    from gazeway.analysis.results import Results
    from gazeway.analysis.study.file import load_study
    from gazeway.exports.files import export_session
    from gazeway.fixations.methods import DETECTORS
    from gazeway.sessions.reader import find_sessions, read_session

    given = parse_settings(settings, parameter_file)
    # A file for several methods, such as a study's parameters.toml, need not all bear on one export.
    spare = set(parse_settings(None, parameter_file))
    if len(spare & DETECTORS.keys()) == 1:
        spare -= DETECTORS.keys()  # but with another detector, the fixations would not be the file's
    spare = spare - parse_settings(settings).keys() if len(spare) > 1 else set()
    paths = (find_sessions(session) if what == "bids" else []) or [session]
    chosen = load_study(paths[0].parent).overruled(fixations, given, correction=correction, camera=camera)
    faults = []
    for path in paths:
        try:
            results = Results(read_session(path), chosen)
            _check_used(results, what, method or [], [name for name in given if name not in spare], camera)
            export_session(results, what, out, methods=method or (), trial=trial, participant=participant)
            for note in session_notes(results):
                typer.echo(printable(note), err=True)
        except GazewayError as error:
            faults.append(str(error))
    if len(faults) < len(paths):
        typer.echo(out)
    if faults:
        raise GazewayError("\n".join(dict.fromkeys(faults)))


def _check_used(
    results: "Results", what: str, methods: list[str], changed: list[str], camera: Path | None
) -> None:
    """A parameter that changes nothing would pass for one that was applied."""
    from gazeway.analysis.settings import AOIS, AUTO, PATTERNS, QUALITY, STATES, STREETS
    from gazeway.analysis.tables.registry import TABLES
    from gazeway.fixations.methods import DETECTORS

    if (what == "anonymous" and camera) or (what in ("anonymous", "bids", "scene_video") and changed):
        raise GazewayError(
            f"The {what} export holds no results, so parameters have no effect. Leave them out."
        )
    if camera and not results.session.header.head_mounted:
        raise GazewayError(f"{results.session.path} was recorded with no scene camera. Leave out --camera.")
    matchers = set(methods or [AUTO])
    if AUTO in matchers:
        matchers |= {
            results.settings.matcher_for(phase.task)
            for trial in results.session.trials
            for phase in trial.phases
        }
    detector = results.settings.detector_for(results.session.header.plan)
    source = TABLES[what].source if what in TABLES else None
    for name in changed:
        if name in DETECTORS:
            if name != detector:
                raise GazewayError(f"Setting {name} has no effect on {detector}. Add --fixations {name}.")
        elif name == QUALITY:
            if what not in ("quality", "trial_summary", "session"):
                raise GazewayError(f"Setting {name} has no effect on this export. Export quality instead.")
        elif name == STATES:
            raise GazewayError(f"Setting {name} has no effect on an export. Use it with gazeway states.")
        elif name in (PATTERNS, AOIS, STREETS):
            if source == "session":
                raise GazewayError(f"Setting {name} has no effect on {what}. Leave it out.")
        elif source == "catalogs":
            raise GazewayError(f"Setting {name} has no effect on catalogs. Leave it out.")
        elif (source == "matches" or what in ("overlay", "replay")) and name not in (*matchers, STREETS):
            raise GazewayError(f"Setting {name} has no effect on this export. Add --method {name}.")
