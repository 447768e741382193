"""The text of a file that does not name its encoding."""

import io
import re
from itertools import islice

_ACCENTED_WORD = re.compile(rb"(?=[A-Za-z]{0,40}[\x80-\xff])[A-Za-z\x80-\xff]{2,}")


def as_utf8(data: bytes) -> bytes:
    """`data` in UTF-8, without a byte-order mark. Raises UnicodeError if it is no text."""
    import chardet

    found = chardet.detect(_evidence(data), encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    return data.decode(found["encoding"] or "undefined").encode()


def _evidence(data: bytes) -> bytes:
    """The words that tell encodings apart. Headers, numbers and file names would outvote them."""
    if b"\0" in data[:1000]:
        return data
    lines = islice((line for line in io.BytesIO(data) if not line.isascii()), 1000)
    return b" ".join(_ACCENTED_WORD.findall(b"".join(lines))) + b" "
