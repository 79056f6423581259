//! Cuts the news of several runs into one lesson: what is told, in which order and for how long.

use std::ops::Range;

use super::{
    CaptionKind, Step,
    namer::Namer,
    news::{self, Candidate},
    summary,
    words::{fit, fit_error},
};
use crate::units::{SimSpan, SimTime};

/// A lesson's screen seconds, however long its runs.
const SHORTEST: f64 = 45.0;
const LONGEST: f64 = 90.0;
/// A lesson with little to tell is slowed by at most this, to come nearer to `SHORTEST`.
const MOST_STRETCH: f64 = 2.0;
/// The least share of a caption's moving time that comes before its peak.
const LINGERING: f64 = 0.7;
/// Each time that a kind of news is told, the next of that kind matters this much less.
const STALENESS: i32 = 14;
/// Keeps one run's routine out of another's recovery, and a caption from coming twice.
const DISTRACTION: i32 = 100;
/// A stretch without news gets a caption of its own once it is this share of the whole.
const LULL: f64 = 0.06;

/// A piece of news as the lesson tells it: for one run, or for several that have it in common.
#[derive(Clone)]
struct Item {
    news: Candidate,
    /// The runs that it is about, the first leading, each with the index of its event.
    runs: Vec<(usize, usize)>,
}

pub(super) fn captions(runs: &[Namer]) -> Vec<Step> {
    let mut waiting = gather(runs);
    let mut told: Vec<Item> = Vec::new();
    let result = summary::result(runs);
    let mut best = cut(runs, &told, &result);
    while let Some(position) = most_pressing(&waiting, &told) {
        told.push(waiting.remove(position));
        match cut(runs, &told, &result) {
            longer if length(&longer) <= LONGEST => best = longer,
            _ => drop(told.pop()),
        }
    }
    stretch(&mut best);
    best
}

fn length(captions: &[Step]) -> f64 {
    captions.iter().map(|caption| caption.lasts).sum()
}

/// All runs' news, with what several have in common told once.
fn gather(runs: &[Namer]) -> Vec<Item> {
    let mut items: Vec<Item> = Vec::new();
    for (run, namer) in runs.iter().enumerate() {
        for news in news::of(namer, runs) {
            let place = (run, news.event);
            let twin = items.iter_mut().find(|item| {
                let same = item.news.time == news.time && item.news.wordings == news.wordings;
                same && item.runs.iter().all(|(other, _)| *other != run)
            });
            match twin {
                Some(twin) => twin.runs.push(place),
                None => items.push(Item { news, runs: vec![place] }),
            }
        }
    }
    items
}

fn most_pressing(waiting: &[Item], told: &[Item]) -> Option<usize> {
    let worth = |item: &Item| item.news.weight - told.iter().map(|old| clash(old, item)).sum::<i32>();
    // Reversed, so that a tie goes to the first run's earliest news.
    (0..waiting.len())
        .rev()
        .max_by_key(|&position| worth(&waiting[position]))
        .filter(|&position| worth(&waiting[position]) > 0)
}

/// How much less an item is worth once `old` is told.
fn clash(old: &Item, item: &Item) -> i32 {
    let is_of_fault =
        |item: &Item| matches!(item.news.kind, CaptionKind::Fault | CaptionKind::Loss | CaptionKind::Recovery);
    let same_run = item.runs.iter().any(|(run, _)| old.runs.iter().any(|(other, _)| other == run));
    let meanwhile = (old.news.time..old.news.until).contains(&item.news.time);
    match (old.news.kind == item.news.kind, old.news.wordings == item.news.wordings) {
        (_, true) if !is_of_fault(item) => DISTRACTION + STALENESS,
        (true, _) => STALENESS,
        _ if is_of_fault(old) && meanwhile && !same_run && !is_of_fault(item) => DISTRACTION,
        _ => 0,
    }
}

/// The captions that tell just these items, with the lulls between them and the result.
fn cut(runs: &[Namer], items: &[Item], result: &str) -> Vec<Step> {
    let end = runs.iter().map(|run| run.trace().end()).max().unwrap_or_default();
    let mut items: Vec<&Item> = items.iter().collect();
    items.sort_by_key(|item| (item.news.time, item.news.event, item.runs[0].0));
    let gap = (end - SimTime::ZERO) * LULL;

    let mut captions = Vec::new();
    let mut time = SimTime::ZERO;
    let mut seen = vec![0; runs.len()];
    for (position, item) in items.iter().enumerate() {
        let next = items.get(position + 1).map_or(end, |next| next.news.time);
        let until = item.news.until.clamp(item.news.time, next);
        // "Nothing runs yet" must not stay up while something does.
        let patience = if item.news.kind == CaptionKind::Transformation { SimSpan::ZERO } else { gap };
        let works = |run: &Namer| run.works_between(until, next);
        let stop = if next - until > patience && runs.iter().any(works) { until } else { next };
        let later = &items[position + 1..];
        let Candidate { kind, focus, .. } = &item.news;
        let text = text(runs, item);
        let events = reveal(runs, &mut seen, stop, later);
        let run = item.runs[0].0;
        captions.push(Step {
            run,
            focus: *focus,
            ..caption(*kind, text, [time, item.news.peak, stop], item.news.still, events)
        });
        if stop < next {
            let events = reveal(runs, &mut seen, next, later);
            captions.push(caption(CaptionKind::Repeat, summary::gap(runs, &events), [stop, next, next], 0.0, events));
        }
        time = next;
    }
    let events = reveal(runs, &mut seen, end, &[]);
    captions.push(caption(CaptionKind::Result, result.to_owned(), [time, end, end], 0.0, events));
    captions
}

/// The fullest wording that fits, after the names of its runs unless it holds for them all.
fn text(runs: &[Namer], item: &Item) -> String {
    let labels: Vec<String> = item.runs.iter().map(|(run, _)| runs[*run].label()).collect();
    let prefixes = match &labels[..] {
        _ if labels.len() == runs.len() => vec![String::new()],
        [only] => [only, only.split(" (").next().unwrap_or(only)].map(|name| format!("{name}: ")).to_vec(),
        [first, rest @ ..] => vec![format!("{}: ", labels.join(", ")), format!("{first} +{}: ", rest.len())],
        [] => Vec::new(),
    };
    let wordings = item.news.wordings.iter();
    let wordings = wordings.flat_map(|wording| prefixes.iter().map(move |prefix| format!("{prefix}{wording}")));
    if item.news.kind == CaptionKind::TaskFailure { fit_error(wordings) } else { fit(wordings) }
}

/// Moves `seen` on to `time`, but stops each run short of its next news.
fn reveal(runs: &[Namer], seen: &mut [usize], time: SimTime, later: &[&Item]) -> Vec<Range<usize>> {
    let ranges = runs.iter().zip(seen).enumerate().map(|(run, (namer, seen))| {
        let happened = namer.trace().events.partition_point(|event| event.time <= time);
        let untold = later.iter().flat_map(|item| &item.runs).filter(|(other, _)| *other == run);
        let from = *seen;
        *seen = untold.map(|(_, event)| *event).fold(happened, usize::min).max(from);
        from..*seen
    });
    ranges.collect()
}

/// `times` are its start, its peak and its end.
fn caption(kind: CaptionKind, text: String, times: [SimTime; 3], still: f64, events: Vec<Range<usize>>) -> Step {
    let [start, peak, end] = times;
    let (peak, moves) = (peak.clamp(start, end), end > start);
    let reading = 1.0 + 0.3 * text.split_whitespace().count() as f64;
    let motion = match kind {
        _ if !moves => 0.0,
        _ if peak == start => 1.0,
        _ => 3.0,
    };
    let lasts = reading.max(still + motion);
    let (still, share) = match peak > start {
        true => (still, ((peak - start).seconds() / (end - start).seconds()).max(LINGERING)),
        false => (lasts - motion, 0.0),
    };
    let rise = if peak == end { lasts } else { still + share * (lasts - still) };
    use CaptionKind::*;
    let name = match kind {
        Transformation => "The plan",
        Action => "Action",
        Tasks => "Tasks",
        Shuffle => "Shuffle",
        Caching => "Cache",
        CacheHit => "Reuse",
        Eviction => "Evict",
        Refusal => "No room",
        Spill => "Spill",
        Skip => "Skip",
        Replication => "Copy",
        Repeat => "Go on",
        Fault => "Fault",
        Loss => "Lost",
        Recovery => "Made again",
        TaskFailure => "Error",
        Speculation => "Second copy",
        Result => "Result",
    };
    Step {
        name: name.into(),
        kind,
        text,
        run: 0,
        focus: None,
        start,
        end,
        peak,
        begins: 0.0,
        lasts,
        still,
        rise,
        events,
    }
}

/// Slows the rising parts of a short lesson, and lays the captions end to end.
fn stretch(captions: &mut [Step]) {
    let rising: f64 = captions.iter().map(|caption| caption.rise - caption.still).sum();
    let growth =
        if rising > 0.0 { ((SHORTEST - length(captions)) / rising).clamp(0.0, MOST_STRETCH - 1.0) } else { 0.0 };
    let mut begins = 0.0;
    for caption in captions {
        let more = (caption.rise - caption.still) * growth;
        (caption.begins, caption.rise, caption.lasts) = (begins, caption.rise + more, caption.lasts + more);
        begins = caption.ends();
    }
}
