"""Sorts "source target" lines by target and then by source, and prints a few evenly spaced ones: sort.py FILE"""

import sys

from pyspark import SparkContext


def keyed(line: str) -> tuple[tuple[int, int], str]:
    source, target = line.split()
    return (int(target), int(source)), line


sc = SparkContext(appName="sort")
lines = sc.textFile(sys.argv[1], 8).map(keyed).sortByKey().values()
for line, place in lines.zipWithIndex().filter(lambda pair: pair[1] % 100_003 == 0).collect():
    print(place, line)
sc.stop()
