import sys

from pyspark import SparkContext, StorageLevel

sc = SparkContext()
known = sc.broadcast({"a", "b", "c"})
padding = list(range(400_000))
links = sc.textFile(sys.argv[1], 3).map(lambda line: tuple(line.split())).persist(StorageLevel.MEMORY_AND_DISK)
for _ in range(int(sys.argv[2])):
    counts = links.filter(lambda link: link[0] in known.value).groupByKey(2).mapValues(len)
    counts.count()
counts.setName("pages")
large = links.map(lambda link: link[0] * 100).cache()
large.count()
small = sc.parallelize(range(4), 2).map(lambda n: padding[n])
sc.setCheckpointDir("checkpoints")
small.checkpoint()
small.take(1)
links.unpersist()
print(counts.count())
