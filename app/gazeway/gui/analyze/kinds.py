"""What the workspace shows for each kind of stimulus, beyond the gaze and the fixations."""

from collections.abc import Callable
from dataclasses import dataclass

from gazeway.gui.analyze.model import Inspection, State
from gazeway.gui.analyze.panels.catalog_details import CatalogSheet
from gazeway.gui.analyze.panels.map_details import MapSheet
from gazeway.gui.analyze.panels.sheet import FixationSheet
from gazeway.gui.analyze.replay.catalog_lanes import catalog_lanes
from gazeway.gui.analyze.replay.lanes import Lane, fixation_lanes
from gazeway.gui.analyze.replay.map_lanes import map_lanes
from gazeway.rendering.overlay import Layers
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.maps import MapStimulus

_SCANPATH = Layers.GAZE | Layers.FIXATIONS | Layers.SEQUENCE | Layers.AOIS | Layers.RESPONSES


@dataclass(frozen=True)
class TrialLayout:
    icon: str
    layers: Layers
    lanes: Callable[[Inspection, State], list[Lane]]
    sheet: type[FixationSheet]


# For a stimulus that KINDS does not list.
PLAIN_LAYOUT = TrialLayout("image-outline", _SCANPATH, fixation_lanes, FixationSheet)
KINDS: dict[type | None, TrialLayout] = {
    MapStimulus: TrialLayout("map-outline", ~Layers.DWELL, map_lanes, MapSheet),
    CatalogStimulus: TrialLayout(
        "view-grid-outline",
        _SCANPATH | Layers.DWELL,
        catalog_lanes,
        CatalogSheet,
    ),
}


def kind_on_show(state: State) -> TrialLayout:
    return (
        KINDS.get(type(state.inspection.result.shown.stimulus), PLAIN_LAYOUT)
        if state.inspection
        else PLAIN_LAYOUT
    )
