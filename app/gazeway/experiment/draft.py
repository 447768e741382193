"""An experiment file while it is edited: any values may be set, right or wrong, and all can be undone."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy, deepcopy
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

from gazeway.core.bundled import BUNDLED_STUDIES, bundled_experiment
from gazeway.core.errors import GazewayError
from gazeway.core.files import check_replaceable, writing_whole
from gazeway.core.screen import Screen
from gazeway.core.view import Box
from gazeway.experiment.definition import STIMULUS_KINDS
from gazeway.experiment.fields import with_slashes
from gazeway.experiment.loading import (
    MAX_BYTES,
    Experiment,
    check_keys,
    parse_experiment,
    parse_toml,
    prepare_stimuli,
    read_text,
)
from gazeway.experiment.mistakes import Place
from gazeway.experiment.restyling import in_effect
from gazeway.experiment.rewriting import in_full, rewritten, with_comments_of
from gazeway.stimuli.displays import Stimulus

_MOST_STEPS = 500
_FILE_KEYS = "path", "products", "pictures", "aois", "print_layout"


class ChangedOnDisk(GazewayError):
    pass


@dataclass(frozen=True)
class _State:
    """Never changed, so that a worker may read it."""

    text: str
    values: dict[str, Any]
    folder: Path


class Draft:
    def __init__(self, text: str, source: Path, path: Path | None = None) -> None:
        """`source` is where the text's relative paths start from, and `path` where it is saved."""
        self.path = path
        self._name = source.name
        self._state = _State(text, in_full(parse_toml(source, text)), source.parent)
        self._saved_text = text
        self._done: list[_State] = []
        self._undone: list[_State] = []
        self._watchers: list[Callable[[], object]] = []
        self._in_step = False
        self._typing_at: Place | None = None

    @classmethod
    def new(cls, template: str | None = None) -> Self:
        """An empty study, or a copy of a bundled one."""
        if template:
            return cls.open(bundled_experiment(template))
        return cls('title = "New study"\n', Path.home() / "new-study.toml")

    @classmethod
    def open(cls, path: Path | str) -> Self:
        """A bundled study opens as a copy, which has no `path` yet."""
        path = Path(path).absolute()
        return cls(read_text(path), path, None if _is_bundled(path) else path)

    @property
    def text(self) -> str:
        return self._state.text

    @property
    def folder(self) -> Path:
        return self._state.folder

    @property
    def file(self) -> Path:
        """The file that mistakes name, saved or not."""
        return self.folder / self._name

    @property
    def modified(self) -> bool:
        return self.text != self._saved_text

    def get(self, *keys: str | int, default: Any = None) -> Any:
        """A plain copy, with short forms written out: a layer or a trial is always a dict in a list."""
        value: Any = self._state.values
        for key in keys:
            if isinstance(value, str):
                return default
            try:
                value = value[key]
            except (LookupError, TypeError):
                return default
        return deepcopy(value)

    def set(self, keys: Sequence[str | int], value: Any, *, typing: bool = False) -> None:
        """Set the value at a place.

        None removes the key, and a list's length appends. `typing` in one place is one step.
        """
        values = parent = self.get()
        for key, following in pairwise(keys):
            if isinstance(parent, dict) and not isinstance(parent.get(key), dict | list):
                if value is None:
                    return
                parent[key] = [] if isinstance(following, int) else {}
            parent = parent[key]
        last = keys[-1]
        if isinstance(parent, dict):
            parent[last] = value
        else:
            parent[last : int(last) + 1] = [] if value is None else [value]
        self.replace(values, typing_at=tuple(keys) if typing else None)

    def remove(self, keys: Sequence[str | int]) -> None:
        self.set(keys, None)

    def replace(
        self, values: dict[str, Any], *, typing_at: Place | None = None, moving: bool = False
    ) -> None:
        """Set the whole file's values. While `moving` things, no comment goes with what is taken out."""
        values = {key: each for key, each in in_full(values).items() if each != {}}
        if values == self._state.values:
            return
        with self.step(typing_at):
            text = rewritten(self.text, self._state.values, values)
            if len(text.encode()) > max(MAX_BYTES, len(self.text.encode())):
                raise GazewayError(
                    f"The study's file would grow past {MAX_BYTES // 1000} kB. Keep many AOIs in a table "
                    "of their own, or split the study."
                )
            self._state = _State(with_comments_of(self.text, text) if moving else text, values, self.folder)

    @contextmanager
    def step(self, typing_at: Place | None = None) -> Iterator[None]:
        """All edits inside are undone together, and none is kept if one fails."""
        if self._in_step:
            yield
            return
        before, self._in_step = self._state, True
        try:
            yield
        except BaseException:
            self._state = before
            raise
        finally:
            self._in_step = False
        if self._state.text != before.text:
            if typing_at is None or typing_at != self._typing_at:
                self._done = [*self._done[-_MOST_STEPS:], before]
            self._undone.clear()
            self._changed(typing_at)

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def undo(self) -> None:
        self._go(self._done, self._undone)

    def redo(self) -> None:
        self._go(self._undone, self._done)

    def watch(self, callback: Callable[[], object]) -> None:
        """Called with no arguments after each step, undo, redo and save."""
        self._watchers.append(callback)

    def path_text(self, file: Path | str) -> str:
        return _path_text(Path(file), self.folder)

    def file_at(self, path_text: str) -> Path:
        return self.folder / with_slashes(path_text)

    def copy(self) -> "Draft":
        """Copy the draft as it stands, with no file and no history. A worker may take its time over it."""
        made = copy(self)
        made.path, made._done, made._undone, made._watchers = None, [], [], []
        return made

    def changed_on_disk(self) -> bool:
        try:
            return self.path is not None and self.path.exists() and read_text(self.path) != self._saved_text
        except GazewayError:
            return True

    def save(self, path: Path | str | None = None, *, overwrite: bool = False) -> None:
        """Write the draft to its file, or to another.

        In another folder, the paths are rewritten to name the same files.
        """
        path = Path(path or self.path or self.file).absolute()
        if _is_bundled(path):
            raise GazewayError(f"{path} comes with Gazeway and stays as it is. Save under another name.")
        if not self.path or path.resolve() != self.path.resolve():
            check_replaceable(path)
        elif not overwrite and self.changed_on_disk():
            raise ChangedOnDisk(f"Another program has changed {path}. Save under another name to keep both.")
        state = _moved(self._state, path.parent, absolute_too=self.path is None)
        with writing_whole(path.resolve()) as written:
            # A file keeps its line ends, so that version control shows only what was edited.
            newline = ("\r\n" if b"\r\n" in path.read_bytes() else "\n") if path.is_file() else None
            written.write_text(state.text, "utf-8", newline=newline)
        self.path, self._name, self._state, self._saved_text = path, path.name, state, state.text
        self._changed()

    def experiment(self) -> Experiment:
        """Read the draft as the loader would, and raise the same GazewayError."""
        return parse_experiment(self.file, self.text)

    def stimulus(self, name: str, screen: Screen, viewport_px: Box | None = None) -> Stimulus:
        """Build one stimulus, whatever mistakes the study has elsewhere. Slow, for a worker."""
        state = self._state
        file = state.folder / self._name
        own = {
            kind: {name: stimuli[name]}
            for kind in STIMULUS_KINDS
            if isinstance(stimuli := state.values.get(kind), dict) and name in stimuli
        }
        if not own:
            raise GazewayError(f'There is no stimulus "{name}". Choose another one.')
        if "maps" in own:
            own["maps"][name] = in_effect(state.values["maps"], name)
        own |= {key: state.values[key] for key in state.values.keys() & {"language"}}
        experiment = Experiment(file, state.text, check_keys(file, state.text, own))
        return prepare_stimuli(experiment, screen, viewport_px, names=[name])[name]

    def _go(self, source: list[_State], target: list[_State]) -> None:
        if source:
            target.append(self._state)
            self._state = _moved(source.pop(), self.folder)
            self._changed()

    def _changed(self, typing_at: Place | None = None) -> None:
        self._typing_at = typing_at
        for callback in list(self._watchers):
            callback()


def named_files(values: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    """Each table in `values` that names a file or a folder, with the key that does."""

    def search(value: Any) -> Iterator[tuple[dict[str, Any], str]]:
        if isinstance(value, dict):
            yield from ((value, key) for key in _FILE_KEYS if isinstance(value.get(key), str))
            value = [each for key, each in value.items() if key != "attributes"]
        for each in value if isinstance(value, list) else ():
            yield from search(each)

    for kind in STIMULUS_KINDS:
        stimuli = values.get(kind)
        yield from search(list(stimuli.values()) if isinstance(stimuli, dict) else stimuli)


def _moved(state: _State, folder: Path, *, absolute_too: bool = False) -> _State:
    if folder == state.folder:
        return state
    values = deepcopy(state.values)
    for table, key in named_files(values):
        if not (path := Path(with_slashes(table[key]))).is_absolute() or absolute_too:
            table[key] = _path_text(state.folder / path, folder)
    return _State(
        state.text if values == state.values else rewritten(state.text, state.values, values), values, folder
    )


def _path_text(file: Path, folder: Path) -> str:
    """Relative, unless the two share only the root or are on different drives."""
    file, folder = file.parent.resolve() / file.name, folder.resolve()
    with suppress(ValueError):
        if os.path.commonpath([file, folder]) != file.anchor:
            return Path(os.path.relpath(file, folder)).as_posix()
    return file.as_posix()


def _is_bundled(path: Path) -> bool:
    return any(path.resolve() == bundled_experiment(name).resolve() for name in BUNDLED_STUDIES)
