"""The entry in the table of matchers. It is light to import."""

from gazeway.core.gaze import Fixations
from gazeway.matching.route.evidence import Following, KnownLooks
from gazeway.matching.route.parameters import RouteParameters
from gazeway.matching.scene import Matches, Scene
from gazeway.matching.viewing import Viewing


def match_route(
    fixations: Fixations, scene: Scene, parameters: RouteParameters, viewing: Viewing | None = None
) -> Matches:
    """Match a trial that stands alone. `session.fit_session` matches all of a participant's together."""
    from gazeway.matching.route.session import fit_session

    viewing = Viewing.still(len(fixations)) if viewing is None else viewing
    known = KnownLooks.summed_up(viewing.accuracy_deg, viewing.offset_px, scene.screen)
    following = Following(0.0, fixations, scene, viewing)
    return fit_session([following], [known] if known else [], scene.screen, parameters).matches[0]
