from pyspark.sql import SparkSession
from pyspark.sql.types import DoubleType, IntegerType, StringType, StructField, StructType

spark = SparkSession.builder.appName("csv").getOrCreate()
plain = spark.read.csv("data/people.csv")
print(plain, plain.rdd.getNumPartitions())
print(plain.rdd.map(tuple).collect())
people = spark.read.csv("data/people.csv", header=True, inferSchema=True)
people.printSchema()
people.show()
people.show(2, truncate=False)
people.show(1, vertical=True)
print(people.rdd.map(lambda row: (row.name, row["age"], row.joined)).collect())
schema = StructType([StructField("who", StringType()), StructField("age", IntegerType()), StructField("m", DoubleType())])
print(spark.read.schema(schema).option("header", "true").csv("data/people.csv").rdd.collect())
ratings = spark.read.format("csv").options(header=True, inferSchema=True).load("data/ratings.csv")
print(ratings.columns, ratings.dtypes, ratings.rdd.take(2))
print(spark.read.csv("data/links.txt", sep=" ", schema="a STRING, b STRING").rdd.first())
print(sorted(spark.read.csv("data/sales").rdd.glom().map(len).collect()))
