//! A panic loses neither the chunk nor what was held.

use crate::support::*;
use serde_json::json;

#[test]
fn an_entry_that_cannot_be_enriched_leaves_without_fields() {
    let mut harness = Harness::new(&[("keep_original", "off")]);
    let records = harness.call(["other", &klog('I', "a"), "INJECT-PANIC:enrich", &klog('I', "b")]);
    all_have(&records, json!([null, null, {"message": "b"}]));
    assert_eq!(records[1]["log"], klog('I', "a\nINJECT-PANIC:enrich"));
    assert_eq!(harness.engine.stats().panics, 1);
}

#[test]
fn a_panic_in_a_run_of_ordinary_lines_loses_and_doubles_none() {
    for stage in ["enrich", "merge"] {
        let (mut harness, fault) = (Harness::new(&[]), format!("x_INJECT-PANIC:{stage}"));
        let lines = ["a", "b", "c", &fault, "d", "e"].map(|message| klog('I', message));
        let records = harness.call(&lines);
        assert_eq!(texts(&records), lines);
        all_have(&records[..4], json!([{"message": "a"}, {"message": "b"}, {"message": "c"}, null]));
        assert_eq!(harness.engine.stats().panics, 1);
    }
}

#[test]
fn a_panic_in_a_trace_in_a_run_loses_and_doubles_no_line() {
    let (mut harness, [head, step, end]) = (Harness::new(&[]), trace(1));
    let (before, fault) = (klog('I', "a"), format!("{step} INJECT-PANIC:merge"));
    let lines = [&before, &trace(2)[0], &trace(2)[2], &head, &fault, &end, &before].map(String::clone);
    let records = harness.call(&lines);
    assert_eq!(texts(&records).join("\n"), lines.join("\n"));
    all_have(&records[..3], json!([{"message": "a"}, {"latency_ms": 600.5}, null]));
    assert_eq!(harness.engine.stats().panics, 1);
}

#[test]
fn a_panic_while_merging_returns_all_that_was_held_and_the_rest_of_the_chunk() {
    let (mut harness, [head, step, end]) = (Harness::new(&[]), trace(1));
    harness.process("other", &chunk([&trace(2)[0]]));
    harness.call([&head]);
    let records = harness.call([&klog('I', "\"a\""), &step, "INJECT-PANIC:merge", &end]);
    assert_eq!(texts(&records), [&klog('I', "\"a\""), &format!("{head}\n{step}"), "INJECT-PANIC:merge", &end]);
    assert_eq!(harness.wait(0), [("other".into(), chunk([&trace(2)[0]]))]);
    assert_eq!(harness.engine.stats().panics, 1);
    all_have(&harness.call(trace(3)), json!([{"latency_ms": 600.5}]));
}
