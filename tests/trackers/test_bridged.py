"""What holds for every maker's library that runs in a process of its own."""

import ast
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from gazeway import trackers
from gazeway.core.errors import GazewayError
from tests.support.drivers import EMULATED, build, listening


@pytest.fixture(params=["tobii", "eyelink"])
def device(request):
    with EMULATED[request.param].make() as emulator:
        yield emulator


def test_a_process_that_dies_is_restarted(device):
    with listening(build(device.spec)) as heard:
        heard.fresh()
        os.kill(device.pids[0], signal.SIGTERM)
        heard.until(lambda: len(device.pids) == 2)
        heard.fresh()
        assert not heard.jumps


def test_the_process_ends_when_its_parent_is_killed(device):
    script = (
        "import sys; from tests.support.drivers import build;"
        "tracker = build(sys.argv[1]); tracker.open(); print(flush=True); input()"
    )
    command, root = [sys.executable, "-c", script, device.spec], Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        assert device.clients
        parent.kill()
    deadline_s = time.monotonic() + 20
    while device.clients:
        assert time.monotonic() < deadline_s
        time.sleep(0.01)


@pytest.mark.parametrize(
    "content", [None, '"""Another package of the same name."""', "import os; os._exit(3)"]
)
def test_a_python_without_the_library_says_what_to_install(device, content):
    if content is None:
        device.library.file.unlink()
    else:
        device.library.file.write_text(content)
    with pytest.raises(GazewayError, match=r"tobii-research==1\.11\.0|SR Research's pylink"):
        build(device.spec).open()


@pytest.mark.parametrize("name", ["tobii", "eyelink://127.0.0.1"])
def test_a_python_that_is_not_there(name, tmp_path):
    with pytest.raises(GazewayError, match="There is no program"):
        build(f"{name}?python={tmp_path / 'python'}").open()


@pytest.mark.parametrize("script", ["bridged/child.py", "tobii/bridge.py", "eyelink/bridge.py"])
def test_what_runs_there_is_python_3_10_and_stands_alone(script):
    tree = ast.parse((Path(trackers.__file__).parent / script).read_bytes(), feature_version=(3, 10))
    modules = {node.module for node in tree.body if isinstance(node, ast.ImportFrom)}
    modules |= {name.name for node in tree.body if isinstance(node, ast.Import) for name in node.names}
    assert modules <= sys.stdlib_module_names
