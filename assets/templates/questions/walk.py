from pyspark import SparkContext

sc = SparkContext()
pairs = sc.range(400000, numSlices=4).map(lambda n: (n % 100, n))
groups = pairs.groupByKey(4)
totals = groups.mapValues(sum).cache()
print(totals.count())
print(totals.count())
