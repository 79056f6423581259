from pyspark import SparkContext

sc = SparkContext()
numbers = sc.parallelize([1, 2, 3], 3)
factor = 1
scaled = numbers.map(lambda n: n * factor)
factor = 10
print(scaled.collect())
factor = 100
print(scaled.collect())
print(scaled.filter(bool).collect())
