"""Add the folder of gazeway.exe to the user's PATH (`add`), or take it out (`remove`).

Not done in NSIS, whose strings end at 1,024 characters and would cut a longer PATH.
"""

import sys
import winreg
from pathlib import Path

folder = Path(__file__).with_name("bin")
with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
    try:
        path, kind = winreg.QueryValueEx(key, "Path")
    except FileNotFoundError:
        path, kind = "", winreg.REG_EXPAND_SZ
    entries = [each for each in path.split(";") if Path(each) != folder] if path else []
    if sys.argv[1] == "add":
        entries.append(str(folder))
    winreg.SetValueEx(key, "Path", 0, kind, ";".join(entries))
