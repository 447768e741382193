"""The latest rows of a stream."""

from bisect import bisect_left

import numpy as np

from gazeway.core.arrays import Floats, Rows

# What the operator sees of a stream is this long.
LIVE_S = 2.0


def rate_of_hz(t_s: Floats) -> float:
    span_s = float(np.ptp(t_s)) if len(t_s) else 0.0
    return (len(t_s) - 1) / span_s if span_s else 0.0


class History:
    """Keeps a stream's rows for a while. One thread adds, and any other may read with no lock."""

    def __init__(self, dtype: np.dtype[np.void], keep_s: float) -> None:
        self._keep_s = keep_s
        # The rows, when each was added, and how many are in use.
        self._state = np.empty(0, dtype), np.empty(0), 0

    def add(self, new: Rows, now_s: float) -> None:
        rows, added_s, count = self._state
        if count + len(new) > len(rows):
            kept = slice(bisect_left(added_s, now_s - self._keep_s, hi=count), count)
            count -= kept.start
            room = count + len(new) + 256
            rows = np.concatenate([rows[kept], np.empty(room, rows.dtype)])
            added_s = np.concatenate([added_s[kept], np.empty(room)])
        past = count + len(new)
        rows[count:past], added_s[count:past] = new, now_s
        self._state = rows, added_s, past

    def since(self, added_from_s: float) -> Rows:
        """The rows added from this time on.

        In order of arrival. Nothing arrives before it is taken, so this holds all taken since then.
        """
        rows, added_s, count = self._state
        return rows[bisect_left(added_s, added_from_s, hi=count) : count]
