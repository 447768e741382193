"""From a catalog's keys in an experiment file to the stimulus that a screen shows."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from gazeway.core.errors import GazewayError
from gazeway.core.view import Box
from gazeway.experiment.catalog_config import CatalogConfig
from gazeway.experiment.mistakes import at
from gazeway.stimuli.catalog_cards import Card
from gazeway.stimuli.catalog_layout import lay_out_catalog
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.files import local_path
from gazeway.stimuli.product_table import ProductSelection
from gazeway.stimuli.products import FaultyRows, Products, read_products


def selections(keys: CatalogConfig) -> Iterator[tuple[str, ProductSelection]]:
    """What is read of the table: under "" for everyone, and then for each condition with its own page."""
    varied = [column for columns in keys.condition_columns.values() for column in columns]
    usual_sheet = keys.sheet or next(iter(keys.condition_sheets.values()), None)
    for condition in ["", *keys.conditions]:
        sheet = keys.condition_sheets.get(condition, usual_sheet)
        substitutes = keys.condition_columns.get(condition, {})
        yield (
            condition,
            ProductSelection(
                sheet, keys.show or (), keys.stars, substitutes, varied, bool(keys.decimal_comma)
            ),
        )


def build_catalog(
    name: str, keys: CatalogConfig, folder: Path, viewport_px: Box, check: Callable[[CatalogStimulus], None]
) -> CatalogStimulus:
    """Lay out a catalog in the table's order, with its conditions' pages. One error lists all faults."""
    with at("products"):
        table = local_path(folder / keys.products)
    with at("pictures"):
        pictures = folder / keys.pictures if keys.pictures else table.parent
        if not pictures.is_dir():
            raise GazewayError(
                f"There is no folder {pictures}. Give its path from the experiment file's folder."
            )
    with at("products"):
        faults, products, pages = list[str](), dict[str, Products](), {}
        for condition, selection in selections(keys):
            try:
                products[condition] = read_products(table, pictures, selection)
            except FaultyRows as error:
                if not error.placeable.items:
                    raise
                products[condition] = error.placeable
                faults += str(error).splitlines()
        # Regions of other sizes would confound the conditions.
        card = Card.of([column for each in products.values() for column in each.columns])
        for condition, each in products.items():
            try:
                own_card = card if _kinds(each) == _kinds(*products.values()) else Card.of(each.columns)
                pages[condition] = _page(name, keys, each, own_card, viewport_px)
                check(pages[condition])
            except GazewayError as error:
                faults += str(error).splitlines()
        if faults:
            raise GazewayError("\n".join(dict.fromkeys(faults)))
    return replace(pages.pop(""), by_condition=pages)


def _kinds(*products: Products) -> set[str]:
    return {column.name for each in products for column in each.columns}


def _page(
    name: str, keys: CatalogConfig, products: Products, card: Card, viewport_px: Box
) -> CatalogStimulus:
    has_categories = all(item.category for item in products.items)
    if not has_categories and (keys.style == "panels" or keys.shuffle == "within-categories"):
        remedy = "choose the grid" if keys.style == "panels" else "shuffle freely"
        raise GazewayError(f'The products have no categories. Add a column "category", or {remedy}.')
    suits_grid = keys.show or keys.per_row or keys.shuffle == "freely" or not has_categories
    grid = keys.style == "grid" if keys.style else bool(suits_grid)
    page = lay_out_catalog(
        name, products, viewport_px, keys.title, grid=grid, per_row=keys.per_row, card=card
    )
    return page if keys.shuffle == "never" else replace(page, design_sha256=_design(page, keys))


def _design(page: CatalogStimulus, keys: CatalogConfig) -> str:
    """A digest of all that a participant sees, but for which product stands where."""
    seen = [
        [keys.shuffle, page.title, page.viewport_px, list(page.panels_px.items())],
        [(item.name, item.category, item.caption) for item in page.items],
        [(region.kind, region.box_px) for region in page.regions],
        [(column.role, column.texts) for column in page.columns],
        [sha256(picture).hexdigest() for picture in page.pictures],
    ]
    return sha256(repr(seen).encode()).hexdigest()
