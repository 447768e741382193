"""Reading an HDF5 file whose writer never closed it, without changing a byte of it.

HDF5 refuses such a file, except as a SWMR reader. That reader takes a bad checksum for a write in progress
and waits, twice as long each time, so a damaged file would hang the program.
"""

import io
import os
import struct
from pathlib import Path
from typing import Any

# A version 3 superblock with 8-byte addresses, in the HDF5 file format specification.
_START = b"\x89HDF\r\n\x1a\n\x03\x08\x08"
_FLAGS, _END_ADDRESS, _CHECKSUM, _SIZE = 11, 28, 44, 48
_MASK = 0xFFFFFFFF


class AsIfClosed(io.FileIO):
    """Shows the file with the superblock that closing it would have left."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        block = bytearray(self.read(_SIZE))
        if len(block) == _SIZE and block.startswith(_START):
            block[_FLAGS] = 0
            struct.pack_into("<Q", block, _END_ADDRESS, os.fstat(self.fileno()).st_size)
            struct.pack_into("<I", block, _CHECKSUM, _lookup3(bytes(block[:_CHECKSUM])))
        self._superblock = bytes(block)

    def readinto(self, buffer: Any) -> int:
        start, view = self.tell(), memoryview(buffer).cast("B")
        count = super().readinto(view) or 0
        view[count:] = bytes(len(view) - count)
        patch = self._superblock[start : start + len(view)]
        view[: len(patch)] = patch
        return len(view)


def _lookup3(data: bytes) -> int:
    """Bob Jenkins's hash, which HDF5 uses for its checksums."""

    def rotated(word: int, bits: int) -> int:
        return (word << bits | word >> 32 - bits) & _MASK

    state = [0xDEADBEEF + len(data)] * 3
    for count, words in enumerate(struct.iter_unpack("<3I", data + bytes(-len(data) % 12))):
        for step, bits in enumerate((4, 6, 8, 16, 19, 4) if count else ()):
            a, b, c = step % 3, (step + 1) % 3, (step + 2) % 3
            state[a] = (state[a] - state[c] ^ rotated(state[c], bits)) & _MASK
            state[c] = (state[c] + state[b]) & _MASK
        state = [(old + word) & _MASK for old, word in zip(state, words, strict=True)]
    for step, bits in enumerate((14, 11, 25, 16, 4, 14, 24)):
        a, b = (step + 2) % 3, (step + 1) % 3
        state[a] = ((state[a] ^ state[b]) - rotated(state[b], bits)) & _MASK
    return state[2]
