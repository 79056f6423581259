import sys
from operator import add

from pyspark import SparkContext

sc = SparkContext()
sales = sc.textFile(sys.argv[1]).map(str.split)

for shop, total in sales.mapValues(float).reduceByKey(add).collect():
    print(shop, total)
