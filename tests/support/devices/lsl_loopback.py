"""Keeps liblsl on this computer. Left alone, it announces and seeks streams across the whole site."""

import os
import sys
from pathlib import Path

from gazeway.core.errors import GazewayError

SESSION_ID = "gazeway-emulators"
# liblsl answers any fault in this text, a comment included, by falling back to multicast.
SETTINGS = f"""\
[ports]
IPv6 = disable

[multicast]
ResolveScope = machine
MachineAddresses = {{127.0.0.1}}
ListenAddress = 127.0.0.1
Interfaces = {{127.0.0.1}}

[lab]
KnownPeers = {{127.0.0.1}}
SessionID = {SESSION_ID}

[log]
level = -1
"""
_VARIABLE = "LSLAPICFG"


def confine_to_loopback(folder: Path) -> None:
    """For this process and its children, which then see no real device. `folder` must outlast them."""
    if "pylsl" in sys.modules:
        raise GazewayError("liblsl reads its settings only once. Confine it before pylsl is imported.")
    path = folder.resolve() / "lsl_api.cfg"
    path.write_text(SETTINGS, encoding="ascii", newline="\n")
    os.environ[_VARIABLE] = str(path)
    require_loopback()


def require_loopback() -> None:
    path = Path(os.environ.get(_VARIABLE, ""))
    if not (path.is_absolute() and path.is_file() and path.read_bytes() == SETTINGS.encode()):
        raise GazewayError(
            "The LSL emulator would announce itself on the network. "
            "Call confine_to_loopback before pylsl is imported."
        )
