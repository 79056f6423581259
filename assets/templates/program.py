from pyspark import SparkContext

sc = SparkContext.getOrCreate()
# In place of sc.textFile("words.txt")
text = [
    "deer bear river",
    "car car river",
    "deer car bear",
]
lines = sc.parallelize(text, 3)
words = lines.flatMap(lambda s: s.split())
pairs = words.map(lambda word: (word, 1))
counts = pairs.reduceByKey(lambda a, b: a + b)
for word, count in counts.collect():
    print(word, count)
