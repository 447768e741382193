"""`gazeway states`"""

from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gazeway.cli.options import (
    Correction,
    ParameterFile,
    SetParameters,
    parse_settings,
    with_progress,
)
from gazeway.core.files import check_folder
from gazeway.core.text import printable

if TYPE_CHECKING:
    from gazeway.analysis.states import StateStudy

_ACTIVITIES_SHOWN = 3


def run(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that holds the sessions.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="A folder for all the tables.")] = None,
    settings: SetParameters = None,
    parameter_file: ParameterFile = None,
    correction: Correction = None,
) -> None:
    """Tell the phases of a study apart by their gaze, on any stimulus."""
    from gazeway.analysis.states import StateStudy, state_settings
    from gazeway.analysis.study.file import session_paths
    from gazeway.analysis.windows import read_all_windows
    from gazeway.exports.states import export_states, states_json

    chosen = state_settings(folder, parse_settings(settings, parameter_file), correction=correction)
    if out:
        check_folder(out)
    paths = session_paths(folder)
    study = StateStudy(with_progress(read_all_windows(paths, chosen), len(paths), "Reading"), chosen)
    list(with_progress(study.compare(), len(study.planned), "Evaluating"))
    if out:
        export_states(study, out)
    if as_json:
        typer.echo(states_json(study))
    else:
        _print(study)
        if out:
            typer.echo(f"\nTables: {out}")


def _print(study: "StateStudy") -> None:
    chosen = study.settings.states
    windows = sum(len(each.windows_ms) for each in study.phases)
    lines = [f"Participants: {len(study.participants)}. Windows of {chosen.window_s:g} s: {windows:,}."]
    if study.simulated:
        lines.append("The gaze is simulated: these figures check the pipeline, and say nothing about people.")
    lines += [*study.notes, "", f"Balanced accuracy, with one {chosen.hold_out} held out at a time"]
    lines += _accuracy_lines(study)
    lines += ["", "Learned states, with their share of all triplets"] if study.learned_states else []
    for state in study.learned_states:
        lines.append(f"  {state.share:4.0%}  {state.name}")
        lines += [f"{share:13.0%} {activity}" for activity, share in state.activities[:_ACTIVITIES_SHOWN]]
    typer.echo("\n".join(map(printable, lines)))


def _accuracy_lines(study: "StateStudy") -> list[str]:
    lines = [f"{'':12}{'accuracy':>9}{'95% interval':>17}{'p':>8}{'leave-one-out':>15}"]
    shown = None
    for each in study.compare():
        if each.states != shown:
            shown = each.states
            lines.append(f"{' vs '.join(shown)} (chance {1 / len(shown):.1%})")
        evaluation = each.evaluation
        interval = "-" if isnan(evaluation.interval[0]) else "{:.1%} to {:.1%}".format(*evaluation.interval)
        p_value = "-" if isnan(evaluation.p_value) else f"{evaluation.p_value:.2g}"
        figures = f"{evaluation.accuracy:9.1%}{interval:>17}{p_value:>8}{each.leave_one_out:15.1%}"
        lines.append(f"  {each.method:10}{figures}")
    return lines
