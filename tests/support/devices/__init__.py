"""Emulators that speak each tracker's protocol, on this computer alone."""
