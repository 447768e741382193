"""The names of a session's files. A `path` is always that of the finished .h5, present or to come."""

import hashlib
import re
import unicodedata
from itertools import count
from pathlib import Path

from gazeway.core.errors import GazewayError
from gazeway.core.text import folded

MAX_ID_LENGTH = 200
# With a number, ends the name of a file that another program put in a running part's place.
REPLACED = ".replaced-"
_MAX_STEM_LENGTH = 48
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)
_PART = re.compile(r"(.+\.h5)(?:\.(\d+))?\.part", re.IGNORECASE)


def natural_order(text: str) -> tuple[list[str | int], str]:
    """A key that sorts P2 before P10."""
    return [int(run) if i % 2 else run for i, run in enumerate(re.split(r"(\d{1,18})", folded(text)))], text


def name_digest(text: str) -> str:
    return hashlib.sha256(folded(text).encode()).hexdigest()[:10]


def session_path(folder: Path, participant: str) -> Path:
    """Named after the id, if every system allows that; else after what is left of it, and a digest."""
    unprintable = any(unicodedata.category(character) in ("Cc", "Cs") for character in participant)
    if unprintable or not folded(participant) or len(participant) > MAX_ID_LENGTH:
        raise GazewayError(
            f"Give the participant an id of 1 to {MAX_ID_LENGTH} printable characters, such as P01."
        )
    return folder / f"{file_stem(participant)}.h5"


def file_stem(text: str) -> str:
    name = unicodedata.normalize("NFKC", text).strip()
    stem = re.sub(r"[^\w .-]", "_", name)[:_MAX_STEM_LENGTH].strip(" .-")
    if stem != name or _WINDOWS_DEVICE.fullmatch(stem):
        stem = f"{stem.replace('.', '_') or 'id'}-{name_digest(text)}"
    return stem


def part_path(path: Path, number: int) -> Path:
    return path.with_name(f"{path.name}.part" if number == 1 else f"{path.name}.{number}.part")


def unused_name(path: Path, label: str) -> Path:
    """`path` with `label` and the first number that no file has yet."""
    names = (path.with_name(f"{path.name}{label}{number}") for number in count(1))
    return next(name for name in names if not name.exists())


def files_in(folder: Path) -> list[Path]:
    """List a folder's files, less hidden ones such as drafts and macOS's ._ files."""
    try:
        # Asked first, as systems differ in the error with which they refuse to list a file.
        found = () if folder.is_file() else folder.iterdir()
        return sorted(path for path in found if not path.name.startswith("."))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise GazewayError(f"Cannot look into {folder}: {error.strerror}. Choose another folder.") from error


def unfinished(folder: Path) -> dict[Path, list[Path]]:
    """The .part files of each session that has any."""
    parts: dict[Path, list[Path]] = {}
    for file in files_in(folder):
        if found := _PART.fullmatch(file.name):
            parts.setdefault(folder / found[1], []).append(file)
    return parts
