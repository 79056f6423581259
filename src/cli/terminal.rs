//! Standard output and error, the progress line between them, and Ctrl-C.

use std::{
    io::{self, IsTerminal, Write},
    sync::{Arc, Mutex, MutexGuard, Once, PoisonError, atomic::AtomicBool, atomic::Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use comfy_table::{CellAlignment, Table, presets};
use indexmap::IndexSet;

use crate::{
    lab::{Lab, Printer, Progress},
    scenario::Diagnostic,
    units::words::counted,
};

/// The exit code that shells give a process stopped by Ctrl-C.
pub(super) const INTERRUPTED: u8 = 130;
/// How long a run has to clear up after Ctrl-C.
const GRACE: Duration = Duration::from_secs(3);
const TICK: Duration = Duration::from_millis(250);
/// The silence after which progress shows on a terminal, and between its lines in a log.
const PROGRESS_DELAY: Duration = Duration::from_secs(1);
const LOG_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub(super) struct Terminal {
    screen: Arc<Mutex<Screen>>,
    cancel: Arc<AtomicBool>,
    /// For [`Lab::run_once`].
    run_once: bool,
}

struct Screen {
    /// Once stdout has failed, nothing more is written there.
    broken: Option<io::Error>,
    /// The program has printed part of a line, such as a prompt.
    mid_line: bool,
    in_paragraph: bool,
    last_written: Instant,
    progress: Option<String>,
    /// The width of the progress line that is showing.
    drawn: usize,
}

impl Terminal {
    pub fn new() -> Self {
        let screen = Screen {
            broken: None,
            mid_line: false,
            in_paragraph: false,
            last_written: Instant::now(),
            progress: None,
            drawn: 0,
        };
        Self { screen: Arc::new(Mutex::new(screen)), cancel: Arc::default(), run_once: false }
    }

    pub fn with_run_once(&self, run_once: bool) -> Self {
        Self { run_once, ..self.clone() }
    }

    /// A lab that shows its progress here, and stops at Ctrl-C.
    pub fn lab(&self) -> Lab {
        static WATCH: Once = Once::new();
        WATCH.call_once(|| self.watch());
        let (terminal, mut lab) = (self.clone(), Lab::default());
        lab.cancel = self.cancel.clone();
        (lab.pass_stdin, lab.run_once) = (true, self.run_once);
        lab.listener = Some(Arc::new(move |progress| _ = terminal.progress(describe(progress))));
        lab
    }

    /// Shows this line if the work goes on for long. Returns false after Ctrl-C.
    pub fn progress(&self, line: String) -> bool {
        self.screen().progress = Some(line);
        !self.cancel.load(Relaxed)
    }

    pub fn printer(&self) -> Option<Printer> {
        let terminal = self.clone();
        Some(Arc::new(move |text, task| match task {
            None => terminal.print(text),
            // As on Spark, where a task's output never reaches the driver's stdout.
            Some(_) => terminal.raw_note(text.strip_suffix('\n').unwrap_or(text)),
        }))
    }

    /// Text on stdout, exactly as it is.
    pub fn print(&self, text: &str) {
        let mut screen = self.screen();
        if screen.broken.is_some() || text.is_empty() {
            return;
        }
        let mut out = io::stdout().lock();
        if out.is_terminal() {
            screen.make_way();
        }
        (screen.mid_line, screen.in_paragraph) = (!text.ends_with('\n'), true);
        screen.broken = out.write_all(text.as_bytes()).and_then(|()| out.flush()).err();
    }

    /// A line of our own on stdout.
    pub fn say(&self, line: &str) {
        let start = if self.screen().mid_line { "\n" } else { "" };
        self.screen().progress = None;
        self.print(&format!("{start}{}\n", harmless(line)));
    }

    /// Sets what follows on stdout apart from what went before, if anything did.
    pub fn paragraph(&self) {
        if self.screen().in_paragraph {
            self.say("");
            self.screen().in_paragraph = false;
        }
    }

    /// A line of our own on stderr.
    pub fn note(&self, line: &str) {
        self.raw_note(&harmless(line));
    }

    /// What runs have to tell. Each sentence comes once.
    pub fn notes<'a>(&self, notes: impl IntoIterator<Item = &'a String>) {
        IndexSet::<_>::from_iter(notes).iter().for_each(|note| self.note(&format!("note: {note}")));
    }

    pub fn error(&self, diagnostic: &Diagnostic) {
        let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none() && !cfg!(windows);
        self.raw_note(&diagnostic.render(colour));
    }

    pub fn table(&self, rows: impl IntoIterator<Item = Vec<String>>, text_columns: usize) {
        self.say(&table(rows, text_columns));
    }

    /// Fails if output was lost. A reader that has seen enough and closed its pipe is no failure.
    pub fn close(&self) -> io::Result<()> {
        let mut screen = self.screen();
        screen.make_way();
        screen.progress = None;
        screen.broken.take().filter(|error| error.kind() != io::ErrorKind::BrokenPipe).map_or(Ok(()), Err)
    }

    fn raw_note(&self, text: &str) {
        let mut screen = self.screen();
        screen.make_way();
        screen.progress = None;
        let shared = io::stdout().is_terminal() && io::stderr().is_terminal();
        let start = if shared && std::mem::take(&mut screen.mid_line) { "\n" } else { "" };
        writeln!(io::stderr(), "{start}{text}").ok();
    }

    fn watch(&self) {
        let cancel = self.cancel.clone();
        // Without a handler, Ctrl-C still ends the process.
        ctrlc::set_handler(move || {
            cancel.store(true, Relaxed);
            thread::sleep(GRACE);
            std::process::exit(INTERRUPTED.into());
        })
        .ok();
        let terminal = self.clone();
        thread::spawn(move || {
            loop {
                thread::sleep(TICK);
                terminal.screen().show_progress();
            }
        });
    }

    fn screen(&self) -> MutexGuard<'_, Screen> {
        self.screen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Screen {
    fn make_way(&mut self) {
        if self.drawn > 0 {
            write!(io::stderr(), "\r{:1$}\r", "", std::mem::take(&mut self.drawn)).ok();
        }
        self.last_written = Instant::now();
    }

    fn show_progress(&mut self) {
        let live = io::stderr().is_terminal();
        let quiet = self.last_written.elapsed() >= if live { PROGRESS_DELAY } else { LOG_TIMEOUT };
        let prompting = self.mid_line && io::stdout().is_terminal();
        let Some(line) = self.progress.as_ref().filter(|_| quiet && !prompting) else { return };
        let line: String = harmless(line).chars().take(79).collect();
        if live {
            self.drawn = self.drawn.max(line.len());
            // The cursor goes back to the start, so that a program's own stderr writes over the line.
            write!(io::stderr(), "\r{line:0$}\r", self.drawn).ok();
        } else {
            writeln!(io::stderr(), "{line}").ok();
            self.last_written = Instant::now();
        }
    }
}

/// The first `text_columns` are aligned left, and the others right.
pub(super) fn table(rows: impl IntoIterator<Item = Vec<String>>, text_columns: usize) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    table.column_iter_mut().for_each(|column| _ = column.set_padding((2, 0)));
    table.column_iter_mut().skip(text_columns).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.trim_fmt()
}

fn describe(Progress { done, total, run, time, jobs, tasks, .. }: &Progress) -> String {
    let runs = if *total > 1 { format!("[{done}/{total}] ") } else { String::new() };
    format!("{runs}{run}: {time} simulated, {} and {} done", counted(*jobs, "job"), counted(*tasks, "task"))
}

/// A title or a record cannot drive the terminal.
fn harmless(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && !matches!(letter, '\n' | '\t'), " ")
}
