"""Notes the records that a step or a sink gives, and which records of its inputs each came from.

An ordinary run watches only the first few, so the rest pass at full speed. A run that follows a record watches all.
It looks at them untraced: a key's own `__hash__` is the user's code, which must not be charged again.
"""

from __future__ import annotations

import re
import sys
from array import array
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, compress, islice, repeat
from types import FrameType
from typing import Any, TypeVar

from ..common.channel import Header
from ..common.records import PREVIEW_CHARACTERS, preview
from ..common.tracing import Untraced, resume
from .counter import RecordCounter

# How an operator's records follow from its input's. See `Relation` in Rust; the last three are special cases of it.
WHOLE, SAME, ZIP, PRODUCT, ONE, KEYED = "whole", "same", "zip", "product", "one", "keyed"
MOVED, JOINED, MEMBER = "moved", "joined", "member"
_REPORTED = {MOVED: ONE, JOINED: KEYED, MEMBER: ONE}

# As in Rust's `rdd/watch.rs`.
_MOST_SHOWN, _SHOWN_BUCKETS, _SHOWN_IN_A_BUCKET = 200, 8, 2
# Of a partition that is known to be too large to show whole.
_ENOUGH = 48
# The outputs of shown inputs are looked for among this many keys.
_SEARCHED_KEYS = 10_000
_ALL = sys.maxsize
# A `repr` with an address or a class's name may differ from what is printed or shown.
_UNUSUAL = re.compile(r"<|\w\(")

Operator = TypeVar("Operator", bound=Callable[..., Any])
Bucket = tuple[list[Any], list[Any]]
# An input, and a position in it.
Source = tuple[int, int]


def follows(relation: str) -> Callable[[Operator], Operator]:
    """Says how an operator's records follow from its input's. Without it, each may come from any."""

    def mark(operator: Operator) -> Operator:
        operator.__dict__["relation"] = relation
        return operator

    return mark


class Watch:
    """What an operator tells of its records. This one ignores it all."""

    def pairs(self, records: Iterator[Any], side: int = 0) -> Iterator[Any]:
        """An input whose keys and values tell which outputs it leads to."""
        return records

    def records(self, records: Iterator[Any], reducer: Callable[[int], int] | None = None) -> Iterator[Any]:
        """An input whose very records come out again, or become keys. `reducer` says where each position goes."""
        return records

    def fetched(self, buckets: list[Bucket], grouped: bool) -> None:
        """Buckets whose keys and values tell which outputs they lead to."""

    def grouped(self, keys: Sequence[Any] | dict[Any, Any]) -> None:
        """There is an output for each of these keys, in order."""

    def joins(self, sizes: Callable[[Any], Sequence[int]]) -> None:
        """Each key's outputs pair up its values, of which `sizes` says how many each side has."""

    def sorted(self, before: list[Any], after: list[Any], precedes: Callable[[Any, Any], Any] | None) -> None:
        """The same pairs in another order. `precedes` compares two keys, unless that takes the user's function."""

    def picked(self, positions: Iterable[int]) -> None:
        """The next outputs come from the records, or a source's lines, at these positions."""

    def spans(self, total: int, find: Callable[[], Iterable[range] | None]) -> None:
        """Each of so many outputs comes from the records in a span. Without spans, each may come from any."""

    def read(self, pieces: Iterable[Sequence[Any]]) -> None:
        """The lines of a source's next pieces, or their records if they have no lines."""

    def counted(self, lines: Iterator[Any]) -> Iterator[Any]:
        """A source's lines, each of which gives any number of records."""
        return lines


UNWATCHED = Watch()


class Watcher(Watch):
    def __init__(self, spec: Header, operator: object, parents: list[Watch], taken: Callable[[], int]) -> None:
        self.relation: str = getattr(operator, "relation", WHOLE)
        self.finished = False
        self.frame: FrameType | None = None
        self._limit: int = spec["watch"].get("limit", _ALL)
        self._room = _ALL if self._limit == _ALL else _MOST_SHOWN
        self._wanted: str | None = spec["watch"].get("wanted")
        self._sizes: list[int] = spec.get("sizes", [])
        only = parents[0] if len(parents) == 1 else None
        self._parent: Watcher | None = only if isinstance(only, Watcher) else None
        self._inputs, self._taken = len(parents), taken
        # With every record watched, only sources and results keep their texts.
        self._keeps_texts = self._limit != _ALL or bool(spec.get("pieces") or spec.get("returns"))
        self._is_large = False
        self._next = 0
        self._texts: dict[int, str] = {}
        self._links = array("I")
        self._members: list[tuple[int, int]] = []
        self._found: int | None = None
        self._failed: int | None = None
        # Positions beyond the first few that are watched too, since a shown record of a bucket leads to them.
        self._marks: list[int] = []
        # The watched records of its inputs: the input, the position, the key and the value.
        self._noted: list[tuple[int, int, Any, Any]] = []
        self._pieces: list[Sequence[Any]] = []
        self._lines: list[int] = []
        self._link: Callable[[int, Any], None] | None = self._link_to_last if self.relation in (ONE, MEMBER) else None

    def pairs(self, records: Iterator[Any], side: int = 0) -> Iterator[Any]:
        def noting() -> Iterator[Any]:
            for position, record in enumerate(islice(records, self._room)):
                key, value = record
                self._noted.append((side, position, key, value))
                yield record if isinstance(record, (tuple, list)) else (key, value)

        return chain(noting(), records)

    def records(self, records: Iterator[Any], reducer: Callable[[int], int] | None = None) -> Iterator[Any]:
        def noting() -> Iterator[Any]:
            for position, item in enumerate(islice(records, self._room)):
                self._noted.append((0, position, reducer(position) if reducer else item, item))
                yield item

        return chain(noting(), records)

    def fetched(self, buckets: list[Bucket], grouped: bool) -> None:
        # A bucket is shown whole only if its map's partition is.
        whole = max(min(_MOST_SHOWN * _SHOWN_BUCKETS // max(len(buckets), 1), _MOST_SHOWN), 8)
        shown = buckets if self._room == _ALL else buckets[:_MOST_SHOWN]
        for bucket, size, end in zip(shown, self._sizes, accumulate(self._sizes), strict=False):
            pairs = islice(
                _pairs_of(bucket, grouped), size if size <= whole or self._room == _ALL else _SHOWN_IN_A_BUCKET
            )
            self._noted += [(0, position, *pair) for position, pair in enumerate(pairs, end - size)]

    def grouped(self, keys: Sequence[Any] | dict[Any, Any]) -> None:
        if self.relation == KEYED:
            self._expect(len(keys))
            with Untraced():
                sources = self._sources(lambda key, value: key)
                searched = islice(keys, None if self._room == _ALL else _SEARCHED_KEYS)
                found = compress(enumerate(keys), map(sources.__contains__, searched))
                self._match(islice(found, len(sources)), sources)

    def joins(self, sizes: Callable[[Any], Sequence[int]]) -> None:
        if self.relation == JOINED:
            with Untraced():
                self._link = _Join(self._noted, self._inputs < 2, self._sizes, sizes, self._links).link

    def sorted(self, before: list[Any], after: list[Any], precedes: Callable[[Any, Any], Any] | None) -> None:
        self._expect(len(after))
        is_large = self._room != _ALL and len(after) > _MOST_SHOWN
        positions = sorted({0, *self._marks_of_input()}) if is_large else range(len(before))
        self._noted = [(0, position, None, before[position]) for position in positions]
        outputs: Iterable[int] = range(len(after))
        if is_large:
            with Untraced():
                found = {_position_in(after, before[position], precedes) for position in positions}
            outputs = [output for output in found if output is not None]
        self._match(((output, id(after[output])) for output in outputs), self._sources(lambda key, value: id(value)))

    def picked(self, positions: Iterable[int]) -> None:
        self._lines += positions

    def spans(self, total: int, find: Callable[[], Iterable[range] | None]) -> None:
        self._expect(total)
        with Untraced():
            if (spans := find()) is None:
                self.relation = WHOLE
            for output, span in enumerate(islice(spans or (), self._limit)):
                self._links.extend(chain.from_iterable((output, 0, position) for position in span[: self._room]))

    def read(self, pieces: Iterable[Sequence[Any]]) -> None:
        self._pieces += pieces
        if self.relation == SAME:
            self._expect(sum(map(len, self._pieces)))

    def counted(self, lines: Iterator[Any]) -> Iterator[Any]:
        counter = RecordCounter()
        self._taken = counter.count
        return counter.over(lines)

    def over(self, records: Iterator[Any]) -> Iterator[Iterable[Any]]:
        """Its own records, in stretches."""
        yield map(self._note_first, islice(records, 1))
        yield map(self._note, islice(records, self._limit - 1))
        for mark in sorted(set(self._marks)) if self._next == self._limit else ():
            if mark >= self._next:
                yield islice(records, mark - self._next)
                self._next = mark
                yield map(self._note, islice(records, 1))
        yield records
        self.finished = True

    def returned(self, items: list[Any]) -> int:
        """An action's task returns these. Returns their number."""
        if self._noted:
            by_key = self.relation == KEYED
            sources = self._sources(lambda key, value: key if by_key else id(value))
            self._match(enumerate(item[0] if by_key else id(item) for item in items), sources)
        deque(map(self._note, islice(items, self._limit)), maxlen=0)
        return len(items)

    def wrote(self, buckets: dict[int, Bucket], sizes: list[int], grouped: bool) -> None:
        """A map task's buckets, with their sizes in the order of their reducers."""
        is_small = sum(sizes) <= self._limit
        has_keys = all(keys for keys, _ in buckets.values())

        def tag(key: Any, value: Any) -> Any:
            return key if self.relation == KEYED else (id(key) if has_keys and not grouped else key, id(value))

        sources = self._sources(tag)
        in_order = zip(sorted(buckets), sizes, accumulate(sizes), strict=True)
        for reducer, size, end in islice(in_order, None if is_small else _SHOWN_BUCKETS):
            values = buckets[reducer][1]
            every = _pairs_of(buckets[reducer], grouped) if has_keys else zip(repeat(reducer), values)
            pairs, self._next = list(islice(every, None if is_small else _SHOWN_IN_A_BUCKET)), end - size
            self._match(enumerate((tag(*pair) for pair in pairs), self._next), sources)
            deque(map(self._note, pairs if has_keys else values[: len(pairs)]), maxlen=0)

    def threw(self, text: str) -> None:
        """Its function threw on the record that prints as `text`. That and what led to it are shown too."""
        parent = self._parent
        streams = self.relation in (SAME, ONE, MEMBER) or (parent is not None and not parent.finished)
        if self._inputs != 1 or not streams or not self._taken():
            return
        self._failed = position = self._taken() - 1
        while parent and position not in parent._texts:
            if parent._keeps_texts:
                parent._texts[position] = (
                    text if len(text) <= PREVIEW_CHARACTERS else text[: PREVIEW_CHARACTERS - 1] + "…"
                )
            if parent.finished or parent.relation not in (SAME, ONE) or self._limit == _ALL:
                return
            if parent._link:
                parent._link(position, None)
            if not parent.frame or "record" not in parent.frame.f_locals:
                return
            position, text = parent._taken() - 1, preview(parent.frame.f_locals["record"])
            parent = parent._parent

    def report(self, total: int, send: Callable[[bytes], int]) -> Header:
        files = self._files(total) if self._pieces else []
        if not self._pieces:
            self._links.extend(chain.from_iterable((output, 0, at) for output, at in enumerate(self._lines)))
        return {
            "relation": _REPORTED.get(self.relation, self.relation) if self._inputs or self._sizes else WHOLE,
            "total": total,
            "finished": self.finished,
            "texts": list(self._texts.items()),
            "links": send(self._links.tobytes()) if self._links and not self._pieces else None,
            "members": self._members,
            "found": self._found,
            "failed": self._failed,
            "files": files,
        }

    def _files(self, total: int) -> list[tuple[int, int, int, int]]:
        """Runs of consecutive lines: the piece, the first position, its line, and the piece's lines."""
        lines = self._lines or (
            None if self.relation == SAME else dict(zip(self._links[::3], self._links[2::3], strict=True))
        )
        waiting = deque((position, position if lines is None else lines[position]) for position in sorted(self._texts))
        runs, start = [], 0
        for index, piece in enumerate(self._pieces):
            runs.append((index, waiting[0][0] if waiting else total, 0, len(piece)))
            while waiting and waiting[0][1] < start + len(piece):
                position, line = waiting.popleft()
                if position - runs[-1][1] != line - start - runs[-1][2]:
                    runs.append((index, position, line - start, len(piece)))
                if self._limit == _ALL and type(piece[line - start]) is str:
                    self._texts[position] = piece[line - start]
            start += len(piece)
        return runs

    def _expect(self, total: int) -> None:
        if total > self._limit:
            self._is_large, self._limit = True, min(self._limit, _ENOUGH)

    def _marks_of_input(self) -> list[int]:
        if self._parent:
            return self._parent._marks
        sizes = self._sizes[:_SHOWN_BUCKETS]
        heads = zip(sizes, accumulate(sizes), strict=True)
        return [end - size + at for size, end in heads for at in range(min(size, _SHOWN_IN_A_BUCKET))]

    def _note_first(self, record: Any) -> Any:
        """Only now has its parent found how large the partition is, and which records to mark."""
        if self.relation == SAME and self._inputs < 2:
            self._marks = self._marks_of_input()
            self._expect(_ALL if self._parent and self._parent._is_large else sum(self._sizes))
        return self._note(record)

    def _note(self, record: Any) -> Any:
        if tracer := sys.gettrace():
            sys.settrace(None)
        position = self._next
        self._next += 1
        if self._keeps_texts:
            self._texts[position] = preview(record, PREVIEW_CHARACTERS if self._limit != _ALL else 1000)
        if self._wanted is not None and _prints_as(record, self._wanted):
            self._found = position
        if self._link:
            self._link(position, record)
        if tracer:
            resume(tracer)
        return record

    def _link_to_last(self, position: int, record: object) -> None:
        source = self._taken() - 1
        if self.relation == MEMBER:
            self._members.append(
                (position, self._members[-1][1] + 1 if self._links and self._links[-1] == source else 0)
            )
        self._links.extend((position, 0, source))

    def _sources(self, tag: Callable[[Any, Any], Any]) -> dict[Any, list[Source]]:
        """The noted records by their tag, the first last."""
        sources = defaultdict(list)
        for side, position, key, value in reversed(self._noted):
            sources[tag(key, value)].append((side, position))
        self._noted = []
        return dict(sources)

    def _match(self, outputs: Iterable[tuple[int, Any]], sources: dict[Any, list[Source]]) -> None:
        """A group comes from all the records with its tag, and any other output from the first that is left."""
        marked = {0, *self._marks_of_input()}
        for output, tag in outputs:
            found = sources.get(tag, [])
            for side, position in found if self.relation == KEYED or not found else [found.pop()]:
                self._links.extend((output, side, position))
                if position in marked:
                    self._marks.append(output)


class _Join:
    """Finds the left and the right record of each pair that a join gives."""

    def __init__(
        self,
        noted: list[tuple[int, int, Any, Any]],
        is_tagged: bool,
        buckets: list[int],
        sizes: Callable[[Any], Sequence[int]],
        links: array[int],
    ) -> None:
        self._sizes, self._links = sizes, links
        # For each key and side: its noted records, and whether none that was not noted can come before each.
        self._sources: dict[Any, tuple[list[tuple[Source, bool]], ...]] = defaultdict(lambda: ([], []))
        starts, is_sure, following = {0, *accumulate(buckets)}, [True, True], [-1, -1]
        for source, position, key, value in noted:
            side = value[0] if is_tagged else source
            is_sure[side] &= following[side] in (-1, position) or (following[side] in starts and position in starts)
            following[side] = position + 1
            self._sources[key][side].append(((source, position), is_sure[side]))
        self._key: object = self
        self._first = 0
        self._counts: Sequence[int] = (0, 0)

    def link(self, position: int, record: Any) -> None:
        if record[0] is not self._key:
            self._key, self._first, self._counts = record[0], position, self._sizes(record[0])
        row, column = divmod(position - self._first, max(self._counts[1], 1))
        for index, count, known in zip((row, column), self._counts, self._sources[self._key], strict=True):
            if index < len(known) and (known[index][1] or len(known) == count):
                self._links.extend((position, *known[index][0]))


def _position_in(pairs: list[Any], pair: Any, precedes: Callable[[Any, Any], Any] | None) -> int | None:
    """Looks for the very pair in a sorted list, among the first few that do not precede it."""
    first = bisect_left(pairs, True, key=lambda other: not precedes(other[0], pair[0])) if precedes else 0
    near = (pairs[position] for position in range(first, min(first + _MOST_SHOWN, len(pairs))))
    return next((position for position, other in enumerate(near, first) if other is pair), None)


def _pairs_of(bucket: Bucket, grouped: bool) -> Iterator[tuple[Any, Any]]:
    keys, values = bucket
    if grouped:
        return ((key, value) for key, group in zip(keys, values, strict=True) for value in group)
    return zip(keys, values, strict=True)


def _prints_as(record: object, text: str) -> bool:
    """By `repr`, by `print`, or as a trace shows it."""
    first = record[0] if type(record) is tuple and record else record
    try:
        # Most records are ruled out by the word that they start with, which every way of printing leaves as it is.
        if (type(first) is int or (type(first) is str and first.isalnum())) and str(first)[:16] not in text:
            return False
        if (shown := repr(record)) == text or (type(record) is str and record == text):
            return True
        if text.endswith("…") and preview(record) == text:
            return True
        return bool(_UNUSUAL.search(shown)) and text in (preview(record, 2 * len(text) + 2), str(record))
    except Exception:
        return False
