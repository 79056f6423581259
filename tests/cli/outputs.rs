//! No output replaces an input, and each is written whole or not at all.

use std::fs;

use crate::support::Workdir;

const COUNT: &str = "workload = 'word-count'\ninput.path = 'words.txt'\n";
const WORDS: &str = "to be or not to be\n";
const REPORT: &str = r#"{"format": 1, "status": "ok"}"#;

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let dir = Workdir::with("count.toml", COUNT).and("words.txt", WORDS).and("other.txt", WORDS);
    for line in [
        "run count.toml --report count.toml",
        "run count.toml --trace ./words.txt",
        "run count.toml --report same --trace same",
        "run count.toml --set input.path=*.txt --report other.txt",
        "compare count.toml --report words.txt",
        "sweep count.toml --vary input.path=words.txt,other.txt --out other.txt",
    ] {
        dir.run(line).exits(2).says("already reads or writes");
    }
    assert_eq!(dir.files(), ["count.toml", "other.txt", "words.txt"]);
    assert_eq!([dir.read("count.toml"), dir.read("words.txt"), dir.read("other.txt")], [COUNT, WORDS, WORDS]);
}

#[test]
fn an_output_that_cannot_be_written_is_refused_before_the_run() {
    assert_eq!(Workdir::new().run("run word-count --report missing/").exits(2).says("make the folder").out, "");
    let ran = Workdir::new().run("run word-count --report missing/r.json").exits(2).says("folder");
    assert_eq!(ran.out, "");
}

#[test]
fn no_output_replaces_a_file_that_a_program_names_or_imports() {
    let job = "import helper\nsc.textFile('a.txt')\nopen(\"data/b.txt\")\nsc.textFile('hdfs:///in/c.txt')";
    let files = ["a.txt", "data/b.txt", "data/c.txt", "d.zip", "helper.py", "other.toml"];
    let dir = files.iter().fold(Workdir::with("job.py", job), |dir, name| dir.and(name, WORDS));
    for file in files {
        let line = format!("run job.py --map hdfs:///in=data --py-files d.zip --report {file}");
        dir.run(&line).exits(2).says("choose another name");
        let line = format!("submit job.py --master local --py-files d.zip --report {file} -- data/c.txt");
        dir.run(&line).exits(2).says("choose another name");
        assert_eq!(dir.read(file), WORDS);
    }
}

#[test]
fn a_read_only_file_is_not_replaced() {
    let dir = Workdir::with("r.json", REPORT);
    let mut permissions = fs::metadata(dir.path("r.json")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(dir.path("r.json"), permissions).unwrap();
    assert_eq!(dir.run("run word-count --report r.json").exits(2).says("read-only").out, "");
    assert_eq!(dir.read("r.json"), REPORT);
}

/// Past its limit on a file's size, a process is killed in mid-write, or if it ignores that, finds the disk full.
#[cfg(target_os = "linux")]
#[test]
fn a_kill_or_a_full_disk_leaves_the_old_file_and_no_other() {
    for (trap, code) in [("", None), ("trap '' XFSZ;", Some(2))] {
        for (command, file) in [("run figure-5 --trace", "old.rddtrace"), ("render figure-5 --out", "old.svg")] {
            let dir = Workdir::new();
            dir.succeeds(&format!("{command} {file}"));
            let old = fs::read(dir.path(file)).unwrap();
            let script = format!("{trap} ulimit -c 0; ulimit -f 2; exec \"$0\" {command} {file}");
            let mut shell = std::process::Command::new("sh");
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_rddlab")]).current_dir(dir.path(""));
            assert_eq!(shell.output().unwrap().status.code(), code, "{script}");
            assert_eq!((dir.files(), fs::read(dir.path(file)).unwrap()), (vec![file.to_owned()], old));
        }
    }
}

#[test]
fn no_output_replaces_a_file_that_a_program_turns_out_to_read() {
    for read in [
        "sc.textFile('da' + 'ta').first()",
        "sc.wholeTextFiles('data/*.json').count()",
        "open('data/%s.json' % 'b').read()",
        "sc.parallelize('b').map(lambda name: open(f'data/{name}.json').read()).count()",
    ] {
        let job = format!(
            "from pyspark import SparkContext\nsc = SparkContext()\n{read}\nsc.range(1).count()\nsc.range(1).count()"
        );
        let dir =
            Workdir::with("job.py", job).and("data/a.json", WORDS).and("data/b.json", REPORT).and("old.json", REPORT);
        dir.run("run job.py --report data/b.json").exits(2).says("b.json, which this command would replace");
        dir.run("run job.py --fault driver-crash@job1 --report data/b.json").exits(2).says("would replace");
        dir.run("compare job.py --strategies hadoop,restart --report data/b.json").exits(2).says("would replace");
        assert_eq!(dir.read("data/b.json"), REPORT);
        dir.succeeds("run job.py --report old.json");
        assert_eq!(dir.json("old.json")["status"], "ok");
    }
}

#[test]
fn a_flag_whose_value_was_left_out_does_not_take_the_programs_input_for_it() {
    let dir = Workdir::with("job.py", "import sys\nopen(sys.argv[1])").and("data.txt", WORDS);
    for flag in ["--trace", "--report"] {
        dir.run(&format!("run job.py {flag} data.txt")).exits(2).says("did not write");
        dir.succeeds(&format!("run job.py {flag} out{flag} data.txt"));
        dir.succeeds(&format!("run job.py {flag} out{flag} data.txt"));
    }
    assert_eq!(dir.read("data.txt"), WORDS);
    dir.run("export word-count --format dot --out out--trace").exits(2).says("did not write");
    dir.and("rows.txt", "[1, 2]").run("run word-count --report rows.txt").exits(2).says("did not write");
}

#[test]
fn each_flag_replaces_its_own_output_and_nothing_else() {
    let commands = [
        ("run count.toml --report", "json"),
        ("compare count.toml --strategies lineage,restart --report", "json"),
        ("run count.toml --trace", "gz"),
        ("sweep count.toml --vary cluster.nodes=2 --out", "csv"),
        ("render count.toml --out", "svg"),
        ("export count.toml --format dot --out", "txt"),
        ("export count.toml --format perfetto --out", "json"),
        ("export count.toml --format spark-events --out", "log"),
        ("check count.toml --junit", "xml"),
        ("check count.toml --gradescope", "json"),
        ("check lab.toml job.py --csv", "csv"),
    ];
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packed, WORDS.as_bytes()).unwrap();
    let spark_log = br#"{"Event":"SparkListenerLogStart","Spark Version":"4.0.0"}"#;
    let data = [&br#"{"format": "mine"}"#[..], b"name,score\nada,9\n", &packed.finish().unwrap(), spark_log];
    let dir = Workdir::with("count.toml", format!("{COUNT}expect.status = 'ok'")).and("words.txt", WORDS);
    let lab = "program = 'job.py'\n[[check]]\nname = 'It runs'\nexpect.status = 'ok'";
    let dir = dir.and("lab.toml", lab).and("job.py", "import pyspark\npyspark.SparkContext().range(1).count()");
    for (number, (command, ending)) in commands.into_iter().enumerate() {
        (0..2).for_each(|_| _ = dir.succeeds(&format!("{command} own{number}.{ending}")));
        for contents in data {
            fs::write(dir.path(&format!("data.{ending}")), contents).unwrap();
            dir.run(&format!("{command} data.{ending}")).exits(2).says("did not write");
            assert_eq!(fs::read(dir.path(&format!("data.{ending}"))).unwrap(), contents);
        }
    }
}

#[test]
fn a_saved_trace_holds_records_of_the_users_files_only_when_asked_to() {
    let dir = Workdir::with("count.toml", COUNT).and("words.txt", "private line\n");
    let holds_the_line = |dir: &Workdir| {
        let trace = rddlab::trace::file::load(&dir.path("t.rddtrace")).unwrap();
        serde_json::to_string(&trace.events).unwrap().contains("private line")
    };
    dir.run("run count.toml --trace t.rddtrace").exits(0).says("add --records");
    assert!(!holds_the_line(&dir));
    dir.succeeds("check t.rddtrace");
    dir.succeeds("run count.toml --trace t.rddtrace --records");
    assert!(holds_the_line(&dir));
    let dir = Workdir::with("points.csv", "name,x,y\nprivate line,1,2\nb,3,4\nc,5,9\n");
    dir.run("run k-means --set input.path=points.csv --set params.k=2 --trace t.rddtrace")
        .exits(0)
        .says("private line");
    assert!(!holds_the_line(&dir), "a note quotes the first row");
}

#[test]
fn a_damaged_file_in_the_cache_folder_is_unpacked_again() {
    let dir = Workdir::with("job.py", "import pyspark\nprint(pyspark.SparkContext().range(4).sum())");
    let run = || {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_rddlab"));
        command.args(["run", "job.py"]).env("XDG_CACHE_HOME", dir.path("cache")).current_dir(dir.path(""));
        command.output().unwrap().stdout
    };
    assert_eq!(run(), b"6\n");
    let package = fs::read_dir(dir.path("cache/rddlab")).unwrap().next().unwrap().unwrap().path();
    fs::write(package.join("pyspark/context.py"), "").unwrap();
    assert_eq!(run(), b"6\n");
}
