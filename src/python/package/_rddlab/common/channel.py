"""Messages to and from the engine: a JSON header and any number of byte strings."""

from __future__ import annotations

import json
import os
import struct
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, BinaryIO

Header = dict[str, Any]
GREETING = b"rddlab-ready\n"
_COUNTS = struct.Struct("<II")
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False, ensure_ascii=False).encode


def _exit() -> None:
    os._exit(1)


class Channel:
    def __init__(self, reader: BinaryIO, writer: BinaryIO) -> None:
        self._reader, self._writer = reader, writer
        self._lock = threading.RLock()
        # Called when the engine turns out to be gone.
        self.on_hang_up: Callable[[], object] = lambda: None

    @classmethod
    def from_standard_streams(cls) -> Channel:
        """Moves the pipes to descriptors of their own, where nothing that the program does can reach them."""
        sys.stdout.flush()  # what a start-up file printed must come before the greeting
        channel = cls(os.fdopen(os.dup(0), "rb", 1 << 16), os.fdopen(os.dup(1), "wb", 1 << 16))
        channel.on_hang_up = _exit
        channel._writer.write(GREETING)
        channel.flush()
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        return channel

    def post(self, header: Header | None, blobs: Sequence[bytes] = ()) -> None:
        """Queues a message that has no reply."""
        text = _encode(header).encode(errors="replace")
        with self._lock:
            counts = struct.pack(f"<II{len(blobs)}Q", len(text), len(blobs), *map(len, blobs))
            self._write(self._writer.writelines, (counts + text, *blobs))

    def flush(self) -> None:
        self._write(self._writer.flush)

    def _write(self, method: Callable[..., object], *args: object) -> None:
        try:
            method(*args)
        except BrokenPipeError:
            self.on_hang_up()
            raise

    def receive(self) -> tuple[Header, list[bytes]]:
        read = self._reader.read
        counts = read(_COUNTS.size)
        if len(counts) < _COUNTS.size:
            self.on_hang_up()
            raise EOFError("the engine is gone")
        length, count = _COUNTS.unpack(counts)
        sizes = struct.unpack(f"<{count}Q", read(8 * count))
        return json.loads(read(length)), list(map(read, sizes))

    def request(self, header: Header, blobs: Sequence[bytes] = ()) -> tuple[Header, list[bytes]]:
        with self._lock:
            self.post(header, blobs)
            self.flush()
            return self.receive()

    def abandon(self) -> None:
        """For a forked child, which must neither speak for its parent nor hold its pipes open."""
        self.on_hang_up = _exit
        with open(os.devnull, "r+b") as nothing:
            for pipe in (self._reader, self._writer):
                os.dup2(nothing.fileno(), pipe.fileno(), inheritable=False)
