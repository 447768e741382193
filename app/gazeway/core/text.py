"""Names as users spell them, and counts as sentences give them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

_CONTROLS = re.compile(r"[\x00-\x1f\x7f]")
# Digits that are no number: one would lose the 0 in front, or all after the fifteenth.
_CODE = re.compile(r"0\d|\d{16,}$")


def tidy(text: str) -> str:
    """Put text on one line, with plain spaces, and with accents spelt in one way."""
    return " ".join(_CONTROLS.sub(" ", unicodedata.normalize("NFC", text)).split())


def folded(text: str) -> str:
    """Equal for names that a person or a file system would take for the same."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).strip()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def minutes_text(duration_s: float) -> str:
    """Write whole seconds as in "12:05"."""
    return "{}:{:02}".format(*divmod(int(duration_s), 60))


def with_and(names: Iterable[str]) -> str:
    """List one name or more as in "a, b and c"."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def first_few(names: Sequence[str], most: int) -> str:
    """List names as in "a, b and 3 more"."""
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def is_code(text: str) -> bool:
    return bool(_CODE.match(text))


def number_text(value: float) -> str:
    """Write a number without the noise of binary fractions.

    A whole number keeps every digit, as it may be a code.
    """
    return f"{value:.0f}" if value % 1 == 0 and abs(value) <= 2**53 else f"{value:.12g}"


def answer_text(number: float) -> str:
    """A number as an answer is stored and compared: with a decimal point, and up to 15 digits."""
    return f"{number + 0.0:.15g}"


def printable(text: str) -> str:
    """Control characters would steer a terminal, end a comment, or make an SVG file invalid."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
