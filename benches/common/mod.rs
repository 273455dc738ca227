//! The workloads, made from the test fixtures, and the measuring of whole programs.

#![allow(dead_code, reason = "each benchmark uses a part")]

use klog_filter::msgpack::Append;
use std::io::Write;
use std::path::Path;
use std::process::Child;
use wait4::Wait4;

pub const WORKLOADS: [&str; 7] = ["mixed", "traces", "structured errors", "not klog", "JSON", "etcd", "audit"];

fn fixture(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)).expect(name)
}

/// One round of a workload's lines.
pub fn text(workload: &str) -> String {
    let only =
        |name: &str, keep: fn(&str) -> bool| fixture(name).split_inclusive('\n').filter(|line| keep(line)).collect();
    match workload {
        "mixed" => fixture("apiserver-start.log"),
        "traces" => only("apiserver-start.log", |line| line.contains("Trace[")),
        "structured errors" => only("versions/1.34.3.log", |line| line.starts_with('E') && line.contains("] \"") && !line.ends_with("=<\n")),
        "JSON" => only("versions/1.25.3-json.log", |line| line.starts_with("{\"ts\"")),
        "etcd" => fixture("../../examples/node/pods/kube-system_etcd-cp-3_9b810e76/etcd/0.log")
            .split_inclusive('\n')
            .filter_map(|line| Some(line.split_once(" F ")?.1))
            .collect(),
        "audit" => fixture("../../examples/node/kubernetes/audit.log"),
        _ => (0..100)
            .map(|n| match n % 2 {
                0 => format!("192.0.2.{n} - - [11/May/2026:05:40:09 +0000] \"GET /items/{n} HTTP/1.1\" 200 512 \"-\" \"demo/1.0\"\n"),
                _ => format!("{{\"level\":\"info\",\"ts\":\"2026-05-11T05:40:09Z\",\"caller\":\"app/main.go:{n}\",\"msg\":\"served\"}}\n"),
            })
            .collect(),
    }
}

pub fn cri(text: &str) -> String {
    text.lines().enumerate().map(|(n, line)| format!("2026-12-25T09:06:47.{n:09}Z stderr F {line}\n")).collect()
}

/// A line as Fluent Bit's tail input encodes it.
pub fn event(line: &str) -> Vec<u8> {
    let mut event = vec![0x92, 0x92];
    event.put_event_time(1_798_189_607, 0);
    event.extend_from_slice(b"\x80\x81\xa3log");
    event.put_str(line.as_bytes());
    event
}

/// A number from the environment.
pub fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |value| value.parse().expect(name))
}

/// The logs that the arguments name, one after the other, or else the mixed workload.
pub fn log() -> String {
    let read = |log: String| String::from_utf8_lossy(&std::fs::read(&log).expect(&log)).trim_end().to_owned() + "\n";
    let logs: String = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).map(read).collect();
    if logs.is_empty() { text("mixed") } else { logs }
}

/// Not in one buffer: a child's peak memory starts at its parent's.
pub fn repeat_into(path: &Path, bytes: &[u8], repeats: usize) {
    let mut file = std::fs::File::create(path).unwrap();
    (0..repeats).for_each(|_| file.write_all(bytes).unwrap());
}

/// The CPU seconds and the peak megabytes of each round.
#[derive(Clone, Default)]
pub struct Runs {
    pub cpu: Vec<f64>,
    pub memory: Vec<f64>,
}

impl Runs {
    /// Waits for a program that has to succeed.
    pub fn add(&mut self, name: &str, mut child: Child) {
        let usage = child.wait4().unwrap();
        assert!(usage.status.success(), "{name}: {}", usage.status);
        self.cpu.push((usage.rusage.utime + usage.rusage.stime).as_secs_f64());
        self.memory.push(usage.rusage.maxrss as f64 / 1e6);
    }

    /// The CPU seconds, their ratio to `ours` within each round, and the megabytes.
    pub fn columns(&self, ours: &Self) -> String {
        let ratios: Vec<_> = self.cpu.iter().zip(&ours.cpu).map(|(theirs, ours)| theirs / ours).collect();
        format!("{:>24}{:>24}{:>20}", spread(&self.cpu, 2), spread(&ratios, 2), spread(&self.memory, 0))
    }

    pub fn median_cpu(&self) -> f64 {
        sorted(&self.cpu)[self.cpu.len() / 2]
    }

    pub fn headings() -> String {
        format!("{:>24}{:>24}{:>20}", "CPU s", "CPU / first", "peak MB")
    }
}

/// The median, and the range.
fn spread(values: &[f64], decimals: usize) -> String {
    let values = sorted(values);
    let [median, least, most] = [values.len() / 2, 0, values.len() - 1].map(|index| values[index]);
    format!("{median:.decimals$} ({least:.decimals$} to {most:.decimals$})")
}

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    values
}
