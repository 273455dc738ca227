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

pub struct Node {
    containers: Vec<String>,
    /// The journal of k3s.
    unit: String,
    /// Ten minutes ago, when the first line was written.
    pub start: jiff::Timestamp,
}

impl Node {
    pub fn new() -> Self {
        let containers = fixtures("versions").iter().map(read).collect();
        let unit = if can_write_journals() { read("plugin-conf/sample.log") } else { String::new() };
        Self { containers, unit, start: jiff::Timestamp::now() - jiff::SignedDuration::from_mins(10) }
    }

    pub fn logs(&self) -> impl Iterator<Item = &String> {
        self.containers.iter().chain([&self.unit])
    }

    /// What the engine makes of the logs.
    pub fn records(&self) -> Vec<Value> {
        let events = |text: &String| {
            text.lines()
                .flat_map(|line| event_at(self.start.as_second() as u32, &json!({"log": line})))
                .collect::<Vec<_>>()
        };
        self.logs().flat_map(|text| bodies(&super::Harness::new(&[]).finish(&events(text)))).collect()
    }

    /// Starts `plugin-conf/NAME/fluent-bit.yaml`, with its store or its exporter at `port`.
    pub fn ship(&self, host: &FluentBit, name: &str, port: u16, user: &str) -> Process {
        let folder = tempfile::tempdir().unwrap();
        let mut command = host.command();
        for variable in ["KLOG_CONTAINERS", "KLOG_JOURNAL", "KLOG_STATE"] {
            std::fs::create_dir(folder.path().join(variable)).unwrap();
            command.env(variable, folder.path().join(variable));
        }
        self.write_containers(&folder.path().join("KLOG_CONTAINERS"));
        self.write_journal(&folder.path().join("KLOG_JOURNAL"));
        command.envs([
            ("KLOG_LISTEN", "127.0.0.1"),
            ("STORE_HOST", "127.0.0.1"),
            ("STORE_TLS", "off"),
            ("NODE_NAME", "cp-1"),
        ]);
        command.envs([("STORE_USER", user), ("STORE_PASSWORD", user)]);
        command.envs(
            [("KLOG_PORT", free_port()), ("STORE_PORT", port), ("KLOG_METRICS_PORT", port)]
                .map(|(name, port)| (name, port.to_string())),
        );
        Process::start(
            command.arg("-e").arg(plugin()).arg("-c").arg(project(&format!("plugin-conf/{name}/fluent-bit.yaml"))),
            folder,
        )
    }

    fn time(&self, line: usize) -> jiff::Timestamp {
        self.start + jiff::SignedDuration::from_millis(line as i64)
    }

    fn write_containers(&self, folder: &Path) {
        for (index, text) in self.containers.iter().enumerate() {
            let component = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"][index % 3];
            let lines = text.lines().enumerate().map(|(n, line)| format!("{:.9} stderr F {line}\n", self.time(n)));
            std::fs::write(
                folder.join(format!("{component}-cp-1_kube-system_{component}-{index:064}.log")),
                lines.collect::<String>(),
            )
            .unwrap();
        }
    }

    fn write_journal(&self, folder: &Path) {
        let entry = |(n, line): (usize, &str)| {
            let (time, boot) = (self.time(n).as_microsecond(), "1".repeat(32));
            format!(
                "__REALTIME_TIMESTAMP={time}\n__MONOTONIC_TIMESTAMP={}\n_BOOT_ID={boot}\n_SYSTEMD_UNIT=k3s.service\n_PID=7\nMESSAGE={line}\n\n",
                n + 1
            )
        };
        if !self.unit.is_empty() {
            std::fs::write(folder.join("export"), self.unit.lines().enumerate().map(entry).collect::<String>())
                .unwrap();
            output(Command::new(JOURNAL_WRITER).args(["--output=system.journal", "export"]).current_dir(folder));
        }
    }
}
