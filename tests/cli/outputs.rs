//! No output replaces an input, and each is written whole or not at all.

use std::fs;

use crate::support::Workdir;

const COUNT: &str = "workload = 'word-count'\ninput.path = 'words.txt'\n";
const WORDS: &str = "to be or not to be\n";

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
    let dir = Workdir::with("r.json", WORDS);
    let mut permissions = fs::metadata(dir.path("r.json")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(dir.path("r.json"), permissions).unwrap();
    assert_eq!(dir.run("run word-count --report r.json").exits(2).says("read-only").out, "");
    assert_eq!(dir.read("r.json"), WORDS);
}

/// Past its limit on a file's size, a process is killed in mid-write, or if it ignores that, finds the disk full.
#[cfg(target_os = "linux")]
#[test]
fn a_kill_or_a_full_disk_leaves_the_old_file_and_no_other() {
    for (trap, code) in [("", None), ("trap '' XFSZ;", Some(2))] {
        for (command, file) in [("run figure-5 --trace", "old.rddtrace"), ("render figure-5 --out", "old.svg")] {
            let dir = Workdir::with(file, WORDS);
            let script = format!("{trap} ulimit -c 0; ulimit -f 2; exec \"$0\" {command} {file}");
            let mut shell = std::process::Command::new("sh");
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_rddlab")]).current_dir(dir.path(""));
            assert_eq!(shell.output().unwrap().status.code(), code, "{script}");
            assert_eq!((dir.files(), dir.read(file)), (vec![file.to_owned()], WORDS.to_owned()));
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
            Workdir::with("job.py", job).and("data/a.json", WORDS).and("data/b.json", WORDS).and("old.json", WORDS);
        dir.run("run job.py --report data/b.json").exits(2).says("b.json, which this command would replace");
        dir.run("run job.py --fault driver-crash@job1 --report data/b.json").exits(2).says("would replace");
        dir.run("compare job.py --strategies hadoop,restart --report data/b.json").exits(2).says("would replace");
        assert_eq!(dir.read("data/b.json"), WORDS);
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
