//! How long a picture takes: `cargo bench --bench frames`. It exits 1 if a goal is missed.
//!
//! A frame is the cue and the display list of one page, as playback moves on by a sixtieth of a second. A seek is the
//! same at a far moment. Painting is not included. Each moment is timed once in each of a few passes, and its best
//! time counts, which leaves out the turns that other programs take on the processor.

#[allow(dead_code)]
#[path = "../scene/programs.rs"]
mod programs;

use std::{
    hint::black_box,
    process::ExitCode,
    time::{Duration, Instant},
};

use programs::{Setup, ranks};
use rddlab::{
    captions::CaptionTrack,
    index::TraceIndex,
    lab::{self, Lab},
    scenario::{Draft, FIRST_COMPARISON, Override},
    scene::{self, Page, Size, View},
    trace::Moment,
    units::SimTime,
};

/// As in the program itself.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const MOMENTS: usize = 200;
const KILLS: u32 = 20;
const PASSES: usize = 3;
const FRAME_GOAL: Duration = Duration::from_millis(4);
const SEEK_GOAL: Duration = Duration::from_millis(16);
const KILL_GOAL: Duration = Duration::from_millis(100);

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (black_box(work()), start.elapsed())
}

/// Prints one line, and says whether 95 in 100 samples meet the goal.
fn judge(name: &str, mut samples: Vec<Duration>, goal: Duration) -> bool {
    samples.sort();
    let [median, high, most] = [50, 95, 100].map(|percent| samples[(samples.len() - 1) * percent / 100]);
    let verdict = if high < goal { "met" } else { "MISSED" };
    println!("{name:<16} median {median:>9.2?}   95% {high:>9.2?}   most {most:>9.2?}   goal {goal:>5?}: {verdict}");
    high < goal
}

fn large_run() -> bool {
    let mut setup = Setup::on(1000).crash(2, Moment::Iteration(30));
    setup.0.settings.cluster.racks = 25;
    let trace = setup.run(ranks(2000, 48));
    let (index, indexing) = timed(|| TraceIndex::new(trace));
    let runs = [&index];
    let (track, telling) = timed(|| CaptionTrack::new(&runs));
    let (nodes, tasks, events) = (index.nodes.len(), index.tasks.len(), index.trace().events.len());
    assert!(tasks >= 100_000 && index.ending(index.latest()) == Some(Ok(())));
    println!(
        "{nodes} nodes, {tasks} tasks, {events} events: indexed in {indexing:.2?}, cut into steps in {telling:.2?}"
    );

    let mut met = true;
    for view in View::ALL {
        let draw = |screen: f64| {
            let cue = track.cue(&runs, screen);
            scene::draw(&Page::new(&runs, &cue, scene::Framing { size: Size::new(1920.0, 1080.0), ..view.into() }))
        };
        let (mut seeks, mut frames) = (vec![Duration::MAX; MOMENTS], vec![Duration::MAX; MOMENTS]);
        for moment in (0..MOMENTS).cycle().take(MOMENTS * PASSES) {
            // Steps of the golden ratio cover the run evenly, each far from the last.
            let screen = (moment as f64 * 0.618_034).fract() * track.length();
            seeks[moment] = seeks[moment].min(timed(|| draw(screen)).1);
            frames[moment] = frames[moment].min(timed(|| draw(screen + 1.0 / 60.0)).1);
        }
        met &= judge(&format!("{view} frame"), frames, FRAME_GOAL) & judge(&format!("{view} seek"), seeks, SEEK_GOAL);
    }
    met
}

/// What the window does when a node is killed in a comparison: both runs again, their track, and a picture.
fn kill() -> bool {
    let lab = Lab::default();
    let lesson = |faults: Option<String>| -> Vec<TraceIndex> {
        let draft = Draft::open(FIRST_COMPARISON).expect("it is built in").with(faults.map(Override::Fault));
        let scenario = lab::prepare(&draft).expect("the fault is sound");
        lab.traces(scenario.runs()).expect("nothing cancels it").into_iter().map(TraceIndex::new).collect()
    };
    let before = lesson(None);
    let samples = (1..=KILLS).map(|nth| {
        let seconds = before[0].end().seconds() * f64::from(nth) / f64::from(KILLS + 1);
        let new_future = || {
            let after = lesson(Some(format!("crash:{}@{seconds}s", nth % 2)));
            let (runs, previous) = (Vec::from_iter(&after), Vec::from_iter(before.iter().map(Some)));
            let track = CaptionTrack::new(&runs);
            let cue = track.cue(&runs, track.screen_time(SimTime::from_seconds(seconds)));
            scene::draw(&Page { previous: &previous, ..Page::new(&runs, &cue, View::Data) })
        };
        (0..PASSES).map(|_| timed(new_future).1).fold(Duration::MAX, Duration::min)
    });
    judge("kill", samples.collect(), KILL_GOAL)
}

fn main() -> ExitCode {
    if large_run() & kill() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
