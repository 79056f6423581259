from pyspark import SparkContext

sc = SparkContext()
pairs = sc.parallelize([(n * 7 % 12, n) for n in range(12)], 3)
doubled = pairs.mapValues(lambda v: v * 2)
ordered = doubled.sortByKey()
numbered = ordered.zipWithIndex()
print(numbered.collect())
