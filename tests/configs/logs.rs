//! A node on which a case writes logs while a shipped configuration reads them.

use crate::store::{Store, lines_of};
use crate::support::fluent_bit::FluentBit;
use crate::support::http::request;
use crate::support::node::{cri, shipped};
use crate::support::process::{Process, free_port};
use crate::support::*;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const OPENSEARCH: &str = "opensearch/fluent-bit.yaml";

pub struct Logs {
    pub folder: tempfile::TempDir,
    /// Every line that a store should have, sorted.
    pub written: Vec<String>,
    /// The API server's log, as the kubelet names it.
    pub container: PathBuf,
    metrics_port: u16,
    containers: usize,
}

impl Logs {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut logs =
            Self { folder, written: Vec::new(), container: PathBuf::new(), metrics_port: free_port(), containers: 0 };
        logs.start_container("kube-apiserver");
        logs
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Makes a container's log and its link. `write` appends to that log from now on.
    pub fn start_container(&mut self, name: &str) {
        self.container = self.path(&format!("pods/kube-system_{name}-cp-1_0a/{name}/{}.log", self.containers));
        self.containers += 1;
        let link = self.path(&format!("containers/{name}-cp-1_kube-system_{name}-{:064}.log", self.containers));
        [&self.container, &link].iter().for_each(|path| std::fs::create_dir_all(path.parent().unwrap()).unwrap());
        append(&self.container, "");
        std::os::unix::fs::symlink(&self.container, link).unwrap();
    }

    pub fn write(&mut self, lines: &[String]) {
        self.write_at(jiff::Timestamp::now(), lines);
    }

    pub fn write_at(&mut self, time: jiff::Timestamp, lines: &[String]) {
        append(&self.container, &cri(time, &lines.join("\n")));
        self.expect(lines);
    }

    /// Appends to `audit.log` or `kubelet.log`, which are in `KLOG_AUDIT` and `KLOG_FILES`.
    pub fn write_file(&mut self, name: &str, lines: &[String]) {
        append(&self.path(name), &(lines.join("\n") + "\n"));
        self.expect(lines);
    }

    fn expect(&mut self, lines: &[String]) {
        self.written.extend_from_slice(lines);
        self.written.sort();
    }

    pub fn command(&self, host: &FluentBit, file: &str, store: &Store) -> Command {
        let mut command = shipped(host, file, self.folder.path(), store.port);
        command.env("KLOG_AUDIT", self.path("audit.log")).env("KLOG_FILES", self.path("kubelet.log"));
        command.env("KLOG_PORT", self.metrics_port.to_string()).env("KLOG_CLUSTER", "prod-eu");
        command.env("STORE_API_KEY", "aWQ6a2V5").env("TZ", "UTC");
        command
    }

    pub fn ship(&self, host: &FluentBit, file: &str, store: &Store) -> Process {
        start(&mut self.command(host, file, store))
    }

    /// Waits for as many lines as were written.
    #[track_caller]
    pub fn wait_for_all(&self, store: &Store, process: &mut Process) {
        process
            .wait_for("delivery", |_| (lines_of(&store.contents().records).len() >= self.written.len()).then_some(()));
    }

    /// Stops the host once it has delivered, and checks that every line is stored, and stored once.
    #[track_caller]
    pub fn finish(&self, store: &Store, mut process: Process) {
        self.wait_for_all(store, &mut process);
        process.wait_for("an empty buffer", |_| (!self.has_chunks()).then_some(()));
        process.terminate();
        let stored = lines_of(&store.contents().records);
        let first_difference = stored.iter().zip(&self.written).find(|(stored, written)| stored != written);
        let (count, wanted) = (stored.len(), self.written.len());
        assert!(stored == self.written, "{count} lines for {wanted}; {first_difference:.200?}\n{}", process.stderr());
    }

    /// Whether a spool file or an input's folder has records that wait to be delivered.
    pub fn has_chunks(&self) -> bool {
        // The header has the length of the content at this offset.
        let has_content = |file: Vec<u8>| file.get(16..20).is_some_and(|length| length != [0; 4]);
        let is_spooled = |name| std::fs::read(self.path(&format!("state/{name}.spool"))).is_ok_and(has_content);
        ["containers", "audit", "files"].into_iter().any(is_spooled)
            || std::fs::read_dir(self.path("state/buffer"))
                .into_iter()
                .flatten()
                .flatten()
                .any(|input| has_files(&input.path()))
    }

    /// Waits until a series of the host's whose name and labels have all of `words` is above zero.
    #[track_caller]
    pub fn wait_for_metric(&self, words: &[&str], process: &mut Process) {
        let is_raised = |line: &str| {
            let value = line.rsplit_once("} ").and_then(|(_, rest)| rest.split(' ').next()?.parse::<f64>().ok());
            words.iter().all(|word| line.contains(word)) && value > Some(0.0)
        };
        process.wait_for(&words.join(" "), |_| {
            let (_, text) = request("GET", self.metrics_port, "/api/v2/metrics/prometheus", "")?;
            text.lines().any(is_raised).then_some(())
        });
    }
}

pub fn start(command: &mut Command) -> Process {
    Process::start(command, tempfile::tempdir().unwrap())
}

/// `command` behind a launcher that ends by running its further arguments.
pub fn launched_by(launcher: &[&str], command: &Command) -> Command {
    let mut outer = Command::new(launcher[0]);
    outer.args(&launcher[1..]).arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => outer.env(name, value),
            None => outer.env_remove(name),
        };
    }
    outer
}

pub fn append(path: &Path, text: &str) {
    std::fs::File::options().create(true).append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

pub fn has_files(folder: &Path) -> bool {
    std::fs::read_dir(folder).is_ok_and(|mut files| files.next().is_some())
}

/// Entries that differ, and are of different lengths.
pub fn numbered(numbers: Range<usize>) -> Vec<String> {
    numbers.map(|n| klog('I', &format!("line {n} {}.", "x".repeat(n % 7)))).collect()
}

/// An audit event of a request that took `ms`, and ended `n` milliseconds after 05:40:01 on the day of the test logs.
pub fn audit_event(n: usize, user: &str, (verb, resource): (&str, &str), status: u16, ms: i64) -> String {
    let end = "2026-05-11T05:40:01Z".parse::<jiff::Timestamp>().unwrap() + jiff::SignedDuration::from_millis(n as i64);
    let start = end - jiff::SignedDuration::from_millis(ms);
    format!(
        r#"{{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"id-{n}","stage":"ResponseComplete","requestURI":"/api/v1/namespaces/shop/{resource}/item-{n}","verb":"{verb}","user":{{"username":"{user}"}},"objectRef":{{"resource":"{resource}","namespace":"shop","name":"item-{n}","apiVersion":"v1"}},"responseStatus":{{"metadata":{{}},"code":{status}}},"requestReceivedTimestamp":"{start:.6}","stageTimestamp":"{end:.6}"}}"#
    )
}

pub fn audit_events(numbers: Range<usize>) -> Vec<String> {
    numbers.map(|n| audit_event(n, "dana", ("get", "pods"), 200, 3)).collect()
}
