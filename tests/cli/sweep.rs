use rddlab::{
    lab::Lab,
    scenario::{Draft, Override, Scenario},
};

use crate::support::{PAGERANK, Workdir, number, scenario};

/// The named column of a CSV text.
fn column(csv: &str, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let index = reader.headers().unwrap().iter().position(|header| header == name).unwrap();
    reader.records().map(|record| record.unwrap()[index].to_owned()).collect()
}

#[test]
fn each_cell_of_the_grid_is_a_row_that_run_would_report() {
    let dir = Workdir::with("s.toml", PAGERANK);
    let csv = dir.succeeds("sweep s.toml --vary cluster.nodes=2,3 --strategies lineage,hadoop --fault crash:1@50%").out;
    assert_eq!(column(&csv, "cluster.nodes"), ["2", "2", "3", "3"]);
    assert_eq!(column(&csv, "strategy"), ["lineage", "hadoop", "lineage", "hadoop"]);
    let alone = dir.report("run s.toml --set cluster.nodes=3 --strategy hadoop --fault crash:1@50%");
    assert_eq!(column(&csv, "seconds")[3].parse::<f64>().unwrap(), number(&alone["seconds"]));
}

#[test]
fn the_table_is_the_same_on_any_number_of_cores() {
    let dir = Workdir::with("s.toml", PAGERANK);
    let tables = ["1", "3"].map(|threads| {
        let mut command = dir.command("sweep s.toml --vary seed=1..4 --fault crash:random@50%");
        String::from_utf8(command.env("RAYON_NUM_THREADS", threads).output().unwrap().stdout).unwrap()
    });
    assert_eq!(column(&tables[0], "seed"), ["1", "2", "3", "4"]);
    assert_eq!(tables[0], tables[1]);
}

#[test]
fn a_scenario_ships_its_own_sweep_and_the_plot_has_a_value_for_each_seed() {
    let sweep = "[sweep]\nvary = { fault.at = [\"20%\", \"80%\"] }\nstrategies = [\"lineage\", \"restart\"]\nseeds = 3";
    let text = format!("{PAGERANK}\n[[fault]]\nnode = 1\n{sweep}");
    let series = Lab::default().sweep(&scenario(&text)).unwrap().series();
    assert_eq!(Vec::from_iter(series.iter().map(|line| line.label.as_str())), ["lineage", "restart"]);
    let restart = &series[1].points;
    assert_eq!((restart[0].x.as_str(), restart[0].ys.len()), ("20%", 3));
    assert!(restart[0].mean() < restart[1].mean(), "a late restart throws more away");

    let dir = Workdir::with("s.toml", text);
    dir.succeeds("sweep s.toml --seeds 1 --out t.csv --plot p.svg").prints("restart");
    assert_eq!(column(&dir.read("t.csv"), "fault.at"), ["20%", "20%", "80%", "80%"]);
    assert!(["<svg", "restart", "80%"].iter().all(|part| dir.read("p.svg").contains(part)));
}

#[test]
fn users_text_stays_text_in_the_table_and_the_plot() {
    let dir = Workdir::with("s.toml", PAGERANK);
    dir.succeeds(r#"sweep s.toml --vary 'title=["=1+1", "@x", "a,\"b\"", "<b>&", "-3"]' --out t.csv --plot p.svg"#);
    assert_eq!(column(&dir.read("t.csv"), "title"), ["'=1+1", "'@x", "a,\"b\"", "<b>&", "-3"]);
    assert!(!dir.read("p.svg").contains("<b>"));
}

#[test]
fn a_failed_run_is_a_row_with_its_reason() {
    let dir = Workdir::with("s.toml", PAGERANK);
    let csv = dir.succeeds("sweep s.toml --vary cluster.nodes=1,4 --fault crash:0@50%").says("1 of 2 runs failed").out;
    assert_eq!(column(&csv, "status"), ["failed", "ok"]);
    assert_eq!(Vec::from_iter(column(&csv, "error").iter().map(String::is_empty)), [false, true]);
    dir.run("sweep s.toml --vary seed=1,2 --fault driver-crash@50%").exits(1);
}

#[test]
fn a_range_gives_each_run_its_own_number_whatever_the_key() {
    let varied = |axis: &str| {
        let draft = Draft::typed(format!("{PAGERANK}[[fault]]")).with([Override::Vary(axis.into())]);
        let grid = Scenario::new(&draft).unwrap();
        Vec::from_iter((0..grid.sweep.runs()).map(|run| grid.at(&[run]).unwrap()))
    };
    assert_eq!(Vec::from_iter(varied("title=1..2,8").iter().map(|run| &run.title)), ["1", "2", "8"]);
    assert_eq!(Vec::from_iter(varied("fault.node=2..3").iter().map(|run| run.faults[0].node.to_string())), ["2", "3"]);
    assert_eq!(varied("cluster.node.id=2..3")[1].settings.cluster.node[0].id.0, 3);
}
