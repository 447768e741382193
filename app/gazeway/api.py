"""What `import gazeway` offers. docs/python.md describes it."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path

import pandas as pd

from gazeway.analysis.edits.tally import session_notes
from gazeway.analysis.results import Results
from gazeway.analysis.states import StateStudy, state_settings
from gazeway.analysis.study.file import Sessions, load_study, session_paths
from gazeway.analysis.study.run import StudyResults, run_study
from gazeway.analysis.study.session_tables import WRITTEN
from gazeway.analysis.study.tables import file_name_of, study_parts, study_table
from gazeway.analysis.tables.registry import session_table
from gazeway.analysis.tables.states import state_table
from gazeway.analysis.windows import read_all_windows
from gazeway.core.errors import GazewayError
from gazeway.core.files import users_path
from gazeway.exports.files import export_session
from gazeway.exports.formats import write_parts, write_table
from gazeway.exports.states import export_states
from gazeway.exports.study import export_study, write_study
from gazeway.sessions.model import Session
from gazeway.sessions.reader import read_session

File = str | PathLike[str]
Methods = str | Sequence[str]


class SessionAnalysis(Results):
    """The results of one session."""

    def table(self, what: str, *, methods: Methods = ()) -> pd.DataFrame:
        self._warn()
        return session_table(self, what, methods)

    def _warn(self) -> None:
        for note in session_notes(self):
            warnings.warn(note, stacklevel=3)

    def export(
        self,
        what: str,
        out: File,
        *,
        methods: Methods = (),
        trial: int | str | None = None,
        participant: str | None = None,
    ) -> None:
        self._warn()
        export_session(self, what, out, methods=methods, trial=trial, participant=participant)


class StudyAnalysis(StudyResults):
    """The results of a whole study."""

    def table(self, what: str = "features") -> pd.DataFrame:
        return study_table(self, what)

    def export(self, what: File, out: File | None = None) -> None:
        """Write the table `what` to the file `out`, or else every file into the folder `what`."""
        if out is None:
            write_study(self, what)
        elif (found := study_parts(self, file_name_of(str(what))))[0]:
            write_parts(*found, users_path(out))
        else:
            raise GazewayError(f'The table "{what}" has no rows in this study, so nothing was written.')


class StatesAnalysis(StateStudy):
    """The user states of a study."""

    def table(self, what: str) -> pd.DataFrame:
        return state_table(self, what)

    def export(self, what: File, out: File | None = None) -> None:
        """Write the table `what` to the file `out`, or else every table into the folder `what`."""
        if out is None:
            export_states(self, users_path(what))
        else:
            write_table(self.table(str(what)), users_path(out), str(what))


def analyze(
    session: Session | File,
    *,
    fixations: str | None = None,
    matcher: str | None = None,
    correction: bool | None = None,
    camera: File | None = None,
    workers: int | None = None,
    **parameters: Mapping[str, object],
) -> SessionAnalysis:
    """Analyse a session or its file, as in `analyze("P01.h5", fixations="box", hmm={"sigma_px": 40})`.

    What is not given is as the study.toml beside it says. One session takes one of any number of `workers`.
    """
    study = load_study((session.path if isinstance(session, Session) else Path(session)).parent)
    settings = study.overruled(fixations, parameters, correction=correction, camera=camera, matcher=matcher)
    return SessionAnalysis(session if isinstance(session, Session) else read_session(Path(session)), settings)


def analyze_study(
    folder: File,
    out: File | None = None,
    *,
    fixations: str | None = None,
    matcher: str | None = None,
    correction: bool | None = None,
    camera: File | None = None,
    workers: int | None = None,
    **parameters: Mapping[str, object],
) -> StudyAnalysis:
    """Analyse a folder as its study.toml says, but for what is given here. With `out`, write all results."""
    study = load_study(folder)
    settings = study.overruled(fixations, parameters, correction=correction, camera=camera, matcher=matcher)
    if out is None:
        results = run_study(folder, settings, workers=workers, tables=WRITTEN)
    else:
        results = export_study(folder, out, settings, workers=workers)
    return StudyAnalysis(**{each.name: getattr(results, each.name) for each in fields(results)})


def analyze_states(
    sessions: Sessions, *, correction: bool | None = None, **parameters: Mapping[str, object]
) -> StatesAnalysis:
    """Estimate user states, as in `analyze_states("recordings", states={"window_s": 10})`."""
    settings = state_settings(sessions, parameters, correction=correction)
    return StatesAnalysis(read_all_windows(session_paths(sessions), settings), settings)


def table(results: Results | StudyResults | StateStudy, what: str, *, methods: Methods = ()) -> pd.DataFrame:
    """Give one table of any results, as their own `table` does."""
    if isinstance(results, Results):
        return session_table(results, what, methods)
    if methods:
        raise GazewayError("Only a session's tables take methods. Give a study its matcher in analyze_study.")
    return study_table(results, what) if isinstance(results, StudyResults) else state_table(results, what)


def export(
    results: Results | StudyAnalysis | StatesAnalysis,
    what: str,
    out: File,
    *,
    methods: Methods = (),
    trial: int | str | None = None,
    participant: str | None = None,
) -> None:
    """Write one thing of any results, as their own `export` does."""
    if isinstance(results, Results):
        export_session(results, what, out, methods=methods, trial=trial, participant=participant)
    elif methods or trial is not None or participant is not None:
        raise GazewayError("Only a session's exports take methods, a trial or a participant. Leave them out.")
    else:
        results.export(what, out)
