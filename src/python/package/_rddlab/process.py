"""What the driver and the workers both do to their interpreter before any of the user's code runs."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _thread
import linecache
import os
import sys
import time
from collections.abc import Callable

from . import chance, paths
from .channel import Channel, Header
from .clock import clock
from .imports import Finder
from .origin import USER, origins
from .streams import Output


def prepare(channel: Channel, start: Header, deliver: Callable[[str], None]) -> Output:
    # Ctrl-C reaches every process of the terminal. The engine speaks for them all.
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    output = Output(start["private"], deliver)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=channel.abandon)
        os.register_at_fork(after_in_child=output.bypass)
        _thread.start_new_thread(_die_with_parent, (os.getppid(), time.sleep))
    sys.meta_path.insert(0, Finder)
    clock.install()
    chance.install()
    origins[start["name"]] = USER
    if start["overlay"]:
        from . import shadow

        shadow.install(start["private"], start["overlay"], start["saved"])
    paths.install(start["mappings"])
    return output


def show_source(file: str, text: str) -> None:
    """Tracebacks quote the text that runs, which need not be on disk."""
    lines = [line + "\n" for line in text.replace("\r\n", "\n").replace("\r", "\n").split("\n")]
    linecache.cache[file] = (len(text), None, lines, file)


def _die_with_parent(parent: int, sleep: Callable[[float], None]) -> None:
    """An engine that was killed outright could not end an endless loop."""
    while os.getppid() == parent:
        sleep(1)
    os._exit(1)
