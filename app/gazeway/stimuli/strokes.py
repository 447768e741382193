"""Join the lines of one name into long strokes, along which that name can be written."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from gazeway.core.arrays import Floats

# Two lines that meet more sharply than this do not continue each other.
_LEAST_COSINE = 0.5


def strokes(lines: Sequence[Floats]) -> list[Floats]:
    """Join lines (n, 2) that share an end, to a tenth of a unit. At a fork, join the straightest two."""
    meeting: dict[tuple[float, ...], list[tuple[int, int]]] = defaultdict(list)
    seen = set()
    for index, xy in enumerate(lines):
        ends = [tuple(end) for end in xy[[0, -1]].round(1).tolist()]
        # A two-way road is often stored once in each direction.
        if (key := (frozenset(ends), len(xy), round(float(xy.sum())))) not in seen:
            seen.add(key)
            meeting[ends[0]].append((index, 0))
            meeting[ends[1]].append((index, -1))

    def outward(index: int, end: int) -> Floats:
        step = lines[index][-2 if end else 1] - lines[index][end]
        return np.asarray(step / (np.hypot(*step) or 1))

    joined: dict[tuple[int, int], tuple[int, int]] = {}
    for ends_here in (each for each in meeting.values() if 1 < len(each) <= 8):
        heading = {end: outward(*end) for end in ends_here}
        for cosine, one, other in sorted(
            (heading[a] @ heading[b], a, b) for a, b in combinations(ends_here, 2)
        ):
            if cosine <= -_LEAST_COSINE and one not in joined and other not in joined:
                joined[one], joined[other] = other, one

    made, used = [], set()
    # Free ends first, so that only a ring is begun in its middle.
    for start in sorted((end for each in meeting.values() for end in each), key=joined.__contains__):
        pieces: list[Floats] = []
        at: tuple[int, int] | None = start
        while at and at[0] not in used:
            index, end = at
            used.add(index)
            pieces.append((lines[index][::-1] if end else lines[index])[bool(pieces) :])
            at = joined.get((index, -1 - end))
        if pieces:
            made.append(np.concatenate(pieces))
    return made
