from pyspark.sql import SparkSession

builder = SparkSession.builder
spark = builder.getOrCreate()
trips = spark.read.csv(
    "trips.csv",
    "trip INT, rider INT, dock INT,"
    "minutes INT, day DATE",
    header=True)
docks = spark.read.csv(
    "docks.csv",
    "dock INT, area STRING",
    header=True)

first = trips.join(docks, "dock")
areas = first.groupBy("area")
areas.avg("minutes").show()

hinted = docks.hint("merge")
again = trips.join(hinted, "dock")
areas = again.groupBy("area")
areas.avg("minutes").show()
