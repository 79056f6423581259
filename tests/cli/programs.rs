//! What the command line and scenarios do for a Python program.

use crate::support::Workdir;

const START: &str = "import sys\nfrom pyspark import SparkContext\nsc = SparkContext()\n";

fn job(body: &str) -> String {
    format!("{START}{body}\n")
}

#[test]
fn a_program_prints_once_saves_once_and_appends_once_however_often_it_runs() {
    let text = job(r#"
word = input()
sc.parallelize(range(40), 4).map(lambda n: (n % 3, n)).reduceByKey(max).saveAsTextFile("saved")
print(word, file=open("log.txt", "a"))
print("got", word)"#);
    let faults = "--fault crash:busiest@50% --fault slow:1@10%";
    for command in ["run", "compare --strategies lineage,hadoop"] {
        let dir = Workdir::with("job.py", &text);
        let ran = dir.feed(&format!("{command} job.py {faults}"), "hello\n").exits(0);
        assert_eq!(ran.out.matches("got hello").count(), 1, "{command}");
        assert_eq!(
            (dir.files(), dir.read("log.txt")),
            (vec!["job.py".into(), "log.txt".into(), "saved".into()], "hello\n".into())
        );
    }
    for command in ["check", "sweep --vary seed=1,2"] {
        let dir = Workdir::with("job.py", &text);
        assert!(!dir.feed(&format!("{command} job.py"), "hello\n").exits(0).out.contains("got"));
        assert_eq!(dir.files(), ["job.py"], "{command}");
    }
}

#[test]
fn arguments_and_spark_submits_flags_reach_the_program() {
    let dir = Workdir::with("job.py", job("print(sys.argv[1:], sc.defaultParallelism, sc.getConf().get('spark.a.b'))"));
    let ran = dir.succeeds("run --master local[3] --conf spark.a.b=007 job.py in.txt -- --set 1.50");
    assert_eq!(ran.out, "['in.txt', '--set', '1.50'] 3 007\n");
    assert_eq!(dir.report("run job.py --num-executors 6")["nodes"], 6);
    assert_eq!(dir.succeeds("run job.py --set cluster.nodes=3 --set cluster.cores=2").out, "[] 6 None\n");
    dir.run("compare job.py in.txt").exits(2).says("put `--` before it");
    dir.run("run job.py --executor-memory lots").exits(2).says("512m");
}

#[test]
fn a_program_chooses_its_own_executors_unless_the_scenario_does() {
    let text = |master: &str| {
        let conf = format!("SparkConf(){master}.set('spark.executor.instances', 3).set('spark.executor.cores', 2)");
        format!("from pyspark import *\nprint('hello')\nprint(SparkContext(conf={conf}).range(9).getNumPartitions())")
    };
    for (master, options, nodes, partitions) in [
        ("", "", 3, 4),
        (".setMaster('yarn')", "", 3, 6),
        (".setMaster('yarn')", "--set cluster.nodes=5", 5, 10),
        (".setMaster('local-cluster[2,1,1024]')", "", 2, 2),
        (".setMaster('local[2]')", "", 4, 2),
    ] {
        let (dir, command) = (Workdir::with("job.py", text(master)), format!("run job.py {options}"));
        assert_eq!(dir.report(command.trim())["nodes"], nodes, "{master}");
        assert_eq!(dir.succeeds(command.trim()).out, format!("hello\n{partitions}\n"), "{master}");
    }
}

#[test]
fn a_scenario_runs_its_program_in_its_own_folder_with_its_arguments_and_paths() {
    let scenario = "program = \"job.py\"\nargs = [\"here.txt\", 2]\n[paths]\n\"hdfs:///data.v1\" = \"data\"\n";
    let body = "print(sc.textFile(sys.argv[1]).first(), sys.argv[2], sc.textFile('hdfs:///data.v1/x.txt').first())";
    let dir = Workdir::with("lab/s.toml", scenario).and("lab/job.py", job(body)).and("lab/here.txt", "here");
    let dir = dir.and("lab/data/x.txt", "mapped").and("other/x.txt", "remapped");
    assert_eq!(dir.succeeds("run lab/s.toml").out, "here 2 mapped\n");
    assert_eq!(dir.succeeds("run lab/s.toml --map hdfs:///data.v1=other -- here.txt 3").out, "here 3 remapped\n");
}

#[test]
fn what_a_task_prints_goes_to_stderr() {
    let dir = Workdir::with("job.py", job("sc.parallelize(['in a task'], 1).foreach(print)\nprint('driver')"));
    assert_eq!(dir.succeeds("run job.py").says("in a task").out, "driver\n");
}

#[test]
fn a_program_that_fails_exits_1_and_one_that_cannot_start_exits_2() {
    let dir =
        Workdir::with("fails.py", job("sc.parallelize([0]).map(lambda n: 1 / n).count()")).and("broken.py", "def (");
    let ran = dir.run("run fails.py --fault crash:1@50% --report r.json").exits(1);
    assert_eq!(ran.err.matches("Traceback").count(), dir.run("run fails.py").err.matches("Traceback").count());
    ran.says("ZeroDivisionError");
    assert_eq!(dir.json("r.json")["status"], "failed");
    dir.run("run broken.py").exits(2).says("broken.py");
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_the_run_and_writes_nothing() {
    use std::{
        io::{BufRead, BufReader},
        process::{Command, Stdio},
    };
    let dir =
        Workdir::with("job.py", job("print('started', flush=True)\nwhile True:\n    sc.parallelize([1]).count()"));
    let mut child = dir.command("run job.py --report r.json").stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(dir.files(), ["job.py"]);
}

#[test]
fn a_fault_strikes_the_cluster_that_a_program_asks_for_or_says_that_it_cannot() {
    let conf = "SparkConf().set('spark.executor.instances', 2).set('spark.executor.cores', 1)";
    let text = format!("from pyspark import SparkConf, SparkContext\nSparkContext(conf={conf}).range(9).sum()");
    let dir = Workdir::with("job.py", text);
    let faults = "--fault slow:random@0s --fault slow:random@0s --fault slow:random@0s";
    let report = dir.report(&format!("run job.py {faults}"));
    assert_eq!(report["nodes"], 2);
    assert!((0..3).all(|fault| report["faults"][fault]["node"].is_u64()), "{report}");
    dir.run("run job.py --fault crash:3@0s").exits(2).says("only nodes 0 to 1").says("the program itself asks");
}
