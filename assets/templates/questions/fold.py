from pyspark import SparkContext

sc = SparkContext()
print(sc.parallelize([1, 2, 3, 4, 5, 6], 2).fold(10, lambda a, b: a + b))
print(sc.parallelize([1, 2, 3, 4, 5, 6], 3).fold(10, lambda a, b: a + b))
