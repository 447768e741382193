"""Find the libraries that Qt needs of a Linux system and that this one lacks.

main.py runs this file before anything is installed, so it imports only the standard library.
"""

from __future__ import annotations

import ctypes
import os
import sys

# The Debian and Ubuntu package that holds each system library Qt links to.
OFFSCREEN_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libfreetype.so.6": "libfreetype6",
    "libX11.so.6": "libx11-6",
    "libxkbcommon.so.0": "libxkbcommon0",
}
DESKTOP_LIBRARIES = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render.so.0": "libxcb-render0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def missing_packages() -> list[str]:
    return list(_missing().values())


def missing_libraries_message() -> str:
    """Say which libraries are missing and how to get them. Empty if none is."""
    if not (missing := _missing()):
        return ""
    return (
        f"Qt, which draws Gazeway's windows and pictures, cannot load {', '.join(missing)}. "
        f"On Debian or Ubuntu, run: sudo apt-get install {' '.join(missing.values())}\n"
        "On another Linux, install the packages that hold these files."
    )


def _missing() -> dict[str, str]:
    libraries = {**OFFSCREEN_LIBRARIES, **(DESKTOP_LIBRARIES if os.environ.get("DISPLAY") else {})}
    on_linux = sys.platform == "linux"
    return {library: package for library, package in libraries.items() if on_linux and not _loads(library)}


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
