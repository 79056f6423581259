from pyspark import SparkContext

sc = SparkContext()
words = sc.parallelize(["to", "be", "or", "not", "to", "be"] * 50000, 2)
pairs = words.map(lambda w: (w, 1))
counts = pairs.groupByKey().mapValues(sum)
print(counts.collect())
