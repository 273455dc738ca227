//! Programs that tests start, and stop again by their process id.

use rustix::process::{Pid, Signal, kill_process};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// A bound on waiting, so that a failure is not a hang. No test depends on being faster than it.
const PATIENCE: Duration = Duration::from_secs(180);

/// Asks until there is an answer, or none can be expected any more.
pub fn poll<T>(mut ask: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match ask() {
            None if start.elapsed() < PATIENCE => std::thread::sleep(Duration::from_millis(25)),
            answer => return answer,
        }
    }
}

pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

pub fn on_path(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// Runs a command that has to succeed, and returns its output.
#[track_caller]
pub fn output(command: &mut Command) -> String {
    let done = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(done.status.success(), "{command:?}: {}\n{}", done.status, String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

/// The most memory that a running program has had.
pub fn peak_mb(child: &Child) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1).unwrap().parse::<u64>().unwrap() >> 10
}

/// A running program whose output goes to files. It is killed when dropped.
pub struct Process {
    pub child: Child,
    pub folder: tempfile::TempDir,
}

impl Process {
    pub fn start(command: &mut Command, folder: tempfile::TempDir) -> Self {
        let file = |name| std::fs::File::create(folder.path().join(name)).unwrap();
        let child = command.stdin(Stdio::piped()).stdout(file("stdout")).stderr(file("stderr")).spawn();
        Self { child: child.unwrap_or_else(|error| panic!("{command:?}: {error}")), folder }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn stdout(&self) -> Vec<u8> {
        std::fs::read(self.path("stdout")).unwrap()
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.path("stderr")).unwrap()).into()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Waits for something that the program has to be alive for.
    #[track_caller]
    pub fn wait_for<T>(&mut self, what: &str, mut ask: impl FnMut(&Self) -> Option<T>) -> T {
        let answer = poll(|| {
            let has_ended = self.child.try_wait().unwrap().is_some();
            ask(self).map(Some).or(has_ended.then_some(None))
        });
        answer.flatten().unwrap_or_else(|| panic!("{what} did not happen:\n{}", self.stderr()))
    }

    #[track_caller]
    pub fn exit(&mut self) -> ExitStatus {
        poll(|| self.child.try_wait().unwrap()).unwrap_or_else(|| panic!("it did not exit:\n{}", self.stderr()))
    }

    #[track_caller]
    pub fn succeed(&mut self) {
        let status = self.exit();
        assert!(status.success(), "{status}\n{}", self.stderr());
    }

    #[track_caller]
    pub fn terminate(&mut self) {
        self.signal(Signal::TERM);
        self.succeed();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
