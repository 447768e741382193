"""`gazeway demo`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from gazeway.analysis.results import Results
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
    from gazeway.analysis.results import Results
    from gazeway.analysis.study.file import load_study
    from gazeway.exports.overlays import COMPARED
    from gazeway.exports.pictures import save_overlay
    from gazeway.sessions.reader import read_session

    results = Results(read_session(session), load_study(session.parent))
    pictures = session.with_name(f"{session.stem}-overlays")
    pictures.mkdir(exist_ok=True)
    for result in results.trials:
        save_overlay(result, COMPARED, pictures / f"trial-{result.trial.number:02}.png")

    typer.echo(_browsing_table(results) or _score_table(results.trials))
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


def _browsing_table(results: "Results") -> str:
    """Empty if the session showed no catalog."""
    import pandas as pd

    from gazeway.analysis.tables.registry import session_table

    if (regions := session_table(results, "regions")).empty:
        return ""
    phase = ["trial_name", "phase"]
    phases, items = session_table(results, "trials").set_index(phase), session_table(results, "items")
    captions = regions[regions["region"] == "caption"].groupby(phase)["dwell_share"].sum()
    columns = {
        "seconds": (phases["duration_ms"] / 1000).round().astype(int),
        "seen": items[items["visits"] > 0].groupby(phase).size(),
        "captions": captions.map("{:.0%}".format),
        "X-Y-X": session_table(results, "comparisons")
        .groupby(phase)
        .size()
        .reindex(phases.index, fill_value=0),
        "longest": items.loc[items.groupby(phase)["dwell_ms"].idxmax()].set_index(phase)["item"],
        "chosen": phases["response"].where(phases["task"] == "choose", ""),
    }
    rows = pd.DataFrame(columns, phases.index).rename_axis([None, None])
    return (
        "Products seen, share of gaze on captions, comparisons, and the product looked at longest. "
        f"The gaze is simulated.\n\n{rows.to_string()}"
    )
