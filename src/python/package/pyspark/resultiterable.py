"""The values of one key, as `groupByKey` and `cogroup` give them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")


class ResultIterable(Iterable[T]):
    """It can be walked and measured, but it is no list: it has no indexing, and equals only itself."""

    __slots__ = ("data",)
    index = 0

    def __init__(self, data: list[T]) -> None:
        self.data = data

    @property
    def maxindex(self) -> int:
        return len(self.data)

    def __iter__(self) -> Iterator[T]:
        return iter(self.data)

    def __len__(self) -> int:
        return len(self.data)

    def __reduce__(self) -> tuple[Any, ...]:
        return ResultIterable, (self.data,)
