"""The linear classifier: a shrunken discriminant in which every class has the same weight.

It has a closed form, and its costly part needs no labels, so a thousand relabellings cost little more
than one.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from gazeway.core.arrays import Floats, Ints


def root_frequencies(counts: Floats) -> Floats:
    """Relative frequencies. The root gives rare and common patterns about the same noise."""
    totals = counts.sum(axis=1, keepdims=True)
    return np.asarray(np.sqrt(counts / np.where(totals > 0, totals, 1)))


@dataclass(frozen=True, eq=False)
class Training:
    """All that the classifier needs of its rows. They come in groups that share a label."""

    sizes: Floats  # (groups,)
    sums: Floats  # (groups, features)
    products: Floats  # (features, features), summed over all rows

    @classmethod
    def of(cls, rows: Floats, group: Ints, groups: int) -> "Training":
        sums = np.zeros((groups, rows.shape[1]))
        np.add.at(sums, group, rows)
        return cls(np.bincount(group, minlength=groups).astype(float), sums, rows.T @ rows)

    def __sub__(self, other: "Training") -> "Training":
        return Training(self.sizes - other.sizes, self.sums - other.sums, self.products - other.products)


def classify(training: Training, labels: Ints, classes: int, rows: Floats, shrinkage: float) -> Ints:
    """Train once for each labelling in `labels` (labellings, groups), and give (labellings, rows).

    `shrinkage` times the features' mean variance is added to each variance.
    """
    count = training.sizes.sum()
    centre = training.sums.sum(axis=0) / count
    covariance = training.products / count - np.outer(centre, centre)
    variances = np.diag(covariance)
    varying = variances > 1e-12
    ridge = shrinkage * variances[varying].mean() if varying.any() else 1.0
    factor = scipy.linalg.cho_factor(covariance + ridge * np.eye(len(centre)), check_finite=False)

    members = (labels[:, None, :] == np.arange(classes)[:, None]).astype(float)
    sizes = members @ training.sizes
    means = members.reshape(-1, labels.shape[1]) @ training.sums / sizes.reshape(-1, 1) - centre
    directions = scipy.linalg.cho_solve(factor, means.T, check_finite=False).T
    along = (directions @ (rows - centre).T).reshape(*sizes.shape, -1)
    between = directions.reshape(*sizes.shape, -1) @ means.reshape(*sizes.shape, -1).mT
    # Woodbury's identity turns the inverse of the total covariance into that of the one within classes.
    within = np.linalg.inv(np.eye(classes) - between * (sizes / count)[:, None, :])
    thresholds = np.diagonal(within @ between, axis1=1, axis2=2) / 2
    return np.asarray((within @ along - thresholds[..., None]).argmax(axis=1))
