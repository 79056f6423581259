from pyspark import SparkContext

sc = SparkContext.getOrCreate()

lines = sc.parallelize(["to be or", "not to be"], 2)
words = lines.flatMap(lambda line: line.split())
pairs = words.map(lambda word: (word, 1)).cache()
counts = pairs.reduceByKey(lambda a, b: a + b)

print(sorted(counts.collect()))
