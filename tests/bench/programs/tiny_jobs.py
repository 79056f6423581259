"""Two hundred jobs on a small cached text file, each a count of some of its words: tiny_jobs.py FILE"""

import sys

from pyspark import SparkContext

sc = SparkContext(appName="tiny jobs")
words = sc.textFile(sys.argv[1], 4).flatMap(str.split).cache()
counts = [words.filter(lambda word, job=job: len(word) % 7 == job % 7).count() for job in range(200)]
print(len(counts), sum(counts))
sc.stop()
