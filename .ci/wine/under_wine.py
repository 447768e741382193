"""Keeps Python from a call that Wine 8 lacks and aborts in. It then copies files the older way."""

import _winapi

del _winapi.CopyFile2
