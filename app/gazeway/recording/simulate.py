"""Whole sessions of simulated participants, with no window and as fast as they can be made."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from gazeway.core.clock import ManualClock
from gazeway.core.errors import GazewayError
from gazeway.core.held_files import discard
from gazeway.core.progress import Cancelled, report
from gazeway.core.screen import Screen
from gazeway.core.text import folded
from gazeway.recording.connection import Connection
from gazeway.recording.preparation import prepare_study, size_warning
from gazeway.recording.session import Person, Recording
from gazeway.recording.specs import Setting, parse_spec
from gazeway.sessions.filenames import files_in
from gazeway.sessions.naming import check_participant_free

_FRAME_S = 1 / 60
_SET_UP_S = 0.25
# Samples are fetched in batches, as that is several times faster.
_FRAMES_PER_READ = 60


def simulate_sessions(
    experiment_path: Path,
    out: Path,
    *,
    participants: int,
    seed: int,
    screen: Screen = Screen(),  # noqa: B008 (it is frozen)
    tracker: str = "simulated",
    first_number: int = 1,
    id_prefix: str = "sim",
    most_trials: int | None = None,
    warn: Callable[[str], object] = lambda _: None,
) -> Iterator[Path]:
    """Write one session for each participant into `out`, and yield each path when it is done.

    A participant's gaze follows from `seed` and their number alone. Their id is such as "sim01".
    """
    spec = parse_spec(tracker)
    if getattr(spec.options, "seed", None) is not None:
        raise GazewayError(
            f'A seed in the tracker "{tracker}" would make all participants alike. Use --seed instead.'
        )
    ids = {number: f"{id_prefix}{number:02}" for number in range(first_number, first_number + participants)}
    for participant in ids.values():
        try:
            check_participant_free(Path(out), participant)
        except GazewayError:
            raise GazewayError(_taken(Path(out), participant, id_prefix)) from None
    study = prepare_study(Path(experiment_path), screen, spec.markers(screen))
    study = replace(study, most_trials=most_trials)
    if warning := size_warning(study.stimuli, screen, spec.accuracy_deg):
        warn(warning)
    for number, participant in ids.items():
        clock = ManualClock()
        own_seed = int(np.random.SeedSequence([seed, number]).generate_state(1)[0])
        setting = Setting(screen, clock, own_seed, study.markers)
        person = spec.build(setting)
        if not isinstance(person, Person):
            raise GazewayError(
                f'The tracker "{tracker}" needs a real person. Use "simulated" or "simulated-glasses".'
            )
        connection = Connection(person, setting)
        clock.advance(_SET_UP_S)
        connection.poll()
        recording = Recording.new(study, Path(out), participant, number, connection, separate_process=False)
        try:
            _run(recording, clock, f"Simulating participant {number - first_number + 1} of {participants}")
        except Cancelled:
            discard(_end(recording))
            raise
        except BaseException:
            _end(recording)
            raise
        path = _end(recording)
        if recording.failure:
            raise GazewayError(f"{path} is incomplete. {recording.failure}")
        yield path


def _taken(out: Path, participant: str, id_prefix: str) -> str:
    found = (re.match(rf"{re.escape(folded(id_prefix))}(\d+)\.", folded(path.name)) for path in files_in(out))
    free = max((int(match[1]) for match in found if match), default=0) + 1
    return (
        f'"{participant}" already has a session in {out}. '
        f"Add participants with --first-number {free}, or use another folder."
    )


def _end(recording: Recording) -> Path:
    recording.runner.stop()
    return recording.finish()


def _run(recording: Recording, clock: ManualClock, step: str) -> None:
    recording.start(accepting=True)
    while recording.runner.active:
        report(step, len(recording.runner.outcomes) / max(len(recording.header.plan.trials), 1))
        for _ in range(_FRAMES_PER_READ):
            if recording.runner.active:
                clock.advance(_FRAME_S)
                if recording.connection.scene:
                    recording.connection.scene.poll()
                if recording.runner.step.waits_for_gaze:
                    recording.connection.acquisition.poll()
                recording.tick()
        recording.connection.acquisition.poll()
