//! `rddlab hadoop`, and Streaming jobs as scenarios.

use std::{collections::BTreeMap, path::Path};

use proptest::{prelude::*, test_runner::RngSeed};

use crate::support::Workdir;

const MAPPER: &str = r#"import sys
for line in sys.stdin:
    for word in line.split():
        print(word, 1, sep="\t")
        sys.stderr.write("reporter:counter:Words,Total,1\n")
"#;
/// As tutorials write it: with no input, it writes a line of nonsense.
const REDUCER: &str = r#"import sys
current, total = None, 0
for line in sys.stdin:
    word, count = line.rstrip("\n").split("\t")
    if word != current and current is not None:
        print(current, total, sep="\t")
        total = 0
    current, total = word, total + int(count)
print(current, total, sep="\t")
"#;
const COUNT: &str = "hadoop -input in.txt -mapper mapper.py -reducer reducer.py";
const COUNTS: &str = "bear\t2\ncar\t3\ndeer\t2\nriver\t2\n";

fn words() -> Workdir {
    Workdir::with("in.txt", "deer bear river\ncar car river\ndeer car bear\n")
        .and("mapper.py", MAPPER)
        .and("reducer.py", REDUCER)
}

fn parts(dir: &Workdir, count: usize) -> Vec<String> {
    (0..count).map(|part| dir.read(&format!("out/part-{part:05}"))).collect()
}

#[test]
fn a_pasted_command_writes_part_files_once() {
    let dir = words();
    let line = "hadoop jar /opt/hadoop-streaming.jar -Dmapred.reduce.tasks=2 -file mapper.py reducer.py -input /user/ada/in.txt \
                -output out -mapper 'python3 -u mapper.py' -combiner ./reducer.py -reducer reducer.py --map /user/ada=. \
                --trace t.rddtrace";
    dir.succeeds(line).says("under hadoop").says("Combine input records=9, Combine output records=7");
    assert_eq!((parts(&dir, 2), dir.read("out/_SUCCESS")), (vec![String::new(), COUNTS.into()], String::new()));
    dir.run(line).exits(1).says("already exists");
}

#[test]
fn only_the_part_files_are_replicated() {
    let report = words().report(&format!("{COUNT} -output out"));
    assert_eq!(report["bytes"]["replicated"], 2 * COUNTS.len());
}

/// The reducers are those that Hadoop 3.5's `HashPartitioner` and `KeyFieldBasedPartitioner` choose.
#[test]
fn keys_are_cut_partitioned_and_sorted_by_hadoops_rules() {
    let dir = Workdir::with("in.txt", "9\nb\tx\ty\n10\né\n\nB\n");
    dir.succeeds("hadoop -input in.txt -output out -mapper cat -numReduceTasks 3");
    assert_eq!(parts(&dir, 3), ["b\tx\ty\n", "\t\n9\t\nB\t\n", "10\t\né\t\n"]);

    let dir = Workdir::with("in.txt", "a.9.x\nb.-1.5.y\na.10.z\nb.2\nc\n");
    dir.succeeds(
        "hadoop -input in.txt -output out -mapper cat -numReduceTasks 2 -D stream.map.output.field.separator=. \
         -D stream.num.map.output.key.fields=2 -D map.output.key.field.separator=. -D num.key.fields.for.partition=1 \
         -partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner -D 'mapred.text.key.comparator.options=-k1,1 -k2,2nr' \
         -D mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator",
    );
    assert_eq!(parts(&dir, 2), ["b.2\t\nb.-1\t5.y\n", "a.10\tz\na.9\tx\nc\t\n"]);
}

#[test]
fn a_task_has_its_files_its_arguments_and_hadoops_variables() {
    let script = "import fileinput, os, sys, seen
for line in fileinput.input('-'):
    seen.lines += 1
    file = os.path.basename(os.environ['mapreduce_map_input_file'])
    print(file, seen.lines, sys.argv[1], open('side').read(), os.environ['my_size'], os.getenv('MODE'))";
    let dir = Workdir::with("code/tag.py", script)
        .and("seen.py", "lines = 0")
        .and("table.txt", "T")
        .and("in/a", "1\n")
        .and("in/b", "2\n");
    let line =
        "hadoop -input in -mapper 'code/tag.py \"x y\"' -reducer NONE -D my.size=3 -cmdenv MODE=m -files seen.py";
    let done = dir.succeeds(&format!("{line},table.txt#side")).says("only if you add -files code/tag.py");
    assert_eq!(done.out, "a 1 x y T 3 m\t\nb 1 x y T 3 m\t\n");
    dir.run(line).exits(1).says("holds only what -files names");
}

#[test]
fn a_shipped_file_may_be_named_by_a_uri() {
    let dir = Workdir::with("in.txt", "1\n").and("side", "T").and("tag.py", "for _ in open('side'): print(_)");
    let path = dir.path("side").to_string_lossy().replace('\\', "/");
    for scheme in ["file:/", "file:///"] {
        let files = format!("-files '{scheme}{}' -D mapred.map.tasks=1", path.trim_start_matches('/'));
        assert_eq!(dir.succeeds(&format!("hadoop {files} -input in.txt -mapper tag.py")).out, "T\t\n");
    }
}

#[test]
fn a_script_may_mix_the_ways_of_reading_its_input() {
    let script = "import sys
parts = [next(sys.stdin)]
for line in sys.stdin:
    parts.append(line)
    if line[0] in 'cd': parts.append(sys.stdin.read(2))
    if line[0] == 'g': parts.append(sys.stdin.buffer.readline().decode())
    if line[0] == 'j': break
print(repr(parts + [sys.stdin.readline(), *sys.stdin]))";
    let dir = Workdir::with("in.txt", "a\nb\nc\nééd\neee\nf\ng\nh\ni\nj\nk\nl\n").and("mix.py", script);
    let read = r"['a\n', 'b\n', 'c\n', 'éé', 'd\n', 'ee', 'e\n', 'f\n', 'g\n', 'h\n', 'i\n', 'j\n', 'k\n', 'l\n']";
    assert_eq!(dir.succeeds("hadoop -D mapred.map.tasks=1 -input in.txt -mapper mix.py").out, format!("{read}\t\n"));
}

#[test]
fn properties_change_what_is_read_and_written() {
    let dir = Workdir::with("in/monday/a", "one\ntwo;three")
        .and("in/empty", "")
        .and("size.py", "import sys\nfor line in sys.stdin: print(len(line))");
    let read =
        "-input in -D mapred.input.dir.recursive=true -D 'textinputformat.record.delimiter=;' -D mapred.map.tasks=1";
    assert_eq!(dir.succeeds(&format!("hadoop {read} -mapper size.py")).out, "4\t\n4\t\n6\t\n");
    let packed =
        "-D mapred.output.compress=true -D mapred.output.compression.codec=org.apache.hadoop.io.compress.GzipCodec";
    let done = dir.succeeds(&format!("hadoop {read} {packed} -mapper cat -reducer NONE -output out"));
    assert!(dir.path("out/part-00001.gz").exists() && !done.err.contains("changed nothing"), "{}", done.err);
    assert_eq!(dir.succeeds("hadoop -input out -mapper cat").out, "one\t\nthree\t\ntwo\t\n");
}

#[test]
fn a_property_that_changes_only_time_is_simulated_or_noted() {
    let dir = words();
    let done = dir.succeeds(&format!("{COUNT} -D mapreduce.map.memory.mb=4096 -D my.size=3 -D io.sort.mb=50"));
    done.says("note: mapreduce.map.memory.mb changed nothing, as rddlab does not simulate it");
    let report = |flags: &str| dir.report(&format!("{COUNT} --set input.size=1GB {flags}"))["bytes"].clone();
    assert_eq!(report("-D io.sort.mb=1"), report("--set hadoop.sort_buffer=1MiB"));
    assert_ne!(report("-D io.sort.mb=1"), report("-D io.sort.mb=2000"));
}

#[test]
fn a_failed_command_shows_its_stderr_and_its_line() {
    let script =
        "import sys\nfor line in sys.stdin:\n    print('reading', file=sys.stderr)\n    print(1 // int(line))\n";
    let dir = Workdir::with("in.txt", "1\n2\n0\n3\n").and("divide.py", script).and("old.py", "import sys\nprint 'x'\n");
    let failed = dir.run("hadoop -input in.txt -output out -mapper divide.py").exits(1);
    failed.says("reading\n").says("\"divide.py\", line 4").says("ZeroDivisionError").says("last line read: '0'");
    dir.run("hadoop -input in.txt -mapper old.py").exits(2).says("old.py:2").says("Python 2");
    assert!(!dir.path("out").exists());
}

#[cfg(unix)]
#[test]
fn other_commands_are_real_processes() {
    let script = "#!/bin/sh\nwhile read n; do [ $n = 0 ] && echo no zeros >&2 && exit 3; echo $n; done; exit 0\n";
    let dir = Workdir::with("in.txt", "1\n0\n2\n2\n3\n4\n")
        .and("check.sh", script)
        .and("raw.py", "print(len(open(0).read()))");
    assert_eq!(dir.succeeds("hadoop -input in.txt -mapper 'grep -v 0' -reducer uniq").out, "1\t\n2\t\n3\t\n4\t\n");
    assert_eq!(dir.succeeds("hadoop -input in.txt -mapper raw.py -D mapred.map.tasks=1").out, "12\t\n");
    let line = "hadoop -input in.txt -mapper ./check.sh";
    dir.run(line).exits(1).says("no zeros").says("exited with code 3").says("last line read: '0'");
    dir.succeeds(&format!("{line} -D stream.non.zero.exit.is.failure=false")).prints("1\t\n");
}

#[test]
fn a_saved_job_is_followed_chained_and_compared() {
    let spark = "from pyspark import SparkContext
pairs = SparkContext().textFile('in.txt').flatMap(str.split).map(lambda word: (word, 1))
for pair in sorted(pairs.reduceByKey(lambda a, b: a + b).collect()): print(*pair, sep='\\t')";
    let dir = words()
        .and("spark.py", spark)
        .and("swap.py", "import sys\nfor line in sys.stdin: print(*line.split()[::-1], sep='\\t')");
    dir.succeeds(&format!("{COUNT} --save count.toml"));
    dir.run(&format!("{COUNT} --save count.toml")).exits(2).says("already exists");
    let mut follow = dir.command("follow count.toml --record");
    let lines = String::from_utf8(follow.arg("('deer', '2')").output().unwrap().stdout).unwrap();
    assert_eq!(lines, "in.txt:1: deer bear river\nin.txt:3: deer car bear\n");
    dir.succeeds("compare count.toml spark.py").prints("count.toml").prints("spark.py");

    let jobs = "streaming = ['-input in.txt -output counts -mapper mapper.py -reducer reducer.py', '-input counts -mapper swap.py']";
    let ranked = dir.write("chain.toml", jobs).succeeds("run chain.toml --fault crash:1@50%");
    assert_eq!(
        (ranked.out.as_str(), dir.read("counts/part-00000").as_str()),
        ("2\tbear\n2\tdeer\n2\triver\n3\tcar\n", COUNTS)
    );
}

#[test]
fn a_wrong_flag_is_named_with_its_fix() {
    let dir = words();
    for (flags, said) in [
        ("-maper x", "did you mean `mapper`"),
        ("-reducer python reducer.py", "in quotes"),
        ("-reducer lost.py", "no file `lost.py`"),
        ("-reducer aggregate", "runs no Java"),
        ("-numReduceTasks many", "whole number"),
        ("-outputformat X", "rddlab does not"),
        ("-D stream.num.map.output.key.field=2", "did you mean `stream.num.map.output.key.fields`"),
        ("-D mapred.text.key.comparator.options=-k0", "-k2,2nr"),
        ("-D map.output.key.field.separator=::", "one ASCII character"),
        ("-D mapreduce.map.env=A=1", "-cmdenv"),
        ("-D mapred.max.map.failures.percent=5", "rddlab does not"),
        ("-mapper cat", "only one `-mapper`"),
        ("-output", "needs a value"),
    ] {
        dir.run(&format!("hadoop -input in.txt -mapper mapper.py {flags}")).exits(2).says(said);
    }
    dir.run("hadoop -mapper mapper.py").exits(2).says("no `-input`");
}

#[test]
fn the_lab_wants_a_combiner_that_may_be_skipped() {
    let lab = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenarios/labs/streaming");
    let dir = Workdir::new();
    for (student, own) in [("right", 0), ("plain", 1), ("starter", 3)] {
        for (nth, script) in ["combiner.py", "mapper.py", "reducer.py"].into_iter().enumerate() {
            let folder = if nth < own { lab.clone() } else { lab.join("staff/solution") };
            dir.write(&format!("class/{student}/{script}"), std::fs::read(folder.join(script)).unwrap());
        }
    }
    dir.command("check --csv marks.csv --set grading.timeout=5min")
        .arg(lab.join("lab.toml"))
        .arg("class")
        .output()
        .unwrap();
    let table = dir.read("marks.csv");
    assert!(["right,10,10,", "plain,4,10,", "starter,0,10,"].iter().all(|row| table.contains(row)), "{table}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, rng_seed: RngSeed::Fixed(21), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_crash_changes_the_counts_or_the_counters(
        lines in prop::collection::vec("[a-dé ]{0,12}", 1..40),
        (reducers, combines, node, share) in (1..4, any::<bool>(), 0..4, 30..95),
    ) {
        let mut counts = BTreeMap::<_, usize>::new();
        lines.iter().flat_map(|line| line.split_whitespace()).for_each(|word| *counts.entry(word).or_default() += 1);
        let combiner = if combines { "-combiner reducer.py" } else { "" };
        let line = format!("{COUNT} {combiner} -numReduceTasks {reducers} -D mapred.map.tasks=5 --fault crash:{node}@{share}%");
        let dir = words().and("in.txt", lines.join("\r\n") + " a");
        let done = dir.succeeds(&format!("{line} --trace t.rddtrace --records"));
        dir.succeeds("check t.rddtrace");
        *counts.entry("a").or_default() += 1;
        let mut printed = Vec::from_iter(done.out.lines().map(str::to_owned));
        printed.sort();
        prop_assert_eq!(printed, Vec::from_iter(counts.iter().map(|(word, count)| format!("{word}\t{count}"))));
        done.says(&format!("Total={}\n", counts.values().sum::<usize>()));
    }
}
