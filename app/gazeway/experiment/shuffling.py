"""The page of a catalog that one participant sees: their condition's, with the products in their places."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from hashlib import sha256

from gazeway.core.plan import Plan
from gazeway.experiment.definition import ExperimentConfig
from gazeway.experiment.ordering import latin_square_row
from gazeway.stimuli.catalogs import CatalogStimulus


def page_for(catalog: CatalogStimulus, keys: ExperimentConfig, plan: Plan) -> CatalogStimulus:
    """The same file and participant number always give the same page."""
    if own := catalog.by_condition.get(plan.condition):
        catalog = replace(own, drawn=catalog.drawn)
    shuffle = keys.catalogs[catalog.name].shuffle
    if shuffle == "never":
        return catalog
    groups = defaultdict(list)
    for index, item in enumerate(catalog.items):
        groups[item.category if shuffle == "within-categories" else ()].append(index)
    places: dict[int, int] = {}
    for items in groups.values():
        seed = f"{keys.seed}/{catalog.name}/{items[0]}"
        order = balanced_order(len(items), plan.participant_number, len(keys.conditions) or 1, seed)
        places |= {items[chosen]: place for chosen, place in zip(order, items, strict=True)}
    return catalog.moved([places[item] for item in range(len(places))])


def balanced_order(count: int, participant_number: int, conditions: int, seed: str) -> list[int]:
    """Order `count` things for one participant, by a Latin square that is drawn anew for each round.

    In a round, `count` participants of each condition, every thing is once in every place for each
    condition. All conditions get the same orders, and start at different ones.
    """
    turn, condition = divmod(participant_number - 1, conditions)
    round_number, row = turn // count, (turn + condition * count // conditions) % count

    def lot(what: str) -> Callable[[int], bytes]:
        # Unlike a library's shuffle, a hash gives the same order in every version.
        return lambda index: sha256(f"{seed}/{round_number}/{what}/{index}".encode()).digest()

    things, rows = (sorted(range(count), key=lot(what)) for what in ("thing", "row"))
    return [things[index] for index in latin_square_row(count, rows[row])]
