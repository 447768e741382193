"""What a fixation on a catalog was on, and the intervals that hold it."""

import numpy as np
from PySide6.QtGui import QColor, QPixmap
from PySide6.QtWidgets import QLabel

from gazeway.analysis.catalogs import CatalogResult
from gazeway.gui.analyze.model import Inspection
from gazeway.gui.analyze.panels.sheet import Candidate, FixationSheet, sheet_text
from gazeway.gui.analyze.replay.catalog_lanes import LEVEL_STYLES, interval_highlight, scale_title
from gazeway.gui.widgets import plain_label


class CatalogSheet(FixationSheet):
    hint = "its item and the intervals that hold it"
    result: CatalogResult

    def add_findings(self, inspection: Inspection) -> None:
        result, index = self.result, self.index
        if result.region[index] < 0:
            self.add("On no item", "heading", 12)
        else:
            region = result.catalog.regions[result.region[index]]
            item = result.catalog.items[region.item]
            self.add(f"{item.name}, {region.kind}", "heading", 12)
            self.add(" / ".join(item.category), "muted")
            self.add(item.caption)
        self.add("Intervals that hold it", "heading", 16)
        self.add("Point at one to see it on the catalog.", "muted")
        patterns = result.patterns[result.phase_index[index]]
        middle_ms = result.fixations.middle_ms[[index]]
        for scale, intervals in reversed(list(enumerate(patterns.levels))):
            holding = int(np.squeeze(intervals.index_at(middle_ms)))
            node = patterns.graph.nodes[intervals.node[holding]]
            swatch = QPixmap(12, 12)
            swatch.fill(QColor(LEVEL_STYLES[node.level][1]))
            candidate = Candidate(self.model, interval_highlight(result, patterns, scale, holding))
            candidate.row.addWidget(QLabel(pixmap=swatch))
            candidate.row.addWidget(sheet_text(node.name), 1)
            candidate.row.addWidget(plain_label(scale_title(patterns.scales_ms[scale]), "muted"))
            self.column.addWidget(candidate)
