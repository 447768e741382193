"""What every trial has, whatever it showed: gaze, fixations by phase, and the AOIs that they fell on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import shapely

from gazeway.analysis.aoi.drawn import Furniture, drawn_levels, furniture_at, marker_furniture
from gazeway.analysis.aoi.model import AOIs, Level, Located, Surface
from gazeway.analysis.edits import fitting
from gazeway.analysis.edits.model import Edit
from gazeway.analysis.gaze.on_screen import DOUBTFUL_MARKERS, ScreenGaze, screen_gaze
from gazeway.analysis.gaze.onset import LOOK_BACK_MS, carried_over
from gazeway.analysis.settings import AUTO, Settings
from gazeway.core.arrays import Bools, Floats, Ints, Objects, within
from gazeway.core.artefacts import off_screen
from gazeway.core.gaze import Fixations, Gaze
from gazeway.core.navigation import ViewTrack
from gazeway.fixations.methods import DETECTORS
from gazeway.fixations.moving import detect_on_map
from gazeway.matching.scene import Matches
from gazeway.sessions.model import Header, Phase, Response, Session, ShownStimulus, Trial
from gazeway.stimuli.aois import DrawnAOI, area_at, areas_px, distances_to
from gazeway.stimuli.displays import Stimulus

Columns = TypeVar("Columns", Fixations, Matches)

# In place of a detector's name.
IMPORTED = "imported"

# With what each was made from.
_aois: WeakKeyDictionary[Stimulus, tuple[object, Objects, AOIs]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class TrialResult:
    """A trial on a picture. Any other kind of stimulus has a subclass that answers for its own content."""

    header: Header
    trial: Trial
    shown: ShownStimulus
    settings: Settings
    detector: str
    # The whole trial's, also while a page of instructions covered the stimulus.
    gaze: ScreenGaze
    # Only while the stimulus was on screen.
    fixations: Fixations
    # For each fixation, an index into `trial.phases`.
    phase_index: Ints
    # The fixations on which the eyes already rested when their phase began.
    carried_over: Bools
    # This trial's own. `gaze` and `fixations` have been shifted by them.
    edits: tuple[Edit, ...] = field(default=(), kw_only=True)
    # For each fixation, the tracker's estimated error that was taken out of it, if any was.
    correction_px: Floats | None = field(default=None, kw_only=True)

    @property
    def measured_px(self) -> Floats:
        """Each fixation's position with that error still in it."""
        return self.fixations.xy_px + (0 if self.correction_px is None else self.correction_px)

    @property
    def by_phase(self) -> list[Fixations]:
        return [self.fixations[self.phase_index == index] for index in range(len(self.trial.phases))]

    @property
    def two_markers(self) -> Bools:
        """The fixations with a sample that only two markers placed."""
        gaze, fixations = self.gaze, self.fixations
        if gaze.marker_count is None:
            return np.zeros(len(fixations), bool)
        doubtful_ms = gaze.t_ms[gaze.valid & (gaze.marker_count == DOUBTFUL_MARKERS)]
        return np.searchsorted(doubtful_ms, fixations.end_ms) > np.searchsorted(
            doubtful_ms, fixations.start_ms
        )

    @property
    def drawn(self) -> tuple[DrawnAOI, ...]:
        return self.settings.drawn_on(self.trial.stimulus, self.shown.stimulus)

    @property
    def aois(self) -> AOIs:
        return self._areas_and_aois[1]

    @cached_property
    def _areas_and_aois(self) -> tuple[Objects, AOIs]:
        """Made once for all the trials that show a stimulus."""
        stimulus, header = self.shown.stimulus, self.header
        basis = self.drawn, header.screen, header.markers, self.settings.streets
        if (kept := _aois.get(stimulus)) is None or kept[0] != basis:
            areas = areas_px(self.drawn, stimulus, header.screen)
            furniture = Level.by_label("furniture", "furniture", [name for name, _ in self.furniture])
            levels = [*drawn_levels(self.drawn, areas), *self.own_levels(), furniture]
            kept = _aois[stimulus] = basis, areas, AOIs(levels)
        return kept[1:]

    @cached_property
    def drawn_shape(self) -> Ints:
        """For each fixation, an index into `drawn`, or -1."""
        areas = self._areas_and_aois[0]
        fixed = np.array([aoi.frame == "screen" for aoi in self.drawn], bool)
        distances_px = np.empty((len(self.fixations), len(areas)))
        distances_px[:, fixed] = distances_to(areas[fixed], self.fixations.xy_px)
        distances_px[:, ~fixed] = distances_to(areas[~fixed], self.first_view_px) * self.zoom[:, None]
        margin_px = self.settings.aoi_margin_deg * self.header.screen.px_per_deg
        return self.mended("drawn", area_at(areas, distances_px, margin_px))

    @cached_property
    def furniture_hit(self) -> Ints:
        """For each fixation, an index into `furniture`, or -1. Just off the screen counts as at its edge."""
        return furniture_at(self.furniture, np.clip(self.fixations.xy_px, 0, self.header.screen.size_px))

    @property
    def furniture_part(self) -> Ints:
        """`furniture_hit`, as mended by hand."""
        return self.mended("furniture", self.furniture_hit)

    @cached_property
    def fits(self) -> tuple[fitting.Fit, ...]:
        """What became of each edit."""
        return fitting.fit_edits(self.edits, self.fixations, self.aois) if self.edits else ()

    @cached_property
    def by_hand(self) -> dict[Surface, Ints]:
        """By surface, the part that each fixation was reassigned to: -1 for none, or else KEPT."""

        def nearest(fixation: int, aoi: int) -> int:
            surface, parts = self.aois.parts_of(aoi)
            xy_px = self.fixations.xy_px[fixation]
            return int(parts[self.part_distances_px(fixation, xy_px, surface, parts)[1].argmin()])

        return fitting.parts_by_hand(self.fits, len(self.fixations), nearest)

    def mended(self, surface: Surface, parts: Ints) -> Ints:
        """Put the reassignments in place of the parts that a method found."""
        return np.where(self.by_hand[surface] == fitting.KEPT, parts, self.by_hand[surface])

    @property
    def reassigned(self) -> Bools:
        return np.asarray(np.not_equal(list(self.by_hand.values()), fitting.KEPT).any(axis=0))

    @property
    def shift_px(self) -> Floats:
        """(fixations, 2): how far each was moved by hand."""
        return fitting.fixation_shifts_px(self.fixations, self.edits)

    @property
    def shifted(self) -> Bools:
        return np.asarray(self.shift_px.any(axis=1))

    @property
    def edited(self) -> Bools:
        return self.shifted | self.reassigned

    def locate(self, method: str = AUTO) -> Located:
        """Find the part that each fixation fell on, on every surface."""
        own = self.own_parts(method)
        others = {"drawn": self.drawn_shape, "furniture": self.furniture_part}
        return Located({**own.parts, **others}, own.chances)

    def shapes_px(self, aoi: int) -> Objects:
        """The geometries that make up an AOI, in the first view."""
        surface, parts = self.aois.parts_of(aoi)
        if surface == "furniture":
            boxes_px = [np.reshape(self.furniture[part][1], (-1, 4))[:1] for part in parts]
            return np.asarray(shapely.box(*np.concatenate(boxes_px).T))
        return np.asarray((self._areas_and_aois[0] if surface == "drawn" else self.own_shapes_px)[parts])

    def part_distances_px(
        self, fixation: int, xy_px: Floats, surface: Surface, parts: Ints
    ) -> tuple[Objects, Floats]:
        """Some parts' shapes, and how far they were from a point of the screen during a fixation."""
        moves = np.full(len(parts), surface == "own")
        if surface == "furniture":
            boxes_px = [np.broadcast_to(box, (len(self.fixations), 4))[fixation] for _, box in self.furniture]
            shapes_px = np.asarray(shapely.box(*np.transpose(boxes_px)))[parts]
        elif surface == "drawn":
            shapes_px = self._areas_and_aois[0][parts]
            moves = np.array([aoi.frame != "screen" for aoi in self.drawn])[parts]
        else:
            shapes_px = self.own_shapes_px[parts]
        first_px = self.to_first_view(np.broadcast_to(xy_px, (len(self.fixations), 2)))[fixation]
        points = np.asarray(shapely.points([xy_px, first_px]))[moves.astype(int)]
        return shapes_px, shapely.distance(shapes_px, points) * np.where(moves, self.zoom[fixation], 1)

    # What follows is for each kind of stimulus to answer.

    def own_levels(self) -> list[Level]:
        """The levels of the AOIs that nobody had to draw."""
        return []

    @property
    def own_shapes_px(self) -> Objects:
        """The geometry of each of its own parts, in the first view."""
        return np.empty(0, object)

    def own_parts(self, method: str) -> Located:
        return Located({"own": np.full(len(self.fixations), -1)})

    def phase_methods(self, method: str) -> list[str]:
        """For each phase, what the tables call the way in which `method` found the parts."""
        return ["region"] * len(self.trial.phases)

    @property
    def furniture(self) -> Furniture:
        return marker_furniture(self.header.markers)

    def to_first_view(self, xy_px: Floats) -> Floats:
        """Carry a point of the screen for each fixation (n, 2) from the view of its moment to the first."""
        return xy_px

    @property
    def first_view_px(self) -> Floats:
        """Each fixation where the stimulus's first view has what was looked at. NaN if that is nowhere."""
        return self.fixations.xy_px

    @property
    def zoom(self) -> Floats:
        """For each fixation, how much larger the stimulus was than in its first view."""
        return np.ones(len(self.fixations))

    def stretches(self, phase_index: int) -> list[tuple[bytes, float, float]]:
        """A phase's looks at lines: the line as well-known binary, the share of its length, and the dwell."""
        return []

    def fixation_columns(self) -> dict[str, Any]:
        """What this kind adds to the table of fixations."""
        return {}

    def match_columns(self, method: str) -> dict[str, Any]:
        """What this kind adds to that for the table of matches."""
        return {}


def joined(parts: Sequence[Columns]) -> Columns:
    columns = (np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(parts[0]))
    return type(parts[0])(*columns)


def response_in(trial: Trial, phase: Phase) -> Response | None:
    """A response ends its phase, so it may fall on the phase's very end."""
    return next((each for each in trial.responses if phase.start_ms < each.t_ms <= phase.end_ms), None)


def _imported(
    session: Session, trial: Trial, settings: Settings, gaze: ScreenGaze, given: Fixations
) -> TrialResult:
    """Another program's fixations on the screen. Each belongs to the first phase that it reaches into."""
    own = given[within(given.start_ms, trial.start_ms, trial.end_ms)]
    onset_ms, end_ms = np.reshape([(phase.start_ms, phase.end_ms) for phase in trial.phases], (-1, 2)).T
    phase_index = np.searchsorted(end_ms, own.start_ms, side="right")
    shown_ms = np.append(onset_ms, np.inf)[phase_index]
    kept = (own.start_ms >= shown_ms) | (own.end_ms > shown_ms)
    kept &= ~off_screen(own.xy_px, session.header.screen)
    shown, carried = session.stimuli[trial.stimulus], (own.start_ms < shown_ms)[kept]
    return TrialResult(
        session.header, trial, shown, settings, IMPORTED, gaze, own[kept], phase_index[kept], carried
    )


def detect_fixations(session: Session, trial: Trial, settings: Settings) -> TrialResult:
    """Find a trial's fixations, and only then shift what was shifted by hand, so that their times stay."""
    found = _detected(session, trial, settings)
    if not (edits := fitting.edits_of(settings.edits, session, trial)):
        return found
    xy_px = found.fixations.xy_px + fitting.fixation_shifts_px(found.fixations, edits)
    fixations = replace(found.fixations, xy_px=xy_px)
    return replace(found, gaze=fitting.shifted_gaze(found.gaze, edits), fixations=fixations, edits=edits)


def _detected(session: Session, trial: Trial, settings: Settings) -> TrialResult:
    """Detect a trial's fixations, each phase by itself, so that no fixation reaches into the next."""
    header = session.header
    gaze = screen_gaze(session, trial.start_ms, trial.end_ms, settings)
    if session.imported_fixations is not None:
        return _imported(session, trial, settings, gaze, session.imported_fixations)
    detector = settings.detector_for(header.plan)
    detect, parameters = DETECTORS[detector].detect, settings.parameters(detector)
    # A trial can end before its first phase; it then has one empty stretch.
    seen = gaze.on_screen
    stretches = [seen.between(phase.start_ms, phase.end_ms) for phase in trial.phases] or [seen.between(0, 0)]
    shown = session.stimuli[trial.stimulus]

    def on_screen(part: Gaze) -> Fixations:
        return detect(part, header.screen, parameters)

    if trial.views:
        track = ViewTrack(shown.stimulus.view, trial.views)
        by_phase = [detect_on_map(part, track, header.screen, on_screen) for part in stretches]
    else:
        by_phase = [on_screen(part) for part in stretches]
    phase_index = np.repeat(np.arange(len(by_phase)), [len(fixations) for fixations in by_phase])
    carried = [np.zeros(0, bool)]
    for phase, fixations in zip(trial.phases, by_phase, strict=False):
        until_ms = fixations.end_ms[:1].max(initial=phase.start_ms)
        around = screen_gaze(session, phase.start_ms - LOOK_BACK_MS, until_ms, settings)
        carried.append(carried_over(fixations, around, phase.start_ms, header.screen))
    return TrialResult(
        header, trial, shown, settings, detector, gaze, joined(by_phase), phase_index, np.concatenate(carried)
    )
