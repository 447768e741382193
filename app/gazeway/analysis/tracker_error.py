"""The tracker's error over a session, from its validations, its clicks and every line that was followed.

It is what the validations' own corrections leave, so each change of those begins it anew.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np

from gazeway.analysis.cache.slots import Slot
from gazeway.analysis.gaze.corrections import correction_changes, fresh_starts_ms
from gazeway.analysis.gaze.on_screen import screen_gaze
from gazeway.analysis.gaze.validations import measure_validations
from gazeway.analysis.maps import analyze_map
from gazeway.analysis.settings import Settings
from gazeway.analysis.trials import IMPORTED, TrialResult, detect_fixations
from gazeway.core.arrays import Floats
from gazeway.matching.route.evidence import Following, KnownLooks
from gazeway.matching.route.parameters import RouteParameters
from gazeway.matching.route.session_error import SessionError
from gazeway.matching.scene import Matches
from gazeway.sessions.model import Session
from gazeway.stimuli.maps import MapStimulus

# The eyes are on the place of a click from about this long before it until this long before.
_AIMING_MS = (350.0, 50.0)
# How far they then lie from the pointer. A product or a picture may be clicked far from where it is read.
_MAP_CLICK_DEG = 0.7
_OTHER_CLICK_DEG = 2.0
# Further from the gaze than this, a click was made without looking.
_FARTHEST_CLICK_DEG = 6.0


@dataclass(frozen=True, eq=False)
class TrackerFit:
    error: SessionError
    # By a trial's number and a phase's index: what `route` found where lines were to be followed.
    followed: Mapping[int, Mapping[int, Matches]]

    def corrected(self, result: TrialResult) -> TrialResult:
        """The trial with the error taken out of its gaze and fixations, wherever that error is clear."""
        # Another program's fixations stay as they are.
        if not (result.settings.correction and self.error.matters) or result.detector == IMPORTED:
            return result
        fixations, gaze = result.fixations, result.gaze
        # At the places measured, so that a shift by hand moves a fixation by just what was dragged.
        correction_px = self.error.correction_px(fixations.middle_ms, fixations.xy_px - result.shift_px)
        return replace(
            result,
            gaze=replace(gaze, xy_px=gaze.xy_px - self.error.correction_px(gaze.t_ms, gaze.xy_px)),
            fixations=replace(fixations, xy_px=fixations.xy_px - correction_px),
            correction_px=correction_px,
        )


# With the settings that each rests on.
_fits: WeakKeyDictionary[Session, tuple[object, TrackerFit]] = WeakKeyDictionary()
_locks: WeakKeyDictionary[Session, Lock] = WeakKeyDictionary()


def tracker_fit(session: Session, settings: Settings, slot: Callable[..., Slot] | None = None) -> TrackerFit:
    """Fit a session in memory once, and again only if a setting changes that the fit rests on.

    `slot` gives a place on the disk for the fit, given those settings.
    """
    detector = settings.detector_for(session.header.plan)
    basis = (detector, *map(settings.parameters, (detector, "route")))
    basis += (settings.streets, settings.correction, settings.camera)
    with _locks.setdefault(session, Lock()):
        if (kept := _fits.get(session)) is None or kept[0] != basis:
            fit = partial(_fit, session, settings)
            kept = _fits[session] = basis, slot(basis).value(fit) if slot else fit()
    return kept[1]


def _fit(session: Session, settings: Settings) -> TrackerFit:
    screen, parameters = session.header.screen, settings.parameters("route")
    assert isinstance(parameters, RouteParameters)
    known, resets_ms = (
        [*_validations(session, settings), *_clicks(session, settings)],
        _resets_ms(session, settings),
    )
    # What was mended by hand is no evidence.
    followings = dict(_followings(session, replace(settings, edits=())))
    if not followings:
        return TrackerFit(SessionError.from_known(known, screen, parameters, resets_ms), {})
    # Only now is the compiler loaded.
    from gazeway.matching.route.session import fit_session

    fit = fit_session(list(followings.values()), known, screen, parameters, resets_ms)
    followed: dict[int, dict[int, Matches]] = {}
    for (number, phase), matches in zip(followings, fit.matches, strict=True):
        followed.setdefault(number, {})[phase] = matches
    return TrackerFit(fit.error, followed)


def _followings(session: Session, settings: Settings) -> Iterator[tuple[tuple[int, int], Following]]:
    for trial in session.trials:
        stimulus = session.stimuli[trial.stimulus].stimulus
        phases = [index for index, phase in enumerate(trial.phases) if phase.task == "follow"]
        if phases and isinstance(stimulus, MapStimulus):
            result = analyze_map(detect_fixations(session, trial, settings), stimulus, session)
            for index in phases:
                if (rows := result.phase_index == index).any():
                    fixations = result.on_map[rows]
                    following = Following(
                        fixations.start_ms[0], fixations, result.map.scene, result.viewing[rows]
                    )
                    yield (trial.number, index), following


def _resets_ms(session: Session, settings: Settings) -> list[float]:
    resets_ms, held = fresh_starts_ms(session), None
    for change in correction_changes(session, settings):
        if change.correction != held:
            resets_ms.append(change.t_ms)
        held = change.correction
    return resets_ms


def _validations(session: Session, settings: Settings) -> Iterator[KnownLooks]:
    """Each tells of the gaze before it and, if it changed the correction, of the gaze after it."""
    resets_ms = _resets_ms(session, settings)
    for each in measure_validations(session, settings):
        stored = each.stored
        # One that was repeated went wrong in the operator's eyes.
        if stored.decision == "repeated" or not stored.targets:
            continue
        target_px: Floats = np.array([target.xy_px for target in each.corrected.targets])
        yield KnownLooks(stored.start_ms, np.array([t.mean_px for t in each.corrected.targets]), target_px)
        if stored.decision == "accepted" and stored.end_ms in resets_ms:
            gaze_px = np.array([target.mean_px for target in each.uncorrected.targets])
            yield KnownLooks(
                stored.end_ms, each.correction.apply(gaze_px) if each.correction else gaze_px, target_px
            )


def _clicks(session: Session, settings: Settings) -> Iterator[KnownLooks]:
    for trial in session.trials:
        is_map = isinstance(session.stimuli[trial.stimulus].stimulus, MapStimulus)
        for click in trial.responses:
            if click.kind != "click" or click.xy_px is None:
                continue
            gaze = screen_gaze(session, click.t_ms - _AIMING_MS[0], click.t_ms - _AIMING_MS[1], settings)
            if not gaze.valid.any():
                continue
            gaze_px, click_px = np.median(gaze.xy_px[gaze.valid], axis=0), np.array(click.xy_px)
            if session.header.screen.angle_deg(gaze_px, click_px) <= _FARTHEST_CLICK_DEG:
                spread_deg = _MAP_CLICK_DEG if is_map else _OTHER_CLICK_DEG
                yield KnownLooks(click.t_ms, gaze_px[None], click_px[None], spread_deg)
