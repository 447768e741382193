"""How a simulated person browses a catalog.

The manners follow what is commonly reported: pictures are looked at before their captions, near items before
far ones, a choice narrows to a few items that are compared in pairs, and gaze leans toward the chosen one as
the choice nears (Russo and Leclerc, 1994; Shimojo et al., 2003). The numbers are fitted to no data.
"""

import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from itertools import islice
from typing import Literal

import numpy as np
from numpy.random import Generator

from gazeway.core.arrays import Floats
from gazeway.core.plan import PlannedPhase
from gazeway.core.screen import Screen
from gazeway.simulation.aims import Aim, Behaviour, Done, look_s
from gazeway.stimuli.catalogs import CatalogStimulus

Browsing = Literal["by-phase", "alike"]


@dataclass(frozen=True)
class Manner:
    """Each number is positive and unbounded, so that a person's traits can simply multiply it."""

    picture_look_s: float
    # The mean number of looks at a picture after the first.
    more_picture_looks: float
    # The odds that a visit takes in the caption, and the looks for each of its words then.
    caption_odds: float
    looks_per_word: float
    # The odds of going straight back to the item before.
    return_odds: float
    # An item is 1/e as likely to be next for each such distance, counted in neighbours.
    reach: float
    # An item is 1/e as likely for each 1/novelty visits that it has had.
    novelty: float
    # How much likelier an item of the same category is.
    category_pull: float

    def times(self, factors: Floats) -> "Manner":
        return Manner(*np.multiply(astuple(self), factors).tolist())


MANNERS = {
    "surveying": Manner(0.24, 0.6, 4.0, 0.6, 0.06, 0.6, 2.0, 2.5),
    "deciding": Manner(0.22, 0.4, 0.7, 0.35, 0.6, 2.0, 0.1, 1.5),
    "idling": Manner(0.32, 1.3, 0.3, 0.45, 0.1, 1.5, 0.2, 1.2),
}
_AVERAGE = Manner(*np.exp(np.log([astuple(each) for each in MANNERS.values()]).mean(axis=0)).tolist())
# How far people differ in each number of a manner, as the standard deviation of its logarithm.
_SPREAD = np.array(astuple(Manner(0.15, 0.4, 0.6, 0.25, 0.5, 0.35, 0.4, 0.3)))
_DECISION_S = 20.0
_READING_LOOK_S = 0.21
_WORD_DEG = 0.9
# Enough visits to forget where the walk began.
_UNSEEN_VISITS = 30


class Shopper:
    """One person's habits, and what they remember of each catalog."""

    def __init__(self, screen: Screen, rng: Generator, browsing: Browsing = "by-phase") -> None:
        self._screen, self._alike = screen, browsing == "alike"
        habit = _factors(rng)
        self.manners = {
            name: _AVERAGE.times(habit) if self._alike else manner.times(habit * _factors(rng, 0.6))
            for name, manner in MANNERS.items()
        }
        self._decision_s = rng.lognormal(math.log(_DECISION_S), 0.25)
        self._likings: dict[str, Floats] = {}
        self._chosen_from: set[str] = set()

    def browse(self, catalog: CatalogStimulus, phase: PlannedPhase, rng: Generator) -> Behaviour:
        choosing = phase.task == "choose"
        name = "deciding" if choosing else "idling" if catalog.name in self._chosen_from else "surveying"
        liking = self._likings.setdefault(catalog.name, rng.lognormal(0, 0.4, len(catalog.items)))
        manner = self.manners[name] if self._alike else self.manners[name].times(_factors(rng, 0.5))
        walk = _Walk(catalog, self._screen, manner, rng)
        done_s = min(self._decision_s * rng.lognormal(0, 0.3), 0.5 * (phase.duration_s or math.inf))
        if self._alike:
            looks = walk.steady(liking)
            yield from _lasting(looks, done_s)
        else:
            looks = walk.roam(liking)
            yield from walk.decide(liking, done_s) if choosing else _lasting(looks, done_s)
        if choosing:
            self._chosen_from.add(catalog.name)
        if phase.until != "time":
            yield Done(phase.until)
        yield from looks


class _Walk:
    """From item to item on one page, in one manner."""

    def __init__(self, catalog: CatalogStimulus, screen: Screen, manner: Manner, rng: Generator) -> None:
        self._catalog, self._screen, self._manner, self._rng = catalog, screen, manner, rng
        count = len(catalog.items)
        self._boxes_px = {(each.item, each.kind): np.array(each.box_px) for each in catalog.regions}
        self._text_columns = [each.name for each in catalog.columns if each.role != "picture"]
        centres_px = np.zeros((count, 2))
        for region in catalog.regions:
            centres_px[region.item] = np.reshape(region.box_px, (2, 2)).mean(axis=0)
        apart_px = np.linalg.norm(centres_px[:, None] - centres_px, axis=-1)
        np.fill_diagonal(apart_px, np.inf)
        neighbours = apart_px / (np.median(apart_px.min(axis=1)) if count > 1 else 1)
        categories = np.array([item.widest_category for item in catalog.items])
        together = categories[:, None] == categories
        # Logarithms, from the item in each row to the one in each column.
        self._pull = -neighbours / manner.reach + together * math.log(manner.category_pull)
        self._visits = np.zeros(count)
        self._here = self._before = int(rng.integers(count))

    def roam(self, liking: Floats) -> Iterator[Aim]:
        while True:
            yield from self._visit(self._move(liking))

    def steady(self, liking: Floats) -> Iterator[Aim]:
        """Like `roam`, but joined at a random point and with no memory, so all stretches are alike."""
        for _ in range(_UNSEEN_VISITS):
            self._move(liking)

        def looks() -> Iterator[Aim]:
            while True:
                self._visits[:] = 0
                yield from self._visit(self._move(liking))

        return islice(looks(), int(self._rng.integers(_UNSEEN_VISITS)), None)

    def decide(self, liking: Floats, duration_s: float) -> Iterator[Aim]:
        """The shortlist shrinks from all items to two. The last look is at the one to click."""
        ranks = np.argsort(np.argsort(-liking * self._rng.lognormal(0, 0.2, len(liking))))
        spent_s = 0.0
        while (progress := spent_s / duration_s) < 1:
            appeal = np.where(ranks < max(2, len(ranks) ** (1 - progress)), liking, 0.02 * liking)
            appeal[ranks == 0] *= 1 + 4 * progress**2
            item = self._move(appeal)
            for aim in self._visit(item, lingering=2 * progress**2 if ranks[item] == 0 else 0):
                if spent_s < duration_s:
                    spent_s += aim.duration_s
                    yield aim
        # The hand takes a moment to bring the pointer there.
        yield self._look_at_picture(int(ranks.argmin()), 0.6)

    def _move(self, appeal: Floats) -> int:
        if self._before != self._here and self._happens(self._manner.return_odds):
            item = self._before
        else:
            scores = self._pull[self._here] + np.log(appeal) - self._manner.novelty * self._visits
            # With Gumbel noise, the highest score is a draw in proportion to exp(score).
            item = int((scores + self._rng.gumbel(size=len(scores))).argmax())
        self._before, self._here = self._here, item
        self._visits[item] += 1
        return item

    def _visit(self, item: int, lingering: float = 0.0) -> Iterator[Aim]:
        manner = self._manner
        for _ in range(1 + self._rng.poisson(manner.more_picture_looks + lingering)):
            yield self._look_at_picture(item, manner.picture_look_s)
        has_text = self._text_columns or (item, "caption") in self._boxes_px
        if has_text and self._happens(manner.caption_odds):
            yield from self._read_columns(item) if self._text_columns else self._read(item)
            if self._happens(manner.return_odds):
                yield self._look_at_picture(item, manner.picture_look_s)

    def _look_at_picture(self, item: int, median_s: float) -> Aim:
        kinds = self._catalog.picture_kind, *self._text_columns, "caption"
        box_px = next(self._boxes_px[item, kind] for kind in kinds if kind and (item, kind) in self._boxes_px)
        return Aim(_within(box_px, self._rng.beta(4, 4, 2)), look_s(median_s, self._rng), "picture")

    def _read_columns(self, item: int) -> Iterator[Aim]:
        """Some of the card's lines, from the top."""
        columns = self._text_columns
        looks = max(1, self._rng.binomial(len(columns), min(1, self._manner.looks_per_word)))
        for index in np.sort(self._rng.choice(len(columns), looks, replace=False)):
            at_px = _within(
                self._boxes_px[item, columns[index]], np.array([self._rng.uniform(0.35, 0.6), 0.5])
            )
            yield Aim(at_px, look_s(_READING_LOOK_S, self._rng), "caption")

    def _read(self, item: int) -> Iterator[Aim]:
        """Some of the words, in order. The caption's real line breaks are not used."""
        box_px, item_text = self._boxes_px[item, "caption"], self._catalog.items[item]
        words = max(1, len(f"{item_text.name} {item_text.caption}".split()))
        rows = math.ceil(words * _WORD_DEG * self._screen.px_per_deg / (box_px[2] - box_px[0]))
        looks = max(1, self._rng.binomial(words, min(1, self._manner.looks_per_word)))
        for along in np.sort(self._rng.choice(words, looks, replace=False) + 0.5) / words * rows:
            row, across = divmod(along, 1)
            shares = np.array([0.1 + 0.75 * across, 0.15 + 0.7 * (row + 0.5) / rows])
            yield Aim(_within(box_px, shares), look_s(_READING_LOOK_S, self._rng), "caption")

    def _happens(self, odds: float) -> bool:
        return self._rng.random() < odds / (1 + odds)


def _factors(rng: Generator, share_of_spread: float = 1.0) -> Floats:
    return np.asarray(rng.lognormal(0, share_of_spread * _SPREAD))


def _within(box_px: Floats, shares: Floats) -> Floats:
    return box_px[:2] + shares * (box_px[2:] - box_px[:2])


def _lasting(looks: Iterator[Aim], duration_s: float) -> Iterator[Aim]:
    while duration_s > 0:
        aim = next(looks)
        duration_s -= aim.duration_s
        yield aim
