from pyspark import SparkContext

sc = SparkContext()
numbers = sc.parallelize(range(20), 2)
spread = numbers.repartition(6)
print(spread.count())
