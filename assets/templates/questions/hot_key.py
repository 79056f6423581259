import sys

from pyspark import SparkContext

sc, salts = SparkContext(), int(sys.argv[1])
clicks = sc.range(4000, numSlices=3).map(lambda n: ("home" if n % 10 < 8 else f"page{n % 97}", n))
if salts > 1:
    clicks = clicks.map(lambda click: (f"{click[0]} {click[1] % salts}", click[1]))
work = clicks.groupByKey(6).mapValues(lambda ns: sum(i for n in ns for i in range(15000)))
print(work.values().sum())
