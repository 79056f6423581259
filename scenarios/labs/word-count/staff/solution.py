import re
import sys
from operator import add

from pyspark import SparkContext


def words_in(line):
    return re.findall("[a-z]+", line.lower())


sc = SparkContext()
lines = sc.textFile(sys.argv[1], 8)

counts = lines.flatMap(words_in).map(lambda word: (word, 1)).reduceByKey(add)
for word, count in counts.takeOrdered(10, key=lambda pair: (-pair[1], pair[0])):
    print(word, count)
