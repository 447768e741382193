"""main.py's first installation, with a pip that says what the real one does."""

import platform
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gazeway.trackers import link

MAIN = Path(__file__).parents[1] / "main.py"
NO_WHEEL = "ERROR: No matching distribution found for fiona>=1.10\n"
OFFLINE = "WARNING: Retrying (Retry(total=4)) after connection broken by 'NewConnectionError'\n" + NO_WHEEL
LONG_PATH = (
    "ERROR: Could not install packages due to an OSError: [Errno 2] No such file or directory: 'C:\\\\a'\n"
    "HINT: This error might have occurred since this system does not have Windows Long Path support enabled."
)


@pytest.fixture
def failing_install(tmp_path, monkeypatch):
    install = runpy.run_path(str(MAIN))["install_project"]
    install.__globals__.update(VENV=tmp_path, VENV_PYTHON=Path(sys.executable), succeeds=lambda *_: True)
    run = subprocess.run

    def fail_with(pip_says):
        def pip(command, **options):
            if "pip" not in command:
                return run(command, **options)
            assert command[command.index("--only-binary") + 1] == ":all:"
            return subprocess.CompletedProcess(command, 1, pip_says)

        monkeypatch.setattr(subprocess, "run", pip)
        with pytest.raises(SystemExit) as end:
            install("")
        assert not list(tmp_path.iterdir())
        assert str(end.value).startswith(pip_says)
        return str(end.value).splitlines()[-1]

    return fail_with


def test_a_missing_wheel_names_the_package_and_the_platform(failing_install):
    message = failing_install(NO_WHEEL)
    assert "build of fiona for" in message
    assert f"on {platform.machine()} (Python 3.{sys.version_info.minor}," in message


@pytest.mark.parametrize(
    ("pip_says", "cause"),
    [
        (OFFLINE, "Check the connection"),
        (LONG_PATH, "is too long"),
        ("OSError: [Errno 28] No space left on device", "disk is full"),
        ("ERROR: ResolutionImpossible", "no ready-made build"),
        ("OSError: [WinError 5] Access is denied", "reason above"),
    ],
)
def test_a_failed_installation_names_its_own_cause(failing_install, pip_says, cause):
    message = failing_install(pip_says)
    assert cause in message
    assert ("connection" in message) == (pip_says == OFFLINE)


def test_a_second_start_waits_while_the_first_installs_and_goes_on_if_that_is_killed(tmp_path):
    shutil.copy(MAIN, tmp_path)
    slow_install = (
        "import main; main.install_project = lambda _: (main.say('installing'), input()); "
        "main.main(['install', 'lsl'])"
    )

    def start():
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, "-c", slow_install], cwd=tmp_path, **pipes)

    with start() as first:
        assert first.stderr.readline() == "installing\n"
        with start() as second:
            assert second.stderr.readline().startswith("Waiting for another main.py")
            first.kill()
            assert second.communicate("\n", timeout=60)[1] == "installing\n"
            assert second.returncode == 0


def test_the_installed_window_names_a_python_with_a_console_for_pip(monkeypatch):
    monkeypatch.setattr(link, "IS_CHECKOUT", False)
    monkeypatch.setattr(sys, "executable", r"C:\Zoë M\Gazeway\python\pythonw.exe")
    assert link.install_command("lsl").startswith(
        r'"C:\Zoë M\Gazeway\python\python.exe" -m pip install "pylsl'
    )
