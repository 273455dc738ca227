//! What a node really meets: every line is stored, and stored once.

use crate::cases::Cases;
use crate::logs::*;
use crate::store::{Store, Trouble, lines_of};
use crate::support::fluent_bit::FluentBit;
use crate::support::*;
use rustix::process::Signal;
use serde_json::json;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

/// Runs a program with a file system of its own, of 24 MB, under `KLOG_STATE`.
const SMALL_DISK: [&str; 7] = [
    "unshare",
    "--map-root-user",
    "--mount",
    "sh",
    "-c",
    r#"mount -t tmpfs -o size=24m none "${KLOG_STATE:-/mnt}" && exec "$@""#,
    "sh",
];

pub fn add(cases: &mut Cases) {
    if launched_by(&SMALL_DISK, &Command::new("true")).output().is_ok_and(|done| done.status.success()) {
        cases.add("a_full_disk_loses_nothing", "opensearch", &[], full_disk);
        cases.add("a_full_disk_in_an_outage_loses_nothing", "opensearch", &[], full_disk_in_an_outage);
    } else {
        cases.add_not_run("a_full_disk", "unshare that may mount a tmpfs");
    }
    cases.add("a_kill_inside_a_trace_loses_and_doubles_nothing", "opensearch", &[], kill);
    cases.add("kills_under_load_lose_nothing", "opensearch", &[], kills_under_load);
    cases.add("an_upgrade_goes_on_where_the_released_configuration_stopped", "opensearch", &[], upgrade);
    cases.add("a_line_of_nine_megabytes_arrives", "opensearch", &[], long_line);
    cases.add_from_4_2(
        "a_line_over_the_limit_is_counted",
        ("opensearch", "count of skipped lines"),
        &[],
        line_over_the_limit,
    );
    for store in ["opensearch", "loki"] {
        let case = move |host: &FluentBit| identical_lines(host, &format!("{store}/fluent-bit.yaml"));
        cases.add(&format!("{store}_keeps_identical_lines_apart"), store, &[], case);
    }
}

/// Starts on a small disk, delivers some lines, and fills the disk. Returns the file that fills it.
fn start_and_fill(host: &FluentBit, logs: &mut Logs, store: &Store) -> (process::Process, PathBuf, std::fs::File) {
    let mut process = start(&mut launched_by(&SMALL_DISK, &logs.command(host, OPENSEARCH, store)));
    logs.write(&numbered(0..100));
    logs.wait_for_all(store, &mut process);
    let path = PathBuf::from(format!("/proc/{}/root{}", process.child.id(), logs.path("state/filler").display()));
    let mut filler = std::fs::File::create(&path).unwrap();
    fill(&mut filler);
    (process, path, filler)
}

fn fill(filler: &mut std::fs::File) {
    while filler.write_all(&[1; 4096]).is_ok() {}
}

fn full_disk(host: &FluentBit) {
    let (mut logs, store) = (Logs::new(), Store::start(Trouble::None));
    let (mut process, path, mut filler) = start_and_fill(host, &mut logs, &store);
    for round in 1..4 {
        // The other program goes on writing, and takes whatever space comes free.
        fill(&mut filler);
        logs.write(&numbered(round * 100..round * 100 + 100));
        logs.write(&trace(round));
        logs.write_file("audit.log", &audit_events(round * 10..round * 10 + 10));
        logs.wait_for_all(&store, &mut process);
    }
    logs.wait_for_metric(&["klog_disk_full_bytes_total"], &mut process);
    drop(filler);
    std::fs::remove_file(path).unwrap();
    let mut next = 1000;
    process.wait_for("the return to disk", |process| {
        logs.write(&numbered(next..next + 1));
        next += 1;
        process.stderr().contains("has room again").then_some(())
    });
    logs.finish(&store, process);
}

/// There is more than fits in memory, so tail has to wait.
fn full_disk_in_an_outage(host: &FluentBit) {
    let (mut logs, store) = (Logs::new(), Store::start(Trouble::None));
    let (mut process, ..) = start_and_fill(host, &mut logs, &store);
    store.contents().trouble = Trouble::Status(503);
    logs.write(&Vec::from_iter((0..400).map(|n| format!("{n} {}", "word ".repeat(10_000)))));
    process.wait_for("the pause", |process| process.stderr().contains("mem buf overlimit").then_some(()));
    store.contents().trouble = Trouble::None;
    logs.finish(&store, process);
}

/// Each kill comes while lines pour in, so some fall between the spool and the host's buffer.
fn kills_under_load(host: &FluentBit) {
    let (mut logs, store) = (Logs::new(), Store::start(Trouble::None));
    for round in 0..4 {
        let mut process = logs.ship(host, OPENSEARCH, &store);
        let is_reading = |process: &process::Process| process.stderr().contains("inotify_fs_add").then_some(());
        process.wait_for("the start", is_reading);
        for n in round * 100..round * 100 + 100 {
            logs.write(&numbered(n..n + 1));
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        process.signal(Signal::KILL);
        process.exit();
    }
    // A record that is sent twice has the same id both times.
    logs.finish(&store, logs.ship(host, OPENSEARCH, &store));
}

fn kill(host: &FluentBit) {
    let (mut logs, store) = (Logs::new(), Store::start(Trouble::None));
    let is_stored = |line: &String| lines_of(&store.contents().records).contains(line);
    let mut process = logs.ship(host, OPENSEARCH, &store);
    // On a busy machine, the flush timeout can come before the kill. The case is then tried again.
    let was_killed_while_holding = (1..=5).any(|n| {
        let [before, after] = ["before", "after"].map(|word| klog('I', &format!("{word} {n}")));
        let [start, step, end] = trace(n);
        logs.write(&[before.clone(), start.clone(), step]);
        process.wait_for("the line before the trace", |_| is_stored(&before).then_some(()));
        process.signal(Signal::KILL);
        process.exit();
        let was_held = !is_stored(&start);
        logs.write(&[end.clone(), after.clone()]);
        process = logs.ship(host, OPENSEARCH, &store);
        process.wait_for("the rest", |_| [&start, &end, &after].into_iter().all(is_stored).then_some(()));
        was_held && texts(&store.contents().records).contains(&trace(n).join("\n").as_str())
    });
    logs.finish(&store, process);
    assert!(was_killed_while_holding, "no trace was whole across a kill");
}

/// A released configuration delivers one entry, follows a rotation, and leaves an entry in its buffer. The log is
/// rotated again before today's configuration starts.
fn upgrade(host: &FluentBit) {
    let released = project("tests/fixtures/release/plugin-conf/opensearch/fluent-bit.yaml").display().to_string();
    let (mut logs, store) = (Logs::new(), Store::start(Trouble::None));
    logs.write(&trace(1));
    let mut process = logs.ship(host, &released, &store);
    all_have(&store.wait_for(1, &mut process), json!([{"kind": "trace", "latency_ms": 600.5}]));
    std::fs::rename(&logs.container, logs.container.with_extension("log.20260511-054000")).unwrap();
    store.contents().trouble = Trouble::Status(503);
    logs.write(&[klog('I', "buffered")]);
    process.wait_for("a refusal", |process| process.stderr().contains("failed to flush chunk").then_some(()));
    process.terminate();

    store.contents().trouble = Trouble::None;
    logs.write(&[klog('I', "unread, and rotated")]);
    std::fs::rename(&logs.container, logs.container.with_extension("log.20260511-055000")).unwrap();
    logs.write(&[klog('I', "unread")]);
    logs.finish(&store, logs.ship(host, OPENSEARCH, &store));
}

/// An audit event with a response of this many bytes that can hold no secret.
fn long_event(n: usize, bytes: usize) -> String {
    let rules = vec![r#"{"verbs":["get"],"apiGroups":[""],"resources":["pods"]}"#; bytes / 56].join(",");
    let body = format!(r#","responseObject":{{"kind":"Role","rules":[{rules}]}},"requestReceivedTimestamp""#);
    audit_event(n, "dana", ("get", "roles"), 200, 3).replace(r#","requestReceivedTimestamp""#, &body)
}

fn long_line(host: &FluentBit) {
    let (logs, store) = (Logs::new(), Store::start(Trouble::None));
    let line = klog('I', &"the same words ".repeat(600_000));
    append(&logs.path("kubelet.log"), &format!("{line}\n{}\n", klog('I', "after")));
    append(&logs.path("audit.log"), &format!("{}\n", long_event(1, 9 << 20)));
    let mut process = logs.ship(host, OPENSEARCH, &store);
    let has = |name: &str, value: &str| store.contents().records.iter().any(|record| field(record, name) == value);
    let is_done = || has("message", "after") && has("audit_id", "id-1") && !logs.has_chunks();
    process.wait_for("delivery", |_| is_done().then_some(()));
    process.terminate();
    let mut parts = store.contents().records.clone();
    parts.retain(|record| field(record, "component") == "kubelet" && field(record, "message") != "after");
    assert!(texts(&parts).concat() == line, "{} parts", parts.len());
}

fn line_over_the_limit(host: &FluentBit) {
    let (mut logs, store) = (Logs::new(), Store::start(Trouble::None));
    append(&logs.path("audit.log"), &format!("{}\n", long_event(1, 33 << 20)));
    logs.write_file("audit.log", &audit_events(2..3));
    let mut process = logs.ship(host, OPENSEARCH, &store);
    logs.wait_for_metric(&["fluentbit_input_long_line_skipped_total"], &mut process);
    logs.finish(&store, process);
}

/// Both stores take two records with the same time and content for one.
fn identical_lines(host: &FluentBit, file: &str) {
    let (mut logs, store) = (Logs::new(), Store::start(Trouble::None));
    (0..5).for_each(|_| {
        logs.write_file("kubelet.log", &[klog('I', "again"), klog('I', "later").replace(":09.", ":10.")])
    });
    let now = jiff::Timestamp::now();
    (0..5).for_each(|_| logs.write_at(now, &[klog('W', "again")]));
    logs.finish(&store, logs.ship(host, file, &store));
}
