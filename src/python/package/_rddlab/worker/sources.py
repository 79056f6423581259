"""How a source makes records of the bytes that the engine hands it."""

from __future__ import annotations

from typing import Any

from ..common.records import unpack
from .narrow import Records, split_lines
from .step import Step

PICKLE_FILE_MARK = b"rddlab pickles\n"


def collection(step: Step) -> Records:
    return step.paced(unpack(step.pieces[0][1]))


def text_lines(step: Step, as_text: bool = True) -> Records:
    lines: list[Any] = []
    for _, data in step.pieces:
        lines += lines_of(data)
    return step.paced(lines if as_text else [line.encode() for line in lines])


def lines_of(data: bytes) -> list[str]:
    text = data.decode()
    return split_lines(text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text)


def whole_text(step: Step, as_text: bool) -> Records:
    files = [(uri, _decompressed(uri, data).decode(errors="replace")) for uri, data in step.pieces]
    return step.paced(files if as_text else [(uri.encode(), text.encode()) for uri, text in files])


def whole_bytes(step: Step) -> Records:
    return step.paced(step.pieces)


def fixed_records(step: Step, length: int) -> Records:
    for uri, data in step.pieces:
        if len(data) % length:
            raise EOFError(f"{uri} has {len(data)} bytes, which is not a whole number of {length}-byte records")
        yield from step.paced([data[start : start + length] for start in range(0, len(data), length)])


def pickled_records(step: Step) -> Records:
    for uri, data in step.pieces:
        if not data.startswith(PICKLE_FILE_MARK):
            raise ValueError(f"{uri} was not written by rddlab's saveAsPickleFile; save the records again, or as text")
        yield from step.paced(unpack(data[len(PICKLE_FILE_MARK) :]))


def _decompressed(uri: str, data: bytes) -> bytes:
    module = {"gz": "gzip", "bz2": "bz2"}.get(uri.rpartition(".")[2])
    return __import__(module).decompress(data) if module else data
