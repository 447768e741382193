"""What the Start menu's shortcut runs: Gazeway's window, working in the user's documents."""

import ctypes
import os
import traceback

_ERROR_ICON = 0x10


def start() -> None:
    from platformdirs import user_documents_path

    from gazeway.cli import main

    folder = user_documents_path() / "Gazeway"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        # Windows can be set to keep unknown programs out of Documents.
        folder = folder.home() / "Gazeway"
        folder.mkdir(exist_ok=True)
    os.chdir(folder)
    main()


def tell(message: str) -> None:
    """Show why Gazeway ended, as there is no console to say it in."""
    ctypes.windll.user32.MessageBoxW(None, message, "Gazeway", _ERROR_ICON)


if __name__ == "__main__":
    try:
        start()
    except SystemExit as end:
        if isinstance(end.code, str):
            tell(end.code)
        elif end.code:
            from gazeway.core.log import log_path

            tell(f"Something went wrong in Gazeway. The details are in {log_path()}")
        raise
    except Exception:
        tell(f"Gazeway cannot start. Installing it again may help.\n\n{traceback.format_exc(-2)}")
        raise
