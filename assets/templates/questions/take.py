from pyspark import SparkContext

sc = SparkContext()
numbers = sc.parallelize(range(280), 14)
rare = numbers.filter(lambda n: n % 30 == 29)
print(rare.take(4))
