//! Asks `lab` for runs and indexes them, all in the background. The last good runs stay on screen meanwhile.

use std::sync::Arc;

use super::errand::Errand;
use crate::{
    index::TraceIndex,
    lab::{Progress, Request, Runner, Update},
    report::CostReport,
    scenario::{Diagnostic, Draft, Scenario},
    scene::Show,
    trace::{EventKind, Trace},
    units::SimTime,
};

/// What a run and the one kept beside it are called.
const EDITED: [&str; 2] = ["after the edit", "before the edit"];

/// Why the runs are made, which decides what is kept of the old ones and where the playhead goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Opened,
    /// The old future stays as a ghost.
    Fault(SimTime),
    /// A slider moved. The runs from before the drag stay as previous.
    Setting,
    /// Undo, redo, or other strategies.
    Revised,
    Typed,
    /// The program was changed, or a file was saved elsewhere. The previous run stays beside the new one.
    Edited,
}

pub struct Arrival {
    pub show: Show,
    /// Traces that were opened have neither.
    pub draft: Option<Draft>,
    pub scenario: Option<Scenario>,
    pub cause: Cause,
    /// How many of the runs are the scenario's own, and not kept from before.
    pub own: usize,
}

pub enum News {
    Arrived(Box<Arrival>),
    Costs(Vec<CostReport>),
    Rejected(Diagnostic),
}

#[derive(Clone)]
pub struct Order {
    pub draft: Draft,
    pub cause: Cause,
    /// The runs that the new ones replace.
    pub old: Vec<Arc<TraceIndex>>,
}

pub struct Bench {
    context: egui::Context,
    runner: Runner,
    /// Waits for the run in hand, so that a moving slider shows runs and does not only cancel them.
    queued: Option<Order>,
    running: Option<Order>,
    indexing: Option<Errand<Result<Arrival, Diagnostic>>>,
    /// When the work that the user waits for began.
    pub since: f64,
    pub progress: Option<Progress>,
}

impl Bench {
    pub fn new(context: &egui::Context) -> Self {
        let waker = context.clone();
        let runner = Runner::start(move || waker.request_repaint());
        Self {
            context: context.clone(),
            runner,
            queued: None,
            running: None,
            indexing: None,
            since: 0.0,
            progress: None,
        }
    }

    /// Whether new runs are on their way.
    pub fn is_working(&self) -> bool {
        self.running.is_some() || self.indexing.is_some() || self.queued.is_some()
    }

    /// Whether nothing at all is to come, not even cost reports.
    pub fn is_idle(&self) -> bool {
        !self.is_working() && !self.runner.is_busy()
    }

    /// Starts a run, in place of any in hand.
    pub fn run(&mut self, order: Order) {
        self.begin();
        self.runner.send(Request::Run(order.draft.clone()));
        self.running = Some(order);
    }

    /// Starts a run once the one in hand is on screen.
    pub fn run_next(&mut self, order: Order) {
        if self.is_working() { self.queued = Some(order) } else { self.run(order) }
    }

    /// Starts the run that is waiting, in place of the one in hand.
    pub fn hurry(&mut self) {
        if let Some(order) = self.queued.take() {
            self.run(order);
        }
    }

    /// Shows runs that are over already.
    pub fn load(&mut self, traces: impl FnOnce() -> Result<Vec<Trace>, Diagnostic> + Send + 'static) {
        self.begin();
        self.runner.send(Request::Cancel);
        self.indexing = Some(Errand::start(&self.context, move || {
            let traces = traces()?;
            let costs = traces.iter().map(|trace| crate::report::Report::new(trace).into()).collect();
            Ok(Arrival {
                own: traces.len(),
                show: Show { costs, ..Show::of(traces) },
                draft: None,
                scenario: None,
                cause: Cause::Opened,
            })
        }));
    }

    fn begin(&mut self) {
        if !self.is_working() {
            self.since = self.context.input(|input| input.time);
        }
        (self.queued, self.running, self.indexing, self.progress) = (None, None, None, None);
        self.context.request_repaint();
    }

    pub fn cancel(&mut self) {
        self.begin();
        self.runner.send(Request::Cancel);
    }

    /// A file has changed, so no earlier run can be trusted.
    pub fn forget(&mut self) {
        self.begin();
        self.runner.send(Request::Forget);
    }

    pub fn poll(&mut self) -> Option<News> {
        if self.indexing.is_some() {
            // Bills wait in the runner until their runs are on screen.
            return Some(match Errand::finished(&mut self.indexing)? {
                Ok(Ok(arrival)) => News::Arrived(Box::new(arrival)),
                Ok(Err(mistake)) => News::Rejected(mistake),
                Err(lost) => News::Rejected(Diagnostic::new(lost.to_string())),
            });
        }
        if let Some(order) = self.queued.take_if(|_| self.running.is_none()) {
            self.run(order);
        }
        loop {
            match self.runner.poll()? {
                Update::Progress(progress) => self.progress = Some(progress),
                Update::Rejected(mistake) => {
                    self.running = None;
                    return Some(News::Rejected(mistake));
                }
                Update::Traces(runs) => {
                    let (order, traces) = (self.running.take()?, runs.into_iter().map(|run| run.trace).collect());
                    self.indexing = Some(Errand::start(&self.context, move || index(traces, order)));
                    return None;
                }
                Update::Costs(costs) => return Some(News::Costs(costs)),
                Update::Swept(_) | Update::Tried(_) => {}
            }
        }
    }
}

fn index(mut traces: Vec<Trace>, Order { draft, cause, old }: Order) -> Result<Arrival, Diagnostic> {
    let own = traces.len();
    // The first event holds only a run's name and text.
    let differ = |a: &Trace, b: &Trace| a.events.get(1..) != b.events.get(1..);
    if let (Cause::Edited, [new], [before]) = (cause, &traces[..], &old[..])
        && differ(new, before.trace())
    {
        traces.push(before.trace().clone());
        for (trace, label) in traces.iter_mut().zip(EDITED) {
            if let Some(EventKind::RunStarted(run)) = trace.events.first_mut().map(|event| &mut event.kind) {
                run.label = label.into();
            }
        }
    }
    let runs: Vec<_> = traces.into_iter().map(|trace| Arc::new(TraceIndex::new(trace))).collect();
    // A program that stops before its first job leaves nothing to look at, so it is an error and no lesson.
    if runs[..own].iter().all(|run| run.jobs.is_empty() && run.faults.is_empty())
        && let Some(Err(error)) = runs.first().and_then(|run| run.ending(run.latest()))
    {
        return Err(error.diagnostic(runs[0].trace().run().map_or(&[], |run| &run.sources)));
    }
    let ghost = |run: &Arc<TraceIndex>| {
        let twin = old.iter().find(|before| before.label() == run.label() || (own, old.len()) == (1, 1));
        twin.filter(|before| differ(before.trace(), run.trace())).cloned()
    };
    let haunted = matches!(cause, Cause::Fault(_) | Cause::Setting | Cause::Edited) && runs.len() == own;
    let previous = if haunted { runs.iter().map(ghost).collect() } else { Vec::new() };
    Ok(Arrival {
        show: Show { previous, ..Show::new(runs) },
        scenario: Scenario::new(&draft).ok(),
        draft: Some(draft),
        cause,
        own,
    })
}
