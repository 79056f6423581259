from pyspark import SparkContext

counter = 0


def add(n):
    global counter
    counter += n
    print("counter is", counter)


SparkContext().parallelize([1, 2, 3, 4], 2).foreach(add)
print("on the driver, counter is", counter)
