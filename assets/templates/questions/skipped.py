from pyspark import SparkContext

sc = SparkContext()
words = sc.parallelize(["to", "be", "or", "not", "to", "be", "that", "is", "to", "be"], 3)
pairs = words.map(lambda w: (w, 1))
counts = pairs.reduceByKey(lambda a, b: a + b).cache()
print(counts.first())
print(counts.collect())
