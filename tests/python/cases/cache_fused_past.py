"""An operator that was added before cache() or checkpoint() is fused past the RDD, and never reads it."""
from operator import add

from pyspark import SparkContext

sc = SparkContext(appName="fused past")
sc.setCheckpointDir("out")
calls = sc.accumulator(0)


def traced(x):
    calls.add(1)
    return x % 3, x


def counted(a, b):
    calls.add(1)
    return a + b


def show(label, value):
    print(label, value, calls.value)
    calls.value = 0


pairs = sc.parallelize(range(12), 2).map(traced)
early, joined = pairs.reduceByKey(add), pairs.union(sc.parallelize([(9, 9)], 1))
pairs.cache()
show("cached", pairs.count())
show("a shuffle made before", early.count())
show("a union made before", joined.count())
show("a shuffle made after", pairs.groupByKey().count())

sums = sc.parallelize([(x % 3, x) for x in range(12)], 2).reduceByKey(counted)
keys = sums.keys()
sums.cache()
show("cached sums", sums.count())
show("a step made before", keys.count())
show("a step made after", sums.values().count())

for rdd in (sc.parallelize(range(6), 2).map(traced), pairs.reduceByKey(add), sc.range(6, numSlices=2)):
    before = rdd.keyBy(str).groupByKey()
    rdd.checkpoint()
    show("fused past a checkpoint", (before.count(), rdd.isCheckpointed(), rdd.count(), rdd.isCheckpointed()))

local = pairs.reduceByKey(add, 3)
local.localCheckpoint()
show("fused past a local one", (local.count(), local.isCheckpointed(), len(local.collect()), local.isCheckpointed()))

for first in ("count", "collect"):
    rdd = sc.parallelize(range(6), 2).map(traced)
    getattr(rdd, first)()
    rdd.cache().checkpoint()
    show(f"marked after {first}", (rdd.count(), rdd.isCheckpointed()))

rdd = sc.parallelize(range(6), 2).map(traced)
rdd.checkpoint()
show("toLocalIterator", (len(list(rdd.toLocalIterator())), rdd.isCheckpointed(), rdd.count(), rdd.isCheckpointed()))

nothing = sc.parallelize([], 2)
show("nothing to pair with", nothing.cartesian(sc.parallelize(range(6), 2).map(traced)).count())
second = sc.parallelize(range(6), 2).map(traced).cache()
show("nor to cache", nothing.cartesian(second).count())
show("cached once paired", (sc.parallelize([1], 1).cartesian(second).count(), second.count()))
