"""The weights after ten steps of gradient descent, from lines of a label (1 or -1) and features: logistic.py FILE"""

import sys
from operator import add

import numpy as np

from pyspark import SparkContext


def parse(line: str) -> tuple[float, np.ndarray]:
    label, *features = map(float, line.split())
    return label, np.array(features)


def gradient(label: float, features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (1 / (1 + np.exp(-label * weights.dot(features))) - 1) * label * features


sc = SparkContext(appName="logistic")
points = sc.textFile(sys.argv[1], 8).map(parse).cache()
count, weights = points.count(), np.zeros(len(points.first()[1]))
for _ in range(10):
    weights = weights - points.map(lambda point, weights=weights: gradient(*point, weights)).reduce(add) / count
print(*(f"{weight:.4f}" for weight in weights))
sc.stop()
