use std::{
    fs,
    path::PathBuf,
    process::{Command, Stdio},
    time::Duration,
};

use rddlab::{
    lab::{self, Lab},
    report::Report,
    scenario::{Draft, Scenario},
    trace::Trace,
};
use serde_json::Value;
use tempfile::TempDir;

/// A few seconds of simulated work, with cached blocks, shuffles and iterations.
pub const PAGERANK: &str = r#"
workload = "pagerank"

[params]
iterations = 3
partitions = 4
rows = 200

[cluster]
cores = 1
"#;

/// An empty folder in which to run the program, with no display.
pub struct Workdir(TempDir);

#[derive(Debug)]
pub struct Finished {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Workdir {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with(name: &str, text: impl AsRef<[u8]>) -> Self {
        Self::new().and(name, text)
    }

    pub fn and(self, name: &str, text: impl AsRef<[u8]>) -> Self {
        self.write(name, text);
        self
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `line` is split at spaces, except between single quotes.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rddlab"));
        for (index, part) in line.split('\'').enumerate() {
            command.args(if index % 2 == 0 { part.split_whitespace().collect() } else { vec![part] });
        }
        command.current_dir(self.0.path()).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").stdin(Stdio::null());
        command
    }

    pub fn run(&self, line: &str) -> Finished {
        self.feed(line, "")
    }

    pub fn feed(&self, line: &str, stdin: &str) -> Finished {
        let mut command = assert_cmd::Command::from_std(self.command(line));
        let output = command.write_stdin(stdin).timeout(Duration::from_secs(300)).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Finished { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }

    #[track_caller]
    pub fn succeeds(&self, line: &str) -> Finished {
        self.run(line).exits(0)
    }

    /// Runs a command whose processes write a line to the pipe `$ALIVE` and keep it open, and then sends it `signal`.
    /// All of them must end, and its temporary folder must be left empty.
    #[cfg(unix)]
    pub fn leaves_nothing(&self, command: &mut Command, signal: Option<&str>) {
        use std::{io::BufRead, sync::mpsc, thread};
        let (temporary, alive) = (TempDir::new().unwrap(), self.path("alive"));
        let shell = |order: String| assert!(Command::new("sh").args(["-c", &order]).status().unwrap().success());
        shell(format!("mkfifo '{}'", alive.display()));
        command.env("TMPDIR", temporary.path()).env("ALIVE", &alive).stdout(Stdio::null()).stderr(Stdio::null());
        let (mut child, (sender, lines)) = (command.spawn().unwrap(), mpsc::channel());
        thread::spawn(move || {
            std::io::BufReader::new(fs::File::open(alive).unwrap()).lines().try_for_each(|line| sender.send(line))
        });
        let timeout = Duration::from_secs(60);
        lines.recv_timeout(timeout).unwrap().unwrap();
        signal.inspect(|signal| shell(format!("kill -s {signal} {}", child.id())));
        child.wait().unwrap();
        let closed = std::iter::repeat_with(|| lines.recv_timeout(timeout)).find_map(Result::err);
        assert_eq!(closed, Some(mpsc::RecvTimeoutError::Disconnected), "a process outlived {signal:?}");
        let is_empty = || fs::read_dir(temporary.path()).unwrap().next().is_none();
        let mut looks = (0..600).map(|look| thread::sleep(timeout / 600 * look.min(1)));
        assert!(looks.any(|()| is_empty()), "a folder outlived {signal:?}");
        fs::remove_file(self.path("alive")).unwrap();
    }

    /// The report of a command that succeeds.
    #[track_caller]
    pub fn report(&self, line: &str) -> Value {
        self.succeeds(&format!("{line} --report report.json"));
        self.json("report.json")
    }
}

impl Finished {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.out.contains(text), "no {text:?} in stdout:\n{}", self.out);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.err.contains(text), "no {text:?} in stderr:\n{}", self.err);
        self
    }
}

#[track_caller]
pub fn scenario(text: &str) -> Scenario {
    lab::prepare(&Draft::typed(text)).unwrap_or_else(|diagnostic| panic!("{diagnostic}"))
}

#[track_caller]
pub fn simulate(text: &str) -> (Trace, Report) {
    Lab::default().run(&scenario(text), None).unwrap()
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}
