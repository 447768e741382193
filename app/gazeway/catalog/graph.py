"""The content graph: unit regions describe an item, an item is in a category, and a root joins those."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from gazeway.core.arrays import Floats, Ints
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.text import folded
from gazeway.stimuli.catalogs import CatalogStimulus


class Level(IntEnum):
    """The levels of the content graph, narrowest first. Categories of every depth are one level."""

    REGION = 0
    ITEM = 1
    CATEGORY = 2
    CATALOG = 3
    NOWHERE = 4  # gaze on no region, which stands outside the tree


@dataclass(frozen=True)
class Node:
    level: Level
    name: str
    regions: tuple[int, ...]  # indices into the catalog's regions


@dataclass(frozen=True, eq=False)
class ContentGraph:
    """The nodes are the catalog's regions and items in its order, the categories, the root and nowhere."""

    nodes: tuple[Node, ...]
    parents: Ints  # the root and nowhere are their own
    # Each item's place in the order of an attribute, which its regions share. NaN for any other node.
    ranks: Floats

    @property
    def nowhere(self) -> int:
        return len(self.nodes) - 1

    @property
    def levels(self) -> Ints:
        return np.array([node.level for node in self.nodes], np.int64)

    def join(self, first: Ints, second: Ints) -> Ints:
        """The lowest common ancestor of each pair. Nowhere adds nothing to the node it is joined with."""
        first = np.where(first == self.nowhere, second, first)
        second = np.where(second == self.nowhere, first, second)
        # A parent always comes after its children, so the earlier of two nodes is not their ancestor.
        while (apart := first != second).any():
            earlier = np.minimum(first, second)
            first, second = np.maximum(first, second), np.where(apart, self.parents[earlier], earlier)
        return first


def _item_ranks(catalog: CatalogStimulus, attribute: str) -> Floats:
    """Equal values share a rank, and an item with no number has none."""
    own = [{folded(name): value for name, value in item.attributes.items()} for item in catalog.items]
    found = (each.get(folded(attribute)) for each in own)
    values = np.array([np.nan if value is None or isinstance(value, str) else value for value in found])
    if attribute and np.isnan(values).all():
        numeric = {
            name
            for item in catalog.items
            for name, value in item.attributes.items()
            if not isinstance(value, str)
        }
        raise GazewayError(
            f'The products of "{catalog.name}" have no numbers under "{attribute}" to be ordered by. '
            + suggest(attribute, sorted(numeric))
        )
    return np.where(np.isnan(values), np.nan, np.searchsorted(np.unique(values), values))


def build_graph(catalog: CatalogStimulus, order_by: str = "") -> ContentGraph:
    """`order_by` names an attribute, such as a price, by which the items follow each other."""
    items, regions = catalog.items, catalog.regions
    paths = dict.fromkeys(item.category[:end] for item in items for end in range(len(item.category) + 1))
    deepest_first = sorted(paths, key=len, reverse=True)
    node_of = {path: len(regions) + len(items) + index for index, path in enumerate(deepest_first)}
    entries = [
        *((Level.REGION, f"{items[r.item].name}, {r.kind}", len(regions) + r.item) for r in regions),
        *((Level.ITEM, item.name, node_of[item.category]) for item in items),
        *((Level.CATEGORY, " / ".join(path), node_of[path[:-1]]) for path in deepest_first[:-1]),
        (Level.CATALOG, "Whole catalog", node_of[()]),
        (Level.NOWHERE, "No region", node_of[()] + 1),
    ]
    held = [[index] if index < len(regions) else [] for index in range(len(entries))]
    for index, (_, _, parent) in enumerate(entries[:-2]):
        held[parent] += held[index]
    of_items, ranks = _item_ranks(catalog, order_by), np.full(len(entries), np.nan)
    ranks[: len(regions) + len(items)] = [*(of_items[region.item] for region in regions), *of_items]
    return ContentGraph(
        tuple(Node(level, name, tuple(sorted(held[i]))) for i, (level, name, _) in enumerate(entries)),
        np.array([parent for _, _, parent in entries], np.int64),
        ranks,
    )
