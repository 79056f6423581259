"""Which partitions `coalesce` puts together, as Spark chooses on one machine."""

from __future__ import annotations

from ..common.java_random import next_int

_SEED = 7919
_SLACK = 0.1


def groups(most: int, placed: list[bool]) -> list[list[int]]:
    """`placed` tells, for each partition, whether it already lies on the executor."""
    before, after = len(placed), min(most, len(placed))
    if any(placed):
        return _by_random_choice(after, placed)
    return [list(range(before * group // after, before * (group + 1) // after)) for group in range(after)]


def _by_random_choice(after: int, placed: list[bool]) -> list[list[int]]:
    """Each group starts from a random placed partition. Each other one joins a small group, or the smallest."""
    state = _SEED ^ 0x5DEECE66D

    def draw() -> int:
        nonlocal state
        state = (state * 0x5DEECE66D + 11) % 2**48
        return state >> 17

    located = [partition for partition, is_placed in enumerate(placed) if is_placed]
    starts = [located[0], *(located[next_int(draw, len(located))] for _ in range(after - 1))]
    free = dict.fromkeys(range(len(placed)))
    chosen = [[start] if free.pop(start, 0) is None else [] for start in starts]
    spare = iter(sorted(free, key=lambda partition: not placed[partition]))
    chosen = [group or [next(spare)] for group in chosen]
    for partition in sorted(spare):
        one, other = chosen[next_int(draw, after)], chosen[next_int(draw, after)]
        drawn, smallest = one if len(one) < len(other) else other, min(chosen, key=len)
        is_small = len(drawn) + int(_SLACK * len(placed)) <= len(smallest)
        (drawn if is_small or not placed[partition] else smallest).append(partition)
    return chosen
