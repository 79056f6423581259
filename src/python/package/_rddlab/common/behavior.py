"""What the program has been seen to do, which explains why its runs differ and whether its records are private."""

from __future__ import annotations

import os
import sys
from functools import partial
from typing import Any

from .origin import USER, origins

# As the engine spells them.
ACCUMULATOR, RANDOMNESS, CLOCK, OWN_DATA = (
    "accumulator_in_transformation",
    "unseeded_randomness",
    "reads_clock",
    "reads_own_data",
)
observed: set[str] = set()
# The running task has done something that another run of it would not share, so its output must not be reused.
is_unrepeatable = False


def note_unrepeatable() -> None:
    global is_unrepeatable
    is_unrepeatable = True


def watch_stderr() -> None:
    stream: Any = sys.stderr
    write = stream.write

    def watched_write(text: str) -> Any:
        note_unrepeatable()
        return write(text)

    stream.write = watched_write


def install() -> None:
    """Watches the two sources that raise no audit event."""
    environment: Any = type(os.environ)
    look_up, urandom = environment.__getitem__, os.urandom

    def watched_look_up(self: Any, name: Any) -> Any:
        value = look_up(self, name)
        if _is_called_by_user("os", "collections.abc"):
            observed.add(OWN_DATA)
            environment.__getitem__ = look_up
        return value

    environment.__getitem__ = watched_look_up
    os.urandom = partial(_watched_urandom, urandom)


def _watched_urandom(urandom: Any, count: int) -> Any:
    if RANDOMNESS not in observed and _is_called_by_user("uuid", "random", "secrets"):
        observed.add(RANDOMNESS)
    return urandom(count)


def _is_called_by_user(*through: str) -> bool:
    frame = sys._getframe(1).f_back
    while frame and frame.f_globals.get("__name__") in through:
        frame = frame.f_back
    return frame is not None and origins[frame.f_code.co_filename] == USER
