from pyspark import SparkContext, StorageLevel

sc = SparkContext()
sc.setCheckpointDir("checkpoints")
persisted = sc.range(30, numSlices=3).map(abs)
persisted.persist(StorageLevel.DISK_ONLY)
persisted.count()
saved = sc.range(30, numSlices=3).map(abs)
saved.checkpoint()
saved.count()
