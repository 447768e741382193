"""The line above the drawing, which stands in for a manual."""

from collections.abc import Sequence

from gazeway.gui.aois.canvas import AOICanvas, Tool
from gazeway.stimuli.aois import DrawnAOI
from gazeway.stimuli.catalogs import CatalogStimulus

_TOOLS: dict[Tool, str] = {
    "select": "Click an AOI, or drag around several. Shift+click adds one.",
    "rectangle": "Drag across what you want to measure. Shift makes a square.",
    "ellipse": "Drag across what you want to measure. Shift makes a circle.",
    "polygon": "Click each corner of what you want to measure.",
}


def hint(canvas: AOICanvas, chosen: Sequence[DrawnAOI]) -> str:
    """Say what the hand can do next."""
    if not canvas.name_box.isHidden():
        return "Type its name, and press Enter. Shapes of the same name are parts of one AOI."
    if canvas.corners_px:
        return "Click the next corner, or the first one to finish. Backspace takes one back."
    if not chosen:
        is_movable = canvas.surface is not None and canvas.surface.movable_map is not None
        first_view = " The dashed line is the participant's first view." * is_movable
        stimulus = canvas.surface and canvas.surface.stimulus
        if isinstance(stimulus, CatalogStimulus) and stimulus.design_sha256:
            return (
                f"{_TOOLS[canvas.tool]} This page is shuffled: a shape measures a place, whatever is in it."
            )
        return f"{_TOOLS[canvas.tool]} The wheel zooms, and the right button pans.{first_view}"
    if len(chosen) > 1:
        return "Drag them, or give them one group on the right. Esc lets go of them."
    corners = " A round handle adds a corner, and a right-click removes one." * (chosen[0].shape == "polygon")
    drawing = " Draw the next beside it, or press Esc to draw inside it." * (canvas.tool != "select")
    return f"Drag it or its handles, or use the arrow keys.{corners}{drawing}"
