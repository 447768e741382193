"""The scene camera of an emulated head-mounted device."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from gazeway.core.markers import Camera, SceneFrame
from gazeway.trackers.protocol import SceneSource, Tracker

Encoded = TypeVar("Encoded")

_POLL_S = 0.005


class SceneFeed(Generic[Encoded]):
    """Renders and encodes on a thread of its own, so that gaze never waits. Starts at once."""

    def __init__(self, source: Tracker, encode: Callable[[SceneFrame], Encoded]) -> None:
        if not isinstance(source, SceneSource):
            raise TypeError("A head-mounted device needs a source with a scene camera.")
        self._source = source
        self._encode = encode
        self._ready: deque[tuple[float, Encoded]] = deque()
        self._failure: Exception | None = None
        self._stopping = threading.Event()
        while not self._film():
            self._stopping.wait(_POLL_S)
        self._thread = threading.Thread(target=self._run, name="emulated camera", daemon=True)
        self._thread.start()

    def take(self) -> list[tuple[float, Encoded]]:
        """The frames since the last call, each with the host time at which it was taken."""
        if self._failure:
            raise self._failure
        return [self._ready.popleft() for _ in range(len(self._ready))]

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _film(self) -> bool:
        if frame := self._source.latest_frame():
            self.camera: Camera = frame.camera
            self._ready.append((frame.host_time_s, self._encode(frame)))
        return frame is not None

    def _run(self) -> None:
        try:
            while not self._stopping.wait(_POLL_S):
                self._film()
        except Exception as error:
            self._failure = error
