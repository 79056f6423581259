//! One Python process and its pipes. Dropping it ends the process.

use std::{
    io::{self, BufRead, BufReader, BufWriter, Read, Write},
    process::{Child, ChildStdin, ExitStatus, Stdio},
    sync::{
        atomic::{AtomicBool, Ordering},
        mpsc::SyncSender,
    },
    thread,
    time::Duration,
};

use super::interpreter::Interpreter;
use crate::{
    python::{Message, POLL_INTERVAL},
    trace::RunFailure,
    units::Diagnostic,
};

const PIPE_BYTES: usize = 1 << 16;

pub(super) enum ProcessEvent {
    Ready,
    Message(Message),
    /// It cannot run programs, for this reason.
    Unusable(Diagnostic),
    Closed,
}

/// With the number of the process that it is about.
pub(super) type NumberedEvent = (usize, ProcessEvent);

pub(super) struct Process {
    child: Child,
    input: BufWriter<ChildStdin>,
}

impl Process {
    /// All that the process says goes to `events`, under `number`.
    pub fn start(
        interpreter: &Interpreter,
        role: &str,
        number: usize,
        events: SyncSender<NumberedEvent>,
    ) -> Result<Self, RunFailure> {
        let name = interpreter.executable.display().to_string();
        let unstarted = |problem: &dyn std::fmt::Display| {
            Diagnostic::new(format!("cannot start {name}: {problem}"))
                .help("set PYSPARK_PYTHON to Python 3.10 or later")
        };
        let spawned = interpreter.command(role).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = spawned.map_err(|error| RunFailure::bad_input(unstarted(&error)))?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let silent = unstarted(&"it ended without running rddlab's Python code");
        thread::spawn(move || {
            let mut output = BufReader::with_capacity(PIPE_BYTES, output);
            let greeting = read_greeting(&mut output).unwrap_or(ProcessEvent::Unusable(silent));
            let messages = std::iter::from_fn(|| Message::read(&mut output).ok().map(ProcessEvent::Message));
            [greeting]
                .into_iter()
                .chain(messages)
                .chain([ProcessEvent::Closed])
                .try_for_each(|item| events.send((number, item)))
        });
        let mut process = Self { child, input: BufWriter::with_capacity(PIPE_BYTES, input) };
        process.send(&interpreter.start_message);
        Ok(process)
    }

    /// A process that cannot be written to has died, which its events will tell.
    pub fn send(&mut self, message: &Message) {
        let _ = message.write(&mut self.input);
    }

    /// In one write, which wakes the process once.
    pub fn send_together(&mut self, messages: &[Message]) {
        let bytes = messages.iter().map(Message::to_bytes).collect::<Vec<_>>().concat();
        let _ = self.input.write_all(&bytes).and_then(|()| self.input.flush());
    }

    /// Waits for a process that has closed its pipes. `None` if the run is cancelled, or Ctrl-C ended the process.
    pub fn wait(&mut self, cancel: &AtomicBool) -> Option<ExitStatus> {
        let mut pause = Duration::from_micros(100);
        while !cancel.load(Ordering::Relaxed) {
            if let Some(status) = self.child.try_wait().ok()? {
                return (!was_interrupted(status)).then_some(status);
            }
            thread::sleep(pause);
            pause = (pause + pause / 4).min(POLL_INTERVAL);
        }
        None
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// Passes over whatever a wrapper script or a start-up file printed first.
fn read_greeting(output: &mut impl BufRead) -> io::Result<ProcessEvent> {
    loop {
        let mut line = Vec::new();
        if output.read_until(b'\n', &mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if line.trim_ascii_end().ends_with(b"rddlab-ready") {
            return Ok(ProcessEvent::Ready);
        }
        if line.trim_ascii_end().ends_with(b"rddlab-unfit") {
            let mut reason = Vec::new();
            output.take(PIPE_BYTES as u64).read_to_end(&mut reason)?;
            return Ok(ProcessEvent::Unusable(serde_json::from_slice(&reason)?));
        }
    }
}

#[cfg(unix)]
fn was_interrupted(status: ExitStatus) -> bool {
    const SIGINT: i32 = 2;
    std::os::unix::process::ExitStatusExt::signal(&status) == Some(SIGINT)
}

#[cfg(not(unix))]
fn was_interrupted(status: ExitStatus) -> bool {
    const CONTROL_C_EXIT: i32 = 0xC000_013A_u32 as i32;
    status.code() == Some(CONTROL_C_EXIT)
}
