"""Where the AOI editor gets its stimuli from, and the work that spans several of them."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Protocol

import pandas as pd

from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError
from gazeway.core.files import writing_output
from gazeway.core.tables import append_csv, read_table
from gazeway.core.text import folded
from gazeway.gui.aois.document import Drawn
from gazeway.gui.aois.surface import Surface
from gazeway.stimuli.aoi_tables import aoi_table, read_aois
from gazeway.stimuli.aois import areas_px


class Library(Protocol):
    """A draft in Design, or the open sessions in Analyze."""

    # For each stimulus, the name of its icon.
    icons: Mapping[str, str]
    # Where file dialogs start.
    folder: Path
    # A sentence on where the AOIs are kept.
    home: str
    # Whether `keep` writes to the disk. It is then called while the user draws, so that a crash loses little.
    writes: bool

    def load(self, stimulus: str) -> Surface:
        """Load a stimulus to draw on. Slow, for a worker."""

    def fixations_px(self, surface: Surface) -> Iterator[Floats] | None:
        """Where people looked, a session at a time, or None before recording. Each step is for a worker."""

    def keep(self, changes: Mapping[str, Drawn], surfaces: Mapping[str, Surface]) -> None:
        """Store the AOIs of the stimuli that were edited. If it `writes`, in place of earlier changes."""


def load_surfaces(library: Library, names: Iterable[str], known: Mapping[str, Surface]) -> dict[str, Surface]:
    """Load the stimuli that are not `known` yet. Slow, for a worker."""
    surfaces = {name: known.get(name) or library.load(name) for name in names}
    for surface in surfaces.values():
        # Refuses an AOI that is fixed to something the stimulus has not.
        areas_px(surface.stimulus.drawn, surface.stimulus, surface.screen)
    return surfaces


def stimuli_named_in(path: Path, names: Iterable[str], current: str) -> list[str]:
    """Find the stimuli that a table of AOIs is for: those that it names, or else the one on show."""
    table = read_table(path, ("name|aoi|aoi name|label", "stimulus"), may_lack=True)
    named = set(map(folded, table.labels("stimulus"))) if "stimulus" in table else set()
    return [name for name in names if folded(name) in named] or [current]


def read_table_for(path: Path, surfaces: Mapping[str, Surface]) -> dict[str, Drawn]:
    found = {
        name: read_aois(path, "picture" if "picture" in each.frames else "screen", name)
        for name, each in surfaces.items()
    }
    if not any(found.values()):
        raise GazewayError(f"{path} holds no AOI. Give each a row with its name and its four edges.")
    for name, aois in found.items():
        if unfit := [aoi for aoi in aois if aoi.frame not in surfaces[name].frames]:
            raise GazewayError(
                f'{path}: the AOI "{unfit[0].name}" is fixed to the {unfit[0].frame}, which on "{name}" it '
                "cannot be. Give its edges in the screen's pixels, with screen as its frame."
            )
        if lost := [
            aoi.name for aoi in aois if aoi.frame != "ground" and not surfaces[name].is_in_sight(aoi)
        ]:
            raise GazewayError(
                f'{path}: the AOI "{lost[0]}" lies off "{name}". Was it made for another size?'
            )
    return found


def write_aoi_table(path: Path, by_stimulus: Mapping[str, Drawn]) -> None:
    """Write AOIs as a table.

    It has the column `stimulus` only if there are several, so that the table of one serves any other.
    """
    tables = {name: aoi_table(aois) for name, aois in by_stimulus.items() if aois}
    if not tables:
        raise GazewayError("There are no AOIs to write yet. Draw one first.")
    table = pd.concat(tables, names=["stimulus"]).reset_index("stimulus", drop=len(by_stimulus) == 1)
    with writing_output(path) as draft:
        append_csv(table, draft)
