from pyspark import SparkContext

sc = SparkContext()
sc.setCheckpointDir("checkpoints")
numbers = sc.parallelize(range(30), 3)
squares = numbers.map(lambda n: n * n)
squares.checkpoint()
print(squares.count())
plus = squares.map(lambda n: n + 1)
print(plus.count())
