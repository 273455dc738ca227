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
