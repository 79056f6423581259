//! A picture depends on its page alone, and no trace or page makes drawing panic.

use proptest::prelude::*;
use rddlab::{
    index::{Selection, Subject, TraceIndex},
    scene::{self, Page, Shape, Size, View},
    trace::{Event, Moment, Trace},
    units::{EventId, SimTime},
};
use serde_json::Value;

use crate::{
    programs::{Setup, ranks},
    shows::{ODD_WORDS, Show, comparison, gallery, says},
};

#[test]
fn a_picture_does_not_depend_on_those_drawn_before_it() {
    let show = comparison();
    let played: Vec<_> = (0..=20).map(|step| show.draw(&show.cue(f64::from(step) / 20.0), View::Data)).collect();
    let fresh = Show::of(show.runs.iter().map(|run| run.trace().clone()));
    for step in [17, 3, 20, 0, 11] {
        assert!(fresh.draw(&fresh.cue(f64::from(step) / 20.0), View::Data) == played[step as usize], "step {step}");
    }
    assert!(played[3] != played[11]);
}

#[test]
fn a_replay_that_grew_in_batches_draws_as_one_read_whole() {
    let show = comparison();
    let grown = show.runs.iter().map(|run| {
        let mut index = TraceIndex::default();
        run.trace().events.chunks(37).for_each(|batch| index.extend(batch.to_vec()));
        index
    });
    let grown = Show { runs: grown.collect(), costs: show.costs.clone(), track: show.track.clone() };
    for (view, share) in View::ALL.into_iter().flat_map(|view| [(view, 0.5), (view, 1.0)]) {
        assert!(grown.draw(&show.cue(share), view) == show.draw(&show.cue(share), view), "{view}");
    }
}

#[test]
fn markup_and_other_scripts_stay_the_text_that_they_are() {
    let show = &gallery().iter().find(|(name, _)| *name == "odd words").unwrap().1;
    let draw = |view| show.draw_with(&show.cue(1.0), view, |page| page.framing.size = Size::new(2560.0, 720.0));
    for view in [View::Graph, View::Code] {
        assert!(says(&draw(view), ODD_WORDS[0]), "{view}");
    }
    for word in &ODD_WORDS[..3] {
        assert!(says(&draw(View::Data), word), "{word}");
    }
}

fn assert_finite(scene: &scene::Scene) {
    for shape in &scene.shapes {
        let sum = match shape {
            Shape::Rect { rect, .. } | Shape::Hatch(scene::Hatch { rect, .. }) => rect.right() + rect.bottom(),
            Shape::Circle { center, radius, .. } => center.x + center.y + radius,
            Shape::Line { points, .. } | Shape::Polygon { points, .. } => points.iter().map(|p| p.x + p.y).sum(),
            Shape::Text(text) => text.at.x + text.at.y,
            Shape::Clip(rect) => rect.map_or(0.0, |rect| rect.right() + rect.bottom()),
        };
        assert!(sum.is_finite(), "{shape:?}");
    }
}

#[test]
fn any_size_scroll_and_zoom_draw_with_or_without_runs() {
    let show = comparison();
    let cue = show.cue(0.7);
    let sizes = [(0.0, 0.0), (1.0, 4000.0), (20_000.0, 3.0)].map(|(width, height)| Size::new(width, height));
    let zooms = [(0, u64::MAX), (5, 6), (9, 2)].map(|(from, to)| (SimTime::from_nanos(from), SimTime::from_nanos(to)));
    for view in View::ALL {
        for ((size, zoom), scroll) in sizes.into_iter().zip(zooms).zip([i32::MIN, 3, i32::MAX]) {
            assert_finite(&show.draw_with(&cue, view, |page| {
                (page.framing.size, page.framing.zoom, page.framing.scroll) = (size, Some(zoom), scroll)
            }));
        }
        assert_finite(&scene::draw(&Page::new(&[&TraceIndex::default()], &cue, view)));
        assert!(says(&scene::draw(&Page::new(&[], &cue, view)), "no run"));
    }
}

fn numbers(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(numbers).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(numbers).collect(),
        Value::Number(_) => vec![value],
        _ => Vec::new(),
    }
}

/// Drops, repeats or moves an event, or changes one of its numbers.
fn damage(events: &mut Vec<Event>, (how, here, there): (u8, usize, usize)) {
    let (index, other) = (here % events.len(), there % events.len());
    match how {
        0 => drop(events.remove(index)),
        1 => events.insert(other, events[index].clone()),
        2 => events.swap(index, other),
        _ => {
            let mut json = serde_json::to_value(&events[index]).unwrap();
            let mut numbers = numbers(&mut json);
            let count = numbers.len();
            *numbers[there % count] = [0, 1, 7, u32::MAX.into(), u64::MAX][usize::from(how) % 5].into();
            events[index] = serde_json::from_value(json).unwrap_or_else(|_| events[index].clone());
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_damaged_trace_still_draws(
        damages in prop::collection::vec((0..13u8, any::<usize>(), any::<usize>()), 1..120),
        share in 0.0..1.1,
        pointed in 0..400u32,
    ) {
        static SOUND: std::sync::OnceLock<Show> = std::sync::OnceLock::new();
        let sound = SOUND.get_or_init(|| Show::of([Setup::on(3).crash(1, Moment::Iteration(2)).run(ranks(3, 2))]));
        let mut events = sound.runs[0].trace().events.clone();
        damages.into_iter().for_each(|change| damage(&mut events, change));
        let (index, cue) = (TraceIndex::new(Trace { events }), sound.cue(share));
        let hover = (pointed % 2 == 0).then_some(Selection { run: 0, subject: Subject::Event(EventId(pointed)) });
        for view in View::ALL {
            let runs = [&index];
            assert_finite(&scene::draw(&Page::new(&runs, &cue, scene::Framing { hover, ..view.into() })));
        }
    }
}
