"""Mistakes that the user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class GazewayError(Exception):
    """Says what is wrong, where, and what to do. It is shown as it is, with no traceback."""


def suggest(given: str, choices: Iterable[str], most: int = 12) -> str:
    """The remedy for a name that is not among `choices`: the nearest one, or else a list."""
    by_folded = {choice.casefold(): choice for choice in choices}
    # Longer words share many letters by chance, as "category" and "battery" do.
    if near := get_close_matches(given.casefold(), by_folded, n=1, cutoff=0.7 if len(given) > 6 else 0.6):
        return f'Did you mean "{by_folded[near[0]]}"?'
    if not by_folded:
        return "There is none to choose from."
    names = [f'"{choice}"' for choice in by_folded.values()]
    more = ", ..." if len(names) > most else ""
    return f"Choose from {', '.join(names[:most])}{more}."
