import sys
from operator import add

from pyspark import SparkContext

ROUNDS = 5


def shares(page):
    targets, rank = page
    return [(target, rank / len(targets)) for target in targets]


sc = SparkContext()
pairs = sc.textFile(sys.argv[1], 4).map(lambda line: tuple(line.split()))

# TODO: the answer is right, but every round sends all the links across the network again.
links = pairs.groupByKey().map(lambda page: (page[0], list(page[1])))
ranks = links.map(lambda page: (page[0], 1.0))
for _ in range(ROUNDS):
    received = links.join(ranks).values().flatMap(shares).reduceByKey(add)
    ranks = received.map(lambda page: (page[0], 0.15 + 0.85 * page[1]))

for page, rank in ranks.takeOrdered(5, key=lambda page: -page[1]):
    print(page, rank)
