//! What a still picture of the HDFS view must let a viewer say. `tests/properties` holds it to random runs.

use rddlab::{
    captions::{Claim, explain},
    index::{Selection, Subject, TraceIndex, TripKind},
    scene::{Scene, Shape, View},
    trace::{BlockId, Moment, Strategy},
    units::{NodeId, RddId, SimSpan, SimTime, StageId},
};

use crate::{
    programs::{Setup, ranks, scans, words},
    shows::{Show, gallery, place, says},
};

const FIRST: BlockId = BlockId::Input { rdd: RddId(0), partition: 0 };

fn hadoop(nodes: u32) -> Setup {
    Setup::on(nodes).strategy(Strategy::Hadoop)
}

fn second(seconds: f64) -> SimTime {
    SimTime::ZERO + SimSpan::from_seconds(seconds)
}

/// With no caption, so that nothing is in focus.
fn at(show: &Show, time: SimTime) -> Scene {
    let mut cue = show.cue(1.0);
    (cue.time, cue.seen, cue.focus) = (time, vec![show.runs[0].at(time).seen], None);
    show.draw(&cue, View::Hdfs)
}

fn holders(run: &TraceIndex, block: BlockId) -> Vec<u32> {
    run.copies_of(block).map(|copy| copy.node.0).collect()
}

/// The nodes in whose columns the arrows start and end.
fn arrows(scene: &Scene) -> Vec<[u32; 2]> {
    let column = |at| (0..12).find(|&node| place(scene, Subject::Node(NodeId(node))).is_some_and(|it| it.contains(at)));
    let curves = scene.shapes.iter().filter_map(|shape| match shape {
        Shape::Line { points, .. } if points.len() > 8 => Some([column(points[0])?, column(points[points.len() - 1])?]),
        _ => None,
    });
    curves.collect()
}

#[test]
fn a_selected_block_shows_all_its_copies_and_the_pipeline_that_wrote_them() {
    let mut setup = hadoop(6);
    setup.0.settings.cluster.racks = 2;
    let show = Show::of([setup.run(ranks(3, 1))]);
    let (run, hdfs) = (&show.runs[0], show.runs[0].hdfs());
    let block = hdfs.datasets.last().unwrap().id;
    let nodes = holders(run, block);
    let subject = Subject::Copy { node: NodeId(nodes[1]), data: block };
    let scene =
        show.draw_with(&show.cue(1.0), View::Hdfs, |page| page.framing.selection = Some(Selection { run: 0, subject }));
    assert_eq!(arrows(&scene), [[nodes[0], nodes[1]], [nodes[1], nodes[2]]]);
    assert!(says(&scene, "rack 0") && says(&scene, "rack 1") && says(&scene, "down a pipeline"));
    let facts = explain(run, subject, run.latest()).facts.join(" ");
    assert!(nodes.iter().all(|node| facts.contains(&format!("Node {node} (rack {})", node / 3))), "{facts}");
}

#[test]
fn a_local_read_stays_in_its_column_and_a_remote_one_crosses() {
    let mut setup = hadoop(4);
    setup.0.settings.dfs.replicas = 1;
    let show = Show::of([setup.run(scans(6, 2))]);
    let hdfs = show.runs[0].hdfs();
    let reads = (0..6).flat_map(|block| hdfs.trips(FIRST.sibling(block), show.runs[0].latest()));
    let mut lengths = std::collections::BTreeSet::new();
    for read in reads {
        let ends = [read.path[0].0, read.path[read.path.len() - 1].0];
        assert!(read.kind == TripKind::Read && arrows(&at(&show, read.life.start.time)).contains(&ends), "{read:?}");
        lengths.insert(read.path.len());
    }
    assert_eq!(Vec::from_iter(lengths), [1, 2]);
}

#[test]
fn a_silent_node_misses_heartbeats_until_the_namenode_replaces_its_replicas() {
    let mut setup = hadoop(5).crash(1, Moment::Time(second(1.0)));
    setup.0.settings.dfs.dead_after = SimSpan::from_seconds(12.0);
    let show = Show::of([setup.run(scans(5, 3))]);
    let waiting = at(&show, second(8.0));
    assert!(says(&waiting, "2 missed") && says(&waiting, "3 blocks lack a replica") && !says(&waiting, "new replica"));
    let mended = at(&show, show.runs[0].end());
    assert!(says(&mended, "declared dead") && says(&mended, "has replaced 3 lost replicas") && !says(&mended, "lack"));
    assert_eq!(mended.targets.iter().filter(|it| it.label.ends_with("new replica, for a lost one")).count(), 3);
    let claims = Vec::from_iter(show.track.steps.iter().flat_map(|step| &step.claims).map(|(_, claim)| claim));
    assert!(claims.iter().any(|claim| matches!(claim, Claim::Rereplicated { .. })));
}

#[test]
fn losing_every_replica_of_a_block_fails_the_job_and_names_the_block() {
    for strategy in [Strategy::Hadoop, Strategy::Lineage] {
        let calm = Show::of([Setup::on(8).strategy(strategy).run(scans(2, 2))]);
        let crashes = holders(&calm.runs[0], FIRST).into_iter();
        let setup = crashes
            .fold(Setup::on(8).strategy(strategy), |setup, node| setup.crash(node, Moment::Stage(StageId(0), 0.0)));
        let show = Show::of([setup.run(scans(2, 2))]);
        let scene = show.draw(&show.cue(1.0), View::Hdfs);
        assert!(says(&scene, "failed at") && says(&scene, "No replica is left of block 0 of input."), "{strategy}");
        assert!(scene.description.contains("no replica of block 0 of input"), "{}", scene.description);
    }
}

#[test]
fn the_tasks_that_ran_again_are_named_under_their_nodes() {
    let show = Show::of([hadoop(3).crash(1, Moment::Stage(StageId(1), 1.0)).run(ranks(3, 1))]);
    let (run, scene) = (&show.runs[0], show.draw(&show.cue(1.0), View::Hdfs));
    let redone = Vec::from_iter(run.tasks.values().filter(|task| task.recomputed()));
    assert!(!redone.is_empty());
    for task in redone {
        let column = place(&scene, Subject::Node(task.info.node)).unwrap();
        let name = format!("again: {}", run.task_name(task));
        assert!(scene.texts().any(|text| text.text == name && column.contains(text.at)), "{name}");
    }
}

#[test]
fn a_task_that_was_lost_as_it_started_is_shown_where_it_restarts() {
    let calm = Show::of([hadoop(3).run(scans(3, 1))]);
    let first = calm.runs[0].tasks.values().find(|task| task.info.stage == StageId(1)).unwrap();
    let moment = Moment::Time(first.life.start.time + SimSpan::from_seconds(0.01));
    let show = Show::of([hadoop(3).crash(first.info.node.0, moment).run(scans(3, 1))]);
    let (scene, name) = (show.draw(&show.cue(1.0), View::Hdfs), calm.runs[0].task_name(first));
    assert!(says(&scene, &format!("lost: {name}")) && says(&scene, &format!("restarted: {name}")));
}

#[test]
fn a_loop_keeps_its_rounds_in_hdfs_under_hadoop_and_outside_it_under_spark() {
    let written = |strategy| {
        let show = Show::of([Setup::on(4).strategy(strategy).run(ranks(4, 3))]);
        let scene = show.draw(&show.cue(1.0), View::Hdfs);
        scene
            .targets
            .iter()
            .filter(|it| it.label.contains("(iteration ") && it.label.ends_with("replica in HDFS"))
            .count()
    };
    assert_eq!([Strategy::Hadoop, Strategy::Lineage].map(written), [3 * 4 * 3, 0]);
}

#[test]
fn among_a_thousand_nodes_the_dead_one_has_a_column_and_the_rest_are_counted() {
    let show = &gallery()[2].1;
    let scene = show.draw(&show.cue(1.0), View::Hdfs);
    let columns = (0..1000).filter(|&node| place(&scene, Subject::Node(NodeId(node))).is_some()).count();
    assert!(says(&scene, "Node 2: dead") && says(&scene, &format!("{} more nodes", 1000 - columns)));
}

#[test]
fn no_pipeline_is_drawn_through_a_dead_node() {
    let calm = Show::of([hadoop(3).run(ranks(3, 1))]);
    let (hdfs, latest) = (calm.runs[0].hdfs(), calm.runs[0].latest());
    let write = hdfs.trips(hdfs.datasets.last().unwrap().id, latest).find(|trip| trip.kind == TripKind::Write).unwrap();
    let (arrived, dead) = (write.life.until(latest), write.path[1].0);
    let time = arrived + (write.settled.unwrap().time - arrived) * 0.5;
    assert!(arrows(&at(&calm, time)).iter().any(|hop| hop.contains(&dead)));
    let scene = at(&Show::of([hadoop(3).crash(dead, Moment::Time(time)).run(ranks(3, 1))]), time);
    assert!(!arrows(&scene).iter().any(|hop| hop.contains(&dead)) && !says(&scene, "down a pipeline"));
}

#[test]
fn a_small_hadoop_job_is_timed_on_an_even_axis() {
    let show = Show::of([hadoop(3).crash(1, Moment::Time(second(25.0))).run(words(&["a", "b", "a"]))]);
    assert_eq!(show.draw(&show.cue(1.0), View::Timeline).axis.unwrap().breaks, []);
}
