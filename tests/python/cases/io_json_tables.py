from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("json").getOrCreate()
orders = spark.read.json("data/orders.json")
orders.printSchema()
orders.show()
for row in orders.rdd.collect():
    print(row.asDict(True))
events = spark.read.json("data/events.jsonl")
print(events.dtypes, events.rdd.filter(lambda e: e.user).map(lambda e: e.user).distinct().count())
print(spark.read.json(spark.sparkContext.parallelize(['{"b": 1, "a": [1, 2.5]}'], 1)).rdd.collect())
