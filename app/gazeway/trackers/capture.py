"""What a device sent, as it sent it, for a bug report."""

import base64
import json
import threading
from pathlib import Path

from gazeway.core.files import writing_whole

MAX_CAPTURE_BYTES = 20_000_000
_MAX_MESSAGE_BYTES = 16_384
# Counted for each message, so that a flood of empty ones fills the capture too.
_OVERHEAD_BYTES = 100


class Capture:
    """Held in memory until saved, so that the disk never delays a driver. Safe from any thread."""

    def __init__(self, limit_bytes: int = MAX_CAPTURE_BYTES) -> None:
        self._room_bytes = limit_bytes
        self._lock = threading.Lock()
        self._messages: list[tuple[float, str, int, bytes]] = []
        self.left_out = 0

    def __len__(self) -> int:
        return len(self._messages)

    def add(self, arrival_time_s: float, message: bytes, channel: str = "") -> None:
        """Keep a message: only the start of a long one, and nothing once the capture is full."""
        start = bytes(message[:_MAX_MESSAGE_BYTES])
        with self._lock:
            self._room_bytes -= len(start) + len(channel) + _OVERHEAD_BYTES
            if self._room_bytes < 0:
                self.left_out += 1
            else:
                self._messages.append((arrival_time_s, channel, len(message), start))

    def save(self, path: Path) -> None:
        """JSON Lines: `arrival_time_s`, `channel`, `bytes` (the full size), and `text` or else `base64`."""
        with self._lock:
            messages = list(self._messages)
        with writing_whole(path) as draft, draft.open("w", encoding="utf-8") as file:
            for arrival_time_s, channel, size, start in messages:
                content = {"text": start.decode()} if start.isascii() else {"base64": _base64(start)}
                row = {"arrival_time_s": arrival_time_s, "channel": channel, "bytes": size, **content}
                file.write(json.dumps(row) + "\n")
            if self.left_out:
                file.write(json.dumps({"left_out": self.left_out}) + "\n")


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
