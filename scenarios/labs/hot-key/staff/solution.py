import sys
from operator import add

from pyspark import SparkContext


def order(line):
    item, quantity = line.split(",")
    return item, int(quantity)


def product(line):
    item, category, price = line.split(",")
    return item, (category, int(price))


def revenue(quantity, details):
    category, price = details
    return category, quantity * price


sc = SparkContext()
orders = sc.textFile(sys.argv[1], 8).map(order)
products = sc.textFile(sys.argv[2], 1).map(product)

catalogue = sc.broadcast(products.collectAsMap())
sales = orders.map(lambda pair: revenue(pair[1], catalogue.value[pair[0]]))

for category, total in sales.reduceByKey(add).collect():
    print(category, total)
