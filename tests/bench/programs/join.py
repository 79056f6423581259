"""Joins each link to the number of links that leave its target, from "source target" lines: join.py FILE"""

import sys
from operator import add

from pyspark import SparkContext

sc = SparkContext(appName="join")
links = sc.textFile(sys.argv[1], 8).map(lambda line: tuple(map(int, line.split())))
degrees = links.map(lambda link: (link[0], 1)).reduceByKey(add)
two_steps = links.map(lambda link: (link[1], link[0])).join(degrees).values().reduceByKey(add)
for page, paths in two_steps.takeOrdered(10, key=lambda pair: (-pair[1], pair[0])):
    print(page, paths)
sc.stop()
