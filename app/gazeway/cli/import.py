from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from gazeway.cli.attach import TrialRules, Unscaled, Viewport, make_attacher, report
from gazeway.cli.options import DistanceMm, ScreenMm, ScreenPx, confirm, parse_size, with_progress
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.timing import TimeUnit


def run(
    file: Annotated[Path, typer.Argument(help="Another tool's recording, or a folder of them.")],
    out: Annotated[
        Path, typer.Option(metavar="SESSION", help="The new session's name, ending in .h5, or a folder.")
    ] = Path("recordings"),
    screen_px: ScreenPx = None,
    screen_mm: ScreenMm = None,
    distance_mm: DistanceMm = None,
    participant: Annotated[str | None, typer.Option(metavar="ID", help="In place of the file's own.")] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROLE=HEADER",
            help="A table's column, by header or number, for time, x, y, trial, participant, phase, valid, "
            "a fixation's duration or end, or one eye's left_x, left_y, left_valid and so on.",
        ),
    ] = None,
    responses: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A table of participant, trial, chosen, response_time_ms and answers."
        ),
    ] = None,
    time_unit: Annotated[
        str | None, typer.Option(metavar="UNIT", help="Of a table: s, ms, us or ns.")
    ] = None,
    position_unit: Annotated[
        str | None, typer.Option(metavar="UNIT", help="px, fraction, percent, height, mm, cm or deg.")
    ] = None,
    origin: Annotated[
        str | None, typer.Option(metavar="PLACE", help="top-left, bottom-left, centre or centre-y-down.")
    ] = None,
    video: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A head-mounted tracker's scene video.")
    ] = None,
    camera: Annotated[Path | None, typer.Option(metavar="FILE", help="The scene camera's model.")] = None,
    markers: Annotated[
        Path | None, typer.Option(metavar="SESSION", help="A session with the video's printed markers.")
    ] = None,
    experiment: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Attach the trials to this experiment's stimuli.")
    ] = None,
    trial: TrialRules = None,
    viewport_px: Viewport = None,
    unscaled: Unscaled = False,
) -> None:
    """Make sessions of another tool's recordings."""
    from gazeway.importers.importing import files_to_import, import_path
    from gazeway.importers.recording import Answers, Origin, PositionUnit
    from gazeway.importers.responses import read_responses
    from gazeway.importers.tabular.layout import ROLES

    size_px = None if screen_px is None else parse_size(screen_px, "--screen-px")
    pairs = (each.partition("=") for each in column or [])
    answers = Answers(
        screen_px=size_px and (round(size_px[0]), round(size_px[1])),
        screen_mm=None if screen_mm is None else parse_size(screen_mm, "--screen-mm"),
        distance_mm=distance_mm,
        participant=participant,
        position_unit=_one_of(position_unit, get_args(PositionUnit), "--position-unit"),
        origin=_one_of(origin and origin.replace("center", "centre"), get_args(Origin), "--origin"),
        time_unit=_one_of(time_unit, get_args(TimeUnit), "--time-unit"),
        columns={
            _one_of("time" if role == "start" else role, ROLES, "--column"): header
            for role, _, header in pairs
        },
        responses=read_responses(responses) if responses else None,
        video=video,
        camera=camera,
        markers=markers,
        confirm=confirm,
        progress=_VideoProgress(),
    )
    if experiment is None and (trial or viewport_px or unscaled):
        raise GazewayError("--trial, --viewport-px and --unscaled need the stimuli. Add --experiment FILE.")
    attacher = make_attacher(experiment, trial, viewport_px, unscaled) if experiment else None
    files = with_progress(import_path(file, out, answers, attacher), len(files_to_import(file)), "Importing")
    report((outcome for outcomes in files for outcome in outcomes), file, attacher)


class _VideoProgress:
    """A line for each tenth, as the bar counts only whole files."""

    _tenths = 0

    def __call__(self, share: float) -> None:
        if self._tenths != (tenths := int(10 * share)):
            self._tenths = tenths
            typer.echo(f"Finding markers in the scene video: {10 * tenths}%", err=True)


def _one_of(given: str | None, choices: tuple[str, ...], option: str) -> Any:
    if given is not None and given.lower() not in choices:
        raise GazewayError(f'{option} cannot be "{given}". {suggest(given, choices)}')
    return given and given.lower()
