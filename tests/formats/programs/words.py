"""Caching, shuffles, a skipped stage, and every kind of narrow dependency."""

from operator import add

from pyspark import SparkContext

sc = SparkContext(appName="words")
lines = sc.parallelize([f"w{n % 7} w{n % 11} w{n % 13}" for n in range(2000)], 4)
words = lines.flatMap(str.split).setName("words").cache()
print(words.count())
counts = words.map(lambda word: (word, 1)).reduceByKey(add, 3)
print(sorted(counts.collect()))
lengths = words.map(lambda word: (word, len(word))).distinct(2)
print(sorted(counts.join(lengths, 2).collect()))
small = sc.parallelize(range(4), 2)
print(small.union(small.map(abs)).coalesce(2).cartesian(small).count())
words.unpersist(blocking=True)
sc.stop()
