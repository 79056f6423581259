"""What `repartition` and `coalesce` need of Java's random numbers, to choose as Spark does."""

from collections.abc import Callable


def next_int(draw: Callable[[], int], bound: int) -> int:
    """Java's `nextInt(bound)`, from draws of 31 bits."""
    while True:
        bits = draw()
        if bound & bound - 1 == 0:
            return bound * bits >> 31
        if bits - bits % bound + bound - 1 < 2**31:
            return bits % bound
