"""The keys of an experiment file. docs/experiments.md, maps.md and aois.md say what each means."""

# ruff: noqa: RUF012  (pydantic copies a default)

from typing import Annotated, Any, Literal

from pydantic import (
    Field,
)

from gazeway.core.errors import suggest
from gazeway.core.wording import Wording
from gazeway.experiment.catalog_config import CatalogConfig, PictureConfig
from gazeway.experiment.fields import (
    AOIConfig,
    Name,
    Names,
    Number,
    Table,
    Text,
    one_or_more,
    short_for,
)
from gazeway.experiment.map_config import MAP_TABLES, MapConfig, Maps
from gazeway.experiment.procedure_config import PROCEDURE_TABLES, Language, ProcedureConfig, Texts, WayConfig

MAX_TRIALS = 2000
STIMULUS_KINDS = "maps", "catalogs", "pictures"

Order = Literal["fixed", "shuffled", "latin-square"]


class TrialConfig(ProcedureConfig):
    stimulus: Name
    name: Name | None = None
    instructions: Text = ""
    conditions: Names = []
    target: Name | None = None
    way: WayConfig | None = None


Trials = Annotated[
    list[Annotated[TrialConfig, short_for("stimulus")]],
    one_or_more,
    Field(min_length=1, max_length=MAX_TRIALS),
]


class BlockConfig(ProcedureConfig):
    trials: Trials
    name: Annotated[str, Field(max_length=200)] = ""
    practice: bool = False
    order: Order | None = None
    instructions: Text = ""
    break_s: Annotated[Number, Field(ge=0, le=3600)] | None = None
    conditions: Names = []


class ValidationConfig(Table):
    before: bool = True
    after: bool = True
    between: bool = False


class ExperimentConfig(ProcedureConfig):
    maps: Maps = {}
    catalogs: Annotated[dict[Name, CatalogConfig], Field(max_length=500)] = {}
    pictures: Annotated[dict[Name, Annotated[PictureConfig, short_for("path")]], Field(max_length=500)] = {}
    title: Name | None = None
    welcome: Text = ""
    closing: Text | None = None
    language: Language = "en"
    texts: Texts = {}
    seed: Annotated[int, Field(strict=True)] = 1
    conditions: Names = []
    fixations: Literal["adaptive", "box"] = "adaptive"
    order: Order = "fixed"
    validation: ValidationConfig = ValidationConfig()
    trials: Trials | None = None
    blocks: Annotated[list[BlockConfig], one_or_more, Field(min_length=1, max_length=200)] | None = None

    @property
    def stimuli(self) -> dict[str, MapConfig | CatalogConfig | PictureConfig]:
        return {**self.maps, **self.catalogs, **self.pictures}

    @property
    def wording(self) -> Wording:
        return Wording(self.language, tuple(self.texts.items()))

    def place_of(self, stimulus: str) -> tuple[str, str]:
        return next(kind for kind in STIMULUS_KINDS if stimulus in getattr(self, kind)), stimulus

    @property
    def all_blocks(self) -> list[BlockConfig]:
        """The study's blocks.

        Without blocks the trials are one, and without trials each stimulus is shown once.
        """
        trials = self.trials or [TrialConfig(stimulus=name) for name in self.stimuli]
        return self.blocks or [BlockConfig(trials=trials)]


_TABLES: dict[Any, type[Table]] = {
    **MAP_TABLES,
    "catalogs": CatalogConfig,
    "pictures": PictureConfig,
    "aois": AOIConfig,
    **PROCEDURE_TABLES,
    "trials": TrialConfig,
    "blocks": BlockConfig,
    "validation": ValidationConfig,
}


def unknown_key(place: tuple[str | int, ...]) -> str:
    """What to tell a user about the key at `place`, which its table does not have."""
    *parents, key = (part for part in place if isinstance(part, str))
    table: type[Table] = ExperimentConfig
    if parents:
        table = _TABLES[parents[0] if parents[0] in STIMULUS_KINDS and len(parents) == 2 else parents[-1]]
    if key in ("phases", "factors", "pages") and table in (MapConfig, CatalogConfig, PictureConfig):
        return f'"{key}" do not belong here. Give them to a trial or a block, or at the top of the file.'
    if key in ("target", "way"):
        return f'"{key}" does not belong here. Give it to a trial, under its [[trials]].'
    if key == "aois":
        return '"aois" do not belong here. Give them to a stimulus, such as under its [pictures.NAME].'
    if key == "pan_zoom":
        return '"pan_zoom" does not belong here. Give it to a map, under its [maps.NAME].'
    if key in ExperimentConfig.model_fields:
        return f'"{key}" does not belong here. Move it to the top of the file, above the first [heading].'
    return f'There is no key "{key}". {suggest(key, table.model_fields)}'
