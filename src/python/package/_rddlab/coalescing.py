"""Which partitions `coalesce` puts together, as Spark chooses on one machine."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .graph import Node

_SEED = 7919
_SLACK = 0.1


def groups(parent: Node, before: int, after: int) -> list[list[int]]:
    if after and _has_a_place(parent):
        return _by_lot(before, after)
    return [list(range(before * group // after, before * (group + 1) // after)) for group in range(after)]


def next_int(draw: Callable[[], int], bound: int) -> int:
    """Java's `nextInt(bound)`, from draws of 31 bits."""
    while True:
        bits = draw()
        if bound & bound - 1 == 0:
            return bound * bits >> 31
        if bits - bits % bound + bound - 1 < 2**31:
            return bits % bound


def _has_a_place(node: Node) -> bool:
    """Whether its partitions already lie on an executor, as cached blocks or as map output."""
    while not (node.used and (node.marked or any(edge.shuffle for edge in node.edges))):
        if not node.edges or node.edges[0].shuffle:
            return False
        node = node.edges[0].parent
    return True


def _by_lot(before: int, after: int) -> list[list[int]]:
    """Each group starts from a random partition. Each other one joins the smallest group, or one nearly as small."""
    state = _SEED ^ 0x5DEECE66D

    def draw() -> int:
        nonlocal state
        state = (state * 0x5DEECE66D + 11) % 2**48
        return state >> 17

    starts = [0, *(next_int(draw, before) for _ in range(after - 1))]
    free = dict.fromkeys(range(before))
    chosen = [[start] if free.pop(start, 0) is None else [] for start in starts]
    rest = iter(free)
    chosen = [group or [next(rest)] for group in chosen]
    for partition in rest:
        one, other = chosen[next_int(draw, after)], chosen[next_int(draw, after)]
        lot, smallest = one if len(one) < len(other) else other, min(chosen, key=len)
        (lot if len(lot) + int(_SLACK * before) <= len(smallest) else smallest).append(partition)
    return chosen
