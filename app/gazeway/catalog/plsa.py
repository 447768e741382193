"""Probabilistic latent semantic analysis, the 2013 paper's equation 1: P(w|d) = sum_z P(w|z) P(z|d)."""

from dataclasses import dataclass

import numpy as np

from gazeway.catalog.threads import one_thread
from gazeway.core.arrays import Floats

_STARTS = 5
_MOST_STEPS = 1000
# EM ends once a step gains less than this in log-likelihood for each counted word.
_TOLERANCE = 1e-6
_MIXTURE_STEPS = 100
_TINY = 1e-100


@dataclass(frozen=True, eq=False)
class Plsa:
    # (states, words), P(w|z). The state that explains the most words comes first.
    words: Floats
    # (documents, states), P(z|d); NaN for a document with no words.
    mixtures: Floats
    # Each state's part of all words.
    shares: Floats
    # Before the first step of EM, and after each.
    log_likelihoods: Floats

    def mixture_of(self, counts: Floats) -> Floats:
        """Estimate new documents' mixtures, with the word distributions fixed.

        A word that was never met says nothing.
        """
        counts = np.where(self.words.any(axis=0), counts, 0.0)
        mixtures = _normalised(np.ones((len(counts), len(self.words))))
        for _ in range(_MIXTURE_STEPS):
            mixtures = _normalised(mixtures * ((counts / (mixtures @ self.words + _TINY)) @ self.words.T))
        return _unknown_if_empty(mixtures, counts)


@one_thread()
def fit_plsa(counts: Floats, states: int) -> Plsa:
    """Fit pLSA to `counts` (documents, words).

    EM finds a local optimum, so the best of several starts is kept.
    """
    met, random = counts.any(axis=0), np.random.default_rng(0)
    runs = [_climb(counts[:, met], states, random) for _ in range(_STARTS)]
    met_words, mixtures, log_likelihoods = max(runs, key=lambda run: run[2][-1])
    shares = _normalised(counts.sum(axis=1) @ mixtures)
    order = np.argsort(-shares, kind="stable")
    words = np.zeros((states, counts.shape[1]))
    words[:, met] = met_words[order]
    return Plsa(words, _unknown_if_empty(mixtures[:, order], counts), shares[order], log_likelihoods)


def _climb(counts: Floats, states: int, random: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    words = _normalised(random.uniform(0.1, 1, (states, counts.shape[1])))
    mixtures = _normalised(random.uniform(0.1, 1, (len(counts), states)))
    least_gain = _TOLERANCE * counts.sum()
    expected = mixtures @ words + _TINY
    history = [np.vdot(counts, np.log(expected))]
    for _ in range(_MOST_STEPS):
        # P(z|d,w) is never stored: both sums over it follow from this ratio.
        ratio = counts / expected
        words, mixtures = _normalised(words * (mixtures.T @ ratio)), _normalised(mixtures * (ratio @ words.T))
        expected = mixtures @ words + _TINY
        history.append(np.vdot(counts, np.log(expected)))
        if history[-1] - history[-2] <= least_gain:
            break
    return words, mixtures, np.array(history)


def _normalised(rows: Floats) -> Floats:
    return np.asarray(rows / (rows.sum(axis=-1, keepdims=True) + _TINY))


def _unknown_if_empty(mixtures: Floats, counts: Floats) -> Floats:
    return np.where(counts.any(axis=1, keepdims=True), mixtures, np.nan)
