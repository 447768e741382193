"""The bytes of a user's file, packed or not, and their text."""

import gzip
import io
import locale
import re
import sys
import zlib
from itertools import islice
from pathlib import Path

from gazeway.core.errors import GazewayError
from gazeway.core.files import explaining_disk_errors

_OWN_CODE_PAGE = locale.getencoding() if sys.platform == "win32" else "cp1252"
_ACCENTED_WORD = re.compile(rb"[A-Za-z]{0,40}[\x80-\xff][A-Za-z\x80-\xff]*")
# What other languages become in the Western code page, as "Czapka ¿ó³ta", "Øàïêà" and "Sarý þapka".
_GARBLED = re.compile(
    "(?i)[a-zà-ÿ][£¥¯³¹¼¾¿º]+[a-zà-ÿ]|[a-z]¿|[£ìù][a-zà-ÿ]|õ(?!e)|ø[áéí]|[¡-ÿ\u201aƒ]{3}|[ðýþšžÿ\ufffd]"
)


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
    """`data` in UTF-8, without a byte-order mark. Raises UnicodeError if it is no text.

    A few accents cannot tell code pages apart: Zoë passes for Lithuanian. So others than the one in which
    this computer's spreadsheet saves are on offer only where that one gives no words.
    """
    if data.isascii() and b"\0" not in data[:1000]:
        return data
    import chardet

    # Headers, numbers and file names would outvote the words that tell encodings apart.
    lines = islice((line for line in io.BytesIO(data) if not line.isascii()), 1000)
    words = data[:10_000] if b"\0" in data[:1000] else b" ".join(_ACCENTED_WORD.findall(b"".join(lines)))
    usual = "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", _OWN_CODE_PAGE
    found = chardet.detect(
        words + b"  ",
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        include_encodings=None if _GARBLED.search(words.decode(_OWN_CODE_PAGE, "replace")) else usual,
        prefer_superset=True,
    )
    return data.decode(found["encoding"] or "undefined").encode()
