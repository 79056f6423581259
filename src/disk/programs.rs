//! Other programs on this computer: finding one, and running one so that nothing of it stays behind.

use std::{
    env,
    io::{self, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use tempfile::TempDir;

/// Reads a process group's number, and waits for its input to close, which it does however rddlab ends.
/// Then it asks the group to stop, kills it after `$1` tenths of a second, and removes the folder `$0`.
const REAPER: &str = r#"
read -r group; read -r _
if [ -n "$group" ]; then
    tenths=$1
    kill -s TERM -- "-$group"
    while [ $((tenths -= 1)) -ge 0 ] && kill -s 0 -- "-$group"; do sleep 0.1; done
    kill -s KILL -- "-$group"
fi
rm -rf -- "$0"
"#;

/// An environment variable that is set and not empty.
pub fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The program that a shell would start for this name.
pub fn locate(name: &Path) -> Option<PathBuf> {
    // Not canonical: a virtual environment's Python is a link, and must be started as one.
    which::which(name).ok().and_then(|path| std::path::absolute(path).ok())
}

/// A temporary folder that only this user can enter.
pub fn private_folder(prefix: &str) -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    // By the name that a program in it will see: on macOS the usual one leads through a link.
    builder.prefix(prefix).tempdir_in(super::canonicalize(env::temp_dir())?)
}

/// A private folder and one process, which both go when this is dropped.
///
/// On Unix, so does all that the process started, and that even if rddlab is killed outright.
pub struct TempProcess {
    folder: TempDir,
    child: Option<Child>,
    reaper: Option<Child>,
}

impl TempProcess {
    /// `grace` is how long the process has to clear up after itself.
    pub fn new(prefix: &str, grace: Duration) -> io::Result<Self> {
        let folder = private_folder(prefix)?;
        let mut reaper = Command::new("/bin/sh");
        reaper.args(["-c", REAPER]).arg(folder.path()).arg((grace.as_millis() / 100).to_string());
        reaper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let reaper = cfg!(unix).then(|| spawn_in_own_group(&mut reaper)).transpose()?;
        Ok(Self { folder, child: None, reaper })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn start(&mut self, command: &mut Command) -> io::Result<&mut Child> {
        let child = self.child.insert(spawn_in_own_group(command)?);
        if let Some(input) = self.reaper.as_mut().and_then(|reaper| reaper.stdin.as_mut()) {
            input.write_all(format!("{}\n", child.id()).as_bytes())?;
        }
        Ok(child)
    }
}

impl Drop for TempProcess {
    fn drop(&mut self) {
        if let Some(reaper) = &mut self.reaper {
            drop(reaper.stdin.take());
            while let Ok(None) = reaper.try_wait() {
                // The reaper sees the child go only once it has been waited for.
                self.child.as_mut().map(Child::try_wait);
                thread::sleep(Duration::from_millis(1));
            }
        }
        self.child.as_mut().map(|child| child.kill().and_then(|()| child.wait()));
    }
}

/// In a process group of its own, which Ctrl-C does not reach.
fn spawn_in_own_group(command: &mut Command) -> io::Result<Child> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command.spawn()
}
