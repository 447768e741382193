"""Saying which map, catalog or picture of an experiment file each imported trial showed."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from gazeway.core.errors import GazewayError, suggest
from gazeway.core.markers import MarkerLayout
from gazeway.core.plan import PlannedPhase, PlannedTrial, Task
from gazeway.core.screen import Screen
from gazeway.core.text import folded
from gazeway.core.view import Box
from gazeway.markers.layout import clear_viewport_px
from gazeway.rendering.canvas import ensure_qt, png_bytes
from gazeway.rendering.displays import render_stimulus
from gazeway.rendering.pictures import with_page
from gazeway.sessions.model import Header, ShownStimulus
from gazeway.sessions.opening import open_session
from gazeway.sessions.reader import find_sessions, read_session
from gazeway.sessions.recovering.sources import read_header
from gazeway.sessions.writing.imported import check_imported, replace_stimuli
from gazeway.stimuli.pictures import PictureStimulus, without_picture_ending

# An import that attaches nothing need not load what reads experiments.
if TYPE_CHECKING:
    from gazeway.experiment.loading import Experiment

TASKS: tuple[Task, ...] = get_args(Task)
_NOT_ATTACHED = " (not attached)"
_NUMBER = re.compile(r" \(\d+\)$")


@dataclass(frozen=True)
class Rule:
    """`trials` is a name, or a pattern with * and ?. An empty `stimulus` takes an attachment back."""

    trials: str
    stimulus: str
    # A task, or the name of a phase that the experiment has for this stimulus. Empty for the usual one.
    task: str = ""

    def covers(self, trial_name: str) -> bool:
        pattern = folded(self.trials).replace("[", "[[]")
        return any(fnmatchcase(name, pattern) for name in _spellings(trial_name))


@dataclass(frozen=True)
class FileOutcome:
    """What became of one recording, or of a file that could not be read."""

    source: Path
    session: Path | None = None
    header: Header | None = None
    remarks: Sequence[str] = ()
    # Of an import, such as "60 Hz · 4% lost".
    quality: str = ""
    # Why nothing was written, if nothing was.
    fault: str = ""
    # The file is none of this action's business, which is no failure.
    passed_over: bool = False


def blank_name(trial_name: str) -> str:
    return trial_name + _NOT_ATTACHED


def is_attached(trial: PlannedTrial) -> bool:
    return not trial.stimulus.endswith(_NOT_ATTACHED)


def blank_stimuli(names: Iterable[str], screen: Screen) -> dict[str, ShownStimulus]:
    blank = PictureStimulus("", screen.box_px, blank=True)
    png = png_bytes(render_stimulus(blank, screen))
    return {name: ShownStimulus(replace(blank, name=name), png) for name in names}


def _spellings(trial_name: str) -> list[str]:
    """As it is, then without the number of a repeat, then without a picture's ending."""
    once = _NUMBER.sub("", name := folded(trial_name))
    return [name, once, without_picture_ending(once)]


class Attacher:
    """Draws each stimulus once for each screen. Make it on the main thread; any thread may then use it.

    The first rule that covers a trial counts. Without one, a trial goes by its own name, if the experiment
    has a trial or a stimulus of that name. `viewport_px` is where stimuli stood, if not on the whole screen.
    With `unscaled`, each picture has its own size and starts at that part's top left corner.
    """

    def __init__(
        self,
        experiment: "Experiment",
        rules: Sequence[Rule] = (),
        viewport_px: Box | None = None,
        *,
        unscaled: bool = False,
    ) -> None:
        from gazeway.experiment.trials import list_trials, usual_phases

        ensure_qt()
        self._experiment, self._viewport_px = experiment, viewport_px
        self.rules, self._unscaled = tuple(rules), unscaled
        self._drawn: dict[tuple[Screen, MarkerLayout | None, str], ShownStimulus] = {}
        keys = experiment.keys
        self._listed = listed = [each.trial for each in list_trials(keys)]
        bare = [PlannedTrial(name, name, usual_phases(keys, name)) for name in keys.stimuli]
        self._by_stimulus = {folded(trial.stimulus): trial for trial in (*bare, *reversed(listed))}
        self._by_name = self._by_stimulus | {folded(trial.name): trial for trial in reversed(listed)}
        # In different conditions, one name may stand for different stimuli.
        self._unclear = {
            folded(trial.name)
            for trial in listed
            if self._by_name[folded(trial.name)].stimulus != trial.stimulus
        }
        for rule in filter(lambda rule: rule.stimulus, rules):
            self._phase(self._model_for(rule), rule.task)

    def planned(self, trial: PlannedTrial) -> PlannedTrial:
        """The trial with its stimulus and task. One that nothing covers stays as it is."""
        rule = next((rule for rule in self.rules if rule.covers(trial.name)), None)
        if rule and not rule.stimulus:
            phases = tuple(replace(phase, task="view") for phase in trial.phases)
            return PlannedTrial(trial.name, blank_name(_NUMBER.sub("", trial.name)), phases)
        name = next((name for name in _spellings(trial.name) if name in self._by_name), None)
        if rule:
            model = self._model_for(rule)
        elif name is None or name in self._unclear:
            return trial
        else:
            model = self._by_name[name]
        if len(trial.phases) == 1:
            phase = self._phase(model, rule.task if rule else "")
            # A table's own name for its one phase is a fact of the study, which only a rule may replace.
            own = trial.phases[0].name
            is_moved = is_attached(trial) and trial.stimulus != model.stimulus
            keeps_name = own not in TASKS and not (rule and rule.task) and not is_moved
            if keeps_name:
                phase = next((each for each in model.phases if folded(each.name) == folded(own)), phase)
            phases = (replace(trial.phases[0], name=own if keeps_name else phase.name, task=phase.task),)
        else:
            tasks = {phase.name: phase.task for phase in model.phases}
            otherwise = self._phase(model, rule.task).task if rule and rule.task else "view"
            phases = tuple(replace(phase, task=tasks.get(phase.name, otherwise)) for phase in trial.phases)
        # Of the experiment's trials that it may be, it takes only what they agree on.
        alike = [each for each in self._listed if each.stimulus == model.stimulus]
        alike = [each for each in alike if folded(each.name) == name] or alike or [model]
        factors = {
            key: level
            for key, level in alike[0].factors.items()
            if all(each.factors.get(key) == level for each in alike)
        }
        target = alike[0].target if len({each.target for each in alike}) == 1 else ""
        return PlannedTrial(
            trial.name, model.stimulus, phases, model.block, model.practice, factors=factors, target=target
        )

    def attach(
        self, header: Header, stimuli: Mapping[str, ShownStimulus]
    ) -> tuple[Header, dict[str, ShownStimulus]]:
        pairs = [(trial, self.planned(trial)) for trial in header.plan.trials]
        trials = tuple(new for _, new in pairs)
        fresh = {new.stimulus for old, new in pairs if new is not old and is_attached(new)}
        shown = blank_stimuli((trial.stimulus for trial in trials if not is_attached(trial)), header.screen)
        shown |= self._draw(fresh, header)
        shown = {trial.stimulus: shown.get(trial.stimulus) or stimuli[trial.stimulus] for trial in trials}
        header = replace(header, plan=replace(header.plan, trials=trials))
        if fresh:
            experiment = self._experiment
            plan = replace(header.plan, title=experiment.title, fixation_method=experiment.keys.fixations)
            header = replace(header, plan=plan, experiment_toml=experiment.text)
        return header, shown

    def tasks_for(self, stimulus: str) -> list[str]:
        """What a rule may name: the experiment's phases for a stimulus, and then the tasks that fit it."""
        return list(self._offered(self._model_for(Rule("", stimulus))))

    def unused_rules(self, trial_names: Sequence[str]) -> list[str]:
        """A sentence for each rule that covers none of these trials."""
        return [
            f'No imported trial is named "{rule.trials}". {suggest(rule.trials, trial_names)}'
            for rule in self.rules
            if not any(map(rule.covers, trial_names))
        ]

    def _model_for(self, rule: Rule) -> PlannedTrial:
        if model := self._by_stimulus.get(folded(rule.stimulus)):
            return model
        raise GazewayError(
            f'{self._experiment.path} has no map, catalog or picture "{rule.stimulus}". '
            + suggest(rule.stimulus, self._experiment.keys.stimuli)
        )

    def _offered(self, model: PlannedTrial) -> dict[str, PlannedPhase]:
        named = {each.name: each for each in model.phases}
        shown_map = self._experiment.keys.maps.get(model.stimulus)
        fits = {"follow": bool(getattr(shown_map, "route", None)), "plan": shown_map is not None}
        tasks = (each for each in TASKS if each not in map(folded, named) and fits.get(each, True))
        return named | {each: PlannedPhase(each, each, None, "key") for each in tasks}

    def _phase(self, model: PlannedTrial, task: str) -> PlannedPhase:
        """The one phase that a whole imported trial stands for."""
        by_name = {folded(name): phase for name, phase in self._offered(model).items()}
        if not task:
            main = [phase for phase in model.phases if phase.task in ("follow", "search")]
            return (
                main
                or (model.phases if len(model.phases) == 1 else [PlannedPhase("view", "view", None, "key")])
            )[0]
        if folded(task) not in by_name:
            raise GazewayError(f'"{model.stimulus}" has no task or phase "{task}". {suggest(task, by_name)}')
        return by_name[folded(task)]

    def _draw(self, names: set[str], header: Header) -> dict[str, ShownStimulus]:
        from gazeway.experiment.loading import prepare_stimuli
        from gazeway.rendering.catalogs import check_catalog

        screen, markers = header.screen, header.markers
        left, top, right, bottom = viewport_px = self._viewport_px or clear_viewport_px(screen, markers)
        if not (0 <= left < right <= screen.width_px and 0 <= top < bottom <= screen.height_px):
            raise GazewayError(
                f"The viewport does not lie on the screen of {screen.width_px}x{screen.height_px} px. "
                "Give its left, top, right and bottom edge in pixels."
            )
        if lacking := {name for name in names if (screen, markers, name) not in self._drawn}:
            built = prepare_stimuli(self._experiment, screen, viewport_px, check_catalog, lacking)
            for name, stimulus in built.items():
                if self._unscaled and isinstance(stimulus, PictureStimulus):
                    stimulus = _at_own_size(stimulus, viewport_px)
                png = png_bytes(render_stimulus(stimulus, screen, markers))
                self._drawn[screen, markers, name] = ShownStimulus(with_page(stimulus), png)
        return {name: self._drawn[screen, markers, name] for name in names}


def _at_own_size(picture: PictureStimulus, viewport_px: Box) -> PictureStimulus:
    left, top, right, bottom = viewport_px
    width_px, height_px = picture.size_px or (right - left, bottom - top)
    if left + width_px > right or top + height_px > bottom:
        raise GazewayError(
            f'The picture "{picture.name}" has {width_px:g}x{height_px:g} px, so it does not fit into '
            f"{right - left:g}x{bottom - top:g} px. Import the gaze with a screen that holds it."
        )
    return replace(picture, viewport_px=(left, top, left + width_px, top + height_px), scroll=False)


def sessions_in(path: Path) -> list[Path]:
    """Those of a folder, or the one that `path` is."""
    if not (found := find_sessions(path) if path.is_dir() else [path]):
        raise GazewayError(f"{path} holds no session. Import recordings into it first.")
    return found


def imported_trials(path: Path) -> dict[str, PlannedTrial]:
    """Each name that a trial has in the imported sessions of a folder, with the first such trial."""
    trials: dict[str, PlannedTrial] = {}
    for session in sessions_in(path):
        try:
            with open_session(session) as file:
                header = read_header(file)
        except GazewayError:
            continue  # Attaching reports it.
        for trial in header.plan.trials if header.imported_from else ():
            trials.setdefault(trial.name, trial)
    return trials


def attach_sessions(path: Path, attacher: Attacher) -> Iterator[FileOutcome]:
    """An outcome for each of `sessions_in(path)`. A rule that covers no trial stops it before it begins."""
    if (names := list(imported_trials(path))) and (unused := attacher.unused_rules(names)):
        raise GazewayError("\n".join(unused))
    for each in sessions_in(path):
        recorded = False
        try:
            session = read_session(each)
            recorded = not session.header.imported_from
            check_imported(session.header, each)
            header, stimuli = attacher.attach(session.header, session.stimuli)
            if any(attacher.planned(trial) is not trial for trial in session.header.plan.trials):
                replace_stimuli(each, header, stimuli)
        except GazewayError as error:
            yield FileOutcome(each, fault=str(error), passed_over=recorded and path.is_dir())
        else:
            yield FileOutcome(each, each, header)
