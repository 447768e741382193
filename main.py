"""`python main.py ARGS` is `gazeway ARGS`; `python main.py test` runs the tests.

`python main.py install EXTRA` adds the package that a tracker needs.

On first use it installs Gazeway into `.venv`. It uses the standard library alone, and only syntax
that an old Python can read, so that it can tell the user which Python to get.
"""

from __future__ import annotations

import errno
import hashlib
import os
import platform
import re
import runpy
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
VENV_PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# Beside .venv, which is emptied when it is made.
LOCK = ROOT / ".venv.lock"
SUPPORTED = ("3.13", "3.12", "3.11")
TRACKER_EXTRAS = ("pupil", "neon", "lsl", "eyelink")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def succeeds(*command: str | Path) -> bool:
    """Run a set-up step, keeping standard output free for the command's result."""
    return subprocess.call(command, stdout=sys.stderr, stdin=subprocess.DEVNULL) == 0


def try_lock(descriptor: int) -> bool:
    """Lock a file until it is closed or this process ends. False if another process has it."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EAGAIN):
            return False
        raise
    return True


@contextmanager
def alone() -> Iterator[None]:
    """Wait until no other main.py is installing, and keep the others waiting meanwhile."""
    with ExitStack() as held:
        # A read-only folder, or a drive that has no locks, is no reason not to start.
        with suppress(OSError):
            descriptor = held.enter_context(LOCK.open("a")).fileno()
            if not try_lock(descriptor):
                say("Waiting for another main.py, which is setting up Gazeway.")
                while not try_lock(descriptor):
                    time.sleep(0.2)
        yield


def supported_python() -> list[str]:
    candidates = [[sys.executable]]
    for version in SUPPORTED:
        candidates += [[f"python{version}"], ["py", f"-{version}"]]
    for command in candidates:
        if shutil.which(command[0]):
            ask = [*command, "-c", "import sys; print('%d.%d' % sys.version_info[:2])"]
            if subprocess.run(ask, capture_output=True, text=True).stdout.strip() in SUPPORTED:
                return command
    sys.exit(
        f"Gazeway needs Python {SUPPORTED[-1]} to {SUPPORTED[0]}, and this is {sys.version.split()[0]}. "
        f"Install Python {SUPPORTED[0]} from https://www.python.org/downloads/ and run this command again."
    )


def install_project(extra: str) -> None:
    """Install into `.venv`, unless it already holds what today's pyproject.toml asks for."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = VENV / f"installed-{extra or 'gazeway'}"
    if VENV_PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    say(f"Setting up Gazeway in {VENV}. This takes a minute or two, once.")
    usable = VENV_PYTHON.exists() and succeeds(VENV_PYTHON, "-c", "import pip")
    if not usable and not succeeds(*supported_python(), "-m", "venv", "--clear", VENV):
        sys.exit(
            f"Could not create {VENV}. On Debian or Ubuntu, first run: sudo apt-get install python3-venv"
        )
    project = f"{ROOT}[{extra}]" if extra else str(ROOT)
    # Wheels only: compiling GDAL or LLVM fails late and obscurely, where an older wheel would do.
    options = ["-q", "--disable-pip-version-check", "--only-binary", ":all:"]
    pip = subprocess.run(
        [str(VENV_PYTHON), "-m", "pip", "install", *options, "-e", project],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if pip.returncode:
        sys.exit(f"{pip.stdout}\nThe installation failed. {remedy(pip.stdout)}")
    # Now, so that the first match need not wait for it. Should this fail, that match tries again.
    succeeds(VENV_PYTHON, "-m", "gazeway.matching.route.rehearsal")
    # Or a plain start would install again, under a Gazeway that runs.
    for each in (stamp, VENV / "installed-gazeway"):
        each.write_text(wanted)


def remedy(pip_said: str) -> str:
    """Why pip failed, and what to do about it."""
    if re.search(r"Long Path|WinError 206|name too long", pip_said):
        return f"The path of {ROOT} is too long. Move the folder to a shorter one and run this again."
    if re.search(r"No space left|Errno 28|WinError 112", pip_said):
        return "The disk is full. Gazeway needs about 2 GB."
    # Before the next, since pip also finds no wheel when it reaches no server.
    if re.search(r"Retrying|ConnectionError|ProxyError|SSLError|timed out", pip_said):
        return "Check the connection and run this again."
    lacking = re.search(r"No matching distribution found for ([\w.-]+)", pip_said)
    if lacking or "ResolutionImpossible" in pip_said:
        package = lacking[1] if lacking else "one of the packages"
        return (
            f"pip found no ready-made build of {package} for {this_platform()}. "
            "docs/installing.md lists the systems that have them all."
        )
    return "pip gives the reason above."


def this_platform() -> str:
    system = f"macOS {platform.mac_ver()[0]}" if platform.system() == "Darwin" else platform.system()
    ask = "import sys, sysconfig; print('Python %d.%d,' % sys.version_info[:2], sysconfig.get_platform())"
    python = subprocess.run([str(VENV_PYTHON), "-c", ask], capture_output=True, text=True).stdout.strip()
    return f"{system} on {platform.machine()} ({python})"


def install_system_packages() -> None:
    if sys.platform != "linux" or not shutil.which("apt-get"):
        return
    # Run as a file, since Gazeway is installed in `.venv` and not in this Python.
    missing = runpy.run_path(str(ROOT / "app/gazeway/core/system_libraries.py"))["missing_packages"]()
    if not any(Path("/usr/share/fonts").rglob("*.[ot]tf")):
        missing.append("fonts-dejavu-core")
    if not missing:
        return
    if os.geteuid() == 0:
        say(f"Installing what Qt needs: {' '.join(missing)}")
        os.environ["DEBIAN_FRONTEND"] = "noninteractive"
        if succeeds("apt-get", "update", "-qq") and succeeds("apt-get", "install", "-y", "-qq", *missing):
            return
    say(f"Windows and pictures need more system packages. Run: sudo apt-get install {' '.join(missing)}")


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["install"]:
        if not arguments[1:] or not set(arguments[1:]) <= set(TRACKER_EXTRAS):
            sys.exit(f"Name the tracker's package to install: {', '.join(TRACKER_EXTRAS)}.")
        with alone():
            for extra in arguments[1:]:
                install_project(extra)
        return 0
    testing = arguments[:1] == ["test"]
    with alone():
        install_project("test" if testing else "")
        install_system_packages()
    if testing:
        os.chdir(ROOT)
        command = [str(VENV_PYTHON), "-m", "pytest", *(arguments[1:] or ["-n", "auto", "--maxprocesses=4"])]
    else:
        # -P keeps a user's own files in the working folder from shadowing our imports.
        command = [str(VENV_PYTHON), "-P", "-m", "gazeway", *arguments]
    if os.name != "nt":
        # The same process id, so that signals reach Gazeway itself.
        os.execv(command[0], command)
    # On Windows, execv would hand the console back before Gazeway ends. Ctrl+C is Gazeway's to answer.
    with subprocess.Popen(command) as child:
        while True:
            try:
                return child.wait()
            except KeyboardInterrupt:
                continue


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
