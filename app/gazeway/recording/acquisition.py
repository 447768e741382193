"""Carries what a tracker sends to the writer, once there is one, and notices when it falls silent."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gazeway.core.clock import Clock
from gazeway.core.errors import GazewayError
from gazeway.core.log import report
from gazeway.core.samples import SAMPLE, ClockJump, ClockOffset
from gazeway.recording.history import History
from gazeway.sessions.events import Event, GapEnded, GapStarted, MessagesSkipped
from gazeway.sessions.writing.writer import SessionWriter
from gazeway.trackers.protocol import Reading, Tracker

# Longer than a blink, for which some senders leave samples out, and than a wireless link's bursts.
SILENCE_S = 0.7
TRACKER_SILENT = "tracker silent"
# Time in which this program itself stood still is not held against the tracker.
_LONGEST_TURN_S = 0.1
_OFFSETS_KEPT = 20


class Acquisition:
    """Reads a tracker, keeps its latest samples and passes them to the writer.

    One thread calls `poll`. Any other may read the attributes, and set `writer` and `watching`.
    """

    def __init__(
        self,
        tracker: Tracker,
        clock: Clock,
        keep_s: float,
        on_recalibrated: Callable[[], None] = lambda: None,
    ) -> None:
        self._tracker, self._clock, self._on_recalibrated = tracker, clock, on_recalibrated
        self._polled_s = self._heard_s = clock()
        self._silent_s = 0.0
        self._introduced = self._in_gap = False
        self.writer: SessionWriter | None = None
        # False while silence is to be expected, as in a calibration.
        self.watching = True
        self.samples = History(SAMPLE, keep_s)
        self.clock_offsets: tuple[ClockOffset, ...] = ()
        self.clock_jumps: tuple[ClockJump, ...] = ()
        self.skipped = 0
        self.failure: str | None = None
        # Set while the driver raises errors that it should not. That counts as silence.
        self.mishap = ""

    @property
    def silent(self) -> bool:
        """Whether no sample comes at all. Samples that say that the eyes are lost are not silence."""
        return self._silent_s >= SILENCE_S

    def poll(self) -> None:
        if self.failure:
            return
        try:
            self._poll(self.writer)
        except GazewayError as error:
            self.failure = f"The tracker failed: {error}"
        # What was read cannot be handed to the writer, so going on would lose it unnoticed.
        except Exception as error:
            self.failure = report(error)

    def _read(self) -> Reading:
        try:
            reading, self.mishap = self._tracker.read(), ""
        except GazewayError:
            raise
        except Exception as error:
            reading, self.mishap = Reading(np.empty(0, SAMPLE)), report(error)
        return reading

    def _poll(self, writer: SessionWriter | None) -> None:
        reading = self._read()
        now_s = self._clock()
        self._silent_s += min(now_s - self._polled_s, _LONGEST_TURN_S)
        self._polled_s = now_s
        if len(reading.samples):
            self.samples.add(reading.samples, now_s)
        if len(reading.samples) or not self.watching:
            self._silent_s, self._heard_s = 0.0, now_s
        if writer:
            events: list[Event] = [*reading.clock_offsets, *reading.clock_jumps]
            if not self._introduced:
                # The offset in force was measured during set-up, before the session's time begins.
                events += [replace(offset, host_time_s=now_s) for offset in self.clock_offsets[-1:]]
                self._introduced = True
            if reading.skipped:
                events.append(MessagesSkipped(now_s, reading.skipped))
            if self.silent != self._in_gap:
                self._in_gap = self.silent
                events.append((GapStarted if self.silent else GapEnded)(self._heard_s, TRACKER_SILENT))
            writer.add_samples(reading.samples)
            for event in events:
                writer.add(event)
        if reading.recalibrated:
            self._on_recalibrated()
        self.skipped += reading.skipped
        self.clock_offsets = (self.clock_offsets + reading.clock_offsets)[-_OFFSETS_KEPT:]
        self.clock_jumps += reading.clock_jumps
