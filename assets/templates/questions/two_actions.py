from pyspark import SparkContext

sc = SparkContext()
lines = sc.parallelize(["a b", "b c", "c d", "a c", "d d", "b a"], 3)
words = lines.flatMap(lambda s: s.split())
upper = words.map(lambda w: w.upper())
print(upper.count())
print(upper.collect())
