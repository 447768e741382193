"""A draft's stimuli for the AOI editor, which writes their AOIs into the experiment file."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from gazeway.core.errors import GazewayError
from gazeway.experiment.aois import aoi_entries, build_aois
from gazeway.experiment.arranging import stimulus_kinds
from gazeway.experiment.draft import Draft
from gazeway.experiment.loading import check_keys
from gazeway.experiment.restyling import in_effect
from gazeway.gui.aois.document import Drawn
from gazeway.gui.aois.surface import Surface
from gazeway.gui.design.preview import Setup, problem_text
from gazeway.gui.design.saving import near
from gazeway.gui.theme import STIMULUS_ICONS
from gazeway.rendering.displays import render_stimulus
from gazeway.stimuli.files import keeping_files


class DraftLibrary:
    home = "The AOIs become part of the study. The participant never sees them."
    writes = False

    def __init__(self, draft: Draft, setup: Setup) -> None:
        self._draft, self._still, self._setup = draft, draft.copy(), setup
        self._kinds = stimulus_kinds(draft.get())
        self.icons: Mapping[str, str] = {name: STIMULUS_ICONS[kind] for name, kind in self._kinds.items()}
        self.folder = near(draft)

    def load(self, stimulus: str) -> Surface:
        """The stimulus is made without its AOIs, so that one which lies off it can be mended here."""
        draft, setup, kind = self._still.copy(), self._setup, self._kinds[stimulus]
        try:
            keys = in_effect(draft.get(kind), stimulus) if kind == "maps" else draft.get(kind, stimulus)
            config = check_keys(draft.file, draft.text, {kind: {stimulus: keys}})
            draft.set((kind, stimulus), keys | {"aois": None})
            with keeping_files():
                bare = draft.stimulus(stimulus, setup.screen, setup.viewport_px)
            drawn = build_aois(bare, config.stimuli[stimulus].aois, draft.folder)
        except GazewayError as error:
            raise GazewayError(f'"{stimulus}" has a mistake to mend first. {problem_text(error)}') from None
        return Surface(
            replace(bare, drawn=drawn),
            setup.screen,
            partial(render_stimulus, bare, setup.screen, setup.markers),
        )

    def fixations_px(self, surface: Surface) -> None:
        return None

    def keep(self, changes: Mapping[str, Drawn], surfaces: Mapping[str, Surface]) -> None:
        """Write the AOIs into the draft, as one step.

        A table that held them is the user's own file, and stays as it is.
        """
        values = self._draft.get()
        for name, aois in changes.items():
            keys = values[self._kinds[name]][name]
            # Without the key, a map would have the AOIs of the one that it is like.
            keys["aois"] = aoi_entries(aois, surfaces[name].stimulus) or (False if "like" in keys else None)
        self._draft.replace(values)
