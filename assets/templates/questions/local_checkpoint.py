from pyspark import SparkContext

sc = SparkContext()
numbers = sc.parallelize(range(40), 4)
squares = numbers.map(lambda n: n * n)
squares.cache().localCheckpoint()
print(squares.count())
plus = squares.map(lambda n: n + 1)
print(plus.count())
