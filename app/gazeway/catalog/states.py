"""Windows of browsing, and the states that pLSA learns from them."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from gazeway.catalog.evaluation import HoldOut
from gazeway.catalog.patterns import Patterns
from gazeway.catalog.plsa import Plsa
from gazeway.catalog.triplets import describe_word
from gazeway.core.arrays import Floats
from gazeway.core.parameters import Parameters

MIXTURE_STEP_MS = 250.0
# A timed phase ends on a frame, which may come a little early. It keeps its last window.
_FRAME_MS = 50.0


class StateParameters(Parameters):
    window_s: float = Field(
        default=5.0,
        ge=1,
        le=600,
        title="Window",
        description="Every phase is cut into windows of this length. A shorter phase is left out.",
    )
    min_gaze_percent: float = Field(
        default=50.0,
        ge=1,
        le=95,
        title="Least gaze",
        description="A window in which gaze was tracked for less of the time is left out.",
    )
    memory_s: float = Field(
        default=10.0,
        ge=0,
        le=600,
        title="Memory",
        description="For attention: how slowly earlier fixations fade. With 0, only the window counts.",
    )
    learned_states: int = Field(
        default=3, ge=2, le=8, title="Learned states", description="How many states pLSA looks for."
    )
    hold_out: HoldOut = Field(
        default="participant",
        title="Hold out",
        description="What the classifier is tested on: a participant that it has never seen, or, "
        "as in the paper's leave-one-out, one phase.",
    )
    shrinkage: float = Field(
        default=1.0,
        ge=0.001,
        le=1000,
        title="Shrinkage",
        description="More makes the classifier rely less on how the patterns vary together.",
    )
    permutations: int = Field(
        default=199,
        ge=0,
        le=9999,
        title="Permutations",
        description="How often the labels are shuffled for the p value. 0 leaves the test out.",
    )


def cut_windows(start_ms: float, end_ms: float, window_ms: float) -> Floats:
    """(windows, 2), side by side in the middle of the span, so that neither end of it is favoured."""
    count = int((end_ms - start_ms + _FRAME_MS) // window_ms)
    edges_ms = (start_ms + end_ms) / 2 + (np.arange(count + 1) - count / 2) * window_ms
    return np.column_stack([edges_ms[:-1], edges_ms[1:]])


@dataclass(frozen=True)
class LearnedState:
    name: str  # the activity that sets it apart most
    share: float  # of all triplets
    # What it consists of: each activity with its share of the state, the largest first.
    activities: tuple[tuple[str, float], ...]


def describe_states(model: Plsa) -> tuple[LearnedState, ...]:
    """A state is named for what it has most in excess of the other states. No two share a name."""
    names, activity = np.unique(
        [describe_word(index) for index in range(model.words.shape[1])], return_inverse=True
    )
    parts = model.words @ np.eye(len(names))[activity]
    excess = parts - parts.mean(axis=0)
    states: list[LearnedState] = []
    for own, more, share in zip(parts, excess, model.shares, strict=True):
        name = str(names[more.argmax()])
        if repeats := sum(state.name.startswith(name) for state in states):
            name = f"{name} ({repeats + 1})"
        largest = [(str(names[index]), float(own[index])) for index in np.argsort(-own) if own[index] > 0]
        states.append(LearnedState(name, float(share), tuple(largest)))
    return tuple(states)


def mixture_over_time(
    model: Plsa, patterns: Patterns, start_ms: float, end_ms: float, window_ms: float
) -> tuple[Floats, Floats]:
    """Times (n,) and the mixture (n, states) in the window around each; NaN where it has no triplet."""
    t_ms = np.arange(start_ms + MIXTURE_STEP_MS / 2, end_ms, MIXTURE_STEP_MS)
    windows_ms = t_ms[:, None] + np.array([-0.5, 0.5]) * window_ms
    return t_ms, model.mixture_of(patterns.features("triplets", windows_ms))
