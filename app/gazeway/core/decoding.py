"""The bytes of a user's file, packed or not, and their text."""

import gzip
import io
import re
import zlib
from itertools import islice
from pathlib import Path

from gazeway.core.errors import GazewayError
from gazeway.core.files import explaining_disk_errors

_ACCENTED_WORD = re.compile(rb"(?=[A-Za-z]{0,40}[\x80-\xff])[A-Za-z\x80-\xff]{2,}")


def read_start(path: Path, size_bytes: int) -> bytes:
    """The first bytes of a file, unpacked if it is gzip."""
    with (
        explaining_disk_errors(f"{path} cannot be read", "Check its name and folder."),
        path.open("rb") as file,
    ):
        if not file.peek(2).startswith(b"\x1f\x8b"):
            return file.read(min(size_bytes, path.stat().st_size or size_bytes))
        try:
            return gzip.GzipFile(fileobj=file).read(size_bytes)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise GazewayError(f"{path} is packed, and damaged or cut off. Copy it again.") from error


def read_whole(path: Path, max_bytes: int) -> bytes:
    """All bytes of a file, unpacked if it is gzip. More than `max_bytes` are an error."""
    if path.is_file():
        check_size(path, path.stat().st_size, max_bytes)
    check_size(path, len(data := read_start(path, max_bytes + 1)), max_bytes)
    return data


def check_size(path: Path, size_bytes: int, max_bytes: int) -> None:
    if size_bytes > max_bytes:
        raise GazewayError(
            f"{path} holds more than the {max_bytes / 1e6:,.0f} MB that such a file may hold. "
            "Split it into several files."
        )


def as_utf8(data: bytes) -> bytes:
    """`data` in UTF-8, without a byte-order mark. Raises UnicodeError if it is no text."""
    if data.isascii() and b"\0" not in data[:1000]:
        return data
    import chardet

    found = chardet.detect(_evidence(data), encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    return data.decode(found["encoding"] or "undefined").encode()


def _evidence(data: bytes) -> bytes:
    """The words that tell encodings apart. Headers, numbers and file names would outvote them."""
    if b"\0" in data[:1000]:
        return data
    lines = islice((line for line in io.BytesIO(data) if not line.isascii()), 1000)
    return b" ".join(_ACCENTED_WORD.findall(b"".join(lines))) + b" "
