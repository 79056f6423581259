//! The worker processes that run tasks.
//!
//! One starts beside the driver, so a small program never waits for it. More join once there is enough to do.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering},
        mpsc::{Receiver, SyncSender, sync_channel},
    },
    thread,
    time::{Duration, Instant},
};

use serde_json::json;

use super::{
    interpreter::Interpreter,
    process::{News, Process, Report},
};
use crate::{
    engine::CANCELLED,
    python::{
        Message, PATIENCE,
        task::{self, Known, Shared},
    },
    rdd::{FrontEnd, TaskOutput, TaskPlan},
};

/// About what starting a worker costs.
const WORTH_MORE_WORKERS: Duration = Duration::from_millis(80);
const MOST_WORKERS: usize = 16;
static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS));

pub(in crate::python) struct Workers {
    pub shared: Shared,
    interpreter: Arc<Interpreter>,
    cancel: Arc<AtomicBool>,
    workers: BTreeMap<usize, Worker>,
    started: usize,
    news: (SyncSender<Report>, Receiver<Report>),
    preloads: Vec<Message>,
    /// Real time spent on tasks. It decides how many processes share them, and so reaches no result.
    worked: Duration,
}

struct Worker {
    process: Process,
    known: Known,
    ready: bool,
    /// The plan that it is running.
    plan: Option<usize>,
}

impl Workers {
    pub(super) fn start(interpreter: Arc<Interpreter>, cancel: Arc<AtomicBool>) -> Result<Self, String> {
        let mut workers = Self {
            shared: Shared::default(),
            interpreter,
            cancel,
            workers: BTreeMap::new(),
            started: 0,
            news: sync_channel(4 * MOST_WORKERS),
            preloads: Vec::new(),
            worked: Duration::ZERO,
        };
        workers.add().map(|()| workers)
    }

    pub fn preload(&mut self, module: String) {
        let message = Message::new(&json!({"preload": module}), Vec::new());
        self.workers.values_mut().for_each(|worker| worker.process.send(&message));
        self.preloads.push(message);
    }

    /// Ends them all, whatever they are doing. The next job starts new ones.
    pub fn dismiss(&mut self) {
        self.workers.clear();
    }

    fn add(&mut self) -> Result<(), String> {
        let mut process = Process::start(&self.interpreter, "worker", self.started, self.news.0.clone())?;
        self.preloads.iter().for_each(|message| process.send(message));
        self.workers.insert(self.started, Worker { process, known: Known::default(), ready: false, plan: None });
        self.started += 1;
        Ok(())
    }

    fn hear(
        &mut self,
        number: usize,
        news: News,
        plans: &[TaskPlan],
        outputs: &mut [Option<TaskOutput>],
    ) -> Result<(), String> {
        let Some(worker) = self.workers.get_mut(&number) else { return Ok(()) };
        match news {
            News::Ready => worker.ready = true,
            News::Unfit(reason) => return Err(reason),
            News::Message(message) => {
                let index = worker.plan.take().ok_or("a Python worker spoke out of turn")?;
                outputs[index] = Some(task::decode(&plans[index], &message)?);
            }
            News::Closed => {
                let status = worker.process.wait(&self.cancel).ok_or(CANCELLED)?;
                if let Some(index) = worker.plan {
                    let usual = "a crash in compiled code, a call of os._exit, or too little real memory";
                    let message = format!("Python worker exited unexpectedly ({status}); the usual causes are {usual}");
                    outputs[index] = Some(task::failed(message));
                }
                self.workers.remove(&number);
            }
        }
        Ok(())
    }
}

impl FrontEnd for Workers {
    fn run(&mut self, plans: &[TaskPlan]) -> Result<Vec<TaskOutput>, String> {
        let mut outputs = vec![None; plans.len()];
        let mut waiting = 0..plans.len();
        loop {
            for worker in self.workers.values_mut().filter(|worker| worker.ready) {
                while worker.plan.is_none()
                    && let Some(index) = waiting.next()
                {
                    match task::encode(&plans[index], &self.shared, &mut worker.known) {
                        Ok(message) => {
                            worker.process.send(&message);
                            worker.plan = Some(index);
                        }
                        Err(unreadable) => outputs[index] = Some(task::failed(unreadable)),
                    }
                }
            }
            let busy = self.workers.values().filter(|worker| worker.plan.is_some()).count();
            if busy == 0 && waiting.is_empty() {
                return Ok(outputs.into_iter().flatten().collect());
            }
            let room = if self.worked < WORTH_MORE_WORKERS { 1 } else { *CORES };
            for _ in self.workers.len()..room.min(busy + waiting.len()) {
                self.add()?;
            }
            let since = Instant::now();
            if let Ok((number, news)) = self.news.1.recv_timeout(PATIENCE) {
                self.hear(number, news, plans, &mut outputs)?;
            }
            self.worked += if busy > 0 { since.elapsed() } else { Duration::ZERO };
            if self.cancel.load(Ordering::Relaxed) {
                return Err(CANCELLED.to_owned());
            }
        }
    }
}
