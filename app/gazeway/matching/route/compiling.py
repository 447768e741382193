"""Where the search's machine code is kept, and the process that compiles it once after installing.

Compiling takes many seconds and holds Python's interpreter lock, so it is never done beside a window or a
recording. This module is light to import.
"""

import atexit
import hashlib
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar, cast

from platformdirs import user_cache_path

from gazeway.core.processes import start_module
from gazeway.core.progress import report

Function = TypeVar("Function", bound=Callable[..., Any])

# About so many are compiled.
_FUNCTIONS = 20

_starting = threading.Lock()
_compiler: "subprocess.Popen[bytes] | None" = None


@cache
def code_folder() -> Path:
    """The folder for this version's machine code. It is the user's own, as an install may be read-only.

    numba alone would not notice that a constant has changed in another file than the function's.
    """
    here = Path(__file__).parent
    key = hashlib.sha256(f"{here} {sys.version} {version('numba')}".encode())
    for source in sorted(here.glob("*.py")):
        key.update(source.read_bytes())
    caches = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("Gazeway", appauthor=False)
    return Path(caches, "gazeway-route", key.hexdigest()[:12])


def finished_mark() -> Path:
    return code_folder() / "finished"


def compiled(function: Function) -> Function:
    """Have numba compile a function on first use, and keep the result where that is possible."""
    from numba import config, njit

    usual, config.CACHE_DIR = config.CACHE_DIR, str(code_folder())  # type: ignore[attr-defined]
    try:
        options = {"fastmath": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
        return cast(Function, njit(cache=_can_keep(), **options)(function))  # type: ignore[call-overload]
    finally:
        config.CACHE_DIR = usual  # type: ignore[attr-defined]


def compile_ahead(*, in_background: bool = True) -> None:
    """Start the compiling process if there is work for it, and return at once."""
    global _compiler
    with _starting, suppress(OSError):
        if _compiler is None and not finished_mark().exists() and _can_keep():
            _compiler = start_module("gazeway.matching.route.rehearsal", in_background=in_background)
            # Each function is kept as soon as it is compiled, so the next start goes on from there.
            atexit.register(_compiler.kill)


def is_compiling() -> bool:
    return _compiler is not None and _compiler.poll() is None


def wait_until_compiled() -> None:
    """Call this before a search. If the compiling process fails, the search compiles itself."""
    compile_ahead(in_background=False)
    while is_compiling():
        functions = sum(1 for _ in code_folder().glob("*/*.nbi"))
        report("Preparing the route matcher, once after installing", min(functions / _FUNCTIONS, 1))
        time.sleep(0.1)


@cache
def _can_keep() -> bool:
    try:
        code_folder().mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(code_folder(), os.W_OK)
