"""Learning `hmm`'s parameters from a study, and judging them on participants who were held out."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gazeway.analysis.maps import MapResult, analyze_map
from gazeway.analysis.settings import QUALITY, Settings
from gazeway.analysis.study.inclusion import Entry, Inclusion, entry_of
from gazeway.analysis.study.workers import Fault
from gazeway.analysis.trials import detect_fixations
from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.core.statistics import t_margin
from gazeway.fixations.methods import DETECTORS
from gazeway.matching.hmm import HmmParameters
from gazeway.matching.learning import LEARNED, RoutePhase, learn_hmm
from gazeway.sessions.model import Header, ShownStimulus
from gazeway.sessions.reader import read_session, with_shared_stimuli
from gazeway.stimuli.maps import MapStimulus

MOST_FOLDS = 5


@dataclass(frozen=True, eq=False)
class _Read:
    entry: Entry
    # Each with its trial's number.
    phases: list[tuple[int, RoutePhase]]


@dataclass(frozen=True)
class HeldOut:
    """A participant's share of fixations on the route, with values learned from others only."""

    participant: str
    fixations: int
    paper: float
    learned: float


def learning_settings(settings: Settings, asked: Mapping[str, Mapping[str, object]]) -> Settings:
    """Keep those of a study's settings that bear on learning. `asked` is what the user gave for this run."""
    for name in asked.get("hmm", {}).keys() & set(LEARNED):
        raise GazewayError(f"hmm.{name} is learned, so it cannot be set. Leave it out.")
    for method in asked.keys() - {"hmm", QUALITY, *DETECTORS}:
        raise GazewayError(f"The parameters of {method} have no effect on learning. Leave them out.")
    kept = {method: values for method, values in settings.changed.items() if method in (QUALITY, *DETECTORS)}
    hmm = HmmParameters.parse(settings.parameters("hmm").model_dump(exclude=set(LEARNED)))
    return replace(settings, changed=kept | {"hmm": hmm})


class LearningStudy:
    """The route following in the trials that count. `asked` names the methods that must have an effect."""

    def __init__(self, paths: Iterable[Path], settings: Settings, asked: Iterable[str] = ()) -> None:
        self.paper = HmmParameters.model_validate(settings.parameters("hmm"))
        # Each session brings its own copy of a map, and a study's copies together would fill the memory.
        self._maps: dict[tuple[bytes, Screen], ShownStimulus] = {}
        read = [self._read(path, settings) for path in paths]
        inclusion = Inclusion(
            (each.entry if isinstance(each, _Read) else each for each in read), settings.selection
        )
        self.simulated = inclusion.simulated
        # Whole sentences on what was left out, and on what may mislead.
        self.notes = [*inclusion.left_out, *inclusion.exclusion_notes]
        # By participant.
        self.phases: dict[str, list[RoutePhase]] = {}
        headers = self._gather([each for each in read if isinstance(each, _Read)], inclusion)
        if len(self.phases) < 2:
            fault = (
                "Learned values are judged on participants who were held out, so learning takes at least two "
                f"who followed a route on a map. These sessions have {len(self.phases)}. Add sessions."
            )
            raise GazewayError(" ".join([fault, *self.notes]))
        self.detectors = sorted({settings.detector_for(each.plan) for each in headers})
        for method in set(asked) - {"hmm", QUALITY, *self.detectors}:
            raise GazewayError(f"The parameters of {method} have no effect here. Add --fixations {method}.")
        if len(self.detectors) > 1:
            self.notes.append(
                "The weights depend on the detector, and these differ. Choose one with --fixations."
            )
        self.px_per_deg = sorted({round(each.screen.px_per_deg) for each in headers})
        if self.px_per_deg[-1] > 1.1 * self.px_per_deg[0]:
            self.notes.append("Sigma is in pixels, and these screens differ. Learn for each screen apart.")

    def _read(self, path: Path, settings: Settings) -> _Read | Fault:
        try:
            session = with_shared_stimuli(read_session(path), self._maps)[0]
            entry = entry_of(session, settings)
            # `hmm` gets no help from `route`, so the tracker's error need not be fitted.
            phases = [
                (trial.number, phase)
                for trial in entry.counted(session, settings)
                if isinstance(shown := session.stimuli[trial.stimulus].stimulus, MapStimulus)
                for phase in self._following(
                    analyze_map(detect_fixations(session, trial, settings), shown, session)
                )
            ]
        except GazewayError as error:
            return Fault(path, str(error))
        self._maps = {key: own for key, own in self._maps.items() if isinstance(own.stimulus, MapStimulus)}
        return _Read(entry, phases)

    def _following(self, result: MapResult) -> Iterator[RoutePhase]:
        scene, on_route = result.map.scene, result.map.on_route
        if on_route is None or not on_route[scene.lines_in_view].any():
            return
        for index in np.unique(result.phase_index[result.scored]):
            rows = result.phase_index == index
            yield RoutePhase(result.fixations[rows], scene, on_route, result.viewing[rows])

    def _gather(self, sessions: list[_Read], inclusion: Inclusion) -> list[Header]:
        """Fill `phases`, and give the headers of the sessions that add to them."""
        headers = []
        for each in sessions:
            included = inclusion.included(each.entry.path)
            if own := [phase for trial, phase in each.phases if trial in included]:
                self.phases.setdefault(inclusion.participant(each.entry), []).extend(own)
                headers.append(each.entry.header)
            elif each.entry in inclusion.entries:
                name = each.entry.path.name
                self.notes.append(f"{name} has no fixations from a completed trial with a route to follow.")
        return headers

    def learn(self, without: Iterable[str] = ()) -> HmmParameters:
        left_out = set(without)
        phases = [phase for who, own in self.phases.items() if who not in left_out for phase in own]
        return learn_hmm(phases, self.paper)

    def held_out(self) -> Iterator[HeldOut]:
        """One for each participant, as it is found."""
        people = sorted(self.phases)
        for fold in (people[first::MOST_FOLDS] for first in range(min(MOST_FOLDS, len(people)))):
            learned = self.learn(without=fold)
            for person in fold:
                own = self.phases[person]
                count = sum(len(phase.fixations) for phase in own)
                shares = (sum(phase.hits(each) for phase in own) / count for each in (self.paper, learned))
                yield HeldOut(person, count, *shares)


def judgement(study: LearningStudy, scores: list[HeldOut]) -> list[str]:
    """What the values were learned from and what they are worth, in sentences."""
    paper, learned = np.mean([(each.paper, each.learned) for each in scores], axis=0)
    gains = 100 * np.array([each.learned - each.paper for each in scores])
    gain = gains.mean()
    margin = t_margin(gains.std(ddof=1) / np.sqrt(len(gains)), len(gains) - 1)
    if gain <= 0:
        verdict = "The learned values are no better than the paper's. Keep the paper's."
    elif gain <= margin:
        verdict = "The learned values are not clearly better than the paper's: the gain may be chance."
    else:
        verdict = "The learned values are better than the paper's."
    simulated = "The gaze is simulated: these values check the pipeline, and say nothing about people."
    return [
        f"Learned from {sum(each.fixations for each in scores):,} fixations ({', '.join(study.detectors)}) "
        f"of {len(scores)} participants, at {' and '.join(map(str, study.px_per_deg))} px a degree.",
        *([simulated] if study.simulated else []),
        f"On the route, held out: {learned:.1%} with learned values, {paper:.1%} with the paper's.",
        f"The difference is {gain:+.1f} points (95% interval {gain - margin:+.1f} to {gain + margin:+.1f}).",
        verdict,
    ]
