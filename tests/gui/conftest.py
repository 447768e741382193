import pytest

from gazeway.analysis.study import workers
from tests.support.user import User


@pytest.fixture
def user(qtbot, tmp_path, monkeypatch):
    """Someone at the Start page. qtbot fails the test on an error in any slot."""
    monkeypatch.setattr(workers, "cpu_count", lambda **_: 1)
    made = User(tmp_path)
    yield made
    made.leave()
