"""The AOIs of a study's stimuli while they are edited, with the selection and the undo history."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count, product

import numpy as np

from gazeway.core.errors import GazewayError
from gazeway.gui.aois.surface import Surface
from gazeway.stimuli.aois import MAX_AOIS, Attributes, DrawnAOI, Shape

Drawn = tuple[DrawnAOI, ...]
MAX_NAME = 200
_MOST_STEPS = 500


@dataclass(frozen=True)
class _State:
    # By stimulus. One that is not named has the AOIs that it came with.
    edited: Mapping[str, Drawn] = field(default_factory=dict)
    stimulus: str = ""
    selected: tuple[int, ...] = ()


class Document:
    """Shows one stimulus at a time. A change can be tried out first, as during a drag."""

    def __init__(self) -> None:
        self.surfaces: dict[str, Surface] = {}
        self._state = _State()
        self._tried: _State | None = None
        self._done: list[_State] = []
        self._undone: list[_State] = []
        self._last_step: object = None
        self._watchers: list[Callable[[], object]] = []

    @property
    def stimulus(self) -> str:
        return self._state.stimulus

    @property
    def surface(self) -> Surface:
        return self.surfaces[self.stimulus]

    @property
    def is_ready(self) -> bool:
        return self.stimulus in self.surfaces

    @property
    def aois(self) -> Drawn:
        """Those of the stimulus on show, without what is only being tried."""
        return self.aois_of(self.stimulus)

    @property
    def selected(self) -> tuple[int, ...]:
        return self._state.selected

    @property
    def chosen(self) -> list[DrawnAOI]:
        return [self.aois[index] for index in self.selected]

    @property
    def shown(self) -> tuple[Drawn, tuple[int, ...]]:
        """The AOIs and the selection, with what is being tried."""
        tried = self._tried
        return (tried.edited[self.stimulus], tried.selected) if tried else (self.aois, self.selected)

    @property
    def changes(self) -> dict[str, Drawn]:
        edited = self._state.edited.items()
        return {name: aois for name, aois in edited if aois != self.surfaces[name].stimulus.drawn}

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def aois_of(self, stimulus: str) -> Drawn:
        surface = self.surfaces.get(stimulus)
        return self._state.edited.get(stimulus, surface.stimulus.drawn if surface else ())

    def watch(self, callback: Callable[[], object]) -> None:
        self._watchers.append(callback)

    def show(self, stimulus: str) -> None:
        self._become(replace(self._state, stimulus=stimulus, selected=()))

    def select(self, indices: Iterable[int]) -> None:
        self._become(replace(self._state, selected=tuple(sorted(set(indices)))))

    def try_out(self, aois: Sequence[DrawnAOI], selected: Iterable[int] | None = None) -> None:
        self._tried = self._with({self.stimulus: tuple(aois)}, selected)
        self._tell()

    def keep_tried(self, step: object = None) -> bool:
        """False if nothing was being tried."""
        if tried := self._tried:
            self._commit(tried, step)
        return tried is not None

    def drop_tried(self) -> None:
        self._become(self._state, self._last_step)

    def change(
        self, aois: Sequence[DrawnAOI], selected: Iterable[int] | None = None, step: object = None
    ) -> None:
        """Replace the AOIs on show. Changes in a row that name the same `step` are undone together."""
        self._commit(self._with({self.stimulus: tuple(aois)}, selected), step)

    def with_chosen(self, edit: Callable[[DrawnAOI], DrawnAOI]) -> list[DrawnAOI]:
        selected = set(self.selected)
        return [edit(aoi) if index in selected else aoi for index, aoi in enumerate(self.aois)]

    def add(self, new: Sequence[DrawnAOI], step: object = None) -> None:
        self.change([*self.aois, *new], range(len(self.aois), len(self.aois) + len(new)), step)

    def add_copies(self, aois: Sequence[DrawnAOI]) -> None:
        """Add shapes under names that are free, so that none becomes part of an AOI that is there."""
        taken, names = {aoi.name for aoi in self.aois}, {}
        for name in dict.fromkeys(aoi.name for aoi in aois):
            names[name] = free_name(name, taken)
            taken.add(names[name])
        self.add([replace(aoi, name=names[aoi.name]) for aoi in aois])

    def merge(self, by_stimulus: Mapping[str, Sequence[DrawnAOI]]) -> None:
        """Give stimuli these AOIs, in place of any of the same name."""
        edited = {}
        for stimulus, new in by_stimulus.items():
            names = {aoi.name for aoi in new}
            edited[stimulus] = (*(aoi for aoi in self.aois_of(stimulus) if aoi.name not in names), *new)
        self._commit(self._with(edited, () if self.stimulus in edited else None), None)

    def remove(self) -> None:
        selected = set(self.selected)
        self.change([aoi for index, aoi in enumerate(self.aois) if index not in selected], ())

    def rename(self, name: str, step: object = None) -> None:
        """Name the selected shapes. As parts of an AOI, they take its attributes, and a group if in none."""
        if name and self.selected:
            like = next((aoi for aoi in self.aois if aoi.name == name), self.chosen[0])
            named = partial(replace, name=name, attributes=like.attributes)
            self.change(self.with_chosen(lambda aoi: named(aoi, group=aoi.group or like.group)), step=step)

    def set_group(self, group: str) -> None:
        self.change(self.with_chosen(partial(replace, group=group)))

    def set_attributes(self, attributes: Attributes) -> None:
        """Set them on all parts of the selected AOIs, selected or not."""
        names = {aoi.name for aoi in self.chosen}
        self.change([replace(aoi, attributes=attributes) if aoi.name in names else aoi for aoi in self.aois])

    def as_grid(self, rows: int, columns: int, gap_px: float) -> tuple[list[DrawnAOI], range]:
        """Divide the one selected shape, or else the whole stimulus. Gives all AOIs and the new indices."""
        surface, whole = self.surface, self.chosen[0] if len(self.selected) == 1 else None
        low, high = surface.box_px([whole]) if whole else surface.content_px
        pitch = (high - low + gap_px) / (columns, rows)
        if (pitch - gap_px < 1).any():
            raise GazewayError("The cells have no room. Take fewer, or a smaller gap.")
        aois = [aoi for index, aoi in enumerate(self.aois) if not whole or index not in self.selected]
        taken, first = {aoi.name for aoi in aois}, len(aois)
        # A shape that was drawn only to be divided has no name worth passing on.
        stem = whole.name[: MAX_NAME - 10] if whole and not re.fullmatch(r"AOI \d+", whole.name) else ""
        group, attributes = (whole.group, whole.attributes) if whole else ("", {})
        shape: Shape = "ellipse" if whole and whole.shape == "ellipse" else "rectangle"
        for row, column in product(range(rows), range(columns)):
            taken.add(name := free_name(f"{stem} {_letters(row)}{column + 1}".strip(), taken))
            corner = low + pitch * (column, row)
            corners_px = np.array([corner, corner + pitch - gap_px])
            cell = surface.made(name, shape, corners_px, whole.frame if whole else surface.frames[0])
            aois.append(replace(cell, group=group or stem, attributes=attributes))
        return aois, range(first, len(aois))

    def undo(self) -> None:
        self._go(self._done, self._undone)

    def redo(self) -> None:
        self._go(self._undone, self._done)

    def _with(self, edited: Mapping[str, Drawn], selected: Iterable[int] | None) -> _State:
        if any(len(aois) > MAX_AOIS for aois in edited.values()):
            raise GazewayError(f"A stimulus can have {MAX_AOIS:,} AOIs. Delete some first.")
        selected = self.selected if selected is None else tuple(selected)
        return _State({**self._state.edited, **edited}, self.stimulus, selected)

    def _commit(self, state: _State, step: object) -> None:
        if any(aois != self.aois_of(name) for name, aois in state.edited.items()):
            if step is None or step != self._last_step:
                self._done = [*self._done[-_MOST_STEPS:], self._state]
            self._undone.clear()
        else:
            step = None
        self._become(state, step)

    def _go(self, source: list[_State], target: list[_State]) -> None:
        """Also to the stimulus on which the step was made, so that it is seen."""
        if source:
            state = source.pop()
            selected = self.selected if state.stimulus == self.stimulus else ()
            target.append(_State(self._state.edited, state.stimulus, selected))
            self._become(state)

    def _become(self, state: _State, step: object = None) -> None:
        self._state, self._tried, self._last_step = state, None, step
        self._tell()

    def _tell(self) -> None:
        for callback in self._watchers:
            callback()


def free_name(wanted: str, taken: Collection[str]) -> str:
    """The name itself, or else with the next free number: "price 2" after "price"."""
    if wanted not in taken:
        return wanted
    stem = re.sub(r" \d+$", "", wanted)[: MAX_NAME - 6]
    return next(name for number in count(2) if (name := f"{stem} {number}") not in taken)


def _letters(row: int) -> str:
    """A to Z, then AA."""
    return (_letters(row // 26 - 1) if row >= 26 else "") + chr(ord("A") + row % 26)
