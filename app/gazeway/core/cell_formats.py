"""A workbook's number or date as its number format shows it."""

import re
from datetime import date, datetime, time
from decimal import ROUND_HALF_UP, Decimal, localcontext

# Quoted text, an escaped sign, a currency or colour, padding, and then what stands for a part of the value.
_LITERAL = r'"[^"]*"|\\.|\[[^]]*\]|[_*].'
_DIGITS = re.compile(rf"{_LITERAL}|(general|[#0?][#0?,]*(?:\.[#0?]*)?|\.[#0?]+)", re.IGNORECASE)
_DATE_PART = re.compile(rf"{_LITERAL}|((?<=h:)mm?|mm?(?=:s))|(y+|m+|d+|h+|s+)", re.IGNORECASE)
_STRFTIME = {"yy": "%y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A"}


def shown_cell(value: object, code: str) -> str:
    """Format a cell as a spreadsheet shows it: 89.90 € for 89.9 and `0.00 "€"`.

    The decimal mark is a point, whatever the computer's language.
    """
    sections = re.findall(rf"(?:^|;)((?:{_LITERAL}|[^;])*)", code)
    if isinstance(value, date | time):
        return _shown_date(value, sections[0])
    bare = re.sub(_LITERAL, "", code)
    # Fractions, exponents and conditions are left as plain numbers.
    if (
        isinstance(value, bool)
        or not isinstance(value, int | float)
        or re.search(r"/|E[+-]|^@", bare)
        or re.search(r"\[[<>=]", code)
    ):
        return str(value)
    place = 1 if value < 0 else 2 if value == 0 else 0
    section, sign = (sections[place], "") if place < len(sections) else (sections[0], "-" * (value < 0))
    number = abs(Decimal(f"{value:.15g}")) * (100 if "%" in re.sub(_LITERAL, "", section) else 1)
    if sum(bool(found[1]) for found in _DIGITS.finditer(section)) > 1:
        return str(value)
    shown = _DIGITS.sub(lambda found: _digits(number, found[1]) if found[1] else _literal(found[0]), section)
    return sign + shown.strip()


def _literal(token: str) -> str:
    if token[0] == "[":
        return token[2:-1].partition("-")[0] if token[1] == "$" else ""
    return {'"': token[1:-1], "\\": token[1:]}.get(token[0], "")


def _digits(number: Decimal, pattern: str) -> str:
    if pattern.lower() == "general":
        return f"{number:f}"
    whole, _, decimals = pattern.partition(".")
    with localcontext(rounding=ROUND_HALF_UP):
        digits, _, fraction = f"{number:{',' * (',' in whole)}.{len(decimals)}f}".partition(".")
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    return digits.lstrip("0").zfill(whole.count("0")) + f".{fraction}" * bool(fraction)


def _shown_date(value: date | time, section: str) -> str:
    moment = datetime.combine(date.min, value) if isinstance(value, time) else value

    def part(found: re.Match[str]) -> str:
        if not (token := (found[1] or found[2] or "").lower()):
            return _literal(found[0])
        if token in _STRFTIME:
            return moment.strftime(_STRFTIME[token])
        field = "%M" if found[1] else {"y": "%Y", "m": "%m", "d": "%d", "h": "%H", "s": "%S"}[token[0]]
        return moment.strftime(field).lstrip("0").zfill(len(token))

    return _DATE_PART.sub(part, re.sub(" ?AM/PM", "", section)).strip()
