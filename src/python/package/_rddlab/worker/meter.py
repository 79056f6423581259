"""Counts the lines of the user's code that a task runs, so that a slow function looks slow. Nothing is timed.

Tracing every line would slow a task several times over. So it is on at the edges, before the first record of a
batch and after its last, and in a few windows of records spread across it. The records in between are taken to
cost what those in the windows did.

A step can also make records without end, at an edge or in a window. Once its lines keep pace with its records, the
meter coasts: it stops tracing, and charges that pace. One long call moves no record, so it is traced to its end.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from types import FrameType
from typing import Any

from ..common.origin import OURS, USER, origins

EDGE, WINDOW, UNTRACED = range(3)
_WINDOWS = 6
_WINDOW_RECORDS = 8
# The pace is judged over this many lines, in which this many records must move.
_LAP = 10_000
_ENOUGH_RECORDS = 16
# After this many laps a batch gets no more windows, however few records they held.
_ENOUGH_LAPS = 10


class Account:
    """The lines of one step, and the records that it took in, by phase."""

    def __init__(self, meter: Meter, taken: Callable[[], int], given: Callable[[], int]) -> None:
        self._taken, self._given = taken, given
        self.lines = [0.0, 0.0, 0.0]
        self.records = [0, 0, 0]
        self.slept = 0.0
        self._settled = 0
        lines = self.lines

        def trace(frame: FrameType, event: str, argument: object) -> Any:
            if event == "line":
                lines[meter.phase] += 1.0
                meter.fuel -= 1
                if not meter.fuel:
                    meter.end_lap()
            return trace

        self.trace = trace

    def moved(self) -> int:
        return self._taken() + self._given()

    def settle(self, phase: int) -> None:
        taken = self._taken()
        self.records[phase] += taken - self._settled
        self._settled = taken

    def estimate(self) -> float:
        phase = WINDOW if self.records[WINDOW] else EDGE
        each = self.lines[phase] / max(self.records[phase], 1)
        return self.lines[EDGE] + self.lines[WINDOW] + each * self.records[UNTRACED]


class Meter:
    def __init__(self) -> None:
        self.phase = UNTRACED
        self.fuel = _LAP
        # The account of each step's generator. Code that runs under none of them is the sink's.
        self.frames: dict[FrameType, Account] = {}
        self.sink = Account(self, int, int)
        self.active = [self.sink]
        self._laps = 0
        # Each account's lines and moved records, as this phase's last lap ended.
        self._marks: dict[Account, tuple[float, int]] = {}
        # While it coasts: lines for each record that moves.
        self._paces: dict[Account, float] | None = None
        self._own_calls, self._lines_seen = 0, -1

    def enter(self, phase: int) -> None:
        sys.settrace(None)
        for account, pace in (self._paces or {}).items():
            account.lines[self.phase] += pace * (account.moved() - self._marks[account][1])
        for account in self.active:
            account.settle(self.phase)
        self.phase, self._paces, self._marks = phase, None, {}
        if phase != UNTRACED:
            sys.settrace(self._called)

    def open(self, account: Account, frame: FrameType | None) -> None:
        self._stop_coasting()
        self.active.append(account)
        if frame is not None:
            self.frames[frame] = account

    def close(self, account: Account, frame: FrameType | None) -> None:
        self._stop_coasting()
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

    def end_lap(self) -> None:
        self.fuel, self._laps = _LAP, self._laps + 1
        before, self._marks = self._marks, {each: (each.lines[self.phase], each.moved()) for each in self.active}
        if before.keys() != self._marks.keys():
            return
        lap = {each: (lines - before[each][0], moved - before[each][1]) for each, (lines, moved) in self._marks.items()}
        if all(moved >= _ENOUGH_RECORDS or lines < _LAP / 100 for lines, moved in lap.values()):
            self._coast({each: lines / moved for each, (lines, moved) in lap.items() if moved})

    def _coast(self, paces: dict[Account, float]) -> None:
        self._paces = paces
        sys.settrace(None)

    def _stop_coasting(self) -> None:
        """When a step begins or ends, its neighbours turn to other work."""
        if self._paces is not None:
            self.enter(self.phase)

    def _stretches(self, records: Iterator[Any], count: int) -> Iterator[Iterable[Any]]:
        first_lap = self._laps
        width = min(count // 64 + 2, _WINDOW_RECORDS)
        windows = min(count // 32 + 2, _WINDOWS) if count > _WINDOW_RECORDS else 0
        for window in range(windows):
            # A window lies in the middle of the stretch that it stands for.
            gap = count // windows - width
            self.enter(UNTRACED)
            yield islice(records, gap if window else gap // 2)
            if self._laps - first_lap >= (2 if window * width >= _ENOUGH_RECORDS else _ENOUGH_LAPS):
                break
            self.enter(WINDOW)
            yield islice(records, width)
        self.enter(UNTRACED if windows else WINDOW)
        yield records
        self.enter(EDGE)

    def _called(self, frame: FrameType, event: str, argument: object) -> Any:
        code = frame.f_code
        origin = origins[code.co_filename]
        # Libraries cache and import as they please, so their lines would differ from worker to worker.
        if origin == USER and code.co_name != "<module>":
            caller = frame.f_back
            return (caller and caller.f_trace) or self.account_of(caller).trace
        if origin == OURS:
            self._own_calls += 1
            if self._own_calls % _LAP == 0:
                self._coast_if_idle()
        return None

    def _coast_if_idle(self) -> None:
        """This package's own long loops, such as partitioning keys, have no line to count."""
        lines = self._laps * _LAP - self.fuel
        if lines == self._lines_seen:
            self._coast({})
        self._lines_seen = lines
