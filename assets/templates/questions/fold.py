from pyspark import SparkContext

sc = SparkContext()
whole, halves = sc.parallelize([1, 2, 3, 4], 1), sc.parallelize([1, 2, 3, 4], 2)
print("fold, 1 partition:", whole.fold(10, lambda a, b: a + b))
print("fold, 2 partitions:", halves.fold(10, lambda a, b: a + b))
print("reduce, 1 partition:", whole.reduce(lambda a, b: a - b))  # ((1 - 2) - 3) - 4
print("reduce, 2 partitions:", halves.reduce(lambda a, b: a - b))  # (1 - 2) - (3 - 4)
