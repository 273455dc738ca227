//! Logs that are rotated while Fluent Bit runs, and while it does not.
//!
//! These cases ship over OTLP, which has no ids that could hide a line that is sent twice.

use crate::cases::Cases;
use crate::logs::*;
use crate::store::{Store, Trouble};
use crate::support::fluent_bit::FluentBit;
use crate::support::process::Process;
use crate::support::*;
use rustix::process::Signal;
use std::path::{Path, PathBuf};
use std::time::Duration;

const CONFIGURATION: &str = "opentelemetry/fluent-bit.yaml";

pub fn add(cases: &mut Cases) {
    let mut add = |name, case: fn(&FluentBit)| cases.add(name, "opentelemetry", &[], case);
    add("a_live_rotation_cuts_no_trace_and_a_restart_doubles_nothing", live);
    add("a_rotation_after_a_stop_loses_nothing", |host| while_stopped(host, Signal::TERM));
    add("a_rotation_after_a_kill_loses_nothing", |host| while_stopped(host, Signal::KILL));
    add("compressed_rotations_while_stopped_lose_nothing", compressed);
    add("a_container_that_began_and_rotated_while_stopped_is_read", new_container);
    add("a_rotated_file_that_was_deleted_unread_is_counted", deleted);
}

/// As the kubelet does: it compresses the earlier rotated file, and renames the live one.
fn rotate(log: &Path, n: usize) {
    let name = |n: usize| PathBuf::from(format!("{}.20260511-0540{n:02}", log.display()));
    if let Ok(text) = std::fs::read(name(n - 1)) {
        let file = std::fs::File::create(format!("{}.gz", name(n - 1).display())).unwrap();
        std::io::copy(&mut &text[..], &mut flate2::write::GzEncoder::new(file, Default::default())).unwrap();
        std::fs::remove_file(name(n - 1)).unwrap();
    }
    std::fs::rename(log, name(n)).unwrap();
}

/// Runs until all that is written has been delivered, and tail has saved its offsets.
fn run_until_idle(host: &FluentBit, logs: &Logs, store: &Store) -> Process {
    let mut process = logs.ship(host, CONFIGURATION, store);
    logs.wait_for_all(store, &mut process);
    process.wait_for("an empty buffer", |_| (!logs.has_chunks()).then_some(()));
    process
}

/// Also waits for the copies to go, by when any line that is read twice has been.
fn finish(host: &FluentBit, logs: &Logs, store: &Store) {
    let mut process = run_until_idle(host, logs, store);
    std::thread::sleep(Duration::from_millis(2500));
    let has_copies =
        || ["containers", "audit", "files"].iter().any(|db| has_files(&logs.path(&format!("state/{db}.db.rotated"))));
    process.wait_for("the removal of the copies", |_| (!has_copies()).then_some(()));
    assert!(!process.stderr().contains("[error]"), "{}", process.stderr());
    logs.finish(store, process);
}

fn live(host: &FluentBit) {
    let (mut logs, store) = (Logs::new(), Store::start(Trouble::None));
    logs.write(&[klog('I', "started")]);
    let mut process = logs.ship(host, CONFIGURATION, &store);
    for n in 1..=3 {
        store.wait_for(n, &mut process);
        logs.write(&trace(n)[..2]);
        // Each rotation falls at another point between two scans for new files.
        std::thread::sleep(Duration::from_millis(300 * n as u64));
        rotate(&logs.container, n);
        logs.write(&trace(n)[2..]);
    }
    store.wait_for(4, &mut process);
    process.terminate();
    logs.write(&[klog('I', "restarted")]);
    finish(host, &logs, &store);
    assert_eq!(texts(&store.contents().records)[1..4], [1, 2, 3].map(|n| trace(n).join("\n")));
}

/// The API server's log as the kubelet rotates it, the audit log as the API server does, and a file that logrotate
/// copies and truncates.
fn while_stopped(host: &FluentBit, signal: Signal) {
    let (mut logs, store) = (Logs::new(), Store::start(Trouble::None));
    let write = |logs: &mut Logs, from: usize, count: usize| {
        logs.write(&numbered(from..from + count));
        logs.write_file("audit.log", &audit_events(from..from + count));
        logs.write_file("kubelet.log", &numbered(1000 + from..1000 + from + count));
    };
    write(&mut logs, 0, 100);
    let mut process = run_until_idle(host, &logs, &store);
    process.signal(signal);
    process.exit();
    write(&mut logs, 100, 100);
    rotate(&logs.container, 1);
    std::fs::rename(logs.path("audit.log"), logs.path("audit-2026-05-11T05-40-09.000.log")).unwrap();
    std::fs::copy(logs.path("kubelet.log"), logs.path("kubelet.log.1")).unwrap();
    std::fs::write(logs.path("kubelet.log"), "").unwrap();
    write(&mut logs, 200, 50);
    finish(host, &logs, &store);

    let count =
        |name: &str| store.contents().records.iter().filter(|record| field(record, "component") == name).count();
    assert_eq!([count("kube-apiserver"), count("kubelet")], [500, 250]);
}

fn compressed(host: &FluentBit) {
    let (mut logs, store) = (Logs::new(), Store::start(Trouble::None));
    logs.write(&numbered(0..300));
    let mut process = run_until_idle(host, &logs, &store);
    rotate(&logs.container, 1);
    logs.write(&numbered(300..400));
    logs.wait_for_all(&store, &mut process);
    process.terminate();
    for n in 2..5 {
        logs.write(&numbered(n * 200..n * 200 + 200));
        rotate(&logs.container, n);
    }
    logs.write(&numbered(1000..1200));
    finish(host, &logs, &store);
}

fn new_container(host: &FluentBit) {
    let (mut logs, store) = (Logs::new(), Store::start(Trouble::None));
    logs.write(&numbered(0..10));
    run_until_idle(host, &logs, &store).terminate();
    // Files get their times from a clock that moves in steps.
    std::thread::sleep(Duration::from_millis(50));
    logs.start_container("kube-apiserver");
    for n in 1..3 {
        logs.write(&numbered(n * 10..n * 10 + 10));
        rotate(&logs.container, n);
    }
    logs.write(&numbered(30..40));
    finish(host, &logs, &store);
}

fn deleted(host: &FluentBit) {
    let (mut logs, store) = (Logs::new(), Store::start(Trouble::None));
    logs.write(&numbered(0..100));
    run_until_idle(host, &logs, &store).terminate();
    std::thread::sleep(Duration::from_secs(1));
    std::fs::remove_file(&logs.container).unwrap();
    logs.write(&numbered(100..110));
    rotate(&logs.container, 1);
    logs.write(&numbered(110..120));
    let mut process = logs.ship(host, CONFIGURATION, &store);
    logs.wait_for_metric(&["klog_losses_total", "rotated_away"], &mut process);
    logs.finish(&store, process);
}
