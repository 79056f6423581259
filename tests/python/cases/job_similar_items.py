"""MinHash and banding, written with a class, as one course sets it."""
import csv
import itertools
import json
import random
from dataclasses import dataclass
from typing import Optional

from pyspark import SparkConf, SparkContext


@dataclass(frozen=True, order=True)
class Band:
    number: int
    rows: tuple
    label: Optional[str] = None


class Hasher:
    def __init__(self, count, seed):
        rng = random.Random(seed)
        self.pairs = [(rng.randrange(1, 97), rng.randrange(97)) for _ in range(count)]

    def __call__(self, members):
        return [min((a * m + b) % 97 for m in members) for a, b in self.pairs]


def main():
    sc = SparkContext.getOrCreate(SparkConf().setMaster("local[3]").set("spark.executor.memory", "4g"))
    raw = sc.textFile("data/ratings.csv")
    header = raw.first()
    rows = raw.filter(lambda line: line != header).mapPartitions(csv.reader).map(lambda r: (r[1], r[0])).persist()
    users = sc.broadcast(rows.values().distinct().sortBy(str).zipWithIndex().collectAsMap())
    sets = rows.mapValues(lambda u: users.value[u]).groupByKey().mapValues(frozenset).cache()
    bands = sets.mapValues(Hasher(12, 5)).flatMap(lambda kv: [(Band(i, tuple(kv[1][i:i + 2]), "b"), kv[0]) for i in range(0, 12, 2)])
    candidates = bands.groupByKey().flatMap(lambda kv: itertools.combinations(sorted(kv[1]), 2)).distinct()
    scored = (candidates.join(sets).map(lambda kv: (kv[1][0], (kv[0], kv[1][1]))).join(sets)
              .map(lambda kv: (kv[1][0][0], kv[0], len(kv[1][0][1] & kv[1][1]) / len(kv[1][0][1] | kv[1][1]))))
    with open("out/similar.json", "w") as out:
        json.dump(scored.sortBy(lambda t: (-t[2], t[0], t[1])).take(5), out)
    print(open("out/similar.json").read(), candidates.count())


if __name__ == "__main__":
    main()
