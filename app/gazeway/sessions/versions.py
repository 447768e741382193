"""Whether the stimuli about to be shown are those that a folder's sessions saw."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import h5py

from gazeway.core.errors import GazewayError
from gazeway.sessions.filenames import unfinished
from gazeway.sessions.format.datasets import read_records
from gazeway.sessions.format.stimuli import stimulus_digest, write_stimuli
from gazeway.sessions.model import ShownStimulus
from gazeway.sessions.opening import open_session
from gazeway.sessions.reader import find_sessions
from gazeway.sessions.recovering.sources import read_header
from gazeway.sessions.writing.parts import open_part


def digests_of(stimuli: Mapping[str, ShownStimulus]) -> dict[str, bytes]:
    """By name, the digest that each stimulus would have in a session. A study tells versions apart by it."""
    with h5py.File(BytesIO(), "w") as file:
        write_stimuli(file, stimuli)
        return {entry["name"]: stimulus_digest(file, entry) for entry in read_records(file, "stimuli/index")}


def seen_otherwise(folder: Path, digests: Mapping[str, bytes]) -> dict[str, list[str]]:
    """For each stimulus of which a session in the folder holds another version, those participants."""
    files = [(open_session, path) for path in find_sessions(folder)]
    files += [(open_part, parts[0]) for parts in unfinished(folder).values()]
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for opened, path in files:
        with suppress(GazewayError), opened(path) as file:
            for entry in read_records(file, "stimuli/index"):
                if entry["name"] in digests and stimulus_digest(file, entry) != digests[entry["name"]]:
                    found[entry["name"]][read_header(file).participant] = None
    return {name: list(participants) for name, participants in found.items()}
