from pyspark import SparkContext

sc = SparkContext()
lines = sc.parallelize(["3", "14", "15", "nine", "26", "5"], 3)
numbers = lines.map(lambda s: int(s))
large = numbers.filter(lambda n: n > 10)
print(large.collect())
