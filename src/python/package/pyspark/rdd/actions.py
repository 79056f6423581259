"""Actions: the calls that run jobs and bring something back to the driver."""

from __future__ import annotations

import builtins
import functools
import heapq
import math
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import add, index
from typing import Any

from _rddlab.common.records import preview
from _rddlab.driver import calls
from _rddlab.worker import keyed, narrow, results

from ..statcounter import StatCounter
from .base import Function
from .narrow import LARGEST_INT, Narrow

_TAKE_GROWTH = 4
_TOLD_MERGES = 4

# How a result joins the run's answer: as one value, or as items whose order Spark does not promise.
value_action = calls.action(lambda value: [value])
records_action = calls.action(list)
entries_action = calls.action(lambda mapping: list(mapping.items()))


class BoundedFloat(float):
    """An estimate. Jobs here always finish, so the bounds that they give are the value itself."""

    confidence: float
    low: float
    high: float

    def __new__(
        cls, mean: float, confidence: float = 1.0, low: float | None = None, high: float | None = None
    ) -> BoundedFloat:
        estimate = super().__new__(cls, mean)
        estimate.low, estimate.high = (float(mean if bound is None else bound) for bound in (low, high))
        estimate.confidence = confidence
        return estimate


class Actions(Narrow):
    @records_action
    def collect(self) -> list[Any]:
        return self._gather(results.everything, growth="grows", sealed=True)

    @records_action
    def collectWithJobGroup(self, groupId: str, description: str, interruptOnCancel: bool = False) -> list[Any]:
        warnings.warn("collectWithJobGroup is deprecated; use setJobGroup", FutureWarning, stacklevel=4)
        self.ctx.setJobGroup(groupId, description, interruptOnCancel)
        return self.collect()

    @entries_action
    def collectAsMap(self) -> dict[Any, Any]:
        return dict(self.collect())

    @calls.operator
    def toLocalIterator(self, prefetchPartitions: bool = False) -> Iterator[Any]:
        self._logical.sealed()
        return self._one_job_a_partition(calls.current(), self.getNumPartitions())

    def _one_job_a_partition(self, call: calls.Call, count: int) -> Iterator[Any]:
        for partition in range(count):
            options = {"partitions": [partition], "growth": "grows", "sealed": True, "checkpoints": False}
            records = call.run(self._gather, results.everything, **options)
            self.ctx._session.answer(records)
            yield from records

    @value_action
    def count(self) -> int:
        return sum(self._run(results.counted))

    def _count_first(self, why: str) -> int:
        return sum(self._run(results.counted, purpose=f"Counts the records, {why}."))

    @records_action
    def take(self, num: int) -> list[Any]:
        """Tries one partition, and then as many more as the yield so far suggests."""
        taken: list[Any] = []
        scanned, total = 0, self.getNumPartitions()
        while len(taken) < num and scanned < total:
            guess = int(1.5 * num * scanned / len(taken)) - scanned if taken else total
            end = min(scanned + max(1, min(guess, scanned * _TAKE_GROWTH)), total)
            which = f"partition {scanned}" if end == scanned + 1 else f"partitions {scanned} to {end - 1}"
            purpose = f"Has {len(taken)} of {num} records, so it scans {which} of {total}."
            taken += self._gather(
                results.first, index(num) - len(taken), partitions=range(scanned, end), purpose=purpose
            )
            scanned = end
        return taken[:num]

    @value_action
    def first(self) -> Any:
        for record in self.take(1):
            return record
        raise ValueError("RDD is empty")

    @value_action
    def isEmpty(self) -> bool:
        return not self.take(1)

    @value_action
    def top(self, num: int, key: Function | None = None) -> list[Any]:
        best = _nonempty(self._run(results.extremes, num, key, True))
        return heapq.nlargest(num, [record for part in best for record in part], key=key)

    @value_action
    def takeOrdered(self, num: int, key: Function | None = None) -> list[Any]:
        if num < 0:
            raise ValueError("top N cannot be negative.")
        if not num or not self.getNumPartitions():
            return []
        return heapq.nsmallest(num, self._gather(results.extremes, num, key, False), key=key)

    @records_action
    def takeSample(self, withReplacement: bool, num: int, seed: int | None = None) -> list[Any]:
        from random import Random

        largest = LARGEST_INT - int(10 * math.sqrt(LARGEST_INT))
        if not 0 <= num <= largest:
            raise ValueError("Sample size cannot be " + ("negative." if num < 0 else f"greater than {largest}."))
        total = self._count_first("to choose a sampling rate") if num and self.getNumPartitions() else 0
        if not total:
            return []
        generator, chosen = Random(seed), [] if withReplacement or num < total else self.collect()
        fraction, tries = _ample_fraction(num, total, withReplacement), 0
        while len(chosen) < (num if withReplacement else min(num, total)):
            seed, tries = generator.randint(0, LARGEST_INT) if tries else seed, tries + 1
            sample = self.sample(withReplacement, fraction, seed)
            chosen = sample._gather(results.everything)
        generator.shuffle(chosen)
        return chosen[:num]

    @calls.operator
    def foreach(self, f: Function) -> None:
        self._run(results.visited, f)

    @calls.operator
    def foreachPartition(self, f: Function) -> None:
        self._run(results.visited_whole, f)

    @value_action
    def reduce(self, f: Function) -> Any:
        first, *rest = _nonempty(self._gather(results.reduced, f))
        return self._merge(f, "the first result,", first, rest)

    @value_action
    def fold(self, zeroValue: Any, op: Function) -> Any:
        return self.aggregate(zeroValue, op, op)

    @value_action
    def aggregate(self, zeroValue: Any, seqOp: Function, combOp: Function) -> Any:
        return self._merge(combOp, "one more zeroValue =", zeroValue, self._run(results.folded, zeroValue, seqOp))

    def _merge(self, merge: Function, start: str, total: Any, parts: list[Any]) -> Any:
        """Folds the partitions' results on the driver, and tells the trace how that went."""
        story = f"The driver begins with {start} {preview(total, 24)}."
        for part in parts[:_TOLD_MERGES]:
            story += f" With {preview(part, 24)} that is"
            total = merge(total, part)
            story += f" {preview(total, 24)}."
        if rest := parts[_TOLD_MERGES:]:
            total = functools.reduce(merge, rest, total)
            story += f" With {len(rest):,} more it is {preview(total, 24)}."
        if parts:
            self.ctx._session.note_last_job(story)
        return total

    @value_action
    def max(self, key: Function | None = None) -> Any:
        return self.reduce(functools.partial(builtins.max, key=key))

    @value_action
    def min(self, key: Function | None = None) -> Any:
        return self.reduce(functools.partial(builtins.min, key=key))

    @value_action
    def sum(self) -> Any:
        return functools.reduce(add, self._run(results.summed), 0)

    @value_action
    def stats(self) -> StatCounter:
        counter: StatCounter = functools.reduce(StatCounter.mergeStats, _nonempty(self._run(results.statistics)))
        return counter

    @value_action
    def mean(self) -> Any:
        return self.stats().mean()

    @value_action
    def variance(self) -> Any:
        return self.stats().variance()

    @value_action
    def stdev(self) -> Any:
        return self.stats().stdev()

    @value_action
    def sampleVariance(self) -> Any:
        return self.stats().sampleVariance()

    @value_action
    def sampleStdev(self) -> Any:
        return self.stats().sampleStdev()

    @value_action
    def histogram(self, buckets: int | Sequence[Any]) -> tuple[Sequence[Any], list[int]]:
        """Each bucket holds its lower edge, and the last its upper edge too."""
        edges: Sequence[Any]
        if isinstance(buckets, int):
            if buckets < 1:
                raise ValueError("number of buckets must be >= 1")
            ends = _nonempty(self._gather(results.span, purpose="Finds the least and the greatest value."))
            low, high = min(ends), max(ends)
            if low == high or buckets == 1:
                return [low, high], [sum(self._run(results.counted_present))]
            width = _even_width(low, high, buckets)
            edges = [*(step * width + low for step in range(buckets)), high]
        elif isinstance(buckets, list | tuple):
            edges, width = buckets, _width_of_edges(buckets)
        else:
            raise TypeError("buckets should be a list or tuple or number(int or long)")
        return edges, list(map(sum, zip(*_nonempty(self._run(results.binned, edges, width)), strict=True)))

    @entries_action
    def countByValue(self) -> dict[Any, int]:
        return defaultdict(int, _merged(self._run(results.tallied, growth="inferred"), add))

    @entries_action
    def countByKey(self) -> dict[Any, int]:
        return self._then(narrow.field, 0).countByValue()

    @entries_action
    def reduceByKeyLocally(self, func: Function) -> dict[Any, Any]:
        return _merged(self._run(results.reduced_by_key, func, growth="inferred"), func)

    @records_action
    def lookup(self, key: Any) -> list[Any]:
        partitions = self.partitioner and [self.partitioner(key)]
        return self._gather(results.values_of, key, partitions=partitions)

    @value_action
    def countApprox(self, timeout: int, confidence: float = 0.95) -> int:
        return self.count()

    @value_action
    def sumApprox(self, timeout: int, confidence: float = 0.95) -> BoundedFloat:
        return BoundedFloat(self.sum())

    @value_action
    def meanApprox(self, timeout: int, confidence: float = 0.95) -> BoundedFloat:
        return BoundedFloat(self.map(float).mean())

    @value_action
    def countApproxDistinct(self, relativeSD: float = 0.05) -> int:
        if relativeSD < 0.000017:
            raise ValueError("relativeSD should be greater than 0.000017")
        return len(set().union(*self._run(results.distinct_hashes)))


def _nonempty(parts: list[Any]) -> list[Any]:
    if not parts:
        raise ValueError("Can not reduce() empty RDD")
    return parts


def _merged(parts: list[dict[Any, Any]], merge: Function) -> dict[Any, Any]:
    return keyed.combine((entry for part in _nonempty(parts) for entry in part.items()), None, merge)


def _ample_fraction(wanted: int, total: int, replace: bool) -> float:
    """A sampling rate that almost surely yields enough: by Poisson's deviation, or by Chernoff's bound."""
    share = wanted / total
    if replace:
        return share + (9 if wanted < 12 else 5) * math.sqrt(share / total)
    slack = -math.log(0.00005) / total
    return min(1, share + slack + math.sqrt(slack * slack + 2 * slack * share))


def _even_width(low: Any, high: Any, count: int) -> Any:
    try:
        width = (high - low) / count
    except TypeError:
        raise TypeError("Can not generate buckets with non-number in RDD") from None
    if math.isinf(width):
        raise ValueError("Can not generate buckets with infinite value")
    return int(width) if int(width) * count == high - low else width


def _width_of_edges(edges: Sequence[Any]) -> Any:
    """Checks the edges, and gives their spacing if it is even."""
    if len(edges) < 2:
        raise ValueError("buckets should have more than one value")
    if len(list(narrow.present(edges))) < len(edges):
        raise ValueError("can not have None or NaN in buckets")
    if list(edges) != sorted(edges):
        raise ValueError("buckets should be sorted")
    if len(set(edges)) < len(edges):
        raise ValueError("buckets should not contain duplicated values")
    try:
        gaps = [high - low for low, high in pairwise(edges)]
        return (edges[-1] - edges[0]) / len(gaps) if max(gaps) - min(gaps) < 1e-10 else None
    except TypeError:
        return None
