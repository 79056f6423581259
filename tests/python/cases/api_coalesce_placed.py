"""Once partitions lie on an executor, coalesce no longer keeps neighbours together."""
from pyspark import SparkContext

sc = SparkContext(appName="placed")
for before in (4, 8, 23):
    cached = sc.parallelize(range(before), before).cache()
    cached.count()
    for after in (1, 2, 3, 5, 30):
        print(before, after, cached.map(abs).coalesce(after).glom().collect())
shuffled = sc.parallelize(range(12), 2).keyBy(abs).partitionBy(6).keys()
print(shuffled.coalesce(2).glom().collect())
print(shuffled.coalesce(2).glom().collect())
