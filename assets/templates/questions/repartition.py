from pyspark import SparkContext

sc = SparkContext()
numbers = sc.parallelize(range(400), 4)
slow = numbers.map(lambda n: sum(i * i for i in range(20000)))
one = slow.repartition(1)
print(one.count())
