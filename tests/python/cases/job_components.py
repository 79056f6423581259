"""Connected components by label passing, until nothing changes, with threads for the summary."""
import sys
from concurrent.futures import ThreadPoolExecutor

import pyspark

sc = pyspark.SparkContext("local", "components")
sc.setCheckpointDir("out/saved")
edges = sc.parallelize([(n, n * n % 31) for n in range(31)], 3).flatMap(lambda e: [e, e[::-1]]).distinct().partitionBy(3).cache()
labels = edges.keys().distinct().map(lambda n: (n, n))
rounds = 0
while True:
    rounds += 1
    offers = edges.join(labels, 3).values().union(labels).reduceByKey(min, 3).persist(pyspark.StorageLevel.MEMORY_AND_DISK)
    if rounds % 2 == 0:
        offers.checkpoint()
    changed = offers.subtract(labels).count()
    labels.unpersist()
    labels = offers
    sys.stdout.write("round %d: %d changed\n" % (rounds, changed))
    if not changed:
        break
with ThreadPoolExecutor(1) as pool:
    print(list(pool.map(lambda f: f(), [labels.count, lambda: sorted(labels.values().countByValue().items())])))
print(labels.sortByKey(False).map("{0[0]}:{0[1]}".format).coalesce(1).fold("", lambda a, b: a + " " + b))
