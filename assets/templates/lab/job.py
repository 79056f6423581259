import sys

from pyspark import SparkContext

sc = SparkContext()
sales = sc.textFile(sys.argv[1]).map(str.split)

# TODO: print each shop with its total.
print(sales.first())
