"""Everything slow or fallible that can be done before a participant sits down."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from gazeway.core.errors import GazewayError
from gazeway.core.markers import MarkerLayout
from gazeway.core.plan import Plan
from gazeway.core.progress import reporting
from gazeway.core.screen import Screen
from gazeway.experiment.draft import Draft
from gazeway.experiment.loading import Experiment, load_experiment, prepare_stimuli
from gazeway.experiment.ordering import plan_session
from gazeway.experiment.packing import files_of
from gazeway.experiment.shuffling import page_for
from gazeway.markers.layout import clear_viewport_px
from gazeway.rendering.canvas import ensure_qt, png_bytes
from gazeway.rendering.catalogs import check_catalog
from gazeway.rendering.displays import render_stimulus
from gazeway.rendering.pictures import with_page
from gazeway.sessions.model import ShownStimulus
from gazeway.sessions.versions import Fingerprints, fingerprint_of
from gazeway.stimuli.catalog_layout import too_small_for
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.displays import Stimulus


@dataclass(frozen=True, eq=False)
class PreparedStudy:
    """An experiment with every stimulus drawn for one screen."""

    experiment: Experiment
    screen: Screen
    stimuli: Mapping[str, ShownStimulus]
    markers: MarkerLayout | None = None
    # Shortens each participant's plan, for a demonstration.
    most_trials: int | None = None
    # The files that the stimuli were made from, each as it was just before it was read.
    sources: Mapping[Path, object] = field(default_factory=dict)

    @property
    def is_outdated(self) -> bool:
        """Whether a map, a product table or a picture has been saved since."""
        return any(file_stamp(path) != stamp for path, stamp in self.sources.items())

    @cached_property
    def fingerprints(self) -> Fingerprints:
        """Of each stimulus and of each condition's own page, as a session would store it."""
        found = {name: {"": fingerprint_of(shown)} for name, shown in self.stimuli.items()}
        for catalog in _catalogs(self.stimuli):
            for condition, page in catalog.by_condition.items():
                found[catalog.name][condition] = fingerprint_of(
                    draw_for_session(page, self.screen, self.markers)
                )
        return found

    def stimuli_for(self, plan: Plan) -> dict[str, ShownStimulus]:
        """Those of a plan, as its participant sees them. A page that is theirs alone is drawn now."""
        shown = {trial.stimulus: self.stimuli[trial.stimulus] for trial in plan.trials}
        for catalog in _catalogs(shown):
            if (page := page_for(catalog, self.experiment.keys, plan)) is not catalog:
                shown[catalog.name] = draw_for_session(page, self.screen, self.markers)
        return shown

    def plan(self, participant_number: int) -> Plan:
        plan = plan_session(self.experiment, participant_number)
        return replace(plan, trials=plan.trials[: self.most_trials])


def file_stamp(path: Path) -> object:
    """A value that changes whenever the file is saved."""
    try:
        saved = path.stat()
    except (OSError, ValueError):
        return None
    # A GeoPackage's latest edits lie in a file beside it, which reading may leave empty.
    edits = path.with_name(f"{path.name}-wal")
    return saved.st_mtime_ns, saved.st_size, edits.stat().st_size if edits.exists() else 0


def prepare_study(
    experiment_path: Path, screen: Screen, markers: MarkerLayout | None = None
) -> PreparedStudy:
    """Load an experiment and draw all its stimuli for one screen.

    With a head-mounted tracker, give `TrackerSpec.markers`: the stimuli then keep clear of them.
    """
    experiment = load_experiment(experiment_path)
    sources = {}
    # A file that is missing is reported below, with all other mistakes.
    with suppress(GazewayError, OSError):
        sources = {path: file_stamp(path) for path in files_of(Draft(experiment.text, experiment.path))}
    ensure_qt()
    viewport_px = clear_viewport_px(screen, markers) if markers else None
    laid_out = prepare_stimuli(experiment, screen, viewport_px, check_catalog)
    stimuli = {
        name: draw_for_session(stimulus, screen, markers)
        for name, stimulus in reporting("Drawing the stimuli", laid_out.items())
    }
    return PreparedStudy(experiment, screen, stimuli, markers, sources=sources)


def draw_for_session(stimulus: Stimulus, screen: Screen, markers: MarkerLayout | None) -> ShownStimulus:
    return ShownStimulus(with_page(stimulus), png_bytes(render_stimulus(stimulus, screen, markers)))


def _catalogs(stimuli: Mapping[str, ShownStimulus]) -> list[CatalogStimulus]:
    return [shown.stimulus for shown in stimuli.values() if isinstance(shown.stimulus, CatalogStimulus)]


def size_warning(stimuli: Mapping[str, ShownStimulus], screen: Screen, accuracy_deg: float) -> str:
    """One warning for all catalogs whose regions are too small for this accuracy, or none."""
    catalogs = _catalogs(stimuli)
    warnings = [text for catalog in catalogs if (text := too_small_for(catalog, screen, accuracy_deg))]
    if len(warnings) > 1:
        return f"{warnings[0]} This concerns {len(warnings)} of the {len(catalogs)} catalogs."
    return "".join(warnings)
