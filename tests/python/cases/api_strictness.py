from pyspark import SparkContext, StorageLevel

sc = SparkContext(appName="strictness")
sc.setLogLevel("OFF")
nums = sc.parallelize([1, 2, 3, 4], 2)
pairs = nums.keyBy(lambda n: n % 2)
attempts = {
    "not pairs": lambda: nums.reduceByKey(max).collect(),
    "triples": lambda: nums.map(lambda n: (n, n, n)).groupByKey().count(),
    "triples in a join": lambda: nums.map(lambda n: (n, n, n)).join(pairs).collect(),
    "lists as pairs": lambda: sorted(nums.map(lambda n: [n % 2, n]).partitionBy(1).collect()),
    "strings as pairs": lambda: sorted(sc.parallelize(["ab", "ac"], 1).reduceByKey(max).collect()),
    "stop iteration": lambda: nums.map(lambda n: next(iter([]))).collect(),
    "stop in reduce": lambda: nums.reduce(lambda a, b: next(iter([]))),
    "returns None": lambda: nums.mapPartitions(lambda it: None).collect(),
    "flat number": lambda: nums.flatMap(abs).collect(),
    "filter None": lambda: nums.filter(None).collect(),
    "generator records": lambda: nums.map(lambda n: (x for x in [n])).collect(),
    "group index": lambda: pairs.groupByKey().map(lambda kv: kv[1][0]).collect(),
    "len": lambda: len(nums),
    "iterate": lambda: list(nums),
    "plus": lambda: nums + [1],
    "union list": lambda: nums.union([1]),
    "level": lambda: nums.persist("MEMORY_ONLY"),
    "java level": lambda: StorageLevel.MEMORY_ONLY_SER,
    "checkpoint": lambda: nums.checkpoint(),
    "mean of nothing": lambda: nums.filter(lambda n: n > 9).mean(),
    "top of nothing": lambda: nums.filter(lambda n: n > 9).top(2),
    "histogram of nothing": lambda: nums.filter(lambda n: n > 9).histogram(2),
    "tree of nothing": lambda: nums.filter(lambda n: n > 9).treeReduce(max),
    "countByValue of empty": lambda: sc.emptyRDD().countByValue(),
    "negative take": lambda: nums.take(-1),
    "stats": lambda: (nums.stats(), nums.stdev(), nums.stats().asDict()),
    "approx": lambda: (nums.countApprox(1000), nums.sumApprox(1000), nums.meanApprox(1000), nums.countApproxDistinct()),
    "keywords": lambda: nums.sortBy(keyfunc=lambda n: -n, ascending=False, numPartitions=2).takeOrdered(num=2, key=None),
    "context in task": lambda: nums.map(lambda n: sc.parallelize([n])).collect(),
    "accumulator of text": lambda: sc.accumulator("a"),
    "set": lambda: sc.parallelize({3}, 2).glom().collect(),
    "partition twice": lambda: sc.runJob(nums, list, [1]),
    "mixed sort": lambda: sc.parallelize([1, "a"], 1).sortBy(lambda x: x).collect(),
    "exit in task": lambda: nums.map(lambda n: __import__("sys").exit(1)).collect(),
    "dict keys": lambda: sc.parallelize([{}], 1).distinct().count(),
}
for name, attempt in attempts.items():
    try:
        print(name, "->", attempt())
    except Exception as error:
        print(name, "raises", type(error).__name__)
