"""One operator at work on one partition, and the stream of records that leaves it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, compress, islice, repeat
from operator import length_hint
from typing import Any

from ..common.records import PREVIEW_RECORDS, preview, size, unpack
from .meter import Account, Meter


class RecordCounter:
    """Counts records as they pass, at the speed of C."""

    def __init__(self) -> None:
        self._tickets = repeat(True, sys.maxsize)

    def over(self, records: Iterable[Any]) -> Iterator[Any]:
        return compress(records, self._tickets)

    def count(self) -> int:
        return sys.maxsize - length_hint(self._tickets)


class Step:
    """What an operator's function is given. It pulls records from `inputs`, or from `buckets` after a shuffle."""

    def __init__(self, meter: Meter, rdd: int | None, partition: int) -> None:
        self.meter, self.rdd, self.partition = meter, rdd, partition
        self.inputs: list[Iterator[Any]] = []
        self.buckets: list[bytes] = []
        # For a source: the bytes that it reads, each with its file's URI.
        self.pieces: list[tuple[str, bytes]] = []
        # Where in its file each piece starts.
        self.offsets: list[int] = []
        self.largest_group = 0
        self.sample: list[str] = []
        self.given = RecordCounter()
        # For a source or a stored step: how many records it has, and the count of those that were asked for.
        self.available, self.requested = 0, self.given
        self._opened = False
        self._taken: list[RecordCounter] = []
        self.account = Account(meter, self.taken, self.given.count)

    @property
    def input(self) -> Iterator[Any]:
        return self.inputs[0]

    def taken(self) -> int:
        return self._taken[0].count() if len(self._taken) == 1 else sum(map(RecordCounter.count, self._taken))

    def feed(self, records: Iterator[Any], counter: RecordCounter) -> None:
        self.inputs.append(records)
        self._taken.append(counter)

    def counted(self, records: Iterable[Any]) -> Iterator[Any]:
        self._taken.append(RecordCounter())
        return self._taken[-1].over(records)

    def paced(self, records: Collection[Any]) -> Iterator[Any]:
        """Every batch of records that a step holds at once must leave it this way, for the meter's sake."""
        self.available += len(records) if self.pieces else 0
        return self.meter.paced(records, len(records))

    def unread(self) -> float:
        if self.available:
            return 1 - self.requested.count() / self.available
        return float(bool(self.pieces) and not self._opened)

    def shuffled(self) -> Iterator[tuple[Any, Any]]:
        """The keys and values of the buckets, in map order."""
        buckets = [unpack(bucket) for bucket in self.buckets]
        pairs = chain.from_iterable([zip(keys, values, strict=True) for keys, values in buckets])
        return self.counted(self.meter.paced(pairs, sum(len(keys) for keys, _ in buckets)))

    def note_groups(self, groups: Iterable[list[Any]]) -> None:
        self.largest_group = max(self.largest_group, size(max(groups, key=len, default=[])))

    def stream(self, start: Callable[[], Iterable[Any]], sample: bool) -> Iterator[Any]:
        """The step's records. Nothing runs until the first is asked for."""
        return chain.from_iterable(self._stages(start, sample))

    def _stages(self, start: Callable[[], Iterable[Any]], sample: bool) -> Iterator[Iterable[Any]]:
        self._opened = True
        records = start()
        frame = getattr(records, "gi_frame", None)
        self.meter.open(self.account, frame)
        records = self.given.over(records)
        if sample:
            yield map(self._previewed, islice(records, PREVIEW_RECORDS))
        yield records
        self.meter.close(self.account, frame)

    def _previewed(self, record: Any) -> Any:
        tracer = sys.gettrace()
        sys.settrace(None)
        self.sample.append(preview(record))
        sys.settrace(tracer)
        return record
