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
# How the header of an extensible array begins, which HDF5 adds with a table's first row.
_CHUNK_INDEX = b"EAHD\0\0\x08"
_CUT_BYTE = b"\x1a"


class AsIfClosed(io.FileIO):
    """Shows the file with the superblock that closing it would have left, and 0x1A at `cut_at`."""

    def __init__(self, path: Path, cut_at: int | None = None) -> None:
        super().__init__(path)
        self._patches = {} if cut_at is None else {cut_at: _CUT_BYTE}
        self._size = max(os.fstat(self.fileno()).st_size, 0 if cut_at is None else cut_at + 1)
        block = bytearray(self.read(_SIZE))
        if len(block) == _SIZE and block.startswith(_START):
            block[_FLAGS] = 0
            struct.pack_into("<Q", block, _END_ADDRESS, self._size)
            struct.pack_into("<I", block, _CHECKSUM, _lookup3(bytes(block[:_CHECKSUM])))
        self._patches[0] = bytes(block)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return super().seek(self._size + offset) if whence == os.SEEK_END else super().seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        start, view = self.tell(), memoryview(buffer).cast("B")
        count = super().readinto(view) or 0
        view[count:] = bytes(len(view) - count)
        for at, content in self._patches.items():
            first = max(at - start, 0)
            patch = content[max(start - at, 0) :][: len(view[first:])]
            view[first : first + len(patch)] = patch
        return len(view)


def possible_cut(path: Path) -> int | None:
    """Where a part may lack a byte 0x1A. Only a checksum can tell whether it does.

    Gazeway's first release opened a new part in text mode, in which Windows cuts off a final 0x1A. That
    leaves the file a byte short, or a zero in front of the first chunk index that was added.
    """
    with path.open("rb") as file:
        end = int.from_bytes(file.read(_SIZE)[_END_ADDRESS : _END_ADDRESS + 8], "little")
        text = b""
        while block := file.read(2**20):
            text = text[-len(_CHUNK_INDEX) :] + block
            if (found := text.find(_CHUNK_INDEX)) >= 0:
                end = file.tell() - len(text) + found
                break
        if not _SIZE < end <= path.stat().st_size + 1:
            return None
        file.seek(end - 1)
        return None if any(file.read(1)) else end - 1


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
