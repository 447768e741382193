"""The manual's lists of tables and columns. `python -m tests.support.manual` writes them into it."""

import re
from pathlib import Path

from gazeway.analysis.study.tables import STUDY_TABLES
from gazeway.analysis.tables.column_list import DESCRIPTIONS
from gazeway.analysis.tables.columns import split_entry
from gazeway.analysis.tables.registry import TABLES


def _capitalised(text):
    return re.sub(r"\w", lambda letter: letter[0].upper(), text, count=1)


def _tables(registry):
    rows = [f"| `{name}` | {_capitalised(table.row)} |" for name, table in registry.items() if table.row]
    return ["| Table | A row for each |", "|---|---|", *rows]


def _columns():
    lines = []
    for subject, entries in DESCRIPTIONS.items():
        lines += ["", f"### {subject}", "", "| Column | Meaning |", "|---|---|"]
        for names, _, meaning in entries:
            columns, tables = split_entry(names)
            where = f" in {', '.join(tables)}" if tables else ""
            lines.append(f"| `{'`, `'.join(columns)}`{where} | {meaning} |")
    return lines[1:]


LISTS = {
    "tables": lambda: _tables(TABLES),
    "study tables": lambda: _tables(STUDY_TABLES),
    "columns": _columns,
}


def with_generated_lists(page):
    return re.sub(
        r"(<!-- generated (.+?) -->\n).*?(<!-- end -->)",
        lambda found: "\n".join([found[1], *LISTS[found[2]](), "", found[3]]),
        page,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    for path in (Path(__file__).parents[2] / "docs").glob("*.md"):
        path.write_text(with_generated_lists(path.read_text("utf-8")), "utf-8")
