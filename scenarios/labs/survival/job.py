import sys

from pyspark import SparkContext

YEARS = 12


def grow(pond):
    fish, rate = pond
    for _ in range(12):
        fish += rate * fish * (1 - fish) / 12
    return fish, rate


sc = SparkContext()
ponds = sc.textFile(sys.argv[1], 4).map(lambda line: tuple(map(float, line.split())))

# TODO: the answer is right, but each crash sends a partition back to the first year.
for year in range(1, YEARS + 1):
    last_year, ponds = ponds, ponds.map(grow).cache()
    print(year, ponds.keys().mean())
    last_year.unpersist()
