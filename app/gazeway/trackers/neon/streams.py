"""The gaze and video streams of the maker's client, with its pitfalls covered."""

import asyncio
import logging
import math
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pupil_labs.realtime_api.streaming import gaze
from pupil_labs.realtime_api.streaming.base import RTSPData, RTSPRawStreamer
from pupil_labs.realtime_api.streaming.video import RTSPVideoFrameStreamer, VideoFrame

from gazeway.core.arrays import Rows
from gazeway.core.clock import Clock
from gazeway.core.errors import GazewayError
from gazeway.core.lost_gaze import lost_as_nan
from gazeway.core.samples import blank_samples
from gazeway.trackers.link import POLL_S

# Nothing comes before a stream's first sender report, and no picture before its first key frame.
START_S = 10.0
_VIDEO_SILENCE_S = _VIDEO_LAG_S = 3.0
_RETRY_S = _LEAVE_S = 0.5
_WRAP_TOLERANCE_S = 30.0
# The app goes on sending gaze through a blink. Lids this close cover the pupil.
_SHUT_MM = 2.0

# The client's own gaze iterator ends at a length that it does not know.
_LAYOUTS: dict[int, Any] = {
    9: gaze.GazeData,
    17: gaze.DualMonocularGazeData,
    25: gaze.BinoAndDualMonoGazeData,
    65: gaze.EyestateGazeData,
    89: gaze.EyestateEyelidGazeData,
    105: gaze.EyestateEyelidDualMonoGazeData,
}

# The client logs a traceback for every broken link, which the driver explains in plain words.
for _library in ("aiortsp", "pupil_labs"):
    logging.getLogger(_library).addHandler(logging.NullHandler())


def gaze_sample(packet: RTSPData, ignore_worn: bool = False) -> Rows:
    if len(packet.raw) not in _LAYOUTS:
        raise GazewayError(
            f"Its gaze comes in an unknown layout of {len(packet.raw)} bytes. "
            'Update Gazeway, or switch off "Compute eye state" in the app.'
        )
    fields = _LAYOUTS[len(packet.raw)].from_raw(packet)._asdict()
    sample = blank_samples(1)
    sample["device_time_s"] = packet.timestamp_unix_seconds
    open_eyes = [
        eye for eye in ("left", "right") if not fields.get(f"eyelid_aperture_{eye}", math.inf) < _SHUT_MM
    ]
    if open_eyes and (fields["worn"] or ignore_worn):
        sample["x_px"], sample["y_px"] = lost_as_nan([fields.get(axis, math.nan) for axis in "xy"])
        for eye in open_eyes:
            mono_px = fields.get(f"mono_{eye}_x", math.nan), fields.get(f"mono_{eye}_y", math.nan)
            sample[f"{eye}_x_px"], sample[f"{eye}_y_px"] = lost_as_nan(fields.get(eye, mono_px))
            if 0 < (diameter_mm := fields.get(f"pupil_diameter_{eye}", 0)) < math.inf:
                sample[f"{eye}_pupil"] = diameter_mm
    return sample


class PhoneTime:
    """Mends stamps that the client puts hours out when RTP's 32-bit counter wraps between two reports."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        # Roughly: phone time minus host time.
        self.ahead_s: float | None = None

    def unwrapped_s(self, stamp_s: float, streamer: RTSPRawStreamer) -> float:
        now_s = self._clock()
        if self.ahead_s is not None:
            period_s = 2**32 / streamer.reader.get_rtpmap()["clockRate"]
            error_s = stamp_s - now_s - self.ahead_s
            wraps_s = round(error_s / period_s) * period_s
            if abs(error_s - wraps_s) < _WRAP_TOLERANCE_S:
                stamp_s -= wraps_s
        self.ahead_s = stamp_s - now_s
        return stamp_s


def stream_runner(skip: Callable[[], None]) -> asyncio.Runner:
    """An event loop on which a packet that the client chokes on is counted, and not printed."""

    def failed(_loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        if "future" not in context and "task" not in context:
            skip()

    runner = asyncio.Runner()
    runner.get_loop().set_exception_handler(failed)
    return runner


def close_runner(runner: asyncio.Runner, *tasks: asyncio.Task[None]) -> None:
    """Let the client take leave of the phone. Cancelled twice, it prints a traceback instead."""
    for task in tasks:
        task.cancel()
    if running := asyncio.all_tasks(runner.get_loop()):
        runner.run(asyncio.wait(running, timeout=_LEAVE_S))
    runner.close()


class VideoStream:
    """Decodes on a thread of its own, so that gaze never waits for a picture. Starts at once."""

    def __init__(
        self, url: str, clock: Clock, host_time_s: Callable[[float, float], float], skip: Callable[[], None]
    ) -> None:
        """`host_time_s` takes a frame's stamp and its arrival time."""
        self.newest: deque[tuple[float, VideoFrame]] = deque(maxlen=1)
        self.phone_time = PhoneTime(clock)
        self._url = url
        self._clock = clock
        self._host_time_s = host_time_s
        self._skip = skip
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="scene video", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _run(self) -> None:
        runner = stream_runner(self._skip)
        watching = runner.get_loop().create_task(self._keep_watching())
        while not self._stopping.is_set():
            runner.run(asyncio.sleep(POLL_S))
        close_runner(runner, watching)

    async def _keep_watching(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with (
                    asyncio.timeout(START_S) as watchdog,
                    RTSPVideoFrameStreamer(self._url, log_level=logging.CRITICAL) as streamer,
                ):
                    while not await self._decode(streamer, watchdog):
                        self._skip()
            await asyncio.sleep(_RETRY_S)

    async def _decode(self, streamer: RTSPRawStreamer, watchdog: asyncio.Timeout) -> bool:
        """False if a packet broke the decoder. A new one can go on with the same stream."""
        frame: Any
        try:
            async for frame in streamer.receive():
                watchdog.reschedule(asyncio.get_running_loop().time() + _VIDEO_SILENCE_S)
                stamp_s = self.phone_time.unwrapped_s(frame.timestamp_unix_seconds, streamer)
                taken_s = self._host_time_s(stamp_s, self._clock())
                # The client's queue has no limit, so only a new stream catches up.
                if self._stopping.is_set() or self._clock() - taken_s > _VIDEO_LAG_S:
                    break
                if math.isfinite(taken_s):
                    self.newest.append((taken_s, frame))
        except Exception:
            return streamer.reader.session is None
        return True
