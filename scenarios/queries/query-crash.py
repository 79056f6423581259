from pyspark.sql import SparkSession

builder = SparkSession.builder
spark = builder.getOrCreate()
trips = spark.read.csv(
    "trips.csv",
    "trip INT, rider INT, dock INT,"
    "minutes INT, day DATE",
    header=True)

long = trips.filter("minutes > 5")
print(long.cache().count())
docks = long.groupBy("dock")
means = docks.avg("minutes")
means.sort("dock").limit(3).show()
