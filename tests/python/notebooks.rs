use std::path::Path;

use rddlab::python::Program;
use serde_json::{Value, json};

use crate::support::{Folder, Ran, assert_in_order, run};

fn code(source: &str) -> Value {
    json!({"cell_type": "code", "source": source.split_inclusive('\n').collect::<Vec<_>>(), "outputs": []})
}

fn run_cells(cells: &[Value]) -> Ran {
    run(&Folder::new().program("lab.ipynb", &json!({"cells": cells, "nbformat": 4}).to_string()))
}

#[test]
fn a_notebook_has_spark_ready_and_shows_each_cells_last_value() {
    let prose = json!({"cell_type": "markdown", "source": "# Not code"});
    let ran = run_cells(&[
        prose,
        code("words = sc.parallelize('ab')\nwords.collect()"),
        code("spark.range(3).count();"),
        code(""),
    ]);
    assert_eq!(ran.output(), "['a', 'b']\n");
    let (site, source) = (&ran.rdds()[0].site, &ran.trace.run().unwrap().sources[0]);
    assert_eq!(
        (&*site.file, source.text.lines().nth(site.line as usize - 1)),
        ("lab.ipynb", Some("words = sc.parallelize('ab')"))
    );
}

#[test]
fn a_notebook_may_make_its_own_context() {
    let own = "from pyspark import SparkContext\nmine = SparkContext('local[3]')\nmine.defaultParallelism, spark.range(2).count()";
    assert_eq!(run_cells(&[code(own)]).output(), "(3, 2)\n");
}

#[test]
fn the_usual_magics_work_and_nothing_is_installed() {
    let ran = run_cells(&[
        code(
            "%matplotlib inline\n%load_ext autoreload\n!pip install -q \\\n  no-such-package\n!apt-get install openjdk-8-jdk\nsc?",
        ),
        code("%%writefile shapes.py\ndef square(n):\n    return n * n"),
        code("ls\n"),
        code("%%time\nimport shapes\nprint(sc.range(4).map(shapes.square).sum())"),
        code(
            "for name in ['Ada']:\n    !echo {name}\nlines = !echo hi\n%time total = 7 \n(total\n% 4, lines, '''\n!text''')",
        ),
    ]);
    let parts =
        ["Writing shapes.py\n", "shapes.py\n", "14\nWall time: ", "Ada", "Wall time: ", "(3, ['hi'], '\\n!text')\n"];
    assert_in_order(&ran.output(), &parts);
}

#[test]
fn a_cell_stops_the_run_unless_its_author_saw_it_fail() {
    let mut seen = code("1 / 0");
    seen["outputs"] = json!([{"output_type": "error"}]);
    let ran =
        run_cells(&[seen, code("print('on')"), code("sc.range(1).map(lambda n: 1 / n).sum()"), code("print('never')")]);
    assert_eq!(ran.printed(), "on\n");
    assert_in_order(&ran.error(), &["lab.ipynb\", line 8", "lambda n: 1 / n", "ZeroDivisionError"]);
}

#[test]
fn a_file_that_is_no_notebook_is_bad_input() {
    let read = Program::from_text(Path::new("lab.ipynb"), "<html>");
    assert!(read.unwrap_err().message.contains("lab.ipynb is not a Jupyter notebook"));
}
