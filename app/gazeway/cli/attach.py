from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gazeway.cli.options import with_progress
from gazeway.core.errors import GazewayError
from gazeway.core.text import counted, first_few, printable

if TYPE_CHECKING:
    from gazeway.importers.attaching import Attacher, FileOutcome

TrialRules = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=STIMULUS[:TASK]",
        help='What a trial showed, as in "route*=bern:follow". Equal names need none.',
    ),
]
Viewport = Annotated[
    tuple[float, float, float, float] | None,
    typer.Option(
        metavar="LEFT TOP RIGHT BOTTOM", help="Where the stimuli stood, if not on the whole screen."
    ),
]
Unscaled = Annotated[
    bool,
    typer.Option("--unscaled", help="Positions are each picture's own pixels, from its top left corner."),
]
_MOST_LISTED = 20


def run(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Imported sessions, or one of them.")],
    experiment: Annotated[Path, typer.Option(metavar="FILE", help="The file that describes the stimuli.")],
    trial: TrialRules = None,
    viewport_px: Viewport = None,
    unscaled: Unscaled = False,
) -> None:
    """Say which map, catalog or picture each imported trial showed."""
    from gazeway.importers.attaching import attach_sessions, sessions_in

    attacher = make_attacher(experiment, trial, viewport_px, unscaled)
    outcomes = with_progress(attach_sessions(folder, attacher), len(sessions_in(folder)), "Attaching")
    if not report(outcomes, folder, attacher):
        raise GazewayError(
            "No trial has the name of a stimulus. Say what each showed with --trial NAME=STIMULUS."
        )


def make_attacher(
    path: Path,
    assignments: list[str] | None,
    viewport_px: tuple[float, float, float, float] | None,
    unscaled: bool,
) -> "Attacher":
    from gazeway.experiment.loading import load_experiment
    from gazeway.importers.attaching import Attacher, Rule

    experiment = load_experiment(path)
    rules = []
    for assignment in assignments or []:
        trials, _, shown = assignment.rpartition("=")
        if not trials:
            raise GazewayError(f'--trial is "{assignment}". Write NAME=STIMULUS, as in "route*=bern".')
        has_task = ":" in shown and shown not in experiment.keys.stimuli
        rules.append(Rule(trials, *shown.rsplit(":", 1)) if has_task else Rule(trials, shown))
    return Attacher(experiment, rules, viewport_px, unscaled=unscaled)


def report(outcomes: Iterable["FileOutcome"], source: Path, attacher: "Attacher | None") -> bool:
    """Print each session, then what its trials showed. Returns whether a trial or a rule found its use."""
    from gazeway.importers.attaching import is_attached

    faults, passed_over, made = [], [], 0
    attached: dict[str, None] = {}
    blank: dict[str, None] = {}
    names: dict[str, None] = {}
    for outcome in outcomes:
        if outcome.passed_over:
            passed_over.append(outcome.source.name)
        elif (header := outcome.header) is None:
            faults.append(outcome.fault)
        else:
            made += 1
            trials = header.plan.trials
            count = counted(len(trials), "trial")
            quality = f" ({outcome.quality.replace(' ·', ',')})" * bool(outcome.quality)
            print(
                printable(
                    f"{outcome.session}: {header.participant}, {count}, from {header.imported_from}{quality}"
                )
            )
            for remark in outcome.remarks:
                print(printable(f"  {remark}"))
            for each in trials:
                names[each.name] = None
                if is_attached(each):
                    tasks = ", ".join(phase.task for phase in each.phases)
                    attached[f'"{each.name}" showed {each.stimulus} ({tasks})'] = None
                else:
                    blank[f'"{each.name}"'] = None
    _list("Passed over", passed_over)
    _list("Attached", list(attached))
    _list("Not attached to a stimulus yet (see gazeway attach --help)", list(blank))
    if made and attacher:
        faults += attacher.unused_rules(list(names))
    if not made and not faults:
        faults.append(f"{source} holds no recording of another tool. Choose the folder that has them.")
    if faults:
        raise GazewayError(
            "\n".join(printable(line) for fault in dict.fromkeys(faults) for line in fault.splitlines())
        )
    return bool(attached or (attacher and attacher.rules))


def _list(heading: str, entries: list[str]) -> None:
    if entries:
        print(printable(f"{heading}: {first_few(entries, _MOST_LISTED)}"))
