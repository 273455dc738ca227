//! A control-plane node's logs, for running the shipped configurations.

use super::fluent_bit::{FluentBit, plugin};
use super::process::{Process, free_port, output};
use super::{bodies, event_at, fixtures, project, read};
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;

/// Turns a journal's export format into a journal file.
const JOURNAL_WRITER: &str = "/lib/systemd/systemd-journal-remote";

pub fn can_write_journals() -> bool {
    Path::new(JOURNAL_WRITER).exists()
}

/// Fluent Bit 3.2 has no `http_api_key`, and 4.0 follows a null pointer when it is set.
pub fn can_send_api_keys(host: &FluentBit) -> bool {
    host.is_at_least(4, 2)
}

/// Writes a journal file into `folder`, in which each unit has logged its text, a line a millisecond from `start`.
pub fn write_journal(folder: &Path, start: jiff::Timestamp, units: &[(&str, &str)]) {
    let lines = units.iter().flat_map(|(unit, text)| text.lines().map(move |line| (unit, line)));
    let entries = (1..).zip(lines).map(|(n, (unit, line))| {
        let (time, boot) = (start.as_microsecond() + n * 1000, "1".repeat(32));
        format!(
            "__REALTIME_TIMESTAMP={time}\n__MONOTONIC_TIMESTAMP={n}\n_BOOT_ID={boot}\n_SYSTEMD_UNIT={unit}\n_PID=7\nMESSAGE={line}\n\n"
        )
    });
    std::fs::write(folder.join("export"), entries.collect::<String>()).unwrap();
    output(Command::new(JOURNAL_WRITER).args(["--output=system.journal", "export"]).current_dir(folder));
}

/// A log as a CRI runtime writes it, a line a millisecond from `start`.
pub fn cri(start: jiff::Timestamp, text: &str) -> String {
    let line = |(n, line)| format!("{:.9} stderr F {line}\n", start + jiff::SignedDuration::from_millis(n));
    (0..).zip(text.lines()).map(line).collect()
}

/// Moves a log's RFC 3339 times, so that the first of them is `start`.
fn moved_to(start: jiff::Timestamp, text: &str) -> String {
    let time = regex::Regex::new(r"\d{4}-\d\d-\d\dT[\d:.]+Z").unwrap();
    let parse = |text: &str| text.parse::<jiff::Timestamp>().unwrap();
    let by = start.duration_since(parse(time.find(text).unwrap().as_str()));
    time.replace_all(text, |found: &regex::Captures| format!("{:.6}", parse(&found[0]) + by)).into()
}

pub struct Node {
    /// Each container's name and log.
    containers: Vec<(&'static str, String)>,
    /// The journal of k3s.
    unit: String,
    audit: String,
    /// Ten minutes ago, when the first line was written.
    pub start: jiff::Timestamp,
}

impl Node {
    /// Logs of many versions, side by side.
    pub fn new() -> Self {
        let mut node = Self::of_1_34();
        let names = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"].into_iter().cycle();
        node.containers.extend(names.zip(fixtures("versions").iter().map(read)));
        if can_write_journals() {
            node.unit = read("plugin-conf/sample.log");
        }
        node
    }

    /// Kubernetes 1.34 at default verbosity, which prints no traces.
    pub fn of_1_34() -> Self {
        let start = jiff::Timestamp::now() - jiff::SignedDuration::from_mins(10);
        let log = |name| read(format!("tests/fixtures/node-1.34/{name}.log"));
        let containers = ["kube-apiserver", "etcd"].map(|name| (name, log(name))).into();
        // Audit events are stored under their own time, and Loki refuses old ones.
        Self { containers, unit: String::new(), audit: moved_to(start, &log("audit")), start }
    }

    pub fn logs(&self) -> impl Iterator<Item = &String> {
        self.containers.iter().map(|(_, text)| text).chain([&self.unit, &self.audit])
    }

    /// What the engine makes of the logs, with the options of the shipped configurations. There are no incidents.
    pub fn records(&self) -> Vec<Value> {
        let records = |tag: &str, text: &str, collapse_after| {
            let options =
                [("node", "cp-1"), ("envelope", "auto"), ("collapse_by", "text"), ("collapse_after", collapse_after)];
            let event = |line| event_at(self.start.as_second() as u32, &json!({"log": line}));
            let mut harness = super::Harness::new(&options);
            let events = harness.process(tag, &text.lines().flat_map(event).collect::<Vec<_>>());
            bodies(&[events, harness.drain()].concat())
        };
        let of_container =
            |(name, text): &(&str, String)| records(&format!("kube.{name}"), &cri(self.start, text), "20");
        let others = [records("journal.k3s.service", &self.unit, "20"), records("file.audit", &self.audit, "0")];
        self.containers.iter().map(of_container).chain(others).flatten().collect()
    }

    /// Starts `plugin-conf/NAME/fluent-bit.yaml`, with its store or its exporter at `port`.
    pub fn ship(&self, host: &FluentBit, name: &str, port: u16, user: &str) -> Process {
        let variables = [("STORE_USER", user), ("STORE_PASSWORD", user)];
        self.ship_with(host, &format!("{name}/fluent-bit.yaml"), port, &variables)
    }

    /// Starts any file of `plugin-conf/`, with further variables.
    pub fn ship_with(&self, host: &FluentBit, file: &str, port: u16, variables: &[(&str, &str)]) -> Process {
        let folder = tempfile::tempdir().unwrap();
        let mut command = shipped(host, file, folder.path(), port);
        for (index, (name, text)) in self.containers.iter().enumerate() {
            let file = format!("containers/{name}-cp-1_kube-system_{name}-{index:064}.log");
            std::fs::write(folder.path().join(file), cri(self.start, text)).unwrap();
        }
        if !self.unit.is_empty() {
            write_journal(&folder.path().join("journal"), self.start, &[("k3s.service", &self.unit)]);
        }
        std::fs::write(folder.path().join("audit.log"), &self.audit).unwrap();
        command.env("KLOG_AUDIT", folder.path().join("audit.log")).envs(variables.iter().copied());
        Process::start(&mut command, folder)
    }
}

/// Runs a file of `plugin-conf/` with only the variables that it requires, on `containers/`, `journal/` and `state/` in
/// `folder`.
pub fn shipped(host: &FluentBit, file: &str, folder: &Path, port: u16) -> Command {
    let mut command = host.command();
    let is_ours = |name: &str| name.starts_with("KLOG_") || name.starts_with("STORE_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_ours)) {
        command.env_remove(name);
    }
    for name in ["containers", "journal", "state"] {
        std::fs::create_dir_all(folder.join(name)).unwrap();
        command.env(format!("KLOG_{}", name.to_uppercase()), folder.join(name));
    }
    command.envs([("KLOG_LISTEN", "127.0.0.1"), ("STORE_HOST", "127.0.0.1"), ("STORE_TLS", "off")]);
    command.envs([("NODE_NAME", "cp-1"), ("STORE_USER", ""), ("STORE_PASSWORD", "")]);
    let ports = [("KLOG_PORT", free_port()), ("STORE_PORT", port), ("KLOG_METRICS_PORT", port)];
    command.envs(ports.map(|(name, port)| (name, port.to_string())));
    command.arg("-e").arg(plugin()).arg("-c").arg(project("plugin-conf").join(file));
    command
}
