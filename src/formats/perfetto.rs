//! A run in the JSON trace event format, which Perfetto and `chrome://tracing` read.
//!
//! The driver and each node are a process. A node has a thread for each core, on which a task's slice holds its phases.

use std::{
    collections::BTreeSet,
    io::{self, Write},
};

use serde_json::{Value, json};

use super::{call_site, headline};
use crate::{
    index::{Life, Node, StorageKind, Task, TraceIndex},
    trace::{EventKind, Outcome, Phase},
    units::{Bytes, NodeId, SimTime},
};

const DRIVER: u64 = 1;

struct Writer<'a> {
    index: &'a TraceIndex,
    out: &'a mut dyn Write,
    separator: &'static str,
    /// Perfetto wants each thread's number to be its own, across processes.
    next_thread: u64,
}

/// A process, and one of its threads.
type Track = (u64, u64);

pub fn write(index: &TraceIndex, out: &mut dyn Write) -> io::Result<()> {
    write!(out, "{{\"traceEvents\":[")?;
    let mut writer = Writer { index, out, separator: "\n", next_thread: 2 + DRIVER + index.nodes.len() as u64 };
    writer.driver()?;
    index.nodes.values().try_for_each(|node| writer.node(node))?;
    writer.moments()?;
    writeln!(writer.out, "\n]}}")
}

fn process(node: NodeId) -> u64 {
    DRIVER + 1 + u64::from(node.0)
}

/// Whole ones, so that rounding never pushes a phase out of its task.
fn micros(time: SimTime) -> u64 {
    time.nanos() / 1000
}

impl Writer<'_> {
    fn event(&mut self, event: &Value) -> io::Result<()> {
        write!(self.out, "{}{event}", std::mem::replace(&mut self.separator, ",\n"))
    }

    fn name_process(&mut self, pid: u64, name: &str) -> io::Result<()> {
        self.event(&json!({ "ph": "M", "name": "process_name", "pid": pid, "args": { "name": name } }))?;
        self.event(&json!({ "ph": "M", "name": "process_sort_index", "pid": pid, "args": { "sort_index": pid } }))
    }

    fn thread(&mut self, pid: u64, name: &str) -> io::Result<Track> {
        let tid = self.next_thread;
        self.next_thread += 1;
        self.event(&json!({ "ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": { "name": name } }))?;
        Ok((pid, tid))
    }

    fn slice(&mut self, (pid, tid): Track, category: &str, name: &str, life: Life, args: Value) -> io::Result<()> {
        let (ts, end) = (micros(life.start.time), micros(life.until(self.index.latest())));
        let dur = end.saturating_sub(ts);
        self.event(&json!({ "ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur, "args": args }))
    }

    /// Slices on one thread must nest, so those that overlap get threads of their own.
    fn lanes(&mut self, category: &str, mut slices: Vec<(Life, String, Value)>) -> io::Result<()> {
        slices.sort_by_key(|(life, ..)| life.start);
        let (mut busy, mut free) = (BTreeSet::<(SimTime, Track)>::new(), BTreeSet::new());
        for (life, name, args) in slices {
            while busy.first().is_some_and(|(until, _)| *until <= life.start.time) {
                free.extend(busy.pop_first().map(|(_, track)| track));
            }
            let track = free.pop_first().map_or_else(|| self.thread(DRIVER, &format!("{category}s")), Ok)?;
            busy.insert((life.until(self.index.latest()), track));
            self.slice(track, category, &name, life, args)?;
        }
        Ok(())
    }

    fn driver(&mut self) -> io::Result<()> {
        let index = self.index;
        self.name_process(DRIVER, &format!("driver of {}", headline(index)))?;
        let jobs = index.jobs.values().map(|job| {
            let name = format!("job {}: {}", job.info.job, call_site(&job.info.action, &job.info.site));
            (
                job.life,
                name,
                without_nulls(json!({ "job": job.info.job, "error": job.error.as_ref().map(ToString::to_string) })),
            )
        });
        self.lanes("job", jobs.collect())?;
        let stages = index.stages.values().flat_map(|stage| {
            let (id, rdd) = (stage.info.stage, index.rdd(stage.info.rdd).map_or("", |rdd| rdd.name()));
            stage.attempts.iter().enumerate().map(move |(number, attempt)| {
                let args = json!({ "job": stage.info.job, "stage": id, "attempt": number, "tasks": attempt.tasks, "error": attempt.error.as_ref().map(ToString::to_string) });
                (attempt.life, format!("stage {id}: {rdd}"), without_nulls(args))
            })
        });
        self.lanes("stage", stages.collect())
    }

    fn node(&mut self, node: &Node) -> io::Result<()> {
        let (index, id) = (self.index, node.info.node);
        let executor = index.trace().logged().and_then(|logged| logged.executors.get(id.index()));
        self.name_process(process(id), &executor.map_or(format!("n{id}"), |executor| format!("n{id}: {executor}")))?;
        for (core, lane) in node.lanes.iter().enumerate() {
            let track = self.thread(process(id), &format!("core {core}"))?;
            lane.iter().filter_map(|(_, task)| index.task(*task)).try_for_each(|task| self.task(track, task))?;
        }
        let mut shown = Bytes::ZERO;
        for (event, storage) in node.storage.until(index.latest()) {
            let cached = storage.bytes(StorageKind::Pool) + storage.bytes(StorageKind::OtherMemory);
            if let Some(event) = index.trace().get(*event).filter(|_| std::mem::replace(&mut shown, cached) != cached) {
                let (pid, ts) = (process(id), micros(event.time));
                self.event(
                    &json!({ "ph": "C", "name": "in memory", "pid": pid, "ts": ts, "args": { "bytes": cached } }),
                )?;
            }
        }
        Ok(())
    }

    fn task(&mut self, track: Track, task: &Task) -> io::Result<()> {
        let info = &task.info;
        let (outcome, error) = match &task.outcome {
            None => ("running", None),
            Some(Outcome::Succeeded) => ("succeeded", None),
            Some(Outcome::Failed { error }) => ("failed", Some(error.to_string())),
            Some(Outcome::FetchFailed { .. }) => ("fetch failed", None),
            Some(Outcome::Lost) => ("lost", None),
            Some(Outcome::Killed { reason }) => ("killed", Some(reason.to_string())),
        };
        let args = json!({
            "task": info.task, "stage": info.stage, "partition": info.partition, "attempt": info.attempt,
            "locality": info.locality, "outcome": outcome, "error": error, "repeats": task.repeats,
        });
        // Perfetto colours a slice by its name, so the tasks of a stage share one.
        let remark = match task.succeeded() {
            false => format!(", {outcome}"),
            true => if task.recomputed() { ", recomputed" } else { "" }.to_owned(),
        };
        self.slice(track, "task", &format!("stage {}{remark}", info.stage), task.life, without_nulls(args))?;
        for (phase, life) in task.spans() {
            if micros(life.until(self.index.latest())) > micros(life.start.time) {
                let bytes: Bytes = self.index.flows(life.start).iter().map(|flow| flow.bytes).sum();
                let args = if bytes > Bytes::ZERO { json!({ "bytes": bytes }) } else { json!({}) };
                self.slice(track, "phase", phase_name(phase.phase), life, args)?;
            }
        }
        Ok(())
    }

    fn moments(&mut self) -> io::Result<()> {
        for event in &self.index.trace().events {
            let (category, name, pid) = match &event.kind {
                EventKind::FaultFired { kind, node, .. } => ("fault", kind.name(), node.map_or(DRIVER, process)),
                EventKind::LossDetected { node } => ("loss", "the driver notices", process(*node)),
                EventKind::NodeJoined(node) => ("join", "joins", process(node.node)),
                _ => continue,
            };
            let ts = micros(event.time);
            self.event(
                &json!({ "ph": "i", "s": "p", "cat": category, "name": name, "pid": pid, "tid": pid, "ts": ts }),
            )?;
        }
        Ok(())
    }
}

fn without_nulls(mut args: Value) -> Value {
    if let Value::Object(args) = &mut args {
        args.retain(|_, value| !value.is_null());
    }
    args
}

fn phase_name(phase: Phase) -> &'static str {
    match phase {
        Phase::Launch => "launch",
        Phase::Read => "read",
        Phase::Fetch => "fetch",
        Phase::Compute => "compute",
        Phase::Spill => "spill",
        Phase::Write => "write",
        Phase::Report => "report",
        Phase::Wait => "wait",
        Phase::Lock => "lock",
    }
}
