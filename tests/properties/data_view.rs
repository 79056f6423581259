//! The Data view of random programs under random faults: it can be read, and all that it shows is true of the trace.

#[allow(dead_code)]
#[path = "../scene/drawn_records.rs"]
mod drawn_records;

use std::collections::BTreeSet;

use drawn_records::{Drawn, lines, links, records};
use rand::{RngExt, SeedableRng};
use rddlab::{
    api::Context,
    engine::{Engine, RunConfig},
    index::{At, Replica, Selection, Subject, Task, TraceIndex},
    scene::{Framing, Header, Scene, Show, Size, View},
    trace::*,
    units::NodeId,
};

use crate::{Random, program::Program, setting, variable};

const QUICK_CASES: u64 = 70;
const SIZES: [Size; 4] =
    [Size::new(1280.0, 720.0), Size::new(1280.0, 720.0), Size::new(880.0, 680.0), Size::new(2560.0, 720.0)];

type Verdict = Result<(), String>;

#[test]
fn the_data_view_is_legible_and_true_of_the_trace() {
    let (first, cases) = (variable("RDDLAB_SEED", 0), variable("RDDLAB_CASES", QUICK_CASES));
    let mut seen = BTreeSet::new();
    let failures = Vec::from_iter((first..first + cases).filter_map(|seed| {
        let problem = case(seed, &mut seen).err()?;
        Some(format!("{problem}\n    RDDLAB_SEED={seed} RDDLAB_CASES=1 cargo test --test properties data_view"))
    }));
    assert!(failures.is_empty(), "{} cases failed:\n{}", failures.len(), failures[..failures.len().min(30)].join("\n"));
    if cases >= QUICK_CASES {
        assert_eq!(Vec::from_iter(seen), ["crossing", "hatched", "kept", "lit", "lost", "more"]);
    }
}

fn case(seed: u64, seen: &mut BTreeSet<&'static str>) -> Verdict {
    let mut random = Random::seed_from_u64(seed);
    let program = Program::draw(&mut random, seed % 5 == 4);
    let mut config = crate::case::config(seed, &mut random, &program);
    let run = |config: &RunConfig| {
        let sc = Context::new(Engine::new(config.clone()));
        program.run(&sc).map(|()| sc.finish(None))
    };
    let mut trace = run(&config)?;
    for _ in 0..2 {
        config.faults.push(setting::fault(&mut random, &trace));
        trace = run(&config)?;
    }
    let show = Show::of([trace]);
    let index = &*show.runs[0];
    let mut framing = Framing { size: SIZES[seed as usize % SIZES.len()], header: Header::Bare, ..View::Data.into() };
    framing.reduced_motion = true;
    let losses = index.copies.iter().filter(|copy| is_lost(copy)).filter_map(|copy| Some(copy.life.end?.event.index()));
    let redone =
        index.tasks.values().filter(|task| task.recomputed()).filter_map(|it| Some(it.life.end?.event.index()));
    let events = index.trace().events.len();
    let moments = Vec::from_iter((0..4).map(|_| random.random_range(0..events)));
    for event in moments.into_iter().chain(losses.take(1)).chain(redone.take(1)).chain([events - 1]) {
        let at = At { time: index.trace().events[event].time, seen: event + 1 };
        let mut cue = show.cue(0.0);
        (cue.time, cue.seen, cue.focus) = (at.time, vec![at.seen], None);
        framing.scroll = random.random_range(-6..3);
        let mut scene = show.draw(&framing, &cue);
        let choices = records(&scene, 0);
        if !choices.is_empty() && random.random_bool(0.3) {
            let subject = Subject::Record(choices[random.random_range(0..choices.len())].id);
            scene = show.draw(&Framing { selection: Some(Selection { run: 0, subject }), ..framing.clone() }, &cue);
        }
        let drawn = records(&scene, 0);
        let verdict = legible(&scene, &drawn).and_then(|()| true_of(index, at, &scene, &drawn));
        if let (Err(_), Some(path)) = (&verdict, std::env::var_os("RDDLAB_PICTURE")) {
            std::fs::write(path, rddlab::export::svg(&scene)).map_err(|error| error.to_string())?;
        }
        verdict.map_err(|problem| format!("{}, after event {event}: {problem}", config.strategy))?;
        let sights = [
            ("crossing", links(&scene, &drawn).iter().any(|(from, to)| to.node.is_some() && from.node != to.node)),
            ("hatched", drawn.iter().any(|record| record.is_hatched)),
            ("kept", drawn.iter().any(|record| record.is_kept)),
            ("lit", drawn.iter().any(|record| record.is_lit)),
            ("lost", drawn.iter().any(|record| record.is_lost)),
            ("more", scene.texts().any(|text| text.text.starts_with('+'))),
        ];
        seen.extend(sights.into_iter().filter(|(_, is_seen)| *is_seen).map(|(sight, _)| sight));
    }
    Ok(())
}

fn require(holds: bool, problem: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(problem()) }
}

fn legible(scene: &Scene, drawn: &[Drawn]) -> Verdict {
    let texts = Vec::from_iter(scene.texts().map(|text| (&text.text, text.bounds().inset(0.05, 0.05))));
    for (place, (text, bounds)) in texts.iter().enumerate() {
        let other = texts[..place].iter().find(|(_, other)| other.overlaps(*bounds));
        require(other.is_none(), || format!("{text:?} overlaps {other:?}"))?;
        let record = drawn.iter().find(|record| record.rect.overlaps(*bounds) && record.text != **text);
        require(record.is_none(), || format!("{text:?} lies on {record:?}"))?;
    }
    for (place, record) in drawn.iter().enumerate() {
        let other = drawn[..place].iter().find(|other| other.rect.overlaps(record.rect));
        require(other.is_none(), || format!("{record:?} overlaps {other:?}"))?;
        let inside = record.rect.inset(1.0, 1.0);
        // What strikes a record out, or marks it as failed, starts inside it or just beside it.
        let passing = lines(scene).filter(|points| points[0].x < record.rect.x - 0.5).flat_map(|it| it.windows(2));
        let mut under = passing.flat_map(|ends| (0..=8).map(|step| ends[0].towards(ends[1], step as f32 / 8.0)));
        require(!under.any(|point| inside.contains(point)), || format!("a line passes under {record:?}"))?;
    }
    Ok(())
}

fn is_lost(copy: &Replica) -> bool {
    matches!(copy.dropped, Some(DropReason::Lost | DropReason::RolledBack))
}

/// The blocks that may hold a record. Hadoop also puts a whole partition in a shuffle file.
fn copies<'a>(index: &'a TraceIndex, record: &Drawn) -> Vec<&'a Replica> {
    let blocks = match record.id.part {
        Part::Bucket { shuffle, map, .. } => vec![BlockId::MapOutput { shuffle, map }],
        Part::Partition { rdd, partition } => {
            let forwards = index.shuffles.values().filter(|it| it.parent == rdd && it.child.is_none());
            let files = forwards.map(|shuffle| BlockId::MapOutput { shuffle: shuffle.id, map: partition });
            let others =
                [BlockId::Rdd { rdd, partition }, BlockId::Input { rdd, partition }, BlockId::Saved { rdd, partition }];
            files.chain(others).collect()
        }
        Part::Result { .. } => Vec::new(),
    };
    blocks.into_iter().flat_map(|block| index.copies_of(block)).filter(|it| Some(it.node) == record.node).collect()
}

/// The tasks that have had a record, on the node in whose row it is.
fn makers<'a>(index: &'a TraceIndex, at: At, record: &Drawn) -> Vec<&'a Task> {
    let makes = |task: &&Task| {
        let stage = &index.stages[&task.info.stage].info;
        let is_here = Some(task.info.node) == record.node;
        match record.id.part {
            Part::Partition { rdd, partition } => {
                is_here && index.steps(task).iter().any(|step| (step.rdd, step.partition) == (rdd, partition))
            }
            Part::Bucket { shuffle, map, .. } => {
                is_here && stage.kind == StageKind::Map { shuffle } && task.info.partition == map
            }
            Part::Result { job, partition } => {
                record.node.is_none() && stage.job == job && task.info.partition == partition && task.succeeded()
            }
        }
    };
    index.tasks.values().filter(|task| task.life.started(at)).filter(makes).collect()
}

/// Whether a box holds this text, or its start and a mark. One at the edge of a pane may hold none.
fn reads(record: &Drawn, text: &str) -> bool {
    record.text.is_empty()
        || record.text.split_once('…').map_or(text == record.text, |(start, _)| text.starts_with(start))
}

fn true_of(index: &TraceIndex, at: At, scene: &Scene, drawn: &[Drawn]) -> Verdict {
    // A part that is made again may come out otherwise, and each cell shows what its own task made.
    let shown = index.trace().iter().filter(|(_, event)| matches!(event.kind, EventKind::Shown(_)));
    let moments = Vec::from_iter([at].into_iter().chain(shown.map(|(id, _)| At { seen: id.index() + 1, ..at })));
    for record in drawn.iter().filter(|record| !record.text.is_empty()) {
        let mut texts = moments.iter().filter_map(|&at| index.records.get(record.id, at)).map(|it| &it.text);
        require(texts.any(|text| reads(record, text)), || format!("{record:?} is not what the trace has"))?;

        let (copies, makers) = (copies(index, record), makers(index, at, record));
        let was_here = !makers.is_empty() || copies.iter().any(|copy| copy.life.start.time <= at.time);
        require(was_here, || format!("{record:?} was never there"))?;
        let is_held = copies.iter().any(|copy| copy.life.holds(at));
        require(!record.is_kept || is_held, || format!("{record:?} is not kept"))?;
        let was_lost = copies.iter().any(|copy| is_lost(copy) && copy.life.ended(at));
        require(!record.is_lost || was_lost, || format!("{record:?} is not lost"))?;
        let again = makers.iter().any(|task| task.recomputed());
        require(!record.is_hatched || again, || format!("{record:?} is not made again"))?;
        if let (Part::Bucket { .. }, [only], [] | [_]) = (record.id.part, &copies[..], &makers[..]) {
            require(record.is_kept == only.life.holds(at), || format!("{record:?} is on disk"))?;
            require(record.is_lost == was_lost, || format!("{record:?} is lost"))?;
        }
    }
    for (from, to) in links(scene, drawn) {
        let feeds = moments.iter().any(|&at| {
            let are_drawn =
                [from, to].iter().all(|it| index.records.get(it.id, at).is_some_and(|own| reads(it, &own.text)));
            are_drawn && index.records.origins(to.id, at).records.contains(&from.id)
        });
        require(feeds, || format!("{to:?} does not come from {from:?}"))?;
        if let (Some(sender), true) = (from.node, to.node.is_some() && from.node != to.node) {
            let fetched = makers(index, at, to).into_iter().any(|task| fetches_from(index, task, sender));
            require(fetched, || format!("{from:?} never crossed to {to:?}"))?;
        }
    }
    Ok(())
}

fn fetches_from(index: &TraceIndex, task: &Task, node: NodeId) -> bool {
    let mut flows = task.phases.iter().filter(|it| it.phase == Phase::Fetch).flat_map(|it| index.flows(it.start));
    flows.any(|flow| flow.from.node().is_none_or(|from| from == node))
}
