//! Several clusters of one node each, with logs from yesterday. Each excerpt of a real fault is a cluster.

use crate::support::fluent_bit::FluentBit;
use crate::support::node::shipped;
use crate::support::process::{Process, output};
use crate::support::{fixtures, incidents, json_lines, read};
use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};
use regex::{Captures, Regex};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const NODE: &str = "cp-1";
/// Lines that the runbook's queries look for, and that no excerpt needs to have.
const RARE_LINES: &str = r#"E1225 19:00:00.000001       1 cacher.go:478] watch chan error: etcdserver: no leader
panic: assignment to entry in nil map

goroutine 1 [running]:
main.main()
"#;

pub struct Cluster {
    pub name: String,
    folder: tempfile::TempDir,
}

pub fn clusters() -> Vec<Cluster> {
    let stem = |path: &PathBuf| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let excerpts =
        fixtures("incidents").iter().map(stem).map(|name| Cluster::new(&name, incidents::logs(&name))).collect();
    let log = |name: &str| (name.into(), read(format!("tests/fixtures/node-1.34/{name}.log")));
    let others = vec![
        Cluster::new("1.34", ["kube-apiserver", "etcd", "audit"].map(log).into()),
        Cluster::new("1.29", vec![("kube-apiserver".into(), read("tests/fixtures/versions/1.29.4.log"))]),
        Cluster::new("1.33", vec![("audit".into(), read("tests/fixtures/audit/1.33.4.log"))]),
        Cluster::new("storm", vec![("kube-apiserver".into(), storm() + RARE_LINES)]),
        Cluster::new("deprecated", vec![("audit".into(), crate::samples::deprecated_requests())]),
    ];
    [excerpts, others].into_iter().flatten().collect()
}

/// Enough identical lines to be collapsed.
fn storm() -> String {
    (0..500).map(|n| format!("E1225 18:59:59.{n:06}       1 status.go:71] etcdserver: request timed out\n")).collect()
}

impl Cluster {
    /// Lays logs out as the kubelet does. Each has a container's name, or `audit`.
    pub fn new(name: &str, logs: Vec<(String, String)>) -> Self {
        let cluster = Self { name: name.into(), folder: tempfile::tempdir().unwrap() };
        for (number, (container, text)) in logs.iter().enumerate() {
            let text = moved_to_yesterday(text);
            let (path, text) = match container.as_str() {
                "audit" => ("kubernetes/audit.log".into(), text),
                _ => (format!("pods/kube-system_{container}-{NODE}_0a/{container}/{number}.log"), cri(&text)),
            };
            let path = cluster.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        cluster
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The records that the command makes of the files.
    pub fn parsed(&self) -> Vec<Value> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_klog-filter"));
        json_lines(&output(command.args(["parse", "--cluster", &self.name, "--node", NODE]).arg(self.path())))
    }

    /// Starts `plugin-conf/STORE/fluent-bit.yaml` on these logs.
    pub fn ship(&self, host: &FluentBit, store: &str, port: u16) -> Process {
        let folder = tempfile::tempdir().unwrap();
        let mut command = shipped(host, &format!("{store}/fluent-bit.yaml"), folder.path(), port);
        let children = |path: PathBuf| path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
        for (number, log) in children(self.path().join("pods")).flat_map(children).flat_map(children).enumerate() {
            let container = log.parent().unwrap().file_name().unwrap().display();
            let link = format!("containers/{container}-{NODE}_kube-system_{container}-{number:064}.log");
            std::os::unix::fs::symlink(&log, folder.path().join(link)).unwrap();
        }
        command.env("KLOG_AUDIT", self.path().join("kubernetes/audit.log"));
        Process::start(command.env("KLOG_CLUSTER", &self.name).env("NODE_NAME", NODE), folder)
    }
}

pub fn yesterday() -> Date {
    Timestamp::now().in_tz("UTC").unwrap().date() - 1.day()
}

/// Loki refuses lines that are over a week old. The times of day stay, and so do the steps of traces.
fn moved_to_yesterday(text: &str) -> String {
    let dates = Regex::new(r"(?m)(\d{4}-\d\d-\d\dT)|^([IWEF])\d{4} |\d\d-[A-Z][a-z]{2}-\d{4} ").unwrap();
    let replacement = |found: &Captures| match (found.get(1), found.get(2)) {
        (Some(_), _) => format!("{}T", yesterday()),
        (_, Some(severity)) => format!("{}{} ", severity.as_str(), yesterday().strftime("%m%d")),
        _ => yesterday().strftime("%d-%b-%Y ").to_string(),
    };
    dates.replace_all(text, replacement).into()
}

/// Wraps each line as a container runtime does, at the time that the line itself gives.
fn cri(text: &str) -> String {
    let clock = Regex::new(r#"^(?:[IWEF]\d{4} |\{"level":"\w+","ts":"[\d-]+T)(\d\d:\d\d:\d\d\.\d+)"#).unwrap();
    let time_of = |line| clock.captures(line).map(|found| found.extract::<1>().1[0]);
    let mut time = text.lines().find_map(time_of).unwrap_or("12:00:00.0");
    let wrap = |line| {
        time = time_of(line).unwrap_or(time);
        format!("{}T{time}Z stderr F {line}\n", yesterday())
    };
    text.lines().map(wrap).collect()
}
