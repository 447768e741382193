"""User states over a study: what pLSA learns, and how well each method tells the phases apart."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations
from typing import get_args

import numpy as np

from gazeway.analysis.cache.slots import Slot
from gazeway.analysis.catalogs import CatalogResult
from gazeway.analysis.settings import PATTERNS, QUALITY, STATES, Settings
from gazeway.analysis.study.file import Sessions, session_paths, study_of
from gazeway.analysis.study.inclusion import Inclusion
from gazeway.analysis.windows import PhaseWindows, SessionWindows
from gazeway.catalog.attention import AttentionModel, ScanPath
from gazeway.catalog.evaluation import Estimator, Evaluation, Examples, evaluate
from gazeway.catalog.patterns import Method
from gazeway.catalog.plsa import Plsa, fit_plsa
from gazeway.catalog.states import LearnedState, describe_states, mixture_over_time
from gazeway.core.arrays import Floats, Ints
from gazeway.core.errors import GazewayError
from gazeway.core.text import counted, folded
from gazeway.fixations.methods import DETECTORS

# Their pairs are evaluated too, and grow with the square.
MOST_STATES = 8


@dataclass(frozen=True, eq=False)
class Comparison:
    """One method on one set of states. A state is a phase's name."""

    method: Method
    states: tuple[str, ...]
    # Those with a window of these states, as `evaluation.confusions` lists them.
    participants: tuple[str, ...]
    evaluation: Evaluation
    # The balanced accuracy with one phase held out at a time, as in the paper.
    leave_one_out: float


class StateStudy:
    """The user states of a study. Make it from `read_windows` of each session.

    The model and the comparisons wait until they are asked for.
    """

    def __init__(self, sessions: Iterable[SessionWindows], settings: Settings) -> None:
        self.settings = settings
        sessions = list(sessions)
        inclusion = Inclusion((each.entry for each in sessions), settings.selection)
        self.simulated = inclusion.simulated
        # Whole sentences on what was left out.
        self.notes = [*inclusion.left_out, *inclusion.exclusion_notes]
        self.all_phases: list[PhaseWindows] = []
        counting = [
            (
                session,
                [
                    each
                    for each in session.phases
                    if each.trial.number in inclusion.included(session.entry.path)
                ],
            )
            for session in sessions
        ]
        # Catalogs allow every method, so a study that has some is judged on them alone.
        of_catalogs = any("triplets" in each.counts for _, phases in counting for each in phases)
        for session, phases in counting:
            self.all_phases += (
                own := [each for each in phases if "triplets" in each.counts or not of_catalogs]
            )
            if phases and not own:
                self.notes.append(f"{session.entry.path.name} has no completed catalog trial.")
        if not self.all_phases:
            raise GazewayError(
                " ".join(
                    ["These sessions hold no completed trial, practice and exclusions aside.", *self.notes]
                )
            )
        self.phases = [each for each in self.all_phases if len(each.windows_ms)]
        self.methods: list[Method] = [
            method
            for method in get_args(Method)
            if method == "attention" or all(method in each.counts for each in self.all_phases)
        ]
        self.states = tuple(dict.fromkeys(each.phase.name for each in self.all_phases))
        spellings: dict[str, str] = {}
        self._person = [spellings.setdefault(folded(p.participant), p.participant) for p in self.phases]
        self.participants = tuple(spellings.values())
        self.window_notes = list(self._lost_windows())
        self.notes += self.window_notes
        self._compared: dict[tuple[Method, tuple[str, ...]], Comparison] = {}

    def __repr__(self) -> str:
        facts = [counted(len(self.participants), "participant"), *["simulated"] * self.simulated]
        return f"<User states {', '.join(self.states)}: {', '.join(facts)}>"

    def _lost_windows(self) -> Iterator[str]:
        window_s = self.settings.states.window_s
        shown = Counter(each.phase.name for each in self.all_phases)
        for name, short in Counter(each.phase.name for each in self.all_phases if not each.fitting).items():
            yield f'Too short for a window of {window_s:g} s: {short} of {shown[name]} "{name}" phases.'
        fitting = sum(each.fitting for each in self.all_phases)
        if lost := fitting - sum(len(each.windows_ms) for each in self.phases):
            yield f"Left out for too little gaze: {lost} of {fitting} windows."

    @cached_property
    def model(self) -> Plsa:
        """Learned from every window's triplets, without the phases' names. The classifier does not use it."""
        if "triplets" not in self.methods or not any(each.counts["triplets"].any() for each in self.phases):
            raise GazewayError(f"There is no browsing to learn states from. {self._remedy}")
        return fit_plsa(self._counts("triplets"), self.settings.states.learned_states)

    @cached_property
    def learned_states(self) -> tuple[LearnedState, ...]:
        return describe_states(self.model) if "triplets" in self.methods else ()

    def mixtures(self, result: CatalogResult) -> list[tuple[Floats, Floats]]:
        """For each phase of any trial: times (n,), and the mixture (n, learned states) at each."""
        window_ms = self.settings.states.window_s * 1000
        return [
            mixture_over_time(self.model, patterns, phase.start_ms, phase.end_ms, window_ms)
            for phase, patterns in zip(result.trial.phases, result.patterns, strict=True)
        ]

    @property
    def planned(self) -> list[tuple[Method, tuple[str, ...]]]:
        """What `compare` yields: each method on all states, and then on each pair."""
        sets = dict.fromkeys([self.states, *combinations(self.states, 2)])
        return [(method, states) for states in sets for method in self.methods]

    def compare(self) -> Iterator[Comparison]:
        """One at a time, for progress, and only once. A study that is too small raises a GazewayError."""
        self.check_comparable()
        for key in self.planned:
            if key not in self._compared:
                self._compared[key] = self._comparison(*key)
            yield self._compared[key]

    def compare_once(self, slot: Slot, each_done: Callable[[int], object]) -> None:
        """Learn the model and make all comparisons, unless they are kept from the same windows."""

        def compute() -> tuple[Plsa | None, dict[tuple[Method, tuple[str, ...]], Comparison]]:
            model = self.model if "triplets" in self.methods else None
            for done, _ in enumerate(self.compare(), 1):
                each_done(done)
            return model, self._compared

        model, self._compared = slot.given(self.all_phases, self.settings.states).value(compute)
        if model:
            self.model = model

    def check_comparable(self) -> None:
        if not 2 <= len(self.states) <= MOST_STATES:
            raise GazewayError(
                "The states to tell apart are the names of the trials' phases, and there must be "
                f"2 to {MOST_STATES}. These sessions have {len(self.states)}: {', '.join(self.states)}."
            )
        by_participant = self.settings.states.hold_out == "participant"
        if by_participant and len(self.participants) == 1:
            raise GazewayError(
                f"Only {self.participants[0]} has gaze to go by, and testing on a new participant takes "
                "at least two. Add sessions, or hold out phases instead (states.hold_out=phase)."
            )
        for state in self.states:
            own = self._people_in((state,))
            if len(set(own) if by_participant else own) < 2:
                unit = self.settings.states.hold_out
                raise GazewayError(f'Fewer than two {unit}s have a window of "{state}". {self._remedy}')

    def _people_in(self, states: tuple[str, ...]) -> list[str]:
        """Whose each phase of these states is."""
        return [who for who, each in zip(self._person, self.phases, strict=True) if each.phase.name in states]

    @property
    def _remedy(self) -> str:
        return " ".join([*self.notes, "Add sessions, or choose a shorter window (states.window_s)."])

    def _comparison(self, method: Method, states: tuple[str, ...]) -> Comparison:
        numbers = tuple(map(self.states.index, states))
        windows = [len(each.windows_ms) for each in self.phases]
        whole = Examples(
            np.zeros((sum(windows), 0)) if method == "attention" else self._counts(method),
            np.repeat(np.arange(len(self.phases)), windows),
            np.array([self.participants.index(person) for person in self._person]),
            np.array([self.states.index(each.phase.name) for each in self.phases]),
        )
        chosen = self.settings.states
        evaluate_it = partial(
            evaluate,
            whole.among(numbers),
            shrinkage=chosen.shrinkage,
            estimate=self._by_attention(whole, numbers) if method == "attention" else None,
        )
        evaluation = evaluate_it(hold_out=chosen.hold_out, permutations=chosen.permutations)
        by_phase = evaluation if chosen.hold_out == "phase" else evaluate_it(hold_out="phase")
        participants = tuple(sorted(set(self._people_in(states)), key=self.participants.index))
        return Comparison(method, states, participants, evaluation, by_phase.accuracy)

    @cached_property
    def _attention(self) -> AttentionModel:
        # One scale for all who saw a stimulus, so that a place on it is the same on any screen.
        scales = {each.trial.stimulus: each.deg_per_unit for each in reversed(self.phases)}
        origins = {each.trial.stimulus: each.xy_own[0] for each in self.phases if len(each.xy_own)}
        paths = [
            ScanPath(
                each.trial.stimulus,
                (each.xy_own - origins.get(each.trial.stimulus, 0)) * scales[each.trial.stimulus],
                each.t_ms,
                each.windows_ms,
            )
            for each in self.phases
        ]
        return AttentionModel(paths, self.settings.states.memory_s * 1000)

    def _by_attention(self, whole: Examples, states: tuple[int, ...]) -> Estimator:
        """Estimate among some states. The phases of the others are there, but teach nothing."""
        kept = np.isin(whole.state, states)

        def estimate(labels: Ints, fold: Ints) -> Ints:
            all_labels, all_folds = np.full((len(labels), len(kept)), -1), np.full(len(kept), -1)
            all_labels[:, kept], all_folds[kept] = labels, fold
            return self._attention.estimate(all_labels, all_folds, len(states))[:, kept[whole.phase]]

        return estimate

    def _counts(self, method: Method) -> Floats:
        """Bigrams mean something else on a catalog of another size, so each size has columns of its own."""
        blocks = [each.counts[method] for each in self.phases]
        widths = sorted({block.shape[1] for block in blocks})
        return np.block(
            [[b if b.shape[1] == width else np.zeros((len(b), width)) for width in widths] for b in blocks]
        )


def state_settings(
    sessions: Sessions,
    values: Mapping[str, Mapping[str, object]],
    *,
    correction: bool | None,
) -> Settings:
    settings = study_of(session_paths(sessions)).overruled(None, values, correction=correction)
    # A file of all parameters may be given, as long as some of them have an effect.
    if values and not values.keys() & {PATTERNS, STATES, QUALITY, *DETECTORS}:
        raise GazewayError(
            f"The parameters of {min(values)} have no effect on states. Set {PATTERNS} or {STATES}."
        )
    return settings
