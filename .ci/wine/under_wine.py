"""Keeps Python from calls that Wine 8 lacks, and ends the process for. Runs at every start under Wine."""

import _winapi
import sys

# Python has an older way for each: to copy a file, and to ask for the version of Windows.
del _winapi.CopyFile2
sys.modules["_wmi"] = None
