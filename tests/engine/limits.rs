//! Past a limit, entries leave early or in parts, marked and counted.

use crate::support::*;
use serde_json::{Value, json};

#[test]
fn a_long_entry_is_cut_between_lines() {
    let mut harness = Harness::new(&[("max_entry_bytes", "100")]);
    let lines = [klog('E', "first"), "a".repeat(40), "b".repeat(40), "connection refused".into()];
    let records = harness.call(&lines);
    assert_eq!(texts(&records), [lines[..2].join("\n"), lines[2..].join("\n")]);
    all_have(
        &records,
        json!([{"continued": null, "error_class": "other"}, {"continued": true, "error_class": "connection_refused"}]),
    );
    assert_eq!(harness.early("max_entry_bytes"), 1);
    assert_eq!(harness.engine.stats().entries().map(|(_, _, count)| count).sum::<u64>(), 1);
}

#[test]
fn a_long_line_is_cut_between_characters_and_keeps_its_fields() {
    let json = format!(r#"{{"ts":1778478009000,"caller":"a.go:1","msg":"m","a":"{}","err":"EOF"}}"#, "🙂".repeat(60));
    for line in [klog('E', &format!(r#""m" a="{}" err="EOF""#, "🙂".repeat(60))), json] {
        for limit in ["1", "33", "100"] {
            let records = run(&[("max_entry_bytes", limit), ("keep_original", "off")], &line);
            assert_eq!(texts(&records).concat(), line);
            has(&records[0], json!({"message": "m", "error": "EOF", "continued": null}));
            records[1..].iter().for_each(|record| has(record, json!({"continued": true, "severity": "error"})));
        }
    }
}

#[test]
fn past_max_streams_the_oldest_goes_back_to_its_own_tag() {
    let mut harness = Harness::new(&[("max_streams", "2")]);
    for (id, tag) in ["a", "b", "c", "d"].into_iter().enumerate() {
        assert!(harness.process(tag, &chunk([&trace(id)[0]])).is_empty());
    }
    assert_eq!((harness.engine.next_deadline(), harness.early("max_streams")), (Some(0), 2));
    all_have(&bodies(&harness.process("b", &chunk(["next"]))), json!([{"trace.id": "1", "incomplete": true}, null]));
    let delivered = harness.wait(0);
    assert_eq!(delivered.iter().map(|(tag, _)| tag).collect::<Vec<_>>(), ["a"]);
    all_have(&bodies(&delivered[0].1), json!([{"trace.id": "0"}]));
}

#[test]
fn endless_open_traces_leave_oldest_first() {
    for (limit, reason, most_held) in [("20K", "max_held_bytes", 100), ("16M", "max_open_traces", 1024)] {
        let mut harness = Harness::new(&[("max_held_bytes", limit)]);
        let mut records = harness.call((0..3000).map(|id| trace(id)[0].clone()));
        assert!(records.len() >= 3000 - most_held && harness.early(reason) == records.len() as u64);
        records.extend(bodies(&harness.drain()));
        all_have(&records, (0..3000).map(|id| json!({"trace.id": id.to_string(), "incomplete": true})).collect());
    }
}

#[test]
fn while_no_delivery_is_taken_less_is_held() {
    let mut harness = Harness::new(&[("max_held_bytes", "10K")]);
    let in_calls: usize =
        (0..2000).map(|id| decode(&harness.process(&format!("tag{id}"), &chunk([&trace(id)[0]]))).len()).sum();
    let waiting = harness.drain();
    assert!(waiting.len() < 40_000, "{} bytes waited", waiting.len());
    assert_eq!(in_calls + decode(&waiting).len(), 2000);
}

fn long_trace(steps: usize, step: &str) -> String {
    let [head, _, end] = trace(1);
    format!("{head}\n{}{end}", format!("Trace[1]: ---\"s\" {step} 1ms (05:40:08.401)\n").repeat(steps))
}

#[test]
fn values_pairs_and_steps_are_capped() {
    let record = one(&klog('I', &"µ".repeat(5000)));
    has(&record, json!({"message": "µ".repeat(4096), "truncated": true}));
    let record =
        one(&klog('I', &format!("\"m\"{} err=\"EOF\"", (0..100).map(|n| format!(" k{n}=1")).collect::<String>())));
    has(&record, json!({"truncated": true, "error": "EOF", "kv.k63": "1", "kv.k64": null}));
    let record = one(&long_trace(300, "n:1"));
    assert_eq!(
        (field(&record, "trace.steps").as_array().unwrap().len(), field(&record, "truncated")),
        (256, &json!(true))
    );
}

#[test]
fn a_record_stays_under_256_kib_as_json() {
    let pairs: String = (0..20).map(|n| format!(" k{n}=\"{}\"", "\u{1}".repeat(1500))).collect();
    for text in [klog('I', &format!("\"m\"{pairs}")), long_trace(20, &format!("err:{}", "\u{1}".repeat(1500)))] {
        let record: Value = one(&text);
        assert!(record.to_string().len() < 256 << 10);
        has(&record, json!({"truncated": true}));
        assert_eq!(record["log"], text);
    }
}
