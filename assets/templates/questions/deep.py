import sys
import time

from pyspark import SparkContext

sc, every = SparkContext(), int(sys.argv[1])
sc.setCheckpointDir("checkpoints")
state = sc.range(40, numSlices=4)
for step in range(1, 13):
    state = state.map(lambda n: time.sleep(0.1) or n + 1).cache()
    if every and step % every == 0:
        state.checkpoint()
    state.count()
