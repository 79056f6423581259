from pyspark import SparkContext

sc = SparkContext()
numbers = sc.parallelize(range(40), 4)
squares = numbers.map(lambda n: n * n).cache()
print(squares.first())
