"""Map files are read from this computer alone, whatever they refer to."""

import re
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from glob import escape
from pathlib import Path
from typing import Any, TypeVar

from gazeway.core.errors import GazewayError, suggest

# A file can send GDAL to an address: a linked CRS, a schema, an overview. No transfer can start
# through a proxy of an unknown kind.
OFFLINE_GDAL = {
    "GDAL_HTTP_PROXY": "offline://offline",
    "GDAL_HTTPS_PROXY": "offline://offline",
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "offline",
    "GML_DOWNLOAD_WFS_SCHEMA": "NO",
}

_ADDRESS = re.compile(r"^/vsi|(^|/)[a-z][a-z0-9+]+:/", re.IGNORECASE)
_COMPANION = re.compile(
    r"\.(shx|dbf|prj|qpj|cpg|qix|sb[nx]|dat|map|id|ind|mid|xsd|gfs|csvt|aux|ovr|msk|rrd|ige|gpkg-wal"
    r"|wld|(tf|tiff?|pg|png|jg|jpe?g|j2|jp2|gf|gif|bp|bmp|wp|webp|sg|svg|pf|pdf)w)",
    re.IGNORECASE,
)


def local_path(path: Path | str) -> Path:
    """The absolute path of a file or folder that exists."""
    path = Path(path)
    if _ADDRESS.search(path.as_posix()):
        raise GazewayError(
            f"{path} is an address, and maps are read only from files. Download it and give the file's path."
        )
    try:
        if path.exists():
            return path.absolute()
        if not path.parent.is_dir():
            raise GazewayError(f"There is no folder {path.parent}. Check the path of {path.name}.")
        beside = sorted(other.name for other in path.parent.iterdir())
    except OSError as error:
        raise GazewayError(f"{path} cannot be opened: {error.strerror}. Check the path.") from None
    raise GazewayError(f"There is no file {path}. {suggest(path.name, beside)}")


def companions(path: Path) -> list[Path]:
    """The files that GDAL reads with this one: a shapefile's parts, a world file, a CRS."""
    stem = path.stem.casefold()
    return sorted(
        each
        for each in path.parent.iterdir()
        if each.name.casefold().startswith(f"{stem}.") and is_companion(each) and each.is_file()
    )


def is_companion(path: Path) -> bool:
    return bool(_COMPANION.fullmatch(path.suffix) or path.name.casefold().endswith((".aux.xml", ".shp.xml")))


_Kept = TypeVar("_Kept")
_keeping = ContextVar("keeping", default=False)


@contextmanager
def keeping_files() -> Iterator[None]:
    """Keep the files that this thread reads, for an editor. Each is read again only once it has changed."""
    token = _keeping.set(True)
    try:
        yield
    finally:
        _keeping.reset(token)


def kept(path: Path, part: Hashable, read: Callable[[], _Kept]) -> _Kept:
    if not _keeping.get():
        return read()
    # A shapefile is several files, and a GeoPackage's latest edits lie in one beside it.
    files = path.iterdir() if path.is_dir() else path.parent.glob(f"{escape(path.stem)}.*")
    stamps = {
        (file.name, file.stat().st_mtime_ns, file.stat().st_size) for file in (path, *files) if file.exists()
    }
    parts = _parts_of(path, frozenset(stamps))
    if part not in parts:
        parts[part] = read()
    found: _Kept = parts[part]
    return found


@lru_cache(maxsize=12)
def _parts_of(path: Path, stamps: Hashable) -> dict[Hashable, Any]:
    return {}
