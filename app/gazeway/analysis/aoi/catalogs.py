"""A catalog's own AOIs: regions, items, categories, kinds of region, and its attributes' values."""

import numpy as np
import pandas as pd

from gazeway.analysis.aoi.model import Level, attribute_frame, placed
from gazeway.stimuli.catalogs import CatalogStimulus


def catalog_levels(catalog: CatalogStimulus) -> list[Level]:
    """The parts are the catalog's regions."""
    owner = np.array([region.item for region in catalog.regions])
    kinds = pd.Series([region.kind for region in catalog.regions], dtype=str)
    names = [item.name for item in catalog.items]
    widest = [item.widest_category for item in catalog.items]
    # To the tables that maps and catalogs share, an item is a feature whose id is its name.
    columns = dict.fromkeys(("aoi", "item", "feature_id", "feature_name"), names)
    of_items = pd.DataFrame(columns | {"parent": widest, "category": widest} | placed(catalog.item_boxes_px))
    attributes = attribute_frame(pd.DataFrame([dict(item.attributes) for item in catalog.items]))
    items = Level("item", "own", of_items, owner, attributes)

    own = of_items.take(owner).reset_index(drop=True)
    of_regions = own[["item", "category"]].assign(
        aoi=own["item"] + ", " + kinds,
        parent=own["item"],
        region=kinds,
        **placed(catalog.boxes_px, own["position"]),
    )
    regions = Level("region", "own", of_regions, np.arange(len(owner)))
    by_category, by_kind = items.grouped("category", widest, "category"), regions.grouped("attribute", kinds)
    return [regions, items, by_category, by_kind, *items.by_attributes()]
