from pathlib import Path
from typing import Annotated

import typer

from gazeway.core.errors import GazewayError


def run(
    path: Annotated[Path | None, typer.Argument(help="A session, a folder of them or an experiment.")] = None,
) -> None:
    """Open the window."""
    if path is not None and not path.exists():
        raise GazewayError(f"{path} does not exist. Give a session, a folder of sessions or an experiment.")
    from gazeway.gui.launch import open_window

    open_window(path)
