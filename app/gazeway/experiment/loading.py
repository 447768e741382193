"""Read an experiment file, and find its mistakes before a participant sits down."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from tomlkit.exceptions import ParseError, TOMLKitError

from gazeway.core.errors import GazewayError, suggest
from gazeway.core.progress import reporting
from gazeway.core.screen import Screen
from gazeway.core.view import Box
from gazeway.experiment.catalog_config import CatalogConfig, PictureConfig
from gazeway.experiment.definition import ExperimentConfig
from gazeway.experiment.mistakes import Mistake, at, from_pydantic, report
from gazeway.experiment.rewriting import toml_values
from gazeway.experiment.trials import find_mistakes
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.displays import Stimulus
from gazeway.stimuli.pictures import PictureStimulus, read_picture

MAX_BYTES = 500_000


@dataclass(frozen=True)
class Experiment:
    path: Path
    text: str
    keys: ExperimentConfig

    @property
    def title(self) -> str:
        return self.keys.title or self.path.stem


def load_experiment(path: Path | str) -> Experiment:
    """Check all that can be checked without opening the stimuli's files."""
    path = Path(path).absolute()
    return parse_experiment(path, read_text(path))


def parse_experiment(path: Path, text: str) -> Experiment:
    """The experiment that `text` would be if it were saved at `path`."""
    keys = check_keys(path, text, parse_toml(path, text))
    if mistakes := [*find_mistakes(keys), *_catalog_mistakes(keys)]:
        raise report(path, text, mistakes)
    return Experiment(path, text, keys)


def _catalog_mistakes(keys: ExperimentConfig) -> Iterator[Mistake]:
    """Find where a catalog's conditions are not the study's."""
    for name, catalog in keys.catalogs.items():
        for key in ("condition_sheets", "condition_columns"):
            for condition in (each for each in getattr(catalog, key) if each not in keys.conditions):
                remedy = suggest(condition, keys.conditions) if keys.conditions else "Give the study one."
                yield Mistake(("catalogs", name, key), f'There is no condition "{condition}". {remedy}')
        lacking = [each for each in keys.conditions if each not in catalog.condition_sheets]
        if catalog.condition_sheets and lacking and not catalog.sheet:
            yield Mistake(
                ("catalogs", name, "condition_sheets"),
                f'The condition "{lacking[0]}" has no sheet. Give it one, or name a "sheet" for all others.',
            )


def parse_toml(path: Path, text: str) -> dict[str, Any]:
    try:
        return toml_values(text)
    except TOMLKitError as error:
        raise _syntax_error(path, text, error) from None


def check_keys(path: Path, text: str, values: dict[str, Any]) -> ExperimentConfig:
    try:
        return ExperimentConfig.model_validate(values)
    except ValidationError as error:
        raise report(path, text, from_pydantic(error)) from None


def prepare_stimuli(
    experiment: Experiment,
    screen: Screen,
    viewport_px: Box | None = None,
    check_catalog: Callable[[CatalogStimulus, Screen], None] | None = None,
    names: Collection[str] | None = None,
) -> dict[str, Stimulus]:
    """The stimuli in `names`, or else all that trials show, laid out for `screen` or for a part of it.

    `check_catalog` raises for what only drawing can tell, and is reported with the other mistakes.
    """
    from gazeway.experiment.aois import with_aois
    from gazeway.experiment.catalogs import build_catalog
    from gazeway.experiment.maps import MapBuilder  # loads GDAL and PROJ
    from gazeway.experiment.tasks import task_mistakes

    shown = {trial.stimulus for block in experiment.keys.all_blocks for trial in block.trials}
    folder = experiment.path.parent
    viewport_px = viewport_px or screen.box_px
    maps = MapBuilder(folder, screen, viewport_px, experiment.keys.language)

    def check(catalog: CatalogStimulus) -> None:
        if check_catalog:
            check_catalog(catalog, screen)

    stimuli: dict[str, Stimulus] = {}
    mistakes = []
    wanted = [
        each for each in experiment.keys.stimuli.items() if each[0] in (shown if names is None else names)
    ]
    for name, keys in reporting("Reading the stimuli", wanted):
        place = experiment.keys.place_of(name)
        try:
            with at(*place):
                if isinstance(keys, CatalogConfig):
                    if keys.decimal_comma is None:
                        has_comma = experiment.keys.wording.decimal_mark == ","
                        keys = keys.model_copy(update={"decimal_comma": has_comma})
                    stimuli[name] = build_catalog(name, keys, folder, viewport_px, check)
                elif isinstance(keys, PictureConfig):
                    picture = read_picture(folder / keys.path)
                    stimuli[name] = page = PictureStimulus(name, viewport_px, picture, scroll=keys.scroll)
                    page.check_page()
                elif missing := maps.missing_files(keys):
                    mistakes += [Mistake((*place, *mistake.place), str(mistake)) for mistake in missing]
                else:
                    stimuli[name] = maps.build(name, keys)
                if keys.aois and name in stimuli:
                    stimuli[name] = with_aois(stimuli[name], keys.aois, folder, screen)
        except Mistake as mistake:
            mistakes.append(mistake)
    if names is None:
        mistakes += task_mistakes(experiment.keys, stimuli, screen)
    if mistakes:
        raise report(experiment.path, experiment.text, mistakes)
    return stimuli


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise GazewayError(
                f"{path} is larger than an experiment file can be ({MAX_BYTES // 1000} kB). "
                "Choose the study's .toml file."
            )
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise GazewayError(
            f"{path} cannot be read: {error.strerror}. Choose the study's .toml file."
        ) from None
    except UnicodeDecodeError:
        raise GazewayError(
            f"{path} is not UTF-8 text. If it is the experiment file, save it again with the encoding UTF-8."
        ) from None


def _syntax_error(path: Path, text: str, error: TOMLKitError) -> GazewayError:
    cause = re.sub(r"\.? at line \d+ col \d+$", "", str(error)).rstrip(".")
    if "already exists" in cause:
        # tomlkit notices only at the table's end, so its line would mislead.
        return GazewayError(f"{path}: {cause}. Give each key and each [heading] once.")
    if not isinstance(error, ParseError):
        return GazewayError(f"{path}: {cause}. Check its [headings].")
    line = "".join(text.split("\n")[error.line - 1 : error.line])
    if "\\" in line:
        remedy = (
            "In double quotes a backslash has a special meaning. Write paths with /, as in maps/town.shp."
        )
    elif re.search("= *[“”„‘’]", line):
        remedy = 'Use straight quotes ("), not those of a word processor.'
    elif re.search(r"= *\d+[,:]\d", line):
        remedy = "Write numbers as 2.5 or 25000, with no comma or colon."
    else:
        remedy = "Check here and just above that text is in quotes, brackets close and commas part a list."
    return GazewayError(f"{path}, line {error.line}: This is not valid TOML ({cause}). {remedy}")
