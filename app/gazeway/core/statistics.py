"""The 95 % interval that every result states."""

from typing import Any

import numpy as np


def t_margin(standard_error: Any, degrees_of_freedom: Any) -> Any:
    """Half the width of Student's 95 % interval. NaN with no degree of freedom."""
    from scipy.special import stdtrit

    return stdtrit(np.where(degrees_of_freedom > 0, degrees_of_freedom, np.nan), 0.975) * standard_error
