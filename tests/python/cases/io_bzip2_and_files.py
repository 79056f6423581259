import glob
import os
import shutil
import zipfile

from pyspark import SparkContext, SparkFiles

sc = SparkContext(appName="files")
story = sc.textFile("file://" + os.path.abspath("data/story.txt"), 3)
story.saveAsTextFile("out/packed", "org.apache.hadoop.io.compress.BZip2Codec")
print(sorted(map(os.path.basename, glob.glob("out/packed/*"))))
print(sorted(sc.textFile("out/packed").collect()) == sorted(story.collect()))
shutil.rmtree("out/packed")
story.map(len).repartition(1).saveAsTextFile("out/packed")
os.rename("out/packed/part-00000", "out/lengths.txt")
print(sc.textFile("out/*.txt").map(int).sum())
with zipfile.ZipFile("out/tools.zip", "w") as archive:
    archive.writestr("tools/__init__.py", "def twice(n):\n    return 2 * n\n")
sc.addPyFile("out/tools.zip")
import tools

print(sc.range(3).map(tools.twice).collect())
sc.addFile("data/docs", recursive=True)
print(sc.range(1, numSlices=1).map(lambda _: sorted(os.listdir(SparkFiles.get("docs")))).collect())
print([sc.wholeTextFiles("data/docs", n).getNumPartitions() for n in (1, 9)], sc.binaryFiles("data/docs").getNumPartitions())
print(sc.wholeTextFiles("data/story.txt.gz").values().map(len).collect(), sc.wholeTextFiles("data/empty.txt").values().collect())
sc.parallelize(range(50), 1).saveAsPickleFile("out/one")
print(sc.pickleFile("out/one", 3).glom().map(len).collect())
story.foreach(print)
