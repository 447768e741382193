"""Recording a session: the side of the writer that the recorder sees."""

import json
import math
import pickle
import threading
import time
import uuid
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from importlib.metadata import version
from pathlib import Path
from queue import SimpleQueue

import numpy as np

from gazeway.core.arrays import Rows
from gazeway.core.errors import GazewayError
from gazeway.core.files import explaining_disk_errors
from gazeway.core.held_files import discard
from gazeway.core.processes import start_module
from gazeway.core.samples import TrackerInfo
from gazeway.sessions.events import Event
from gazeway.sessions.filenames import part_path, session_path
from gazeway.sessions.format.datasets import write_text
from gazeway.sessions.format.journal import WallClockRead, encode_entry
from gazeway.sessions.format.layout import STREAMS, VIDEO
from gazeway.sessions.format.stimuli import write_stimuli
from gazeway.sessions.format.timeline import taken_at_s
from gazeway.sessions.format.values import to_json
from gazeway.sessions.format.video import video_rows
from gazeway.sessions.model import Header, ShownStimulus
from gazeway.sessions.naming import check_participant_free
from gazeway.sessions.recovering.joining import write_header
from gazeway.sessions.recovering.recovery import Interrupted, describe, finish_claimed
from gazeway.sessions.recovering.sources import PartInfo
from gazeway.sessions.writing import process
from gazeway.sessions.writing.disk import draft_of, rename_new
from gazeway.sessions.writing.locks import claiming, holding
from gazeway.sessions.writing.parts import JOURNAL, creating_part, journal_rows

# A writer that is silent for this long is given up.
STALL_S = 30.0
# No more of the time between two looks at the writer counts as its silence: the computer may have slept.
_LONGEST_LOOK_S = 1.0
_START_REMEDY = "Make room on the disk, or choose another folder."


def start_session(
    folder: Path, header: Header, stimuli: Mapping[str, ShownStimulus], *, separate_process: bool = True
) -> "SessionWriter":
    path = session_path(folder.absolute(), header.participant)
    with explaining_disk_errors(f"Cannot record into {folder}", _START_REMEDY), ExitStack() as claim:
        folder.mkdir(parents=True, exist_ok=True)
        claim.enter_context(claiming(path))
        check_participant_free(folder, header.participant)
        part = _create_part(path, header, stimuli, uuid.uuid4().hex, 1, header.tracker)
        return SessionWriter(path, part, claim, separate_process)


def resume_session(
    interrupted: Interrupted, tracker: TrackerInfo, *, separate_process: bool = True
) -> "SessionWriter":
    """Record a further part. What was recorded before is not touched until all is joined."""
    path, header = interrupted.path.absolute(), interrupted.header
    if tracker.gaze_frame != header.tracker.gaze_frame:
        raise GazewayError(
            f'{path.name} was begun with the tracker "{header.tracker.name}", and "{tracker.name}" reports '
            "gaze in another way. Resume with the same kind of tracker."
        )
    with explaining_disk_errors(f"Cannot record into {path.parent}", _START_REMEDY), ExitStack() as claim:
        claim.enter_context(claiming(path))
        now = describe(path)
        if (now.last_part_id, now.next_plan_index) != (interrupted.last_part_id, interrupted.next_plan_index):
            raise GazewayError(f"{path} has been resumed elsewhere in the meantime. Choose it again.")
        part = _create_part(path, header, interrupted.stimuli, now.session_id, now.next_part_number, tracker)
        return SessionWriter(path, part, claim, separate_process)


def _create_part(
    path: Path,
    header: Header,
    stimuli: Mapping[str, ShownStimulus],
    session_id: str,
    number: int,
    tracker: TrackerInfo,
) -> Path:
    """Every part holds the header and the stimuli, so that it can be recovered without the others."""
    if missing := {trial.stimulus for trial in header.plan.trials}.difference(stimuli):
        raise ValueError(f"The plan shows stimuli that were not given: {sorted(missing)}")
    part = part_path(path, number)
    info = PartInfo(session_id, uuid.uuid4().hex, number, time.time(), version("gazeway"), tracker)
    with draft_of(path) as draft:
        with creating_part(draft) as file:
            write_header(file, header)
            write_text(file, "part_json", to_json(info))
            write_stimuli(file, stimuli)
        rename_new(draft, part)
    if process.lacks_room(path):
        discard(part)
        raise GazewayError(f"The disk that holds {path.parent} is too full to record. {_START_REMEDY}")
    return part


class SessionWriter:
    """Made by `start_session` and `resume_session`. Any thread may add to it; none waits for the disk."""

    def __init__(self, path: Path, part: Path, claim: ExitStack, separate_process: bool) -> None:
        self.path = path
        # For the operator, once the part's file was lost and has been written again. The recording goes on.
        self.notice: str | None = None
        self._asked_path, self._claim = path, claim
        self._outbox: SimpleQueue[process.Message] = SimpleQueue()
        self._adding, self._finishing = threading.Lock(), threading.Lock()
        self._answered = threading.Event()
        self._problem: str | None = None
        self._anchored = self._closed = self._writer_ended = self._lost = False
        self._looked_s, self._silent_s = time.monotonic(), 0.0
        self._finished: Path | None = None
        self._process = start_module(process.__name__, path, part) if separate_process else None
        self._thread = threading.Thread(target=self._run, args=(part,), name="session writer", daemon=True)
        self._thread.start()
        if not self._answered.wait(2 * STALL_S):
            self._report(f"The disk that holds {path.parent} does not answer.")
        if self._problem:
            self._stop_writer()
            discard(part)  # it holds no data yet
            raise GazewayError(f"The recording could not start. {self._problem}")
        self._claim = claim.pop_all()

    @property
    def failure(self) -> str | None:
        """Why the recording must stop, in words for the operator. Call `finish` all the same."""
        now_s = time.monotonic()
        self._silent_s += min(now_s - self._looked_s, _LONGEST_LOOK_S)
        self._looked_s = now_s
        if not self._closed and self._silent_s > STALL_S:
            self._report(f"The disk that holds {self.path} has stopped answering.")
        if self._lost or not self._problem:
            return self._problem
        return f"{self._problem} What was saved until now is safe, and the session can be resumed."

    def add_samples(self, rows: Rows) -> None:
        self.add_rows("samples", rows)

    def add_rows(self, stream: str, rows: Rows) -> None:
        """Append rows to any table of layout.STREAMS."""
        if rows.dtype != STREAMS[stream]:
            raise TypeError(f"The rows of {stream} have the dtype {STREAMS[stream]}, not {rows.dtype}")
        if len(rows):
            now_s = math.nan if self._anchored else float(np.fmax.reduce(taken_at_s(rows)))
            self._put(stream, rows.copy(), now_s)

    def add_video_frame(self, host_time_s: float, jpeg: bytes) -> None:
        """Store a frame of scene video. Only if the user asked for that: it shows faces and rooms."""
        self.add_rows(VIDEO, video_rows(host_time_s, jpeg))

    def add(self, event: Event) -> None:
        self._put(JOURNAL, journal_rows(encode_entry(event)), event.host_time_s)

    def finish(self) -> Path:
        """Blocks until the .h5 is written and checked. If that fails, the .part files stay as they are."""
        with self._finishing:
            if self._finished is None:
                if self._closed:
                    self._claim.enter_context(claiming(self.path))
                with self._claim:
                    self._stop_writer()
                    if self._lost:
                        raise GazewayError(str(self._problem))
                    self._finished = finish_claimed(self.path)
            return self._finished

    def _put(self, table: str, rows: Rows, host_time_s: float) -> None:
        with self._adding:
            if self._closed or self._writer_ended:
                return
            if not self._anchored and math.isfinite(host_time_s):
                # Taken from the first thing recorded, so that it holds for any clock that a caller uses.
                self._anchored = True
                self._outbox.put(
                    (JOURNAL, journal_rows(encode_entry(WallClockRead(host_time_s, time.time()))))
                )
            self._outbox.put((table, rows))

    def _report(self, line: str) -> None:
        self._looked_s, self._silent_s = time.monotonic(), 0.0
        if line.startswith(process.RESTORED):
            self._follow(Path(json.loads(line.removeprefix(process.RESTORED))))
        elif line.startswith(process.LOST):
            self._lost, self._problem = True, line.removeprefix(process.LOST)
        elif line != process.ALIVE:
            self._problem = self._problem or line
        self._answered.set()

    def _follow(self, path: Path) -> None:
        """Take the session's lock where the part was written again, and tell the operator."""
        self.path = path
        with suppress(GazewayError):  # the writer's own lock keeps others off meanwhile
            self._claim.close()
            self._claim.enter_context(holding(path, "program", wait_s=1))
        if path == self._asked_path:
            what, advice = (
                "The recording's file was deleted or replaced",
                "Pause any tool that syncs that folder.",
            )
        else:
            what, advice = (
                f"{self._asked_path.parent} is out of reach",
                "Move the session to its study afterwards.",
            )
        self.notice = f"{what}. Gazeway has saved all of it again, in {path.parent}. {advice}"

    def _run(self, part: Path) -> None:
        if self._process is None:
            process.write_part(self.path, part, self._outbox, self._report)
        else:
            assert self._process.stdout
            sender = threading.Thread(target=self._send, name="session sender", daemon=True)
            sender.start()
            with self._process.stdout as lines:
                for line in lines:
                    self._report(line.decode(errors="replace").strip())
            if self._process.wait() != 0 or not self._closed:
                self._report(f"The process that writes {self.path.name} has ended unexpectedly.")
            self._outbox.put(None)
            sender.join()
        self._writer_ended = True

    def _send(self) -> None:
        assert self._process and self._process.stdin
        # A broken pipe means that the writer has ended, which _run reports.
        with suppress(OSError), self._process.stdin as pipe:
            while message := self._outbox.get():
                pickle.dump(message, pipe)
                pipe.flush()

    def _stop_writer(self) -> None:
        with self._adding:
            if not self._closed:
                self._closed = True
                self._outbox.put(None)
        if self._process:
            # A writer that still reports, as while it restores a long recording, is given its time.
            self._answered.set()
            while self._thread.is_alive() and self._answered.is_set():
                self._answered.clear()
                self._thread.join(2 * STALL_S)
            self._process.kill()  # does nothing unless it hangs
        self._thread.join()
