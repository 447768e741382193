"""`gazeway learn`"""

from pathlib import Path
from typing import Annotated

import typer

from gazeway.cli.options import (
    Correction,
    ParameterFile,
    SetParameters,
    parse_settings,
    with_progress,
)
from gazeway.core.text import printable


def run(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that holds the sessions.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .toml parameter file to write.")],
    fixations: Annotated[str | None, typer.Option(help="The fixation detector, if not the study's.")] = None,
    settings: SetParameters = None,
    parameters: ParameterFile = None,
    correction: Correction = None,
) -> None:
    """Learn the hmm matcher's sigma and weights from a study."""
    from gazeway.analysis.learning import LearningStudy, judgement, learning_settings
    from gazeway.analysis.parameter_file import check_destination, save_parameters
    from gazeway.analysis.study.file import session_paths, study_of
    from gazeway.matching.learning import LEARNED

    found, asked = session_paths(folder), parse_settings(settings, parameters)
    chosen = learning_settings(study_of(found).overruled(fixations, asked, correction=correction), asked)
    check_destination(out)
    study = LearningStudy(with_progress(found, len(found), "Reading"), chosen, asked)
    scores = list(with_progress(study.held_out(), len(study.phases), "Learning"))
    learned, sentences = study.learn(), judgement(study, scores)
    given = [f"With {method}: {values}" for method, values in chosen.changed.items() if method != "hmm"]
    given += [] if chosen.correction else ["Without the corrections fitted to validations."]
    save_parameters(out, {"hmm": learned}, [*sentences, *given, *study.notes])

    width = max(len(name) for name in (*LEARNED, *study.phases)) + 2
    lines = [f"{'Parameter':{width}}{'paper':>10}{'learned':>10}"]
    lines += [
        f"{name:{width}}{getattr(study.paper, name):10g}{getattr(learned, name):10g}" for name in LEARNED
    ]
    lines += ["", f"{'On route, held out':{width}}{'paper':>10}{'learned':>10}"]
    for each in sorted(scores, key=lambda each: each.participant):
        lines.append(f"{each.participant:{width}}{each.paper:10.1%}{each.learned:10.1%}")
    lines += ["", *study.notes, *sentences, f'Wrote {out}. Use it with --method hmm --parameters "{out}"']
    typer.echo("\n".join(map(printable, lines)))
