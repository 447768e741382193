import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from gazeway.core.progress import Cancelled, listening
from gazeway.core.screen import Screen
from gazeway.experiment.loading import load_experiment, prepare_stimuli
from gazeway.matching.route import compiling, rehearsal
from gazeway.recording.watching import warm_up
from tests.support.studies import write_study

REHEARSED = """
import gc
from numba.core.dispatcher import Dispatcher
from gazeway.matching.route import compiling, live, matcher, parameters, rehearsal
from tests.support.networks import fixations_at, scene_of

def versions():
    return sum(len(each.signatures) for each in gc.get_objects() if isinstance(each, Dispatcher))

compiling.wait_until_compiled()
rehearsal.rehearse()
before, scene = versions(), scene_of({"a": [(0, 300), (600, 300)], "b": [(600, 300), (600, 900)]})
looks = fixations_at([(100 + 40 * step, 300) for step in range(12)])
matcher.match_route(looks, scene, parameters.RouteParameters())
follower = live.LiveMatcher(scene)
for xy_px in looks.xy_px:
    follower.add(xy_px)
follower.flush()
assert versions() == before > 0
"""


@pytest.fixture
def nothing_compiled(tmp_path, monkeypatch):
    """Gives the stand-in for `start_module`, whose process runs for ever."""
    start = Mock(return_value=Mock(poll=lambda: None))
    monkeypatch.setattr(compiling, "start_module", start)
    monkeypatch.setattr(compiling, "_compiler", None)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "caches"))
    caches = compiling.code_folder, compiling._can_keep
    for each in caches:
        each.cache_clear()
    yield start
    for each in caches:
        each.cache_clear()


def test_the_rehearsal_leaves_nothing_for_real_matching_to_compile():
    subprocess.run([sys.executable, "-c", REHEARSED], check=True, timeout=600)


def test_of_two_that_start_together_one_compiles_and_old_code_goes(nothing_compiled, monkeypatch):
    old, recent = (compiling.code_folder().with_name(name) for name in ("old", "recent"))
    for folder in (old, recent):
        folder.mkdir(parents=True)
    os.utime(old, (1e9, 1e9))
    monkeypatch.setattr(rehearsal, "rehearse", rehearse := Mock(side_effect=lambda: time.sleep(0.1)))
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: rehearsal.main(), range(2)))
    compiling.wait_until_compiled()
    assert (rehearse.call_count, nothing_compiled.call_count) == (1, 0)
    assert (old.exists(), recent.exists()) == (False, True)


def test_with_nowhere_to_keep_the_code_it_is_compiled_in_place(nothing_compiled, tmp_path):
    (tmp_path / "caches").touch()
    compiling.wait_until_compiled()
    assert compiling.compiled(lambda number: number + 1)(1) == 2
    assert not nothing_compiled.called


def test_a_session_does_not_wait_for_the_compiler(tmp_path, request):
    stimuli = prepare_stimuli(load_experiment(write_study(tmp_path)), Screen()).values()
    assert all(each.route for each in stimuli)
    # Loaded first, so that its functions keep the usual folder for other tests.
    import gazeway.analysis.live  # noqa: F401

    start = request.getfixturevalue("nothing_compiled")
    heard = []

    def give_up(step, _share):
        heard.append(step)
        raise Cancelled

    with listening(give_up):
        warm_up(stimuli, Screen())
    assert start.call_args.kwargs == {"in_background": True}
    assert compiling.is_compiling() and not heard
