//! What each view must show, and where.

use crate::{
    programs::{Setup, ranks, scans, words},
    shows::{Show, comparison, gallery, place, says},
};
use rddlab::{
    index::{Selection, Subject},
    scene::{self, Page, Rect, Scene, Shape, View, theme},
    trace::{About, Event, EventKind, Moment, Strategy},
    units::{JobId, SimSpan, SimTime},
};

fn hatches(scene: &Scene) -> Vec<Rect> {
    let above_key = |rect: &Rect| rect.bottom() < scene.size.height - 32.0;
    let all =
        scene.shapes.iter().filter_map(|shape| if let Shape::Hatch(hatch) = shape { Some(hatch.rect) } else { None });
    all.filter(above_key).collect()
}

#[test]
fn a_second_action_shows_its_skipped_stage() {
    let show = Show::of([Setup::on(3).run(words(&["a", "b"]))]);
    assert!(says(&show.draw(&show.cue(1.0), View::Graph), "skipped"));
    assert!(says(&show.draw(&show.cue(1.0), View::Stages), "Skipped: shuffle files on disk"));
    assert!(says(&show.draw(&show.cue(1.0), View::Jobs), "1/1 (1 skipped)"));
    assert!(["from an earlier job", "6 records"].iter().all(|it| says(&show.draw(&show.cue(1.0), View::Data), it)));
}

#[test]
fn hatching_marks_the_recomputed_tasks_and_no_others() {
    let calm = Show::of([Setup::on(4).run(scans(8, 3))]);
    for view in View::ALL {
        assert_eq!(hatches(&calm.draw(&calm.cue(1.0), view)), [], "{view}");
    }
    let show = Show::of([Setup::on(4).crash(2, Moment::Iteration(2)).run(scans(8, 3))]);
    let scene = show.draw(&show.cue(1.0), View::Timeline);
    let (hatches, mut redone) = (hatches(&scene), 0);
    for (task, bar) in
        show.runs[0].tasks.values().filter_map(|it| Some((it, place(&scene, Subject::Task(it.info.task))?)))
    {
        assert_eq!(hatches.iter().any(|hatch| bar.contains(hatch.center())), task.recomputed());
        redone += usize::from(task.recomputed());
    }
    assert!(redone >= 2, "the node held two of the eight partitions");
}

#[test]
fn compared_runs_share_one_axis_and_each_bar_spans_its_task() {
    let show = comparison();
    let middle = SimTime::ZERO + (show.runs[0].end() - SimTime::ZERO) * 0.5;
    for (view, zoom) in [(View::Timeline, None), (View::Timeline, Some((middle, show.runs[0].end())))] {
        let scene = show.draw_with(&show.cue(1.0), view, |page| page.framing.zoom = zoom);
        let (axis, mut bars) = (scene.axis.unwrap(), [0; 2]);
        assert_eq!(axis.from, zoom.map_or(SimTime::ZERO, |(from, _)| from));
        for target in scene.targets.iter().filter(|target| axis.rect.contains(target.rect.center())) {
            let Selection { run, subject: Subject::Task(id) } = target.selection else { continue };
            let life = show.runs[run].tasks[&id].life;
            assert!((target.rect.x - axis.x(life.start.time)).abs() < 0.01);
            assert!((target.rect.right() - axis.x(life.end.unwrap().time)).abs() < 0.01);
            bars[run] += 1;
        }
        assert!(bars[0] > 0 && bars[1] > 0, "{view}: {bars:?}");
        assert!((axis.time(axis.x(middle)).seconds() - middle.seconds()).abs() < 0.01);
    }
}

#[test]
fn a_dead_node_is_named_among_six_thirty_or_a_thousand() {
    for (name, show) in &gallery()[..3] {
        let cue = show.cue_at(show.runs[0].faults[0].time + SimSpan::from_seconds(0.01));
        for view in [View::Memory, View::Timeline] {
            let scene = show.draw(&cue, view);
            let named = |text: &&scene::Text| {
                ["n2", "Node 2"].iter().any(|name| format!("{} ", text.text).starts_with(&format!("{name} ")))
                    && text.font.size < theme::CAPTION
            };
            assert!(scene.texts().any(|text| named(&text)), "{name}, {view}");
            let red = |shape: &&Shape| matches!(shape, Shape::Rect { fill: Some(theme::LOST), .. });
            assert!(
                scene.shapes.iter().filter(red).count() > usize::from(view == View::Timeline),
                "{name}, {view}: a cross besides the key's"
            );
        }
    }
}

#[test]
fn a_selected_partition_is_ringed_in_both_runs_and_explained() {
    let show = comparison();
    let subject = Subject::Partition { rdd: show.rdd("links"), partition: 1 };
    let scene = show
        .draw_with(&show.cue(1.0), View::Graph, |page| page.framing.selection = Some(Selection { run: 0, subject }));
    assert!(scene.inspector.is_some());
    let cells = scene
        .targets
        .iter()
        .filter(|target| target.selection.subject == subject && target.label.starts_with("Partition 1 of links: "));
    let ringed = cells.filter(|cell| {
        scene.shapes.iter().any(|shape| {
            matches!(shape, Shape::Rect { rect, stroke: Some(stroke), .. }
                if stroke.width >= theme::RING && rect.center().distance(cell.rect.center()) < 0.1)
        })
    });
    assert_eq!(Vec::from_iter(ringed.map(|cell| cell.selection.run)), [0, 1]);
    let record = &show.runs[0].sample(show.rdd("links"), 1).unwrap()[0];
    assert!(says(&scene, &record[..8]));
}

#[test]
fn what_a_front_end_notes_shows_beside_the_code_and_under_its_job() {
    let mut trace = Setup::on(3).run(scans(2, 1));
    let last = trace.events.pop().unwrap();
    let kind = EventKind::Noted { about: About::Job(JobId(0)), text: "Samples the keys.".into() };
    trace.events.extend([Event { kind, ..last.clone() }, last]);
    let show = Show::of([trace]);
    for view in [View::Code, View::Jobs] {
        assert!(says(&show.draw(&show.cue(1.0), view), "Samples the keys."), "{view}");
        assert!(!says(&show.draw(&show.cue(0.0), view), "Samples the keys."), "{view}, before it is said");
    }
}

#[test]
fn the_previous_run_shows_where_the_run_used_to_end() {
    let calm = Show::of([Setup::on(4).run(scans(8, 3))]);
    let rough = Show::of([Setup::on(4).crash(2, Moment::Iteration(2)).run(scans(8, 3))]);
    let (runs, previous, cue) = ([&rough.runs[0]], [Some(&calm.runs[0])], rough.cue_at(rough.runs[0].faults[0].time));
    let scene = scene::draw(&Page { previous: &previous, ..Page::new(&runs, &cue, View::Timeline) });
    assert!(says(&scene, &format!("ended at {}", calm.runs[0].end())));
    assert!(!hatches(&scene).is_empty(), "the new future shows before it is played");
}

#[test]
fn views_without_machines_tell_of_a_crash_once_it_has_happened() {
    let show = Show::of([Setup::on(4).crash(2, Moment::Iteration(2)).run(scans(4, 3))]);
    for view in [View::Graph, View::Code, View::Compare] {
        assert!(!says(&show.draw(&show.cue(0.0), view), "crashed"), "{view}");
        assert!(says(&show.draw(&show.cue(1.0), view), "Node 2 crashed at"), "{view}");
    }
}

#[test]
fn a_loops_lineage_deepens_until_something_is_saved() {
    let rounds = |strategy| Show::of([Setup::on(3).strategy(strategy).run(ranks(3, 4))]).runs[0].rounds().to_vec();
    let (spark, hadoop) = (rounds(Strategy::Lineage), rounds(Strategy::Hadoop));
    assert_eq!(Vec::from_iter(spark.iter().map(|round| round.iteration)), [1, 2, 3, 4]);
    assert!(spark.windows(2).all(|pair| pair[0].depth < pair[1].depth && pair[0].rebuild < pair[1].rebuild));
    assert_eq!(hadoop[1].depth, hadoop[3].depth, "each job starts from the last one's files");
}

#[test]
fn the_output_of_the_previous_run_stands_beside_the_new_one() {
    let [old, new] = [&["old"], &["new"]].map(|printed| Show::of([Setup::on(3).run(words(printed))]));
    let (runs, previous, cue) = ([&new.runs[0]], [Some(&old.runs[0])], new.cue(1.0));
    let scene = scene::draw(&Page { previous: &previous, ..Page::new(&runs, &cue, View::Code) });
    assert!(says(&scene, "before the change"));
    assert_eq!(scene.texts().filter(|text| ["old", "new", "differs"].contains(&&*text.text)).count(), 4);
}

#[test]
fn idle_time_is_folded_behind_labelled_breaks_unless_it_is_unfolded() {
    let draft = rddlab::scenario::Draft::open("start").unwrap();
    let draft = draft.with([rddlab::scenario::Override::Fault("crash:1@stage 1".into())]);
    let show = Show::of(rddlab::lab::Lab::default().traces(rddlab::lab::prepare(&draft).unwrap().runs()).unwrap());
    let (run, scene) = (&show.runs[0], show.draw(&show.cue(1.0), View::Timeline));
    assert!(scene.is_folded && says(&scene, "folded") && says(&scene, "plan") && says(&scene, "noticed"));
    let axis = scene.axis.unwrap();
    for (phase, life) in run.tasks.values().flat_map(|task| task.spans()) {
        let (from, to) = (life.start.time, life.until(run.latest()));
        assert!((axis.x(axis.time(axis.x(from))) - axis.x(from)).abs() < 0.1);
        if phase.phase == rddlab::trace::Phase::Compute {
            assert!(axis.breaks.iter().all(|idle| to <= idle.start || idle.end <= from), "work is never folded");
            assert!(axis.x(to) - axis.x(from) >= 8.0, "and can be seen");
        }
    }
    let unfolded = show.draw_with(&show.cue(1.0), View::Timeline, |page| page.framing.unfolded = true);
    assert!(!unfolded.is_folded && unfolded.axis.unwrap().breaks.is_empty());
}

#[test]
fn all_seven_strategies_are_named_on_the_timeline_and_in_compare() {
    let show = Show::of(Strategy::ALL.map(|strategy| Setup::on(3).strategy(strategy).run(scans(3, 2))));
    for view in [View::Timeline, View::Compare] {
        let scene = show.draw(&show.cue(1.0), view);
        assert!(show.runs.iter().all(|run| says(&scene, run.name()) && says(&scene, &run.end().to_string())), "{view}");
    }
}
