"""Copy a study with all its stimuli into one folder, which runs on any computer."""

import shutil
from functools import partial
from pathlib import Path

from gazeway.core.errors import GazewayError
from gazeway.core.files import check_folder, draft_folder, explaining_disk_errors
from gazeway.core.held_files import when_free
from gazeway.experiment.catalogs import selections
from gazeway.experiment.draft import Draft, named_files
from gazeway.experiment.loading import check_keys
from gazeway.stimuli.files import companions, local_path
from gazeway.stimuli.products import picture_files


class _Shelf:
    """Where each file goes. A layer is named after its file, so a namesake gets a folder, not a new name."""

    def __init__(self) -> None:
        self.copies: dict[Path, Path] = {}
        self._sources: dict[tuple[int, str], Path] = {}

    def put(self, source: Path, files: list[Path]) -> str:
        """`files` lie beside `source`, or in it."""
        # All with one stem keep together, or one could take another's .prj file for its own.
        number, stem = 1, source.name.casefold().partition(".")[0]
        while self._sources.setdefault((number, stem), source.parent) != source.parent:
            number += 1
        folder = Path("stimuli" if number == 1 else f"stimuli-{number}")
        self.copies |= {folder / file.relative_to(source.parent): file for file in files}
        return (folder / source.name).as_posix()


def pack_study(draft: Draft, folder: Path) -> Path:
    """Returns the packed experiment file. `folder` is new or empty, and is filled whole or not at all."""
    draft.experiment()
    folder = folder.resolve()
    check_folder(folder)
    with explaining_disk_errors(f"The study cannot be packed into {folder}", "Choose another place."):
        if folder.exists() and any(folder.iterdir()):
            raise GazewayError(f"{folder} is not empty. Choose a new or empty folder.")
        packed, copies = _gather(draft)
        folder.mkdir(parents=True, exist_ok=True)
        with draft_folder(folder) as staging:
            for target, source in copies.items():
                (staging / target).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, staging / target)
            (staging / draft.file.name).write_text(packed.text, "utf-8")
            for each in list(staging.iterdir()):
                when_free(partial(each.rename, folder / each.name))
    return folder / draft.file.name


def files_of(draft: Draft) -> list[Path]:
    """Every file that the study's stimuli are made from."""
    return list(_gather(draft)[1].values())


def _gather(draft: Draft) -> tuple[Draft, dict[Path, Path]]:
    def found(path_text: str) -> Path:
        path = local_path(draft.file_at(path_text))
        return path.resolve() if path.is_dir() else path.parent.resolve() / path.name

    values, shelf = draft.get(), _Shelf()
    for name, catalog in values.get("catalogs", {}).items():
        config = check_keys(draft.file, draft.text, {"catalogs": {name: catalog}}).catalogs[name]
        table = found(catalog["products"])
        pictures = found(catalog["pictures"]) if "pictures" in catalog else table.parent
        files = [file for _, each in selections(config) for file in picture_files(table, pictures, each)]
        catalog["products"] = shelf.put(table, [table])
        catalog["pictures"] = shelf.put(pictures, files)
    for keys, key in named_files(values):
        if key in ("products", "pictures"):
            continue
        source = found(keys[key])
        inside = [each for each in source.rglob("*") if each.is_file()]
        keys[key] = shelf.put(source, inside if source.is_dir() else [source, *companions(source)])
    packed = draft.copy()
    packed.replace(values)
    return packed, shelf.copies
