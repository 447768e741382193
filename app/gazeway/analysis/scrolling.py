"""What scrolling adds to a trial on a picture: each fixation's place on the whole page."""

from dataclasses import dataclass

import numpy as np

from gazeway.analysis.aoi.drawn import Furniture
from gazeway.analysis.trials import TrialResult
from gazeway.core.arrays import Floats
from gazeway.core.navigation import ViewTrack
from gazeway.sessions.model import Session
from gazeway.stimuli.pictures import PictureStimulus


@dataclass(frozen=True, eq=False)
class PageResult(TrialResult):
    page: PictureStimulus
    track: ViewTrack

    @property
    def furniture(self) -> Furniture:
        return [*super().furniture, ("scroll bar", np.array(self.page.bar_px))]

    def to_first_view(self, xy_px: Floats) -> Floats:
        return self.track.to_first(self.fixations.middle_ms, xy_px)

    @property
    def first_view_px(self) -> Floats:
        xy_px = self.fixations.xy_px
        return np.where(self.track.first.holds(xy_px)[:, None], self.to_first_view(xy_px), np.nan)


def analyze_picture(common: TrialResult, picture: PictureStimulus, session: Session) -> TrialResult:
    if not picture.hidden_px:
        return common
    return PageResult(**vars(common), page=picture, track=ViewTrack(picture.view, common.trial.views))
