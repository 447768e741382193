"""The formats that can be imported. A file is known by its content."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gazeway.core.decoding import check_size, read_start
from gazeway.importers import bids, dlab, eyelink, iohub, pupil_cloud, pupil_core, tobii_glasses
from gazeway.importers.recording import MAX_FILE_BYTES, Answers, Imported
from gazeway.importers.tabular import reading
from gazeway.importers.tabular.layout import POSITIONS, Layout
from gazeway.importers.tabular.layouts import LAYOUTS, PLAIN
from gazeway.importers.vendor_tables import head_has

HEAD_BYTES = 65_536
_TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".dat", ".tab", ".xls")


@dataclass(frozen=True)
class Format:
    title: str
    # `head` is the file's first HEAD_BYTES as Latin-1 text without NULs, so that UTF-16 reads like ASCII.
    recognises: Callable[[Path, str], bool]
    read: Callable[[Path, Answers], list[Imported]]
    # Of a table that is read by its description.
    layout: Layout | None = None
    # Its reader takes no choice of columns, so with one it is read as a plain table.
    yields_to_columns: bool = False


def _described(layout: Layout) -> Format:
    def recognises(path: Path, head: str) -> bool:
        return head_has(path, head, *layout.signs) if layout.signs else _may_be_table(path, head)

    return Format(layout.title, recognises, partial(reading.read, layout), layout)


def _may_be_table(path: Path, head: str) -> bool:
    """Only reading it shows whether it holds gaze."""
    ending = Path(path.name.lower().removesuffix(".gz")).suffix
    if head.startswith("PK\x03\x04"):
        return ending not in (".zip", ".docx", ".pptx")
    words = set(re.findall("[a-z]+", head[:5000].lower()))
    has_header = (
        {"x", "y"} <= words and words & {"t", "time", "timestamp", "start"} and re.search(r"\n\w", head)
    )
    return bool(has_header and re.search(r"\n.*\d[,;\t ]+\d", head)) or ending in _TABLE_ENDINGS


_table = partial(Format, yields_to_columns=True)
# The first that recognises a file reads it.
FORMATS: dict[str, Format] = {
    "bids": Format("BIDS", bids.is_bids, bids.read_bids),
    "eyelink": Format("EyeLink ASC", eyelink.recognises, eyelink.read),
    "iohub": Format("PsychoPy ioHub HDF5", iohub.is_iohub, iohub.read_iohub),
    "tobii-glasses-3": Format(
        "Tobii Pro Glasses 3", tobii_glasses.is_glasses_3, tobii_glasses.read_glasses_3
    ),
    **{name: _described(layout) for name, layout in LAYOUTS.items()},
    "pupil-core-surface": _table("Pupil Core surface", pupil_core.is_surface, pupil_core.read_surface),
    "pupil-core": _table("Pupil Core with video", pupil_core.is_scene, pupil_core.read_scene),
    "pupil-cloud-surface": _table("Pupil Cloud mapper", pupil_cloud.is_surface, pupil_cloud.read_surface),
    "pupil-cloud": _table("Pupil Cloud with video", pupil_cloud.is_scene, pupil_cloud.read_scene),
    "pupil-other": _table("a Pupil Labs table", pupil_cloud.is_companion, pupil_cloud.read_companion),
    "d-lab": _table("Dikablis D-Lab", dlab.is_dlab, dlab.read_dlab),
    "table": _described(PLAIN),
}


def recognise(path: Path, answers: Answers) -> str | None:
    """The name of the file's format. A file whose positions the user names is some kind of table."""
    head = read_start(path, HEAD_BYTES).replace(b"\0", b"").decode("latin-1")
    name = next((name for name, kind in FORMATS.items() if kind.recognises(path, head)), None)
    if name is None:
        name = "table" if any(map(answers.columns.get, POSITIONS)) else None
    elif FORMATS[name].yields_to_columns and any(answers.columns.values()):
        name = "table"
    if name:
        check_size(path, path.stat().st_size, MAX_FILE_BYTES)
    return name
