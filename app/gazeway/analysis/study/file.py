"""study.toml: the settings that hold for all sessions in its folder."""

from collections import Counter
from collections.abc import Iterable, MutableMapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import BaseModel, ConfigDict, PositiveInt, ValidationError

from gazeway.analysis.edits.model import Edit, Reassignment, Shift, in_order
from gazeway.analysis.parameter_file import check_parameters, read_toml
from gazeway.analysis.settings import AUTO, Settings
from gazeway.analysis.study.selection import Decision, Selection
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.files import writing_whole
from gazeway.core.text import folded
from gazeway.core.view import Point
from gazeway.sessions.reader import find_sessions
from gazeway.stimuli.aois import DrawnAOI, Frame, Shape

Sessions = str | PathLike[str] | Sequence[str | PathLike[str]]

STUDY_FILE = "study.toml"
_VERSION = 1
_HEADING = "# How Gazeway analyses the sessions in this folder. Comments that you add here are kept.\n"
_EXAMPLE = "docs/studies.md shows a whole study file."


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class _Decided(_Strict):
    participant: str
    trial: str = ""
    attempt: PositiveInt | None = None
    reason: str = ""


class _Drawn(_Strict):
    name: str
    shape: Shape = "rectangle"
    points: tuple[Point, ...]
    group: str = ""
    frame: Frame = "screen"
    attributes: dict[str, float | str] = {}
    screen_px: tuple[PositiveInt, PositiveInt] | None = None


class _Stored(_Strict):
    version: int = _VERSION
    fixations: str | None = None
    matcher: str = AUTO
    correction: bool = True
    camera: str | None = None
    factors: list[str] = []
    color_figures: bool = False
    all_figures: bool = False
    parameters: dict[str, Any] = {}
    groups: dict[str, list[str]] = {}
    exclude: list[_Decided] = []
    include: list[_Decided] = []
    same: dict[str, dict[str, str]] = {}
    aois: dict[str, list[_Drawn]] = {}
    shift: list[Shift] = []
    reassign: list[Reassignment] = []


def load_study(folder: str | PathLike[str]) -> Settings:
    """The settings of a folder of sessions: the defaults, if it has no study file."""
    path = Path(folder) / STUDY_FILE
    document = _read(path)
    return Settings() if document is None or _is_experiment(document) else _settings(path, document.unwrap())


def is_study_file(path: Path) -> bool:
    """An experiment may have the same name."""
    document = _read(path) if path.name == STUDY_FILE else None
    return document is not None and not _is_experiment(document)


def session_paths(sessions: Sessions) -> list[Path]:
    """Each folder stands for the sessions directly in it."""
    paths = []
    for path in map(Path, [sessions] if isinstance(sessions, str | PathLike) else sessions):
        found = [path] if path.is_file() else find_sessions(path)
        if not found:
            raise GazewayError(f"There is no session (.h5) in {path}. Give the folder that holds them.")
        paths += found
    return paths


def study_of(sessions: Iterable[Path]) -> Settings:
    """The settings of the folders that these sessions are in, which must agree but for their edits."""
    studies = {folder: load_study(folder) for folder in dict.fromkeys(path.parent for path in sessions)}
    if len({study_text(replace(each, edits=())) for each in studies.values()}) > 1:
        raise GazewayError(
            f"{' and '.join(map(str, studies))} differ in their {STUDY_FILE}. Put the sessions in one folder."
        )
    edits: list[Edit] = []
    for each in studies.values():
        # A folder that was copied brings the same edits again.
        edits += [edit for edit in each.edits if edit not in edits]
    return replace(next(iter(studies.values()), Settings()), edits=in_order(edits))


def save_study(folder: str | PathLike[str], settings: Settings) -> None:
    """Write the folder's study file, whole or not at all.

    What has not changed stays as it was written, with its comments.
    """
    path = Path(folder) / STUDY_FILE
    if settings.camera and settings.camera.path.resolve().parent != path.parent.resolve():
        raise GazewayError(
            f"A study uses only files in its own folder. Copy {settings.camera.path} into {path.parent}, "
            "and choose it there."
        )
    if document := _read(path):
        if _is_experiment(document):
            raise GazewayError(f"{path} is an experiment, and the study's settings need its name. Rename it.")
        _settings(path, document.unwrap())  # what is not understood is not overwritten
    with writing_whole(path) as draft:
        draft.write_text(study_text(settings, document), "utf-8")


def study_text(settings: Settings, document: tomlkit.TOMLDocument | None = None) -> str:
    """Write settings as a study file, on the lines of an earlier one if that is given."""
    groups: dict[str, list[str]] = {}
    for participant, group in settings.selection.groups.items():
        groups.setdefault(group, []).append(participant)

    def decided(*, include: bool) -> list[dict[str, object]]:
        return [
            _Decided(
                participant=each.participant, trial=each.trial, attempt=each.attempt, reason=each.reason
            ).model_dump(exclude_defaults=True)
            for each in settings.selection.decisions
            if each.include == include
        ]

    def edits(kind: type) -> list[dict[str, object]]:
        return [each.model_dump(exclude_defaults=True) for each in settings.edits if isinstance(each, kind)]

    values = {
        "version": _VERSION,
        "fixations": settings.detector,
        "matcher": settings.matcher,
        "correction": settings.correction,
        "camera": settings.camera and settings.camera.path.name,
        "factors": list(settings.factors),
        "color_figures": settings.color_figures or None,
        "all_figures": settings.all_figures or None,
        "parameters": {
            method: each.model_dump(mode="json", exclude_none=True)
            for method, each in settings.changed.items()
        },
        "groups": groups,
        "exclude": decided(include=False),
        "include": decided(include=True),
        "same": {name: dict(renamed) for name, renamed in settings.same.items()},
        "aois": {
            name: [_Drawn(**vars(aoi)).model_dump(mode="json", exclude_defaults=True) for aoi in drawn]
            for name, drawn in settings.aois.items()
        },
        "shift": edits(Shift),
        "reassign": edits(Reassignment),
    }
    document = tomlkit.parse(_HEADING) if document is None else document
    _update(document, {key: value for key, value in values.items() if value not in (None, {}, [])})
    return tomlkit.dumps(document)


def _update(table: MutableMapping[str, Any], values: dict[str, Any]) -> None:
    for key in table.keys() - values.keys():
        del table[key]
    for key, value in values.items():
        old = table.get(key)
        if isinstance(old, dict) and isinstance(value, dict):
            _update(old, value)
        elif old and isinstance(old, list) and isinstance(value, list):
            # Plain values compare a hundred times more quickly than tomlkit's.
            plain = tomlkit.item(old).unwrap()
            for index in reversed(range(len(old))):
                if plain[index] not in value:
                    del old[index]
            old.extend([each for each in value if each not in plain])
            if old != value or not value:
                table[key] = value
        elif old != value:
            table[key] = value


def _read(path: Path) -> tomlkit.TOMLDocument | None:
    return read_toml(path, "study file", _EXAMPLE) if path.is_file() else None


def _is_experiment(document: tomlkit.TOMLDocument) -> bool:
    return bool(document.keys() & {"trials", "blocks", "phases", "maps", "catalogs", "pictures"})


def _settings(path: Path, values: dict[str, Any]) -> Settings:
    if isinstance(version := values.get("version"), int) and version > _VERSION:
        raise GazewayError(f"{path} was written by a newer Gazeway. Update Gazeway to open this study.")
    for key in sorted(values.keys() - _Stored.model_fields.keys()):
        raise GazewayError(f'{path}: a study file has no "{key}". {suggest(key, _Stored.model_fields)}')
    try:
        stored = _Stored.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        where = " ".join(str(step + 1 if isinstance(step, int) else step) for step in fault["loc"])
        said = fault["msg"].removeprefix("Value error, ")
        raise GazewayError(f"{path}, {where}: {said}. {_EXAMPLE}") from None
    check_parameters(path, stored.parameters, _EXAMPLE)
    try:
        if stored.camera and set(stored.camera) & set("/\\:"):
            raise GazewayError("camera must be the name of a file in this same folder.")
        camera = path.parent / stored.camera if stored.camera else None
        settings = Settings.parse(
            stored.fixations, stored.parameters, correction=stored.correction, camera=camera
        )
        aois = {name: tuple(DrawnAOI(**dict(each)) for each in own) for name, own in stored.aois.items()}
        settings = replace(settings, edits=(*stored.shift, *stored.reassign), factors=tuple(stored.factors))
        settings = replace(settings, color_figures=stored.color_figures, all_figures=stored.all_figures)
        return replace(
            settings, matcher=stored.matcher, selection=_selection(stored), aois=aois, same=stored.same
        )
    except GazewayError as error:
        raise GazewayError(f"{path}: {error}") from None


def _selection(stored: _Stored) -> Selection:
    decisions = tuple(
        Decision(each.participant, each.trial, include, each.reason, each.attempt)
        for include, entries in ((False, stored.exclude), (True, stored.include))
        for each in entries
    )
    times_decided = Counter(each.key for each in decisions)
    for each in decisions:
        if times_decided[each.key] > 1:
            raise GazewayError(f"{each.subject} is excluded or included more than once. Keep one entry.")
    members = [(who, group) for group, named in stored.groups.items() for who in named]
    times_named = Counter(folded(who) for who, _ in members)
    for who, _ in members:
        if times_named[folded(who)] > 1:
            raise GazewayError(f"{who} stands under [groups] more than once. Keep one.")
    return Selection(decisions, dict(members))
