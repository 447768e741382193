"""Tell what a path that the user opens holds. The libraries for it load only when asked."""

from pathlib import Path

from gazeway.core.errors import GazewayError


def is_foreign(path: Path) -> bool:
    """Whether it is another tool's file, or a folder with no session of Gazeway's but something else."""
    from gazeway.importers.formats import recognise
    from gazeway.importers.recording import Answers
    from gazeway.sessions.filenames import files_in
    from gazeway.sessions.reader import find_sessions

    if not path.is_dir():
        if path.suffix.lower() in (".h5", ".hdf5"):
            return path.is_file() and recognise(path, Answers()) == "iohub"
        return path.is_file()
    if not all(map(is_foreign, find_sessions(path))):
        return False
    if any_interrupted(path):
        raise GazewayError(f"{path} holds only interrupted recordings. Recover them in the Record workspace.")
    if not files_in(path):
        raise GazewayError(f"{path} holds no sessions, and nothing to import. Choose another folder.")
    return True


def any_interrupted(folder: Path) -> bool:
    from gazeway.sessions.recovering.recovery import find_interrupted

    return folder.is_dir() and bool(find_interrupted(folder))
