//! The Graph view.

use rddlab::{
    api::{Context, Result},
    index::{Selection, Subject, TraceIndex},
    scene::{
        Camera, Scene, Shape, View,
        graph::{Dependency, Layout, Options, ROOMS},
        point, theme,
    },
    trace::{Moment, Strategy},
    units::StageId,
};

use crate::{
    programs::{Setup, branches, chain, ranks, scans},
    shows::{Show, gallery, place, says},
    sound,
};

fn rdds_drawn(scene: &Scene) -> usize {
    scene.targets.iter().filter(|target| matches!(target.selection.subject, Subject::Rdd(_))).count()
}

#[test]
fn every_graph_of_the_gallery_is_sound() {
    for (name, show) in gallery() {
        for (index, variant) in show.runs.iter().flat_map(|index| (0..4).map(move |variant| (index, variant))) {
            assert_eq!(sound::graph(index, variant), Ok(()), "{name} under {}, variant {variant}", index.strategy());
        }
    }
}

#[test]
fn the_papers_figure_5_has_two_branches_that_meet_in_the_join() {
    let show = Show::of([Setup::on(3).run(branches)]);
    let scene = show.draw(&show.cue(1.0), View::Graph);
    let spot = |name| place(&scene, Subject::Rdd(show.rdd(name))).expect(name);
    for (parent, child) in [("A", "B"), ("C", "D"), ("D", "F"), ("E", "F"), ("B", "G"), ("F", "G")] {
        assert!(spot(parent).right() < spot(child).x, "{parent} lies left of {child}");
    }
    assert!(spot("A").bottom() < spot("F").y && spot("B").center().y < spot("G").center().y);
    assert!(spot("G").center().y < spot("F").center().y && spot("D").bottom() < spot("E").y);
    let stages = scene.targets.iter().filter(|target| matches!(target.selection.subject, Subject::Stage(_)));
    let outlines: Vec<_> = stages.map(|target| target.rect).collect();
    let holder = |name| outlines.iter().position(|outline| outline.contains(spot(name).center())).expect(name);
    assert!(["D", "E", "F"].into_iter().all(|name| holder(name) == holder("C")) && holder("F") != holder("G"));
}

#[test]
fn a_shuffle_joins_every_file_to_every_partition() {
    let index = TraceIndex::new(Setup::on(3).run(branches));
    let layout = Layout::of(&index, Options { room: ROOMS[0], unfolded: false });
    let wide = (0..layout.model.links.len()).filter(|&link| layout.model.links[link].kind == Dependency::Wide);
    assert_eq!(Vec::from_iter(wide.map(|link| layout.lines(&index, link, [0, 0]).len())), [3 * 3, 4 * 3]);
    assert_eq!(layout.crossings, 0);
    let pieces = (0..layout.model.links.len()).filter(|&link| layout.model.links[link].kind == Dependency::Wide);
    assert!(
        pieces.flat_map(|link| layout.lines(&index, link, [0, 0])).all(|line| line.points.len() <= 4),
        "they are straight"
    );
}

#[test]
fn the_graph_grows_before_anything_runs_and_no_box_moves() {
    let show = Show::of([Setup::on(3).crash(1, Moment::Iteration(2)).run(ranks(3, 3))]);
    let (edges, mut cue) = (Subject::Rdd(show.rdd("edges")), show.cue(0.0));
    cue.seen[0] = show.runs[0].rdds[&show.rdd("edges")].defined.event.index() + 2;
    let (early, late) = (show.draw(&cue, View::Graph), show.draw(&show.cue(1.0), View::Graph));
    assert!(rdds_drawn(&early) < rdds_drawn(&late));
    assert_eq!(place(&early, Subject::Stage(StageId(0))), None);
    let inspect = |page: &mut rddlab::scene::Page| page.framing.selection = Some(Selection { run: 0, subject: edges });
    let others = (1..8).map(|step| show.draw(&show.cue(f64::from(step) / 8.0), View::Graph));
    for scene in others.chain([early, show.draw_with(&show.cue(1.0), View::Graph, inspect)]) {
        let first = scene.targets.iter().find(|target| target.selection.subject == edges);
        assert_eq!(first.map(|target| target.rect), place(&late, edges));
    }
}

#[test]
fn a_loop_is_a_box_with_a_counter_until_it_is_unfolded() {
    let show = Show::of([Setup::on(3).run(ranks(3, 3))]);
    let shares = |scene: &Scene| scene.texts().filter(|text| text.text == "shares").count();
    let folded = show.draw(&show.cue(1.0), View::Graph);
    assert!(shares(&folded) == 1 && says(&folded, "loop: iteration 3 of 3") && says(&folded, "to the next iteration"));
    for (start, iteration) in &show.runs[0].iterations {
        let cue = rddlab::captions::Cue { time: start.time, seen: vec![usize::MAX], focus: None, ..show.cue(1.0) };
        assert!(says(&show.draw(&cue, View::Graph), &format!(" {iteration} of 3")), "{iteration}");
    }
    let unfolded = show.draw_with(&show.cue(1.0), View::Graph, |page| page.framing.unfolded = true);
    assert!(shares(&unfolded) > 1 && !says(&unfolded, "loop"));
}

#[test]
fn a_long_chain_says_what_it_holds_and_unfolds_into_a_graph_that_pans() {
    let show = Show::of([Setup::on(3).run(chain)]);
    assert!(says(&show.draw(&show.cue(1.0), View::Graph), "299 more"));
    let draw = |camera| {
        show.draw_with(&show.cue(1.0), View::Graph, |page| {
            (page.framing.unfolded, page.framing.camera) = (true, camera)
        })
    };
    let (end, start) = (draw(Camera::default()), draw(Camera { center: Some(point(0.0, 0.0)), zoom: None }));
    assert!(says(&end, "step299") && !says(&end, "step0") && says(&end, "more out of sight"));
    assert!(says(&start, "step0") && !says(&start, "step299"));
    assert!(!says(&draw(Camera { center: None, zoom: Some(0.001) }), "out of sight"));
}

#[test]
fn a_loop_of_thousands_of_rounds_is_a_few_boxes_and_unfolds_with_its_long_links_named() {
    let program = |sc: &Context| -> Result<()> {
        let fixed = sc.parallelize([(1, 1)], 1).named("fixed");
        let grown =
            sc.iterations(3_000).fold(fixed.clone(), |state, _| state.union(&fixed).coalesce(1).map(|pair| pair));
        grown.named("grown");
        Ok(())
    };
    let show = Show::of([Setup::on(1).run(program)]);
    let folded = show.draw(&show.cue(1.0), View::Graph);
    assert!(rdds_drawn(&folded) <= 4 && says(&folded, "3,000 iterations"));
    let unfolded = show.draw_with(&show.cue(1.0), View::Graph, |page| page.framing.unfolded = true);
    assert!(rdds_drawn(&unfolded) < 100 && says(&unfolded, "reads fixed"));
}

#[test]
fn partitions_show_cached_lost_and_made_again() {
    let show = Show::of([Setup::on(4).crash(2, Moment::Iteration(2)).run(scans(4, 3))]);
    let crash = show.runs[0].faults[0];
    let mut before = show.cue_at(crash.time);
    (before.time, before.seen[0], before.caption) = (crash.time, crash.event.index(), String::new());
    let after = rddlab::captions::Cue { seen: vec![usize::MAX], ..before.clone() };
    let [before, after, end] = [before, after, show.cue(1.0)].map(|cue| show.draw(&cue, View::Graph));
    assert!(says(&before, "cached") && !says(&before, "lost"));
    let red = |shape: &Shape| matches!(shape, Shape::Rect { fill: Some(theme::LOST), rect, .. } if place(&after, Subject::Rdd(show.rdd("points"))).unwrap().contains(rect.center()));
    assert!(says(&after, "1 of 4 lost") && after.shapes.iter().filter(|shape| red(shape)).count() == 1);
    assert!(
        end.texts()
            .any(|text| text.text.starts_with("1 ") && (text.text.ends_with("again") || text.text.ends_with("redone")))
    );
}

#[test]
fn a_broadcast_leads_to_the_stage_that_fetches_it() {
    let program = |sc: &Context| -> Result<()> {
        let limit = sc.broadcast(3u32);
        sc.parallelize(0..8u32, 2).filter(move |n| n > limit.value()).count().map(drop)
    };
    for strategy in [Strategy::Lineage, Strategy::Hadoop] {
        let show = Show::of([Setup::on(2).strategy(strategy).run(program)]);
        assert_eq!(sound::graph(&show.runs[0], 0), Ok(()));
        assert!(says(&show.draw(&show.cue(1.0), View::Graph), "broadcast"), "{strategy}");
    }
}
