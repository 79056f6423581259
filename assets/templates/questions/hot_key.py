import sys
import time

from pyspark import SparkContext

sc, salts = SparkContext(), int(sys.argv[1])
clicks = sc.range(6000, numSlices=6).map(lambda n: ("home" if n % 10 < 8 else f"page{n % 97}", n))
if salts > 1:
    clicks = clicks.map(lambda click: (f"{click[0]} {click[1] % salts}", click[1]))
visits = clicks.groupByKey(6).mapValues(lambda ns: time.sleep(len(ns) / 1000) or len(ns))
print(visits.values().sum())
