//! Paths, streams and modules.

use rddlab::python::StandardInput;

use crate::support::{Folder, assert_in_order, run, script};

#[test]
fn other_file_systems_and_computers_map_to_a_local_folder() {
    let folder = Folder::new().with("data/a.txt", "one\ntwo\n");
    let mut app = folder.app(r"
paths = ['hdfs://namenode:9000/course/a.txt', 'dbfs:/FileStore/*.txt', 's3a://bucket/a.txt', 'file:///Users/ada/a.txt', r'C:\Users\ada\a.txt']
print([sc.textFile(path).count() for path in paths], sc.textFile(','.join(paths)).count())
sc.textFile(paths[0], 1).saveAsTextFile('hdfs:///course/copy')
print(open('/Users/ada/copy/part-00000').read().split())
");
    let prefixes = ["hdfs:///course", "dbfs:/FileStore/", "s3://bucket", "/Users/ada", r"C:\Users\ada"];
    app.mappings = prefixes.map(|prefix| (prefix.to_owned(), folder.path("data"))).into();
    assert_eq!(run(&app).output(), "[2, 2, 2, 2, 2] 10\n['one', 'two']\n");
}

#[test]
fn a_missing_file_whose_name_lies_nearby_gets_a_hint() {
    let folder = Folder::new().with("data/book.txt", "text");
    for (path, place) in [("/Users/ada/book.txt", "/Users/ada"), ("hdfs:///course/book.txt", "hdfs:///course")] {
        let error = run(&folder.app(&format!("sc.textFile('{path}').count()"))).error();
        assert_in_order(&error, &["line 3", "does not exist", "did you mean data", &format!("--map '{place}=FOLDER'")]);
    }
}

#[test]
fn a_failed_save_leaves_nothing() {
    let folder = Folder::new();
    run(&folder.app("sc.parallelize([1, 0]).map(lambda n: 1 / n).saveAsTextFile('deep/out')")).error();
    assert_eq!(folder.contents().len(), 1);
}

#[test]
fn nothing_that_is_printed_reaches_the_protocol_and_all_of_it_keeps_its_order() {
    let body = r"
import os, subprocess, sys
print('a')
os.write(1, b'b\n')
subprocess.run([sys.executable, '-c', 'print(end=chr(99))'])
sys.stdout.buffer.write(b'\xff\x00')
sc.range(4).foreach(lambda n: (print(n), os.write(1, bytes(100000))))
for n in range(5000):
    print(n)
";
    let flood: String = (0..5000).map(|n| format!("{n}\n")).collect();
    assert_eq!(script(body).output(), format!("a\nb\nc\u{fffd}\0{flood}"));
}

#[test]
fn every_run_reads_standard_input_from_its_start() {
    let folder = Folder::new();
    let mut app = folder.app("import sys\nprint(input('first? '), sc.parallelize(sys.stdin).map(int).sum())");
    app.stdin = StandardInput::from_reader("é\r\n1\n2".as_bytes());
    assert_eq!([run(&app).output(), run(&app).output()], ["first? é 3\n"; 2]);
}

#[test]
fn tasks_change_only_their_own_copies_of_modules_and_classes() {
    let folder = Folder::new().with("tally.py", "seen = []\n");
    let body = "
import tally
class Counter:
    total = 0
def visit(n):
    Counter.total += 1
    tally.seen.append(n)
sc.range(4).foreach(visit)
print(Counter.total, tally.seen)
";
    assert_eq!(run(&folder.app(body)).output(), "0 []\n");
}

#[test]
fn another_pyspark_on_the_path_is_never_loaded() {
    let other = "raise ImportError('this is the other one')";
    let folder = ["spark/pyspark/__init__.py", "spark/py4j/java_gateway.py", "spark/findspark.py"]
        .into_iter()
        .fold(Folder::new(), |folder, file| folder.with(file, other));
    let program = "
import os, sys
os.environ['SPARK_HOME'] = 'spark'
sys.path.insert(0, os.path.abspath('spark'))
import findspark, py4j.java_gateway
findspark.init('/opt/someone/spark')
from pyspark.sql import SparkSession
print(SparkSession.builder.master('yarn').getOrCreate().range(3).rdd.map(lambda row: row.id).sum())
";
    assert_eq!(run(&folder.program("job.py", program)).output(), "3\n");
}

#[test]
fn a_chain_of_thousands_of_steps_runs() {
    let body = "
numbers = sc.range(2, numSlices=1)
for _ in range(3000):
    numbers = numbers.map(lambda n: n + 1)
print(numbers.collect())
";
    assert_eq!(script(body).output(), "[3000, 3001]\n");
}
