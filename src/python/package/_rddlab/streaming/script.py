"""Runs a Python script inside the worker, as if it were a process of its own.

That keeps it in the sandbox and under the meter, works in a browser, and shows which line it was reading.
"""

from __future__ import annotations

import builtins
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from types import CodeType, ModuleType
from typing import Any

from ..common import process
from .pipes import Pipes

# What would pass by `sys.stdin` and `sys.stdout`, or wait for the process to end.
_NEEDS_A_PROCESS = re.compile(
    rb"\bos\.(read|write|fdopen|dup|system|popen|fork|_exit)|fileno\(|/dev/std|\b(open|FileIO)\([012]\b"
    rb"|\b(import|from)\b.*\b(subprocess|multiprocessing|atexit|threading)\b"
)


class _Kept(io.BytesIO):
    def close(self) -> None:
        """What a script wrote is read after it has closed its stream."""


def _noted(pipes: Pipes, output: io.BytesIO) -> Iterator[str]:
    """The input's lines. It notes how far the script has got as each is asked for."""
    note, tell = pipes.written.append, output.tell
    note(tell())
    for line in pipes.lines:
        pipes.last_read = line
        yield f"{line}\n"
        note(tell())
    pipes.last_read = None


class _Input(io.RawIOBase):
    """Gives one line at a time, so that the buffers above it never read ahead."""

    def __init__(self, lines: Iterator[str]) -> None:
        self.lines, self.reads, self._rest = lines, 0, b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.reads += 1
        data = self._rest or next(self.lines, "").encode()
        count = min(len(data), len(buffer))
        buffer[:count], self._rest = data[:count], data[count:]
        return count


class _Stdin(io.TextIOWrapper):
    def __init__(self, lines: Iterator[str]) -> None:
        self._input = _Input(lines)
        super().__init__(io.BufferedReader(self._input), "utf-8", newline="\n")

    def __iter__(self) -> Iterator[str]:  # type: ignore[override]
        """After a whole line the buffers are empty, so a loop can pass them by until something else reads."""
        raw = self._input
        while line := self.readline():
            reads = raw.reads
            yield line
            while raw.reads == reads and self.encoding == "utf-8" and (line := next(raw.lines, "")):
                yield line


def _writer(kept: _Kept) -> io.TextIOWrapper:
    return io.TextIOWrapper(kept, "utf-8", "backslashreplace", "\n", write_through=True)


# One for all scripts, since `logging` goes on writing to the first that it saw.
_errors = _Kept()
_stderr = _writer(_errors)


def can_run(source: bytes) -> bool:
    return not _NEEDS_A_PROCESS.search(source)


@lru_cache(maxsize=16)
def compiled(name: str, source: bytes) -> CodeType:
    process.show_source(name, source.decode(errors="replace").removeprefix("\ufeff"))
    return compile(source, name, "exec", dont_inherit=True)


def run(code: CodeType, argv: list[str], folder: str, environment: dict[str, str], pipes: Pipes) -> int:
    """Returns its exit code, or raises what it raised."""
    output, module = _Kept(), ModuleType("__main__")
    vars(module).update(__file__=os.path.join(folder, code.co_filename), __builtins__=builtins)
    streams = {"stdin": _Stdin(_noted(pipes, output)), "stdout": _writer(output), "stderr": _stderr}
    own = {**streams, **{f"__{name}__": it for name, it in streams.items()}, "argv": argv, "path": [folder, *sys.path]}
    with ExitStack() as stack:
        stack.enter_context(_changed(vars(sys), own))
        stack.enter_context(_changed(sys.modules, {"__main__": module}))
        stack.enter_context(_changed(os.environ, environment))
        stack.callback(os.chdir, os.getcwd())
        stack.callback(_forget_modules, folder, set(sys.modules))
        os.chdir(folder)
        try:
            exec(code, vars(module))
        except SystemExit as stop:
            if isinstance(stop.code, int | None):
                return stop.code or 0
            print(stop.code, file=_stderr)
            return 1
        finally:
            for stream in (sys.stdout, sys.stderr):
                with suppress(ValueError, AttributeError):
                    stream.flush()
            vars(module).clear()  # flushes the streams that it made and left open
            pipes.stdout, pipes.stderr = output.getvalue(), _errors.getvalue()
            _errors.truncate(_errors.seek(0))
    return 0


@contextmanager
def _changed(table: Any, values: dict[str, Any]) -> Iterator[None]:
    before = {name: table[name] for name in values if name in table}
    table.update(values)
    try:
        yield
    finally:
        for name in values.keys() - before.keys():
            table.pop(name, None)
        table.update(before)


def _forget_modules(folder: str, before: set[str]) -> None:
    """The job's own modules start afresh in each task. `fileinput` would remember the last task's input."""
    for name in sys.modules.keys() - before:
        if name == "fileinput" or str(getattr(sys.modules[name], "__file__", "")).startswith(folder):
            del sys.modules[name]
