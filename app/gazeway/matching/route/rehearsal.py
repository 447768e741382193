"""The process that compiles the search, by matching a few looks at a small map."""

import shutil
import time

from filelock import FileLock

from gazeway.matching.route.compiling import code_folder, finished_mark

# Another version's code may belong to an install that is still in use.
_KEPT_S = 30 * 24 * 3600


def rehearse() -> None:
    """Run every compiled function once, with the types that real matching gives it."""
    import numpy as np
    import shapely

    from gazeway.core.gaze import Fixations
    from gazeway.core.screen import Screen
    from gazeway.core.view import View
    from gazeway.matching.route.habits import TALLY
    from gazeway.matching.route.looks import Looks
    from gazeway.matching.route.parameters import RouteParameters
    from gazeway.matching.route.tracker_error import ErrorModel
    from gazeway.matching.route.trial import read_trial
    from gazeway.matching.route.verdicts import matches_of
    from gazeway.matching.scene import Scene
    from gazeway.matching.viewing import Viewing
    from gazeway.stimuli.maps import Layer
    from gazeway.stimuli.network import build_network

    lines = shapely.linestrings([[(0, 500), (500, 500)], [(500, 500), (1000, 500)]])
    names, box = np.array(["west", "east"], object), (0, 0, 1000, 1000)
    network = build_network([Layer("roads", "roads", np.asarray(lines), names, names, names)])
    scene, parameters = Scene(network, View(box, box), Screen()), RouteParameters()
    along = np.arange(100.0, 900, 80)
    xy_px, viewing = np.column_stack([along, np.full(len(along), 500)]), Viewing.still(len(along))
    looks = Looks.of(Fixations(3 * along, np.full(len(along), 200.0), xy_px), scene, viewing, 0)
    error = ErrorModel.of(parameters).fresh()
    reading = read_trial(looks, scene, parameters, error, np.zeros(TALLY), learns=True)
    matches_of(reading.opinions, looks.rows, scene, xy_px, xy_px, viewing)


def main() -> None:
    """Of several that start together, one compiles and the others wait for it."""
    folder = code_folder()
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not finished_mark().exists():
            rehearse()
            finished_mark().touch()
    for other in folder.parent.iterdir():
        if other != folder and other.stat().st_mtime < time.time() - _KEPT_S:
            shutil.rmtree(other, ignore_errors=True)


if __name__ == "__main__":
    main()
