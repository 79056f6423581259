"""PySpark fuses narrow steps, which decides whether a cache is ever read."""
from pyspark import SparkContext

sc = SparkContext(appName="fusing")
calls = sc.accumulator(0)


def traced(x):
    calls.add(1)
    return x


early = sc.parallelize(range(10), 2).map(traced)
child = early.map(str)
early.cache()
print(early.count(), child.count(), calls.value)
print(early.map(str).count(), calls.value)

sc.setCheckpointDir("out/checkpoints")
used = sc.parallelize(range(10), 2).map(traced)
used.count()
used.checkpoint()
print(used.count(), used.isCheckpointed(), calls.value)

level = sc.parallelize(range(4), 2).map(traced)
level.localCheckpoint()
print(level.getStorageLevel())

a = sc.parallelize([(n % 5, n) for n in range(20)], 3).partitionBy(4)
b = sc.parallelize([(n, -n) for n in range(6)], 2).partitionBy(4)
c = sc.parallelize([(1, "x")], 2)
print(a.join(b, 2).glom().map(len).collect())
print(a.groupWith(b, c).getNumPartitions(), a.groupWith(b, c).count(), a.groupWith(b, b).count())
both = sc.union([a, b])
print(both.getNumPartitions(), both.partitioner, both.union(a).getNumPartitions(), both.groupByKey().count())
print(a.subtractByKey(b).partitioner == a.partitioner, a.fullOuterJoin(b).collect())
print(a.groupByKey().mapValues(list).collect(), a.sample(False, 0.5, 3).foldByKey(0, max).collect())
odd = lambda k: k % 2
print(a.partitionBy(2, odd).join(b.partitionBy(2, odd)).glom().map(len).collect())
print(sc.emptyRDD().join(c).collect(), a.leftOuterJoin(sc.emptyRDD()).count())
print(a.repartitionAndSortWithinPartitions(2, odd, False).keys().glom().collect())
print(sc.parallelize(range(12), 6).map(str).cache().coalesce(3).glom().collect())
print(a.coalesce(2).glom().map(len).collect(), a.zipWithIndex().coalesce(3).glom().map(len).collect())
