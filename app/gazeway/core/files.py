"""Writing files: whole or not at all, and over nothing but Gazeway's own unchanged output.

Each folder that is written to has a ledger, with a line for each write: digests of the file's name and of
its content. So the knowledge moves with the folder, and gives no name away.
"""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from gazeway.core.errors import GazewayError
from gazeway.core.held_files import discard, when_free
from gazeway.core.text import folded

LEDGER = ".gazeway-written"
# The longest wait from a table to its description, and from a study's first file to its record.
_TABLE_S, _STUDY_S = 2, 900
_REMEDY = "Close it if another program has it open, or choose another place."
_ABSOLUTE_FOLDER = re.compile(r"""(?<![^\s'"(=])(?:[A-Za-z]:)?[\\/]+(?:[^\s\\/'"]+[\\/]+)+""")


@contextmanager
def explaining_disk_errors(what: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise  # a library's word on damaged content, which is no fault of this disk
        raise GazewayError(f"{what}: {error.strerror}. {remedy}") from error


def users_path(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib refuses a name like "~old.csv")


def check_folder(folder: Path) -> None:
    """Refuse a folder that a file stands in the way of. The system would say only "File exists"."""
    for file in filter(Path.is_file, (folder, *folder.parents)):
        raise GazewayError(f"{file} is a file, so nothing can be saved in it. Choose a folder.")


@contextmanager
def saving(path: Path) -> Iterator[None]:
    """Make the missing folders of `path`, and explain a failure to write it."""
    what = f"{path} cannot be written"
    with explaining_disk_errors(what, _REMEDY):
        if path.is_dir():
            raise GazewayError(f"{what}: it is a folder. Give a file's name.")
        check_folder(path.parent)
        path.parent.mkdir(parents=True, exist_ok=True)
        yield


def check_replaceable(*paths: Path, recognised: bool = False) -> None:
    """Refuse if any of `paths` holds something other than what Gazeway wrote there.

    `recognised` says that the caller knows the files as Gazeway's by their content, if the ledger does not.
    """
    if theirs := [path for path in paths if not _is_replaceable(path, recognised)]:
        more = f" The same holds for {', '.join(path.name for path in theirs[1:6])}." * (len(theirs) > 1)
        raise GazewayError(
            f"{theirs[0]} is not known as Gazeway's own, or has been changed since, so nothing was written."
            f"{more} Choose another name or folder, or move the file away."
        )


def _is_replaceable(path: Path, recognised: bool) -> bool:
    with explaining_disk_errors(f"{path} cannot be written", _REMEDY):
        if not path.exists() or path.is_dir():  # `saving` explains a folder
            return True
        if not path.is_file():
            return False
        if not path.stat().st_size:
            return True
        ledger, name = path.with_name(LEDGER), _name_digest(path)
        lines = ledger.read_bytes().splitlines() if ledger.exists() else []
        if written := {line for line in lines if line.startswith(name)}:
            return _entry(path, path) in written
        return recognised or _is_vouched_for(path)


def _is_vouched_for(path: Path) -> bool:
    """Whether a file that no ledger lists is named by a description or a study's record, and is no newer."""

    def precedes(earlier: Path, later: Path, most_s: float) -> bool:
        return 0 <= later.stat().st_mtime - earlier.stat().st_mtime <= most_s

    for folder in path.absolute().parents[:2]:
        with suppress(OSError, ValueError, LookupError, TypeError):
            record = json.loads((record_path := folder / "analysis.json").read_bytes())
            names = [*record["files"], record_path.name] if record["software_version"] else []
            if path.absolute().relative_to(folder).as_posix() in names:
                return precedes(path, record_path, _STUDY_S)
    with suppress(OSError, ValueError):
        if path.name == "states.json":
            return any(precedes(each, path, _TABLE_S) for each in path.parent.glob("states-*.columns.txt"))
        table = path.with_name(path.name.removesuffix(".columns.txt"))
        description = table.with_name(f"{table.name}.columns.txt")
        if description.read_bytes().startswith(b"column\ttype\tmeaning"):
            return precedes(table, description, _TABLE_S)
    return False


def _name_digest(path: Path) -> bytes:
    return hashlib.sha256(folded(path.name).encode(errors="replace")).hexdigest()[:16].encode()


def _entry(path: Path, content: Path) -> bytes:
    with content.open("rb") as file:
        return _name_digest(path) + b" " + hashlib.file_digest(file, "sha256").hexdigest()[:32].encode()


def enter_in_ledger(path: Path, draft: Path | None = None) -> None:
    """Note `path` as Gazeway's own, with the content that it has, or that `draft` is about to give it."""
    with path.with_name(LEDGER).open("ab") as ledger:
        ledger.write(_entry(path, draft or path) + b"\n")


@contextmanager
def writing_whole(path: Path) -> Iterator[Path]:
    """Yield a draft to write to, which takes the place of `path` if all goes well.

    This is for saving changes to a file that the caller has read. For anything else, use `writing_output`.
    """
    with saving(path):
        draft = path.with_name(f".{uuid4().hex}.draft")
        try:
            yield draft
            # Or a power cut could leave an empty file in the place of the old one.
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            when_free(lambda: draft.replace(path))
        finally:
            discard(draft)


@contextmanager
def writing_output(path: Path) -> Iterator[Path]:
    """As `writing_whole`, but refuse to replace anything other than Gazeway's own unchanged output."""
    check_replaceable(path)
    with writing_whole(path) as draft:
        yield draft
        check_replaceable(path)  # it may have been saved meanwhile
        enter_in_ledger(path, draft)


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write files that belong together, or none if one is the user's. One that would not change is left."""
    with explaining_disk_errors("The files cannot be written", _REMEDY):
        changed = [
            path for path, new in contents.items() if not (path.is_file() and path.read_bytes() == new)
        ]
    check_replaceable(*changed)
    for path in changed:
        with writing_output(path) as draft:
            draft.write_bytes(contents[path])


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Yield a folder for drafts. On Windows, files from a TemporaryDirectory would stay private."""
    folder = parent / f".{uuid4().hex}.draft"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def without_folders(text: str, *folders: Path) -> str:
    """Cut the paths in a message down to their files' names, as a folder's name is often a person's.

    `folders` are where the files are expected, and are found even if they are relative or have spaces.
    """
    spellings = {
        str(each) for folder in folders for each in (folder, folder.absolute(), folder.resolve()) if each.name
    }
    for spelling in sorted(spellings | {repr(each)[1:-1] for each in spellings}, key=len, reverse=True):
        text = re.sub(rf"(?<![\w/\\]){re.escape(spelling)}[\\/]+", "", text)
    return _ABSOLUTE_FOLDER.sub("", text)
