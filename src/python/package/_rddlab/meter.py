"""Counts the lines of the user's code that a task runs, so that a slow function looks slow. Nothing is timed.

Tracing every line would slow a task several times over. So it is on at the edges, before the first record of a
batch and after its last, and in a few windows of records spread across it. The records in between are taken to
cost what those in the windows did.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from types import FrameType
from typing import Any

from .origin import USER, origins

EDGE, WINDOW, UNTRACED = range(3)
_WINDOWS = 6
_WINDOW_RECORDS = 8
# After this many traced events in one batch, tracing stops as soon as the rest can be inferred.
_ENOUGH_EVENTS = 20_000
_ENOUGH_RECORDS = 16
# What one call does beyond this is not counted.
_MOST_EVENTS = 1_000_000


class Account:
    """The lines of one step, and the records that it took in, by phase."""

    def __init__(self, meter: Meter, taken: Callable[[], int]) -> None:
        self.taken = taken
        self.lines = [0, 0, 0]
        self.records = [0, 0, 0]
        self.slept = 0.0
        self._settled = 0
        lines = self.lines

        def trace(frame: FrameType, event: str, argument: object) -> Any:
            if event == "line":
                lines[meter.phase] += 1
                meter.fuel -= 1
                if meter.fuel < 0:
                    meter.reconsider()
            return trace

        self.trace = trace

    def settle(self, phase: int) -> None:
        taken = self.taken()
        self.records[phase] += taken - self._settled
        self._settled = taken

    def estimate(self) -> float:
        phase = WINDOW if self.records[WINDOW] else EDGE
        each = self.lines[phase] / max(self.records[phase], 1)
        return self.lines[EDGE] + self.lines[WINDOW] + each * self.records[UNTRACED]


class Meter:
    def __init__(self) -> None:
        self.phase = UNTRACED
        self.fuel = _ENOUGH_EVENTS
        # The account of each step's generator. Code that runs under none of them is the sink's.
        self.frames: dict[FrameType, Account] = {}
        self.sink = Account(self, int)
        self.active = [self.sink]
        self._spent = 0
        self._stopped = False

    def enter(self, phase: int) -> None:
        sys.settrace(None)
        for account in self.active:
            account.settle(self.phase)
        self.phase = UNTRACED if self._stopped else phase
        if self.phase != UNTRACED:
            sys.settrace(self._called)

    def open(self, account: Account, frame: FrameType | None) -> None:
        self.active.append(account)
        if frame is not None:
            self.frames[frame] = account

    def close(self, account: Account, frame: FrameType | None) -> None:
        if frame is not None:
            del self.frames[frame]  # it would keep the step's records alive
        account.settle(self.phase)
        self.active.remove(account)

    def paced(self, records: Iterable[Any], count: int) -> Iterator[Any]:
        """The same records, whose passing moves the meter from phase to phase."""
        return chain.from_iterable(self._stretches(iter(records), count))

    def account_of(self, frame: FrameType | None) -> Account:
        while frame is not None and frame not in self.frames:
            frame = frame.f_back
        return self.sink if frame is None else self.frames[frame]

    def reconsider(self) -> None:
        self._spent += _ENOUGH_EVENTS
        self.fuel = _ENOUGH_EVENTS
        busiest = max(self.active, key=lambda account: sum(account.lines))
        traced = busiest.taken() - busiest.records[UNTRACED]
        idle = sum(busiest.lines) < self._spent // 100
        if idle or traced >= _ENOUGH_RECORDS or self._spent >= _MOST_EVENTS:
            self._stopped = True
            self.enter(UNTRACED)

    def _stretches(self, records: Iterator[Any], count: int) -> Iterator[Iterable[Any]]:
        self._spent, self._stopped = 0, False
        width = min(count // 64 + 2, _WINDOW_RECORDS)
        windows = min(count // 32 + 2, _WINDOWS) if count > _WINDOW_RECORDS else 0
        for window in range(windows):
            # A window lies in the middle of the stretch that it stands for.
            gap = count // windows - width
            self.enter(UNTRACED)
            yield islice(records, gap if window else gap // 2)
            if self._stopped or self._spent >= _MOST_EVENTS // 10:
                break
            self.enter(WINDOW)
            yield islice(records, width)
        self.enter(UNTRACED if windows else WINDOW)
        yield records
        self.enter(EDGE)

    def _called(self, frame: FrameType, event: str, argument: object) -> Any:
        self.fuel -= 1
        if self.fuel < 0:
            self.reconsider()
        code = frame.f_code
        # Libraries cache and import as they please, so their lines would differ from worker to worker.
        if origins[code.co_filename] != USER or code.co_name == "<module>":
            return None
        caller = frame.f_back
        return (caller and caller.f_trace) or self.account_of(caller).trace
