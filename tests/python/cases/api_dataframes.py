import datetime
from collections import namedtuple

from pyspark.sql import Row, SparkSession
from pyspark.sql.functions import *
from pyspark.sql.types import *

spark = SparkSession.builder.master("local[2]").config("course.week", 5).getOrCreate()
sc = spark.sparkContext
print(sc.defaultParallelism, spark.conf.get("course.week"), sc.master)
frame = spark.createDataFrame([("Ada", 36, 1e7, [1, 2], None), ("Bruno", None, 0.0001, [], True)], ["name", "age", "x", "l"])
frame.show()
frame.printSchema()
print(frame.rdd.glom().collect(), frame.schema)
counts = sc.parallelize("to be or not to be".split()).map(lambda w: (w, 1)).reduceByKey(lambda a, b: a + b, 1)
counts.toDF(["word", "n"]).show(3)
Person = Row("name", "born")
print(Person, Person("Cleo", 1990), "born" in Person("Cleo", 1990))
spark.createDataFrame([Person("Cleo", datetime.date(1990, 1, 2))]).show()
spark.createDataFrame([{"b": 1, "a": {"k": 2.0}}]).show()
spark.createDataFrame(sc.parallelize([namedtuple("P", "x y")(1, "a\tb")], 1)).show()
spark.createDataFrame([1, 2], IntegerType()).printSchema()
spark.createDataFrame([(1, 0.1)], "id int, share float").show()
spark.createDataFrame([], "id int").show()
print(spark.range(5).rdd.glom().collect())
for bad in (lambda: spark.createDataFrame([1, 2]), lambda: spark.createDataFrame([("x",)], "id int")):
    try:
        bad()
    except TypeError as error:
        print(error.getCondition())
