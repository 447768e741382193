"""A pytest plug-in that skips what cannot run under Wine, and says why."""

import pytest

# A part of the test's id, and the reason.
SKIPPED: dict[str, str] = {}


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        for name, reason in SKIPPED.items():
            if name in item.nodeid:
                item.add_marker(pytest.mark.skip(reason=f"under Wine: {reason}"))
