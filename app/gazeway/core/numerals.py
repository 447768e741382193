"""Numbers as people write them, with either decimal mark and with or without grouped thousands."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

MISSING = {"", ".", "-", "na", "n/a", "#n/a", "nan", "-nan", "null", "none"}
_OTHER_MARK = {".": ",", ",": "."}
_WRITTEN_WITH = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{other} '’]\d{{3}})+)([{mark}]\d*)?(e[+-]?\d{{1,3}})?",
        re.ASCII,
    )
    for mark, other in _OTHER_MARK.items()
}
_CLOCK_TIME = re.compile(r"(?:(\d+):)?(\d\d?):(\d\d(?:[.,]\d+)?)")

# A cell's value under each decimal mark that it can be read with.
Readings = dict[str, float]


def readings(cell: str) -> Readings:
    """A cell's value under each decimal mark: none if it is no number, and NaN if it is missing."""
    text = unicodedata.normalize("NFKC", cell).strip().lower().replace("−", "-")
    if text in MISSING:
        return dict.fromkeys(_OTHER_MARK, float("nan"))
    return {
        mark: float(re.sub(f"[{_OTHER_MARK[mark]} '’]", "", text).replace(",", "."))
        for mark, pattern in _WRITTEN_WITH.items()
        if pattern.fullmatch(text)
    }


def clock_time_s(cell: str) -> float | None:
    """Read a time such as 00:01:02.345 or 1:02,345. None for anything else."""
    if not (found := _CLOCK_TIME.fullmatch(cell)):
        return None
    return 3600 * int(found[1] or 0) + 60 * int(found[2]) + float(found[3].replace(",", "."))


def is_ambiguous(cell: Readings) -> bool:
    """Whether a cell's value depends on the decimal mark, as that of 1,234 does."""
    return len(cell) == 2 and abs(cell["."] - cell[","]) > 0


def proven_marks(cells: Iterable[Readings]) -> set[str]:
    """The decimal marks that some cell cannot be read without."""
    return {mark for cell in cells if len(cell) == 1 for mark in cell}


def decimal_mark(cell: str, column: Sequence[str], proven: set[str], usual: str | None) -> str | None:
    """The decimal mark for an ambiguous `cell`, or None where the table does not settle it.

    `proven` are the marks of the table's other numbers, and `usual` is the one that its format implies.
    """
    written = "." if "." in cell else ","
    other = _OTHER_MARK[written]
    if proven == {written} or (not proven and usual == written):
        return written
    # A wrong guess here is out by a factor of 1000, so the whole column must look grouped.
    grouped = any(written in text and other in text for text in column) or not any(
        other in text for text in column
    )
    if proven == {other} and grouped and not any(re.match(r"\W*\d{4}", text) for text in column):
        return other
    return None
