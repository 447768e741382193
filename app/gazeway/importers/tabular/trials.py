"""The trial that each row of a table belongs to."""

import numpy as np
import pandas as pd

from gazeway.core.arrays import Ints, Objects
from gazeway.importers.tabular.rows import Parsed


def trial_labels(rows: Parsed) -> tuple[Objects | None, Ints]:
    """Each row's trial name, or None without trials, and a number that changes with each showing."""
    ids, names = rows.labels("trial"), rows.labels("trial_name")
    if ids is not None and names is not None:
        showings = pd.factorize(ids)[0] * len(ids) + pd.factorize(names)[0]
        names = np.where(names == "", ids, names)
    elif (names := ids if names is None else names) is None:
        return None, np.zeros(len(rows), np.int64)
    else:
        showings = pd.factorize(names)[0]
    if no_trial := rows.source.layout.no_trial:
        names = np.where(pd.Series(names, dtype=object).isin(no_trial), "", names)
    return names, showings
