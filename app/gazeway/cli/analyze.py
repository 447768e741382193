"""`gazeway analyze`"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gazeway.cli.options import Correction, ParameterFile, SetParameters, parse_settings
from gazeway.core.files import users_path
from gazeway.core.text import printable

if TYPE_CHECKING:
    from gazeway.analysis.settings import Settings
    from gazeway.exports.study_folder import Outcome


def run(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that holds the sessions.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    method: Annotated[str | None, typer.Option(help="The matcher, if not the study's.")] = None,
    fixations: Annotated[str | None, typer.Option(help="The fixation detector, if not the study's.")] = None,
    settings: SetParameters = None,
    parameter_file: ParameterFile = None,
    correction: Correction = None,
    factor: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Compare by this question or imported column too."),
    ] = None,
    color_figures: Annotated[
        bool, typer.Option("--color-figures", help="Keep the stimuli's colours in the figures.")
    ] = False,
    all_figures: Annotated[
        bool, typer.Option("--all-figures", help="Draw every figure, however many the stimuli are.")
    ] = False,
    save: Annotated[bool, typer.Option("--save", help="Keep these options in the study.toml.")] = False,
    workers: Annotated[int | None, typer.Option(min=1, help="How many cores to use, if not all.")] = None,
) -> None:
    """Analyze a whole study: report.html, results.xlsx, tables and GIS layers."""
    from gazeway.analysis.study.file import load_study, save_study
    from gazeway.exports.study_folder import REPORT, restore_results

    given = parse_settings(settings, parameter_file)
    chosen = load_study(folder).overruled(fixations, given, correction=correction, matcher=method)
    chosen = replace(
        chosen,
        factors=tuple(dict.fromkeys([*chosen.factors, *(factor or ())])),
        color_figures=color_figures or chosen.color_figures,
        all_figures=all_figures or chosen.all_figures,
    )
    outcome = restore_results(folder, users_path(out), chosen) or _analyse(folder, out, chosen, workers)
    if save:
        save_study(folder, chosen)
    unused = sorted(given.keys() - set(outcome.methods))
    warnings = [f"Setting {name} had no effect. Choose it with --method or --fixations." for name in unused]
    for line in (*outcome.notes, *warnings):
        typer.echo(printable(line), err=True)
    typer.echo("\n".join(map(printable, [*outcome.summary, f"Report: {out / REPORT}"])))


def _analyse(folder: Path, out: Path, settings: "Settings", workers: int | None) -> "Outcome":
    from rich.console import Console
    from rich.progress import Progress

    from gazeway.exports.study import export_study, outcome_of

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Starting", total=None)

        def show(step: str, done: int, total: int) -> None:
            bar.update(task, description=step, completed=done, total=total)

        return outcome_of(export_study(folder, out, settings, workers=workers, progress=show))
