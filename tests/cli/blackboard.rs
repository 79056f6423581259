use rddlab::{
    lab::{self, Lab},
    scenario::Draft,
    trace::{self, EventKind, RddInfo, Strategy, Trace},
};

use crate::support::{scenario, simulate};

const FIGURE_5: &str = r#"rdd = [
    { name = "A", partitions = 3 },
    { name = "B", operator = "groupBy", parents = ["A"], storage_level = "MEMORY_ONLY" },
    { name = "C", partitions = 2 },
    { name = "D", operator = "map", parents = ["C"] },
    { name = "E", partitions = 2 },
    { name = "F", operator = "union", parents = ["D", "E"] },
    { name = "G", operator = "join", parents = ["B", "F"], partitions = 3 },
]
action = [{ rdd = "B" }, { rdd = "G" }]
"#;

fn shown(trace: &Trace) -> Vec<&RddInfo> {
    let defined = trace.events.iter().filter_map(|event| match &event.kind {
        EventKind::RddDefined(rdd) => Some(&**rdd),
        _ => None,
    });
    defined.filter(|rdd| !rdd.internal).collect()
}

#[test]
fn the_papers_figure_5_runs_from_tables_that_are_its_lines_of_code() {
    let (trace, report) = simulate(FIGURE_5);
    assert_eq!(
        Vec::from_iter(report.jobs.iter().map(|job| (&job.stages[..], job.skipped))),
        [(&[3, 3][..], 0), (&[3, 4], 1)]
    );
    let rdds =
        Vec::from_iter(shown(&trace).into_iter().map(|rdd| (rdd.site.line, rdd.operator.as_str(), rdd.partitions)));
    let sources = [(2, "textFile", 3), (3, "groupBy", 3), (4, "textFile", 2), (5, "map", 2), (6, "textFile", 2)];
    assert_eq!(rdds, [&sources[..], &[(7, "union", 4), (8, "join", 3)]].concat());
    assert_eq!(trace.run().unwrap().sources[0].text, FIGURE_5);
}

#[test]
fn sizes_are_about_what_the_tables_say() {
    for operator in ["map", "flatMap", "filter", "groupByKey", "reduceByKey", "sortByKey"] {
        let (_, report) = simulate(&format!(
            r#"rdd = [
                {{ name = "A", size = "4 GB" }},
                {{ name = "B", operator = "{operator}", parents = "A", size = "1 GB", storage_level = "MEMORY_ONLY_SER" }},
            ]"#
        ));
        assert!((report.peak_cached.as_f64() / 1e9 - 1.0).abs() < 0.05, "{operator}: {}", report.peak_cached);
    }
}

#[test]
fn every_operator_survives_a_crash_under_every_strategy_with_one_answer() {
    let chain = "map mapValues flat_map sample repartition coalesce partitionBy reduceByKey sortByKey groupByKey";
    let mut text =
        "[[fault]]\nnode = 1\n[[rdd]]\nname = \"0\"\noperator = \"parallelize\"\nsize = \"10 MB\"\n".to_owned();
    for (parent, operator) in chain.split(' ').enumerate() {
        text += &format!("[[rdd]]\nname = {}\noperator = \"{operator}\"\nparents = [{parent}]\n", parent + 1);
        text += if operator.contains("artition") || operator == "coalesce" { "partitions = 3\n" } else { "" };
    }
    text += "[[rdd]]\nname = \"both\"\noperator = \"cogroup\"\nparents = [10, 2]\ncheckpoint = true\n";
    for action in ["collect", "reduce", "count"] {
        text += &format!("[[action]]\noperator = \"{action}\"\n");
    }
    let lesson = scenario(&text);
    let runs = Strategy::ALL.map(|strategy| Lab::default().run(&lesson.under(strategy), None).unwrap());
    for (trace, report) in &runs {
        assert_eq!((&report.error, &report.answer), (&None, &runs[0].1.answer), "{}", report.strategy);
        assert_eq!(trace::check::check(trace), [], "{}", report.strategy);
    }
}

#[test]
fn actions_run_where_they_stand_in_the_text() {
    let text = "[[rdd]]\nname = \"A\"\n[[action]]\nrdd = \"A\"\ntimes = 2\n[[rdd]]\nname = \"B\"\nparents = [\"A\"]\n\
        [[action]]\n[[rdd]]\nname = \"unused\"\n";
    let (trace, report) = simulate(text);
    let order = trace.events.iter().filter_map(|event| match &event.kind {
        EventKind::RddDefined(rdd) => Some(('r', rdd.site.line)),
        EventKind::JobStarted(job) => Some(('j', job.rdd.0)),
        _ => None,
    });
    assert_eq!(Vec::from_iter(order), [('r', 2), ('j', 0), ('j', 0), ('r', 7), ('j', 1), ('r', 11)]);
    assert_eq!(report.iterations.len(), 2);
}

#[test]
fn a_dag_that_cannot_be_is_refused_at_its_line() {
    for (table, underlined, message) in [
        (r#"{ name = "B", parents = ["B"] }"#, "\"B\"", "no earlier RDD"),
        (r#"{ name = "A" }"#, "\"A\"", "has this name"),
        (r#"{ name = "B", operator = "join", parents = ["A"] }"#, "[\"A\"]", "two parents"),
        (r#"{ name = "B", operator = "reduceBy", parents = ["A"] }"#, "\"reduceBy\"", "`reduceByKey`"),
        (r#"{ name = "B", parents = ["A"], partitions = 9 }"#, "9", "its parent's 4"),
        (r#"{ name = "B", operator = "union", parents = ["A", "A"], partitions = 9 }"#, "9", "is narrow"),
        (
            r#"{ name = "B", operator = "sortByKey", parents = "A" }, { name = "C", parents = "B", partitions = 9 }"#,
            "9",
            "is narrow",
        ),
        (r#"{ name = "B", cache = true }"#, "cache", "`storage_level`"),
        (r#"{ name = "B", storage_level = "MEMORY_ONLI" }"#, "\"MEMORY_ONLI\"", "`MEMORY_ONLY`"),
    ] {
        let diagnostic = lab::prepare(&Draft::typed(format!("rdd = [{{ name = \"A\" }}, {table}]"))).unwrap_err();
        assert_eq!(diagnostic.place.as_ref().unwrap().text(), underlined);
        assert!(diagnostic.to_string().contains(message), "{diagnostic}");
    }
}

#[test]
fn a_filter_cannot_outgrow_its_parent() {
    let text = "[[rdd]]\nname = 'A'\n[[rdd]]\nname = 'B'\noperator = 'filter'\nparents = 'A'\nsize = '5 GB'";
    let run_error = Lab::default().run(&scenario(text), None).unwrap_err().to_string();
    assert!(run_error.contains("untitled.toml:4: `B`") && run_error.contains("its parent's 1 GB"), "{run_error}");
}
