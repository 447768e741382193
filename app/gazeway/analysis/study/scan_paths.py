"""How alike participants' scan paths are, as sequences of AOIs, and which path is the most typical."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice

import numpy as np
import pandas as pd

from gazeway.analysis.study.aggregate import Attention, Order
from gazeway.analysis.study.selection import EVERYONE
from gazeway.core.arrays import Floats

# The time of a comparison grows with the square of this.
LONGEST_PATH = 2000
ARROW = " → "


@dataclass(frozen=True, eq=False)
class ScanPaths:
    """The scan paths of those who looked at any AOI of one level, group by group."""

    participants: list[str]
    groups: list[str]
    paths: list[list[str]]
    # (participants, participants), from 0 to 1.
    similarity: Floats

    @property
    def likeness(self) -> Floats:
        """Each path's mean similarity to the others."""
        return np.asarray((self.similarity.sum(axis=1) - 1) / (len(self.paths) - 1))

    @property
    def typical(self) -> int | None:
        """The path that is most like the others. Of two, neither is."""
        return int(self.likeness.round(9).argmax()) if len(self.paths) > 2 else None


def scan_paths(order: Order) -> ScanPaths:
    """Similarity is 1 minus the edit distance (Levenshtein) as a share of the longer path."""
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cdist

    people = sorted((each for each in order.sequences if each.visits), key=lambda each: each.group)
    arrivals = (groupby(visit.label for visit in each.visits) for each in people)
    paths = [[label for label, _ in islice(own, LONGEST_PATH)] for own in arrivals]
    numbers: dict[str, int] = {}
    coded = [[numbers.setdefault(label, len(numbers)) for label in path] for path in paths]
    similarity = cdist(coded, coded, scorer=Levenshtein.normalized_similarity, dtype=np.float64)
    return ScanPaths(
        [each.participant for each in people], [each.group for each in people], paths, similarity
    )


def _each_level(attention: Iterable[Attention]) -> Iterator[tuple[dict[str, str], ScanPaths]]:
    for each in attention:
        for level, order in each.order.items():
            yield {"stimulus": each.stimulus.name, "phase": each.phase, "level": level}, scan_paths(order)


def similarity_parts(attention: Iterable[Attention]) -> Iterator[pd.DataFrame]:
    """A row for each pair of participants."""
    for which, found in _each_level(each for each in attention if each.group == EVERYONE):
        one, other = np.triu_indices(len(found.paths), 1)
        people, groups = np.array(found.participants, object), np.array(found.groups, object)
        pair = {"participant": people[one], "group": groups[one]}
        pair |= {"other_participant": people[other], "other_group": groups[other]}
        yield pd.DataFrame(which | pair | {"similarity": found.similarity[one, other]})


def typical_paths(attention: Iterable[Attention]) -> pd.DataFrame:
    rows = []
    for each in attention:
        for which, found in _each_level([each]):
            if (at := found.typical) is not None:
                rows.append(
                    which
                    | {
                        "group": each.group,
                        "participants": len(found.paths),
                        "mean_similarity": found.likeness.mean(),
                        "participant": found.participants[at],
                        "similarity": found.likeness[at],
                        "path": ARROW.join(found.paths[at]),
                    }
                )
    return pd.DataFrame(rows)
