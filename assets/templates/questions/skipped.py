from pyspark import SparkContext

sc = SparkContext()
letters = sc.parallelize("abracadabra", 3)
pairs = letters.map(lambda c: (c, 1))
counts = pairs.reduceByKey(lambda a, b: a + b)
print(counts.count())
print(counts.collect())
