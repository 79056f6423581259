//! `rddlab follow`.

use crate::support::{Finished, Workdir};

const START: &str = "from pyspark import SparkContext\nsc = SparkContext()\n";
const COUNT: &str =
    "counts = sc.textFile('in.txt', 3).flatMap(str.split).map(lambda w: (w, 1)).reduceByKey(lambda a, b: a + b)\n";

fn job(body: &str) -> Workdir {
    Workdir::with("job.py", format!("{START}{body}\n"))
        .and("in.txt", "deer bear river\r\ncar car river\n\ndeer car bear")
}

/// No record here has a space, which would end the argument.
fn follow(dir: &Workdir, record: &str) -> Finished {
    dir.run(&format!("follow job.py --record {record}"))
}

#[test]
fn only_the_input_lines_go_to_stdout_and_nothing_is_left_behind() {
    let dir = job(&format!(
        "{COUNT}joined = counts.map(lambda p: '%s=%d' % p)\nprint(joined.collect())\njoined.saveAsTextFile('out')"
    ));
    let ran = follow(&dir, "car=3").exits(0).says("of joined (job.py:4)").says("collect (job.py:5):\n  'car=3'");
    assert_eq!(ran.says("saveAsTextFile").out, "in.txt:2: car car river\nin.txt:4: deer car bear\n");
    assert_eq!(dir.files(), ["in.txt", "job.py"]);
    assert_eq!(follow(&dir, "car=4").exits(2).says("no record prints as car=4").says("such as '").out, "");
}

#[test]
fn a_number_that_is_too_long_to_print_is_passed_over() {
    let dir = job("sc.textFile('in.txt', 1).map(lambda line: 10**5000 + len(line)).map(lambda n: n % 100).count()");
    assert_eq!(follow(&dir, "15").exits(0).out, "in.txt:1: deer bear river\n");
}

#[test]
fn of_records_that_print_alike_the_last_is_followed() {
    let dir = job("sc.textFile('in.txt', 3).flatMap(str.split).count()");
    assert_eq!(follow(&dir, "river").exits(0).out, "in.txt:2: car car river\n");
    assert_eq!(follow(&dir, "'bear'").exits(0).out, "in.txt:4: deer car bear\n");
}

#[test]
fn a_function_of_a_whole_partition_widens_the_trace_and_says_so() {
    let dir = job(
        "sc.textFile('in.txt', 1).filter(len).mapPartitions(lambda lines: [max(lines)[:9].replace(' ', '-')]).count()",
    );
    let ran = follow(&dir, "deer-car-").exits(0).says("mapPartitions (job.py:3) takes a whole partition");
    assert_eq!(ran.out, "in.txt:1: deer bear river\nin.txt:2: car car river\nin.txt:4: deer car bear\n");
}

#[test]
fn a_line_has_its_number_whatever_read_it() {
    let table = "name,age\n\nada,36\n#,\nbo,9\n";
    let read = "from pyspark.sql import SparkSession\nspark = SparkSession(sc)\n\
        spark.read.csv('t.csv', header=True, comment='#').rdd.map(lambda row: row.age + '!').collect()\n\
        spark.read.json('t.json').rdd.map(lambda row: f'{row.a}?').collect()\n\
        sc.wholeTextFiles('t.json').map(lambda file: 'whole').collect()\n\
        sc.runJob(sc.textFile('in.txt', 3).map(lambda line: line[5:8] + '.'), list, [2])\n\
        sc.parallelize([4, 5]).map(lambda n: -n).top(1)";
    let dir = job(read).and("t.csv", table).and("t.json", "[{\"a\":1},{\"a\":2}]\n\n{\"a\":3}\n");
    assert_eq!(follow(&dir, "9!").exits(0).out, "t.csv:5: bo,9\n");
    assert_eq!(follow(&dir, "3?").exits(0).out, "t.json:3: {\"a\":3}\n");
    assert_eq!(follow(&dir, "whole").exits(0).out.lines().nth(2), Some("t.json:3: {\"a\":3}"));
    assert_eq!(follow(&dir, "car.").exits(0).out, "in.txt:4: deer car bear\n");
    assert_eq!(follow(&dir, "-4").exits(0).says("top (job.py:9)").out, "job.py:9: 4\n");
}

#[test]
fn the_record_on_which_a_run_failed_is_followed() {
    let numbers = String::from_iter((1..=3000).map(|n| if n == 2500 { "a oops\n".into() } else { format!("a {n}\n") }));
    let dir = job("sc.textFile('n.txt', 2).map(lambda line: line.split()[1]).map(int).sum()").and("n.txt", numbers);
    assert_eq!(follow(&dir, "oops").exits(0).says("the run failed").out, "n.txt:2500: a oops\n");
}

#[test]
fn a_workload_is_followed_on_the_users_own_file() {
    let dir = job("").and("s.toml", "workload = 'word-count'\ninput.path = 'in.txt'");
    let ran = dir.command("follow s.toml").args(["--record", "(\"river\", 2)"]).output().unwrap();
    let lines = String::from_utf8(ran.stdout).unwrap();
    assert_eq!(
        Vec::from_iter(lines.lines().filter_map(|line| line.split("in.txt").nth(1))),
        [":1: deer bear river", ":2: car car river"]
    );
}

#[test]
fn a_count_that_the_driver_adds_up_is_followed_into_every_task() {
    let dir = job("sc.textFile('in.txt', 3).flatMap(str.split).countByValue()");
    let ran = dir.command("follow job.py").args(["--record", "('car', 3)"]).output().unwrap();
    assert_eq!(String::from_utf8(ran.stdout).unwrap(), "in.txt:2: car car river\nin.txt:4: deer car bear\n");
}

#[test]
fn records_that_are_one_object_keep_their_own_lines_through_a_repartition() {
    let body = "lines = sc.textFile('n.txt', 1)\nprint(*lines.repartition(3).collect())\n\
        lines.map(lambda line: None).repartition(3).zipWithIndex().map(lambda p: f'at{p[1]}').count()";
    let dir = job(body).and("n.txt", String::from_iter((1..=50).map(|n| format!("{n}\n"))));
    let order = dir.succeeds("run job.py --no-advice").out;
    for (at, line) in order.split_whitespace().enumerate().step_by(22) {
        assert_eq!(follow(&dir, &format!("at{at}")).exits(0).out, format!("n.txt:{line}: {line}\n"));
    }
}
