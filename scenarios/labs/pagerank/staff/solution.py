import sys
from operator import add

from pyspark import SparkContext

ROUNDS = 5


def shares(page):
    targets, rank = page
    return [(target, rank / len(targets)) for target in targets]


sc = SparkContext()
pairs = sc.textFile(sys.argv[1], 4).map(lambda line: tuple(line.split()))

links = pairs.groupByKey(4).mapValues(list).cache()
ranks = links.mapValues(lambda _: 1.0)
for _ in range(ROUNDS):
    received = links.join(ranks, 4).values().flatMap(shares).reduceByKey(add, 4)
    ranks = received.mapValues(lambda total: 0.15 + 0.85 * total)

for page, rank in ranks.takeOrdered(5, key=lambda page: -page[1]):
    print(page, rank)
