"""`gazeway match`: fixations from any tool, matched to a map."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
import typer

from gazeway.cli.options import (
    DistanceMm,
    ParameterFile,
    ScreenMm,
    SetParameters,
    confirm,
    parse_screen,
    parse_settings,
    with_progress,
)
from gazeway.core.errors import GazewayError
from gazeway.core.files import check_replaceable
from gazeway.core.screen import Screen
from gazeway.core.text import counted

if TYPE_CHECKING:
    from gazeway.matching.table import FixationRows

_MOST_STRETCH = 1.05


def run(
    fixations: Annotated[
        Path,
        typer.Argument(
            help="A table with x_px and y_px, and optionally participant, trial, times, views and targets."
        ),
    ],
    map_path: Annotated[Path, typer.Option("--map", metavar="FILE", help="The map's vector file.")],
    screen_px: Annotated[str, typer.Option(metavar="WxH", help="The screen's size in pixels.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .csv file to write.")],
    bounds: Annotated[
        tuple[float, float, float, float] | None,
        typer.Option(
            metavar="XMIN YMIN XMAX YMAX",
            help="The map coordinates of the screen's edges, for rows that have no view of their own.",
        ),
    ] = None,
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="The default, route, is for following lines. Give nearest for search and free viewing, "
            "or closest, window or hmm for the 2012 paper's methods.",
        ),
    ] = "route",
    screen_mm: ScreenMm = None,
    distance_mm: DistanceMm = None,
    layer: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Match only this layer. It can be repeated.")
    ] = None,
    id_field: Annotated[str | None, typer.Option(metavar="NAME", help="The field for feature_id.")] = None,
    crs: Annotated[
        str | None,
        typer.Option(
            metavar="CODE", help="The CRS of the bounds and of the map as shown, if not the file's."
        ),
    ] = None,
    map_crs: Annotated[
        str | None, typer.Option(metavar="CODE", help="The file's CRS, if it states none or a wrong one.")
    ] = None,
    prefix: Annotated[str, typer.Option(metavar="TEXT", help="Put this before each new column's name.")] = "",
    assignments: SetParameters = None,
    parameter_file: ParameterFile = None,
) -> None:
    """Match a table of fixations to a map that filled the screen."""
    from pyproj import CRS

    from gazeway.analysis.settings import STREETS, Settings, check_matcher
    from gazeway.core.tables import read_table, write_csv
    from gazeway.matching import table as tabular
    from gazeway.matching.map_file import check_bounds, listed, read_map_file
    from gazeway.matching.methods import MATCHERS
    from gazeway.stimuli.network import build_network

    matcher = MATCHERS[check_matcher(method, auto=False)]
    settings = Settings.parse(None, parse_settings(assignments, parameter_file))
    for other in settings.changed.keys() - {method, STREETS}:
        raise GazewayError(
            f"Setting {other} has no effect on --method {method}. Change --method, or leave it out."
        )
    screen = parse_screen(screen_px, screen_mm, distance_mm)
    _check_out(out, fixations, map_path)
    table = read_table(fixations, tabular.POSITION_COLUMNS)
    tabular.check_room_for_matches(table, prefix)
    rows = tabular.FixationRows.of(table, bounds)

    layers, crs_wkt = read_map_file(
        map_path,
        layer or [],
        lines_only=matcher.lines_only,
        id_field=id_field,
        source_crs=map_crs,
        target_crs=crs,
    )
    shown_crs = CRS(crs_wkt)
    if bounds is not None:
        check_bounds(map_path, layers, bounds, shown_crs.name)
    if len(views := rows.bounds_map[rows.on_map]):
        check_bounds(map_path, layers, (*views[:, :2].min(axis=0), *views[:, 2:].max(axis=0)), shown_crs.name)
    targets = len(table) - int(np.isnan(rows.target_px[:, 0]).sum())
    doubts = _doubts(rows, screen, shown_crs.is_geographic)
    if not matcher.lines_only or targets:
        doubts += _assumptions(screen, {"--screen-mm": screen_mm, "--distance-mm": distance_mm})
    if doubts:
        confirm("\n".join(doubts))
    network = build_network(layers, crs_wkt, settings.streets)

    sessions = with_progress(rows.sessions, len(rows.sessions), "Matching")
    matches = tabular.match_sessions(rows, sessions, network, screen, matcher, settings.parameters(method))
    write_csv(tabular.with_matches(table, rows.xy_map(screen), network, matches, prefix), out)
    typer.echo(
        f"Matched {matches.matched.sum()} of {len(table) - targets} fixations to {listed(layers)} "
        f"with {method}, in {counted(sum(map(len, rows.sessions)), 'trial')}"
        f"{f', using {targets} more at known targets' if targets else ''}. Wrote {out}"
    )
    for doubt in doubts:
        typer.echo(f"Warning: {doubt}", err=True)


def _check_out(out: Path, *inputs: Path) -> None:
    for path in inputs:
        if out.exists() and path.exists() and out.samefile(path):
            raise GazewayError(
                f"--out is {out}, which is also an input. Choose another name, so that it is kept."
            )
    if out.suffix.casefold() != ".csv":
        raise GazewayError(f"--out is {out}, but the result is a CSV table. End its name in .csv.")
    check_replaceable(out)


def _assumptions(screen: Screen, options: dict[str, object]) -> list[str]:
    """What was taken for the screen's size and distance, on which every angle rests."""
    if not (lacking := [name for name, value in options.items() if value is None]):
        return []
    return [
        f"The screen was taken to be {screen.width_mm:.0f}x{screen.height_mm:.0f} mm at "
        f"{screen.distance_mm:.0f} mm, which makes a degree {screen.px_per_deg:.0f} px. "
        f"The matches depend on that: give {' and '.join(lacking)}."
    ]


def _doubts(rows: "FixationRows", screen: Screen, in_degrees: bool) -> list[str]:
    """Signs that the table, the screen and the bounds do not belong together."""
    from gazeway.matching.scene import FARTHEST_PX

    xy_px = rows.fixations.xy_px[(abs(rows.fixations.xy_px) < FARTHEST_PX).all(axis=1)]
    off_screen = ((xy_px < 0) | (xy_px > screen.size_px)).any(axis=1).sum()
    views = rows.bounds_map[rows.on_map]
    map_per_px = (views[:, 2:] - views[:, :2]) / screen.size_px
    stretch = (map_per_px.max(axis=1) / map_per_px.min(axis=1)).max(initial=1)
    low_mm, high_mm = sorted((screen.width_mm / screen.width_px, screen.height_mm / screen.height_px))
    doubts = []
    if off_screen > len(xy_px) / 4:
        doubts.append(
            f"{off_screen / len(xy_px):.0%} of fixations lie off the screen. Check --screen-px, "
            "and that x_px and y_px count from the top left corner."
        )
    if len(xy_px) and abs(xy_px).max() <= 2:
        doubts.append("x_px and y_px look like fractions of the screen. Multiply them by its size in pixels.")
    if not in_degrees and stretch > _MOST_STRETCH:
        doubts.append(
            f"These bounds stretch the map by {stretch - 1:.0%} on this screen. "
            "Unless it was shown so, give the map coordinates of the screen's edges."
        )
    if high_mm / low_mm > _MOST_STRETCH:
        doubts.append(
            f"On this screen a pixel's sides differ by {high_mm / low_mm - 1:.0%}, though most are square. "
            "Check that --screen-px and --screen-mm describe the same area."
        )
    return doubts
