"""The tracker's error over a whole session: a smooth field on the screen that creeps, and now and then slips.

On each axis the field is an offset, two terms of stretch and three of curvature. Between two slips it has one
of a few sizes, from a well-calibrated tracker's to that of glasses that have moved. A slip draws a new field.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from gazeway.core.arrays import Floats, Ints
from gazeway.matching.route.parameters import RouteParameters

FIELD_TERMS = 6
_SIZE = 2 * FIELD_TERMS
UNIT_DEG = 10.0
# The terms' standard deviations, one unit from the centre, for each degree of offset.
_SHAPE = np.array([1, 0.5, 0.5, 0.15, 0.15, 0.15])
# The sizes, as multiples of `offset_deg`, and how common each is.
_SIZES = np.array([0.25, 1.0, 3.0])
_SIZE_SHARES = np.array([0.4, 0.55, 0.05])
_SLIPS_PER_S = 1 / 600
_HYPOTHESES = 6
# A run of looks shares an offset besides the field: a habit of aiming, the pupil's size, the head's pose.
# And it may mislead as a whole: by a wrong path, or a look that was elsewhere. For each kind of run, the
# offset's spread if it is sound, that if it misleads, and how often it does.
ClueKind = Literal["targets", "glance", "following"]
_RUNS: dict[ClueKind, tuple[float, float, float]] = {
    "targets": (0.1, 1.0, 0.01),
    "glance": (0.1, 5.0, 0.25),
    "following": (0.2, 1.2, 0.1),
}


def field_terms(xy_deg: Floats) -> Floats:
    """(n, FIELD_TERMS), at places on the screen."""
    x, y = xy_deg.T / UNIT_DEG
    return np.column_stack([np.ones(len(x)), x, y, x * x, x * y, y * y])


class Clue(NamedTuple):
    """What a run of looks says of the field: a Gaussian likelihood if it is sound, and one if not."""

    t_s: float
    precision: Floats  # (2, _SIZE, _SIZE)
    pull: Floats  # (2, _SIZE): the precision times the mean
    log_scale: Floats  # (2,)

    @classmethod
    def of(
        cls, t_s: float, target_deg: Floats, miss_deg: Floats, precision: Floats, kind: ClueKind
    ) -> "Clue":
        """From places looked at (n, 2), the gaze less each place, and that miss's precision (n, 2, 2)."""
        terms = field_terms(target_deg)
        whole = np.einsum("nab,ni,nj->aibj", precision, terms, terms).reshape(_SIZE, _SIZE)
        pull = ((precision @ miss_deg[..., None])[..., 0].T @ terms).ravel()
        # The offset that the run shares is integrated out.
        spreads = np.array(_RUNS[kind][:2])
        misled = _RUNS[kind][2]
        offsets = whole[:, ::FIELD_TERMS]
        inner = offsets[::FIELD_TERMS] + np.eye(2) / spreads[:, None, None] ** 2
        inverse, shared = np.linalg.inv(inner), pull[::FIELD_TERMS]
        log_scale = (shared @ inverse @ shared - np.linalg.slogdet(inner)[1]) / 2 - 2 * np.log(spreads)
        return cls(
            t_s,
            whole - offsets @ inverse @ offsets.T,
            pull - offsets @ inverse @ shared,
            log_scale + np.log([1 - misled, misled]),
        )


class Fields(NamedTuple):
    """A mixture of Gaussians over the field's terms: first those of x, then those of y."""

    weight: Floats
    mean: Floats
    covariance: Floats
    size: Ints  # an index into the sizes
    since: Ints  # a number for the slip with which each began

    def rows(self, which: Ints) -> "Fields":
        weight = self.weight[which] / self.weight[which].sum()
        return Fields(weight, self.mean[which], self.covariance[which], self.size[which], self.since[which])

    def likeliest(self, count: int) -> "Fields":
        order = np.argsort(-self.weight, kind="stable")[:count]
        return self.rows(order[self.weight[order] > 1e-9 * self.weight[order[0]]])

    def by_slip(self) -> "Fields":
        """Merge the fields that differ only in size, by their first two moments."""
        _, first, group = np.unique(self.since, return_index=True, return_inverse=True)
        member = (group == np.arange(len(first))[:, None]) * (self.weight + 1e-300)
        weight = member.sum(axis=1)
        mean = member @ self.mean / weight[:, None]
        apart = self.mean - mean[group]
        spread = self.covariance + apart[:, None] * apart[..., None]
        return Fields(
            weight,
            mean,
            np.tensordot(member / weight[:, None], spread, 1),
            self.size[first],
            self.since[first],
        )

    def or_displaced(self) -> "Fields":
        """Add a last field, in which a whole trial lies beside the first, as a misleading one does."""
        fields, (_, spread_deg, share) = (
            self.rows(np.append(np.arange(len(self.weight)), 0)),
            _RUNS["following"],
        )
        fields.weight[-1] *= share / 2
        fields.covariance[-1, ::FIELD_TERMS, ::FIELD_TERMS] += np.eye(2) * spread_deg**2
        return fields

    def at(self, xy_deg: Floats) -> tuple[Floats, Floats]:
        """The expected error (n, 2) at some places, and its variance summed over both axes."""
        terms = field_terms(xy_deg)
        mean = self.weight @ self.mean
        apart = self.mean - mean
        covariance = np.tensordot(self.weight, self.covariance, 1) + (apart.T * self.weight) @ apart
        summed = covariance[:FIELD_TERMS, :FIELD_TERMS] + covariance[FIELD_TERMS:, FIELD_TERMS:]
        return terms @ mean.reshape(2, FIELD_TERMS).T, np.einsum("ni,ni->n", terms @ summed, terms)


@dataclass(frozen=True, eq=False)
class ErrorModel:
    """How fields arise, creep and slip. It reads the same backwards in time."""

    variances: Floats  # (sizes, _SIZE)
    creep_per_s: float  # the variance that the offset gains

    @classmethod
    def of(cls, parameters: RouteParameters) -> "ErrorModel":
        spreads = np.outer(_SIZES * parameters.offset_deg, np.tile(_SHAPE, 2))
        return cls(spreads**2, parameters.drift_deg**2 / 60)

    def fresh(self, since: int = 0) -> Fields:
        count = len(_SIZES)
        covariance = self.variances[:, None] * np.eye(_SIZE)
        return Fields(
            _SIZE_SHARES, np.zeros((count, _SIZE)), covariance, np.arange(count), np.full(count, since)
        )

    def aged(self, fields: Fields, elapsed_s: float, since: int) -> Fields:
        """The fields after some time, in which they crept or slipped.

        After an infinite one, nothing is known.
        """
        if elapsed_s == np.inf:
            return self.fresh(since)
        variances = self.variances[fields.size]
        kept = np.exp(-elapsed_s * self.creep_per_s / variances[:, :1])
        covariance = fields.covariance * kept[..., None] + (variances * (1 - kept))[:, None] * np.eye(_SIZE)
        slips, fresh = -np.expm1(-_SLIPS_PER_S * max(elapsed_s, 1.0)), self.fresh(since)
        stayed = (fields.weight * (1 - slips), fields.mean * np.sqrt(kept), covariance, *fields[3:])
        slipped = (fresh.weight * slips, *fresh[1:])
        return Fields._make(np.concatenate(pair) for pair in zip(stayed, slipped, strict=True))

    def told(self, fields: Fields, clue: Clue) -> Fields:
        """Given a clue. Whether it is sound or misled is weighed for each field, and then merged."""
        precision = np.linalg.inv(fields.covariance)
        pull = (precision @ fields.mean[..., None])[..., 0]
        log_mass = _solved(precision[:, None] + clue.precision, pull[:, None] + clue.pull)[2]
        before = ((pull * fields.mean).sum(axis=1) - np.linalg.slogdet(precision)[1]) / 2
        log_weight = log_mass + clue.log_scale + (np.log(fields.weight) - before)[:, None]
        weight = np.exp(log_weight - log_weight.max()) + 1e-300
        share = weight / weight.sum(axis=1, keepdims=True)
        # Mixed in the natural form, a clue can only narrow a field, on which `between` relies.
        mixed = precision + np.tensordot(share, clue.precision, 1), pull + share @ clue.pull
        return Fields(weight.sum(axis=1), *_solved(*mixed)[:2], *fields[3:]).likeliest(_HYPOTHESES)

    def between(self, earlier: Fields, later: Fields) -> Fields:
        """Combine what the clues before a moment say of it with what those after it say."""
        first, second = np.nonzero(earlier.size[:, None] == later.size)
        size, parts = earlier.size[first], []
        for fields, rows in ((earlier, first), (later, second)):
            precision = np.linalg.inv(fields.covariance)
            pull = (precision @ fields.mean[..., None])[..., 0]
            log_mass = ((pull * fields.mean).sum(axis=1) - np.linalg.slogdet(precision)[1]) / 2
            parts.append((precision[rows], pull[rows], (np.log(fields.weight) - log_mass)[rows]))
        precision, pull, log_weight = map(np.add, *parts)
        # Both sides hold the prior, which must count once.
        variances = self.variances[size]
        mean, covariance, log_mass = _solved(precision - np.eye(_SIZE) / variances[:, None], pull)
        log_weight += log_mass + np.log(variances).sum(axis=1) / 2 - np.log(_SIZE_SHARES[size])
        weight = np.exp(log_weight - log_weight.max())
        return Fields(
            weight / weight.sum(), mean, covariance, size, earlier.since[first] << 32 | later.since[second]
        )


def _solved(precision: Floats, pull: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean, the covariance and the log integral of Gaussians in their natural form."""
    covariance = np.asarray(np.linalg.inv(precision), float)
    mean = (covariance @ pull[..., None])[..., 0]
    return mean, covariance, ((mean * pull).sum(axis=-1) - np.linalg.slogdet(precision)[1]) / 2


@dataclass(eq=False)
class ErrorHistory:
    """The field at any moment, from clues about some moments. At each of `resets_s` it began anew."""

    model: ErrorModel
    clues: Sequence[Clue]
    resets_s: Floats
    t_s: Floats = field(init=False)

    def __post_init__(self) -> None:
        self.clues, self.resets_s = sorted(self.clues, key=lambda clue: clue.t_s), np.sort(self.resets_s)
        self.t_s = np.array([clue.t_s for clue in self.clues])

    @cached_property
    def _forward(self) -> dict[int, Fields]:
        return self._filtered(range(len(self.clues)))

    @cached_property
    def _backward(self) -> dict[int, Fields]:
        return self._filtered(range(len(self.clues))[::-1])

    def _filtered(self, order: range) -> dict[int, Fields]:
        found: dict[int, Fields] = {}
        for index in order:
            before = self._carried(found, index - order.step, self.t_s[index])
            found[index] = self.model.told(before, self.clues[index])
        return found

    def _carried(self, filtered: dict[int, Fields], index: int, t_s: float) -> Fields:
        """The fields after one clue, at another time. Those of a slip on the way are numbered index + 1."""
        if index not in filtered:
            return self.model.fresh()
        first, second = np.searchsorted(self.resets_s, [self.t_s[index], t_s], "right")
        elapsed_s = abs(t_s - self.t_s[index]) if first == second else np.inf
        return self.model.aged(filtered[index], elapsed_s, index + 1)

    def without(self, start_s: float, end_s: float) -> Fields:
        """The fields at `start_s`, by all clues but those from then to `end_s`."""
        before, after = np.searchsorted(self.t_s, start_s) - 1, np.searchsorted(self.t_s, end_s, "right")
        return self.model.between(
            self._carried(self._forward, int(before), start_s),
            self._carried(self._backward, int(after), start_s),
        )

    def at_clue(self, index: int) -> Fields:
        """The fields at one clue's time, by all clues."""
        return self.model.between(
            self._forward[index], self._carried(self._backward, index + 1, self.t_s[index])
        )

    def nearest(self, t_s: Floats) -> Ints:
        """For each moment, the index of the nearest clue. There must be one."""
        return np.searchsorted((self.t_s[1:] + self.t_s[:-1]) / 2, t_s)

    def slip_chances(self) -> Floats:
        """For each two successive clues, the chance of a slip between them. A reset is none."""
        chances = np.zeros(max(len(self.clues) - 1, 0))
        for index in np.flatnonzero(np.diff(np.searchsorted(self.resets_s, self.t_s, "right")) == 0).tolist():
            before = self._carried(self._forward, index, self.t_s[index + 1])
            fields = self.model.between(before, self._backward[index + 1])
            chances[index] = fields.weight[fields.since >> 32 == index + 1].sum()
        return chances
