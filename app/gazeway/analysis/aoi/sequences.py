"""The order of looks: visits, transitions, comparisons and shares over time. Each takes rows of `Hits`."""

import numpy as np
import pandas as pd

from gazeway.core.arrays import Bools, Floats


def _fixations(hits: pd.DataFrame) -> pd.DataFrame:
    return hits[hits["fixation"] >= 0]


def _continues(hits: pd.DataFrame, steps: int = 1) -> Bools:
    """Mark the rows that are in the same span and level as the row `steps` before."""
    keys = hits[["span", "level"]]
    return np.asarray((keys == keys.shift(steps)).all(axis=1))


def visits(hits: pd.DataFrame) -> pd.DataFrame:
    """Each visit's first hit, with the `end_ms` of its last. A fixation anywhere else ends a visit."""
    hits = _fixations(hits)
    opens = hits["opens_visit"].to_numpy()
    end_ms = (hits["start_ms"] + hits["duration_ms"]).to_numpy()
    return hits[opens].assign(end_ms=end_ms[np.roll(opens, -1)])


def arrivals(hits: pd.DataFrame) -> pd.DataFrame:
    """The hits that reach another AOI than the last. Fixations on none are passed over."""
    hits = _fixations(hits)
    return hits[~_continues(hits) | (hits["aoi"].diff() != 0)]


def transitions(hits: pd.DataFrame) -> pd.DataFrame:
    """Count the moves that occurred: `span`, `from_aoi`, `to_aoi` and `transitions`."""
    path = arrivals(hits)
    moves = {"span": path["span"], "from_aoi": path["aoi"].shift(fill_value=-1), "to_aoi": path["aoi"]}
    counts = pd.DataFrame(moves)[_continues(path)].groupby(list(moves)).size()
    return counts.reset_index(name="transitions")


def comparisons(hits: pd.DataFrame) -> pd.DataFrame:
    """Find each X-Y-X (Russo and Rosen 1975), of which X-Y-X-Y holds two.

    The columns are `span`, `x_aoi`, `y_aoi`, and the arrivals at X: `start_ms` and `return_ms`.
    """
    path = arrivals(hits)
    span, aoi, t_ms = (path[name].to_numpy() for name in ("span", "aoi", "start_ms"))
    at = np.flatnonzero(_continues(path, 2)[2:] & (aoi[:-2] == aoi[2:]))
    found = {"span": span[at], "x_aoi": aoi[at], "y_aoi": aoi[at + 1]}
    return pd.DataFrame(found | {"start_ms": t_ms[at], "return_ms": t_ms[at + 2]})


def share_over_time(
    hits: pd.DataFrame, aoi: int, start_ms: float, end_ms: float, bin_ms: float = 500.0
) -> pd.DataFrame:
    """One AOI's `share` of the time of one span's hits at its level, in bins from `start_ms` to `end_ms`.

    Bins are counted back from the end, so that `before_end_ms` (of a bin's end) lines choices up.
    The share is NaN where no AOI was looked at.
    """
    fixation, own, from_ms, for_ms = hits[["fixation", "aoi", "start_ms", "duration_ms"]].to_numpy(float).T
    real = fixation >= 0
    return pd.DataFrame(
        binned_share(from_ms[real], for_ms[real], own[real] == aoi, (start_ms, end_ms), bin_ms)
    )


def binned_share(
    from_ms: Floats, for_ms: Floats, is_on: Bools, span_ms: tuple[float, float], bin_ms: float
) -> dict[str, Floats]:
    """The columns of `share_over_time`, from fixations in order of time of which some are on the AOI."""
    start_ms, end_ms = span_ms
    before_ms = np.arange(0.0, round(end_ms - start_ms, 3), bin_ms)[::-1]
    edges_ms = np.append(start_ms, end_ms - before_ms)
    on_aoi_ms = _time_in_bins_ms(from_ms[is_on], for_ms[is_on], edges_ms)
    on_any_ms = _time_in_bins_ms(from_ms, for_ms, edges_ms)
    # Less is the noise of a fixation that ends on the bin's edge.
    share = np.minimum(on_aoi_ms / np.where(on_any_ms > 1e-3, on_any_ms, np.nan), 1)
    return {"start_ms": edges_ms[:-1], "end_ms": edges_ms[1:], "before_end_ms": before_ms, "share": share}


def _time_in_bins_ms(start_ms: Floats, duration_ms: Floats, edges_ms: Floats) -> Floats:
    if not len(start_ms):
        return np.zeros(len(edges_ms) - 1)
    corners_ms = np.column_stack([start_ms, start_ms + duration_ms]).ravel()
    spent_ms = np.repeat(np.append(0, np.cumsum(duration_ms)), 2)[1:-1]
    return np.asarray(np.diff(np.interp(edges_ms, corners_ms, spent_ms)))
