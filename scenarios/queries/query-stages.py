from pyspark.sql import SparkSession

builder = SparkSession.builder
spark = builder.getOrCreate()
trips = spark.read.csv(
    "trips.csv",
    "trip INT, rider INT, dock INT,"
    "minutes INT, day DATE",
    header=True)

long = trips.filter("minutes > 5")
docks = long.groupBy("dock").count()
top = docks.orderBy(
    "count", ascending=False)
top.limit(3).show()
