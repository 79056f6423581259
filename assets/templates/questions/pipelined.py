from pyspark import SparkContext

sc = SparkContext()
numbers = sc.parallelize(range(400000), 4)
squares = numbers.map(lambda n: n * n)
even = squares.filter(lambda n: n % 2 == 0)
digits = even.map(lambda n: (n % 10, 1))
counts = digits.reduceByKey(lambda a, b: a + b)
print(counts.collect())
