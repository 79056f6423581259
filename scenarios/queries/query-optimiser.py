from pyspark.sql import SparkSession

builder = SparkSession.builder
spark = builder.getOrCreate()
trips = spark.read.csv(
    "trips.csv",
    "trip INT, rider INT, dock INT,"
    "minutes INT, day DATE",
    header=True)
riders = spark.read.csv(
    "riders.csv",
    "rider INT, age INT",
    header=True)

# With DataFrames
both = trips.join(
    riders.hint("merge"), "rider")
long = both.filter("minutes > 30")
ages = long.groupBy("age").count()
print(max(ages.collect()))

# With RDDs
keyed = trips.rdd.keyBy(
    lambda trip: trip.rider)
pairs = keyed.join(riders.rdd, 4)
kept = pairs.values().filter(
    lambda p: p[0].minutes > 30)
seen = kept.values().countByValue()
print(max(seen.items()))
