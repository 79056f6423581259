import time

from pyspark import SparkContext

sc = SparkContext()
lopsided = sc.range(4).flatMap(lambda n: range(15 if n == 2 else 3)).map(lambda n: time.sleep(1))
lopsided.count()
even = sc.range(12, numSlices=4).map(lambda n: time.sleep(1))
even.count()
