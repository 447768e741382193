"""The short list of what is where in a study's results."""

from collections.abc import Mapping

from gazeway.analysis.study.tables import STUDY_TABLES
from gazeway.analysis.tables.registry import TABLES
from gazeway.exports.workbook import MAIN_TABLES, without_links

_FILES = {
    "report.html": "Start here: the answer, the figures, the methods and the quality of the data",
    "results.xlsx": "The tables below that fit on a sheet, and what their columns mean",
    "figures": "Each figure of the report, as PNG and SVG",
    "study.gpkg": "Fixations, scan paths and dwell on features, for a GIS; also as .geojson",
    "quality_grid.csv": "Which trials are included, participant by participant",
    "parameters.toml": "Every parameter's value",
    "analysis.json": "The sessions, exclusions, groups and notes, and Gazeway's version",
}


def table_contents(written: Mapping[str, int]) -> dict[str, str]:
    """For each table that was written, what it has a row for: the answers first, and single events last."""
    rows = {name: each.row for name, each in TABLES.items()}
    rows |= {name: each.row for name, each in STUDY_TABLES.items()}
    order = dict.fromkeys([*MAIN_TABLES, *STUDY_TABLES, *TABLES])
    return {name: without_links(rows[name]) or "result on user states" for name in order if name in written}


def index_text(written: Mapping[str, int], files: set[str]) -> str:
    """`written` has each table's number of rows, and `files` the names of what else there is."""
    lines = [f"{name:<20}{what}" for name, what in _FILES.items() if name in files]
    lines += [
        "",
        "Each table is NAME.csv and NAME.parquet, and NAME.csv.columns.txt says what its columns hold.",
        "",
    ]
    lines.append(f"{'Table':<24}{'Rows':>9}  A row for each")
    lines += [f"{name:<24}{written[name]:>9,}  {row}" for name, row in table_contents(written).items()]
    return "\n".join([*lines, ""])
