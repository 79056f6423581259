//! A lab in the background, spoken to only through messages that can be serialized.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{self, Receiver, Sender},
    },
    thread::{self, JoinHandle},
};

use serde::{Deserialize, Serialize};

use super::{Halt, Lab, Progress, RUN_STACK_BYTES, Sweep, locked, prepare};
use crate::{
    replay::report::Bill,
    scenario::{Draft, Mistake},
    trace::{Event, Trace},
};

/// Nothing that a request runs prints or leaves files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// The scenario's compared runs, or its one run. Gives `Traces`, and then `Bills`.
    Run(Draft),
    /// The scenario's `[sweep]`. Gives `Swept`.
    Sweep(Draft),
    /// Stop the work in hand.
    Cancel,
    /// A file changed on disk: stop, and trust no earlier run.
    Forget,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Update {
    Progress(Progress),
    /// The draft is wrong, or its program could not start. Nothing follows.
    Rejected(Mistake),
    Traces(Vec<Run>),
    /// One for each trace. They come later, since they may need runs with fewer faults.
    Bills(Vec<Bill>),
    Swept(Sweep),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    #[serde(with = "Events")]
    pub trace: Trace,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Trace")]
struct Events {
    events: Vec<Event>,
}

/// Does one request at a time. A new one cancels the one before, of which nothing more is heard.
pub struct Runner {
    orders: Option<Sender<Order>>,
    thread: Option<JoinHandle<()>>,
    latest: Option<Pending>,
}

struct Order {
    request: Request,
    cancel: Arc<AtomicBool>,
    updates: Sender<Update>,
    progress: Arc<Mutex<Option<Progress>>>,
}

struct Pending {
    cancel: Arc<AtomicBool>,
    updates: Receiver<Update>,
    /// Only the newest matters, so it does not queue.
    progress: Arc<Mutex<Option<Progress>>>,
}

impl Runner {
    /// `wake` is called, from another thread, whenever [`Runner::poll`] has something new.
    pub fn start(wake: impl Fn() + Send + Sync + 'static) -> Self {
        let (orders, queue) = mpsc::channel::<Order>();
        let wake = Arc::new(wake);
        let serve = move || {
            let mut lab = Lab::default();
            for Order { request, cancel, updates, progress } in queue {
                let on_progress = wake.clone();
                lab.cancel = cancel;
                lab.listener = Some(Arc::new(move |latest| {
                    if locked(&progress).replace(latest.clone()).is_none() {
                        on_progress();
                    }
                }));
                lab.answer(&request, &mut |update| {
                    if updates.send(update).is_ok() {
                        wake();
                    }
                });
            }
        };
        let thread = thread::Builder::new().name("lab".to_owned()).stack_size(RUN_STACK_BYTES).spawn(serve);
        Self { orders: Some(orders), thread: thread.ok(), latest: None }
    }

    pub fn send(&mut self, request: Request) {
        self.abandon();
        let (updates, inbox) = mpsc::channel();
        let pending = Pending { cancel: Arc::default(), updates: inbox, progress: Arc::default() };
        let answered = matches!(request, Request::Run(_) | Request::Sweep(_));
        let order = Order { request, cancel: pending.cancel.clone(), updates, progress: pending.progress.clone() };
        if let Some(orders) = &self.orders {
            // If the thread is gone, `poll` says so.
            orders.send(order).ok();
        }
        self.latest = answered.then_some(pending);
    }

    /// The next news of the latest request, without waiting.
    pub fn poll(&mut self) -> Option<Update> {
        let pending = self.latest.as_ref()?;
        match pending.updates.try_recv() {
            Err(mpsc::TryRecvError::Empty) => locked(&pending.progress).take().map(Update::Progress),
            received => Some(self.deliver(received.ok())),
        }
    }

    /// Waits for the next update other than progress. `None` once the latest request is answered.
    pub fn wait(&mut self) -> Option<Update> {
        let received = self.latest.as_ref()?.updates.recv();
        Some(self.deliver(received.ok()))
    }

    /// Whether the latest request has updates still to come.
    pub fn is_busy(&self) -> bool {
        self.latest.is_some()
    }

    fn deliver(&mut self, update: Option<Update>) -> Update {
        if !matches!(update, Some(Update::Traces(_))) {
            self.latest = None;
        }
        update.unwrap_or_else(|| Update::Rejected(Mistake::new("the run stopped because of a bug in rddlab")))
    }

    fn abandon(&mut self) {
        if let Some(pending) = self.latest.take() {
            pending.cancel.store(true, Relaxed);
        }
    }
}

/// Waits for the run in hand to stop, so that no Python process or private folder outlives the window.
impl Drop for Runner {
    fn drop(&mut self) {
        self.abandon();
        self.orders = None;
        self.thread.take().map(JoinHandle::join);
    }
}

impl Lab {
    /// Serves one request on this thread. A cancelled one just stops.
    pub fn answer(&self, request: &Request, send: &mut dyn FnMut(Update)) {
        let mut serve = || -> Result<(), Halt> {
            match request {
                Request::Run(draft) => {
                    let scenario = prepare(draft)?;
                    send(Update::Traces(
                        self.traces(scenario.runs())?.into_iter().map(|trace| Run { trace }).collect(),
                    ));
                    send(Update::Bills(self.bills(scenario.runs(), None)?));
                }
                Request::Sweep(draft) => send(Update::Swept(self.sweep(&prepare(draft)?)?)),
                Request::Cancel => {}
                Request::Forget => self.forget(),
            }
            Ok(())
        };
        // A bug in one run must not cost the window its runner, nor its user their unsaved work.
        if let Ok(Err(Halt::Mistake(mistake))) = std::panic::catch_unwind(std::panic::AssertUnwindSafe(&mut serve)) {
            send(Update::Rejected(mistake));
        }
    }
}
