from pyspark import SparkContext

sc = SparkContext()
users = sc.parallelize([(n, "u") for n in range(12)], 3).partitionBy(3).cache()
visits = sc.parallelize([(n % 12, "v") for n in range(24)], 3)
joined = users.join(visits, 3)
print(joined.count())
