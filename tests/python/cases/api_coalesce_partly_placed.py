"""coalesce goes by what Spark's scheduler believes lies on the executor, at the moment that the groups are needed."""
from pyspark import SparkContext

sc = SparkContext(appName="partly placed")
sc.setCheckpointDir("out")


def numbers():
    return sc.parallelize(list(range(7)), 7)


def show(label, rdd):
    print(label, rdd.coalesce(3).glom().collect())


cached = numbers().cache()
cached.count()
show("cached by the last job", cached)
show("cached by an earlier job", cached)
cached.unpersist(True)
numbers().count()
show("no longer cached", cached)

partly = numbers().cache()
sc.runJob(partly, list, [2, 5])
numbers().count()
show("part of a union", partly.union(numbers()))

shuffled = sc.parallelize([1, 2, 4, 9], 2).keyBy(abs).partitionBy(7).keys()
lazy = shuffled.coalesce(3)
shuffled.count()
show("some reducers are empty", shuffled)
print("made before the shuffle ran", lazy.glom().collect())

saved = numbers().keyBy(abs).partitionBy(7).keys()
saved.checkpoint()
saved.count()
show("checkpointed", saved)
