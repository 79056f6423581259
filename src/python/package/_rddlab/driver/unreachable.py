"""Finds the RDDs and broadcasts that the program can no longer reach, so that the engine can free their data."""

from __future__ import annotations

import gc
import weakref
from collections import deque

# The real clock: the simulated one is installed later.
from time import perf_counter

# A program with fewer jobs has no long loop.
_FIRST_JOBS = 4
# At most this share of the real time goes to collecting garbage.
_SHARE = 0.04


class Unreachable:
    """When an object is found depends on real time, so nothing that follows from it may reach the trace."""

    def __init__(self) -> None:
        self._found: dict[str, deque[int]] = {"rdds": deque(), "broadcasts": deque()}
        self._jobs, self._next_search = 0, 0.0

    def watch(self, value: object, kind: str, number: int) -> None:
        weakref.finalize(value, self._found[kind].append, number).atexit = False

    def forget_rdds(self) -> None:
        """A new engine gives their numbers to others."""
        self._found["rdds"] = deque()

    def before_job(self) -> dict[str, list[int]]:
        """The numbers of those found since the last job, by kind."""
        self._jobs += 1
        # RDDs refer to each other, and hold much in few objects, so Python's own collections come far too seldom.
        if self._jobs > _FIRST_JOBS and (started := perf_counter()) >= self._next_search:
            gc.collect()
            self._next_search = started + (perf_counter() - started) / _SHARE
        return {kind: [found.popleft() for _ in range(len(found))] for kind, found in self._found.items()}
