import random

from pyspark import SparkContext

sc = SparkContext()
# A map task that runs again draws other keys.
keyed = sc.range(4000, numSlices=4).map(lambda n: (random.randrange(4), n))
sizes = keyed.groupByKey(4).mapValues(len).values().cache()
sizes.count()
print("records:", sizes.sum())
