"""A study's cache: a hidden folder beside its sessions, with a file for each kept result.

It lies there, and not in the user's profile, so that what is known of participants stays on the drive that
was chosen for it. Each file is a zip archive, whose checksums show damage and whose comment is its key.
Whatever goes wrong with one, the result is simply computed.
"""

import hashlib
import zipfile
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

from gazeway.analysis.cache.packing import packed, unpacked

Result = TypeVar("Result")

CACHE_FOLDER = ".gazeway-cache"
_VALUE = ".value"
# Those whose releases may change a number or a figure.
_LIBRARIES = "numpy", "pandas", "scipy", "shapely", "pyproj", "numba", "PySide6-Essentials"
# A file with video is read again only if its size or one of its times has changed.
_ALWAYS_READ_BYTES = 200_000_000


def digest(*values: object) -> str:
    return hashlib.sha256(packed(list(values))).hexdigest()[:32]


@cache
def _software() -> str:
    """Tell one state of the program from another, also between two releases."""
    package = Path(__file__).parents[2]
    files = [each.stat() for each in sorted(package.rglob("*.*")) if "__pycache__" not in each.parts]
    return digest(
        [version(name) for name in ("gazeway", *_LIBRARIES)], [[f.st_size, f.st_mtime_ns] for f in files]
    )


@dataclass(frozen=True)
class Slot:
    """The place of one result, and the key of all that it rests on. A result with another key is replaced."""

    path: Path
    key: str

    def given(self, *basis: object) -> "Slot":
        """The same place, for a result that rests on this too."""
        return Slot(self.path, digest(self.key, basis))

    @property
    def is_filled(self) -> bool:
        return bool(self._file_names())

    def _file_names(self) -> list[str]:
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(self.path) as archive:
            if archive.comment == self.key.encode():
                return archive.namelist()
        return []

    def read(self, folder: Path | None = None) -> Any:
        """Give the result, or None if there is none. The files that were kept with it go into `folder`."""
        with suppress(Exception):
            result, parts = unpacked(self._extract(folder))
            # Only their files: their results may be of classes that this process has not imported.
            for name, key in parts if folder else ():
                Slot(self.path.with_name(name), key)._extract(folder)
            return result
        return None

    def _extract(self, folder: Path | None) -> bytes:
        """Put the files into `folder`, and give the packed result."""
        with zipfile.ZipFile(self.path) as archive:
            if archive.comment != self.key.encode():
                raise LookupError("Another result is kept here")
            if folder:
                archive.extractall(folder, set(archive.namelist()) - {_VALUE})
            return archive.read(_VALUE)

    def keep(self, result: object, files: Mapping[str, Path] = {}, parts: Iterable["Slot"] = ()) -> None:
        """Keep a result, and files by their names, if the folder can take them.

        The files of `parts`, which are slots in the same folder, are read with them and not kept again.
        """
        draft = self.path.with_name(f"{uuid4().hex}.draft")
        with suppress(OSError, TypeError, OverflowError):
            try:
                self.path.parent.mkdir(exist_ok=True)
                with zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
                    archive.comment = self.key.encode()
                    filled = {each: names for each in parts if (names := each._file_names())}
                    archive.writestr(
                        _VALUE, packed([result, [[each.path.name, each.key] for each in filled]])
                    )
                    for name in sorted(set(files).difference(*filled.values())):
                        archive.write(files[name], name)
                draft.replace(self.path)
            finally:
                draft.unlink(missing_ok=True)

    def value(self, compute: Callable[[], Result]) -> Result:
        """The kept result, or else the computed one, which is then kept."""
        result: Result | None = self.read()
        if result is None:
            self.keep(result := compute())
        return result


class Cache:
    """The kept results of the sessions at `paths`, which are all those of `folder`."""

    def __init__(self, folder: Path, paths: Iterable[Path]) -> None:
        self._folder, paths = folder.absolute() / CACHE_FOLDER, list(paths)
        with ThreadPoolExecutor() as threads:
            # By a session's path, the digest of its file.
            self.contents = dict(zip(paths, threads.map(self._content, paths), strict=True))
        self._forget_others()

    def of_session(self, path: Path, name: str, *basis: object) -> Slot:
        return self._slot(f"session-{self.contents[path]}-{name}", basis)

    def of_study(self, name: str, *basis: object) -> Slot:
        return self._slot(f"study-{name}", basis)

    def _slot(self, name: str, basis: tuple[object, ...]) -> Slot:
        return Slot(self._folder / f"{name}.zip", digest(_software(), name, basis))

    def _content(self, path: Path) -> str:
        def read() -> str:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:32]

        try:
            if (found := path.stat()).st_size <= _ALWAYS_READ_BYTES:
                return read()
            stamp = found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino
            return self.of_study(f"file-{digest(path.name)}", stamp).value(read)
        except OSError:
            return uuid4().hex  # reading the session will say what is wrong

    def _forget_others(self) -> None:
        """Delete what is kept of a session that is gone, and all that it went into."""
        present = set(self.contents.values())
        with suppress(OSError):
            gone = [each for each in self._folder.glob("session-*") if each.name.split("-")[1] not in present]
            for each in gone and [*self._folder.glob("study-*"), *self._folder.glob("*.draft"), *gone]:
                each.unlink()
