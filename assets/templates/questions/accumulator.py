from pyspark import SparkContext

sc = SparkContext()
in_map, in_action = sc.accumulator(0), sc.accumulator(0)
numbers = sc.range(40, numSlices=4).map(lambda n: in_map.add(1) or n).cache()
numbers.count()
numbers.foreach(lambda n: in_action.add(1))
print("in_map:", in_map.value)
print("in_action:", in_action.value)
