"""Inputs made from a seed."""

import random
import string
from itertools import accumulate

DIMENSIONS = 10


def skewed(values, exponent):
    """Cumulative weights that draw the nth value in proportion to n ** -exponent."""
    return list(accumulate(rank**-exponent for rank in range(1, values + 1)))


def words(chance, count):
    """Ten a line, from a vocabulary of up to 50,000, by Zipf's law."""
    size = min(count, 50_000)
    vocabulary = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 10))) for _ in range(size)]
    weights = skewed(size, 1.0)
    return (chance.choices(vocabulary, cum_weights=weights, k=10) for _ in range(count // 10))


def edges(chance, count):
    """Ten links a page on average, with some pages far more linked to than others."""
    pages = range(count // 10)
    weights = skewed(len(pages), 0.6)
    return ((chance.choice(pages), *chance.choices(pages, cum_weights=weights)) for _ in range(count))


def points(chance, count):
    """A label and coordinates, in two clouds."""
    for _ in range(count):
        label = chance.choice((1, -1))
        yield label, *(round(chance.gauss(0.7 * label, 1), 5) for _ in range(DIMENSIONS))


def write(path, kind, count, seed):
    rows = {"words": words, "edges": edges, "points": points}[kind](random.Random(seed), count)
    with path.open("w") as out:
        out.writelines(" ".join(map(str, row)) + "\n" for row in rows)
