import sys

from pyspark import SparkContext

sc = SparkContext()
lines = sc.textFile(sys.argv[1], 8)
# Each entry is [time, level, service, message].
entries = lines.map(lambda line: line.split(" ", 3))
errors = entries.filter(lambda entry: entry[1] == "ERROR").cache()

print("errors", errors.count())
print("timeouts", errors.filter(lambda entry: entry[3] == "timeout").count())
print("before noon", errors.filter(lambda entry: entry[0] < "12:00").count())
for service, count in errors.map(lambda entry: entry[2]).countByValue().items():
    print(service, count)
