"""Records of every shape come back from a cache and from a shuffle as they went in."""
from collections import Counter, namedtuple

import numpy as np
from pyspark import SparkContext

sc = SparkContext(appName="shapes")
Point = namedtuple("Point", "x y")
large = "x" * 100_000


def cyclic(i):
    ring = [i]
    ring.append(ring)
    return ring


def describe(value):
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.shape} {value.flags.writeable} {value.tolist()}"
    return f"{type(value).__name__} {value!r:.40}"


for make in (
    lambda i: {"a": [i, None, b"b"], "c": {1.5}},
    lambda i: Point(i, i) if i == 2 else (i, i),
    lambda i: large,
    cyclic,
    lambda i: np.arange(6)[::2] + i,
    lambda i: np.arange(6.0)[::-2],
    lambda i: np.array([i], dtype=">u2"),
    lambda i: np.array([], dtype=bool),
    lambda i: np.array([1j * i], dtype="complex64"),
    lambda i: np.array(["a", "bc"]),
    lambda i: np.eye(2, dtype="float16"),
):
    pairs = sc.parallelize(range(300), 1).map(lambda i: (i, make(i % 3))).cache()
    print(sorted(Counter(pairs.partitionBy(1).values().map(describe).collect()).items()))
