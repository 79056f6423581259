from pyspark import SparkContext

sc = SparkContext()
pairs = sc.parallelize([(n, n) for n in range(12)], 3)
placed = pairs.partitionBy(3)
doubled = placed.mapValues(lambda v: v * 2)
large = doubled.filter(lambda kv: kv[1] > 4)
same = large.map(lambda kv: kv)
print(same.count())
