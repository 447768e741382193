"""Gaze and fixations on the screen. Times are milliseconds from the session's first sample."""

from dataclasses import dataclass

import numpy as np

from gazeway.core.arrays import Bools, Floats, Ints, within


@dataclass(frozen=True, eq=False)
class Gaze:
    """`t_ms` (n,) never falls, though it may repeat. `xy_px` (n, 2) is NaN where gaze was lost."""

    t_ms: Floats
    xy_px: Floats

    def __len__(self) -> int:
        return len(self.t_ms)

    @property
    def valid(self) -> Bools:
        # By column, as numpy is slow to reduce along an axis of two.
        return np.asarray(np.isfinite(self.xy_px[:, 0]) & np.isfinite(self.xy_px[:, 1]))

    def between(self, start_ms: float, end_ms: float) -> "Gaze":
        """The samples taken from `start_ms` up to, but not at, `end_ms`."""
        rows = within(self.t_ms, start_ms, end_ms)
        return Gaze(self.t_ms[rows], self.xy_px[rows])


@dataclass(frozen=True, eq=False)
class Fixations:
    """Fixations in order of time. `start_ms` and `duration_ms` are (n,), `xy_px` is (n, 2)."""

    start_ms: Floats
    duration_ms: Floats
    xy_px: Floats

    @classmethod
    def none(cls) -> "Fixations":
        return cls(np.empty(0), np.empty(0), np.empty((0, 2)))

    def __len__(self) -> int:
        return len(self.start_ms)

    def __getitem__(self, which: Bools | Ints | slice) -> "Fixations":
        return Fixations(self.start_ms[which], self.duration_ms[which], self.xy_px[which])

    @property
    def end_ms(self) -> Floats:
        return self.start_ms + self.duration_ms

    @property
    def middle_ms(self) -> Floats:
        """The time of each fixation's middle.

        On a map that moves, its position is that in the view of this moment.
        """
        return self.start_ms + self.duration_ms / 2
