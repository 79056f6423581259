use rddlab::{
    lab::{
        Lab,
        paper::{self, Errors},
    },
    scenario::Override,
};

use crate::support::{run, scenario};

#[test]
fn one_set_of_constants_reproduces_the_published_points() {
    // Later iterations are alike, so two of them do where no figure asks for more.
    let (later, others): (Vec<_>, Vec<_>) =
        paper::published().into_iter().partition(|point| [7, 8, 10, 12].contains(&point.figure));
    let lab = Lab::default();
    let shortened = lab.reproduce(&later, &[Override::Set("params.iterations=3".into())]).unwrap();
    let points = [shortened, lab.reproduce(&others, &[]).unwrap()].concat();
    for fitted in [true, false] {
        let errors = Errors::of(points.iter().filter(|point| point.published.fitted == fitted)).unwrap();
        assert!(errors.points >= 10 && errors.median <= 0.10 && errors.worst <= 0.30, "fitted = {fitted}: {errors:?}");
    }

    let figure_11: Vec<_> = points.iter().filter(|point| point.published.figure == 11).map(|p| p.seconds).collect();
    for (iteration, seconds) in (1..).zip(&figure_11) {
        let wanted = match iteration {
            1 => 1.8..2.5,
            6 => 1.25..1.6,
            _ => 0.95..1.05,
        };
        assert!(wanted.contains(&(seconds / figure_11[1])), "iteration {iteration} of {figure_11:?}");
    }
}

#[test]
fn an_experiment_keeps_its_data_when_the_cluster_or_the_strategy_changes() {
    let size = |set: &[&str]| {
        let report = run("paper/logistic-regression", &[set, &["params.iterations=1"]].concat()).report;
        (report.lineage.data_bytes.to_string(), report.jobs[0].stages.clone())
    };
    for set in [&["cluster.nodes=10"][..], &["cluster.nodes=50", "cluster.cache=25%"], &["strategy=hadoop"]] {
        assert_eq!(size(set), ("107 GB".to_owned(), vec![400]), "{set:?}");
    }
}

#[test]
fn no_experiment_brings_costs_of_its_own() {
    let profile = rddlab::engine::Settings::default();
    for point in paper::published() {
        let settings = scenario(&format!("paper/{}", point.scenario), &[]).settings;
        assert_eq!((&settings.costs, &settings.hadoop), (&profile.costs, &profile.hadoop), "{}", point.scenario);
    }
}

#[test]
fn a_hadoop_job_with_nothing_to_do_takes_about_25_seconds() {
    let set = ["strategy=hadoop", "input.size=1 kB", "params.partitions=1"];
    let seconds = run("word-count", &set).report.seconds;
    assert!((25.0..35.0).contains(&seconds), "{seconds}");
}
