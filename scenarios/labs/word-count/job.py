import re
import sys

from pyspark import SparkContext


def words_in(line):
    return re.findall("[a-z]+", line.lower())


sc = SparkContext()
lines = sc.textFile(sys.argv[1], 8)

# TODO: print the ten commonest words, each with its count.
print(lines.map(words_in).first())
