//! An engine that is replaced by one restored from its saved bytes, after any line of any log.

use crate::support::fluent_bit::trial;
use crate::support::*;
use klog_filter::RestoreError;
use libtest_mimic::Trial;
use serde_json::{Value, json};

pub fn trials() -> Vec<Trial> {
    let cases: [(&str, fn()); 3] = [
        ("a_restart_after_every_line_changes_no_record", a_restart_after_every_line_changes_no_record),
        ("a_restart_loses_no_text_of_an_entry_in_parts", a_restart_loses_no_text_of_an_entry_in_parts),
        ("bad_bytes_change_nothing", bad_bytes_change_nothing),
    ];
    cases.into_iter().map(|(name, case)| trial(format!("saved::{name}"), None, case)).collect()
}

/// The records of a log that comes line by line. If it `restarts`, it does so whenever something is held.
fn records(options: &[(&str, &str)], text: &str, restarts: bool) -> Vec<Value> {
    let (mut harness, mut records) = (Harness::new(options), Vec::new());
    for line in text.split_terminator('\n') {
        records.extend(harness.call([line]));
        let saved = harness.engine.save();
        assert_eq!(saved.is_empty(), harness.engine.next_deadline().is_none());
        if restarts && !saved.is_empty() {
            harness = Harness::new(options);
            harness.engine.restore(&saved, 0).unwrap();
        }
    }
    [records, bodies(&harness.drain())].concat()
}

fn logs() -> impl Iterator<Item = (String, String)> {
    let files = ["shapes", "reports", "versions"].into_iter().flat_map(fixtures);
    // Each of these lines waits to see whether a stack follows.
    let crashes =
        ["panic: no", "  \x1b[1mstack\x1b[0m\r", "panic: yes", "", "goroutine 1 [running]:", "", "main.main()"];
    let prefixed = |prefix: &'static str| {
        let lines = [klog('I', "\"first\"")].into_iter().chain(crashes.map(String::from));
        (format!("crashes after {prefix:?}"), lines.map(|line| format!("{prefix}{line}\n")).collect())
    };
    let logs = files.map(|path| (path.display().to_string(), read(path)));
    logs.chain(["", "May 11 05:40:09 cp-1 k3s[7]: "].map(prefixed))
}

/// A year and a zone can be known from lines that have left, which are not saved.
fn without_date_and_hour(mut record: Value) -> Value {
    if let Some(Value::String(time)) = record.pointer_mut("/klog/time") {
        time.drain(.."2026-05-11T05".len());
    }
    record
}

fn a_restart_after_every_line_changes_no_record() {
    let mut changed = Vec::new();
    // With `hold all`, no entry leaves in part. A banner is a line that has left, and what it said is not saved.
    for (name, text) in logs().filter(|(name, _)| !name.ends_with("section-banner.log")) {
        let options = [("envelope", "auto"), ("formats", "all"), ("hold", "all")];
        let [got, want] = [true, false].map(|restarts| {
            records(&options, &text, restarts).into_iter().map(without_date_and_hour).collect::<Vec<_>>()
        });
        let difference =
            (0..got.len().max(want.len())).map(|at| [&got, &want].map(|all| json!(all.get(at)))).find(|[a, b]| a != b);
        changed.extend(difference.map(|[got, want]| format!("{name}:\n got {got}\nwant {want}")));
    }
    assert!(changed.is_empty(), "{}", changed.join("\n"));
}

fn a_restart_loses_no_text_of_an_entry_in_parts() {
    let sorted = |text: &str| {
        let mut bytes: Vec<_> = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
        bytes.sort_unstable();
        bytes
    };
    for (name, text) in logs() {
        let got = records(&[("max_entry_bytes", "256"), ("split_joined", "off")], &text, true);
        assert!(sorted(&texts(&got).concat()) == sorted(&text), "{name}");
    }
}

fn bad_bytes_change_nothing() {
    let mut harness = Harness::new(&[]);
    harness.call([&trace(1)[0], &trace(2)[0]]);
    let saved = harness.engine.save();
    let mut fresh = Harness::new(&[]);
    assert_eq!(fresh.engine.restore(&saved[..saved.len() - 1], 0), Err(RestoreError::Malformed));
    assert_eq!(fresh.engine.restore(&[&[3], &saved[1..]].concat(), 0), Err(RestoreError::Version(3)));
    assert!(fresh.drain().is_empty());
}
