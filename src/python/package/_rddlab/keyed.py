"""Both sides of a shuffle, and the same aggregations where no shuffle is needed.

The map side returns buckets. A bucket is two lists, of keys and of values, which pickle faster than pairs.
"""

from __future__ import annotations

import copy
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Collection, Iterable
from itertools import chain, islice, product, repeat
from operator import itemgetter, mod
from typing import Any

from pyspark.resultiterable import ResultIterable

from .coalescing import next_int
from .hashing import hashes
from .narrow import Function, Records
from .records import unpack
from .step import Step

Buckets = dict[int, tuple[list[Any], list[Any]]]
Groups = dict[Any, list[Any]]
_ABSENT = object()
_REPARTITION_BATCH = 10


class FromZero:
    """Starts a key's aggregate from a copy of the zero value."""

    def __init__(self, zero: object, add: Function) -> None:
        self._zero, self._add = zero, add

    def __call__(self, value: object) -> Any:
        return self._add(copy.deepcopy(self._zero), value)


class ByRange:
    """The partition function of a sort."""

    def __init__(self, bounds: list[Any], keyfunc: Function | None, ascending: bool) -> None:
        self._bounds, self._keyfunc, self._ascending = bounds, keyfunc, ascending

    def __call__(self, key: Any) -> int:
        place = bisect_left(self._bounds, key if self._keyfunc is None else self._keyfunc(key))
        return place if self._ascending else len(self._bounds) - place


def first_of(kept: object, other: object) -> object:
    return kept


def combine(pairs: Iterable[Any], create: Function | None, merge: Function) -> dict[Any, Any]:
    totals: dict[Any, Any] = {}
    find, absent = totals.get, _ABSENT
    for record in pairs:
        key, value = record
        total = find(key, absent)
        if total is not absent:
            totals[key] = merge(total, value)
        else:
            totals[key] = value if create is None else create(value)
    return totals


def _group(pairs: Iterable[Any]) -> Groups:
    groups: Groups = defaultdict(list)
    for record in pairs:
        key, value = record
        groups[key].append(value)
    return groups


def _deal(keys: Collection[Any], values: Iterable[Any], reducers: int, place: Function) -> Buckets:
    places = list(map(mod, hashes(keys, place), repeat(reducers)))
    columns: tuple[Groups, Groups] = (defaultdict(list), defaultdict(list))
    for column, items in zip(columns, (keys, values), strict=True):
        deque(map(list.append, map(column.__getitem__, places), items), maxlen=0)
    return {range(reducers)[index]: (dealt, columns[1][index]) for index, dealt in columns[0].items()}


def _columns(pairs: Iterable[Any]) -> tuple[list[Any], list[Any]]:
    keys, values = [], []
    for record in pairs:
        key, value = record
        keys.append(key)
        values.append(value)
    return keys, values


def deal_pairs(step: Step, reducers: int, place: Function) -> Buckets:
    return _deal(*_columns(step.input), reducers, place)


def deal_combined(step: Step, reducers: int, place: Function, create: Function | None, merge: Function) -> Buckets:
    totals = combine(step.input, create, merge)
    return _deal(totals, totals.values(), reducers, place)


def deal_groups(step: Step, reducers: int, place: Function) -> Buckets:
    groups = _group(step.input)
    return _deal(groups, groups.values(), reducers, place)


def deal_batches(step: Step, reducers: int) -> Buckets:
    """PySpark deals pickled batches, not records, starting from a reducer that the partition's number picks."""
    buckets: Buckets = defaultdict(lambda: ([], []))
    place = _first_place(step.partition, reducers)
    while batch := list(islice(step.input, _REPARTITION_BATCH)):
        place = (place + 1) % reducers
        buckets[place][1].extend(batch)
    return buckets


def _first_place(partition: int, reducers: int) -> int:
    """The first `nextInt(reducers)` of Spark's XORShiftRandom."""
    seed = partition.to_bytes(8, "big")
    low = _murmur3(seed, 0x3C074A61)
    state = _murmur3(seed, low) << 32 | low

    def draw() -> int:
        nonlocal state
        state ^= state << 21 & 2**64 - 1
        state ^= state >> 35
        state ^= state << 4 & 2**64 - 1
        return state & 2**31 - 1

    return next_int(draw, reducers)


def _murmur3(data: bytes, state: int) -> int:
    def turned(word: int, bits: int) -> int:
        word %= 2**32
        return word << bits | word >> 32 - bits

    for start in range(0, len(data), 4):
        word = turned(int.from_bytes(data[start : start + 4], "little") * 0xCC9E2D51, 15) * 0x1B873593
        state = (turned(state ^ word, 13) * 5 + 0xE6546B64) % 2**32
    state ^= len(data)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        state = (state ^ state >> shift) * factor % 2**32
    return state


def fetched_pairs(step: Step) -> Records:
    return step.shuffled()


def fetched_batches(step: Step) -> Records:
    return step.paced([record for bucket in step.buckets for record in unpack(bucket)[1]])


def combined(step: Step, create: Function | None, merge: Function) -> Records:
    yield from step.paced(combine(step.input if step.inputs else step.shuffled(), create, merge).items())


def _gathered(step: Step) -> Groups:
    groups = _group(step.input) if step.inputs else combine(step.shuffled(), None, list.__iadd__)
    step.note_groups(groups.values())
    return groups


def grouped(step: Step) -> Records:
    groups = _gathered(step)
    yield from zip(step.paced(groups), map(ResultIterable, groups.values()), strict=True)


def _sides(step: Step, count: int) -> tuple[Collection[Any], list[Groups]]:
    """The keys, and each parent's groups: from co-partitioned parents, or from a union of tagged values."""
    if len(step.inputs) == count:
        sides = [_group(records) for records in step.inputs]
        for side in sides:
            step.note_groups(side.values())
        return dict.fromkeys(chain.from_iterable(sides)), sides
    groups, sides = _gathered(step), [defaultdict(list) for _ in range(count)]
    for key, tagged in groups.items():
        for tag, value in tagged:
            sides[tag][key].append(value)
    return groups, sides


def cogrouped(step: Step, count: int) -> Records:
    keys, sides = _sides(step, count)
    for key in step.paced(keys):
        yield key, tuple([ResultIterable(side[key]) for side in sides])


def joined(step: Step, keep_left: bool, keep_right: bool) -> Records:
    keys, (left, right) = _sides(step, 2)
    no_left, no_right = (None,) * keep_right, (None,) * keep_left
    for key in step.paced(keys):
        for pair in product(left.get(key, no_left), right.get(key, no_right)):
            yield key, pair


def on_both_sides(step: Step) -> Records:
    return map(itemgetter(0), (pair for pair in step.input if all(pair[1])))


def only_on_the_left(step: Step) -> Records:
    return ((key, value) for key, (left, right) in step.input if not right for value in left)
