"""A retry, a failed job, jobs at once, evictions, files, a checkpoint and SQL."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from operator import add

from pyspark import StorageLevel, TaskContext
from pyspark.sql import SparkSession


def fails_once(number):
    if number == 1 and TaskContext.get().attemptNumber() == 0:
        raise ValueError('<b>"once"</b>')
    return number


spark = SparkSession.builder.appName('mixed <"&\\>').getOrCreate()
sc = spark.sparkContext
print(sc.parallelize(range(2), 2).map(fails_once).collect())
try:
    sc.parallelize([0], 1).map(lambda number: 1 / number).collect()
except Exception:
    print("failed")

shared = sc.parallelize(range(40), 2).map(lambda number: (number % 4, time.sleep(0.02) or 1)).reduceByKey(add, 2)
with ThreadPoolExecutor() as pool:
    print(list(pool.map(lambda action: action(), [shared.count, shared.values().sum])))

for name, level in [("first", StorageLevel.MEMORY_AND_DISK), ("second", StorageLevel.MEMORY_ONLY)]:
    blobs = sc.parallelize(range(40), 4).map(lambda _: os.urandom(100_000)).setName(name).persist(level)
    print(blobs.count(), blobs.count())

sc.parallelize(range(100), 2).saveAsTextFile(os.path.abspath("numbers"))
sc.setCheckpointDir(os.path.abspath("checkpoints"))
read = sc.textFile(os.path.abspath("numbers")).map(int)
read.checkpoint()
print(read.sum(), read.take(1))
print(spark.range(0, 100, 1, 2).repartition(3).count())
spark.stop()
