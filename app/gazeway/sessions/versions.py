"""Whether the stimuli about to be shown are those that a folder's sessions saw."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from io import BytesIO
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from gazeway.core.errors import GazewayError
from gazeway.sessions.format.datasets import read_json, read_records
from gazeway.sessions.format.stimuli import stimulus_digest, write_stimuli
from gazeway.sessions.format.values import Record
from gazeway.sessions.model import ShownStimulus
from gazeway.sessions.naming import session_files
from gazeway.sessions.recovering.sources import read_header

# An update of Gazeway or of Qt may round the shade of an edge otherwise.
_UNSEEN_LEVELS = 2

# What a stimulus consists of: a value or a digest for each setting and each array, by its path.
Fingerprint = dict[str, object]


# By a stimulus's name, and then by the condition whose own page it is, or "".
Fingerprints = dict[str, dict[str, Fingerprint]]


def fingerprint_of(shown: ShownStimulus) -> Fingerprint:
    """The fingerprint that a stimulus would have in a session."""
    with h5py.File(BytesIO(), "w") as file:
        write_stimuli(file, {shown.stimulus.name: shown})
        return _fingerprint(file, *read_records(file, "stimuli/index"))


def seen_otherwise(folder: Path, fingerprints: Fingerprints) -> dict[str, list[str]]:
    """For each stimulus of which a session in the folder holds another version, those participants.

    What only one side stores, as after an update of Gazeway, is no difference. Nor is another
    arrangement of a shuffled page, or another condition's page.
    """
    found: dict[str, dict[str, None]] = defaultdict(dict)
    # By the stored digest, which is quick, so that each version is unpacked once.
    differs: dict[tuple[bytes, str], bool] = {}
    for opening in session_files(folder):
        with suppress(GazewayError), opening as file:
            for entry in read_records(file, "stimuli/index"):
                if not (pages := fingerprints.get(entry["name"])):
                    continue
                condition = read_header(file).plan.condition if len(pages) > 1 else ""
                now = pages.get(condition, pages[""])
                if (key := (stimulus_digest(file, entry), condition)) not in differs:
                    then = _fingerprint(file, entry)
                    differs[key] = any(_differ(now[each], then[each]) for each in now.keys() & then.keys())
                if differs[key]:
                    found[entry["name"]][read_header(file).participant] = None
    return {name: list(participants) for name, participants in found.items()}


class _Picture(bytes):
    """A PNG file's bytes."""

    @property
    def levels(self) -> NDArray[np.int16]:
        from PIL import Image

        return np.asarray(Image.open(BytesIO(self)).convert("RGB"), np.int16)


def _differ(now: object, then: object) -> bool:
    if now != then and isinstance(now, _Picture) and isinstance(then, _Picture):
        new, old = now.levels, then.levels
        return new.shape != old.shape or bool(np.abs(new - old).max() > _UNSEEN_LEVELS)
    return now != then


def _fingerprint(file: h5py.File, entry: Record) -> Fingerprint:
    group = file[f"stimuli/{int(entry['number'])}"]
    description = read_json(group["description_json"])
    description.pop("drawn", None)  # No participant sees the AOIs.
    if design := description.get("design_sha256"):
        # Under this key, so that it differs from a page that is not shuffled.
        return {"picture_png": design}
    found = dict(_leaves("", description))

    def take(name: str, member: h5py.HLObject) -> None:
        if name == "picture_png":
            found[name] = _Picture(member[()].tobytes())
        elif isinstance(member, h5py.Dataset) and name != "description_json":
            found[name] = sha256(member[()].tobytes()).digest()

    group.visititems(take)
    return found


def _leaves(path: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(f"{path}/{key}", inner)
    else:
        yield path, value
