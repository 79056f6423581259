"""The pipes to an engine that this Python started. An interrupt stops the job, and never cuts a message in two."""

from __future__ import annotations

import _thread
import atexit
import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from ..common.channel import Channel, Header

_GONE = "rddlab's engine has ended\nhelp: restart the kernel, or this Python"
# On Windows no wait can be interrupted, so each is short.
_POLL_SECONDS = 0.05


class Link:
    def __init__(self, engine: subprocess.Popen[bytes]) -> None:
        assert engine.stdin and engine.stdout
        pipes: Any = (engine.stdout, engine.stdin)
        self._engine, self._channel, self._owner = engine, Channel(*pipes), os.getpid()
        self._lock = threading.RLock()
        self._replies: queue.SimpleQueue[tuple[Header, list[bytes]] | None] = queue.SimpleQueue()
        self._interrupts: list[Any] | None = None
        # The real nanoseconds spent waiting for jobs.
        self.waited = 0
        threading.Thread(target=self._listen, name="rddlab", daemon=True).start()
        atexit.register(self._close)
        sys.unraisablehook = partial(_repeat_lost_interrupt, sys.unraisablehook)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._channel.abandon)

    @contextlib.contextmanager
    def defer_interrupts(self) -> Iterator[None]:
        """Puts off an interrupt until the block ends."""
        handler = signal.getsignal(signal.SIGINT)
        if not on_main_thread() or self._interrupts is not None or not callable(handler):
            yield
            return
        interrupts: list[Any] = []
        signal.signal(signal.SIGINT, lambda number, frame: interrupts.append(frame))
        self._interrupts = interrupts
        try:
            yield
        finally:
            self._interrupts = None
            signal.signal(signal.SIGINT, handler)
            if interrupts:
                handler(signal.SIGINT, interrupts[0])

    def post(self, header: Header, blobs: Sequence[bytes] = ()) -> None:
        if os.getpid() != self._owner:
            raise RuntimeError("only the process that imported rddlab can use its cluster")
        with self._lock, self.defer_interrupts():
            try:
                self._channel.post(header, blobs)
                self._channel.flush()
            except OSError:
                raise RuntimeError(_GONE) from None

    def flush(self) -> None:
        """Each message has left already."""

    def request(self, header: Header, blobs: Sequence[bytes] = ()) -> tuple[Header, list[bytes]]:
        with self._lock, self.defer_interrupts():
            started = time.perf_counter_ns()
            self.post(header, blobs)
            reply = self._wait()
            self.waited += time.perf_counter_ns() - started if "job" in header["ask"] else 0
            return reply

    def _wait(self) -> tuple[Header, list[bytes]]:
        sent = False
        while True:
            if self._interrupts and on_main_thread() and not sent:
                self.post({"interrupt": {}})
                sent = True
            with contextlib.suppress(queue.Empty):
                if reply := self._replies.get(timeout=_POLL_SECONDS):
                    return reply
                self._replies.put(None)
                raise RuntimeError(_GONE)

    def _listen(self) -> None:
        try:
            with contextlib.suppress(EOFError, OSError, ValueError):
                while True:
                    self._replies.put(self._channel.receive())
        finally:
            self._replies.put(None)

    def _close(self) -> None:
        """The engine ends its workers and itself when its input closes, as that does however this process ends."""
        if os.getpid() == self._owner and self._engine.stdin:
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                self._engine.stdin.close()
                self._engine.wait(2)


def _repeat_lost_interrupt(usual: Callable[[Any], object], unraisable: Any) -> None:
    """Python drops an interrupt that lands in the callback of a weak reference, and each RDD has several of those."""
    if unraisable.exc_type is KeyboardInterrupt:
        threading.Timer(_POLL_SECONDS, _thread.interrupt_main).start()
    else:
        usual(unraisable)


def on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
