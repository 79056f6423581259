from pyspark import SparkContext

sc = SparkContext()
numbers = sc.parallelize([1, 2, 3], 3)
other = sc.parallelize([10, 20], 2)
sums = numbers.map(lambda n: n + other.count())
print(sums.collect())
