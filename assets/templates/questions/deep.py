import sys

from pyspark import SparkContext

sc, every = SparkContext(), int(sys.argv[1])
sc.setCheckpointDir("checkpoints")
state = sc.range(300000, numSlices=3)
for step in range(1, 13):
    state = state.map(lambda n: n + 1).cache()
    if every and step % every == 0:
        state.checkpoint()
    state.count()
