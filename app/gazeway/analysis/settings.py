"""The choices that an analysis rests on."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from os import PathLike
from pathlib import Path

from gazeway.analysis.aoi.parameters import AOIParameters
from gazeway.analysis.edits.model import Edit
from gazeway.analysis.gaze.settings import GazeSettings
from gazeway.analysis.study.selection import Selection
from gazeway.catalog.patterns import PatternParameters
from gazeway.catalog.states import StateParameters
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.parameters import Parameters
from gazeway.core.plan import Plan, Task
from gazeway.fixations.methods import DETECTORS
from gazeway.matching.methods import MATCHERS, default_matcher
from gazeway.quality.limits import QualityLimits
from gazeway.stimuli.aois import DrawnAOI
from gazeway.stimuli.displays import Stimulus
from gazeway.stimuli.streets import StreetParameters
from gazeway.trackers.cameras import read_camera_file

# In place of a matcher's name: for each phase, the one that its task calls for.
AUTO = "auto"
# These are set like a method's parameters: a catalog's intervals, its states, the limits for a usable trial,
# and the margin of drawn AOIs.
PATTERNS, STATES, QUALITY, AOIS, STREETS = "patterns", "states", "quality", "aois", "streets"
_PARAMETERS: dict[str, type[Parameters]] = {
    **{name: detector.parameters for name, detector in DETECTORS.items()},
    **{name: matcher.parameters for name, matcher in MATCHERS.items()},
    PATTERNS: PatternParameters,
    STATES: StateParameters,
    QUALITY: QualityLimits,
    AOIS: AOIParameters,
    STREETS: StreetParameters,
}
METHOD_NAMES = tuple(_PARAMETERS)


def parameter_class(method: str) -> type[Parameters]:
    if method not in _PARAMETERS:
        raise GazewayError(f'There is no method "{method}". {suggest(method, _PARAMETERS)}')
    return _PARAMETERS[method]


def check_matcher(method: str, *, auto: bool = True) -> str:
    """`auto` is False where there is no task to go by."""
    known = (AUTO, *MATCHERS) if auto else tuple(MATCHERS)
    if method not in known:
        raise GazewayError(f'There is no matcher "{method}". {suggest(method, known)}')
    return method


@dataclass(frozen=True)
class Settings(GazeSettings):
    # None leaves the choice to each session's study.
    detector: str | None = None
    # By method. One that is not named keeps its defaults.
    changed: Mapping[str, Parameters] = field(default_factory=dict)
    # What AUTO stands for, if not each task's own matcher.
    matcher: str = AUTO
    # Who and what counts in a study, and in which group.
    selection: Selection = field(default_factory=Selection)
    # By a stimulus's name: its drawn AOIs, in place of those that it was recorded with.
    aois: Mapping[str, tuple[DrawnAOI, ...]] = field(default_factory=dict)
    # The stimuli whose versions count as one, each with the name to use for every item that was renamed.
    same: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # What was mended by hand, in the order in which it is applied.
    edits: tuple[Edit, ...] = ()
    # The questions, and the columns of imported responses, that are compared as factors.
    factors: tuple[str, ...] = ()
    # Whether a study's figures keep the stimulus's colours, and whether a large study's report has them all.
    color_figures: bool = False
    all_figures: bool = False

    def __post_init__(self) -> None:
        check_matcher(self.matcher)
        if self.detector is not None and self.detector not in DETECTORS:
            raise GazewayError(
                f'There is no fixation detector "{self.detector}". {suggest(self.detector, DETECTORS)}'
            )

    @classmethod
    def parse(
        cls,
        detector: str | None,
        values: Mapping[str, Mapping[str, object]],
        *,
        correction: bool = True,
        camera: str | PathLike[str] | None = None,
    ) -> "Settings":
        changed = {method: parameter_class(method).parse(given) for method, given in values.items()}
        lenses = None if camera is None else read_camera_file(Path(camera))
        return cls(detector, changed, correction=correction, camera=lenses)

    def overruled(
        self,
        detector: str | None,
        values: Mapping[str, Mapping[str, object]],
        *,
        correction: bool | None = None,
        camera: str | PathLike[str] | None = None,
        matcher: str | None = None,
    ) -> "Settings":
        """These settings with what a user gave for one run. What is None or not named stays."""
        changed = {
            method: parameter_class(method).parse({**self.parameters(method).model_dump(), **given})
            for method, given in values.items()
        }
        return replace(
            self,
            detector=detector or self.detector,
            changed={**self.changed, **changed},
            correction=self.correction if correction is None else correction,
            camera=self.camera if camera is None else read_camera_file(Path(camera)),
            matcher=matcher or self.matcher,
        )

    @property
    def limits(self) -> QualityLimits:
        return QualityLimits.model_validate(self.parameters(QUALITY))

    @property
    def patterns(self) -> PatternParameters:
        return PatternParameters.model_validate(self.parameters(PATTERNS))

    @property
    def states(self) -> StateParameters:
        return StateParameters.model_validate(self.parameters(STATES))

    @property
    def aoi_margin_deg(self) -> float:
        return AOIParameters.model_validate(self.parameters(AOIS)).margin_deg

    @property
    def streets(self) -> StreetParameters:
        return StreetParameters.model_validate(self.parameters(STREETS))

    def drawn_on(self, name: str, stimulus: Stimulus) -> tuple[DrawnAOI, ...]:
        """The drawn AOIs in force on the stimulus of this name."""
        return self.aois.get(name, stimulus.drawn)

    def detector_for(self, plan: Plan) -> str:
        return self.detector or plan.fixation_method

    def matcher_for(self, task: Task) -> str:
        return default_matcher(task) if self.matcher == AUTO else self.matcher

    def parameters(self, method: str) -> Parameters:
        return self.changed.get(method) or parameter_class(method)()

    def with_parameters(self, method: str, parameters: Parameters) -> "Settings":
        return replace(self, changed={**self.changed, method: parameters})

    def record(self, plan: Plan) -> dict[str, object]:
        """Every value in force, defaults included, to be stored beside the results."""
        detector = self.detector_for(plan)
        methods = (detector, *MATCHERS, PATTERNS, QUALITY, AOIS, STREETS)
        used = {method: self.parameters(method).model_dump(mode="json") for method in methods}
        camera = self.camera and {
            "file": self.camera.path.name,
            "lenses": [{"size_px": size, **lens.model_dump()} for size, lens in self.camera.lenses.items()],
        }
        return {
            "fixations": detector,
            "matcher": self.matcher,
            "parameters": used,
            "correction": self.correction,
            "camera": camera,
            "aois": {name: list(map(asdict, drawn)) for name, drawn in self.aois.items()},
        }


DEFAULT_SETTINGS = Settings()
