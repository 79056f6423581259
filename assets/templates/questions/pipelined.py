from pyspark import SparkContext

sc = SparkContext()
numbers = sc.parallelize(range(400), 4)
sums = numbers.map(lambda n: sum(i for i in range(40000)) + n)
evens = sums.filter(lambda n: n % 2 == 0)
print(evens.count())
