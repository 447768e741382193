"""`gazeway demo`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from gazeway.analysis.catalogs import CatalogResult
    from gazeway.analysis.trials import TrialResult


def run(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the sessions.")] = Path(
        "recordings/demo"
    ),
    tracker: Annotated[
        str | None, typer.Option(metavar="SPEC", help='Such as "simulated-glasses", which takes longer.')
    ] = None,
) -> None:
    """Record a simulated participant on the bundled studies, and show the result."""
    from gazeway.gui.application import application, has_display
    from gazeway.gui.demo import FIRST_SHOWN
    from gazeway.gui.launch import open_window
    from gazeway.recording.demo import DEMO_TRACKER, record_demo

    typer.echo("Recording a simulated participant...", err=True)
    if has_display():
        # First, or drawing the maps would start a Qt that cannot open windows.
        application()
        list(record_demo(out, tracker or DEMO_TRACKER))
        open_window(out, FIRST_SHOWN)
    else:
        for session in record_demo(out, tracker or DEMO_TRACKER):
            _report(session)


def _report(session: Path) -> None:
    from gazeway.analysis.catalogs import CatalogResult
    from gazeway.analysis.results import analyze
    from gazeway.exports.overlays import COMPARED
    from gazeway.exports.pictures import save_overlay

    trials = analyze(session).trials
    pictures = session.with_name(f"{session.stem}-overlays")
    pictures.mkdir(exist_ok=True)
    for result in trials:
        save_overlay(result, COMPARED, pictures / f"trial-{result.trial.number:02}.png")

    catalogs = [result for result in trials if isinstance(result, CatalogResult)]
    typer.echo(_browsing_table(catalogs) if catalogs else _score_table(trials))
    typer.echo(f"\nSession:  {session}\nOverlays: {pictures}\n")


def _score_table(results: Sequence["TrialResult"]) -> str:
    from gazeway.analysis.scores import score_table
    from gazeway.matching.methods import MATCHERS

    rows = score_table(results).set_index("trial_name").rename_axis(None)
    scores = rows[list(MATCHERS)].copy()
    scores.loc["mean"] = scores.mean()
    table = scores.to_string(float_format="{:.3f}".format)
    if rivals := ", ".join(rows.index[rows["rival"]]):
        table += f"\n\nroute found a rival explanation in: {rivals}"
    return f"Share of fixations matched to the route. The gaze is simulated.\n\n{table}"


def _browsing_table(results: Sequence["CatalogResult"]) -> str:
    import pandas as pd

    from gazeway.catalog.measures import find_comparisons, measure_dwell

    rows = {}
    for result in results:
        chosen = {choice.phase_index: result.catalog.items[choice.item].name for choice in result.choices}
        for index, (phase, looks) in enumerate(zip(result.trial.phases, result.looks, strict=True)):
            items, regions = measure_dwell(looks, "item"), measure_dwell(looks, "region")
            rows[result.trial.name, phase.name] = {
                "seconds": round((phase.end_ms - phase.start_ms) / 1000),
                "seen": (items["visits"] > 0).sum(),
                "captions": f"{regions.loc[regions['region'] == 'caption', 'dwell_share'].sum():.0%}",
                "X-Y-X": len(find_comparisons(looks)),
                "longest": items.at[items["dwell_ms"].idxmax(), "item"],
                "chosen": chosen.get(index, ""),
            }
    return (
        "Products seen, share of gaze on captions, comparisons, and the product looked at longest. "
        f"The gaze is simulated.\n\n{pd.DataFrame(rows).T.to_string()}"
    )
