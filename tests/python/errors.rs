//! Every way to end badly says what happened, where, and what to do.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use rddlab::{engine::RunConfig, trace::RunFailure};

use crate::support::{Folder, assert_in_order, run, run_under, script};

#[track_caller]
fn refusal(app: &rddlab::python::Application) -> String {
    match run(app).ending {
        Err(RunFailure::BadInput(diagnostic)) => diagnostic.render(false),
        other => panic!("{other:?}"),
    }
}

#[test]
fn the_line_that_is_offered_for_a_missing_context_mends_the_script() {
    let (folder, config) = (Folder::new(), RunConfig::default);
    for body in ["print(sc.range(4).sum())", "print(spark.sparkContext.range(4).sum())"] {
        let error = run_under(&folder.program("job.py", body), config()).error();
        let opening = error.split('`').nth(1).expect(&error);
        assert_eq!(run_under(&folder.program("job.py", &format!("{opening}\n{body}")), config()).output(), "6\n");
    }
}

#[test]
fn a_failed_task_shows_the_users_traceback_then_the_record_and_both_lines() {
    let error = script(
        "
def parse(text):
    return int(text)
numbers = sc.parallelize(['1', 'two', '3']).map(str.strip).map(parse)
doubled = numbers.map(lambda n: 2 * n)
print(doubled.sum())
",
    )
    .error();
    assert!(error.starts_with("Traceback (most recent call last):\n  File \"job.py\", line 4, in parse"), "{error}");
    let parts = [
        "return int(text)",
        "ValueError",
        "record:",
        "'two'",
        "map at job.py:5",
        "sum at job.py:7: print(doubled.sum())",
    ];
    assert_in_order(&error, &parts);
    assert_eq!(error.matches("File \"").count(), 1, "no frame of the package shows: {error}");
}

#[test]
fn a_users_error_arrives_as_fields() {
    let body =
        "def parse(text):\n    return int(text)\nnumbers = sc.parallelize(['1', 'two']).map(parse)\nnumbers.sum()";
    let failure = script(body).ending.unwrap_err();
    let thrown = failure.thrown().unwrap();
    assert_eq!((&*thrown.class, thrown.record.as_deref()), ("ValueError", Some("'two'")));
    assert_eq!(failure.summary(), "ValueError: invalid literal for int() with base 10: 'two'");
    let lines = failure.lines_in("job.py");
    assert_eq!(lines, [lines[0], lines[0] + 1, lines[0] + 2], "the function, the transformation, the action");

    let failure = script("xrange(3)").ending.unwrap_err();
    assert!(failure.job().is_none() && failure.thrown().unwrap().help.as_ref().unwrap().contains("range"));
}

#[test]
fn the_culprit_is_found_behind_built_in_functions_shuffles_and_actions() {
    let body = "
def fails(rdd):
    try:
        rdd()
    except Exception as error:
        print(error)
fails(sc.parallelize(['x']).map(float).filter(bool).count)
fails(sc.parallelize(['one']).reduceByKey(max).count)
fails(lambda: sc.parallelize([1, None], 1).reduce(lambda a, b: a + b))
fails(sc.parallelize([[]]).map(lambda items: next(iter(items))).count)
";
    let builtin = ["'x'", "map at job.py:8"];
    let shuffle = ["'one'", "reduceByKey at job.py:9", "needs each record to be a (key, value) pair"];
    let action = ["record:         None\n  action:         reduce at job.py:10"];
    assert_in_order(
        &script(body).output(),
        &[&builtin[..], &shuffle, &action, &["StopIteration", "[]", "map at job.py:11"]].concat(),
    );
}

#[test]
fn what_a_failing_task_printed_last_is_shown() {
    let error = script("sc.parallelize([1, 0], 1).map(lambda n: print('at', n) or 1 / n).count()").error();
    assert_in_order(&error, &["last printed:", "at 1\n", "at 0\n"]);
}

#[test]
fn a_worker_that_dies_fails_its_job_and_the_program_goes_on() {
    let body = "
import os
try:
    sc.parallelize([7], 1).map(os._exit).count()
except Exception as error:
    print(error)
print(sc.range(5).sum())
";
    assert_in_order(&script(body).output(), &["count at job.py:5", "Python worker exited unexpectedly", "7", "\n10\n"]);
}

#[test]
fn exits_are_told_apart_from_failures() {
    assert_eq!(script("print(1, end='')\nraise SystemExit(0)").output(), "1");
    let message = "the program called sys.exit(3) at job.py:4".to_owned();
    assert_eq!(script("import sys\nsys.exit(3)").ending, Err(RunFailure::Exited { code: 3, message }));
    assert!(script("import os\nos._exit(9)").error().contains("ended unexpectedly"));
}

#[test]
fn source_that_does_not_parse_is_bad_input_and_says_why() {
    let folder = Folder::new();
    for (source, help) in [
        ("print 'done'", "this is Python 2"),
        ("pairs.map(lambda (key, value): key)", "this is Python 2"),
        ("total = <FILL IN>", "a blank"),
        ("total = (1 +", "^"),
    ] {
        assert_in_order(&refusal(&folder.app(source)), &["SyntaxError", "job.py:3:", source, help]);
    }
}

#[test]
fn a_missing_python_is_bad_input() {
    let folder = Folder::new();
    let mut app = folder.app("");
    app.interpreter = Some(folder.path("python9"));
    assert_in_order(&refusal(&app), &["cannot find", "python9", "PYSPARK_PYTHON"]);
}

#[cfg(unix)]
#[test]
fn an_unfit_python_is_bad_input_and_a_chatty_one_works() {
    use std::{fs, os::unix::fs::PermissionsExt};
    let python = crate::interpreter::python();
    let wrapped = |opening: &str, site: &str| {
        let wrapper =
            format!("#!/bin/sh\nunset PYTHONUNBUFFERED\n{opening}\nPYTHONPATH=\"${{0%/*}}\" exec '{python}' \"$@\"\n");
        let folder = Folder::new().with("python", wrapper).with("sitecustomize.py", format!("import sys\n{site}"));
        fs::set_permissions(folder.path("python"), fs::Permissions::from_mode(0o755)).unwrap();
        let mut app = folder.app("print(sc.range(4).sum())");
        app.interpreter = Some(folder.path("python"));
        (app, folder)
    };
    assert_in_order(&refusal(&wrapped("", "sys.version_info = (3, 8, 1)").0), &["Python 3.8.1", "3.10 or later"]);
    assert_in_order(&refusal(&wrapped("", "sys.modules['cloudpickle'] = None").0), &["-m pip install cloudpickle"]);
    assert_in_order(&refusal(&wrapped("exit 1", "").0), &["cannot start", "PYSPARK_PYTHON"]);
    assert_eq!(run(&wrapped("printf welcome", "print('to the lab')").0).output(), "6\n");

    let (mut app, folder) = wrapped("", "import shutil");
    app.program =
        folder.app("import os, shutil\nos.mkdir('a')\nshutil.rmtree('a')\nprint(os.path.exists('a'))").program;
    app.sandboxed = true;
    assert_eq!(run(&app).output(), "False\n", "a start-up file may import what the sandbox must redirect");
}

#[test]
fn what_is_not_rdds_can_be_imported_and_says_so_where_it_is_used() {
    let opening = "
from pyspark.ml.clustering import KMeans
from pyspark.sql import SparkSession, functions as F
from pyspark.streaming import StreamingContext
frame = SparkSession(sc).createDataFrame([(1,)])
";
    for (line, area) in
        [("KMeans(k=2)", "MLlib"), ("StreamingContext(sc, 1)", "streams"), ("frame.select(F.col('a'))", "SQL")]
    {
        assert_in_order(&script(&format!("{opening}{line}")).error(), &["line 7", line, area, "help:"]);
    }
}

#[test]
fn cancelling_stops_an_endless_driver_or_task() {
    for endless in ["spin(0)", "sc.range(1).map(spin).saveAsTextFile('out')"] {
        let folder = Folder::new();
        let app = folder.app(&format!("def spin(_):\n    while True:\n        open('alive', 'w').close()\n{endless}"));
        let cancel = Arc::new(AtomicBool::new(false));
        let config = RunConfig { cancel: cancel.clone(), ..RunConfig::default() };
        let running = thread::spawn(move || run_under(&app, config).ending);
        while !folder.path("alive").exists() && !running.is_finished() {
            thread::sleep(Duration::from_millis(5));
        }
        cancel.store(true, Ordering::Relaxed);
        assert_eq!(running.join().unwrap(), Err(RunFailure::Cancelled));
        std::fs::remove_file(folder.path("alive")).unwrap();
        thread::sleep(Duration::from_millis(100));
        assert_eq!(folder.contents().len(), 1, "nothing runs on, and nothing is half written");
    }
}
