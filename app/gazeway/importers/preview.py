"""What a file holds as it was read, so that a wrong reading is seen before it is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gazeway.core.text import counted
from gazeway.importers.positions import eyes_of
from gazeway.importers.recording import Imported, sample_rate_hz

_MOST_POINTS = 4000
_MOST_NAMED = 4


@dataclass(frozen=True, eq=False)
class Preview:
    # The first recording, with evenly spaced samples of all recordings in place of its own.
    gaze: Imported
    # Such as "60 Hz · 4% lost".
    quality: str
    people: str


def preview_of(recordings: Sequence[Imported]) -> Preview | None:
    if not (recordings := [each for each in recordings if len(each.samples)]):
        return None
    step = sum(len(each.samples) for each in recordings) // _MOST_POINTS + 1
    some = np.concatenate([each.samples[::step] for each in recordings])
    names = list(dict.fromkeys(each.participant for each in recordings if each.participant))
    people = ", ".join(names[:_MOST_NAMED]) + ", …" * (len(names) > _MOST_NAMED)
    return Preview(
        replace(recordings[0], samples=some, durations_ms=None, notes=(), trials=()),
        quality_of(recordings),
        f"{len(names)} people: {people}" if len(names) > 1 else people,
    )


def quality_of(recordings: Sequence[Imported]) -> str:
    """The rate and the share of lost samples, or the number and usual length of fixations."""
    count = sum(len(each.samples) for each in recordings)
    if durations_ms := [each.durations_ms for each in recordings if each.durations_ms is not None]:
        return f"{counted(count, 'fixation')} · median {np.median(np.concatenate(durations_ms)):.0f} ms"
    seen = sum(
        np.any([np.isfinite(each.samples[f"{eye}x_px"]) for eye in eyes_of(each.samples)], axis=0).sum()
        for each in recordings
    )
    longest = max(recordings, key=lambda each: len(each.samples))
    rate_hz = sample_rate_hz(longest.samples)
    rate = f"{rate_hz:.0f} Hz" if rate_hz and "time_unit" not in longest.unsaid else "rate unknown"
    return f"{rate} · {1 - seen / count:.0%} lost"
