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

sc.setCheckpointDir("checkpoints")
for year in range(1, YEARS + 1):
    last_year, ponds = ponds, ponds.map(grow).cache()
    if year % 3 == 0 and year < YEARS:
        ponds.checkpoint()
    print(year, ponds.keys().mean())
    last_year.unpersist()
