"""The ten words of a text file that are followed by the most different words: group.py FILE"""

import sys
from itertools import pairwise

from pyspark import SparkContext

sc = SparkContext(appName="group")
followers = sc.textFile(sys.argv[1], 8).flatMap(lambda line: pairwise(line.split())).groupByKey()
variety = followers.mapValues(lambda words: len(set(words)))
for word, count in variety.takeOrdered(10, key=lambda pair: (-pair[1], pair[0])):
    print(word, count)
sc.stop()
