"""The keys of a catalog and of a picture. docs/product-tables.md and experiments.md say what each means."""

# ruff: noqa: RUF012  (pydantic copies a default)

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from gazeway.experiment.fields import FilePath, Name, Names, StimulusConfig, fault, one_or_more
from gazeway.stimuli.catalogs import MAX_SHOWN_COLUMNS, CatalogStyle

Shuffle = Literal["never", "freely", "within-categories"]


def _shuffle(value: object) -> object:
    if isinstance(value, bool):
        return "freely" if value else "never"
    word = "-".join(str(value).lower().replace("_", " ").split())
    if word not in ("never", "freely", "within-categories"):
        raise fault('Write true, false or "within-categories".')
    return word


class CatalogConfig(StimulusConfig):
    products: FilePath
    sheet: Name | None = None
    pictures: FilePath | None = None
    title: Annotated[str, Field(max_length=200)] = ""
    show: Annotated[list[Name], one_or_more, Field(min_length=1, max_length=MAX_SHOWN_COLUMNS)] | None = None
    stars: Names = []
    decimal_comma: bool | None = None
    style: CatalogStyle | None = None
    per_row: Annotated[int, Field(ge=1, le=100)] | None = None
    shuffle: Annotated[Shuffle, BeforeValidator(_shuffle)] = "never"
    # By condition: its sheet, and for a column the one that takes its place.
    condition_sheets: Annotated[dict[Name, Name], Field(max_length=100)] = {}
    condition_columns: Annotated[dict[Name, dict[Name, Name]], Field(max_length=100)] = {}

    @property
    def conditions(self) -> list[str]:
        """Those that see a page of their own."""
        with_columns = (condition for condition, columns in self.condition_columns.items() if columns)
        return list(dict.fromkeys([*self.condition_sheets, *with_columns]))

    @model_validator(mode="after")
    def _suits_panels(self) -> Self:
        if self.style == "panels" and self.shuffle == "freely":
            raise fault(
                "A product cannot leave its category's panel. Shuffle within categories, or choose the grid."
            )
        if self.style == "panels" and self.per_row:
            raise fault('Panels choose their own rows. Remove "per_row", or choose the grid.')
        return self


class PictureConfig(StimulusConfig):
    path: FilePath
    scroll: bool = False
