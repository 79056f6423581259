import gzip
from pathlib import Path

from pyspark import SparkContext

Path("log.txt").write_bytes(b"a\nb\nc\n")
Path("log.gz").write_bytes(gzip.compress(b"a\nb\nc\n"))
sc = SparkContext()
letters = sc.parallelize("abcd")
text = sc.textFile("log.txt")
packed = sc.textFile("log.gz")
joined = letters.keyBy(str).join(text.keyBy(str))
again = joined.join(packed.keyBy(str))
print(again.count())
