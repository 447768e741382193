"""From a catalog's keys in an experiment file to the stimulus that a screen shows."""

from collections.abc import Callable
from pathlib import Path

from gazeway.core.errors import GazewayError
from gazeway.core.view import Box
from gazeway.experiment.definition import CatalogConfig
from gazeway.experiment.mistakes import at
from gazeway.stimuli.catalog_layout import lay_out_catalog
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.files import local_path
from gazeway.stimuli.products import FaultyRows, read_products


def build_catalog(
    name: str, keys: CatalogConfig, folder: Path, viewport_px: Box, check: Callable[[CatalogStimulus], None]
) -> CatalogStimulus:
    with at("products"):
        table = local_path(folder / keys.products)
    with at("pictures"):
        pictures = folder / keys.pictures if keys.pictures else table.parent
        if not pictures.is_dir():
            raise GazewayError(
                f"There is no folder {pictures}. Give its path from the experiment file's folder."
            )
    with at("products"):
        faults = []
        try:
            products = read_products(table, pictures)
        except FaultyRows as error:
            if not error.placeable.items:
                raise
            products, faults = error.placeable, [str(error)]
        try:
            catalog = lay_out_catalog(name, products, viewport_px, keys.title)
            check(catalog)
        except GazewayError as error:
            faults.append(str(error))
        if faults:
            raise GazewayError("\n".join(faults))
    return catalog
