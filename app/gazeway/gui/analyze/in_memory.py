"""One copy of a session for all who need it at the same time, with what has been fitted to it."""

from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

from gazeway.sessions.model import Session
from gazeway.sessions.reader import read_session

_sessions: WeakValueDictionary[object, Session] = WeakValueDictionary()


def session_at(path: Path) -> Session:
    """Read a session, unless someone still holds it and its file has not changed."""
    key: object = path
    # Reading says what is wrong with the file.
    with suppress(OSError):
        key = path, (stat := path.stat()).st_mtime_ns, stat.st_size
    return _sessions.get(key) or _sessions.setdefault(key, read_session(path))
