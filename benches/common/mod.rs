//! The workloads, made from the test fixtures.

#![allow(dead_code, reason = "each benchmark uses a part")]

use klog_filter::msgpack::Append;
use std::path::Path;

pub const WORKLOADS: [&str; 5] = ["mixed", "traces", "structured errors", "JSON", "not klog"];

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
