from pathlib import Path
from typing import Annotated

import typer

from gazeway.core.errors import GazewayError


def run(folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of the recordings.")]) -> None:
    """Turn interrupted recordings into ordinary sessions."""
    from gazeway.sessions.filenames import unfinished
    from gazeway.sessions.recovering.recovery import damaged_parts, describe, recover_path
    from gazeway.sessions.writing.locks import SessionBusyError

    if not folder.is_dir():
        raise GazewayError(f"{folder} is not a folder. Give the folder that holds the .part files.")
    paths = list(unfinished(folder))
    if not paths:
        typer.echo(f"There is no interrupted recording in {folder}.")
    failures = 0
    for path in paths:
        try:
            session = describe(recover_path(path))
        except SessionBusyError:
            typer.echo(f"Left {path} alone: it is being recorded.")
        except GazewayError as error:
            failures += 1
            typer.echo(error, err=True)
        else:
            done, planned = session.next_plan_index, len(session.header.plan.trials)
            typer.echo(f"Recovered {session.path}: {done} of {planned} trials done.")
            for part in damaged_parts(path):
                typer.echo(
                    f"Some rows of one part were damaged, and are missing. It is kept as {part}.", err=True
                )
    if failures:
        raise GazewayError(f"Could not recover {failures} of {len(paths)}. Their files are as they were.")
