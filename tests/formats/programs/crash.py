"""An executor that holds cached blocks and map output dies under a task. Needs a `local-cluster` master."""

import os
import signal
import time
from operator import add

from pyspark import SparkContext, TaskContext


def kill_own_executor_once(records):
    if TaskContext.get().partitionId() == 2 and not os.path.exists(marker):
        open(marker, "w").close()
        with open(f"/proc/{os.getppid()}/stat") as daemon:
            os.kill(int(daemon.read().rsplit(")", 1)[1].split()[1]), signal.SIGKILL)
        time.sleep(60)
    return records


marker = os.path.abspath("killed")
sc = SparkContext(appName="crash")
while sc._jsc.sc().getExecutorMemoryStatus().size() < 3:
    time.sleep(0.2)
numbers = sc.parallelize(range(40000), 4).map(lambda n: (n % 100, n)).setName("numbers").cache()
sums = numbers.reduceByKey(add, 4)
print(sums.count())
print(sums.mapPartitions(kill_own_executor_once).count())
print(numbers.count())
sc.stop()
