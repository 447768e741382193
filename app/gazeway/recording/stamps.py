"""Whether a tracker's time stamps keep pace with the clock, as they do not when read in the wrong unit."""

import math
from typing import Any

import numpy as np

from gazeway.core.arrays import Rows
from gazeway.core.timing import SECONDS_PER

# Samples must have been arriving for this long before their pace can be told.
TIMING_S = 0.6
_LEAST_SAMPLES = 10
# Units differ by a factor of 10 or more. Bursts and jitter stay far below this.
_MOST_FACTOR = 5.0
_LEAST_STAMPS_HZ = 12.0


def why_wrong_stamps(rows: Rows, time_unit: Any = None) -> str:
    """Say what is wrong with the stamps of these samples, which are in order of arrival. Else return "".

    `time_unit` is the one that the user gave for the stamps, if the tracker has that option.
    """
    # Some trackers stamp a lost sample with 0.
    rows = rows[np.isfinite(rows["device_time_s"]) & np.isfinite(rows["x_px"])]
    device_s, arrival_s = rows["device_time_s"], rows["arrival_time_s"]
    if len(rows) < _LEAST_SAMPLES or (span_s := arrival_s[-1] - arrival_s[0]) < TIMING_S * 0.8:
        return ""
    by_arrival = 'write "skip" for "time" in its columns, so that samples are timed as they arrive'
    stamps = len(np.unique(device_s))
    if stamps < min(_LEAST_STAMPS_HZ * span_s, len(rows) / 3):
        fault = "do not advance" if stamps == 1 else "advance only in large steps, such as whole seconds"
        remedy = f"Have the sender stamp each sample in ms{f', or {by_arrival}' if time_unit else ''}."
        return f"The tracker's time stamps {fault}. {remedy}"
    # The newest sample at each of a few moments, so that neither a backlog nor one reset sways the median.
    newest = np.unique(np.searchsorted(arrival_s, np.linspace(arrival_s[0], arrival_s[-1], 8), "right") - 1)
    pace = float(np.median(np.diff(device_s[newest]) / np.diff(arrival_s[newest])))
    if len(newest) < 4 or pace <= 0 or 1 / _MOST_FACTOR < pace < _MOST_FACTOR:
        return ""
    factor = 10 ** round(math.log10(pace))
    fault = f"{factor:,.0f} times too fast" if factor > 1 else f"{1 / factor:,.0f} times too slowly"
    meant_s = SECONDS_PER.get(time_unit, 1.0) / factor
    meant = next((unit for unit, unit_s in SECONDS_PER.items() if math.isclose(unit_s, meant_s)), None)
    remedy = f"They seem to count in {meant or f'steps of {meant_s:g} s'}"
    if time_unit and meant:
        remedy += f', not in {time_unit}. Give "time_unit={meant}".'
    else:
        remedy += f". Have the sender count in {time_unit or 's'}{f', or {by_arrival}' if time_unit else ''}."
    return f"The tracker's time stamps run {fault}. {remedy}"
