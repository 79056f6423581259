"""The ten commonest words of a small text file, counted in 500 partitions: tiny_partitions.py FILE"""

import sys
from operator import add

from pyspark import SparkContext

sc = SparkContext(appName="tiny partitions")
counts = sc.textFile(sys.argv[1], 500).flatMap(str.split).map(lambda word: (word, 1)).reduceByKey(add)
for word, count in counts.takeOrdered(10, key=lambda pair: (-pair[1], pair[0])):
    print(word, count)
sc.stop()
