//! `plugin-conf/prometheus/fluent-bit.yaml` on a node whose logs the test writes.

use crate::support::fluent_bit::FluentBit;
use crate::support::http;
use crate::support::node::{cri, shipped};
use crate::support::process::{Process, free_port};
use std::io::Write;

/// What the configuration needs of a Fluent Bit.
pub const NEEDS: &str = "tail systemd rewrite_tag nest modify FLB_HAVE_SQLDB log_to_metrics prometheus_exporter";

pub struct Exporter {
    pub process: Process,
    service_port: u16,
    exporter_port: u16,
    containers: usize,
}

impl Exporter {
    pub fn start(host: &FluentBit) -> Self {
        let (folder, service_port, exporter_port) = (tempfile::tempdir().unwrap(), free_port(), free_port());
        let mut command = shipped(host, "prometheus/fluent-bit.yaml", folder.path(), exporter_port);
        command.env("KLOG_PORT", service_port.to_string()).env("KLOG_AUDIT", folder.path().join("audit.log"));
        Self { process: Process::start(&mut command, folder), service_port, exporter_port, containers: 0 }
    }

    /// Adds to the audit log, or else writes the log of a further container with this name.
    pub fn log(&mut self, name: &str, text: &str) {
        self.log_at(jiff::Timestamp::now(), name, text);
    }

    /// The same for a container that wrote its lines at `time`.
    pub fn log_at(&mut self, time: jiff::Timestamp, name: &str, text: &str) {
        self.containers += 1;
        let (path, text) = match name {
            "audit" => ("audit.log".into(), text.into()),
            _ => (format!("containers/{name}-cp-1_kube-system_{name}-{:064}.log", self.containers), cri(time, text)),
        };
        let file = std::fs::File::options().create(true).append(true).open(self.process.path(path));
        file.unwrap().write_all(text.as_bytes()).unwrap();
    }

    /// Waits until Fluent Bit's own metrics, among which are the filter's, pass a test.
    #[track_caller]
    pub fn wait_for_page(&mut self, what: &str, is_ready: impl Fn(&str) -> bool) -> String {
        self.process.wait_for(what, |_| {
            let (_, page) = http::request("GET", self.service_port, "/api/v2/metrics/prometheus", "")?;
            is_ready(&page).then_some(page)
        })
    }

    /// Waits until the metrics of `log_to_metrics` have this line, and returns all of them.
    #[track_caller]
    pub fn wait_for_line(&mut self, want: &str) -> String {
        self.process.wait_for(want, |_| {
            let (_, page) = http::request("GET", self.exporter_port, "/metrics", "")?;
            page.lines().any(|line| line == want).then_some(page)
        })
    }
}
