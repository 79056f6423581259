"""Four centres after five rounds, from lines of a label and coordinates: kmeans.py FILE"""

import sys

import numpy as np

from pyspark import SparkContext


def nearest(point: np.ndarray, centres: np.ndarray) -> int:
    return int(((centres - point) ** 2).sum(axis=1).argmin())


sc = SparkContext(appName="kmeans")
points = sc.textFile(sys.argv[1], 8).map(lambda line: np.array([float(word) for word in line.split()[1:]])).cache()
centres = np.array(points.take(4))
for _ in range(5):
    assigned = points.map(lambda point, centres=centres: (nearest(point, centres), (point, 1)))
    totals = assigned.reduceByKey(lambda one, other: (one[0] + other[0], one[1] + other[1])).collect()
    for centre, (total, count) in totals:
        centres[centre] = total / count
for centre in centres:
    print(*(f"{coordinate:.4f}" for coordinate in centre))
sc.stop()
