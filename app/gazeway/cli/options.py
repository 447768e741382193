"""Options and output that several commands share."""

import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen

_Item = TypeVar("_Item")

ScreenPx = Annotated[str | None, typer.Option(metavar="WxH", help="The screen's size in pixels.")]
ScreenMm = Annotated[str | None, typer.Option(metavar="WxH", help="The screen's size in millimetres.")]
DistanceMm = Annotated[float | None, typer.Option(help="From the eyes to the screen, in millimetres.")]
SetParameters = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="METHOD.NAME=VALUE", help="Change a parameter, as in hmm.sigma_px=40."),
]
Correction = Annotated[
    bool | None,
    typer.Option(
        "--correction/--no-correction",
        help="Apply the corrections fitted to validations. They are applied unless the study says otherwise.",
    ),
]
ParameterFile = Annotated[
    Path | None,
    typer.Option(
        "--parameters", metavar="FILE", help="Take parameters from a .toml file. --set overrules it."
    ),
]


def parse_size(text: str, option: str) -> tuple[float, float]:
    number = r"\s*(\d+(?:\.\d+)?)\s*"
    found = re.fullmatch(f"{number}[xX×]{number}", text)
    if not found:
        raise GazewayError(f'{option} is "{text}". Give a width and a height, as in 1920x1080.')
    return float(found[1]), float(found[2])


def parse_screen(screen_px: str | None, screen_mm: str | None, distance_mm: float | None) -> Screen:
    """What is not given is the default screen's: its resolution, its pixel size, its distance."""
    default = Screen()
    width_px, height_px = parse_size(screen_px, "--screen-px") if screen_px is not None else default.size_px
    width_mm, height_mm = (
        parse_size(screen_mm, "--screen-mm")
        if screen_mm is not None
        else (
            width_px * default.width_mm / default.width_px,
            height_px * default.height_mm / default.height_px,
        )
    )
    if distance_mm is None:
        distance_mm = default.distance_mm
    return Screen(round(width_px), round(height_px), width_mm, height_mm, distance_mm)


def parse_settings(assignments: list[str] | None, file: Path | None = None) -> dict[str, dict[str, object]]:
    """The values of `--parameters` and then those of `--set`, by method and by name."""
    from gazeway.analysis.parameter_file import load_parameters

    settings = {} if file is None else load_parameters(file)
    for assignment in assignments or []:
        found = re.fullmatch(r"([\w-]+)\.(\w+)=(.+)", assignment)
        if not found:
            raise GazewayError(f'--set is "{assignment}". Write METHOD.NAME=VALUE, as in hmm.sigma_px=40.')
        settings.setdefault(found[1], {})[found[2]] = found[3]
    return settings


@cache
def confirm(doubt: str) -> None:
    """Ask a person at a terminal, once, whether to go on. A script cannot answer, and goes on."""
    at_terminal = all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))
    # On lines of its own, as a progress bar may be showing.
    if at_terminal and not typer.confirm(f"\n{doubt}\nGo on all the same?", prompt_suffix="\n", err=True):
        raise typer.Abort


def with_progress(items: Iterable[_Item], total: int, description: str) -> Iterator[_Item]:
    """Show a progress bar on standard error, if that is a terminal."""
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    yield from track(
        items, description, total, console=console, transient=True, disable=not console.is_terminal
    )
