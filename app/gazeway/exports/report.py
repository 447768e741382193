"""A study's report: one HTML file that needs no other, and its figures as files."""

import hashlib
from base64 import b64encode
from datetime import date
from functools import partial
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from gazeway.analysis.cache.slots import Slot
from gazeway.analysis.study.run import Progress, StudyResults
from gazeway.analysis.study.selection import EVERYONE
from gazeway.analysis.study.workers import Workers
from gazeway.core.files import without_folders, writing_output
from gazeway.core.text import counted
from gazeway.exports import report_findings, report_tables
from gazeway.exports.contrast_text import tests_made
from gazeway.exports.figures import credit_of
from gazeway.exports.report_figures import FEW_DRAWN, ReportFigures
from gazeway.exports.report_methods import REFERENCES, methods_text
from gazeway.rendering.canvas import ensure_qt


def write_report(
    results: StudyResults,
    out: Path,
    figure_folder: Path | None = None,
    workers: Workers | None = None,
    progress: Progress = lambda *_: None,
) -> list[Slot]:
    """Write the report, whole or not at all. `figure_folder` gets each figure as PNG and as SVG.

    Give the slots in which figures are kept.
    """
    ensure_qt()
    pages = Environment(
        loader=PackageLoader("gazeway.exports", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["counted"] = counted
    style = pages.get_template("report.css").render()
    titles = dict.fromkeys(each.header.plan.title for each in results.inclusion.entries)
    figures = ReportFigures(results, figure_folder, workers or Workers(1, 1), partial(progress, "Drawing"))
    page = pages.get_template("report.jinja").render(
        results=results,
        notes=[without_folders(note, results.folder) for note in results.notes],
        title=", ".join(filter(None, titles)) or "Study",
        made=f"Gazeway {version('gazeway')}, {date.today().isoformat()}",
        style=style,
        style_hash=b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        tables=report_tables,
        answers=report_findings,
        tests=tests_made(results.findings),
        figures=figures,
        few_drawn=FEW_DRAWN,
        everyone=EVERYONE,
        credits=list(dict.fromkeys(filter(None, map(credit_of, results.stimuli)))),
        methods=methods_text(results),
        references=REFERENCES,
        figure_folder=figure_folder and figure_folder.name,
    )
    with writing_output(out) as draft:
        draft.write_bytes(page.encode(errors="replace"))
    return figures.slots
