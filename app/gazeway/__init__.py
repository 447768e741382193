"""Gazeway: what people look at on maps and catalogs. docs/python.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gazeway.api import analyze, analyze_states, analyze_study, export, table
    from gazeway.core.errors import GazewayError
    from gazeway.recording.assistance import LiveMap
    from gazeway.sessions.reader import read_session

__all__ = [
    "GazewayError",
    "LiveMap",
    "analyze",
    "analyze_states",
    "analyze_study",
    "export",
    "read_session",
    "table",
]

# Loaded on first use, so that the command line and the writer's process start quickly.
_HOMES = {
    "GazewayError": "core.errors",
    "LiveMap": "recording.assistance",
    "read_session": "sessions.reader",
    **dict.fromkeys(("analyze", "analyze_states", "analyze_study", "export", "table"), "api"),
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'gazeway' has no attribute {name!r}")
    return getattr(import_module(f"gazeway.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
