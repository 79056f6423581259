//! The process and the folder in which a submission runs.
//!
//! The grader writes one line of JSON to the process, and reads the evidence back. Closing its input cancels the run.

use std::{
    fs::{self, File},
    io::{self, BufRead, Read, Seek, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

use super::Submission;
use crate::{
    disk::TempProcess,
    lab::{
        Lab, RunError,
        check::{Evidence, Need, Needs},
    },
    scenario::{Diagnostic, Draft, Grading, HandIn, Place, Portable, Scenario},
    trace::SourceLine,
    units::Bytes,
};

const MAX_EVENTS: usize = 1_000_000;
const MAX_REPLY_BYTES: u64 = 400_000_000;
/// Of a message that holds a student's text.
const MAX_MESSAGE_BYTES: usize = 3_000;
const TICK: Duration = Duration::from_millis(50);
/// How long a cancelled run has to end its Python processes.
const GRACE: Duration = Duration::from_secs(2);
/// How often its folder is measured.
const DISK_TICK: Duration = Duration::from_millis(250);
/// What even an empty file takes.
const LEAST_FILE_BYTES: u64 = 4_096;
const SELF_TEST_TIME: Duration = Duration::from_secs(60);
/// Libraries that would otherwise start a thread, with its memory, for each core.
const THREAD_COUNTS: [&str; 3] = ["RAYON_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"];
/// All that another user gets of the grader's environment.
const PASSED_ON: [&str; 5] = ["PATH", "PYSPARK_PYTHON", "PYTHONPATH", "LANG", "LD_LIBRARY_PATH"];

#[derive(Serialize, Deserialize)]
struct GradeRequest {
    scenario: String,
    needs: Needs,
    skipped: Vec<SourceLine>,
}

/// What a run showed, or why the submission could not finish one.
type RunResult = Result<Evidence, String>;

pub struct SubmissionRunner {
    /// A program and its argument, which together call [`serve_request`].
    command: (PathBuf, &'static str),
    user: Option<User>,
    cancel: Arc<AtomicBool>,
}

struct User {
    name: String,
    /// The user's and the group's.
    #[cfg_attr(not(unix), expect(dead_code))]
    ids: (u32, u32),
    home: TempProcess,
}

/// The other side: runs the request on standard input in the current folder, and answers on standard output.
pub fn serve_request() -> io::Result<()> {
    let mut line = String::new();
    io::stdin().lock().read_line(&mut line)?;
    let request: GradeRequest = serde_json::from_str(&line)?;
    let mut lab = Lab::default();
    (lab.limits.events, lab.marking, lab.numbers_only) = (MAX_EVENTS, true, true);
    lab.skipped = request.skipped;
    let cancel = lab.cancel.clone();
    thread::spawn(move || {
        io::copy(&mut io::stdin(), &mut io::sink()).ok();
        cancel.store(true, Relaxed);
    });
    let scenario = Scenario::new(&Draft::typed(request.scenario)).map_err(RunError::from);
    let result: RunResult = scenario.and_then(|scenario| lab.gather(&scenario, &request.needs, true)).map_err(
        |run_error| match &run_error {
            RunError::Diagnostic(Diagnostic { place: Some(place @ Place { file: Some(file), .. }), .. })
                if file.ends_with(".py") =>
            {
                format!("{file}:{}: {run_error}", place.line())
            }
            _ => run_error.to_string(),
        },
    );
    io::stdout().write_all(&serde_json::to_vec(&result)?)?;
    io::stdout().flush()
}

impl SubmissionRunner {
    /// With a `user`, which takes root, submissions run as that user.
    pub fn new(
        command: (PathBuf, &'static str),
        user: Option<&str>,
        cancel: Arc<AtomicBool>,
    ) -> Result<Self, Diagnostic> {
        Ok(Self { command, user: user.map(User::named).transpose()?, cancel })
    }

    /// Refuses to go on if submissions have a user of their own, who can read this file.
    pub(super) fn check_unreadable(&self, secret: &Path) -> Result<(), Diagnostic> {
        let Some(user) = &self.user else { return Ok(()) };
        let mut test = Command::new("test");
        user.run_as(test.arg("-r").arg(fs::canonicalize(secret).unwrap_or_else(|_| secret.to_owned())));
        if test.status().is_ok_and(|status| status.success()) {
            let message = format!("the user `{}` can read `{}`", user.name, secret.display());
            return Err(Diagnostic::new(message).help("close the lab's folder to other users, with `chmod go-rwx`"));
        }
        Ok(())
    }

    /// Runs a program that cannot be wrong, or else such a policy, which needs less of Python.
    pub(super) fn self_test(&self, limits: &Grading, has_program: bool) -> Result<(), RunError> {
        let (scenario, code) = match has_program {
            true => ("program = 'nothing.py'", "import pyspark"),
            false => ("workload = 'three-lines'\npolicy = 'nothing.py'", "def checkpoint(rdds, run): return []"),
        };
        let fill = |folder: &Path| fs::write(folder.join("nothing.py"), code);
        let needs = Needs::from([(0, Need::Report)]);
        let request = GradeRequest { scenario: scenario.to_owned(), needs, skipped: Vec::new() };
        let problem = match self.run_isolated(fill, &request, limits, SELF_TEST_TIME)? {
            Ok(evidence) => evidence.costs.into_values().find_map(|cost| cost.report.error),
            Err(problem) => Some(problem),
        };
        let Some(problem) = problem else { return Ok(()) };
        let mut diagnostic = Diagnostic::new(format!("no submission could run\n{problem}"));
        if let Some(User { name, .. }) = &self.user {
            diagnostic.message += &format!("\nthe user `{name}` must be able to start both rddlab and Python");
        }
        Err(diagnostic.into())
    }

    /// Without a submission, the built-in policies decide.
    pub(super) fn run(
        &self,
        submission: Option<&Submission>,
        lab: &Path,
        run: &Portable,
        needs: &Needs,
        skipped: Vec<SourceLine>,
        limits: &Grading,
    ) -> Result<RunResult, RunError> {
        let code = match submission.map(|it| laid_out(it, run)).transpose() {
            Ok(code) => code.unwrap_or_default(),
            Err(why) => return Ok(Err(why)),
        };
        let fill = |folder: &Path| {
            let create = |name: &Path| {
                let path = folder.join(name);
                fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| File::create(path))
            };
            for (file, text) in &code {
                create(file)?.write_all(text)?;
            }
            let mut copies = run.files.iter().zip(&run.files).chain(&run.aliases);
            copies.try_for_each(|(name, file)| io::copy(&mut File::open(lab.join(file))?, &mut create(name)?).map(drop))
        };
        let mut keys = run.keys.clone();
        if let Some((key, (file, _))) = run.hand_in.key().zip(code.first()) {
            keys.insert(key.to_owned(), file.to_string_lossy().as_ref().into());
        }
        let request = GradeRequest { scenario: keys.to_string(), needs: needs.clone(), skipped };
        self.run_isolated(fill, &request, limits, Duration::from_secs_f64(limits.timeout.seconds()))
    }

    /// An error means that the run could not start.
    fn run_isolated(
        &self,
        fill: impl FnOnce(&Path) -> io::Result<()>,
        request: &GradeRequest,
        limits: &Grading,
        time: Duration,
    ) -> Result<RunResult, RunError> {
        let broken = |error: io::Error| Diagnostic::new(format!("cannot prepare a run of a submission: {error}"));
        let mut temp = temp_process().map_err(broken)?;
        let (work, temporary) = (temp.path().join("work"), temp.path().join("tmp"));
        [&work, &temporary].into_iter().try_for_each(fs::create_dir).and_then(|()| fill(&work)).map_err(broken)?;

        let mut command = self.limited(limits);
        if let Some(user) = &self.user {
            user.chown(temp.path()).map_err(broken)?;
            user.run_as(&mut command);
        }
        command
            .current_dir(&work)
            .envs(["TMPDIR", "TMP"].map(|name| (name, &temporary)))
            .envs(THREAD_COUNTS.map(|name| (name, "1")));
        let mut stderr = tempfile::tempfile().map_err(broken)?;
        command.stderr(stderr.try_clone().map_err(broken)?);
        let folder = temp.path().to_owned();
        let is_too_large = || is_larger(&folder, limits.disk);
        let reply = temp.start(&mut command).and_then(|child| self.exchange(child, request, time, is_too_large));
        let reply = reply.map_err(broken)?;
        if self.cancel.load(Relaxed) {
            return Err(RunError::Cancelled);
        }
        let mut result: RunResult = match reply.map(|reply| serde_json::from_slice(&reply)) {
            _ if is_too_large() => Err(format!("it wrote more than {} to the real disk", limits.disk)),
            Some(Ok(result)) => result,
            None => Err(format!("it was stopped after {} of real time; look for an endless loop", limits.timeout)),
            Some(Err(_)) => {
                let mut text = String::new();
                stderr.rewind().and_then(|()| stderr.take(200).read_to_string(&mut text)).ok();
                Err(match text.trim() {
                    "" => "the run broke off, as its process was killed".to_owned(),
                    text if text.contains("memory allocation") => {
                        format!("it needed more than {} of real memory", limits.memory)
                    }
                    text => format!("the run broke off: {text}"),
                })
            }
        };
        let shorten = |message: &mut String| *message = shortened(message, temp.path());
        match &mut result {
            Ok(evidence) => evidence.costs.values_mut().filter_map(|cost| cost.report.error.as_mut()).for_each(shorten),
            Err(why) => shorten(why),
        }
        Ok(result)
    }

    /// Linux holds each process to the limit on its data. Other systems ignore it, or have none.
    /// A shell sets it, as it must hold before the allocator reserves its first memory.
    fn limited(&self, limits: &Grading) -> Command {
        let (program, argument) = &self.command;
        let mut command = Command::new(if cfg!(unix) { Path::new("/bin/sh") } else { program });
        if cfg!(unix) {
            let (data, file) = (limits.memory.0 / 1024, limits.disk.0 / 512 + 1);
            let script =
                format!("ulimit -c 0; {{ ulimit -d {data}; ulimit -f {file}; }} 2>/dev/null; exec \"$0\" \"$1\"");
            command.args(["-c", &script]).arg(program);
        }
        command.arg(argument).stdin(Stdio::piped()).stdout(Stdio::piped());
        command
    }

    /// All that the process answered, or `None` if its time or its room ran out.
    fn exchange(
        &self,
        child: &mut Child,
        request: &GradeRequest,
        time: Duration,
        is_too_large: impl Fn() -> bool,
    ) -> io::Result<Option<Vec<u8>>> {
        let started = Instant::now();
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let (sender, replies) = mpsc::channel();
        thread::spawn(move || {
            let mut reply = Vec::new();
            output.take(MAX_REPLY_BYTES).read_to_end(&mut reply).ok();
            sender.send(reply).ok();
        });
        // A process that cannot be written to has died, and its reply is empty.
        writeln!(input, "{}", serde_json::to_string(request)?).ok();
        let (mut reply, mut measured) = (None, started);
        while reply.is_none() && started.elapsed() < time && !self.cancel.load(Relaxed) {
            reply = replies.recv_timeout(TICK).ok();
            if measured.elapsed() > DISK_TICK {
                if is_too_large() {
                    return Ok(reply);
                }
                measured = Instant::now();
            }
        }
        drop(input);
        replies.recv_timeout(GRACE).ok();
        Ok(reply)
    }
}

fn is_larger(folder: &Path, limit: Bytes) -> bool {
    let mut total = 0u64;
    walkdir::WalkDir::new(folder).into_iter().flatten().any(|entry| {
        total = total.saturating_add(entry.metadata().map_or(0, |found| found.len()).max(LEAST_FILE_BYTES));
        total > limit.0
    })
}

/// Whether the run may have failed because another had taken the machine's disk or memory.
pub(super) fn may_be_starved(why: &str) -> bool {
    let signs = ["No space left", "quota exceeded", "not enough space", "broke off", "ended unexpectedly"];
    signs.iter().any(|sign| why.contains(sign))
}

pub(super) fn is_out_of_time(why: &str) -> bool {
    why.contains("of real time")
}

/// A submission's files, its own first, each by its path in the run's folder.
fn laid_out(submission: &Submission, run: &Portable) -> Result<Vec<(PathBuf, Vec<u8>)>, String> {
    let files = submission.files.as_ref().map_err(Clone::clone)?;
    if run.hand_in != HandIn::Program && files[0].extension().is_none_or(|ending| !ending.eq_ignore_ascii_case("py")) {
        return Err("this lab takes a .py file, and not a notebook".to_owned());
    }
    let program = Path::new(run.keys.get("program").and_then(toml::Value::as_str).unwrap_or_default());
    let (folder, name) = match &run.hand_in {
        HandIn::Program => (Path::new(""), None),
        // Apart from the lab's own code, which a file of the same name would replace.
        HandIn::Policy => (Path::new("submission"), None),
        HandIn::Module(_) if program.is_absolute() => {
            return Err("the lab must name its program from its own folder".to_owned());
        }
        HandIn::Module(name) => (program.parent().unwrap_or(Path::new("")), Some(Path::new(name))),
    };
    let home = files[0].parent().unwrap_or(Path::new(""));
    let read = |(index, file): (usize, &PathBuf)| {
        let own = file.strip_prefix(home).map_err(io::Error::other)?;
        Ok((folder.join(name.filter(|_| index == 0).unwrap_or(own)), fs::read(file)?))
    };
    files.iter().enumerate().map(read).collect::<io::Result<_>>().map_err(|error| format!("cannot read it: {error}"))
}

/// The same on every run, and of a length that a page can show. The cause of a traceback is at its end.
fn shortened(message: &str, temp: &Path) -> String {
    let message = message.replace(&*temp.join("work").join("").to_string_lossy(), "");
    if message.len() <= MAX_MESSAGE_BYTES {
        return message;
    }
    let half = MAX_MESSAGE_BYTES / 2;
    let (start, end) = (message.floor_char_boundary(half), message.ceil_char_boundary(message.len() - half));
    format!("{}\n…\n{}", &message[..start], &message[end..])
}

fn temp_process() -> io::Result<TempProcess> {
    TempProcess::new("rddlab-marking-", Duration::ZERO)
}

impl User {
    fn named(name: &str) -> Result<Self, Diagnostic> {
        let place = Place::argument("--user", name);
        #[cfg(unix)]
        let ids = nix::unistd::User::from_name(name).ok().flatten().map(|user| (user.uid.as_raw(), user.gid.as_raw()));
        #[cfg(not(unix))]
        let ids = None;
        let ids = ids.ok_or_else(|| {
            place.error("there is no such Unix user").help(format!("make one with `useradd --system {name}`"))
        })?;
        let made = temp_process().map(|home| Self { name: name.to_owned(), ids, home });
        made.and_then(|user| user.chown(user.home.path()).map(|()| user))
            .map_err(|error| place.error(format!("cannot act as this user: {error}")).help("run this as root"))
    }

    fn run_as(&self, command: &mut Command) {
        let kept = PASSED_ON.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        command.env_clear().envs(kept).env("HOME", self.home.path());
        #[cfg(unix)]
        {
            use std::os::unix::process::CommandExt;
            command.uid(self.ids.0).gid(self.ids.1);
        }
    }

    /// The folder itself goes last, so that the user cannot change it meanwhile.
    #[cfg_attr(not(unix), expect(unused_variables))]
    fn chown(&self, folder: &Path) -> io::Result<()> {
        #[cfg(unix)]
        for entry in walkdir::WalkDir::new(folder).contents_first(true) {
            std::os::unix::fs::lchown(entry?.path(), Some(self.ids.0), Some(self.ids.1))?;
        }
        Ok(())
    }
}
